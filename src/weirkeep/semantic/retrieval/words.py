"""Questions and names as words that compare equal however they are spelt or inflected."""

import re
import threading
import unicodedata
from collections.abc import Collection
from functools import lru_cache

import snowballstemmer  # type: ignore[import-untyped]

from weirkeep.catalog.words import NAMES_REMEMBERED, singular, split_words, vocabulary, without_accents

# They carry grammar, or ask for an answer without saying about what.
FILLER = vocabulary(
    "a about above across after all along also among an and any are as at be been before being below between both but "
    "by can corresponding could did display do does each either every find for from get give had has have having he "
    "her his how i if in include including information into is it its least less list many me more most much my no "
    "not of on one only or other our over per please provide respective respectively return s same she should show so "
    "some such t tell than that the their them then there these they this those to two under us was we were what "
    "when where whether which while who whom whose why will with within without would you your"
)
_AMERICAN = (
    (re.compile(r"(lab|col|fav|behavi|neighb|flav|hon|harb|hum|od|vap|arm|rum|parl|endeav|sav)our"), r"\1or"),
    (re.compile(r"(cent|met|lit|theat|fib)re(s?)$"), r"\1er\2"),
    (re.compile(r"(?<=\w{3})([iy])s(e|es|ed|ing|er|ers|ation|ations)$"), r"\1z\2"),
    (re.compile(r"(licen|defen|offen)ce"), r"\1se"),
    (re.compile(r"(catalog|dialog|analog)ue"), r"\1"),
    (re.compile(r"(cancel|travel|label|model|fuel|total)l(?=ed|ing|er)"), r"\1"),
    (re.compile(r"(fulfil|enrol|instal)(?=ment|s?$)"), r"\1l"),
    (re.compile(r"programme(?=s?$)"), "program"),
    (re.compile("cheque"), "check"),
)
_SHORTEST_PART, _LONGEST_GLUED = 3, 40
_stemmer, _stemming = snowballstemmer.stemmer("english"), threading.Lock()


def words_of(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", without_accents(text))
    return [word for token in re.findall(r"[^\W_]+", text) for word in split_words(token)]


def telling_words(text: str) -> list[str]:
    return [word for word in words_of(text) if word not in FILLER and not word.isdigit()]


@lru_cache(maxsize=NAMES_REMEMBERED)
def plain(word: str) -> str:
    """Singular, with the British and American spellings made one. For comparing, not for showing."""
    for british, american in _AMERICAN:
        word = british.sub(american, word)
    return singular(word)


@lru_cache(maxsize=NAMES_REMEMBERED)
def stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(plain(word)))


def parts_of(word: str, known: Collection[str]) -> tuple[str, ...]:
    """`securitygroups` as the fewest other known words. Empty if it is not made of them."""
    if not 2 * _SHORTEST_PART <= len(word) <= _LONGEST_GLUED:
        return ()
    best: dict[int, tuple[str, ...]] = {0: ()}
    for end in range(_SHORTEST_PART, len(word) + 1):
        ways = [
            (*before, word[start:end])
            for start, before in best.items()
            if _SHORTEST_PART <= end - start < len(word) and singular(word[start:end]) in known
        ]
        if ways:
            best[end] = min(ways, key=len)
    return best.get(len(word), ())
