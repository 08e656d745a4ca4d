"""Finds the dates and numbers in a message, and the inputs that they are for."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, auto
from typing import Any

from weirkeep.agents.playbooks.inputs import Input
from weirkeep.semantic.asking.periods import Calendar, Period, ending_at, find_periods
from weirkeep.semantic.asking.tokens import NUMBERS

# An input's name, its value, and where in the text that was.
Found = tuple[str, Any, int, int]

_SCALES = {"k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6, "bn": 10**9, "billion": 10**9}
_WORDS = "|".join(word for word in NUMBERS if word != "one")
_NUMBER = (
    r"(?<![\w.,/:-])(?:(?P<sign>-)?[$€£]?(?P<digits>[0-9]{1,3}(?:,[0-9]{3}){1,5}(?:\.[0-9]+)?|[0-9]{1,18}(?:\.[0-9]+)?)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)}))?%?|(?P<word>{_WORDS}))(?![\w/:-]|\.[0-9])(?: (?:dollars|euros|pounds))?"
)
# What is said before a number, and the words of the names of the inputs that it then suits.
_CUES = (
    (
        r"over|above|at least|(?:more|greater|larger|bigger) than|min(?:imum)?|between|>=?",
        "min minimum floor threshold",
    ),
    (
        r"under|below|at most|up to|(?:less|smaller|fewer) than|max(?:imum)?|<=?|(?<=[0-9k] )and",
        "max maximum ceiling cap",
    ),
    (r"top|first|latest|limit", "limit top count n results size"),
)
_MOMENT = re.compile(
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?(Z|[+-][0-9]{2}:[0-9]{2})?"
)
_ENDS = {"end", "until", "to", "before", "through", "max", "last"}
_STARTS = {"start", "since", "from", "after", "begin", "min", "first"}


class Sort(Enum):
    TEXT = auto()
    # It takes the whole message.
    QUESTION = auto()
    DATE = auto()
    NUMBER = auto()
    CHOICE = auto()
    FLAG = auto()
    OTHER = auto()


def _parts(wanted: Input) -> set[str]:
    return set(re.split("[_-]", wanted.name.lower()))


def sort_of(wanted: Input) -> Sort:
    """An input that was never declared has no type, so its name has to tell."""
    kind, parts = wanted.type.removesuffix("[]"), _parts(wanted)
    if wanted.enum:
        return Sort.CHOICE
    if kind in ("date", "datetime") or (wanted.type in ("any", "string") and parts & {"date", "since", "until"}):
        return Sort.DATE
    if kind in ("integer", "number") or (kind == "any" and parts & {"year", "limit", "min", "max", "amount", "days"}):
        return Sort.NUMBER
    if kind in ("object", "record", "boolean"):
        return Sort.FLAG if kind == "boolean" else Sort.OTHER
    is_whole = wanted.name.lower() in ("question", "query", "prompt", "request", "message", "task", "instructions")
    return Sort.QUESTION if is_whole and not wanted.is_list else Sort.TEXT


def leading(sort: Sort, text: str, now: datetime) -> int:
    """The length of the value with which the text starts, or 0 if it may be all of it."""
    if sort is Sort.DATE:
        moment = _MOMENT.match(text)
        ends = [end for start, end, _ in _periods(text, now) if not start and text[end : end + 1] in " ,."]
        return moment.end() if moment else max(ends, default=0)
    found = re.match({Sort.NUMBER: rf"(?i){_NUMBER}|\S+", Sort.FLAG: r"\w+"}.get(sort, ""), text)
    return found.end() if found else 0


def _number(found: re.Match[str]) -> int | float:
    if found["word"]:
        return NUMBERS[found["word"].lower()]
    value = Decimal((found["sign"] or "") + found["digits"].replace(",", "")) * _SCALES.get(
        (found["scale"] or "").lower(), 1
    )
    return int(value) if value == int(value) else float(value)


def labelled_numbers(text: str, inputs: Sequence[Input], _now: datetime, _has_text: bool) -> Iterator[Found]:
    """Such as "a floor of 500", "30 days" and "over $5k"."""
    wanted = [each for each in inputs if sort_of(each) is Sort.NUMBER and not each.is_list]
    for found in re.finditer(f"(?ai){_NUMBER}", text):
        if chosen := next(_labels(text[: found.start()], found, text[found.end() :], wanted), None):
            wanted.remove(chosen[0])
            yield chosen[0].name, _number(found), found.start() - chosen[1], found.end() + chosen[2]


def _labels(before: str, found: re.Match[str], after: str, wanted: list[Input]) -> Iterator[tuple[Input, int, int]]:
    """Each input that the number suits, the likeliest first, with how much of the text before and after says so."""
    before = before[-80:]
    for each in wanted:
        name = re.sub("[_-]", "[ _-]", each.name)
        if lead := re.search(rf"(?i)\b(an? |the )?{name}( (of|is|at|to))? #?$", before):
            yield each, len(lead[0]), 0
    for each in wanted:
        if unit := re.match(rf"(?i) ({'|'.join(part.removesuffix('s') for part in _parts(each))})s?\b", after):
            lead = re.search(r"(?i)\b(the )?(last|past|top|first) $", before)
            yield each, len(lead[0]) if lead else 0, unit.end()
    for cue, names in _CUES:
        if lead := re.search(rf"(?i)(?<!\w)({cue}) ?$", before):
            yield from ((each, len(lead[0]), 0) for each in wanted if _parts(each) & set(names.split()))
    if re.fullmatch(r"(19|20)\d\d", found[0]):
        yield from ((each, 0, 0) for each in wanted if _parts(each) & {"year", "cycle"})


def numbers(text: str, inputs: Sequence[Input], _now: datetime, has_text: bool) -> Iterator[Found]:
    """In order, if there are as many as are wanted. Beside a text, a number that nothing needs is part of that."""
    wanted = [each for each in inputs if sort_of(each) is Sort.NUMBER]
    needed, found = [each for each in wanted if each.is_needed], list(re.finditer(f"(?ai){_NUMBER}", text))
    chosen = needed or ([] if has_text else wanted)
    if found and len(chosen) == 1 and chosen[0].is_list:
        yield chosen[0].name, [_number(each) for each in found], found[0].start(), found[-1].end()
    elif len(found) == len(chosen):
        yield from ((each.name, _number(one), *one.span()) for each, one in zip(chosen, found, strict=True))


def _periods(text: str, now: datetime) -> list[tuple[int, int, Period]]:
    found, today = find_periods(text, Calendar(now.date())), now.date()
    for each in re.finditer(r"(?ai)\b(?:tomorrow|next (week|month|quarter|year))\b", text):
        found.append((*each.span(), Period(*Calendar(today).whole((each[1] or "day").lower(), today, -1))))
    for each in re.finditer(r"(?ai)\b(since )?(mon|tues|wednes|thurs|fri|satur|sun)day\b", text):
        weekday = ("mon", "tue", "wed", "thu", "fri", "sat", "sun").index(each[2][:3].lower())
        day = today - timedelta(days=(today.weekday() - weekday) % 7)
        found.append((*each.span(), Period(day, None if each[1] else day)))
    return found


def _said_periods(text: str, now: datetime, has_text: bool) -> list[tuple[int, int, Period]]:
    """Those that do not overlap, in order. A lone month or year needs a preposition, or it may be a name's."""
    kept: list[tuple[int, int, Period]] = []
    covered: set[int] = set()
    for start, end, period in sorted(_periods(text, now), key=lambda each: each[0] - each[1]):
        is_led = not text[:start].strip() or ending_at(r"(?i)\b(in|for|of|on|from|during|to|about) ", text, start)
        is_doubtful = re.fullmatch(r"(?i)may|\d{4}" + r"|march|april|june|august" * has_text, text[start:end])
        is_named = has_text and re.match(r" [A-Z]", text[end:])
        if not (is_doubtful and (is_named or not is_led)) and covered.isdisjoint(range(start, end)):
            covered.update(range(start, end))
            kept.append((start, end, period))
    return sorted(kept, key=lambda each: each[0])


def dates(text: str, inputs: Sequence[Input], now: datetime, has_text: bool) -> Iterator[Found]:
    """One period gives a start and an end. Several are taken in order."""
    wanted = [each for each in inputs if sort_of(each) is Sort.DATE and not each.is_list]
    wanted.sort(key=lambda each: bool(_parts(each) & _ENDS))
    if not wanted:
        return
    if moments := list(_MOMENT.finditer(text)):
        for each, found in zip(wanted, moments, strict=False):
            offset = "" if found[3] else _offset(found[0], now)
            yield (
                each.name,
                found[0][:10] if each.type == "date" else found[0].replace(" ", "T") + offset,
                *found.span(),
            )
        return
    periods = _said_periods(text, now, has_text)
    if len(periods) == 1:
        periods *= 2 if len(wanted) > 1 and _parts(wanted[-1]) & _ENDS else 1
        wanted = [wanted[0], wanted[-1]]
    for each, (start, end, period) in zip(wanted, periods, strict=False):
        is_end = bool(_parts(each) & _ENDS) or (period.first is None and not _parts(each) & _STARTS)
        if day := period.last if is_end else period.first:
            yield each.name, _on(day, each, now, is_end=is_end), start, end


def _offset(moment: str, now: datetime) -> str:
    try:
        return datetime.fromisoformat(moment).replace(tzinfo=now.tzinfo).isoformat()[-6:]
    except ValueError:
        return ""


def _on(day: date, wanted: Input, now: datetime, *, is_end: bool) -> str:
    if wanted.type != "datetime":
        return day.isoformat()
    return datetime.combine(day, time(23, 59, 59) if is_end else time(), now.tzinfo).isoformat()
