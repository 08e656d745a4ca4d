"""Applies operations one after another."""

from collections.abc import Callable, Sequence
from datetime import UTC, tzinfo
from functools import partial
from itertools import compress
from typing import Any

from weirkeep.agents.expressions import parse
from weirkeep.agents.expressions.operators import is_true
from weirkeep.agents.transforms.columns import Column, column_of, field_names, require_field
from weirkeep.agents.transforms.combining import grouped, joined
from weirkeep.agents.transforms.filtering import passing
from weirkeep.agents.transforms.operations import (
    Dedupe,
    Derive,
    Filter,
    Group,
    Join,
    Limit,
    Operation,
    Rename,
    Select,
    Sort,
)
from weirkeep.agents.values import Record, records_in
from weirkeep.core.errors import InvalidInputError, WeirkeepError


def apply_operations(
    records: list[Record],
    operations: Sequence[Operation],
    zone: tzinfo = UTC,
    checkpoint: Callable[[], None] = lambda: None,
) -> list[Record]:
    """`zone` is where days begin, and the clock of times that have no offset."""
    # A field is not misspelt merely because a filter dropped the only records that have it.
    among = records
    for position, operation in enumerate(operations, 1):
        checkpoint()
        try:
            records = _applied(records, among, operation, zone)
        except WeirkeepError as error:
            raise InvalidInputError(f"Operation {position} ({operation.type}): {error.cause}", error.fix) from None
        if not isinstance(operation, Filter | Sort | Dedupe | Limit):
            among = records
    return records


def _applied(records: list[Record], among: list[Record], operation: Operation, zone: tzinfo) -> list[Record]:
    read = partial(column_of, records, among=among)
    match operation:
        case Filter(expression=str(expression)):
            return list(compress(records, map(is_true, _evaluated(records, among, expression))))
        case Filter():
            return list(compress(records, passing(read(operation.field or ""), operation, zone)))
        case Sort():
            return _sorted(records, [read(name).ranks(zone) for name in operation.field], operation.direction == "desc")
        case Select():
            rows = zip(*(read(name).values for name in operation.fields), strict=True)
            return [dict(zip(operation.fields, row, strict=True)) for row in rows]
        case Rename():
            return _renamed(records, {new: read(old) for old, new in operation.fields.items()}, operation)
        case Derive():
            values = _evaluated(records, among, operation.expression)
            return [record | {operation.field: value} for record, value in zip(records, values, strict=True)]
        case Dedupe():
            return _deduped(records, [read(name) for name in operation.fields or field_names(records)], operation)
        case Group():
            return grouped(len(records), read, operation, zone)
        case Join():
            return joined(records, read, operation)
        case Limit():
            return records[operation.offset : operation.offset + operation.count]


def _evaluated(records: list[Record], among: list[Record], text: str) -> list[Any]:
    expression = parse(text)
    for reference in expression.references:
        require_field(among, name := reference.name)
        # Within a list, or a step's output, the language has fields of its own.
        if reference.steps and any(isinstance(inner := r.get(name), dict) and records_in(inner) is None for r in among):
            require_field(among, f"{name}.{reference.steps[0]}")
    values: list[Any] = []
    try:
        for record in records:
            values.append(expression.evaluate(record))
    except WeirkeepError as error:
        raise InvalidInputError(f"In record {len(values) + 1:,}: {error.cause}", error.fix) from None
    return values


def _sorted(records: list[Record], columns: list[list[Any]], descending: bool) -> list[Record]:
    """Records without a value come last in either direction, and ties keep their order."""
    order = list(range(len(records)))
    for ranks in reversed(columns):
        filled = sorted((at for at in order if ranks[at] is not None), key=ranks.__getitem__, reverse=descending)
        order = filled + [at for at in order if ranks[at] is None]
    return [records[at] for at in order]


def _renamed(records: list[Record], columns: dict[str, Column], rename: Rename) -> list[Record]:
    names, present = rename.fields, field_names(records)
    after = [name for name in present if name not in names] + list(names.values())
    if twice := next((name for name in names.values() if after.count(name) > 1), None):
        raise InvalidInputError(
            f"Two fields would be named '{twice}'.", "Choose another name, or drop one with select."
        )
    renamed = [{names.get(name, name): value for name, value in record.items()} for record in records]
    for new, column in columns.items():
        if column.name not in present:
            for record, value in zip(renamed, column.values, strict=True):
                record[new] = value
    return renamed


def _deduped(records: list[Record], columns: list[Column], dedupe: Dedupe) -> list[Record]:
    if not columns:
        return records[:1]
    keys, kept = list(zip(*(column.keys() for column in columns), strict=True)), {}
    # Records that lack the key altogether are not known to be the same.
    unknown = (None,) * len(dedupe.fields)
    for at in reversed(range(len(keys))) if dedupe.keep == "first" else range(len(keys)):
        kept[at if keys[at] == unknown else keys[at]] = at
    return [records[at] for at in sorted(kept.values())]
