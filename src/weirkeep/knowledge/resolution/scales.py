"""The levels at which two values can agree, and how often each is seen until the data says otherwise."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

from numpy.typing import NDArray

Array = NDArray[Any]
MISSING = -1


class Word(IntEnum):
    SAME = 0
    NICKNAME = 1
    TYPO = 2
    ALIKE = 3
    ELSEWHERE = 4
    INITIAL = 5
    DIFFERENT = 6


class Org(IntEnum):
    SAME = 0
    TYPO = 1
    BRANCH = 2
    ACRONYM = 3
    CONTAINED = 4
    MOSTLY = 5
    PARTLY = 6
    NUMBERED = 7
    NAMESAKE = 8
    DIFFERENT = 9


class Value(IntEnum):
    SAME = 0
    TYPO = 1
    ALIKE = 2
    PARTLY = 3
    DIFFERENT = 4


class Level(NamedTuple):
    """`m` is its share among pairs that are one entity, and `u` among those that are not.

    The chance of a coincidence is the rarity of the values themselves, plus `u` times `blend`.
    """

    wording: str
    m: float
    u: float = 0
    blend: float = 1


@dataclass(frozen=True)
class Scale:
    """The first `agreeing` levels count as agreement, and those from `differing` on as disagreement."""

    levels: tuple[Level, ...]
    agreeing: int
    differing: int
    learned: bool = True
    # A level that says little, and yields to any other that two groups of records offer.
    vague: int | None = None


def _word_scale(*shares: float) -> Scale:
    levels = (
        ("same", 0.003, 0), ("nickname", 0.003, 0.3), ("one letter apart", 0.001, 0.3), ("alike", 0.005, 1),
        ("elsewhere in the name", 0.002, 0.3), ("same initial", 0.07, 0), ("different", 0.95, 1),
    )  # fmt: skip
    made = tuple(Level(wording, m, u, blend) for m, (wording, u, blend) in zip(shares, levels, strict=True))
    return Scale(made, agreeing=Word.ALIKE + 1, differing=Word.DIFFERENT, vague=Word.INITIAL)


GIVEN_NAME = _word_scale(0.7, 0.1, 0.07, 0.03, 0.02, 0.07, 0.01)
SURNAME = _word_scale(0.85, 0.002, 0.08, 0.03, 0.02, 0.008, 0.01)
MIDDLE_NAME = Scale((Level("same", 0.5, 0.02), Level("same initial", 0.46, 0.1), Level("different", 0.04, 0.88)), 2, 2)
GENERATION = Scale((Level("same", 0.998, 0.5), Level("different", 0.002, 0.5)), 1, 1, learned=False)
ORG_NAME = Scale(
    (
        Level("same", 0.7, blend=0),
        Level("spelled differently", 0.1, blend=0),
        Level("same but for a general word", 0.06, blend=0),
        Level("its initials", 0.01, blend=0),
        Level("one contains the other", 0.06, blend=0),
        Level("mostly the same words", 0.04, blend=0),
        Level("some words in common", 0.02, 0.05),
        Level("numbered differently", 0.001, 0.01),
        Level("named after the other", 0.001, 0.01),
        Level("different", 0.008, 0.9),
    ),
    agreeing=Org.CONTAINED + 1,
    differing=Org.PARTLY,
)
LEGAL_FORM = Scale((Level("same", 0.8, 0.6), Level("different", 0.2, 0.4)), 1, 1, learned=False)
NEIGHBOUR = Scale((Level("shared", 0.5, 0.002),), 1, 1, learned=False)


def _value_scale(*shares: float) -> Scale:
    levels = (("same", 0.01, 0), ("one character apart", 0.004, 1), ("alike", 0.008, 1), ("partly alike", 0.05, 1))
    made = (Level(w, m, u, blend) for m, (w, u, blend) in zip(shares, (*levels, ("different", 0.9, 1)), strict=True))
    return Scale(tuple(made), agreeing=Value.ALIKE + 1, differing=Value.DIFFERENT)


PERSON_VALUE = _value_scale(0.76, 0.06, 0.04, 0.04, 0.1)
# An organisation has many addresses and telephones.
ORG_VALUE = _value_scale(0.55, 0.05, 0.05, 0.05, 0.3)
