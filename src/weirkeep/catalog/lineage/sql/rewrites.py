"""Statements that sqlglot does not parse, put into plain SQL with the same lineage."""

import re
from collections.abc import Iterator
from itertools import pairwise

from weirkeep.catalog.lineage.sql.plain_create import recursive_view, without_options
from weirkeep.catalog.lineage.sql.statement import STRINGS, Statement

_COMPOUND_ASSIGNMENT = re.compile(r"(?<![\w.\[\]@#])([\w.\[\]@#]++)\s*+([-+*/%&|^])=")


def equivalents(statement: Statement) -> list[str] | None:
    """None when the statement should be parsed as it stands."""
    match statement.word(0):
        case "RENAME":
            return list(_renames(statement))
        case "EXCHANGE" if middle := statement.find("AND"):
            return [_copy(statement.name_at(middle + 1), statement.name_at(2))]
        case "UNLOAD" if statement.word(1) == "(":
            query = statement.part(2, statement.closing(1))
            return [query.tokens[0].text if query.tokens and query.tokens[0].token_type in STRINGS else query.text]
        case "REPLACE" if statement.word(1) == "VIEW":
            return [f"CREATE OR {statement.text}"]
        case "REPLACE" | "UPSERT":
            return [f"INSERT {statement.part(1).text}"]
        case "LOAD" | "BULK" if (table := statement.find("TABLE", "INSERT")) is not None:
            return [f"INSERT INTO {statement.name_at(table + 1)} VALUES (NULL)"]
        case "ALTER" if statement.word(1) == "TABLE":
            return _moved_rows(statement)
        case "LOCKING" if start := statement.find("SELECT", "SEL", "INSERT", "UPDATE", "MERGE"):
            return [statement.part(start).text]
        case "UPDATE" | "DELETE" | "INSERT" | "MERGE" if statement.words[1:3] == ["TOP", "("]:
            end = statement.closing(2) + 1
            return [f"{statement.word(0)} {statement.part(end + (statement.word(end) == 'PERCENT')).text}"]
        case "CREATE" if "RECURSIVE" in statement.words[:5] and (view := statement.find("VIEW")):
            return recursive_view(statement, view)
    return _without_word_table(statement) if "TABLE" in statement.words else None


def simplified(statement: Statement) -> str | None:
    """The statement without what may have kept it from parsing."""
    if statement.word(0) in ("CREATE", "ALTER"):
        return without_options(statement)
    if "DIRECTORY" in statement.words[:4] and (query := statement.find("SELECT", "WITH", "FROM", "VALUES")):
        return statement.part(query).text
    if statement.find("UPDATE") is not None:
        return _COMPOUND_ASSIGNMENT.sub(r"\1 = \1 \2", _set_before_from(statement))
    return None


def _set_before_from(update: Statement) -> str:
    """Teradata has them the other way round."""
    sources, changes = update.find("FROM"), update.find("SET")
    if not sources or not changes or changes < sources:
        return update.text
    end = update.find("WHERE") or len(update.words)
    parts = (update.part(0, sources), update.part(changes, end), update.part(sources, changes), update.part(end))
    return " ".join(part.text for part in parts)


def _without_word_table(statement: Statement) -> list[str] | None:
    """sqlglot reads `FROM TABLE orders` as a table called TABLE."""
    spare = [
        position
        for position, word in enumerate(statement.words)
        if word == "TABLE"
        and statement.word(position - 1) in ("FROM", "JOIN")
        and statement.word(position + 1) not in ("(", "")
    ]
    runs = pairwise([-1, *spare, len(statement.words)])
    return [" ".join(statement.part(before + 1, end).text for before, end in runs)] if spare else None


def _renames(statement: Statement) -> Iterator[str]:
    first = 1 if statement.word(1) in ("TABLE", "TABLES", "VIEW") else 0
    commas = [position for position, word in statement.outer_words() if word == ","]
    for before, end in pairwise([first, *commas, len(statement.words)]):
        pair = statement.part(before + 1, end)
        middle = pair.find("TO", "AS") or 0
        yield f"ALTER TABLE {pair.part(0, middle).text} RENAME TO {pair.name_at(middle + 1)}"


def _moved_rows(alter: Statement) -> list[str] | None:
    altered = alter.name_at(2)
    action = alter.find("EXCHANGE", "SWAP", "APPEND", "SWITCH", "ATTACH", "REPLACE", start=3)
    if action is None:
        return None
    other = alter.find("WITH", "FROM", "TO", start=action)
    if alter.word(action) == "ATTACH" and alter.find("FOR", "DEFAULT", start=action):
        other = action + 1
    if other is None:
        return None
    name = alter.name_at(other + 1 + (alter.word(other + 1) == "TABLE"))
    return [_copy(altered, name) if alter.word(other) == "TO" else _copy(name, altered)]


def _copy(source: str, target: str) -> str:
    return f"INSERT INTO {target} SELECT * FROM {source}"
