"""Which join dates the rows of a table that has no time of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from weirkeep.catalog.time_columns import event_timestamp, is_calendar
from weirkeep.catalog.words import vocabulary
from weirkeep.core.refs import TableName
from weirkeep.semantic.drafting.joins import FoundJoin
from weirkeep.semantic.drafting.keys import KeyedTable
from weirkeep.semantic.drafting.measures import time_column
from weirkeep.warehouse.structure import Column, Family

_LINES = vocabulary("item line lineitem detail")


def dating_join(
    table: KeyedTable, joins: Sequence[FoundJoin], tables: Mapping[TableName, KeyedTable], *, has_amounts: bool
) -> FoundJoin | None:
    """A line's to its order, or a fact's to the calendar. Any other parent may be years older than the row."""
    if time_column(table.table):
        return None
    dated = [join for join in joins if join.kind != "many_to_many" and time_column(tables[join.target].table)]
    parents = [join for join in dated if _is_line_of(table, tables[join.target])]
    if len(parents) == 1:
        return parents[0]
    days = {join.columns[0]: join for join in dated if has_amounts and is_calendar(tables[join.target].table)}
    as_dates = tuple(Column(name, "date", Family.DATE) for name in days)
    chosen = event_timestamp(replace(table.table, columns=as_dates))
    return days[chosen.name] if chosen else None


def _is_line_of(table: KeyedTable, parent: KeyedTable) -> bool:
    start, rest = table.noun[: len(parent.noun)], table.noun[len(parent.noun) :]
    return start == parent.noun and bool(rest) and _LINES.issuperset(rest)
