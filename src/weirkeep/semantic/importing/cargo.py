"""What an import has gathered so far, and what it had to leave out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from sqlglot import exp

from weirkeep.core.errors import InvalidInputError, WeirkeepError, did_you_mean
from weirkeep.core.validators import without_nulls
from weirkeep.core.wording import listed
from weirkeep.files.complaints import dotted
from weirkeep.files.document import Origin
from weirkeep.semantic.compiler.fragments import expression
from weirkeep.semantic.entries.measures import MeasureEntry
from weirkeep.semantic.entries.tables import TableEntry
from weirkeep.semantic.layer import LayerTable, Source
from weirkeep.semantic.own_columns import bound, catalog_column, value_of
from weirkeep.semantic.table_names import TableIndex
from weirkeep.warehouse.structure import Table

P = TypeVar("P", bound="Foreign")


class Foreign(BaseModel):
    """Part of another tool's format, which has more keys than matter here. One without a value counts as absent."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    _without_nulls = model_validator(mode="before")(without_nulls)


class LeftOut(BaseModel):
    subject: str
    reason: str


@dataclass
class Cargo:
    source: Source
    # Where to look for a table that several schemas have.
    schema: str = ""
    tables: dict[str, LayerTable] = field(default_factory=dict)
    measures: dict[str, MeasureEntry] = field(default_factory=dict)
    # By table, the SQL of each computed column that has the name of a stored one.
    shadows: dict[str, dict[str, str]] = field(default_factory=dict)
    left_out: list[LeftOut] = field(default_factory=list)

    def leave_out(self, subject: str, reason: str) -> None:
        self.left_out.append(LeftOut(subject=subject, reason=reason))

    @contextmanager
    def carrying(self, subject: str) -> Iterator[None]:
        """Whatever goes wrong inside costs only `subject`."""
        try:
            yield
        except WeirkeepError as error:
            self.leave_out(subject, str(error))
        except ValidationError as error:
            first = error.errors()[0]
            self.leave_out(subject, f"'{dotted(first['loc'])}' is not understood: {first['msg']}.")

    def each(self, kind: str, items: Any, model: type[P]) -> list[P]:
        """The items that have the shape of `model`."""
        found = []
        for item in items if isinstance(items, list | tuple) else [items] if items else ():
            with self.carrying(f"{kind} {item.get('name', 'without a name') if isinstance(item, dict) else item}"):
                found.append(model.model_validate(item))
        return found

    def structure(self, spellings: Sequence[str]) -> Table:
        """By the first spelling that the catalog has."""
        for text in spellings:
            names = self._index.named(text)
            names = [name for name in names if name.schema.casefold() == self.schema.casefold()] or names
            if len(names) > 1:
                fix = "Choose with --schema."
                raise InvalidInputError(f"{text} could be {listed([str(name) for name in names])}.", fix)
            if names:
                return self.source.catalog[names[0]]
        otherwise = f"Build it, then run `weirkeep discover {self.source.name}`."
        fix = did_you_mean(spellings[-1], (name.table for name in self.source.catalog), otherwise)
        raise InvalidInputError(f"{self.source.name} has no table {spellings[-1][:80]}.", fix)

    def add_table(self, entry: TableEntry, structure: Table) -> None:
        """Less the columns and keys that the warehouse cannot give, each of which would break the whole entry."""
        if entry.name in self.tables:
            raise InvalidInputError("Another has the same name.", "Rename one of them.")
        table, dialect = LayerTable(entry, self.source.name, structure, Origin("")), self.source.dialect
        computed = (each for each in entry.columns if catalog_column(structure, each.name))
        self.shadows[entry.name] = {each.name: each.sql for each in computed if each.sql}
        sound: dict[str, list[Any]] = {"columns": [], "entities": []}
        for key, kept in sound.items():
            for item in getattr(entry, key):
                with self.carrying(f"{'column' if key == 'columns' else 'entity'} {entry.name}.{item.name}"):
                    bound(table, item.sql, dialect, "t", ("",)) if item.sql else value_of(
                        table, item.name, dialect, "t"
                    )
                    kept.append(item)
        changes: dict[str, Any] = {key: tuple(kept) for key, kept in sound.items()} | {"time": None, "primary_key": ()}
        for key, names in (("time", [entry.time] if entry.time else []), ("primary_key", entry.primary_key)):
            with self.carrying(f"{key.replace('_', ' ')} of {entry.name}"):
                for name in names:
                    value_of(table, name, dialect, "t")
                changes[key] = getattr(entry, key)
        self.tables[entry.name] = LayerTable(entry.model_copy(update=changes), self.source.name, structure, Origin(""))

    def add_measure(self, entry: MeasureEntry) -> None:
        if entry.name in self.measures:
            raise InvalidInputError("Another has the same name.", "Rename one of them.")
        self.measures[entry.name] = entry

    def as_name(self, name: str) -> str:
        """As SQL spells it: in quotes only if it would otherwise mean something else."""
        try:
            tree = expression(f"{name} + 1", self.source.dialect).this
        except InvalidInputError:
            tree = None
        is_plain = isinstance(tree, exp.Column) and tree.name == name
        return name if is_plain else exp.to_identifier(name, quoted=True).sql(self.source.dialect)

    @cached_property
    def _index(self) -> TableIndex:
        return TableIndex(self.source.catalog)
