"""Columns that would mislead if they were compared like the rest."""

import re
from collections import Counter
from collections.abc import Sequence
from hashlib import blake2b
from heapq import nsmallest

from weirkeep.knowledge.resolution.cleaning import clean_value, words
from weirkeep.knowledge.resolution.mention import Mention
from weirkeep.knowledge.resolution.weights import KindWeights

MOST_COLUMNS = 30
_SAMPLE = 2_000
_KEY_HEADER = re.compile(r"(?:(?:row|rec|record|unique|source|line)\W?_?)?(?:id|uuid|guid|key|no|number|index)|row|#")
_UUID = re.compile(r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_NUMBERED = re.compile(r"(\D{0,20})(\d{1,18})")


def survey_columns(mentions: Sequence[Mention]) -> KindWeights:
    """Default weights that say which columns to leave out, and which to compare exactly."""
    filled = Counter(column for mention in mentions for column, value in mention.attributes.items() if value)
    # Picked by content, so that the order of the mentions changes nothing.
    sample = nsmallest(_SAMPLE, mentions, key=_fingerprint) if len(mentions) > _SAMPLE else mentions
    names = [words(mention.name) for mention in sample]
    places = {(place, column) for mention in sample for place, column in enumerate(mention.attributes)}
    last_place = {column: place for place, column in sorted(places)}
    ignored: dict[str, str] = {}
    exact = []
    for at, column in enumerate(sorted(filled, key=lambda column: (last_place.get(column, len(filled)), column))):
        if at - len(ignored) >= MOST_COLUMNS:
            ignored[column] = f"comes after the first {MOST_COLUMNS}"
            continue
        values = [mention.attributes.get(column, "") for mention in sample]
        both = [(words(value), name) for value, name in zip(values, names, strict=True) if name and clean_value(value)]
        if sum(_repeats(value, name) for value, name in both) > 0.6 * len(both):
            ignored[column] = "repeats the name"
        elif _numbers_the_rows(column, mentions, filled[column]):
            ignored[column] = "numbers the rows"
        elif sum(_is_made_from(value, name) for value, name in both) > 0.4 * len(both):
            exact.append(column)
    return KindWeights(ignored=ignored, exact=exact)


def repeats_name(value: str, name: str) -> bool:
    return _repeats(words(value), words(name))


def _fingerprint(mention: Mention) -> bytes:
    text = "\0".join((mention.name, *map("=".join, mention.attributes.items())))
    return blake2b(text.encode(errors="replace"), digest_size=8).digest()


def _repeats(value: list[str], name: list[str]) -> bool:
    return set(value) <= set(name)


def _is_made_from(value: list[str], name: list[str]) -> bool:
    squashed = "".join(value)
    return any(len(word) > 3 and word in squashed for word in name)


def _numbers_the_rows(column: str, mentions: Sequence[Mention], filled: int) -> bool:
    values = {mention.attributes.get(column, "") for mention in mentions}
    if filled < 2 or not filled == len(values) == len(mentions):
        return False
    if _KEY_HEADER.fullmatch(column.casefold()) or all(map(_UUID.fullmatch, values)):
        return True
    numbers = []
    for value in values:
        if not (found := _NUMBERED.fullmatch(value)):
            return False
        numbers.append(int(found[2]))
    # A few ages or years can be close together by chance.
    return max(numbers) - min(numbers) < 2 * len(numbers) and (len(numbers) >= 8 or min(numbers) <= 1)
