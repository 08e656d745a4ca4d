"""The words by which an entry, or a record of its execution, is found.

This filters: every word has to be there, so none is stemmed. Documents are ranked instead, by `outputs/word_index.py`.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from weirkeep.catalog.words import without_accents

# An entry is written while the state is locked, so it reads only so much.
MOST_VALUES, _MOST_CHARACTERS, _MOST_WORDS = 200_000, 4_000_000, 50_000
_GRAMMAR = frozenset(("a", "an", "and", "in", "of", "s", "the"))


def words_in(text: str) -> list[str]:
    """Without case or accents, and a plural's s."""
    words = re.findall(r"[^\W_]+", without_accents(text).casefold())
    return [word.removesuffix("s") if len(word) > 3 else word for word in words]


def sought(topic: str) -> list[str]:
    words = list(dict.fromkeys(words_in(topic)))[:20]
    return [word for word in words if word not in _GRAMMAR] or words


def texts_of(value: Any) -> Iterator[str]:
    """Of every value within, but for a chart's drawing."""
    waiting = [value]
    while waiting:
        if isinstance(each := waiting.pop(), dict):
            waiting += reversed([inner for name, inner in each.items() if name != "svg"])
        elif isinstance(each, list):
            waiting += reversed(each)
        elif isinstance(each, str) or type(each) is int:
            yield str(each)


def word_list(values: Iterable[Any]) -> str:
    """Each word once, between spaces."""
    texts = dict.fromkeys(islice((text for value in values for text in texts_of(value)), MOST_VALUES))
    words = dict.fromkeys(words_in(" ".join(texts)[:_MOST_CHARACTERS]))
    return f" {' '.join(islice(words, _MOST_WORDS))} "


def mentions(value: Any, words: Iterable[str]) -> bool:
    return set(words_in(" ".join(texts_of(value)))).issuperset(words)
