"""Operations that bring records together: groups and joins."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from datetime import tzinfo
from typing import Any

from weirkeep.agents.transforms.columns import Column, column_of, comparable_text, field_names
from weirkeep.agents.transforms.operations import Aggregate, Group, Join
from weirkeep.agents.values import Record
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError


def places_by_key(columns: Sequence[Column]) -> list[list[int]]:
    """The positions of each distinct combination, in order of first appearance."""
    places = defaultdict[Hashable, list[int]](list)
    for at, key in enumerate(zip(*(column.keys() for column in columns), strict=True)):
        places[key].append(at)
    return list(places.values())


def grouped(count: int, read: Callable[[str], Column], group: Group, zone: tzinfo) -> list[Record]:
    by = [read(name) for name in group.by]
    aggregates = {each.title: _aggregator(each, read, zone) for each in group.aggregates}
    return [
        {column.name: column.values[places[0]] for column in by}
        | {title: aggregate(places) for title, aggregate in aggregates.items()}
        for places in (places_by_key(by) if by else [list(range(count))])
    ]


def _total(numbers: list[Any]) -> Any:
    if all(type(number) is int for number in numbers):
        return sum(numbers)
    # So that 0.1 and 0.2 make 0.3.
    return float(f"{math.fsum(numbers):.15g}")


_OF_NUMBERS: dict[str, Callable[[list[Any]], Any]] = {
    "sum": _total,
    "mean": lambda numbers: statistics.fmean(numbers) if numbers else None,
    "median": lambda numbers: statistics.median(numbers) if numbers else None,
}
_OF_VALUES: dict[str, Callable[[list[Any]], Any]] = {
    "count": len,
    "count_distinct": lambda values: len(set(map(comparable_text, values))),
    "first": lambda values: values[0] if values else None,
    "last": lambda values: values[-1] if values else None,
    "list": list,
}


def _aggregator(aggregate: Aggregate, read: Callable[[str], Column], zone: tzinfo) -> Callable[[list[int]], Any]:
    """Nulls are passed over."""
    if aggregate.field is None:
        return len
    column, name = read(aggregate.field), aggregate.function
    if name in ("min", "max"):
        ranks, pick = column.ranks(zone), min if name == "min" else max

        def extreme(places: list[int]) -> Any:
            filled = [at for at in places if ranks[at] is not None]
            return column.values[pick(filled, key=ranks.__getitem__)] if filled else None

        return extreme
    values, function = (
        (column.numbers(), _OF_NUMBERS[name]) if name in _OF_NUMBERS else (column.values, _OF_VALUES[name])
    )
    return lambda places: function([values[at] for at in places if values[at] is not None])


def joined(records: list[Record], read: Callable[[str], Column], join: Join) -> list[Record]:
    matches = _matches(read, join)
    if join.how == "anti":
        return [record for record, found in zip(records, matches, strict=True) if not found]
    if (count := sum(map(len, matches))) > max(limits.STEP_RECORDS, len(records)):
        cause = f"The join would give {count:,} records, and the limit is {limits.STEP_RECORDS:,}."
        raise InvalidInputError(cause, "Join on fields that identify a record, or dedupe one side first.")
    names = _names_after(records, join)
    others = [{new: other.get(old) for old, new in names.items()} for other in join.data]
    unmatched = [dict.fromkeys(names.values())] if join.how == "left" else []
    return [
        record | other
        for record, found in zip(records, matches, strict=True)
        for other in ([others[at] for at in found] or unmatched)
    ]


def _matches(read: Callable[[str], Column], join: Join) -> list[list[int]]:
    index = defaultdict[Hashable, list[int]](list)
    for at, key in enumerate(
        zip(*(column_of(join.data, name).keys() for name in join.right_on or join.on), strict=True)
    ):
        # Two records that both lack a key are not thereby related.
        if None not in key and "" not in key:
            index[key].append(at)
    return [index.get(key, []) for key in zip(*(read(name).keys() for name in join.on), strict=True)]


def _names_after(records: list[Record], join: Join) -> dict[str, str]:
    shared = {left for left, right in zip(join.on, join.right_on or join.on, strict=True) if left == right}
    taken, names = set(field_names(records)), {}
    for old in field_names(join.data):
        if old not in shared:
            new = old
            while new in taken:
                new = join.prefix + new
            names[old] = new
            taken.add(new)
    return names
