"""One field of many records, read as numbers, as times, or as keys to sort and match by."""

import json
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, Literal

from weirkeep.agents.scalars import as_number, as_utc
from weirkeep.agents.values import Record
from weirkeep.connectors.paths import ABSENT, column, find
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.wording import listed, one_line

_ENCODER = json.JSONEncoder(ensure_ascii=False, sort_keys=True, default=str)


@dataclass(frozen=True)
class Column:
    name: str
    values: list[Any]

    def numbers(self) -> list[Any]:
        """None where there is no value. Text such as $1,200.50 is read in one way for the whole column."""
        if set(map(type, self.values)) <= {int, float, type(None)}:
            return self.values
        return self._read("number", as_number)

    def times(self, zone: tzinfo) -> list[Any]:
        """In UTC. A date is its midnight, and a time with no offset is on the clock of `zone`."""
        return self._read("datetime", lambda value: as_utc(value, zone))

    def ranks(self, zone: tzinfo) -> list[Any]:
        """What to order by: numbers if all are, else times if all are, else text whatever its case."""
        for reading in (self.numbers, lambda: self.times(zone)):
            try:
                return reading()
            except AmbiguousColumnError:
                raise
            except InvalidInputError:
                continue
        return [None if value is None else comparable_text(value).casefold() for value in self.values]

    def keys(self) -> list[Hashable]:
        """Equal for 7, 7.0 and "7". The text "007" is a code, and differs from them."""
        if set(map(type, self.values)) <= {str, type(None)}:
            return list(self.values)
        return [None if value is None else comparable_text(value) for value in self.values]

    def _read(self, kind: Literal["number", "datetime"], read: Callable[[Any], Any]) -> list[Any]:
        found = [None if value is None else read(value) for value in self.values]
        unread = [at for at, value in enumerate(self.values) if value is not None and found[at] is None]
        if unread:
            for at, standard in self._standard(kind, unread):
                found[at] = None if standard is None else read(standard)
                if standard is not None and found[at] is None:
                    what = "a number" if kind == "number" else "a date or a time"
                    fix = "Correct it at its source, or filter such records out first."
                    raise InvalidInputError(f"{self._value_at(at)}, which is not {what}.", fix)
        return found

    def _standard(self, kind: Literal["number", "datetime"], places: list[int]) -> Iterator[tuple[int, Any]]:
        from weirkeep.connectors import written
        from weirkeep.connectors.definition.endpoint import OutputField

        reader = written.WrittenColumn(OutputField(name="field", type=kind))
        first = self.values[places[0]]
        with suppress(written.UnsettledError):
            # Plain text is refused here, before the whole column is searched for its spelling.
            if reader.standard(first) is first:
                yield places[0], first
        try:
            reader.settle(self.values)
            for at in places:
                yield at, reader.standard(self.values[at])
        except written.UnsettledError as error:
            raise AmbiguousColumnError(f"A value of '{self.name}' {error.args[0]}.", error.args[1]) from None

    def _value_at(self, at: int) -> str:
        return f"'{self.name}' of record {at + 1:,} is '{one_line(comparable_text(self.values[at]), 60)}'"


class AmbiguousColumnError(InvalidInputError):
    """The values are numbers or dates, but nothing tells how they are written."""


def column_of(records: list[Record], name: str, among: list[Record] | None = None) -> Column:
    """`among` are the records that these were picked from: a field that only those have is null here."""
    require_field(records if among is None else among, name)
    return Column(name, [None if value is ABSENT else value for value in column(records, name)])


def require_field(records: list[Record], name: str) -> None:
    if any(name in record or find(record, name) not in (ABSENT, None) for record in records):
        return
    # A null on the way to a nested field proves neither that it exists nor that it does not.
    if all(find(record, name) is None for record in records) or any(_ends_in_null(record, name) for record in records):
        return
    known = list(dict.fromkeys(path for record in records[:1000] for path in _paths(record)))
    fix = did_you_mean(name, known, f"The fields are {listed(known, 30) or 'none'}.")
    raise InvalidInputError(f"No record has the field '{name}'.", fix)


def _ends_in_null(record: Record, path: str) -> bool:
    parent, _, last = path.rpartition(".")
    return isinstance(holder := find(record, parent), dict) and last in holder if parent else False


def field_names(records: list[Record]) -> list[str]:
    return list(dict.fromkeys(name for shape in dict.fromkeys(map(tuple, records)) for name in shape))


def _paths(record: Record, depth: int = 3) -> Iterator[str]:
    for name, value in record.items():
        yield name
        if depth and isinstance(value, dict):
            yield from (f"{name}.{path}" for path in _paths(value, depth - 1))


def comparable_text(value: Any) -> str:
    if type(value) is str:
        return value
    if type(value) is int or (type(value) is float and value.is_integer()):
        return str(int(value))
    return repr(value) if type(value) is float else _ENCODER.encode(value)
