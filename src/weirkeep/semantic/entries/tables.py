"""Tables, with their columns, filters and joins."""

from typing import Literal

from pydantic import Field

from weirkeep.core.sections import Section
from weirkeep.semantic.entries.base import Entry, Grain, Name

JoinKind = Literal["many_to_one", "one_to_one", "one_to_many", "many_to_many"]


class ColumnEntry(Entry):
    # An expression over the table's own columns. Without it, the name is the column's.
    sql: str | None = None
    grain: Grain | None = None
    # Where both sides of a join have this column, it is joined on too.
    partition: bool = False


class EntityEntry(Section):
    """A key that tables share. Every table with it joins to those in which it is primary or unique."""

    name: Name
    type: Literal["primary", "unique", "foreign"]
    sql: str | None = None


class JoinEntry(Section):
    to: Name
    # This table's columns, and the other's that they equal.
    keys: dict[str, str] = Field(min_length=1)
    kind: JoinKind = "many_to_one"
    # What a group-by calls the other table, where there are two joins to it.
    name: Name | None = None
    source: str = "declared"
    confidence: float = Field(1.0, ge=0, le=1)


class TableEntry(Entry):
    table: str
    # What its dimensions start with in a group-by, if not its name.
    entity: Name | None = None
    entities: tuple[EntityEntry, ...] = ()
    primary_key: tuple[str, ...] = ()
    time: str | None = None
    # In place of `time`: the join, by its name or its table, to the row that dates this one.
    time_from: str | None = None
    columns: tuple[ColumnEntry, ...] = ()
    filters: dict[str, str] = Field(default_factory=dict)
    joins: tuple[JoinEntry, ...] = ()
    # Makes it a calendar with a row for each day of `time`: custom grains, and the column that holds each.
    grains: dict[str, str] = Field(default_factory=dict)
