"""Expressions whose names are resolved. Unlike sqlglot's trees they can be shared, compared and used as keys."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal

from sqlglot import exp

from weirkeep.core.errors import InvalidInputError
from weirkeep.warehouse.structure import Family

MOST_PARTS = 200_000
PREDICATES = frozenset({"and", "or", "not", "eq", "lt", "le", "in", "is_null", "is_true"})
# Marks a CASE that stands for the NULLs of an outer join.
PADDED = "padded"
# Marks a CASE that chooses between the branches of a union, of which no two can hold at once.
UNITED = "united"


class TooComplexError(InvalidInputError):
    def __init__(self, why: str = "") -> None:
        cause = f"The SQL is too intricate to be checked{why and ': '}{why}."
        super().__init__(cause, "Split it up, or use fewer layers of WITH clauses.")


@dataclass(eq=False)
class Variable:
    """A value that nothing more is known of, such as one use of a table's column. Only equal to itself."""

    name: str = ""
    family: Family = Family.OTHER
    nullable: bool = True

    @property
    def term(self) -> "Term":
        return Term("variable", value=self)


@dataclass(frozen=True)
class Term:
    """The arguments of `case` are conditions and results in turn, and then the result where none holds."""

    op: str
    args: tuple["Term", ...] = ()
    value: Hashable = None
    source: exp.Expr | None = field(default=None, compare=False, repr=False)
    size: int = field(init=False, compare=False, repr=False)
    _hash: int = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        # Each WITH clause can double an expression, so a short text can stand for a vast one.
        if (size := 1 + sum(argument.size for argument in self.args)) > MOST_PARTS:
            raise TooComplexError
        object.__setattr__(self, "size", size)
        object.__setattr__(self, "_hash", hash((self.op, self.args, self.value)))

    def __hash__(self) -> int:
        return self._hash

    @property
    def is_constant(self) -> bool:
        return self.op == "constant"

    @property
    def variable(self) -> Variable | None:
        return self.value if isinstance(self.value, Variable) else None

    @property
    def family(self) -> Family | None:
        """Known only for a variable."""
        return self.variable.family if self.variable else None

    def walk(self) -> Iterator["Term"]:
        seen, waiting = {self}, [self]
        while waiting:
            yield (term := waiting.pop())
            new = [argument for argument in dict.fromkeys(term.args) if argument not in seen]
            seen.update(new)
            waiting += new

    def variables(self) -> list[Variable]:
        return [term.variable for term in self.walk() if term.variable]

    def rewritten(self, replacement: Callable[["Term"], "Term | None"]) -> "Term":
        if (found := replacement(self)) is not None:
            return found
        if not self.args:
            return self
        return Term(self.op, tuple(argument.rewritten(replacement) for argument in self.args), self.value, self.source)

    def branches(self) -> Iterator[tuple[tuple["Term", ...], "Term"]]:
        """Each result of a `case`, after the conditions that hold when it is the one."""
        passed: tuple[Term, ...] = ()
        for condition, result in zip(self.args[:-1:2], self.args[1::2], strict=True):
            yield (condition,) if self.value == UNITED else (*passed, condition), result
            passed = (*passed, unless(condition))
        yield passed, self.args[-1]

    def conjuncts(self) -> Iterator["Term"]:
        if self.op in ("and", "is_true"):
            for argument in self.args:
                yield from argument.conjuncts()
        elif self != TRUE:
            yield self


def constant(value: Hashable) -> Term:
    """Truth values are 1 and 0, as some engines have them."""
    return Term("constant", value=Decimal(value) if isinstance(value, int) else value)


NULL, TRUE, FALSE = constant(None), constant(1), constant(0)
ONE, ZERO = TRUE, FALSE


def call(op: str, *arguments: Term) -> Term:
    return Term(op, arguments)


def all_of(conditions: Iterable[Term]) -> Term:
    return Term("and", tuple(conditions))


def any_of(conditions: Iterable[Term]) -> Term:
    return Term("or", tuple(conditions))


def unless(condition: Term) -> Term:
    """True where the condition is false or NULL."""
    return call("not", call("is_true", condition))


def unpadded(term: Term) -> Term:
    return term.rewritten(lambda part: unpadded(part.args[1]) if part.op == "case" and part.value == PADDED else None)
