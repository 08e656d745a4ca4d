"""Which tables and columns the entries of `checks` refer to."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from weirkeep.catalog.patterns import fits, is_wildcard, named_by
from weirkeep.core.declarations import LEARNED_CHECKS, Declaration
from weirkeep.core.errors import NotFoundError, did_you_mean
from weirkeep.core.names import spelling_of
from weirkeep.core.records import Finding, Status
from weirkeep.core.refs import Ref, TableName
from weirkeep.core.wording import listed
from weirkeep.monitoring.monitor import COLUMNS, Monitor
from weirkeep.warehouse.structure import Column, Table

ALL = "all"


def with_declarations(
    monitors: Sequence[Monitor], entries: Sequence[Declaration], watched: Collection[TableName] | None = None
) -> list[Monitor]:
    """Where `monitors` are not all of one connection's, `watched` names all: an exact name wins over a like one."""
    declared: dict[int, list[Declaration]] = {}
    for entry in entries:
        for monitor in _matched(entry, entry.tables, monitors, watched):
            declared.setdefault(monitor.id, []).append(entry)
    return [replace(m, declared=tuple(declared[m.id])) if m.id in declared else m for m in monitors]


def stray_declarations(
    entries: Sequence[Declaration],
    monitors: Sequence[Monitor],
    connections: Mapping[str, Collection[TableName]],
    now: datetime,
) -> Iterator[Finding]:
    """An error for each name that refers to nothing, given the monitors that are named and each connection's tables."""
    for position, entry in enumerate(entries):
        for pattern, problem in _strays(entry, monitors, connections):
            schema, _, table = pattern.rpartition(".")
            subject = Ref.table(entry.connection or next(iter(connections)), TableName(schema or "*", table))
            message = f"checks[{position}] in weirkeep.yaml: {problem}"
            yield Finding(subject, COLUMNS, "declaration.stray", Status.ERROR, message, now, evidence=(message,))


def column_named(table: Table, name: str) -> Column:
    known = [column.name for column in table.columns]
    if column := table.column(spelling_of(name, known)):
        return column
    fix = did_you_mean(name, known, f"Correct weirkeep.yaml; the table has {listed(known, 12)}.")
    raise NotFoundError(f"{table.name} has no column '{name}'.", fix)


def selected(patterns: Iterable[str], known: Collection[str]) -> set[str]:
    found: set[str] = set()
    for pattern in patterns:
        found.update([pattern] if pattern in known else (n for n in known if pattern == ALL or fits(pattern, n)))
    return found


def wanted_checks(monitor: Monitor, columns: Collection[str]) -> dict[str, set[str]]:
    """By column. Entries add up, and what any of them excludes stays out."""
    wanted = {name: set(LEARNED_CHECKS if COLUMNS in monitor.checks else ()) for name in columns}
    for entry in monitor.declared:
        for name in selected(entry.columns, columns):
            wanted[name].update(entry.metrics or LEARNED_CHECKS)
    excluded = selected((name for entry in monitor.declared for name in entry.exclude), columns)
    return {name: set() if name in excluded else checks for name, checks in wanted.items()}


def required_columns(entry: Declaration) -> list[str]:
    """Under a pattern of tables, `columns` only selects: not every table need have each of them."""
    if any(map(is_wildcard, entry.tables)):
        return []
    return [name for name in entry.columns if name != ALL and not is_wildcard(name)]


def _matched(
    entry: Declaration,
    patterns: Iterable[str],
    monitors: Sequence[Monitor],
    watched: Collection[TableName] | None = None,
) -> list[Monitor]:
    candidates = [monitor for monitor in monitors if entry.connection in (None, monitor.connection)]
    known = watched or {monitor.name for monitor in candidates}
    names = {name for pattern in patterns for name in named_by(pattern, known)}
    return [monitor for monitor in candidates if monitor.name in names]


def _strays(
    entry: Declaration, monitors: Sequence[Monitor], connections: Mapping[str, Collection[TableName]]
) -> Iterator[tuple[str, str]]:
    if entry.connection and entry.connection not in connections:
        fix = did_you_mean(entry.connection, connections, f"Use one of {listed(list(connections))}.")
        yield entry.tables[0], f"there is no connection named '{entry.connection}'. {fix}"
        return
    for pattern in entry.tables:
        if not _matched(entry, [pattern], monitors):
            known = (str(name) if "." in pattern else name.table for names in connections.values() for name in names)
            fix = f"Enrol it with `weirkeep enroll`, or correct the name. {did_you_mean(pattern, known)}"
            yield pattern, f"'{pattern}' matches no watched table. {fix}".rstrip()
    columns = {column[0] for monitor in _matched(entry, entry.tables, monitors) for column in monitor.baseline}
    for name in (*entry.columns, *entry.exclude, *entry.filled_later):
        if columns and name not in required_columns(entry) and not selected([name], columns):
            fix = did_you_mean(name, columns, "Correct it, or run `weirkeep accept` if the column is new.")
            yield entry.tables[0], f"'{name}' matches no column of its tables. {fix}"
