"""Cuts a script into statements, and takes them out of the procedures and control flow around them."""

from collections.abc import Iterator
from dataclasses import replace

from sqlglot import Parser
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType

from weirkeep.catalog.lineage.sql.dialects import Grammar
from weirkeep.catalog.lineage.sql.records import Problem
from weirkeep.catalog.lineage.sql.statement import STRINGS, Statement
from weirkeep.catalog.lineage.sql.tsql import unterminated_statements
from weirkeep.catalog.words import vocabulary

_CONTROL = vocabulary(
    "BEGIN END IF ELSE ELSIF ELSEIF CASE WHEN LOOP WHILE FOR FOREACH FORALL REPEAT UNTIL EXCEPTION DECLARE SET LET "
    "RETURN OPEN CURSOR PERFORM GO DELIMITER / // < <<"
)
_STARTS = vocabulary(
    "SELECT INSERT UPDATE DELETE MERGE CREATE DROP ALTER TRUNCATE CALL EXEC EXECUTE COPY UNLOAD RENAME BULK"
)
_ROUTINES = vocabulary("PROCEDURE PROC FUNCTION MACRO PACKAGE TASK")
_ASSIGNMENTS = (":=", ":")


def statements_in(sql: str, grammar: Grammar, lines_before: int = 0) -> Iterator[Statement | Problem]:
    tokens, unreadable = _tokens(sql, grammar, lines_before)
    in_routine = False
    for chunk in _chunks(Statement.of(sql, tokens, lines_before)):
        for statement in unterminated_statements(chunk) if grammar.is_tsql else [chunk]:
            opens_routine = _opens_routine(statement)
            if opens_routine and (body := _quoted_body(statement)):
                yield from _body_statements(statement, body, grammar)
            elif opens_routine or _is_control(statement, in_routine):
                in_routine = in_routine or opens_routine or statement.word(0) == "DECLARE"
                yield from _inner_statements(statement, skip=2 if opens_routine else 1)
            else:
                yield statement
    if unreadable:
        yield unreadable


def _tokens(sql: str, grammar: Grammar, lines_before: int) -> tuple[list[Token], Problem | None]:
    """When a quote never closes, the statements before it still count."""
    tokenizer = grammar.tokenizer(grammar.dialect)
    try:
        return tokenizer.tokenize(sql), None
    except TokenError:
        read = list(tokenizer.tokens)
    end = max((index + 1 for index, token in enumerate(read) if token.token_type is TokenType.SEMICOLON), default=0)
    line = lines_before + (read[-1].line if read else 1)
    return read[:end], Problem(line, "A quote or a comment is never closed, so the rest cannot be read.")


def _chunks(script: Statement) -> Iterator[Statement]:
    start = 0
    for end in [*(position for position, word in enumerate(script.words) if word == ";"), len(script.words)]:
        if end > start:
            yield script.part(start, end)
        start = end + 1


def _is_control(statement: Statement, in_routine: bool) -> bool:
    first = statement.word(0)
    if first in _STARTS or first in ("WITH", "FROM", "TABLE", "VALUES", "SEL", "("):
        return False
    if first.partition(" ")[0] in _CONTROL or statement.word(1) in _ASSIGNMENTS:
        return True
    # A variable's declaration in PL/SQL is only its name and its type.
    return in_routine and first.isidentifier() and _is_type(statement.tokens[1:2])


def _is_type(tokens: list[Token]) -> bool:
    return any(token.token_type in Parser.TYPE_TOKENS or token.text.upper() == "RECORD" for token in tokens)


def _opens_routine(statement: Statement) -> bool:
    if statement.word(0) not in ("CREATE", "ALTER", "REPLACE"):
        return statement.word(0) == "DO"
    kind = statement.find("TABLE", "VIEW", "TRIGGER", "AS", "ON", *_ROUTINES)
    return kind is not None and statement.words[kind] in _ROUTINES


def _quoted_body(routine: Statement) -> Token | None:
    for position, token in enumerate(routine.tokens):
        if token.token_type in STRINGS and routine.word(position - 1) in ("AS", "DO", "PLPGSQL"):
            return token
    return None


def _body_statements(routine: Statement, body: Token, grammar: Grammar) -> Iterator[Statement | Problem]:
    position = routine.find("LANGUAGE")
    language = "SQL" if position is None else routine.part(position + 1, position + 2).text.strip("'\"").upper()
    if language not in ("SQL", "PLPGSQL"):
        if "PROCEDURE" in routine.words:
            yield Problem(routine.line, f"The procedure is written in {language}, which is not read.")
        return
    # A single word is the name of a class, as in Hive and Spark.
    if len(body.text.split()) > 1:
        lines_before = routine.lines_before + routine.source.count("\n", 0, body.start)
        for found in statements_in(body.text, grammar, lines_before):
            yield replace(found, in_routine=True) if isinstance(found, Statement) else found


def _inner_statements(control: Statement, skip: int) -> Iterator[Statement]:
    """The queries in a condition or an assignment, then the statement that the control words lead up to."""
    starts = (position for position, _ in control.outer_words() if position >= skip and _starts_at(control, position))
    start = next(starts, len(control.words))
    position = 0
    while position < start:
        if control.word(position) == "(" and control.word(position + 1) in ("SELECT", "WITH"):
            end = control.closing(position)
            yield replace(control.part(position + 1, end), in_routine=True)
            position = end
        position += 1
    if start == len(control.words):
        return
    inner = control.part(start)
    if _opens_routine(inner):
        yield from _inner_statements(inner, skip=2)
    elif "FOR" in control.words[:start] and (loop := inner.find("LOOP")):
        yield replace(inner.part(0, loop), in_routine=True)
        yield from _inner_statements(inner.part(loop), skip=1)
    else:
        yield inner


def _starts_at(control: Statement, position: int) -> bool:
    word = control.words[position]
    if word == "WITH":
        return control.opens_cte(position)
    if word == "REPLACE":
        return control.word(position + 1) == "INTO"
    # `CREATE OR ALTER` and `EXECUTE AS` belong to a procedure's heading.
    in_heading = control.word(position - 1) == "OR" or control.word(position + 1) == "AS"
    return word in _STARTS and not in_heading
