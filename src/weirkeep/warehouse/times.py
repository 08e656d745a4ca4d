"""Reads a column as a time, however it is stored: typed, ISO text, an epoch in any unit, or a number like 20240131."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from enum import IntEnum
from functools import cached_property

from sqlglot import exp

from weirkeep.core.refs import TableName
from weirkeep.core.wall_time import DAY, wall_clock, wall_seconds
from weirkeep.warehouse import trees
from weirkeep.warehouse.base import Type, Warehouse
from weirkeep.warehouse.structure import NUMERIC, Column, Family
from weirkeep.warehouse.trees import Tree, case, compare, number

_FACE, _SECONDS = "weirkeep_face", "weirkeep_seconds"
# Each unit's range starts in 1973 and none overlaps, so the size of a value gives its unit.
_UNITS_FROM = ((10**17, 10**9), (10**14, 10**6), (10**11, 10**3), (10**8, 1))
_MOST_NANOSECONDS = 2**63 - 1
_COMPACT_DATES = (19000101, 29991231)
_JULIAN_DAYS, _JULIAN_1970 = (2_440_000, 2_500_000), 2440587.5


class Face(IntEnum):
    """Which clock a count of seconds was read from."""

    UTC = 0
    WALL = 1
    DAY = 2


_FACES = {Family.TIMESTAMP_TZ: Face.UTC, Family.TIMESTAMP: Face.WALL, Family.DATE: Face.DAY}


@dataclass(frozen=True)
class TimeColumn:
    """The SQL for one column's times. Text and numbers are read row by row, since one column may mix spellings."""

    warehouse: Warehouse
    column: Column
    zone: tzinfo

    @property
    def typed(self) -> bool:
        return self.warehouse.enforces_types and self.column.family in _FACES

    @property
    def face(self) -> Tree:
        return number(_FACES[self.column.family].value) if self.typed else trees.rendered(self._face_sql)

    @property
    def seconds(self) -> Tree:
        """Seconds since 1970 on the clock of `face`; NULL where the row holds no time."""
        if self.typed:
            return self.warehouse.epoch(self._value, self.column.family)
        return trees.rendered(self._seconds_sql)

    @property
    def latest_seconds(self) -> Tree:
        if self.typed:
            return self.warehouse.epoch(exp.Max(this=self._value), self.column.family)
        return exp.Max(this=self.seconds)

    def is_(self, operator: type[exp.Binary], moment: datetime) -> Tree:
        """The condition `column OPERATOR moment`."""
        wall = wall_seconds(moment, self.zone)
        if operator in (exp.LTE, exp.GT):
            # When clocks go back, rows of the repeated hour are ahead of the clock without being in the future.
            wall = max(wall, wall_seconds(moment - timedelta(hours=1), self.zone) + 3600)
        if self.typed:
            limit = moment.astimezone(UTC) if self.column.family is Family.TIMESTAMP_TZ else wall_clock(wall)
            return compare(operator, self._value, self.warehouse.time_literal(limit, self.column.family))
        utc, local = number(int(moment.timestamp())), number(int(wall))
        if utc == local:
            return compare(operator, self.seconds, utc)
        in_utc = compare(exp.EQ, self.face, number(Face.UTC.value))
        return compare(operator, self.seconds, case((in_utc, utc), otherwise=local))

    def between(self, since: datetime, until: datetime) -> Tree:
        return exp.And(this=self.is_(exp.GTE, since), expression=self.is_(exp.LTE, until))

    def source(self, table: TableName, *, with_columns: bool = False) -> Tree:
        """The table as `in_source` needs it. Text and numbers are parsed there, once, however often they are used."""
        source = self.warehouse.source(table)
        if self.typed:
            return source
        columns = [exp.Column(this=exp.Star(), table=trees.name(trees.ROW_ALIAS))] if with_columns else []
        parsed = trees.labelled(self.face, _FACE), trees.labelled(self.seconds, _SECONDS)
        return trees.subquery(self.warehouse.evaluated_once(trees.select(*columns, *parsed, source=source)))

    @property
    def in_source(self) -> "TimeColumn":
        return self if self.typed else _ParsedColumn(self.warehouse, self.column, self.zone)

    @property
    def _value(self) -> Tree:
        return trees.column(self.column.name)

    @property
    def _numeric(self) -> bool:
        return self.warehouse.enforces_types and self.column.family in NUMERIC

    @property
    def _text(self) -> Tree:
        return self._settled(exp.Trim(this=self.warehouse.as_text(self._value)))

    @property
    def _number(self) -> Tree:
        return self._value if self._numeric else self._settled(self.warehouse.parse_number(self._text))

    @cached_property
    def _face_sql(self) -> str:
        if self._numeric:
            return self.warehouse.sql(_face_of_number(self._value))
        text = self._text
        face = case(
            (exp.Not(this=exp.Paren(this=_is_iso(text))), _face_of_number(self._number)),
            (compare(exp.EQ, exp.Length(this=text), number(10)), number(Face.DAY.value)),
            (self._settled(_has_offset(text)), number(Face.UTC.value)),
            otherwise=number(Face.WALL.value),
        )
        return self.warehouse.sql(face)

    @cached_property
    def _seconds_sql(self) -> str:
        if self._numeric:
            return self.warehouse.sql(self._seconds_of_number())
        text = self._text
        zoned, iso = (self._settled(self.warehouse.parse_time(text, zoned=zoned)) for zoned in (True, False))
        if zoned.this != iso.this:
            iso = case((self._settled(_has_offset(text)), zoned), otherwise=iso)
        return self.warehouse.sql(case((_is_iso(text), iso), otherwise=self._settled(self._seconds_of_number())))

    def _settled(self, tree: Tree) -> Tree:
        """As one node. These expressions repeat their parts, and copying whole trees would take most of a scan."""
        return trees.rendered(self.warehouse.sql(tree))

    def _seconds_of_number(self) -> Tree:
        value = self._number
        real = self._settled(trees.cast(value, Type.DOUBLE))
        epochs = [(compare(exp.GTE, value, number(least)), trees.divide(real, unit)) for least, unit in _UNITS_FROM]
        days = exp.Paren(this=compare(exp.Sub, real, number(_JULIAN_1970)))
        return case(
            # Where there is a NaN, it is greater than every number.
            (compare(exp.GT, value, number(_MOST_NANOSECONDS)), exp.Null()),
            *epochs,
            (_within(value, _COMPACT_DATES), self._settled(self._seconds_of_compact_date(value))),
            (_within(value, _JULIAN_DAYS), compare(exp.Mul, days, number(DAY))),
        )

    def _seconds_of_compact_date(self, value: Tree) -> Tree:
        # Some engines spell a float with an exponent.
        digits = self._settled(self.warehouse.as_text(trees.cast(value, Type.BIGINT)))
        spelled: Tree = trees.substring(digits, 1, 4)
        for part in (trees.text("-"), trees.substring(digits, 5, 2), trees.text("-"), trees.substring(digits, 7, 2)):
            spelled = exp.DPipe(this=spelled, expression=part)
        return self.warehouse.parse_time(self._settled(exp.Paren(this=spelled)), zoned=False)


class _ParsedColumn(TimeColumn):
    @property
    def face(self) -> Tree:
        return trees.column(_FACE)

    @property
    def seconds(self) -> Tree:
        return trees.column(_SECONDS)


def _within(value: Tree, limits: tuple[int, int]) -> Tree:
    return exp.Between(this=value.copy(), low=number(limits[0]), high=number(limits[1]))


def _face_of_number(value: Tree) -> Tree:
    return case((_within(value, _COMPACT_DATES), number(Face.DAY.value)), otherwise=number(Face.UTC.value))


def _is_iso(text: Tree) -> Tree:
    return compare(exp.Like, text, trees.text("____-__-__%"))


def _has_offset(text: Tree) -> Tree:
    endings = ("+%", "-%", "Z", "UTC")
    return exp.Paren(this=exp.or_(*(compare(exp.Like, text, trees.text(f"____-__-___%{end}")) for end in endings)))
