"""The connectors of an agent: its owner's own first, then the project's, then those that are shipped."""

from dataclasses import replace
from functools import lru_cache

from weirkeep.agents.profiles.grants import is_granted, require_action, require_endpoint
from weirkeep.agents.profiles.profile import DataSource
from weirkeep.app.agents.acting import Acting
from weirkeep.app.connectors.library import BUILT_IN_TOOLS
from weirkeep.app.connectors.overriding import with_overrides
from weirkeep.app.project import Project
from weirkeep.connectors.definition.reading import parse_connector
from weirkeep.connectors.library import KIND, Binding, Library, Loaded, load_library
from weirkeep.connectors.secrets import has_own_secret
from weirkeep.connectors.templates import template_names, template_text
from weirkeep.core.actors import Access, Actor
from weirkeep.runtime.definitions import current_definitions


def connectors_on_offer(project: Project, actor: Actor) -> Library:
    """What an agent of theirs can bind. Not another editor's, who could point it elsewhere at any time."""
    with project.store.read() as transaction:
        stored = current_definitions(transaction, KIND)
    trusted = [each for each in stored if each.owner == actor.name or each.by_administrator]
    entries = load_library(project.root, trusted, BUILT_IN_TOOLS).entries
    taken = {each.id for each in entries}
    return Library([*entries, *(shipped_connector(name) for name in template_names() if name not in taken)])


def bound_connector(project: Project, acting: Acting, name: str, endpoint: str | None = None) -> Loaded:
    """Raises unless it was granted."""
    require_endpoint(acting.profile, name, endpoint)
    loaded = connectors_on_offer(project, acting.actor).get(name)
    if endpoint is not None and (tool := loaded.connector.endpoint(endpoint).tool):
        require_action(acting.profile, tool, "endpoint")
    return _bound(project, acting, loaded, next(s for s in acting.profile.data_sources if s.connector_id == name))


def bound_connectors(project: Project, acting: Acting) -> list[Loaded]:
    """Those that can be used."""
    sources = {each.connector_id: each for each in acting.profile.data_sources}
    offered = connectors_on_offer(project, acting.actor).usable if sources else []
    return [_bound(project, acting, each, sources[each.id]) for each in offered if each.id in sources]


def granted_endpoints(acting: Acting, loaded: Loaded) -> list[str]:
    source = acting.profile.source(loaded.id)
    allowed = source.permissions.allowed_endpoints if source else ()
    return [
        name
        for name, endpoint in loaded.connector.endpoints.items()
        if (allowed is None or name in allowed) and (not endpoint.tool or is_granted(acting.profile, endpoint.tool))
    ]


def _bound(project: Project, acting: Acting, loaded: Loaded, source: DataSource) -> Loaded:
    overrides, is_shipped = source.config_overrides, not (loaded.file or loaded.stored)
    is_moved = bool(overrides.base_url or overrides.headers)
    # A repair of the project's connector says nothing of another address.
    loaded = loaded if is_shipped or overrides.base_url else with_overrides(project, loaded)
    connection, limit = loaded.connector.connection, source.permissions.rate_limit
    changes = overrides.model_dump(exclude_defaults=True)
    if limit.delay_between_pages > connection.rate_limit.delay_between_pages:
        changes["rate_limit"] = connection.rate_limit.model_copy(
            update=limit.model_dump(include={"delay_between_pages"})
        )
    if changes:
        connection = connection.model_copy(update=changes | {"headers": connection.headers | overrides.headers})
        connector = loaded.connector.model_copy(update={"connection": connection})
        loaded = replace(loaded, connector=connector, written=None if overrides.base_url else loaded.as_written)
    with project.store.read() as transaction:
        has_secret = loaded.connector.connection.needs_secret and has_own_secret(
            transaction, loaded.id, acting.agent.id
        )
    is_unvetted = is_shipped and acting.actor.access < Access.ADMINISTRATOR
    needs_own = has_secret or is_moved or is_unvetted
    is_shadowed = not loaded.stored and _is_shadowed(project, loaded.id)
    is_apart = needs_own or is_shipped or is_shadowed or bool(changes or limit.model_fields_set)
    binding = Binding(acting.agent.id, acting.agent.handle, limit, needs_own, is_apart, is_unvetted)
    # A host that was approved for the connector's credential was not approved for the agent's.
    return replace(loaded, binding=binding, approved_origins=frozenset() if needs_own else loaded.approved_origins)


def _is_shadowed(project: Project, name: str) -> bool:
    with project.store.read() as transaction:
        return any(each.name == name for each in current_definitions(transaction, KIND))


@lru_cache(maxsize=64)
def shipped_connector(name: str) -> Loaded:
    return Loaded(parse_connector(template_text(name), name))
