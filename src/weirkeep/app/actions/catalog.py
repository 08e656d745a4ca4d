"""The built-in actions. A family's module is loaded only when a step uses one of its actions."""

from importlib import import_module
from typing import Any

from weirkeep.app.actions.context import StepContext
from weirkeep.app.connectors.library import SEMANTIC_TOOLS, WEB_TOOLS
from weirkeep.runtime.tools import Tool

# Each module has `actions(step: StepContext) -> list[Tool]`. A test keeps these names in step with them.
_FAMILIES: dict[str, tuple[str, ...]] = {
    "fetching": ("call_connector",),
    "steering": ("run_playbook", "hand_over", "set_monitor_watermark"),
    "journaling": ("query_journal", "write_journal_entry"),
    "teaming": (
        *("search_team_files", "read_team_file", "search_team_posts"),
        *("write_team_post", "summarize_team_thread", "detect_new_team_posts"),
    ),
    "asking": SEMANTIC_TOOLS,
    "answering": ("ask", "explain_incidents"),
    "browsing": WEB_TOOLS,
    "transforming": ("transform_data",),
    "analysing": ("analyze_statistics", "detect_anomalies", "cluster_records", "analyze_seasonality", "create_chart"),
    "thinking": ("llm_analyze", "synthesize_report", "research_with_tools"),
    "detecting": ("detect_new_data", "detect_new_files", "detect_folder_changes"),
    "watching": ("list_incidents", "get_incident", "scan_tables", "table_history", "trace_lineage"),
    "saving": ("save_to_workspace", "query_workspace", "route_output", "search_documents", "batch_move_files"),
    "knowing": ("search_knowledge_graph", "extract_entities", "cross_reference", "detect_new_entities"),
    "graph_analysis": (
        "pagerank",
        "detect_communities",
        "betweenness",
        "shortest_paths",
        "connected_components",
        "similar_entities",
        "trace_money_flows",
        "detect_pass_throughs",
        "simplify_network",
    ),
}
ALIASES = {
    "search_web_tool": "search_web",
    "search_documents_tool": "search_documents",
    "crawl_web_content_tool": "fetch_page",
}
FAMILY_OF = {name: family for family, names in _FAMILIES.items() for name in names}


def family_actions(step: StepContext, family: str) -> list[Tool[Any, Any]]:
    found: list[Tool[Any, Any]] = import_module(f"{__package__}.{family}").actions(step)
    return found


def action_named(step: StepContext, name: str) -> Tool[Any, Any]:
    return next(tool for tool in family_actions(step, FAMILY_OF[name]) if tool.name == name)


def all_actions(step: StepContext) -> list[Tool[Any, Any]]:
    return [tool for family in _FAMILIES for tool in family_actions(step, family)]
