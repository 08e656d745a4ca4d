"""CREATE has more options than sqlglot knows, and none of them bears on lineage."""

from weirkeep.catalog.lineage.sql.statement import Statement
from weirkeep.catalog.words import vocabulary

_TEMPORARY = vocabulary("TEMP TEMPORARY VOLATILE")
_QUERY_STARTS = vocabulary("SELECT WITH FROM VALUES TABLE (")
_AFTER_QUERY = vocabulary("NO DATA CHECK CASCADED LOCAL READ")


def without_options(create: Statement) -> str | None:
    kind = create.find("TABLE", "VIEW")
    if kind is None:
        return None
    start = kind + (4 if create.words[kind + 1 : kind + 4] == ["IF", "NOT", "EXISTS"] else 1)
    end = create.name_end(start)
    head = f"CREATE {'TEMPORARY ' if _TEMPORARY.intersection(create.words[:kind]) else ''}TABLE "
    head += create.part(start, end).text
    for position, word in create.outer_words(end):
        if word == "AS" and create.word(position + 1) in _QUERY_STARTS:
            return f"{head} {_column_list(create, end)} AS {_without_ending(create.part(position + 1)).text}"
        if word == "AS" and create.word(position + 1) in ("PIVOT", "UNPIVOT"):
            return f"{head} AS SELECT * FROM ({create.part(position + 1).text})"
        # In ClickHouse, `AS other` copies a table's columns.
        copies = word == "AS" and position == end and create.word(create.name_end(position + 1)) in ("", "ENGINE")
        if copies or word in ("LIKE", "CLONE"):
            return f"{head} LIKE {create.name_at(position + 1)}"
    defines_columns = create.words[kind] == "TABLE" and create.word(end) == "(" and "SELECT" not in create.words
    return head if defines_columns and create.closing(end) < len(create.words) else None


def _column_list(create: Statement, opening: int) -> str:
    if create.word(opening) != "(":
        return ""
    inside = create.part(opening + 1, create.closing(opening))
    starts = [0, *(position + 1 for position, word in inside.outer_words() if word == ",")]
    return f"({', '.join(inside.part(start, start + 1).text for start in starts)})"


def _without_ending(query: Statement) -> Statement:
    for position, word in query.outer_words(1 if query.word(0) == "WITH" else 0):
        if (word == "WITH" and query.word(position + 1) in _AFTER_QUERY) or word == "DISTRIBUTED":
            return query.part(0, position)
    return query


def recursive_view(create: Statement, view: int) -> list[str] | None:
    body = create.find("AS", start=view)
    if not body or create.word(view - 1) != "RECURSIVE":
        return None
    end = create.name_end(view + 1)
    cte = f"{create.part(end - 1, body).text} AS ({create.part(body + 1).text})"
    return [
        f"CREATE VIEW {create.name_at(view + 1)} AS WITH RECURSIVE {cte} SELECT * FROM {create.part(end - 1, end).text}"
    ]
