"""A field is one thing that records are compared on, with its distinct values and how many entities hold each."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from weirkeep.knowledge.resolution.scales import MISSING, NEIGHBOUR, Array, Scale, Value
from weirkeep.knowledge.resolution.spelling import Values, distinct, once_each, pair_ends

# Few records say little about what is rare, so counts are padded as if there were this many more entities.
UNSEEN_NAMES = 300
_UNSEEN_VALUES = 10
_MOST_NAME_WORDS = 8


class Part(NamedTuple):
    """One line of evidence. A name gives several."""

    key: str
    label: str
    scale: Scale


class Comparison(NamedTuple):
    levels: Array
    # How likely another entity is to hold what the two have in common.
    chances: Array


class Field(ABC):
    """Record `holders[i]` has the value `values[codes[i]]`. `vocabulary` lists what is counted for its rarity."""

    family: str
    parts: tuple[Part, ...]
    vocabulary: Sequence[str]
    counts: Array
    total: int

    def __init__(self, held: Iterable[tuple[int, Hashable]]) -> None:
        known: dict[Hashable, int] = {}
        coded = [(record, known.setdefault(value, len(known))) for record, value in held]
        self.holders, self.codes = np.array(coded, np.int32).reshape(-1, 2).T
        self.values: list[Any] = list(known)

    @abstractmethod
    def compare(self, left: Array, right: Array) -> list[Comparison]:
        """One comparison for each part, of these pairs of codes."""

    def shown(self, part: int, code: int) -> str:
        return str(self.values[code])

    def count(self, entities: Array) -> None:
        """Counts the vocabulary, given each record's entity."""
        owners, held = self._terms_held(entities[self.holders])
        self.counts = np.bincount(
            pair_ends(distinct(owners.astype(np.int64) << 32 | held))[1], minlength=len(self.vocabulary)
        )
        self.total = len(distinct(owners))

    def others(self, held: Array) -> Array:
        """How many entities hold each term, besides the one in question."""
        found: Array = np.maximum(self.counts[held] - 1, 0)
        return found

    def _terms_held(self, owners: Array) -> tuple[Array, Array]:
        return owners, self.codes


class NameField(Field):
    """`words` has a row of positions in the vocabulary for each name, padded with MISSING."""

    family = "word"

    def __init__(self, held: Iterable[tuple[int, Hashable]]) -> None:
        super().__init__(held)
        known: dict[str, int] = {}
        rows = [[known.setdefault(word, len(known)) for word in _ends_of(name.words)] for name in self.values]
        self.vocabulary = list(known)
        self.sizes = np.array([len(row) for row in rows], np.int32)
        width = int(self.sizes.max(initial=1))
        self.words = np.array([row + [MISSING] * (width - len(row)) for row in rows], np.int32).reshape(-1, width)

    def shown(self, part: int, code: int) -> str:
        return str(self.values[code].text)

    def _terms_held(self, owners: Array) -> tuple[Array, Array]:
        words = self.words[self.codes]
        return np.repeat(owners, self.sizes[self.codes]), words[words != MISSING]


def _ends_of(words: tuple[str, ...]) -> tuple[str, ...]:
    return words if len(words) <= _MOST_NAME_WORDS else (*words[: _MOST_NAME_WORDS - 2], *words[-2:])


class ValueField(Field):
    def __init__(self, column: str, held: Iterable[tuple[int, str]], scale: Scale, *, exact: bool = False) -> None:
        super().__init__(held)
        self.family = f"={column}"
        self.parts = (Part(self.family, column, scale),)
        self.vocabulary = self.values
        self._exact = exact
        self._texts = Values(self.values)
        self._guesses = np.array([_guessed_chance(value) for value in self.values])

    def compare(self, left: Array, right: Array) -> list[Comparison]:
        levels = once_each(self._texts.levels, left, right)
        if self._exact:
            levels[levels > Value.TYPO] = Value.DIFFERENT
        chances = np.maximum(self._chances(left), self._chances(right))
        return [Comparison(levels, np.where(levels <= Value.ALIKE, chances, 0))]

    def _chances(self, codes: Array) -> Array:
        # In a large file, even a value that nobody else holds could have been drawn twice.
        unseen = _UNSEEN_VALUES * self._guesses[codes] + 0.3 * self.total / (self.total + 100) + 1e-4
        chances: Array = (self.others(codes) + unseen) / (self.total + _UNSEEN_VALUES)
        return chances


class NeighbourField(ValueField):
    """Sharing a neighbour counts for a match. Having others counts for nothing."""

    def __init__(self, held: Iterable[tuple[int, str]]) -> None:
        super().__init__("", held, NEIGHBOUR)
        self.family = "neighbour"
        self.parts = (Part(self.family, "Neighbour", NEIGHBOUR),)
        self._guesses = np.full(len(self.values), 0.02)

    def compare(self, left: Array, right: Array) -> list[Comparison]:
        return [Comparison(np.where(left == right, Value.SAME, MISSING), np.minimum(self._chances(left), 0.45))]


def _guessed_chance(value: str) -> float:
    """From its form alone: a word may be a sex or a country, while digits and phrases are specific."""
    if value.isalpha():
        return 0.25
    digits = sum(map(str.isdigit, value))
    return float(2 ** -min(16, 1.8 * digits + 0.35 * (len(value) - digits)))
