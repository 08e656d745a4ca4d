"""A scan's two stages, apart for Dagster and together for whoever is waiting."""

from collections.abc import Callable, Collection, Sequence

from weirkeep.app.declarations import declaration_errors, declared_monitors
from weirkeep.app.lineage_refresh import follow_changes
from weirkeep.app.project import Project
from weirkeep.app.semantic.watching import follow_schema, judge_measures
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.patterns import select_tables
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import NotFoundError
from weirkeep.core.records import Finding, Signal
from weirkeep.core.refs import TableName
from weirkeep.monitoring.collection import Batch, collect, store_batch
from weirkeep.monitoring.evaluation import evaluate_and_record, latest_signals
from weirkeep.monitoring.monitor import Monitor
from weirkeep.monitoring.probes.survey import Survey
from weirkeep.monitoring.stored import has_monitors, load_monitors
from weirkeep.store.leases import Lease

Filter = Callable[[Monitor], bool]


def scan(
    project: Project, actor: Actor, name: str | None = None, patterns: Sequence[str] = (), *, full: bool = False
) -> list[Finding]:
    """Checks one connection, or all that have watched tables, now. The worst findings come first."""
    require(actor, Access.EDITOR, "scan")
    findings = []
    for connection in watched_connections(project, name):
        with project.lease(connection) as lease:
            names = {monitor.name for monitor in select_monitors(project, connection, patterns)} if patterns else None
            found = scan_under_lease(project, actor, lease, connection, _among(names), full=full)
            findings += [finding for finding in found if names is None or finding.subject.table_name in names]
    findings += [] if patterns else declaration_errors(project, name)
    return sorted(findings, key=lambda finding: finding.urgency)


def scan_under_lease(
    project: Project, actor: Actor, lease: Lease, connection: Connection, wanted: Filter, *, full: bool = False
) -> list[Finding]:
    batch = probe_and_store(project, actor, lease, connection, wanted, full=full)
    return _judge(project, actor, lease, connection, batch.monitors, batch.signals)


def collect_signals(project: Project, actor: Actor, name: str, *, only_due: bool, full: bool = False) -> Batch:
    require(actor, Access.EDITOR, "scan")
    connection = project.connection(name)
    with project.lease(connection) as lease:
        now, minutes = project.clock(), project.scan_minutes(connection)
        return probe_and_store(
            project, actor, lease, connection, lambda m: not only_due or m.is_due(now, minutes), full=full
        )


def evaluate_signals(project: Project, actor: Actor, name: str) -> list[Finding]:
    require(actor, Access.EDITOR, "evaluate signals")
    connection = project.connection(name)
    with project.lease(connection) as lease:
        return reevaluate(project, actor, lease, connection, None)


def reevaluate(
    project: Project, actor: Actor, lease: Lease, connection: Connection, names: Collection[TableName] | None
) -> list[Finding]:
    """Judges the stored signals of the named tables, or of all, by their monitors as those are now."""
    if names is not None and not names:
        return []
    with project.store.read() as transaction:
        monitors = list(filter(_among(names), declared_monitors(project, transaction, connection, with_state=True)))
        signals = latest_signals(transaction, monitors)
    return _judge(project, actor, lease, connection, monitors, signals)


def watched_connections(project: Project, name: str | None) -> list[Connection]:
    """Having nothing to check is an error, never a success."""
    connections = project.connections(name)
    with project.store.read() as transaction:
        watched = [connection for connection in connections if has_monitors(transaction, connection)]
    if not connections:
        raise NotFoundError(
            f"The project in {project.root} has no connection yet.", "Add one with `weirkeep connect NAME URL`."
        )
    if not watched:
        raise NotFoundError(
            f"No table of {', '.join(connection.name for connection in connections)} is enrolled.",
            f"Enrol the proposed ones with `weirkeep enroll {connections[0].name} --all`.",
        )
    for connection in connections:
        if connection not in watched:
            project.reporter.notice(f"No table of {connection.name} is enrolled, so it is left out.")
    return watched


def select_monitors(project: Project, connection: Connection, patterns: Sequence[str]) -> list[Monitor]:
    with project.store.read() as transaction:
        monitors = {monitor.name: monitor for monitor in load_monitors(transaction, connection)}
    fix = f"`weirkeep table list {connection.name}` shows them."
    names = select_tables(patterns, monitors, among=f"watched table of {connection.name}", fix=fix)
    return [monitors[name] for name in names]


def _among(names: Collection[TableName] | None) -> Filter:
    return lambda monitor: names is None or monitor.name in names


def _judge(
    project: Project,
    actor: Actor,
    lease: Lease,
    connection: Connection,
    monitors: Sequence[Monitor],
    signals: Sequence[Signal],
) -> list[Finding]:
    on_measures = judge_measures(project, connection)
    return evaluate_and_record(lease, connection, monitors, signals, on_measures, actor=actor.name, now=project.clock())


def probe_and_store(
    project: Project,
    actor: Actor,
    lease: Lease,
    connection: Connection,
    wanted: Filter,
    *,
    full: bool,
    connections: int | None = None,
    follows: bool = True,
) -> Batch:
    """With `follows`, lineage and the semantic layer also take note of the catalog."""
    with project.store.read() as transaction:
        watched = declared_monitors(project, transaction, connection, with_state=True)
    monitors = list(filter(wanted, watched))

    def follow(survey: Survey) -> None:
        if follows:
            follow_changes(project, connection, survey.warehouse, survey.catalog)
            follow_schema(project, connection, survey.catalog, {monitor.name for monitor in watched})

    with project.reporter.progress(f"Scanning {connection.name}", len(monitors)) as advance:
        batch = collect(
            lambda: project.warehouse(connection, connections=connections),
            connection,
            monitors,
            watched=watched,
            actor=actor.name,
            now=project.clock(),
            full=full,
            on_progress=advance,
            on_survey=follow,
        )
    with lease.write() as transaction:
        store_batch(transaction, connection, batch)
    return batch
