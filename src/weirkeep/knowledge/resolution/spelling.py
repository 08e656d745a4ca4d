"""How alike two words or values are, for many pairs at once."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA, JaroWinkler, Levenshtein

from weirkeep.knowledge.resolution.keys import sound
from weirkeep.knowledge.resolution.scales import Array, Value, Word


class Texts:
    """Distinct texts, which pairs refer to by position."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = np.array(texts, dtype=object)
        self.lengths = np.fromiter(map(len, texts), np.int32, len(texts))

    def measure(self, scorer: Callable[..., Any], left: Array, right: Array) -> Array:
        if not len(left):
            return np.zeros(0)
        found: Array = process.cpdist(self.texts[left].tolist(), self.texts[right].tolist(), scorer=scorer)
        return found

    def coded(self, key: Callable[[str], object]) -> Array:
        """Equal numbers for the texts whose keys are equal."""
        codes: dict[object, int] = {}
        return np.array([codes.setdefault(key(text), len(codes)) for text in self.texts], np.int32)

    def where(self, test: Callable[[str], object]) -> Array:
        return np.array([bool(test(text)) for text in self.texts], bool)


def once_each(judge: Callable[[Array, Array], Array], left: Array, right: Array) -> Array:
    """The level of each pair, judging each distinct pair once. Equal codes are at level 0."""
    levels = np.zeros(len(left), np.int8)
    unequal = np.flatnonzero(left != right)
    if len(unequal):
        pairs, back = np.unique(pair_codes(left[unequal], right[unequal]), return_inverse=True)
        levels[unequal] = judge(*pair_ends(pairs))[back]
    return levels


def pair_codes(left: Array, right: Array) -> Array:
    codes: Array = np.minimum(left, right).astype(np.int64) << 32 | np.maximum(left, right)
    return codes


def pair_ends(codes: Array) -> tuple[Array, Array]:
    return (codes >> 32).astype(np.int32), (codes & 0xFFFFFFFF).astype(np.int32)


def distinct(codes: Array) -> Array:
    """As `np.unique`, which is several times slower on whole numbers since it took to hashing."""
    codes = np.sort(codes)
    return codes[starts_of_runs(codes)]


def starts_of_runs(ordered: Array) -> Array:
    return np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1]))[: len(ordered)])


def places_in_runs(lengths: Array) -> Array:
    """`[2, 3]` gives `[0, 1, 0, 1, 2]`."""
    places: Array = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return places


class Words(Texts):
    def __init__(self, texts: Sequence[str]) -> None:
        super().__init__(texts)
        self.initials = self.coded(lambda word: word[:1])
        self._sounds = self.coded(sound)
        # One character of Chinese or Korean is a whole name, or another word.
        self.is_letter = self.where(lambda word: len(word) == 1 and word < "\u0900")

    def levels(self, left: Array, right: Array) -> Array:
        edits = self.measure(OSA.distance, left, right)
        closeness = self.measure(JaroWinkler.similarity, left, right)
        shorter = np.minimum(self.lengths[left], self.lengths[right])
        longer = np.maximum(self.lengths[left], self.lengths[right])
        same_sound = self._sounds[left] == self._sounds[right]
        alike = (closeness >= 0.88) | (edits * 3 <= longer) | (same_sound & (closeness >= 0.7))
        initial = (self.is_letter[left] | self.is_letter[right]) & (self.initials[left] == self.initials[right])
        return np.select(
            [initial, (edits == 1) & (longer > 3), alike & (shorter > 2)],
            [Word.INITIAL, Word.TYPO, Word.ALIKE],
            Word.DIFFERENT,
        )


class Values(Texts):
    def __init__(self, texts: Sequence[str]) -> None:
        super().__init__([text.replace(" ", "") for text in texts])
        self._spaced = Texts(texts)
        self._has_words = self._spaced.lengths > self.lengths

    def levels(self, left: Array, right: Array) -> Array:
        edits = self.measure(OSA.distance, left, right)
        longer = np.maximum(self.lengths[left], self.lengths[right])
        closeness = 1 - edits / longer
        worded = np.flatnonzero((closeness < 0.75) & (self._has_words[left] | self._has_words[right]))
        overlap = np.zeros(len(left))
        overlap[worded] = self._spaced.measure(fuzz.token_set_ratio, left[worded], right[worded])
        return np.select(
            [
                edits == 0,
                (edits == 1) & (longer > 3),
                (closeness >= 0.75) | (overlap >= 95),
                (closeness >= 0.6) | (overlap >= 70),
            ],
            [Value.SAME, Value.TYPO, Value.ALIKE, Value.PARTLY],
            Value.DIFFERENT,
        )


def shared_trigrams(texts: Texts, left: Array, right: Array) -> Array:
    """Dice's coefficient of the trigrams, or 0 where Levenshtein's distance shows at less cost that it is low."""
    shares = np.zeros(len(left))
    for at in np.flatnonzero(texts.measure(Levenshtein.normalized_similarity, left, right) >= 0.75):
        one, other = _trigrams(texts.texts[left[at]]), _trigrams(texts.texts[right[at]])
        shares[at] = 2 * len(one & other) / (len(one) + len(other))
    return shares


def _trigrams(text: str) -> set[str]:
    return {f" {text} "[at : at + 3] for at in range(len(text))}
