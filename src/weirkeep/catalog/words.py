"""Names of tables and columns as words, however they are spelt."""

import re
import unicodedata
from functools import lru_cache

# A warehouse repeats a few thousand names, and a long-running process must not remember every name it ever saw.
NAMES_REMEMBERED = 1 << 16

_WORD = re.compile(r"\d+|[A-Z]+s?(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+")
_ANY_CASE_WORD = re.compile(r"\d+|[^\W\d_]+")
_GLUED_ENDING = re.compile(
    r"(.{2,}?)(timestamp|datetime|date|time|key|id|name|code|type|price|cost|amount|quantity|qty|total)"
)
_ONLY_LOOKS_GLUED = re.compile(
    r"update|(candi|man|vali|consoli|liqui|accommo)date|(life|over|run|up|down|air|part|full|real|mari|lead)time"
    r"|(mon|tur|hoc|joc|whis|don)key|.*(paid|valid)|(flu|liqu|hybr|andro|vo|gr|ac|sol|hum|rap|cov|medica)id"
)
_LONGEST_GLUED_WORD = 40


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


def without_accents(text: str) -> str:
    """Left decomposed, so a Korean syllable is its letters."""
    return text if text.isascii() else re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))


@lru_cache(maxsize=NAMES_REMEMBERED)
def split_words(name: str) -> tuple[str, ...]:
    """`ETLLoadID`, `etl_load_id` and `ETL Load ID` are all `("etl", "load", "id")`."""
    folded = name.lower()
    if name == folded or name.isupper():
        return tuple(_ANY_CASE_WORD.findall(folded))
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=NAMES_REMEMBERED)
def unglue(word: str, known: frozenset[str] = frozenset()) -> tuple[str, ...]:
    """Parts a word such as `lastmodifieddate` or `custkey`, which engines that fold case leave behind."""
    if len(word) > _LONGEST_GLUED_WORD:
        return (word,)
    if parts := _made_of(word, known):
        return parts
    glued = _GLUED_ENDING.fullmatch(word)
    if not glued or _ONLY_LOOKS_GLUED.fullmatch(word):
        return (word,)
    return (*unglue(glued[1], known), glued[2])


def _made_of(word: str, known: frozenset[str]) -> tuple[str, ...]:
    if word in known:
        return (word,)
    for cut in range(len(word) - 2, 1, -1):
        if word[:cut] in known and (rest := _made_of(word[cut:], known)):
            return (word[:cut], *rest)
    return ()


@lru_cache(maxsize=NAMES_REMEMBERED)
def singular(word: str) -> str:
    """Good enough to match `categories` with `category_id`; not a dictionary."""
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "tus", "pus", "nus", "sis", "series")):
        return word
    if word.endswith("ies") and word not in ("movies", "cookies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "tuses", "puses", "nuses", "xes", "ches", "shes")):
        return word[:-2]
    return word[:-1]
