"""Turns the source's records into results: fields picked by path, and given the types of `output_schema`."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from weirkeep.connectors.definition.endpoint import Endpoint
from weirkeep.connectors.definition.values import ValueType
from weirkeep.connectors.errors import CallError, Fault
from weirkeep.connectors.kinds.base import Record
from weirkeep.connectors.paths import ABSENT, column
from weirkeep.connectors.requests import text_or_json
from weirkeep.connectors.written import WRITTEN_TYPES, UnsettledError, WrittenColumn
from weirkeep.core.wording import listed

_NUMBER = re.compile(r"[-+]?(\d++\.?\d*|\.\d+)([eE][-+]?\d{1,3})?", re.ASCII)
# With a decimal point or a second comma, since 1,234 alone is about one in much of the world.
_GROUPED = re.compile(r"[-+]?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,})", re.ASCII)
_FLAGS = dict.fromkeys(("true", "yes", "y", "t", "1"), True) | dict.fromkeys(("false", "no", "n", "f", "0"), False)


class Mapper:
    def __init__(self, endpoint: Endpoint, *, by_people: bool = False) -> None:
        """`by_people` is for files and pages, whose numbers and dates may be in any country's spelling."""
        self._written = {
            field.name: WrittenColumn(field)
            for field in endpoint.output_schema.fields
            if field.type in WRITTEN_TYPES and (by_people or field.decimal or field.day_first is not None)
        }
        self._paths = endpoint.response_mapping.fields
        self._types = {field.name: field.type for field in endpoint.output_schema.fields}
        self._done = 0
        self._unseen = dict(self._paths or {name: name for name in self._types})

    def absent_from(self, records: list[Record]) -> dict[str, str]:
        """The fields that neither these nor the records mapped so far have, with their paths."""
        unseen = self._unseen.items() if records else ()
        return {name: path for name, path in unseen if all(value is ABSENT for value in column(records, path))}

    def look_ahead(self, records: list[Record]) -> None:
        """Also at those past the limit, which may show how the earlier ones are written."""
        for name, written in self._written.items():
            # What is wrong with a value is raised when its turn comes.
            with suppress(ValueError, ArithmeticError):
                written.settle(column(records, self._paths.get(name, name)))

    def apply(self, records: list[Record]) -> list[Record]:
        """A field at a time, which is several times faster than a record at a time."""
        if not records:
            return []
        self._done += len(records)
        columns = {name: column(records, self._paths.get(name, name)) for name in self._paths or self._types}
        self._unseen = {k: v for k, v in self._unseen.items() if columns[k].count(ABSENT) == len(records)}
        if self._paths and len(self._unseen) == len(self._paths):
            cause = f"Its records have none of the mapped fields, such as '{next(iter(self._paths.values()))}'."
            raise CallError(Fault.WRONG_SHAPE, cause, f"They have {listed(list(records[0]), 15) or 'no fields'}.")
        for name, values in columns.items():
            values = [None if value is ABSENT else value for value in values] if ABSENT in values else values
            columns[name] = self._typed(name, values) if name in self._types else values
        rows = zip(*columns.values(), strict=True)
        if self._paths:
            return [dict(zip(columns, row, strict=False)) for row in rows]
        return (
            [r | dict(zip(columns, row, strict=True)) for r, row in zip(records, rows, strict=True)]
            if columns
            else records
        )

    def _typed(self, name: str, values: list[Any]) -> list[Any]:
        kind, typed = self._types[name], []
        ready, convert = _CONVERSIONS[kind]
        written = self._written.get(name)
        for given in values:
            try:
                value = written.standard(given) if written else given
                is_blank = type(value) is str and kind != "string" and not value.strip()
                typed.append(None if is_blank else value if value is None or type(value) in ready else convert(value))
            except (ValueError, KeyError, TypeError, ArithmeticError) as error:
                position = self._done - len(values) + len(typed) + 1
                usual = (f"is not of the type {kind}", "Change its type in output_schema.")
                why, fix = error.args if isinstance(error, UnsettledError) else usual
                cause = f"The field {name} of record {position:,} {why}."
                raise CallError(Fault.WRONG_SHAPE, cause, fix, said=text_or_json(given)) from None
        return typed


def _decimal(value: Any) -> Decimal:
    text = str(value).strip()
    text = text.replace(",", "") if _GROUPED.fullmatch(text) else text
    if not _NUMBER.fullmatch(text):
        raise ValueError
    return Decimal(text)


def _integer(value: Any) -> int:
    if (number := _decimal(value)) != int(number):
        raise ValueError
    return int(number)


def _number(value: Any) -> int | float:
    if not math.isfinite(number := _decimal(value)):
        raise ValueError
    return int(number) if number.as_tuple().exponent == 0 else float(number)


def _moment(value: Any) -> datetime:
    if type(value) in (int, float) and abs(value) >= 1e8:
        return datetime.fromtimestamp(value / 1000 if abs(value) >= 1e11 else value, UTC)
    return datetime.fromisoformat(str(value).strip())


def _date(value: Any) -> str:
    day: date = _moment(value).date()
    return day.isoformat()


def _refuse(value: Any) -> Any:
    raise ValueError


# For each type, the Python types that already are it, and what converts the rest.
_CONVERSIONS: dict[ValueType, tuple[tuple[type, ...], Callable[[Any], Any]]] = {
    "string": ((str,), text_or_json),
    "integer": ((int,), _integer),
    "number": ((int, float), _number),
    "boolean": ((bool,), lambda value: _FLAGS[str(value).strip().lower()]),
    "date": ((), _date),
    "datetime": ((), lambda value: _moment(value).isoformat()),
    "array": ((list,), lambda value: [value]),
    "object": ((dict,), _refuse),
}
