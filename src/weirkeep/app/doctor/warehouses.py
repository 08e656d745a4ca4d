"""A connection, and its grants: enough to read every watched table, and none to write."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from weirkeep.app.declarations import declared_monitors
from weirkeep.app.doctor.results import Note
from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.wording import counted, listed, one_line
from weirkeep.monitoring.monitor import Monitor
from weirkeep.warehouse import trees
from weirkeep.warehouse.address import FILE_ENGINES
from weirkeep.warehouse.base import Warehouse
from weirkeep.warehouse.batches import Query, run_queries
from weirkeep.warehouse.errors import QueryError, QueryTimeoutError, UnreachableError

_ONLY_READ = "Weirkeep only reads. Give it a user that can do no more, with the grants in docs/warehouses.md."


def connection(project: Project, which: Connection, seconds: float) -> Iterator[Note]:
    with project.store.read() as transaction:
        monitors = declared_monitors(project, transaction, which)
    with project.warehouse(which, timeout_seconds=seconds) as warehouse:
        catalog = warehouse.catalog()
        yield Note("ok", f"{which.url} answers, and shows {counted(len(catalog), 'table')}.")
        if missing := [str(monitor.name) for monitor in monitors if monitor.name not in catalog]:
            fix = f"Grant SELECT if a grant is missing. If it was dropped, see `weirkeep deltas {which.name}`."
            yield Note("failed", f"It does not show {counted(len(missing), 'watched table')}: {listed(missing)}.", fix)
        if not monitors:
            yield Note("warning", "None of its tables is enrolled.", f"Run `weirkeep enroll {which.name} --all`.")
        yield from _reading(warehouse, [each for each in monitors if each.reads_rows and each.name in catalog])
        yield _writing(warehouse)


def _reading(warehouse: Warehouse, monitors: Sequence[Monitor]) -> Iterator[Note]:
    answers = zip(monitors, run_queries(warehouse, [_no_rows(warehouse, each) for each in monitors]), strict=True)
    errors = {str(monitor.name): answer for monitor, answer in answers if isinstance(answer, WeirkeepError)}
    if lost := next((error for error in errors.values() if isinstance(error, UnreachableError)), None):
        raise lost
    if slow := [name for name, error in errors.items() if isinstance(error, QueryTimeoutError)]:
        yield Note("warning", f"A lock or the time limit kept {listed(slow)} from being tried.", "Try again later.")
    if refused := [name for name in errors if name not in slow]:
        said = one_line(errors[refused[0]].cause, 300)
        cause = f"It cannot read {counted(len(refused), 'watched table')}: {listed(refused)}. The first gave: {said}."
        yield Note("failed", cause, "Grant this user SELECT on each, and USAGE on its schema.")
    if monitors and not errors:
        yield Note("ok", f"It can read {counted(len(monitors), 'watched table')}.")


def _no_rows(warehouse: Warehouse, monitor: Monitor) -> Query:
    """Names the columns that a scan reads, since a grant may cover only some."""

    def selects(number: trees.Tree) -> list[exp.Select]:
        read = trees.column(monitor.timestamp_column) if monitor.timestamp_column else trees.number(1)
        never = trees.compare(exp.EQ, trees.number(1), trees.number(0))
        wanted = exp.Star() if monitor.checks_columns else trees.labelled(read, "c")
        rows = trees.select(wanted, source=warehouse.source(monitor.name), where=never)
        return [trees.select(number, source=trees.subquery(rows))]

    return Query(selects)


def _writing(warehouse: Warehouse) -> Note:
    if warehouse.address.engine in FILE_ENGINES:
        return Note("ok", "The file is opened read-only.")
    try:
        rights = warehouse.write_rights()
    except QueryError as error:
        return Note("skipped", f"Its grants could not be read: {one_line(error.cause, 300)}.", _ONLY_READ)
    if rights is None:
        return Note("skipped", "This engine does not tell whether its user may write.", _ONLY_READ)
    if rights:
        return Note("warning", f"Its user may write: {listed(list(rights))}.", _ONLY_READ)
    return Note("ok", "Its user has no grant to write.")
