"""The rows that a profile covers, and the day to which each belongs."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

from sqlglot import exp

from weirkeep.core.wall_time import DAY
from weirkeep.monitoring.days import day_of, day_start, days_from, midnight
from weirkeep.monitoring.probes.loads import CLOCK_SLACK
from weirkeep.warehouse import trees
from weirkeep.warehouse.structure import Family
from weirkeep.warehouse.times import Face, TimeColumn
from weirkeep.warehouse.trees import Tree, case, compare, number


@dataclass(frozen=True)
class Window:
    first: date
    last: date
    # Both are None for the whole table, which counts as the day `last`.
    where: Tree | None = None
    day: Tree | None = None

    @classmethod
    def of_days(cls, time: TimeColumn, first: date, last: date, now: datetime) -> Self:
        until = min(midnight(last + timedelta(days=1), time.zone), now + CLOCK_SLACK)
        where = time.between(midnight(first, time.zone), until)
        day = time.warehouse.floor(trees.divide(_wall_seconds(time, first, last), DAY))
        return cls(first, last, *(trees.rendered(time.warehouse.sql(tree)) for tree in (where, day)))

    @property
    def first_number(self) -> int:
        return int(day_start(self.first)) // DAY

    def date_of(self, day_number: int) -> str | None:
        """None outside the window: its condition includes the midnight at its end."""
        if self.day is None:
            return self.last.isoformat()
        inside = day_start(self.first) <= day_number * DAY <= day_start(self.last)
        return day_of(day_number * DAY).isoformat() if inside else None


def _wall_seconds(time: TimeColumn, first: date, last: date) -> Tree:
    """Right to the day. The zone's offsets are spelt out, since not every engine knows zones."""
    if time.typed and time.column.family is not Family.TIMESTAMP_TZ:
        return time.seconds
    starts = [(day, midnight(day, time.zone).timestamp()) for day in days_from(first, last + timedelta(days=1))]
    offsets = [int(day_start(day) - start) for day, start in starts]
    if not any(offsets):
        return time.seconds
    # Any moment between two midnights will do for the change from the one's offset to the other's.
    changes = [
        (compare(exp.LT, time.seconds, number(int(start) + DAY // 2)), number(offset))
        for (_, start), offset, following in zip(starts, offsets, offsets[1:], strict=False)
        if offset != following
    ]
    shift = case(*changes, otherwise=number(offsets[-1])) if changes else number(offsets[-1])
    if not time.typed:
        shift = case((compare(exp.EQ, time.face, number(Face.UTC.value)), shift), otherwise=number(0))
    return compare(exp.Add, time.seconds, exp.Paren(this=shift))
