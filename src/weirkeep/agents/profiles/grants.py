"""Which built-in actions a profile grants. One that is named nowhere here is granted to no agent."""

from typing import NamedTuple

from weirkeep.agents.profiles.profile import Profile
from weirkeep.core.errors import ForbiddenError
from weirkeep.core.wording import listed


class Pack(NamedTuple):
    description: str
    tools: tuple[str, ...]


PACKS = {
    "web": Pack("Search the web and read its pages.", ("search_web", "fetch_page")),
    "warehouse": Pack(
        "Ask the semantic layer, and query the connections whose rows its owner may read.",
        (
            *("ask", "query", "validate", "table_health", "find_join_paths", "gather_complex_context"),
            *("semantic_search_on_semantic_layer", "retrieve_semantic_layer_details", "get_measure_definition"),
            *("expand_measure_definition", "get_business_rules", "get_rule_details"),
        ),
    ),
    "monitoring": Pack(
        "Read incidents, tables' histories and lineage.",
        ("list_incidents", "get_incident", "explain_incidents", "table_history", "trace_lineage"),
    ),
    "scanning": Pack("Check watched tables now.", ("scan_tables",)),
    "workspace": Pack("Read the tables of its owner's workspace.", ("query_workspace",)),
    "documents": Pack("Search saved documents.", ("search_documents",)),
    "files": Pack(
        "Watch folders, and read and move their files.",
        ("detect_new_files", "detect_folder_changes", "batch_move_files"),
    ),
    "knowledge_graph": Pack(
        "Search and analyse the knowledge graph.",
        (
            *("search_knowledge_graph", "detect_new_entities", "pagerank", "detect_communities", "betweenness"),
            *("shortest_paths", "connected_components", "similar_entities", "trace_money_flows"),
            *("detect_pass_throughs", "simplify_network"),
        ),
    ),
}
# These work on what a step is given, write where the profile's author said, or call a connector that is bound.
ALWAYS = {
    *("call_connector", "detect_new_data", "run_playbook", "set_monitor_watermark", "transform_data"),
    *("analyze_statistics", "detect_anomalies", "cluster_records", "analyze_seasonality", "create_chart"),
    *("llm_analyze", "synthesize_report", "research_with_tools", "extract_entities", "cross_reference"),
    *("route_output", "save_to_workspace", "write_journal_entry", "query_journal", "hand_over"),
}
# By the setting of `team_config` that grants them.
TEAM_TOOLS = {
    "team_file_access": ("search_team_files", "read_team_file"),
    "team_post_access": ("search_team_posts", "write_team_post", "summarize_team_thread", "detect_new_team_posts"),
}
# In a research step's `tools`, it stands for all that the agent's model may call.
GRANTED = "granted"
PACK_OF = {tool: name for name, pack in PACKS.items() for tool in pack.tools}
_SETTING_OF = {tool: setting for setting, tools in TEAM_TOOLS.items() for tool in tools}


def is_granted(profile: Profile, action: str) -> bool:
    if action in _SETTING_OF:
        return bool(profile.team_config.teams_with(_SETTING_OF[action]))
    return action in ALWAYS or (action in PACK_OF and not {action, PACK_OF[action]}.isdisjoint(profile.tool_packs))


def require_action(profile: Profile, action: str, field: str | None = None) -> None:
    if not is_granted(profile, action):
        fix = f"Add {PACK_OF[action]} to its tool_packs." if action in PACK_OF else ""
        fix = f"Share it with a team, with {_SETTING_OF[action]}: true." if action in _SETTING_OF else fix
        raise ForbiddenError(f"@{profile.handle} was not granted {action}.", fix, field=field)


def require_endpoint(profile: Profile, connector: str, endpoint: str | None = None) -> None:
    if (source := profile.source(connector)) is None:
        cause = f"@{profile.handle} was not granted the connector {connector[:64]}."
        raise ForbiddenError(cause, f"Add {connector[:64]} to its data_sources.", field="connector")
    allowed = source.permissions.allowed_endpoints
    if endpoint is not None and allowed is not None and endpoint not in allowed:
        cause = f"@{profile.handle} may call only {listed(list(allowed), 20) or 'no endpoint'} of {connector}."
        raise ForbiddenError(cause, f"Add {endpoint[:64]} to its allowed_endpoints.", field="endpoint")
