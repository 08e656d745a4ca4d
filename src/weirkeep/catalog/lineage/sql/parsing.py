"""From one statement to its syntax trees."""

import re
from itertools import accumulate

from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token

from weirkeep.catalog.lineage.sql import rewrites
from weirkeep.catalog.lineage.sql.dialects import Grammar
from weirkeep.catalog.lineage.sql.limits import bounded_parser
from weirkeep.catalog.lineage.sql.records import NotUnderstoodError
from weirkeep.catalog.lineage.sql.statement import CLOSING, OPENING, Statement
from weirkeep.catalog.words import vocabulary
from weirkeep.core import limits

_MOVES_NO_DATA = vocabulary(
    "ABORT ADD ANALYZE ANALYSE ASSERT ATTACH BREAK CACHE CHECKPOINT CLEAR CLOSE CLUSTER COLLECT COMMENT COMMIT COMPUTE "
    "CONTINUE DATABASE DEALLOCATE DENY DESC DESCRIBE DETACH DISCARD EXIT EXPLAIN FETCH FLUSH GET GOTO GRANT HELP "
    "INSTALL INVALIDATE ITERATE KILL LEAVE LIST LISTEN LOAD LOCK MSCK NOTIFY NULL OPTIMIZE PRAGMA PREPARE PRINT PUT "
    "RAISE RAISERROR REFRESH REINDEX RELEASE REMOVE REPAIR RESET REVOKE ROLLBACK SAVEPOINT SHOW SIGNAL START THROW "
    "TRUNCATE UNCACHE UNLOCK UNSET USE VACUUM WAITFOR"
)
_OTHER_OBJECTS = vocabulary(
    "AGGREGATE CATALOG DATABASE DOMAIN EXTENSION FORMAT FUNCTION GROUP INDEX INTEGRATION MACRO POLICY PROC PROCEDURE "
    "PUBLICATION ROLE SCHEMA SECRET SEQUENCE SERVER SESSION STAGE STATISTICS SYSTEM TABLESPACE TYPE USER WAREHOUSE"
)
_SHOWN_CHARACTERS = 60


def trees_of(statement: Statement, grammar: Grammar) -> list[exp.Expr]:
    """Empty for a statement that is known to move no data."""
    _refuse_deep_nesting(statement)
    _refuse_template(statement)
    if (plain := rewrites.equivalents(statement)) is not None:
        return [_first_reading([sql], grammar) or _refuse(statement) for sql in plain]
    if _moves_no_data(statement):
        return []
    if "MATCH_RECOGNIZE" in statement.words:
        raise NotUnderstoodError("MATCH_RECOGNIZE is not followed.")
    if statement.word(0) in ("CALL", "EXEC", "EXECUTE"):
        raise NotUnderstoodError(f"`{excerpt(statement)}` runs SQL that is not in this text.")
    try:
        tree, failure = _parse(statement.tokens, statement.source, grammar), None
    except ParseError as error:
        tree, failure = None, error
    tree = tree or _first_reading([statement.text, rewrites.simplified(statement)], grammar)
    if tree is None and statement.word(0) == "ALTER" and statement.find("SELECT", "RENAME") is None:
        return []
    return [tree or _refuse(statement, failure)]


def excerpt(statement: Statement) -> str:
    """The first words, which tell the statement apart. Strings are left out, since they may hold secrets."""
    start = statement.part(0, 12)
    text = " ".join(start.part(0, start.words.index("'") if "'" in start.words[1:] else None).text.split())
    return text[:_SHOWN_CHARACTERS] + (" …" if len(text) < len(" ".join(statement.text[:200].split())) else "")


def _moves_no_data(statement: Statement) -> bool:
    first = statement.word(0)
    if first not in ("CREATE", "ALTER", "DROP"):
        return first.partition(" ")[0] in _MOVES_NO_DATA or first == "UPDATE STATISTICS"
    kind = statement.find("TABLE", "VIEW", "TRIGGER", *_OTHER_OBJECTS)
    if first == "DROP":
        return kind is None or statement.words[kind] not in ("TABLE", "VIEW")
    return kind is not None and statement.words[kind] in _OTHER_OBJECTS


def _refuse_deep_nesting(statement: Statement) -> None:
    if len(statement.words) <= limits.LINEAGE_BRACKETS:
        return
    if max(accumulate((word in OPENING) - (word in CLOSING) for word in statement.words)) > limits.LINEAGE_BRACKETS:
        raise NotUnderstoodError(f"Brackets are nested deeper than the limit of {limits.LINEAGE_BRACKETS}.")


def _refuse_template(statement: Statement) -> None:
    """Some dialects would read `{{ x }}` as a struct, and so give a wrong answer."""
    for position, word in enumerate(statement.words):
        if word.startswith(("{%", "{{")) or (word == "{" and statement.word(position + 1) == "{"):
            line = statement.lines_before + statement.tokens[position].line
            raise NotUnderstoodError("The SQL holds a Jinja template, which must be compiled first.", line)


def _first_reading(texts: list[str | None], grammar: Grammar) -> exp.Expr | None:
    for attempt in (grammar, *grammar.relatives()):
        for sql in filter(None, texts):
            try:
                if tree := _parse(attempt.tokens(sql), sql, attempt):
                    return tree
            except SqlglotError:
                continue
    return None


def _parse(tokens: list[Token], source: str, grammar: Grammar) -> exp.Expr | None:
    try:
        trees = bounded_parser(grammar.dialect, len(tokens)).parse(tokens, source)
    except (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError):
        # sqlglot's function builders fail in these ways on arguments that they did not expect.
        return None
    return trees[0] if len(trees) == 1 and not isinstance(trees[0], exp.Command) else None


def _refuse(statement: Statement, failure: ParseError | None = None) -> exp.Expr:
    if not failure or not failure.errors:
        raise NotUnderstoodError(f"`{excerpt(statement)}` is not a statement whose lineage is known.")
    first = failure.errors[0]
    # The rest of sqlglot's description is the repr of a token or a class.
    reason = re.sub(r"Required keyword.*", "Something is missing", first["description"], flags=re.DOTALL)
    reason = re.split(r" but got | ?<", reason)[0].rstrip(". ")
    near = (first["highlight"] or "")[:_SHOWN_CHARACTERS]
    place = "a string" if near.startswith("'") else f"`{near}`"
    cause = f"`{excerpt(statement)}` cannot be parsed at {place}, column {first['col']}: {reason}."
    raise NotUnderstoodError(cause, statement.lines_before + first["line"])
