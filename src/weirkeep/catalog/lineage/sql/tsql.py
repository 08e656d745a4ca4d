"""T-SQL needs no semicolons, so a statement ends where a word can only begin the next."""

from collections.abc import Iterator

from weirkeep.catalog.lineage.sql.statement import Statement
from weirkeep.catalog.words import vocabulary

_WRITES = vocabulary("INSERT UPDATE DELETE MERGE")
_STARTS = _WRITES | vocabulary(
    "SELECT WITH CREATE ALTER DROP TRUNCATE DECLARE SET IF ELSE WHILE BEGIN END GO EXEC EXECUTE PRINT RETURN USE "
    "COMMIT ROLLBACK RAISERROR THROW GRANT REVOKE DENY OPEN CLOSE DEALLOCATE WAITFOR"
)
# After one of these, a statement is not complete.
_CONNECTIVES = vocabulary("UNION ALL EXCEPT INTERSECT AS THEN OR ON , GRANT REVOKE DENY AFTER OF")
# The words that continue a statement, once, though they could also begin one.
_AWAITED = {
    "INSERT": vocabulary("SELECT VALUES EXEC EXECUTE"),
    "UPDATE": vocabulary("SET"),
    "WITH": _WRITES | {"SELECT"},
    "ALTER": vocabulary("ALTER DROP SET ADD AS"),
}


def unterminated_statements(chunk: Statement) -> Iterator[Statement]:
    start, kind = 0, chunk.word(0)
    awaited = _AWAITED.get(kind, frozenset())
    for position, word in chunk.outer_words():
        if position == 0 or (kind == "MERGE" and word in ("SET", *_WRITES)):
            continue
        if word in awaited:
            kind = word if kind == "WITH" else kind
            awaited = _AWAITED.get(word, frozenset()) if word in _WRITES else frozenset()
        elif _begins(chunk, position):
            yield chunk.part(start, position)
            start, kind, awaited = position, word, _AWAITED.get(word, frozenset())
        elif word == "WITH" and chunk.opens_cte(position):
            awaited = _AWAITED["WITH"]
    yield chunk.part(start)


def _begins(chunk: Statement, position: int) -> bool:
    word, before = chunk.words[position], chunk.word(position - 1)
    if word not in _STARTS or before in _CONNECTIVES:
        return False
    if word in ("EXEC", "EXECUTE"):
        return chunk.word(position + 1) != "AS"
    if word == "IF":
        return chunk.word(position + 1) != "EXISTS" or chunk.word(position + 2) == "("
    return word != "WITH" or chunk.opens_cte(position)
