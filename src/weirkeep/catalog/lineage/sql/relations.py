"""The columns of a table or a query, each with the stored columns that it comes from."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from weirkeep.catalog.lineage.sql.records import AMBIGUOUS, CERTAIN, GUESSED, STAR, Name, NotUnderstoodError
from weirkeep.core import limits


class Origin(NamedTuple):
    table: Name | None
    column: str
    confidence: float = CERTAIN
    candidates: tuple[Name, ...] = ()


Origins = frozenset[Origin]
NOTHING: Origins = frozenset()


class Field(NamedTuple):
    """One column or, when it is named STAR, any number of columns whose names are not known."""

    name: str
    origins: Origins
    # An expression without an alias goes by its text.
    named: bool = True
    # What a star leaves out, in lower case.
    excluded: frozenset[str] = frozenset()

    @property
    def is_star(self) -> bool:
        return self.name == STAR

    def narrowed(self, name: str) -> Origins:
        """The origins of one column of a star."""
        return frozenset(origin._replace(column=name) if origin.column == STAR else origin for origin in self.origins)


class Relation:
    def __init__(self, fields: Sequence[Field] = ()) -> None:
        if len(fields) > limits.LINEAGE_COLUMNS:
            raise NotUnderstoodError(f"A query has more columns than the limit of {limits.LINEAGE_COLUMNS:,}.")
        self.fields = fields

    @cached_property
    def stars(self) -> list[Field]:
        return [field for field in self.fields if field.is_star]

    @cached_property
    def origins(self) -> Origins:
        return merged(field.origins for field in self.fields)

    @cached_property
    def _by_name(self) -> dict[str, list[Field]]:
        index: dict[str, list[Field]] = {}
        for field in self.fields:
            index.setdefault(field.name.lower(), []).append(field)
        return index

    def field(self, name: str) -> Field | None:
        """The column that is known to have this name. The exact spelling wins."""
        if not (alike := self._by_name.get(name.lower())):
            return None
        return next((field for field in alike if field.name == name), alike[0])

    def column(self, name: str) -> Origins | None:
        field = self.field(name)
        return field.origins if field else among_stars(self.stars, name)


def stored(table: Name, columns: Sequence[str] | None) -> Relation:
    return Relation([Field(column, frozenset({Origin(table, column)})) for column in columns or [STAR]])


def merged(parts: Iterable[Origins]) -> Origins:
    return NOTHING.union(*parts)


def doubted(origins: Origins, confidence: float = GUESSED) -> Origins:
    return frozenset(origin._replace(confidence=min(origin.confidence, confidence)) for origin in origins)


def among_stars(stars: Sequence[Field], name: str) -> Origins | None:
    """Where a column comes from that can only be behind one of these stars."""
    possible = list({star.origins: star for star in stars if name.lower() not in star.excluded}.values())
    if len(possible) < 2:
        return possible[0].narrowed(name) if possible else None
    # A table is a likelier home for a name than the result of a function is.
    of_tables = [star for star in possible if any(origin.column == STAR for origin in star.origins)]
    if len(of_tables) < 2:
        return doubted(merged(star.narrowed(name) for star in of_tables or possible))
    return one_of({origin.table for star in of_tables for origin in star.origins if origin.table}, name)


def one_of(tables: set[Name], column: str) -> Origins:
    if len(tables) == 1:
        return frozenset({Origin(next(iter(tables)), column, GUESSED)})
    return frozenset({Origin(None, column, AMBIGUOUS, tuple(sorted(tables)))})


def renamed(relation: Relation, names: Sequence[str]) -> Relation:
    """Names the columns by position. Under a star positions are unknown, so each name there may be any of them."""
    fields = relation.fields
    if not names:
        return relation
    stars = [position for position, field in enumerate(fields) if field.is_star]
    if not stars or stars[0] >= len(names):
        given = [Field(name, field.origins) for name, field in zip(names, fields, strict=False)]
        return Relation([*given, *fields[len(names) :]])
    before, after = fields[: stars[0]], fields[stars[-1] + 1 :]
    unplaced = doubted(merged(field.origins for field in fields[stars[0] : stars[-1] + 1]))
    origins = [field.origins for field in before]
    origins += [unplaced] * (len(names) - len(before) - len(after)) + [field.origins for field in after]
    return Relation([Field(name, found) for name, found in zip(names, origins, strict=False)])


def stacked(upper: Relation, lower: Relation, *, by_name: bool = False) -> Relation:
    """The rows of both, as UNION gives them."""
    same_shape = [field.is_star for field in upper.fields] == [field.is_star for field in lower.fields]
    if by_name or (upper.stars and not same_shape):
        return _stacked_by_name(upper, lower, CERTAIN if by_name else GUESSED)
    if lower.stars and not same_shape:
        lower = renamed(lower, [field.name for field in upper.fields])
    pairs = zip(upper.fields, lower.fields, strict=False)
    fields = [above._replace(origins=above.origins | below.origins) for above, below in pairs]
    return Relation([*fields, *upper.fields[len(fields) :], *lower.fields[len(fields) :]])


def _stacked_by_name(upper: Relation, lower: Relation, confidence: float) -> Relation:
    def joined(field: Field, other: Relation) -> Field:
        return field._replace(origins=field.origins | doubted(other.column(field.name) or NOTHING, confidence))

    fields = [joined(field, lower) for field in upper.fields if not field.is_star]
    fields += [joined(field, upper) for field in lower.fields if not field.is_star and not upper.field(field.name)]
    if stars := upper.stars + lower.stars:
        fields.append(Field(STAR, merged(star.origins for star in stars)))
    return Relation(fields)
