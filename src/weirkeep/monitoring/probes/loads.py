"""One pass over a table gives its total, its newest timestamp, and its recent rows by the hour."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cached_property

from sqlglot import exp

from weirkeep.core.refs import TableName
from weirkeep.core.wall_time import DAY, HOUR, from_wall_seconds, wall_seconds
from weirkeep.monitoring.days import HourlyCounts, day_start, days_from
from weirkeep.warehouse import trees
from weirkeep.warehouse.base import Row, Type, Warehouse
from weirkeep.warehouse.times import Face, TimeColumn
from weirkeep.warehouse.trees import Tree, number

# Clocks differ a little, and rows keep arriving while a scan runs. Anything later than this is in the future.
CLOCK_SLACK = timedelta(minutes=15)
# The buckets that are not a span of time.
_OLDER, _FUTURE, _TIMELESS = -1, -2, -3
# Earlier times, such as a placeholder in the year 1, count as this one, which leaves room for date arithmetic.
_EARLIEST = day_start(date(1000, 1, 1))


@dataclass(frozen=True)
class Tally:
    rows: int
    future_rows: int
    timeless_rows: int
    newest: float | None
    by_day: bool
    days: HourlyCounts


class LoadProbe:
    """Counts the rows from `since` to `until` by the hour. Tables whose timestamp columns are alike share one.

    Each row of an answer holds a clock face, a bucket, a count and the latest seconds in that bucket.
    """

    def __init__(self, time: TimeColumn, since: datetime, until: datetime) -> None:
        self._time, self._since, self._until = time, since, until
        self._warehouse, self._zone = time.warehouse, time.zone
        # Where the zone is not whole hours from UTC, an hour of UTC straddles two local ones.
        monthly = (since + timedelta(days=days) for days in range(0, (until - since).days, 30))
        offsets = (wall_seconds(moment, time.zone) - moment.timestamp() for moment in (since, *monthly, until))
        self._bucket_seconds = HOUR // 4 if any(round(offset) % HOUR for offset in offsets) else HOUR
        self._slots: dict[tuple[int, int], int] = {}

    def whole_table(self, table: TableName, label: Tree) -> list[exp.Select]:
        return [self._grouped(table, label, None)]

    def within_range(self, table: TableName, label: Tree, *extra: Tree) -> list[exp.Select]:
        return [self._grouped(table, label, self._time.in_source.between(self._since, self._until), *extra)]

    def by_index(self, table: TableName, label: Tree) -> list[exp.Select]:
        """Reads only recent rows. The tally's `rows` then says no more than whether there are any."""
        face, _, latest = map(trees.rendered, self._expressions)
        source, past = self._warehouse.source(table), self._time.is_(exp.LTE, self._until)
        return [
            self._grouped(table, label, self._time.is_(exp.GTE, self._since)),
            trees.select(label, face, number(_OLDER), number(0), latest, source=source, where=past),
            any_row(self._warehouse, table, label),
        ]

    def tally(self, answer: Sequence[Row], first_day: date, last_day: date) -> Tally:
        days = days_from(first_day, last_day)
        first_slot = int(day_start(first_day)) // HOUR
        slots = [0] * (24 * len(days))
        rows = future_rows = timeless_rows = 0
        latest: dict[int, float] = {}
        for face, bucket, count, seconds, *_ in answer:
            rows += count
            if bucket == _FUTURE:
                future_rows += count
            elif bucket is None:
                timeless_rows += count
            elif seconds is not None and seconds > latest.get(face, -math.inf) and math.isfinite(seconds):
                latest[face] = max(float(seconds), _EARLIEST)
            if bucket is not None and bucket >= 0 and 0 <= (slot := self._slot(face, bucket) - first_slot) < len(slots):
                slots[slot] += int(count)
        newest, face = max(((self._moment(face, seconds), face) for face, seconds in latest.items()), default=(None, 0))
        hourly = {day.isoformat(): slots[24 * position : 24 * position + 24] for position, day in enumerate(days)}
        return Tally(int(rows), int(future_rows), int(timeless_rows), newest, face == Face.DAY, hourly)

    @cached_property
    def _expressions(self) -> list[str]:
        time = self._time.in_source
        bucket = trees.case(
            (time.is_(exp.LT, self._since), number(_OLDER)),
            (time.is_(exp.LTE, self._until), self._warehouse.floor(trees.divide(time.seconds, self._bucket_seconds))),
            (time.is_(exp.GT, self._until), number(_FUTURE)),
        )
        return [self._warehouse.sql(tree) for tree in (time.face, bucket, time.latest_seconds)]

    def _grouped(self, table: TableName, label: Tree, where: Tree | None, *extra: Tree) -> exp.Select:
        face, bucket, latest = map(trees.rendered, self._expressions)
        return trees.select(
            *(label, face, bucket, trees.count_rows(), latest, *extra),
            source=self._time.source(table, with_columns=not all(tree.is_number for tree in extra)),
            where=where,
            group_by=(3,) if self._time.typed else (2, 3),
        )

    def _slot(self, face: int, bucket: float) -> int:
        """The hour on the wall clock, counted from 1970."""
        if (key := (face, int(bucket))) not in self._slots:
            seconds: float = key[1] * self._bucket_seconds
            if face == Face.UTC:
                seconds = wall_seconds(datetime.fromtimestamp(seconds, UTC), self._zone)
            self._slots[key] = int(seconds // HOUR)
        return self._slots[key]

    def _moment(self, face: int, seconds: float) -> float:
        if face == Face.UTC:
            return seconds
        if face == Face.DAY:
            return from_wall_seconds(seconds + DAY, self._zone).timestamp()
        return _latest_possible(seconds, self._zone, self._until)


def _latest_possible(wall: float, zone: tzinfo, until: datetime) -> float:
    """When clocks go back, a wall time happens twice."""
    first, second = sorted(from_wall_seconds(wall, zone, fold=fold) for fold in (0, 1))
    return (second if second <= until else first).timestamp()


def row_count(warehouse: Warehouse, table: TableName, label: Tree) -> exp.Select:
    return _count(warehouse.source(table), label)


def any_row(warehouse: Warehouse, table: TableName, label: Tree) -> exp.Select:
    one = trees.select(trees.labelled(number(1), "one"), source=warehouse.source(table)).limit(1, copy=False)
    return _count(trees.subquery(one), label)


def any_row_before(time: TimeColumn, moment: datetime, table: TableName, label: Tree) -> exp.Select:
    older = time.in_source.is_(exp.LT, moment)
    one = trees.select(trees.labelled(number(1), "one"), source=time.source(table), where=older).limit(1, copy=False)
    return _count(trees.subquery(one), label)


def counted_rows(answer: Sequence[Row]) -> int:
    return int(sum(row[2] for row in answer))


def _count(source: Tree, label: Tree) -> exp.Select:
    no_time = trees.cast(exp.Null(), Type.DOUBLE)
    return trees.select(label, number(Face.UTC.value), number(_TIMELESS), trees.count_rows(), no_time, source=source)
