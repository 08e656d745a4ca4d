"""Opens a project's connectors, as they are at this moment, and decides who may use one."""

from dataclasses import replace

from weirkeep.app.connectors.overriding import with_overrides
from weirkeep.app.project import Project
from weirkeep.connectors.library import KIND, Library, Loaded, load_library
from weirkeep.core.actors import Access, Actor, require, require_rows
from weirkeep.core.errors import ForbiddenError
from weirkeep.core.refs import Ref, RefKind
from weirkeep.runtime.definitions import current_definitions

WEB_TOOLS = ("search_web", "fetch_page")
# By name, so that reading a definition does not load the semantic layer.
SEMANTIC_TOOLS = (
    "gather_complex_context",
    "semantic_search_on_semantic_layer",
    "retrieve_semantic_layer_details",
    "get_measure_definition",
    "expand_measure_definition",
    "get_business_rules",
    "get_rule_details",
    "find_join_paths",
    "validate",
    "table_health",
    "query",
)
MONITORING_TOOLS = ("list_incidents", "get_incident", "table_history", "trace_lineage")
BUILT_IN_TOOLS = (*WEB_TOOLS, *SEMANTIC_TOOLS, *MONITORING_TOOLS)


def written_library(project: Project) -> Library:
    """Without overrides."""
    with project.store.read() as transaction:
        stored = current_definitions(transaction, KIND)
    return load_library(project.root, stored, BUILT_IN_TOOLS)


def open_library(project: Project) -> Library:
    library = written_library(project)
    entries = [with_overrides(project, each) if isinstance(each, Loaded) else each for each in library.entries]
    return replace(library, entries=entries)


def open_connector(project: Project, name: str) -> Loaded:
    return with_overrides(project, written_library(project).get(name))


def require_use(actor: Actor, loaded: Loaded) -> None:
    require(actor, Access.EDITOR, "call connectors")
    connection = loaded.connector.connection
    if connection.database:
        require_rows(actor, connection.database)
    is_lent = connection.needs_secret and not loaded.agent_with_credential
    if loaded.stored and is_lent and not loaded.stored.is_open_to(actor):
        raise ForbiddenError(
            f"{loaded.id} signs in with a credential of {loaded.stored.owner}.",
            "Save a copy under another id, and give it a credential of your own.",
        )


def may_use(actor: Actor, loaded: Loaded) -> bool:
    try:
        require_use(actor, loaded)
    except ForbiddenError:
        return False
    return True


def connector_ref(name: str) -> Ref:
    return Ref(RefKind.CONNECTOR, (name,))
