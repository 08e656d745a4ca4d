"""Brings a connection's stored lineage up to date."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage import stored
from weirkeep.catalog.lineage.graph import TableGraph
from weirkeep.catalog.lineage.names import Names
from weirkeep.catalog.lineage.records import SourceKind, SourceName, Traced, digest
from weirkeep.catalog.lineage.sources.base import Source
from weirkeep.catalog.lineage.sources.dbt import Dbt
from weirkeep.catalog.lineage.sources.folder import Folder
from weirkeep.catalog.lineage.sources.history import History
from weirkeep.catalog.lineage.sources.views import Views, views_in
from weirkeep.catalog.lineage.stored import SourceState, Update
from weirkeep.catalog.lineage.updating import Updater
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.refs import TableName
from weirkeep.core.typed import from_home
from weirkeep.monitoring.stored import watermarks
from weirkeep.store.database import Transaction
from weirkeep.warehouse.base import Warehouse
from weirkeep.warehouse.structure import Catalog


def refresh_lineage(
    project: Project,
    connection: Connection,
    warehouse: Warehouse,
    catalog: Catalog,
    *,
    thorough: bool = True,
    full: bool = False,
) -> list[Update]:
    """`catalog` is the whole of it, whatever the connection's scope. A source that cannot be read raises nothing.

    Scans are not `thorough`: they leave out the query history, and ask only what is cheap to ask.
    """
    with project.store.read() as transaction:
        states = stored.source_states(transaction, connection)
        watched = watermarks(transaction, connection) if Views.name in states else []
    missed = [mark.name for mark in watched if mark.name not in catalog]
    names, before = Names(catalog, warehouse.database()), _Stored(project, connection)
    sources = list(_sources(project, connection.name, warehouse, names, missed))
    updater = Updater(names, before, project.clock(), project.reporter.progress, thorough, full)
    asked = [source for source in sources if thorough or source.name.kind is not SourceKind.QUERY_HISTORY]
    updates = _updates(project, updater, asked, states)
    if (dropped := states.keys() - {source.name for source in sources}) or updates:
        with project.store.write() as transaction:
            stored.forget_sources(transaction, connection, dropped)
            save_lineage(project, transaction, connection, updates)
    return updates


def refresh_unless_current(
    project: Project, connection: Connection, warehouse: Warehouse, read_catalog: Callable[[], Catalog], *, full: bool
) -> list[Update]:
    """For those who have not read the catalog, which takes longer than all the rest when nothing has changed."""
    # Taken first, so that a change during the refresh brings about another.
    structure = warehouse.structure_version()
    if structure and not full and _is_current(project, connection, warehouse, digest(structure)):
        return []
    updates = refresh_lineage(project, connection, warehouse, read_catalog(), full=full)
    if structure:
        with project.store.write() as transaction:
            stored.mark_current(transaction, connection, digest(structure))
    return updates


def follow_changes(project: Project, connection: Connection, warehouse: Warehouse, catalog: Catalog) -> None:
    """A scan's share of the work, which never makes the scan fail."""
    try:
        refresh_lineage(project, connection, warehouse, catalog, thorough=False)
    except WeirkeepError as error:
        project.reporter.notice(f"Lineage was not brought up to date. {error}")


def first_lineage(project: Project, name: str, warehouse: Warehouse, catalog: Catalog) -> list[Update]:
    """For a connection that is not stored yet."""
    names = Names(catalog, warehouse.database())
    updater = Updater(names, _NothingStored(), project.clock(), project.reporter.progress)
    return _updates(project, updater, list(_sources(project, name, warehouse, names)), {})


def graph_of(updates: Sequence[Update]) -> TableGraph:
    return TableGraph.of(edge for update in updates for traced in update.traced.values() for edge in traced.tables)


def save_lineage(project: Project, transaction: Transaction, connection: Connection, updates: Sequence[Update]) -> None:
    for update in updates:
        stored.save_update(transaction, connection, update, project.clock())


def _is_current(project: Project, connection: Connection, warehouse: Warehouse, structure: str) -> bool:
    with project.store.read() as transaction:
        states = stored.source_states(transaction, connection)
        # Logged statements age, so each refresh has to note which are still seen.
        has_history = bool(stored.known_scripts(transaction, connection, History.name))
    if has_history or {state.structure_version for state in states.values()} != {structure}:
        return False
    others = _sources(project, connection.name, warehouse, Names({}, None))
    try:
        stamps = {source.name: source.stamp() for source in others}
    except WeirkeepError:
        return False
    return stamps == {name: state.stamp for name, state in states.items() if name != Views.name}


def _updates(
    project: Project, updater: Updater, sources: Sequence[Source], states: Mapping[SourceName, SourceState]
) -> list[Update]:
    updates = []
    for source in sources:
        state = states.get(source.name, SourceState())
        update = updater.update(source, state)
        if error := (update.state if update else state).error:
            project.reporter.notice(f"Lineage is incomplete or out of date. {error}")
        updates += [update] if update else []
    return updates


def _sources(
    project: Project, name: str, warehouse: Warehouse, names: Names, missed: Collection[TableName] = ()
) -> Iterator[Source]:
    def path(location: str) -> Path:
        return project.root / from_home(location)

    settings = project.settings.lineage
    if (views := views_in(names.catalog)) or missed:
        yield Views(warehouse, views, missed)
    for manifest in dict.fromkeys(entry.manifest for entry in settings.dbt if entry.applies_to(name)):
        yield Dbt(manifest, path(manifest), warehouse.dialect, names.database)
    for folder, entry in {entry.folder: entry for entry in settings.sql if entry.applies_to(name)}.items():
        yield Folder(entry, path(folder), warehouse.dialect, names)
    if settings.query_history:
        yield History(warehouse, timedelta(days=settings.keep_history_days))


@dataclass(frozen=True)
class _Stored:
    project: Project
    connection: Connection

    def known(self, source: SourceName) -> Mapping[str, stored.Known]:
        with self.project.store.read() as transaction:
            return stored.known_scripts(transaction, self.connection, source)

    def traced(self, source: SourceName, keys: Collection[str]) -> Mapping[str, Traced]:
        with self.project.store.read() as transaction:
            return stored.traced_scripts(transaction, self.connection, source, keys)


class _NothingStored:
    def known(self, source: SourceName) -> Mapping[str, stored.Known]:
        return {}

    def traced(self, source: SourceName, keys: Collection[str]) -> Mapping[str, Traced]:
        return {}
