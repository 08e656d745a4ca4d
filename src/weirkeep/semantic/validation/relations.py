"""What is known of the rows that a query, or a part of one, gives."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from weirkeep.semantic.layer import Measure
from weirkeep.semantic.logic.terms import NULL, PADDED, Term, Variable, all_of, any_of, unless
from weirkeep.semantic.validation.knowledge import KnownTable
from weirkeep.warehouse.structure import Family

# The kind of identity of rows whose unknown columns hold a table's values.
UNPIVOTED = "unpivoted"


@dataclass(eq=False)
class Slot(Variable):
    """A column of a table, the result of an aggregate, or some other value that a query makes."""

    # The identity of the row that it belongs to, which decides it.
    row: Term | None = None
    use: "Use | None" = None
    aggregate: "Aggregate | None" = None
    # For ARRAY(SELECT …), the rows that it lists. They are aggregated only if a function of the list does so.
    items: "Aggregate | None" = None
    # What it was made from in a way that is not followed.
    inputs: tuple[Term, ...] = ()
    # It tells its row from all others.
    is_key: bool = False
    is_numbering: bool = False


def slots_in(*terms: Term) -> list[Slot]:
    return [each for each in all_of(terms).variables() if isinstance(each, Slot)]


def new_identity(kind: str = "row") -> Term:
    return Variable(kind).term


def new_flag() -> Term:
    return Variable("flag", Family.BOOLEAN, nullable=False).term


class Use:
    """One mention of a table of the catalog."""

    def __init__(self, table: KnownTable, alias: str) -> None:
        self.table, self.alias, self.row = table, alias, new_identity()
        self.columns = {
            each.name: Slot(
                each.name, each.family, each.nullable and each.name not in table.primary_key, self.row, self
            )
            for each in table.structure.columns
        }
        if table.day:
            self.columns[table.day].is_key = True

    def __str__(self) -> str:
        name = self.table.name.table
        return name if self.alias.casefold() == name.casefold() else f"{name} ({self.alias})"


class Member(NamedTuple):
    use: Use
    # When a row of it takes part.
    present: tuple[Term, ...] = ()
    # 0 if its rows are joined, 1 if they were grouped first, and 2 if a subquery merely looks at them.
    distance: int = 0


class Dependency(NamedTuple):
    """Rows that agree in all of `given` agree in all of `decided`."""

    given: tuple[Term, ...]
    decided: tuple[Term, ...]
    # Set where nothing declares it, and it is only taken on trust.
    assumed_of: Use | None = None


class Output(NamedTuple):
    name: str
    term: Term


@dataclass
class Relation:
    columns: list[Output] = field(default_factory=list)
    # True of every row.
    facts: list[Term] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    # Identities that together tell its rows apart. With none, it has at most one row.
    grain: tuple[Term, ...] = ()
    dependencies: list[Dependency] = field(default_factory=list)
    # What chose or ordered its rows, and so matters though it is no column.
    used: list[Term] = field(default_factory=list)
    # Set if it has columns whose names are not known: the identity of the rows that they belong to.
    open: Term | None = None
    # It has every row of its tables that meets its facts.
    is_whole: bool = True

    def copy(self) -> Self:
        copy = replace(self, columns=list(self.columns), facts=[], members=[], dependencies=[], used=[])
        copy.absorb(self)
        return copy

    def absorb(self, other: "Relation") -> None:
        """Takes over all that is known of another relation, but for its columns and its grain."""
        self.facts += other.facts
        self.members += other.members
        self.dependencies += other.dependencies
        self.used += other.used

    def only_when(self, flag: Term, *also: Term) -> "Relation":
        """As the side of an outer join, which is all NULL unless the flag and the other conditions hold."""
        return replace(
            self,
            columns=[Output(name, padded(flag, term)) for name, term in self.columns],
            facts=[any_of([unless(flag), all_of([*self.facts, *also])])],
            members=[member._replace(present=(flag, *member.present)) for member in self.members],
            used=[padded(flag, term) for term in self.used],
        )

    def cut(self) -> "Relation":
        """With only some of its rows, as after a LIMIT. Which ones is a fact that nothing else implies."""
        return replace(self, facts=[*self.facts, new_flag()], is_whole=False)

    def members_at(self, distance: int) -> list[Member]:
        return [member._replace(distance=max(member.distance, distance)) for member in self.members]


def padded(flag: Term, term: Term) -> Term:
    return Term("case", (flag, term, NULL), PADDED)


def opaque(kind: str = "row") -> Relation:
    """Rows from a function, or from anything else that is not looked into. Each column is trusted to be unique."""
    row = new_identity(kind)
    return Relation(grain=(row,), open=row, is_whole=False)


@dataclass(eq=False)
class Aggregate:
    # sqlglot's key of the function.
    kind: str
    text: str
    arguments: tuple[Term, ...]
    conditions: tuple[Term, ...]
    rows: Relation
    keys: tuple[Term, ...]
    is_distinct: bool
    is_window: bool
    waives: set[str] = field(default_factory=set)
    # The measure whose name it has, if that is why it waives them.
    named_as: Measure | None = None
