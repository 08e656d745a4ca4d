"""A second pass counts the values of those columns in which the first found only a few."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import reduce

from sqlglot import exp

from weirkeep.core.refs import TableName
from weirkeep.core.wall_time import DAY
from weirkeep.monitoring.columns.names import CATEGORIES
from weirkeep.monitoring.columns.probes.window import Window
from weirkeep.monitoring.columns.profile import MOST_CATEGORIES, Days, Series, Stats
from weirkeep.monitoring.days import day_start
from weirkeep.warehouse import trees
from weirkeep.warehouse.base import Row, Warehouse
from weirkeep.warehouse.batches import Query
from weirkeep.warehouse.trees import Tree, compare, number

LONGEST_VALUE = 60
# Values that repeat less than this on average tell rows apart, and may tell people apart.
_LEAST_ROWS_PER_VALUE = 4
# Within SQLite's limit on the terms of a UNION.
_MOST_COLUMNS = 400


@dataclass(frozen=True)
class CategoryProbe:
    warehouse: Warehouse
    table: TableName
    window: Window
    series: Sequence[Series]
    days: Days

    def query(self, size: int) -> Query:
        return Query(self._selects, size * len(self.series))

    def record(self, answer: Sequence[Row]) -> None:
        """Adds the counts to `days`."""
        counts: Mapping[tuple[str | None, int], Counter[str]] = defaultdict(Counter)
        for day, position, value, rows in answer:
            if day is not None and value is not None:
                counts[self.window.date_of(int(day)), int(position)][str(value)] += int(rows)
        for (day, position), values in counts.items():
            stats = self.days.get(day or "", {}).get(self.series[position].id)
            if _has_few_values(stats) and stats and not any("@" in value for value in values):
                stats["categories"] = dict(sorted(values.most_common(MOST_CATEGORIES)))

    def _selects(self, label: Tree) -> list[exp.Select]:
        """Joining each row to the columns' numbers turns columns into rows, in one pass and on any engine."""
        numbers: list[exp.Query] = [
            exp.Select(expressions=[trees.labelled(number(position), "n")]) for position in range(len(self.series))
        ]
        every = reduce(lambda left, right: exp.Union(this=left, expression=right, distinct=False), numbers)
        value = trees.case(*(self._branch(position, series) for position, series in enumerate(self.series)))
        day = self.window.day
        select = trees.select(
            *(label, day.copy() if day else number(0), trees.column("n", "k"), value, trees.count_rows()),
            source=self.warehouse.source(self.table),
            where=self.window.where.copy() if self.window.where else None,
            group_by=(2, 3, 4) if day else (3, 4),
        )
        select.set("joins", [exp.Join(this=trees.subquery(every, "k"), kind="CROSS")])
        return [select]

    def _branch(self, position: int, series: Series) -> tuple[Tree, Tree]:
        condition = compare(exp.EQ, trees.column("n", "k"), number(position))
        crowded = [day for day, own in self.days.items() if own[series.id]["distinct"] > MOST_CATEGORIES]
        if crowded and self.window.day:
            numbers = [number(int(day_start(date.fromisoformat(day))) // DAY) for day in crowded]
            skipped = exp.In(this=self.window.day.copy(), expressions=numbers)
            condition = exp.And(this=condition, expression=exp.Not(this=skipped))
        return condition, trees.substring(self.warehouse.as_text(trees.column(series.columns[0])), 1, LONGEST_VALUE)


def categorical(series: Sequence[Series], days: Days) -> list[Series]:
    wanted = [one for one in series if CATEGORIES in one.checks and all(one.id in own for own in days.values())]
    return [one for one in wanted if any(_has_few_values(own[one.id]) for own in days.values())][:_MOST_COLUMNS]


def _has_few_values(stats: Stats | None) -> bool:
    return bool(stats and 0 < stats["distinct"] <= min(MOST_CATEGORIES, stats["values"] / _LEAST_ROWS_PER_VALUE))
