"""Gathers what is known about a connection's incidents, from its catalog, its lineage and its monitors."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

from weirkeep.app.project import Project
from weirkeep.app.response.dossiers import Dossiers, most_trusted
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage.annotations import Exposure, all_exposures, source_errors, unparsed_count
from weirkeep.catalog.lineage.graph import TableGraph, load_graph
from weirkeep.catalog.lineage.impact import column_impact
from weirkeep.catalog.snapshot import load_catalog
from weirkeep.core.records import Signal
from weirkeep.core.refs import RefKind, TableName
from weirkeep.core.wording import counted
from weirkeep.monitoring.monitor import FRESHNESS, Monitor, Watermark
from weirkeep.monitoring.response.dossier import Dossier
from weirkeep.monitoring.response.world import TableWorld
from weirkeep.monitoring.stored import load_monitors, watermarks
from weirkeep.runtime.findings import details_while_well
from weirkeep.runtime.incidents.incident import Incident
from weirkeep.store.database import Transaction
from weirkeep.warehouse.engines import dialect_of
from weirkeep.warehouse.structure import Catalog

# A deploy or an outage that was posted this long before an incident may still be its cause.
_POSTED_BEFORE = timedelta(hours=24)
_MOST_COLUMNS_FOLLOWED = 10


class ConnectionDossiers(Dossiers):
    def __init__(self, project: Project, transaction: Transaction, connection: Connection) -> None:
        super().__init__(project, transaction, connection.ref)
        self.connection = connection

    def posted_about(self, incident: Incident) -> list[Signal]:
        if not self._posted:
            return []
        near = {incident.scope, incident.root, *(member.node for member in incident.members.values())}
        near |= self._with_merged(incident)
        upstream = self.graph.upstream(incident.root.table_name) if incident.root.kind is RefKind.TABLE else set()
        began = min([incident.opened_at, *(member.onset for member in incident.active)]) - _POSTED_BEFORE
        relevant = [
            signal
            for signal in self._posted
            if signal.occurred_at >= began and (signal.source in near or self._table_of(signal) in upstream)
        ]
        return most_trusted(relevant)

    def dossier(self, incident: Incident) -> Dossier:
        affected = [ref.table_name for ref in incident.affected]
        own = {*affected, *(member.node.table_name for member in incident.active if member.node.kind is RefKind.TABLE)}
        dossier = Dossier(
            incident,
            dialect_of(self.connection.engine),
            self._findings_of(incident),
            self.posted_about(incident),
            exposures=sorted({shown.name for shown, tables in self._exposures if not own.isdisjoint(tables)}),
            unwatched_affected=[name for name in affected if name not in self.monitors],
            unchecked=[finding for finding in self._errors if finding.subject.table_name in own],
            lineage_gaps=self._lineage_gaps,
            earlier_incidents=self._earlier[incident.root],
        )
        return self._with_root(dossier, incident.root.table_name) if incident.root.kind is RefKind.TABLE else dossier

    def _with_root(self, dossier: Dossier, root: TableName) -> Dossier:
        monitor, table, parents = (
            self.monitors.get(root),
            self.catalog.get(root),
            sorted(self.graph.parents.get(root, ())),
        )
        at_root = [finding for finding in dossier.findings.values() if finding.subject.table_name == root]
        changes = [change for finding in at_root for change in finding.details.get("changes", ())]
        touched = [change["column"] for change in changes if change["kind"] != "added"]
        touched += [name for finding in at_root if (name := finding.subject.column_name)]
        followed = list(dict.fromkeys(touched))[:_MOST_COLUMNS_FOLLOWED] if root in self.graph.children else []
        impacts = [column_impact(self.transaction, self.connection, root, column) for column in followed]
        added = {change["column"]: change["type"] for change in changes if change["kind"] == "added"}
        return replace(
            dossier,
            root_is_watched=monitor is not None,
            silent_source=self._world.silent_source(root, dossier.head.onset) if dossier.head and parents else None,
            root_kind=table.kind if table else None,
            root_timestamp=monitor.timestamp_column if monitor else None,
            column_types={**{c.name: c.type for c in (monitor.baseline_columns if monitor else ())}, **added},
            affected_columns=sorted({column for impact in impacts for column in impact.columns}),
            watched_parents=[parent for parent in parents if parent in self.monitors],
            unwatched_parents=[parent for parent in parents if parent not in self.monitors],
        )

    def _table_of(self, signal: Signal) -> TableName | None:
        ours = signal.source.kind is RefKind.TABLE and signal.source.path[0] == self.connection.name
        return signal.source.table_name if ours else None

    @cached_property
    def graph(self) -> TableGraph:
        return load_graph(self.transaction, self.connection)

    @cached_property
    def catalog(self) -> Catalog:
        return load_catalog(self.transaction, self.connection)

    @cached_property
    def monitors(self) -> dict[TableName, Monitor]:
        return {monitor.name: monitor for monitor in load_monitors(self.transaction, self.connection, with_state=False)}

    @cached_property
    def _world(self) -> TableWorld:
        return world_of(self.transaction, self.connection, watermarks(self.transaction, self.connection))

    @cached_property
    def _exposures(self) -> list[tuple[Exposure, list[TableName]]]:
        return list(all_exposures(self.transaction, self.connection))

    @cached_property
    def _lineage_gaps(self) -> list[str]:
        return lineage_gaps(self.transaction, self.connection)


def world_of(transaction: Transaction, connection: Connection, marks: Sequence[Watermark]) -> TableWorld:
    graph = load_graph(transaction, connection)
    fresh = details_while_well(transaction, connection.ref, FRESHNESS) if graph.parents else {}
    quiet = {ref.table_name: datetime.fromisoformat(seen["newest"]) for ref, seen in fresh.items() if "newest" in seen}
    return TableWorld(connection.name, graph, marks, quiet)


def lineage_gaps(transaction: Transaction, connection: Connection) -> list[str]:
    gaps = [f"Lineage may be out of date. {error}" for error in source_errors(transaction, connection)]
    if unparsed := unparsed_count(transaction, connection):
        gaps.append(
            f"The lineage of {connection.name} lacks {counted(unparsed, 'statement')} that could not be parsed."
        )
    return gaps
