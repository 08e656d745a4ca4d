"""Every connector as an external asset with a health check. As with tables, only changes are published."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import dagster as dg

from assets.cursors import read_cursor, write_cursor
from assets.markdown import console_link, escaped, markdown_list
from resources.project import ProjectResource
from weirkeep.app.links import Links, console_path
from weirkeep.app.project import Project
from weirkeep.app.response.scopes import has_connectors
from weirkeep.core.actors import DAGSTER
from weirkeep.core.dagster_keys import key_path
from weirkeep.core.hashing import hash_of
from weirkeep.core.refs import Ref, RefKind

if TYPE_CHECKING:
    from weirkeep.app.connectors.health import ConnectorHealth

CHECK = "health"
_CURSOR = "weirkeep/published_connectors"


def connector_specs(project: Project) -> list[dg.AssetSpec]:
    if not has_connectors(project):
        return []
    from weirkeep.app.connectors.listing import list_connectors

    links = Links.of(project)
    return [
        dg.AssetSpec(
            _key(view.id),
            description=escaped(view.description or view.name or "Its definition has errors."),
            group_name="connectors",
            kinds={view.type} if view.type else set(),
            metadata={
                **console_link(links, console_path(Ref(RefKind.CONNECTOR, (view.id,)))),
                "connector": view.id,
                "endpoints": ", ".join(endpoint.name for endpoint in view.endpoints),
            },
        )
        for view in {view.id: view for view in list_connectors(project, DAGSTER)}.values()
    ]


def connector_checks(specs: Sequence[dg.AssetSpec]) -> list[dg.AssetChecksDefinition]:
    about = "It answers at its address, in the usual shape and with the usual count, and was probed lately."
    checks = [dg.AssetCheckSpec(CHECK, asset=spec.key, description=about) for spec in specs]

    def probe(context: dg.AssetCheckExecutionContext, project: ProjectResource) -> Iterator[dg.AssetCheckResult]:
        """Probes the connectors whose checks were selected."""
        from weirkeep.app.connectors.probing import send_probes

        selected = {key.asset_key for key in context.selected_asset_check_keys}
        names = {spec.metadata["connector"] for spec in specs if spec.key in selected}
        with project.open() as opened:
            send_probes(opened, DAGSTER, names)
            for health in _health(opened):
                if health.id in names:
                    yield dg.AssetCheckResult(asset_key=_key(health.id), check_name=CHECK, **_result(health))

    return [dg.multi_asset_check(name="probe_selected", specs=checks, can_subset=True)(probe)] if checks else []


def specs_digest(specs: Sequence[dg.AssetSpec]) -> str:
    """Empty without connectors."""
    shown = [(spec.key.path, spec.description, sorted(spec.kinds), dict(spec.metadata)) for spec in specs]
    return hash_of(shown, 16) if specs else ""


def unpublished_health(instance: dg.DagsterInstance, project: Project) -> list[str]:
    published = _published(instance)
    return [f"{each.id} {_gist(each)}" for each in _health(project) if published.get(each.id) != _gist(each)]


def publish_health(context: dg.AssetExecutionContext, project: Project) -> list["ConnectorHealth"]:
    found, published = _health(project), _published(context.instance)
    for health in found:
        if published.get(health.id) != _gist(health):
            context.log_event(dg.AssetCheckEvaluation(_key(health.id), CHECK, **_result(health)))
    cursor = json.dumps({health.id: _gist(health) for health in found})
    write_cursor(context.instance, _CURSOR, cursor)
    return found


def _health(project: Project) -> list["ConnectorHealth"]:
    from weirkeep.app.connectors.health import connector_health

    return connector_health(project, DAGSTER)


def _result(health: "ConnectorHealth") -> dict[str, Any]:
    return {
        "passed": health.status == "healthy",
        "severity": dg.AssetCheckSeverity.ERROR if health.status == "failing" else dg.AssetCheckSeverity.WARN,
        "description": escaped(("Could not check. " if health.status == "unknown" else "") + health.message),
        "metadata": {
            "status": health.status,
            "endpoints": markdown_list((f"{each.name}, {each.status}", each.message) for each in health.endpoints),
            "overrides": markdown_list((each.id, each.summary) for each in health.overrides),
        },
    }


def _key(name: str) -> dg.AssetKey:
    return dg.AssetKey(key_path(Ref(RefKind.CONNECTOR, (name,))))


def _gist(health: "ConnectorHealth") -> str:
    return hash_of((health.status, health.message, health.overrides), 12)


def _published(instance: dg.DagsterInstance) -> dict[str, str]:
    return dict(json.loads(read_cursor(instance, _CURSOR, "{}")))
