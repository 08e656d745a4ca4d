"""Gives the model-backed Investigator a client, and its view of the warehouse."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial

from openai import OpenAI

from weirkeep.app.project import Project
from weirkeep.catalog.lineage.graph import TableGraph
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.refs import Ref, TableName
from weirkeep.core.zones import zone_named
from weirkeep.discovery.investigator import investigate
from weirkeep.discovery.report import Classification
from weirkeep.llm.client import open_client
from weirkeep.monitoring.probes.loads import CLOCK_SLACK, LoadProbe
from weirkeep.runtime.audit import Entry
from weirkeep.runtime.reasoning import AuditedGateway
from weirkeep.warehouse.base import Warehouse
from weirkeep.warehouse.batches import Query, run_queries
from weirkeep.warehouse.structure import Catalog
from weirkeep.warehouse.times import TimeColumn


def ask_model(
    project: Project,
    name: str,
    warehouse: Warehouse,
    catalog: Catalog,
    timezone: str | None,
    graph: Callable[[], TableGraph],
    by_rules: Classification,
    client: OpenAI | None = None,
) -> Classification:
    """Never raises for the model's sake: the rules' answer stands, with the reason."""
    settings, observer = project.settings.model, _Observer(warehouse, catalog, timezone, graph, project.clock())
    try:
        with nullcontext(client) if client else open_client(settings) as opened:
            like = Entry(project.clock(), "agent:investigator", "", Ref.connection(name), "")
            gateway = AuditedGateway(opened, settings, project.store, project.clock, like)
            return investigate(name, warehouse.dialect, catalog, by_rules, observer, gateway)
    except WeirkeepError as error:
        return by_rules.model_copy(update={"fallback_reason": str(error)})


@dataclass
class _Observer:
    warehouse: Warehouse
    catalog: Catalog
    timezone: str | None
    load_graph: Callable[[], TableGraph]
    now: datetime

    def last_update(self, table: TableName, column: str) -> datetime | None:
        if not (found := self.catalog[table].column(column)):
            return None
        zone = zone_named(self.timezone) if self.timezone else self.warehouse.timezone()
        probe = LoadProbe(TimeColumn(self.warehouse, found, zone), self.now, self.now + CLOCK_SLACK)
        [answer] = run_queries(self.warehouse, [Query(partial(probe.by_index, table))])
        if isinstance(answer, WeirkeepError):
            raise answer
        newest = probe.tally(answer, self.now.date(), self.now.date()).newest
        return min(datetime.fromtimestamp(newest, UTC), self.now) if newest else None

    def lineage(self, table: TableName) -> tuple[list[TableName], list[TableName]]:
        """Foreign keys count here, as they tell a table's role. Tables outside the scope are kept from the model."""
        referred = {name: {key.target for key in other.foreign_keys} for name, other in self.catalog.items()}
        upstream = {*self._graph.parents.get(table, ()), *referred[table]}
        downstream = {*self._graph.children.get(table, ()), *(name for name in referred if table in referred[name])}
        others = self.catalog.keys() - {table}
        return sorted(upstream & others), sorted(downstream & others)

    @cached_property
    def _graph(self) -> TableGraph:
        return self.load_graph()
