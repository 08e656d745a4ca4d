"""The measures and the time column that a table's names and types make evident."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from weirkeep.catalog.time_columns import TimeMeaning, creation_timestamp, event_timestamp, is_calendar, meaning_of
from weirkeep.catalog.words import singular, split_words, vocabulary
from weirkeep.semantic.drafting.keys import KEY_WORDS, KeyedTable
from weirkeep.warehouse import trees
from weirkeep.warehouse.structure import NUMERIC, TEMPORAL, Table

_MOST_PER_TABLE = 20
_ADDED_UP = vocabulary(
    "amount amt total subtotal revenue sale cost quantity qty tax fee profit spend refund tip freight click impression "
    "unit hour"
)
_AVERAGED = vocabulary("price rating score duration salary")
_TIMES_QUANTITY = vocabulary("ext extended")
# Adding these up gives a number that means nothing.
_NEITHER = KEY_WORDS | vocabulary(
    "avg average mean median min max rate ratio pct percent percentage per rank balance running cumulative ytd mtd "
    "year month day flag type limit is has of"
)
_CATALOGUES = (("product",), ("sku",), ("variant",), ("part",), ("plan",))


class Aggregate(NamedTuple):
    name: str
    sql: str
    description: str


def time_column(table: Table) -> str | None:
    """When the thing happened, which is not when its row was loaded or last changed."""
    dated = tuple(column for column in table.columns if column.family in TEMPORAL)
    others = tuple(
        column for column in table.columns if column.family not in TEMPORAL and "name" in column.name.lower()
    )
    events = tuple(column for column in dated if meaning_of(column.name) is TimeMeaning.EVENT)
    event = event_timestamp(replace(table, columns=events + others))
    created = creation_timestamp(replace(table, columns=dated))
    # `shipped_at` beside `created_at` is a later step, while `order_date` is the row's own.
    is_own = event is not None and any(word in event.name.lower() for word in KeyedTable(table).noun[-1:])
    chosen = event if event in events and (is_own or not created) else created
    return chosen.name if chosen else None


def aggregates_of(table: KeyedTable, keys: Collection[str], dialect: str) -> list[Aggregate]:
    if is_calendar(table.table) or table.keeps_versions:
        return []
    counted = Aggregate("_".join((*table.noun, "count")), "count(*)", f"The number of rows of {table.table.name}.")
    return [counted, *_of_columns(table, keys, dialect)][:_MOST_PER_TABLE]


def _of_columns(table: KeyedTable, keys: Collection[str], dialect: str) -> Iterator[Aggregate]:
    for column, spelt in table.column_words.items():
        words = tuple(map(singular, spelt))
        if column.family not in NUMERIC or column.name in keys or not _NEITHER.isdisjoint(words):
            continue
        sql, label = trees.name(column.name).sql(dialect), "_".join(split_words(column.name)[table.has_prefix :])
        for_one = "unit" in words[:-1] or words == ("unit",) or words[-1] == "hour" == spelt[-1]
        # A product's cost is that of one.
        for_one = for_one or (words[-1] == "cost" and table.noun[-1:] in _CATALOGUES)
        is_line_total = words[0] in _TIMES_QUANTITY and words[-1] == "price"
        if "total" in words or is_line_total or (not for_one and words[-1] in _ADDED_UP):
            name = label if "total" in words else f"total_{label}"
            yield Aggregate(name, f"sum({sql})", f"The sum of {column.name}.")
        elif words[-1] in _AVERAGED:
            yield Aggregate(f"average_{label}", f"avg({sql})", f"The average of {column.name}.")
