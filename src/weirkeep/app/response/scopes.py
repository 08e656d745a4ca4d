"""Finds the scopes of a project. A further kind of scope is one more entry in `_PARTS`."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from weirkeep.app.project import Project
from weirkeep.app.response.connection_scope import ConnectionScope
from weirkeep.app.response.scope import ResponseScope, WatchedScope
from weirkeep.core.errors import NotFoundError
from weirkeep.core.refs import ALL_CONNECTORS, ALL_PLAYBOOKS, KNOWLEDGE_GRAPH, Ref, RefKind
from weirkeep.runtime.definitions import current_definitions
from weirkeep.runtime.findings import has_findings
from weirkeep.store.tables.graph import namespaces

# As text, the name of a connection.
Where = str | Ref | ResponseScope


class _Part(NamedTuple):
    # Asked first, so that a project without the part never loads its code.
    is_in_use: Callable[[Project], bool]
    open: Callable[[Project], ResponseScope]


def has_connectors(project: Project) -> bool:
    """Or has had some, whose incidents may still have to be closed."""
    if (project.root / "connectors").is_dir():
        return True
    with project.store.read() as transaction:
        return has_findings(transaction, ALL_CONNECTORS) or bool(current_definitions(transaction, "connector"))


def _connectors(project: Project) -> ResponseScope:
    from weirkeep.app.connectors.scope import ConnectorScope

    return ConnectorScope(project, ALL_CONNECTORS)


def has_graph(project: Project) -> bool:
    with project.store.read() as transaction:
        return transaction.execute(namespaces.select().limit(1)).first() is not None


def _graph(project: Project) -> ResponseScope:
    from weirkeep.app.knowledge.scope import GraphScope

    return GraphScope(project, KNOWLEDGE_GRAPH)


def _gates(project: Project) -> ResponseScope:
    from weirkeep.app.playbooks.scope import GateScope

    return GateScope(project, ALL_PLAYBOOKS)


_PARTS: Mapping[Ref, _Part] = {
    ALL_CONNECTORS: _Part(has_connectors, _connectors),
    # No stage has work on it: an execution looks after its own gates.
    ALL_PLAYBOOKS: _Part(lambda _: False, _gates),
    KNOWLEDGE_GRAPH: _Part(has_graph, _graph),
}


def all_scopes(project: Project) -> list[ResponseScope]:
    parts = [part.open(project) for part in _PARTS.values() if part.is_in_use(project)]
    return [*(ConnectionScope.of(project, connection) for connection in project.connections()), *parts]


def watched_scopes(project: Project) -> list[WatchedScope]:
    return [scope for scope in all_scopes(project) if isinstance(scope, WatchedScope)]


def scope_of(project: Project, where: Where) -> ResponseScope:
    if isinstance(where, ResponseScope):
        return where
    if isinstance(where, Ref) and where.kind is not RefKind.CONNECTION:
        return _PARTS[where].open(project)
    return ConnectionScope.of(project, project.connection(where if isinstance(where, str) else where.path[0]))


def watched_scope_of(project: Project, where: Where) -> WatchedScope:
    if not isinstance(scope := scope_of(project, where), WatchedScope):
        raise NotFoundError(f"There are no incidents about {scope.name}.")
    return scope


def existing_scope(project: Project, ref: Ref) -> ResponseScope | None:
    """None for a connection that has been removed."""
    try:
        return scope_of(project, ref)
    except NotFoundError:
        return None
