"""Reads the common wishes from a request, with no model."""

import re
from typing import Any

from weirkeep.core.wall_time import WEEKDAYS

# In the order of cron.
_DAYS = (WEEKDAYS[-1], *WEEKDAYS[:-1])
_HOURS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_DAY = "|".join(_DAYS)
_OFTEN = re.compile(
    rf"\b(?:(?:every|each) (?:(?P<count>\d\d?) (?P<unit>minute|hour)s|{_DAY}|weekday|day|morning|evening|night|hour"
    rf"|week|month)|(?:{_DAY}|weekday)s|(?:hourly|daily|nightly|weekly|monthly)(?= at\b| on\b| ?[.,]| and\b|$))\b"
)
_TIME = re.compile(rf"\bat (noon|midnight|\d\d?|{'|'.join(_HOURS)})(?:[:.](\d\d)| (thirty))? ?(?:([ap])\.?m\b|\b)")
_ZONE = re.compile(r"\b(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/[\w/-]+")
_DESTINATIONS: dict[str, dict[str, Any]] = {
    r"spreadsheet|excel|xlsx|workbook": {"type": "file_export", "format": "xlsx"},
    r"csv": {"type": "file_export", "format": "csv"},
    r"(?:as|in|to) (?:a )?json": {"type": "file_export", "format": "json"},
    r"(?:as|in|to|into) (?:an? |my )?(?:document|report|folder)s?": {"type": "document"},
    r"(?:as|in|to|into|build) (?:an? |the |my )?(?:table|database|workspace)": {"type": "data_workspace_table"},
    r"(?:in|to|into|feed) (?:the |my )?(?:knowledge )?graph": {"type": "knowledge_graph"},
    r"notify(?: me)?|notification|alert me": {"type": "notification"},
}
_FIELD = re.compile(
    r"(?:(?:n[o'\u2019]t|never) (?:include|have|show|contain|give)|\b(?:missing|lacks?|also include|also show)"
    r"|\b(?:add|take)(?=[\w ]{1,50} (?:field|column|from \S+$)))"
    r" (?:(?:the|an?|any|their|its) )?(?P<name>[a-z][\w ]{0,40}?)(?: (?:field|column|information|info|data))?"
    r"(?: from (?P<path>[\w./@-]*\w))?(?=$|[.,;!?]| and\b| in\b| of\b| for\b| to\b)",
    re.I,
)
_NAME = re.compile(r"""\b(?:call|name|rename) it (?:to )?["']?([^"'.,;\n]{1,60}?)(?=$|["'.,;\n]| and\b)""", re.I)
_VALUE = re.compile(r"""\bset (?:the )?([\w ]{1,40}?) to (?:"([^"]+)"|(.+?)(?=$|[,;]|\.(?: |$)| and\b))""", re.I)
_NOT = re.compile(r"\b(?:stop|no|don['\u2019]?t|do not|remove|without|instead of|not)\b(?:(?! and | but )[^.,;])*$")
_WATCHING = re.compile(
    r"\b(?:watch|keep an eye on|monitor(?= (?:it|\w.* for)\b)|when(?:ever)?(?= (?:\w+ ){0,3}new\b))\b"
)
_CONDITION = re.compile(
    r"\b(?:(?:over|under|above|below|(?:more|less|fewer) than|at least|at most|top) \$?\d+(?:[,.]\d+)*k?"
    r"|(?:sort|sorted|group|grouped) by \w+|ask me (?:before|first))"
)
_FILLER = re.compile(
    r"\b(?:i|we|me|my|our|it|want|need|would|like|please|an?|the|to|that|which|can|also|and|of|for|by|in|on|at|with|"
    r"about|from|agent|assistant|build|make|create|add|use|look|looks|up|finds?|gets?|lists?|shows?|tells?|save|run|"
    r"something|is|are|all|them|as|results?|hidden_secret|api|key|token)\b"
)


def schedule_in(request: str) -> dict[str, str] | None:
    """Nine in the morning, unless it says when."""
    said = request.lower()
    if not (often := _OFTEN.search(said)) or _NOT.search(said[: often.start()]):
        return None
    is_late = bool(re.search(r"evening|afternoon|night", said))
    hour, minute = 21 if is_late else 9, 0
    if time := _TIME.search(said):
        named = {"noon": 12, "midnight": 0} | {word: at + 1 for at, word in enumerate(_HOURS)}
        hour, minute = named[time[1]] if time[1] in named else int(time[1]), 30 if time[3] else int(time[2] or 0)
        if time[4] and hour <= 12:
            hour = hour % 12 + 12 * (time[4] == "p")
        elif is_late and (5 if "night" in said else 1) <= hour < 12:
            hour += 12
    days = ",".join(str(at) for at, day in enumerate(_DAYS) if day in said)
    if often["unit"]:
        cron = f"*/{often['count']} * * * *" if often["unit"] == "minute" else f"0 */{often['count']} * * *"
    elif "hour" in often[0]:
        cron = "0 * * * *"
    elif "month" in often[0]:
        date = re.search(r"\b(\d\d?)(?:st|nd|rd|th)\b", said)
        cron = f"{minute} {hour} {date[1] if date else 1} * *"
    else:
        cron = f"{minute} {hour} * * {'1-5' if 'weekday' in said else days or ('1' if 'week' in often[0] else '*')}"
    return {"cron": cron} | ({"timezone": zone[0]} if (zone := _ZONE.search(request)) else {})


def ends_schedule(request: str) -> bool:
    said = request.lower()
    return any(_NOT.search(said[: each.start()]) for each in re.finditer(rf"schedule|{_OFTEN.pattern}", said))


def wants_watching(request: str) -> bool:
    said = request.lower()
    return bool((found := _WATCHING.search(said)) and not _NOT.search(said[: found.start()]))


def conditions_in(request: str) -> list[str]:
    """What takes a step that no rule writes."""
    return _CONDITION.findall(_VALUE.sub(" ", request).lower())


def destinations_in(request: str) -> list[tuple[dict[str, Any], bool]]:
    """Each with whether it is wanted, or is to go."""
    said = request.lower()
    found = ((re.search(rf"\b(?:{words})\b", said), each) for words, each in _DESTINATIONS.items())
    return [(dict(each), not _NOT.search(said[: match.start()])) for match, each in found if match]


def field_in(request: str) -> tuple[str, str | None] | None:
    """A field that the results lack, and its path in the source's records if that is given."""
    found = _FIELD.search(request) or re.search(r"\bthe (?P<name>[a-z][\w ]{0,30}) is missing(?P<path>)", request, re.I)
    if found is None or destinations_in(found["name"]):
        return None
    return _key(found["name"]), found["path"] or None


def name_in(request: str) -> str | None:
    return found[1].strip() if (found := _NAME.search(request)) else None


def settings_in(request: str) -> dict[str, str]:
    return {_key(name): quoted or bare for name, quoted, bare in _VALUE.findall(request)}


def subject_of(request: str) -> str:
    """Without what says when it runs and where its results go."""
    said = _VALUE.sub(" ", _NAME.sub(" ", _ZONE.sub(" ", request))).lower()
    for pattern in (_WATCHING, _OFTEN, _TIME, *(re.compile(rf"\b(?:{each})\b") for each in _DESTINATIONS), _FILLER):
        said = pattern.sub(" ", said)
    return " ".join(re.findall(r"\w+", said))


def _key(words: str) -> str:
    return "_".join(words.lower().split())
