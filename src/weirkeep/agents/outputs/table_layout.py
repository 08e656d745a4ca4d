"""Works out a table's columns from those that it has and the records that it is to take."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from weirkeep.agents.outputs.column_types import MOST_EXACT, Kind, converted, kind_of, largest_whole, stored, widened
from weirkeep.agents.outputs.table_options import ColumnChoice
from weirkeep.agents.values import Record
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.names import numbered
from weirkeep.core.wording import one_line

PROVENANCE = {"_source": Kind.TEXT, "_query": Kind.TEXT, "_timestamp": Kind.TIMESTAMP}
_LONGEST_NAME = 120


class Column(NamedTuple):
    # The name that was asked for, which `name` differs from where SQL could not tell it from another.
    label: str
    name: str
    kind: Kind | None


class Layout(NamedTuple):
    # Those that the table had come first, in their order.
    columns: list[Column]
    # By label, ready to be stored.
    values: dict[str, Sequence[Any]]


def label_of(field: str, mapping: Mapping[str, ColumnChoice]) -> str:
    return (mapping[field].column if field in mapping else None) or field


def lay_out(
    before: Sequence[Column],
    records: Sequence[Record],
    mapping: Mapping[str, ColumnChoice],
    largest_stored: Callable[[Column], int],
) -> Layout:
    columns = {column.label: column for column in before}
    present = dict.fromkeys(chain.from_iterable(records))
    # A field that is only declared gets its column, unless another has come for it.
    filled = {label_of(field, mapping) for field in present}
    fields = [*present, *(field for field in mapping if label_of(field, mapping) not in filled)]
    _check_size(len({*columns, *(label_of(field, mapping) for field in fields)}), len(fields) * len(records))
    taken = {name.lower() for name in (*PROVENANCE, "_rowid_", *(column.name for column in before))}
    values: dict[str, Sequence[Any]] = {}
    for field in fields:
        if (label := label_of(field, mapping)) in values:
            raise InvalidInputError(
                f"Two fields would go into the column '{one_line(label, 60)}'.", "Change the schema_mapping."
            )
        given = [record.get(field) for record in records]
        if declared := mapping[field].type if field in mapping else None:
            given = _as_declared(given, field, declared)
        old = columns.get(label) or Column(label, _free_name(label, taken), None)
        kind = widened(old.kind, declared or kind_of(given))
        if kind is Kind.REAL:
            largest = largest_stored(old) if old.kind is Kind.INTEGER else largest_whole(given)
            kind = Kind.TEXT if largest > MOST_EXACT else kind
        columns[label], values[label] = old._replace(kind=kind), stored(given, kind)
    return Layout(list(columns.values()), values)


def _check_size(columns: int, cells: int) -> None:
    if columns > limits.TABLE_COLUMNS:
        fix = "Choose fields with a select operation."
        raise InvalidInputError(
            f"The table would have {columns:,} columns, and may have {limits.TABLE_COLUMNS:,}.", fix
        )
    if cells > limits.WRITTEN_CELLS:
        fix = "Choose fewer fields, or save the records in parts."
        raise InvalidInputError(f"The records fill {cells:,} cells, and one write takes {limits.WRITTEN_CELLS:,}.", fix)


def _as_declared(values: Sequence[Any], field: str, kind: Kind) -> list[Any]:
    done = []
    for position, value in enumerate(values, 1):
        try:
            done.append(converted(value, kind))
        except ValueError:
            raise InvalidInputError(
                f"In record {position:,}, {one_line(field, 60)} is '{one_line(str(value), 40)}', which is not {kind}.",
                "Declare it as TEXT in the schema_mapping, or transform it first. Nothing was saved.",
            ) from None
    return done


def _free_name(label: str, taken: set[str]) -> str:
    base = one_line(label)[:_LONGEST_NAME] or "column"
    name = next(each for each in numbered(base) if each.lower() not in taken)
    taken.add(name.lower())
    return name
