"""How far the tables behind an answer can be trusted, as the last scans left it. No warehouse is asked."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from weirkeep.app.project import Project
from weirkeep.app.status import last_verdicts
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage.graph import load_graph
from weirkeep.core.errors import NotFoundError, did_you_mean
from weirkeep.core.records import Finding, Status
from weirkeep.core.refs import RefKind, TableName
from weirkeep.core.wording import duration, listed
from weirkeep.monitoring.monitor import FRESHNESS
from weirkeep.runtime.incidents.incident import Incident
from weirkeep.runtime.incidents.stored import load_incidents
from weirkeep.semantic.layer import Layer

Standing = Literal["fresh", "stale", "learning", "unknown", "unwatched"]
_STANDINGS: dict[Status, Standing] = {
    Status.PASS: "fresh",
    Status.FAIL: "stale",
    Status.LEARNING: "learning",
    Status.ERROR: "unknown",
}


class DataWarning(BaseModel):
    message: str
    incident_id: str | None = None


class Freshness(BaseModel):
    """`table` is `SCHEMA.TABLE`. The age is that of the newest row that a scan has seen, as of now."""

    connection: str
    table: str
    status: Standing
    message: str
    newest: datetime | None = None
    age_minutes: float | None = None
    checked_at: datetime | None = None


class Health(BaseModel):
    warnings: list[DataWarning] = []
    freshness: list[Freshness] = []


def health_of(project: Project, layer: Layer, table_names: Iterable[str]) -> Health:
    """Of the tables of these entries."""
    wanted: dict[str, list[TableName]] = defaultdict(list)
    for name in sorted(set(table_names)):
        if name not in layer.tables:
            raise NotFoundError(f"There is no table entry '{name}'.", did_you_mean(name, layer.tables))
        wanted[layer.tables[name].connection].append(layer.tables[name].structure.name)
    parts = [health_of_tables(project, connection, tables) for connection, tables in wanted.items()]
    return Health(
        warnings=[each for part in parts for each in part.warnings],
        freshness=[each for part in parts for each in part.freshness],
    )


def health_of_tables(project: Project, connection_name: str, tables: Iterable[TableName]) -> Health:
    """Of any tables of a connection, with an entry or without."""
    connection, names = project.connection(connection_name), list(dict.fromkeys(tables))
    verdicts = last_verdicts(project, connection, names)
    with project.store.read() as transaction:
        incidents = sorted(load_incidents(transaction, connection.ref), key=lambda each: -each.severity.rank)
        graph = load_graph(transaction, connection) if incidents else None
    upstream = {name: graph.upstream(name) if graph else set() for name in names}
    warnings = [warning for incident in incidents if (warning := _warning(incident, upstream))]
    covered = {table for incident in incidents for table in _troubled(incident)}
    by_table = {name: [each for each in verdicts if each.subject.table_name == name] for name in names}
    warnings += [each for name in names if name not in covered for each in _without_incident(name, by_table[name])]
    freshness = [_freshness(connection, name, by_table[name], project.clock()) for name in names]
    return Health(warnings=warnings, freshness=freshness)


def _troubled(incident: Incident) -> set[TableName]:
    nodes = {incident.root, *(member.node for member in incident.active)}
    return {node.table_name for node in nodes if node.kind is RefKind.TABLE}


def _warning(incident: Incident, upstream: dict[TableName, set[TableName]]) -> DataWarning | None:
    troubled = _troubled(incident)
    if own := [name for name in upstream if name in troubled]:
        place = f"on {_names(own)}"
    elif below := [name for name, above in upstream.items() if not troubled.isdisjoint(above)]:
        place = f"upstream of {_names(below)}"
    elif not troubled and upstream:
        place = f"on {incident.root.label}"
    else:
        return None
    state = "It is recovering." if incident.healthy_since else next((each.message for each in incident.active), "")
    message = f"Incident {incident.id} ({incident.severity}) is open {place}: {incident.title.rstrip('.')}. {state}"
    return DataWarning(message=message.strip(), incident_id=incident.id)


def _names(tables: Collection[TableName]) -> str:
    return listed([str(table) for table in tables])


def _without_incident(table: TableName, verdicts: Sequence[Finding]) -> Iterator[DataWarning]:
    """Incidents come a stage after findings, and a check that could not be made opens none at first."""
    for status, wording in ((Status.FAIL, "fails its {} check"), (Status.ERROR, "lacks a verdict on {}")):
        if found := next((each for each in verdicts if each.status is status), None):
            yield DataWarning(message=f"{table} {wording.format(found.check)}. {found.message}")


def _freshness(connection: Connection, table: TableName, verdicts: Sequence[Finding], now: datetime) -> Freshness:
    if not (finding := next((each for each in verdicts if each.check == FRESHNESS), None)):
        message = "Its freshness is not watched, so its age is not known."
        return Freshness(connection=connection.name, table=str(table), status="unwatched", message=message)
    known = Freshness(
        connection=connection.name, table=str(table), status=_STANDINGS[finding.status], message=finding.message
    )
    if "newest" in finding.details:
        known.newest, known.checked_at = datetime.fromisoformat(finding.details["newest"]), finding.observed_at
        known.age_minutes = round(max((now - known.newest).total_seconds(), 0) / 60, 1)
        since = (now - finding.observed_at).total_seconds() / 60
        if finding.status is not Status.ERROR and since >= 1:
            known.message += f" That was {duration(since)} ago."
    return known
