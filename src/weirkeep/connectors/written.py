"""Numbers and dates as people write them in files and on pages. A whole column is read in one way, or refused."""

import re
from collections.abc import Iterable, Mapping
from datetime import timedelta, timezone
from decimal import Decimal
from typing import Any

from weirkeep.connectors.definition.endpoint import OutputField
from weirkeep.core.wall_time import wall_clock
from weirkeep.files.cells import is_missing
from weirkeep.files.dates import read_moment

WRITTEN_TYPES = ("integer", "number", "date", "datetime", "boolean")
_NEEDS_NO_READING = re.compile(r"-?\d+|\d{4}-\d\d-\d\d(T[\d:.]+(Z|[-+][\d:]+)?)?", re.ASCII)
_WITH_A_POINT = re.compile(r"-?\d+\.\d+", re.ASCII)
_BARE_NUMBER = re.compile(r"\d{5,}([.,]\d+)?", re.ASCII)
_EXACT_BELOW = 2**53


class UnsettledError(ValueError):
    """Its arguments are the cause, which follows the value's place in a sentence, and the fix."""


class WrittenColumn:
    """The first value that can be read in only one way settles how the others are."""

    def __init__(self, field: OutputField) -> None:
        self._is_time, self._is_flag = field.type in ("date", "datetime"), field.type == "boolean"
        self._way: str | bool | None = field.day_first if self._is_time else field.decimal
        self._choice = "day_first: true or false" if self._is_time else "decimal: '.' or ','"
        self._unit = ""

    def settle(self, values: Iterable[Any]) -> None:
        if self._way is None and not self._is_flag:
            texts = (value.strip() for value in values if type(value) is str and not _NEEDS_NO_READING.fullmatch(value))
            self._way = next((next(iter(found)) for text in texts if len(found := self._readings(text)) == 1), None)

    def standard(self, value: Any) -> Any:
        """In the standard spelling; None where it stands for no value, and as it is where it cannot be read."""
        if self._is_time and (moment := _time_in_digits(value)):
            return moment
        if type(value) is not str or _NEEDS_NO_READING.fullmatch(text := value.strip()):
            return value
        if is_missing(text):
            return None
        if self._way in (None, ".") and not self._is_time and _WITH_A_POINT.fullmatch(text):
            # From here on, so that a later 1.234,5 is refused rather than leaving an earlier 1.234 misread.
            self._way = "."
            return text
        if self._is_flag or not (readings := self._readings(text)):
            return value
        if self._way in readings or (self._way is None and len(set(readings.values())) == 1):
            return readings.get(self._way) or next(iter(readings.values()))
        cause = "can be read in two ways" if self._way is None else "is not written like the rest of its column"
        raise UnsettledError(cause, f"Give the field {self._choice} in output_schema.")

    def _readings(self, text: str) -> Mapping[Any, str]:
        if self._is_time:
            moment = read_moment(text)
            zone = None if moment.offset is None else timezone(timedelta(seconds=moment.offset))
            ways = ((True, moment.day_first), (False, moment.month_first))
            return {w: wall_clock(s).replace(tzinfo=zone).isoformat() for w, s in ways if s is not None}
        from weirkeep.files.numbers import readings_of

        by_mark, unit = readings_of(text)
        if unit and self._unit and unit != self._unit:
            raise UnsettledError(
                f"is in {unit}, and others in {self._unit}", "Give it the type string in output_schema."
            )
        self._unit = self._unit or unit
        exact = {mark: number for mark, number in by_mark.items() if abs(number) < _EXACT_BELOW}
        return {mark: f"{Decimal(repr(number)).normalize():f}" for mark, number in exact.items()}


def _time_in_digits(value: Any) -> str | None:
    """Such as a spreadsheet's day number, which is what a date cell shows once it has lost its format."""
    if type(value) not in (str, int, float) or not _BARE_NUMBER.fullmatch(text := str(value).strip()):
        return None
    from weirkeep.files.times import numeric_time

    return moment.isoformat() if (moment := numeric_time(text)) else None
