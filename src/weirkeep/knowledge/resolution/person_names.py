"""The parts of a person's name."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from weirkeep.knowledge.resolution.cleaning import is_placeholder, words

_TITLES = frozenset(
    """mr mrs ms miss mx dr doctor prof professor sir dame lord lady rev revd reverend fr hon honorable honourable rt
    sen senator rep gov capt captain col lt sgt maj mme mlle herr frau the""".split()  # noqa: SIM905
)
_LETTERS_AFTER = frozenset("phd md esq esquire dds dmd dvm cpa jd mba rn obe mbe cbe qc kc mp ret".split())  # noqa: SIM905
_GENERATIONS = {"jr": "2", "jnr": "2", "junior": "2", "ii": "2", "sr": "1", "snr": "1", "iii": "3", "iv": "4"}
_PARTICLES = frozenset("of van von der den de del della di da du la le mc mac o st al el bin ibn ter".split())  # noqa: SIM905
_JOINED = frozenset({"mc", "mac"})
_ORDINAL = re.compile(r"(\d+)(?:st|nd|rd|th)")
_DOTTED_DEGREE = re.compile(r"\b(?:ph\.\s?d|(?<=,\s)m\.d|(?<=,\s)j\.d)\b\.?", re.IGNORECASE)
_ASIDE = re.compile(r"\([^()]*\)")


class PersonName(NamedTuple):
    """`words` run from the given name to the surname."""

    words: tuple[str, ...]
    generation: str = ""

    @property
    def text(self) -> str:
        return " ".join(self.words)


@lru_cache(maxsize=20_000)
def parse_person(name: str) -> PersonName:
    if is_placeholder(name):
        return PersonName(())
    name = _DOTTED_DEGREE.sub("", name[:300])
    parts = [words(part) for part in (_ASIDE.sub(" ", name).strip() or name).split(",")]
    generation = ""
    for index, part in enumerate(parts):
        for word in part[0 if index else 1 :]:
            if found := _generation(word):
                generation = found
                part.remove(word)
        while len(part) > (0 if index else 2) and part[-1] in _LETTERS_AFTER:
            part.pop()
    parts = [part for part in parts if part]
    if len(parts) > 1 and _is_surname_first(parts):
        parts = [*parts[1:], parts[0]]
    return PersonName(_without_titles([word for part in parts for word in part]), generation)


def _generation(word: str) -> str:
    ordinal = _ORDINAL.fullmatch(word)
    return ordinal[1] if ordinal else _GENERATIONS.get(word, "")


def _is_surname_first(parts: list[list[str]]) -> bool:
    """`Smith, John` and `Garcia Lopez, Maria`, but not `John Smith, Earl of Ely`."""
    before = [word for word in parts[0] if word not in _PARTICLES and word not in _TITLES]
    return len(before) < 2 or (not is_given_name(before[0]) and "of" not in parts[1])


def _without_titles(found: list[str]) -> tuple[str, ...]:
    while found and found[0] in _TITLES:
        found = found[1:]
    kept: list[str] = []
    for index, word in enumerate(found):
        if kept and kept[-1] in _JOINED and index > 1:
            kept[-1] += word
        elif word in _JOINED or word not in _PARTICLES or len(word) == 1 or index in (0, len(found) - 1):
            kept.append(word)
    return tuple(kept)


@cache
def _formal_names() -> dict[str, frozenset[str]]:
    from nicknames import NickNamer

    formal: dict[str, set[str]] = {}
    for name, nicknames in NickNamer().nickname_lookup.items():
        for form in (name, *nicknames):
            formal.setdefault(form, set()).add(name)
    return {form: frozenset(names) for form, names in formal.items()}


def formal_names(word: str) -> frozenset[str]:
    """The given names that this one is, or is short for."""
    return _formal_names().get(word, frozenset())


def is_given_name(word: str) -> bool:
    return word in _formal_names()
