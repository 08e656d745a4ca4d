"""Runs one statement on a workspace. SQLite itself refuses whatever is not reading that one database."""

import math
import sqlite3
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from weirkeep.agents.outputs.column_types import Kind, text_to_store
from weirkeep.agents.outputs.workspace_file import Database, SavedTable, quoted, reading, saved_tables
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError, WeirkeepError, did_you_mean
from weirkeep.core.wording import file_size, listed, one_line
from weirkeep.files.json_file import load_json

Parameters = Sequence[Any] | Mapping[str, Any]
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE, sqlite3.SQLITE_FUNCTION)
_REFUSED_FUNCTIONS = ("load_extension", "fts3_tokenizer")


def _from_json(raw: bytes) -> Any:
    """A union takes its types from its first part, so this may be any text."""
    try:
        return load_json(raw, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        return raw.decode(errors="replace")


# These apply only to connections that ask for them.
sqlite3.register_converter(Kind.JSON, _from_json)
sqlite3.register_converter(Kind.BOOLEAN, lambda raw: raw == b"1" if raw in (b"0", b"1") else _from_json(raw))
sqlite3.register_converter(Kind.TIMESTAMP, lambda raw: raw.decode(errors="replace"))


class Answer(NamedTuple):
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool


def run_query(path: Path, sql: str, parameters: Parameters, *, prefix: str, most_rows: int, seconds: float) -> Answer:
    """A table may be named without its groups, if only one with that name starts with `prefix`."""
    with reading(path, sqlite3.PARSE_DECLTYPES) as database:
        tables = saved_tables(database)
        _offer_short_names(database, tables, prefix)
        _confine(database, seconds)
        try:
            cursor = database.execute(sql, _bindable(parameters))
            if cursor.description is None:
                raise InvalidInputError("There is no query.", "Give one SELECT statement.", field="sql")
            rows = _fetch(cursor, most_rows + 1)
        except (sqlite3.Error, ValueError, OverflowError, MemoryError) as error:
            raise _explained(error, tables, seconds) from None
        return Answer([each[0] for each in cursor.description], rows[:most_rows], len(rows) > most_rows)


def _offer_short_names(database: Database, tables: Sequence[SavedTable], prefix: str) -> None:
    by_short_name = defaultdict(list)
    for table in tables:
        if table.name.lower().startswith(prefix.lower()):
            by_short_name[table.short_name.lower()].append(table)
    for table, *others in by_short_name.values():
        is_hidden = not prefix and any(each.name.lower() == table.short_name.lower() for each in tables)
        if not others and not is_hidden and table.name != table.short_name:
            database.execute(f"CREATE TEMP VIEW {quoted(table.short_name)} AS SELECT * FROM main.{quoted(table.name)}")


def _confine(database: Database, seconds: float) -> None:
    def allow(action: int, _: str | None, second: str | None, *__: str | None) -> int:
        is_refused = action not in _READING or (action == sqlite3.SQLITE_FUNCTION and second in _REFUSED_FUNCTIONS)
        return sqlite3.SQLITE_DENY if is_refused else sqlite3.SQLITE_OK

    # The first use of each declares a table, which would be taken for a write.
    database.execute("SELECT 1 FROM json_each('[]'), json_tree('[]')").fetchall()
    database.execute("PRAGMA query_only = ON")
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, limits.WORKSPACE_VALUE_BYTES)
    database.setlimit(sqlite3.SQLITE_LIMIT_SQL_LENGTH, limits.SQL_CHARACTERS)
    database.set_authorizer(allow)
    deadline = time.monotonic() + seconds
    database.set_progress_handler(lambda: time.monotonic() > deadline, 2000)
    database.text_factory = lambda raw: raw.decode(errors="replace")


def _bindable(parameters: Parameters) -> Any:
    def plain(value: Any) -> Any:
        return text_to_store(value) if isinstance(value, list | dict) else value

    if isinstance(parameters, Mapping):
        return {name: plain(value) for name, value in parameters.items()}
    return [plain(value) for value in parameters]


def _fetch(cursor: sqlite3.Cursor, most: int) -> list[list[Any]]:
    rows, size = [], 0
    for row in islice(cursor, most):
        rows.append([_as_json(value) for value in row])
        size += sum(len(str(value)) + 8 for value in row)
        if size > limits.WORKSPACE_ANSWER_BYTES:
            cause = f"The answer is larger than {limits.WORKSPACE_ANSWER_BYTES // 10**6} MB."
            raise InvalidInputError(cause, "Select fewer columns or rows.", field="sql")
    return rows


def _as_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.hex()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _explained(error: Exception, tables: Sequence[SavedTable], seconds: float) -> WeirkeepError:
    said, code = one_line(str(error), 300).rstrip("."), getattr(error, "sqlite_errorcode", 0) & 0xFF
    kind, _, subject = said.partition(": ")
    cause, fix = f"The query is not valid: {said}.", "Write one SELECT statement in SQLite's SQL."
    if kind == "no such table":
        names = [table.name for table in tables]
        alike = [table.name for table in tables if table.short_name.lower() == subject.lower()]
        fix = f"It has {listed(names, 20)}." if names else "No playbook has saved one yet."
        fix = f"Name one of {listed(alike)}." if alike else did_you_mean(subject, names, fix)
        return NotFoundError(f"The workspace has no table named '{subject}'.", fix, field="sql")
    if kind == "no such column":
        fix = did_you_mean(subject.rpartition(".")[2], [each.name for t in tables for each in t.columns], fix)
    elif code == sqlite3.SQLITE_INTERRUPT:
        cause, fix = f"The query ran past its limit of {seconds:g} s.", "Narrow it, or raise workspace.query_seconds."
    elif code == sqlite3.SQLITE_TOOBIG or "too large" in said:
        most = f"{limits.SQL_CHARACTERS:,} characters, and a value {file_size(limits.WORKSPACE_VALUE_BYTES)}"
        cause, fix = f"The query or a value in it is too big: a query may have {most}.", "Ask for less."
    elif code in (sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY) or "authoriz" in said or "VACUUM" in said:
        cause = "A query may only read the workspace's tables."
    return InvalidInputError(cause, fix, field="sql")
