"""Periods in plain English: "last month", "Q1 2026", "since 3 March"."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from weirkeep.core.wall_time import WEEKDAYS
from weirkeep.semantic.asking.tokens import NUMBERS
from weirkeep.semantic.compiler.periods import Span, later, period_start

_DAY = timedelta(days=1)
_LONGEST_LEAD = 20
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?|oct(?:ober)?"
    r"|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_YEAR, _OF_YEAR = r"((?:19|20)\d\d)", r"(?:,? (?:of |in )?((?:19|20)\d\d|(?:last|this) year))?"
UNIT, COUNT = r"(day|(?:fiscal )?week|month|quarter|year)", rf"(\d{{1,4}}|{'|'.join(NUMBERS)})"
_ORDINALS = ("first", "second", "third", "fourth")
_DAY_OF_MONTH = r"(\d{1,2})(?:st|nd|rd|th)?"
_TO = "(?: ?[-\u2013] ?| to | through )"


@dataclass(frozen=True)
class Period:
    """Both days count. An end that is None is open."""

    first: date | None
    last: date | None

    def __str__(self) -> str:
        if self.first and self.last:
            return f"on {self.first}" if self.first == self.last else f"from {self.first} to {self.last}"
        return f"from {self.first} on" if self.first else f"up to {self.last}"


@dataclass(frozen=True)
class Calendar:
    today: date
    first_weekday: int = 0

    def whole(self, unit: str, day: date, back: int = 0) -> tuple[date, date]:
        unit = unit.removeprefix("fiscal ")
        start = later(period_start(datetime.combine(day, time()), unit, self.first_weekday), Span(-back, unit))
        return start.date(), later(start, Span(1, unit)).date() - _DAY


_Days = tuple[date, date]
_Found = tuple[int, int, Period]


def find_periods(text: str, calendar: Calendar) -> list[_Found]:
    """Each with the positions of its first character and of the one after its last. They may overlap."""
    # Character for character, which lower() alone is not.
    folded = "".join(each.lower() if each.isascii() else "'" if each == "\u2019" else each for each in text)
    simple = list(_simple(folded, calendar))
    found = [(start, end, Period(*days)) for start, end, days in simple]
    starting_at = defaultdict(list)
    for start, end, (_, last) in simple:
        starting_at[start].append((end, last))
    for start, end, (first, last) in simple:
        if lead := ending_at(r"\b(since|after|before|until|till|through|up to) (the )?", folded, start):
            ends = {"since": (first, None), "after": (last + _DAY, None), "before": (None, first - _DAY)}
            found.append((lead.start(), end, Period(*ends.get(lead[1], (None, last)))))
        if first == last and (lead := ending_at(r"\bweek of (the )?", folded, start)):
            found.append((lead.start(), end, Period(*calendar.whole("week", first))))
        opening = ending_at(r"\b(from|between) (the )?", folded, start)
        if (
            opening
            and opening[1] == "from"
            and (onwards := re.match(r" (onwards?\b|on\b(?! \w)|on(?= (by|in|for) ))", folded[end:]))
        ):
            found.append((opening.start(), end + onwards.end(), Period(first, None)))
        joining = r" and (the )?" if opening and opening[1] == "between" else r" (to|until|till|through) (the )?"
        near = (at for at in range(end, end + _LONGEST_LEAD) if at in starting_at)
        for other_start in (at for at in near if re.fullmatch(joining, folded[end:at])):
            for other_end, other_last in starting_at[other_start]:
                since = first if re.search(r"\d{4}|[^\W\d] (day|week|month|quarter|year)", folded[start:end]) else None
                since = since or _moved_before(folded[start:end], other_last, calendar) or first
                if since <= other_last:
                    found.append((opening.start() if opening else start, other_end, Period(since, other_last)))
    return found


def ending_at(pattern: str, text: str, end: int) -> re.Match[str] | None:
    """The word or two that lead up to a place. A search from the text's start for each would take quadratic time."""
    return re.compile(f"{pattern}$").search(text, max(0, end - _LONGEST_LEAD), end)


def _moved_before(text: str, last: date, calendar: Calendar) -> date | None:
    """In "March to May 2024", March takes its year from May."""
    if not re.search(rf"{MONTH}|q[1-4]", text):
        return None
    moved = _simple(text, Calendar(last, calendar.first_weekday))
    return next((days[0] for start, end, days in moved if end - start == len(text)), None)


def _simple(text: str, calendar: Calendar) -> Iterator[tuple[int, int, _Days]]:
    for pattern, days_of in _FORMS:
        for found in re.finditer(rf"(?<![\w/]){pattern}(?![\w/]|[.,]\d)", text):
            try:
                yield found.start(), found.end(), days_of(calendar, *found.groups())
            except (ValueError, OverflowError):
                continue


def _relative(calendar: Calendar, which: str, unit: str) -> _Days:
    return calendar.whole(unit, calendar.today, back=which in ("last", "previous", "prior"))


def _recent(calendar: Calendar, count: str | None, unit: str) -> _Days:
    """The last complete ones."""
    if not (number := count_of(count or "1")):
        raise ValueError
    return calendar.whole(unit, calendar.today, number)[0], calendar.whole(unit, calendar.today, 1)[1]


def _past(calendar: Calendar, unit: str) -> _Days:
    return moved(calendar.today, -1, unit), calendar.today - _DAY


def moved(day: date, count: int, unit: str) -> date:
    return later(datetime.combine(day, time()), Span(count, unit.removeprefix("fiscal "))).date()


def _last_weekday(calendar: Calendar, name: str) -> _Days:
    return calendar.whole("day", calendar.today, (calendar.today.weekday() - WEEKDAYS.index(name) - 1) % 7 + 1)


def _last_month(calendar: Calendar, name: str) -> _Days:
    """The latest that is over."""
    return _dated(Calendar(calendar.today.replace(day=1) - _DAY), "month", None, _month(name))


def _days_of_month(calendar: Calendar, name: str, first: str, last: str, year: str | None) -> _Days:
    start = _dated(calendar, "day", year, _month(name), int(first))[0]
    if int(last) < int(first):
        raise ValueError
    return start, start.replace(day=int(last))


def _half(calendar: Calendar, half: int, year: str | None) -> _Days:
    start = _dated(calendar, "month", year, 6 * half - 5)[0]
    return start, moved(start, 6, "month") - _DAY


def _so_far(calendar: Calendar, unit: str) -> _Days:
    units = {"w": "week", "m": "month", "q": "quarter", "y": "year"}
    return calendar.whole(units.get(unit, unit), calendar.today)[0], calendar.today


def _dated(calendar: Calendar, unit: str, year: str | None, month: int, day: int = 1) -> _Days:
    """Without a year, the latest that has begun."""
    now = calendar.today
    years = {None: now.year - ((month, day) > (now.month, now.day)), "this year": now.year, "last year": now.year - 1}
    return calendar.whole(unit, date(years.get(year) or int(year or 0), month, day))


def count_of(text: str) -> int:
    return NUMBERS.get(text) or int(text)


def _month(name: str) -> int:
    return _MONTHS.index(name[:3]) + 1


_FORMS: tuple[tuple[str, Callable[..., _Days]], ...] = (
    ("today", lambda c: c.whole("day", c.today)),
    ("yesterday", lambda c: c.whole("day", c.today, 1)),
    (rf"(this|current|last|previous|prior) {UNIT}", _relative),
    (rf"(?:last|past|previous|prior) {COUNT} {UNIT}s?", _recent),
    (rf"past {UNIT}", _past),
    ("the last (week|month|year)", _past),
    (rf"last ({'|'.join(WEEKDAYS)})", _last_weekday),
    (rf"last {MONTH}", _last_month),
    (rf"(?:from )?{MONTH} {_DAY_OF_MONTH}{_TO}{_DAY_OF_MONTH}{_OF_YEAR}", _days_of_month),
    *(
        (rf"{days} (?:of )?{MONTH}{_OF_YEAR}", lambda c, first, last, m, year: _days_of_month(c, m, first, last, year))
        for days in (rf"(?:from )?{_DAY_OF_MONTH}{_TO}{_DAY_OF_MONTH}", rf"between {_DAY_OF_MONTH} and {_DAY_OF_MONTH}")
    ),
    (rf"h([12]){_OF_YEAR}", lambda c, half, year: _half(c, int(half), year)),
    (rf"{COUNT} {UNIT}s? ago", lambda c, count, unit: c.whole(unit, c.today, count_of(count))),
    (rf"(?:this )?{UNIT}[ -](?:to[ -]date|so far)", _so_far),
    (rf"so far this {UNIT}", _so_far),
    ("([wmqy])td", _so_far),
    (rf"{_YEAR}-(\d\d)-(\d\d)", lambda c, year, month, day: _dated(c, "day", year, int(month), int(day))),
    (rf"{_YEAR}-(\d\d)(?!-)", lambda c, year, month: _dated(c, "month", year, int(month))),
    (rf"(?:year )?{_YEAR}(?!-)", lambda c, year: _dated(c, "year", year, 1)),
    (rf"(?:month of )?{MONTH}{_OF_YEAR}", lambda c, month, year: _dated(c, "month", year, _month(month))),
    (rf"{MONTH} {_DAY_OF_MONTH}{_OF_YEAR}", lambda c, m, day, year: _dated(c, "day", year, _month(m), int(day))),
    (rf"{_DAY_OF_MONTH} (?:of )?{MONTH}{_OF_YEAR}", lambda c, d, m, year: _dated(c, "day", year, _month(m), int(d))),
    (rf"q([1-4]){_OF_YEAR}", lambda c, quarter, year: _dated(c, "quarter", year, 3 * int(quarter) - 2)),
    (rf"{_YEAR}[ -]?q([1-4])", lambda c, year, quarter: _dated(c, "quarter", year, 3 * int(quarter) - 2)),
    (
        rf"({'|'.join(_ORDINALS)}) quarter{_OF_YEAR}",
        lambda c, which, year: _dated(c, "quarter", year, 3 * _ORDINALS.index(which) + 1),
    ),
)
