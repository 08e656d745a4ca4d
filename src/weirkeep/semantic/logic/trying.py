"""Works out a function of one column on a value that matters, such as a regular expression on 'voided'.

An empty DuckDB in memory does it, one function at a time and on short values only, so the work is always slight.
"""

from datetime import date, datetime
from decimal import Decimal
from functools import cache, lru_cache
from threading import Lock
from typing import TYPE_CHECKING, Any

from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from weirkeep.semantic.logic.functions import FUNCTIONS
from weirkeep.semantic.logic.terms import Term
from weirkeep.warehouse.structure import Family

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# By sqlglot's key, or by name where it has none. Each means the same on every engine that has it.
_SAME_EVERYWHERE = frozenset(
    """regexplike regexpilike regexpfullmatch regexpreplace regexpextract regexpcount glob strposition replace
    translate reverse right left substring splitpart split trim lower upper initcap length dpipe concat concatws ascii
    unicode md5 levenshtein startswith endswith contains prefix suffix array arraycontains arrayposition arrayoverlaps
    arraycontainsall arraycontainedby list_has_any list_has_all list_value bracket slice strlen abs sign mod mul floor
    ceil year month day quarter strip_accents nfc_normalize pad regexpextractall regexpsplit regexpinstr arraysize
    arraytostring stringtoarray""".split()  # noqa: SIM905
)
_LONGEST = 1000
_IN_USE = Lock()


class UnknownValueError(Exception):
    pass


def can_try(term: Term) -> bool:
    node = term.source
    return bool(node and (node.name.lower() if isinstance(node, exp.Anonymous) else node.key) in _SAME_EVERYWHERE)


def tried(term: Term, value: Any, dialect: str) -> Any:
    """The term's value where its one column has this one. None stands for NULL, and 1 and 0 for true and false."""
    result = _value(term, value, dialect)
    if isinstance(result, int | float):
        return Decimal(str(+result))
    return datetime.fromisoformat(result.isoformat()) if isinstance(result, date) else result


def _value(term: Term, value: Any, dialect: str) -> Any:
    if term.variable or term.is_constant:
        given: Any = value if term.variable else term.value
        is_whole = isinstance(given, Decimal) and given == given.to_integral_value() and given.adjusted() < 18
        return int(given) if is_whole else given
    if term.source and can_try(term):
        return worked_out(_with_values(term, term.source, value, dialect))
    if term.op == "cast" and term.value in ("TEXT", "VARCHAR") and term.args[0].family is Family.INTEGER:
        return None if value is None else str(_value(term.args[0], value, dialect))
    if term.op in FUNCTIONS and not term.value:
        types, function = FUNCTIONS[term.op]
        if None in (arguments := [tried(each, value, dialect) for each in term.args]):
            return None
        try:
            if tuple(map(type, arguments)) == types:
                return function(*arguments)
        except (ValueError, ArithmeticError):
            pass
    raise UnknownValueError


def _with_values(term: Term, source: exp.Expr, value: Any, dialect: str) -> exp.Expr:
    if len(term.args) > _LONGEST:
        raise UnknownValueError
    node, is_regex = source.copy(), source.key.startswith("regexp")
    for part, argument in zip(list(node.iter_expressions()), term.args, strict=True):
        if isinstance(part, exp.Slice):
            part.replace(_with_values(argument, part, value, dialect))
        elif not (isinstance(part, exp.Boolean) or (is_regex and part.is_string)):
            given = _value(argument, value, dialect)
            if len(repr(given)) > _LONGEST or not isinstance(given, str | int | Decimal | date | list | None):
                raise UnknownValueError
            if isinstance(node, exp.Pad) and isinstance(given, int | Decimal) and given > _LONGEST:
                raise UnknownValueError
            part.replace(exp.convert(given))
        elif len(part.name) > _LONGEST or (dialect == "postgres" and "\\b" in part.name.lower()):
            # There it is a backspace, and not the edge of a word.
            raise UnknownValueError
    if dialect == "postgres" and isinstance(node, exp.Substring) and node.args.get("start", node).is_string:
        raise UnknownValueError
    return node


def worked_out(node: exp.Expr) -> Any:
    try:
        row = _row(f"SELECT {node.sql('duckdb', copy=False, unsupported_level=ErrorLevel.RAISE)}")
    except (SqlglotError, ValueError):
        row = None
    if row is None:
        raise UnknownValueError
    return row[0]


@lru_cache(maxsize=4096)
def _row(sql: str) -> tuple[Any, ...] | None:
    import duckdb

    try:
        with _IN_USE:
            return _engine().execute(sql).fetchone()
    except duckdb.Error:
        return None


@cache
def _engine() -> "DuckDBPyConnection":
    import duckdb

    closed = dict.fromkeys(
        ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions"), False
    )
    return duckdb.connect(config={**closed, "threads": 1, "memory_limit": "64MB"})
