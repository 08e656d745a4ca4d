"""Which column says when a table last received data, judged by names and types alone."""

import re
from enum import StrEnum
from functools import lru_cache

from weirkeep.catalog.words import NAMES_REMEMBERED, split_words, unglue, vocabulary
from weirkeep.warehouse.structure import NUMERIC, TEMPORAL, Column, Family, Table


class TimeMeaning(StrEnum):
    """Declared from the best evidence of a load to the weakest."""

    LOADED = "loaded"
    UPDATED = "updated"
    CREATED = "created"
    EVENT = "event"


_BEST_FIRST = tuple(TimeMeaning)
_LOADERS = vocabulary("fivetran airbyte sdc dbt dlt etl elt dw dwh edw hevo rivery peerdb matillion cdc")
_LOADED = vocabulary(
    "load loaded ldts sync synced ingest ingested ingestion extract extracted extraction imported batched replicated "
    "refreshed"
)
_UPDATED = vocabulary("update updated upd updt modified modify modification modstamp changed edited mtime")
_CREATED = vocabulary("create created creation insert inserted added ctime")
_INSTANT = vocabulary("at ts timestamp tstamp datetime dttm dtm epoch")
_DAY = vocabulary("date dt on")
_UNITS = vocabulary("utc gmt tz local iso unix ms millis micros us ns sec seconds")
_FILLER = _INSTANT | _DAY | _UNITS | vocabulary("time last row record sys system")
# These lie in the future, stay empty for most rows, or were fixed long before the row was written.
_NEVER = vocabulary(
    "born dob dod hire hired founded established anniversary termination terminated retired launch "
    "due deadline until till thru through to end ends ended ending stop "
    "planned scheduled expected estimated eta etd promised required target forecast next renewal renew renews "
    "maturity deleted delete deletion removed archived purged discontinued cutoff"
)
# These come for only some rows, or some time after the row, so the table's main event is the better clock.
_SECONDARY = vocabulary(
    "ship shipped delivery delivered cancel cancelled canceled close closed return returned refunded resolved "
    "completed finished approved commit receipt discharge disch death out first last latest recent previous "
    "original valid effective"
)
# When a ticket was opened is an event. When a thing with a name of its own was opened is one of its attributes.
_MILESTONES = vocabulary("open opened opening release released joined first since valid effective")
_CALENDAR_PART = re.compile(r"year|quarter|qtr|month|week|day|fiscal|hour|minute|(?<![a-z])dow$")
_SUMMED = re.compile(r"count|total|active|avg|sales|revenue|amount|value|qty|quantity|price|cost|orders|users")
_CALENDAR_NAMES = vocabulary("date dates calendar time")
# `response_time` and `load_time` are durations as often as not, so a number or a text needs one of these.
_TIME_OF = _UPDATED | _CREATED | (_LOADED - {"load"}) | vocabulary("event start unix epoch date")
_KNOWN = _LOADERS | _LOADED | _UPDATED | _CREATED | _FILLER | _NEVER | _SECONDARY | _MILESTONES | _TIME_OF | {"of"}

_IN_OTHER_LANGUAGES = {
    TimeMeaning.UPDATED: re.compile(
        "更新|修改|수정|обновл|измен|ge(ä|ae)ndert|(ä|ae)nderung|aktualis|a[ck]?tualiza|modific|modifié|mise.?[aà].?jour"
    ),
    TimeMeaning.CREATED: re.compile("作成|登録|创建|생성|созда|erstell|angelegt|creaci|cread[oa]|cria[cçd]|créa|créé"),
}
# Stems that are telling even inside a longer word, in English and in other languages.
_NEVER_STEMS = re.compile(
    "birth|expir|(?<![spkr])(?<!att)end(date|time)|"
    "生年|誕生|出生|生日|期限|到期|予定|終了|结束|削除|删除|생년|만료|삭제|рожд|оконч|удал|geburt|ablauf|f(ä|ae)llig|gelöscht"
    "|nacimiento|nascimento|nascita|naissance|vencim|caducidad|scadenza|[eé]ch[eé]ance|(?<![a-z])(fecha|date|data)_fi[nm]$"
)


def load_timestamp(table: Table) -> Column | None:
    """The column whose newest value best tells when the table was last loaded."""
    candidates = [column for column in table.columns if tells_time(column)]
    if candidates and all(meaning_of(column.name) is TimeMeaning.EVENT for column in candidates):
        candidates = [] if is_calendar(table) else _events_among(candidates, table)
    return min(candidates, key=_rank, default=None)


def event_timestamp(table: Table) -> Column | None:
    """The column that best tells when the thing happened, whatever the table is."""
    candidates = [c for c in table.columns if tells_time(c) and meaning_of(c.name) is TimeMeaning.EVENT]
    return min(_events_among(candidates, table), key=_rank, default=None)


def creation_timestamp(table: Table) -> Column | None:
    candidates = (c for c in table.columns if tells_time(c) and meaning_of(c.name) is TimeMeaning.CREATED)
    return min(candidates, key=_rank, default=None)


@lru_cache(maxsize=NAMES_REMEMBERED)
def meaning_of(column_name: str) -> TimeMeaning:
    words = _words(column_name)
    if not (_LOADERS.isdisjoint(words) and _LOADED.isdisjoint(words)):
        return TimeMeaning.LOADED
    if not _UPDATED.isdisjoint(words) or {"last", "change"} <= set(words):
        return TimeMeaning.UPDATED
    if not _CREATED.isdisjoint(words):
        return TimeMeaning.CREATED
    folded = column_name.lower()
    return next((meaning for meaning, stems in _IN_OTHER_LANGUAGES.items() if stems.search(folded)), TimeMeaning.EVENT)


def can_hold_time(column: Column) -> bool:
    """Whether a person may pick the column: epochs are kept in numbers, and ISO 8601 in text."""
    return column.family in TEMPORAL or column.family in NUMERIC or column.family in (Family.TEXT, Family.UNTYPED)


def tells_time(column: Column) -> bool:
    """Whether the column holds a moment that moves on as rows arrive, unlike a birth or a due date."""
    if column.family not in TEMPORAL and not (_says_time(column.name, column.family) and can_hold_time(column)):
        return False
    return not _never_moves(column.name)


def is_date_only(column: Column) -> bool:
    if column.family in TEMPORAL:
        return column.family is Family.DATE
    words = _words(column.name)
    return "date" in words and "time" not in words and _INSTANT.isdisjoint(words)


def is_calendar(table: Table) -> bool:
    """Whether the table is mostly the parts of a date. Such a table is filled once, years ahead."""
    others = [column for column in table.columns if not _is_calendar_part(column.name)]
    parts = len(table.columns) - len(others)
    if not parts or any(_could_be_summed(column) for column in others):
        return False
    if parts > 1 and _CALENDAR_NAMES.intersection(split_words(table.name.table)[-1:]):
        return True
    return not others or parts >= max(3, 0.6 * len(table.columns))


@lru_cache(maxsize=NAMES_REMEMBERED)
def _is_calendar_part(name: str) -> bool:
    folded = name.lower()
    return _CALENDAR_PART.search(folded) is not None and _SUMMED.search(folded) is None and "birth" not in folded


def _could_be_summed(column: Column) -> bool:
    return column.family in NUMERIC and _SUMMED.search(column.name.lower()) is not None


def _events_among(candidates: list[Column], table: Table) -> list[Column]:
    if any(split_words(column.name)[-1:] == ("name",) for column in table.columns):
        return [column for column in candidates if not _is_milestone(column)]
    return candidates


def _is_milestone(column: Column) -> bool:
    words = _words(column.name)
    return not _MILESTONES.isdisjoint(words) or ("start" in words and is_date_only(column))


def _rank(column: Column) -> tuple[int, bool, bool, bool, bool]:
    meaning, words = meaning_of(column.name), _words(column.name)
    if meaning is TimeMeaning.EVENT:
        partial = not _SECONDARY.isdisjoint(words)
    elif meaning is TimeMeaning.LOADED:
        partial = _LOADED.isdisjoint(words) and _UPDATED.isdisjoint(words)
    else:
        # `password_changed_at` moves less often than `updated_at`.
        partial = not set(words) <= _FILLER | _UPDATED | _CREATED
    return _BEST_FIRST.index(meaning), partial, is_date_only(column), column.family not in TEMPORAL, "date" in words


@lru_cache(maxsize=NAMES_REMEMBERED)
def _words(name: str) -> tuple[str, ...]:
    return tuple(part for word in split_words(name) for part in unglue(word, _KNOWN))


@lru_cache(maxsize=NAMES_REMEMBERED)
def _never_moves(name: str) -> bool:
    words = _words(name)
    # `loaded_to_warehouse_at` is no `valid_to`.
    telling = words if _LOADED.isdisjoint(words) else [word for word in words if word != "to"]
    return not _NEVER.isdisjoint(telling) or _NEVER_STEMS.search(name.lower()) is not None


@lru_cache(maxsize=NAMES_REMEMBERED)
def _says_time(name: str, family: Family) -> bool:
    """Whether the name leaves no doubt, for a column whose type does not say that it holds a time."""
    ending = split_words(name)[-1:]
    if not ending or unglue(ending[0], _KNOWN)[-1] not in _KNOWN:
        return False
    words = _words(name)
    while len(words) > 1 and words[-1] in _UNITS:
        words = words[:-1]
    *before, last = words
    if last in _INSTANT:
        return bool(before) or last not in ("at", "epoch")
    if last == "time":
        return not before or before[-1] in _TIME_OF or before[0] in _LOADERS
    if last in _DAY:
        # A number named `order_date` is more likely 20240131 than an epoch.
        return family not in NUMERIC and (last != "on" or meaning_of(name) is not TimeMeaning.EVENT)
    stamped = last in _UPDATED or last in _CREATED or last in _LOADED
    if not stamped or not set(before) <= _FILLER | _LOADERS:
        return False
    return bool(before) or last in ("created", "updated", "modified", "mtime", "ctime", "ldts")
