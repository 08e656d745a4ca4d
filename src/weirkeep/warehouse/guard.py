"""The one gate for SQL that a person or a model wrote.

It cannot see what a view or a user's own function does, so callers send `render`'s text in a read-only session.
"""

import re
from collections.abc import Iterator

from sqlglot import Dialect, ErrorLevel, exp
from sqlglot.errors import ParseError, SqlglotError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.warehouse.objections import objection_to_node, objection_to_tokens

DIALECTS = ("postgres", "duckdb", "sqlite", "mysql", "snowflake", "trino")

_QUERY_STARTS = {TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN, TokenType.FROM, TokenType.TABLE, TokenType.VALUES}
_OPENERS = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE}
_CLOSERS = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE}
_WRITE_A_SELECT = "Write one SELECT that only reads."
_SIMPLIFY = "Move its inner parts into WITH clauses or a view."


class RefusedSqlError(InvalidInputError):
    """`line` and `column` count from 1, and are None where the fault has no one place."""

    def __init__(self, cause: str, fix: str = "", line: int | None = None, column: int | None = None) -> None:
        super().__init__(cause, fix)
        self.line = line
        self.column = column


class UnreadableSqlError(RefusedSqlError):
    """The text does not parse, is past a limit, or cannot be written for the warehouse."""


class NotReadOnlyError(RefusedSqlError):
    """The text is something other than one query that only reads."""


def read_only_query(sql: str, dialect: str) -> exp.Query:
    """`dialect` is one of `DIALECTS`, or "" for generic SQL, to which the rules of every engine apply."""
    engine = _dialect(dialect)
    if len(sql) > limits.SQL_CHARACTERS:
        raise UnreadableSqlError(
            f"The SQL is longer than {limits.SQL_CHARACTERS:,} characters.", "Move parts into a view."
        )
    tokens = _one_statement(_tokens(sql, engine), sql)
    _check_tokens(tokens, sql, dialect)
    _check_nesting(tokens, sql, engine)
    tree = _parse(tokens, sql, engine)
    for node in _nodes(tree):
        if cause := objection_to_node(node, dialect):
            start = next((part.meta["start"] for part in node.walk() if "start" in part.meta), None)
            raise _at(NotReadOnlyError, sql, start, cause, _WRITE_A_SELECT)
    return tree


def render(tree: exp.Expr, dialect: str) -> str:
    """The text to send: only what was parsed and checked reaches the warehouse."""
    try:
        return tree.sql(_dialect(dialect), comments=False, unsupported_level=ErrorLevel.RAISE)
    except RecursionError:
        raise UnreadableSqlError("The SQL is nested too deeply.", _SIMPLIFY) from None
    except (SqlglotError, ValueError) as error:
        cause = f"The SQL cannot be written for {dialect or 'a generic warehouse'}: {str(error).rstrip('.')}."
        raise UnreadableSqlError(cause, "Express that part in another way.") from None


def _dialect(name: str) -> Dialect:
    if name and name not in DIALECTS:
        fix = did_you_mean(name, DIALECTS, f"Use one of {', '.join(DIALECTS)}.")
        raise UnreadableSqlError(f"'{name}' is not a supported SQL dialect.", fix)
    return Dialect.get_or_raise(name)


def _at(kind: type[RefusedSqlError], sql: str, offset: int | None, cause: str, fix: str) -> RefusedSqlError:
    if offset is None:
        return kind(f"{cause}.", fix)
    line, column = sql.count("\n", 0, offset) + 1, offset - sql.rfind("\n", 0, offset)
    return kind(f"{cause} (line {line}, column {column}).", fix, line, column)


def _tokens(sql: str, engine: Dialect) -> list[Token]:
    if "\0" in sql:
        raise _at(UnreadableSqlError, sql, sql.index("\0"), "The SQL holds a NUL character", "Remove it.")
    tokenizer = engine.tokenizer()
    try:
        return tokenizer.tokenize(sql)
    except TokenError:
        end = tokenizer.tokens[-1].end + 1 if tokenizer.tokens else 0
        start = len(sql) - len(sql[end:].lstrip())
        raise _at(UnreadableSqlError, sql, start, "A quote or a comment is never closed", "Close it.") from None


def _one_statement(tokens: list[Token], sql: str) -> list[Token]:
    statement = [token for token in tokens if token.token_type is not TokenType.SEMICOLON]
    if not statement:
        raise UnreadableSqlError("The SQL is empty.", _WRITE_A_SELECT)
    ends = (token.start for token in tokens if token.token_type is TokenType.SEMICOLON)
    end = next((start for start in ends if start > statement[0].start), len(sql))
    if second := next((token for token in statement if token.start > end), None):
        raise _at(NotReadOnlyError, sql, second.start, "The SQL holds more than one statement", _WRITE_A_SELECT)
    # A comment belongs to the token beside it, which may be a semicolon.
    for token in tokens:
        if any(re.match(r"M?!", text) and f"/*{text}" in sql for text in token.comments):
            cause = "The SQL holds a /*! comment, which MySQL executes"
            raise _at(NotReadOnlyError, sql, token.start, cause, "Remove the comment.")
    return statement


def _check_tokens(tokens: list[Token], sql: str, dialect: str) -> None:
    first = tokens[0]
    if first.token_type not in _QUERY_STARTS:
        word = sql[first.start : first.end + 1][:30].upper()
        if did_you_mean(word, ["SELECT"]) and first.token_type is TokenType.VAR and word != "RESET":
            raise _at(UnreadableSqlError, sql, first.start, f"The SQL starts with {word}", "Did you mean SELECT?")
        raise _at(NotReadOnlyError, sql, first.start, f"The SQL starts with {word}, not a query", _WRITE_A_SELECT)
    for at, token in enumerate(tokens):
        if cause := objection_to_tokens(tokens[at : at + 4], dialect):
            raise _at(NotReadOnlyError, sql, token.start, cause, _WRITE_A_SELECT)


def _check_nesting(tokens: list[Token], sql: str, engine: Dialect) -> None:
    """The parser tries `struct(` as a type and then as a function, which doubles its time at each level."""
    follows_a_type: list[bool] = []
    for before, token in zip([tokens[0], *tokens], tokens, strict=False):
        if token.token_type in _CLOSERS and follows_a_type:
            follows_a_type.pop()
        elif token.token_type in _OPENERS:
            follows_a_type.append(before.token_type in engine.parser_class.TYPE_TOKENS)
        if len(follows_a_type) > limits.SQL_BRACKETS or sum(follows_a_type) > limits.SQL_NESTED_TYPES:
            most = f"{limits.SQL_BRACKETS} deep, or {limits.SQL_NESTED_TYPES} after names of types"
            cause = f"Brackets are nested more than {most}"
            raise _at(UnreadableSqlError, sql, token.start, cause, _SIMPLIFY)


def _parse(tokens: list[Token], sql: str, engine: Dialect) -> exp.Query:
    try:
        # The parser backtracks, so some short texts take exponential time. Nodes that it discards count too.
        tree = engine.parser(max_nodes=20_000 + 5 * len(tokens)).parse(tokens, sql)[0]
    except ParseError as error:
        raise _syntax_error(error, tokens, sql) from None
    except Exception:
        # sqlglot's function builders fail in many ways on arguments that they do not expect.
        raise UnreadableSqlError("The SQL cannot be parsed.", "Check the arguments of its functions.") from None
    if not isinstance(tree, exp.Query):
        raise _at(NotReadOnlyError, sql, tokens[0].start, "The statement is not a SELECT", _WRITE_A_SELECT)
    if isinstance(tree, exp.Select) and not tree.expressions:
        raise _at(UnreadableSqlError, sql, tokens[0].start, "SELECT names no columns", "Name at least one.")
    return tree


def _syntax_error(error: ParseError, tokens: list[Token], sql: str) -> RefusedSqlError:
    if isinstance(error.__cause__, RecursionError) or "Maximum number of AST nodes" in str(error):
        return UnreadableSqlError("The SQL is nested too deeply to be parsed.", _SIMPLIFY)
    details = error.errors[0] if error.errors else {}
    token = next(
        (token for token in tokens if (token.line, token.col) == (details.get("line"), details.get("col"))), None
    )
    cause = f"The SQL has a syntax error near '{token.text[:30]}'" if token else "The SQL has a syntax error"
    expected = re.match(r"Expect(?:ed|ing) ([^<]+?)\.?(?: but got|$)", details.get("description") or "")
    fix = f"Expected {expected[1]}." if expected else "Check for a missing or extra comma, bracket or keyword."
    return _at(UnreadableSqlError, sql, token.start if token else None, cause, fix)


def _nodes(tree: exp.Expr) -> Iterator[exp.Expr]:
    pending = [(tree, 1)]
    while pending:
        node, depth = pending.pop()
        if depth > limits.SQL_DEPTH:
            cause = f"The SQL chains or nests more than {limits.SQL_DEPTH} operations."
            raise UnreadableSqlError(cause, "Use IN for a long list of alternatives, or move parts into a view.")
        yield node
        pending.extend((child, depth + 1) for child in node.iter_expressions(reverse=True))
