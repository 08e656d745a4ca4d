"""The stretch of time that a question about past work names, by the asker's own clock."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wall_time import WEEKDAYS
from weirkeep.core.wording import one_line
from weirkeep.semantic.asking.periods import COUNT, Calendar, count_of, find_periods, moved

_DAY = timedelta(days=1)
# In hours from today's midnight.
_PARTS_OF_DAYS = {
    "this morning": (0, 12),
    "this afternoon": (12, 18),
    "this evening": (17, 24),
    "tonight": (17, 24),
    "last night": (-6, 6),
    "overnight": (-6, 8),
    "yesterday morning": (-24, -12),
    "yesterday afternoon": (-12, -6),
    "yesterday evening": (-7, 0),
    "day before yesterday": (-48, -24),
}
_ROLLING = (
    rf"\b(?:(?:last|past|previous) (?:{COUNT}|(few|couple of)) |past |the last )(minute|hour|day|week|month|year)s?\b"
)
_LEAD = re.compile(r"(?i)\b((in|on|during|over|for|within|from|of) (the )?|the )$")
_BEFORE_A_TOPIC = re.compile(r"(?i)\b(about|regarding|concerning|into|on)\b")


@dataclass(frozen=True)
class Span:
    """From `start` until just before `end`. None is open."""

    start: datetime | None = None
    end: datetime | None = None
    # As it was said, such as "last week".
    words: str = ""


_Found = tuple[int, int, datetime | None, datetime | None]


def span_in(text: str, now: datetime) -> tuple[Span, str]:
    """And the text without it. `now` is in the asker's time zone."""
    found = [each for each in (*_by_the_clock(text, now), *_by_the_calendar(text, now)) if not _is_a_name(text, each)]
    if not found:
        return Span(), text
    first, last, start, end = max(found, key=lambda each: each[1] - each[0])
    if since := re.search(r"(?i)\bsince (the )?$", text[:first]):
        first, end = since.start(), None
    elif lead := _LEAD.search(text[:first]):
        first = lead.start()
    return Span(start, end, text[first:last]), f"{text[:first]} {text[last:]}"


def _is_a_name(text: str, found: _Found) -> bool:
    """As in "about USA Today", "about Theresa May" and "about Project 2025"."""
    before, words = text[: found[0]], text[found[0] : found[1]]
    if not _BEFORE_A_TOPIC.search(before) or ((lead := _LEAD.search(before)) and lead[2]):
        return False
    return words.istitle() or bool(re.fullmatch(r"(?i)\d{4}|may|march|april|june|august", words))


def _midnight(day: date, now: datetime) -> datetime:
    return datetime.combine(day, time(), now.tzinfo)


def _by_the_clock(text: str, now: datetime) -> Iterator[_Found]:
    today = _midnight(now.date(), now)
    for found in re.finditer(rf"(?ai)\b({'|'.join(_PARTS_OF_DAYS)})\b", text):
        start, end = (today + timedelta(hours=each) for each in _PARTS_OF_DAYS[found[0].lower()])
        yield *found.span(), start, end
    for found in re.finditer(rf"(?ai)\b({'|'.join(WEEKDAYS)})\b", text):
        day = today - _DAY * ((now.weekday() - WEEKDAYS.index(found[0].lower())) % 7)
        yield *found.span(), day, day + _DAY
    for found in re.finditer(r"(?ai)\b(this|last|the) weekend\b", text):
        day = today - _DAY * ((now.weekday() - 5) % 7)
        yield *found.span(), day, day + 2 * _DAY
    # Unlike a warehouse's "last 7 days", these run up to this moment.
    for found in re.finditer(f"(?ai){_ROLLING}", text):
        count, unit = count_of(found[1].lower()) if found[1] else 3 if found[2] else 1, found[3].lower()
        if unit in ("minute", "hour"):
            yield *found.span(), now.astimezone(UTC) - timedelta(**{f"{unit}s": count}), None
        else:
            first = moved(now.date(), -min(count, 1000), unit)
            yield *found.span(), datetime.combine(first, now.timetz()), None


def _by_the_calendar(text: str, now: datetime) -> Iterator[_Found]:
    for first, last, period in find_periods(text, Calendar(now.date())):
        if all(day is None or day.year > 1900 for day in (period.first, period.last)):
            start = _midnight(period.first, now) if period.first else None
            yield first, last, start, _midnight(period.last + _DAY, now) if period.last else None


def span_named(text: str, now: datetime) -> Span:
    """For a filter, all of whose text has to be a period."""
    span, rest = span_in(text[:200], now)
    if rest.strip():
        fix = "Give one such as today, last week, since 3 March or 2026-03-01 to 2026-03-15."
        raise InvalidInputError(f"'{one_line(text, 64)}' is not a period.", fix, field="period")
    return span
