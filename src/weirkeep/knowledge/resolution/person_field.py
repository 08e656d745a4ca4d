"""Two people's names, compared part by part."""

import re
from collections.abc import Hashable, Iterable

import numpy as np

from weirkeep.knowledge.resolution.common_names import COMMON_SURNAMES
from weirkeep.knowledge.resolution.fields import UNSEEN_NAMES, Comparison, NameField, Part
from weirkeep.knowledge.resolution.person_names import formal_names, is_given_name
from weirkeep.knowledge.resolution.scales import GENERATION, GIVEN_NAME, MIDDLE_NAME, MISSING, SURNAME, Array, Word
from weirkeep.knowledge.resolution.spelling import Words, once_each

_SAME_INITIAL = 0.07
# How well each level supports one way of lining two names up.
_FIT = np.array([4, 3, 3, 2, 0, 1, 0])


class PersonField(NameField):
    parts = (
        Part("given", "Given name", GIVEN_NAME),
        Part("surname", "Surname", SURNAME),
        Part("middle", "Middle name", MIDDLE_NAME),
        Part("generation", "Generation", GENERATION),
    )

    def __init__(self, held: Iterable[tuple[int, Hashable]]) -> None:
        super().__init__(held)
        self._spelling = Words(self.vocabulary)
        self._is_given = self._spelling.where(is_given_name)
        common = self._spelling.where(COMMON_SURNAMES.__contains__)
        self._guesses = np.select([self._is_given, common], [0.012, 0.008], 0.001)
        self.first = self.words[:, 0]
        self.last = self.words[np.arange(len(self.words)), self.sizes - 1]
        self._middle = np.where(self.sizes > 2, self.words[:, min(1, self.words.shape[1] - 1)], MISSING)
        self._generation = np.array([int(name.generation[:4] or MISSING) for name in self.values], np.int32)

    def shown(self, part: int, code: int) -> str:
        name = self.values[code]
        return str(name.generation if self.parts[part].scale is GENERATION else name.text)

    def compare(self, left: Array, right: Array) -> list[Comparison]:
        # The longer name goes left, so that the result does not depend on which came first.
        turn = (self.sizes[left] < self.sizes[right]) | ((self.sizes[left] == self.sizes[right]) & (left > right))
        left, right = np.where(turn, right, left), np.where(turn, left, right)
        ours, theirs = (self.first[left], self.last[left]), (self.first[right], self.last[right])
        both_ways = self._levels(np.concatenate(ours * 2), np.concatenate((*theirs, *theirs[::-1])))
        straight, crossed = both_ways.reshape(2, 2, -1)
        swapped = _FIT[crossed[0]] + _FIT[crossed[1]] > _FIT[straight[0]] + _FIT[straight[1]] + 1
        # A name of one word is a surname, unless it is more like the other's given name.
        alone = self.sizes[right] == 1
        as_given = np.where(self.sizes[left] == 1, self._is_given[theirs[0]], _FIT[straight[0]] > _FIT[straight[1]])
        found = []
        for end, absent in enumerate((alone & ~as_given, alone & as_given)):
            levels = np.where(swapped, crossed[end], straight[end])
            one, other = ours[end], np.where(swapped, theirs[1 - end], theirs[end])
            found.append(self._weighed(np.where(absent, MISSING, levels), one, other, left, right))
        placed = (found[0].levels != Word.ELSEWHERE) & (found[1].levels != Word.ELSEWHERE)
        return [*found, self._middles(left, right, placed), self._generations(left, right)]

    def _weighed(self, levels: Array, one: Array, other: Array, left: Array, right: Array) -> Comparison:
        chances = np.maximum(self._chances(one), self._chances(other))
        for word, name in ((one, right), (other, left)):
            at = np.flatnonzero((levels == Word.DIFFERENT) & (self.sizes[name] > 2) & ~self._spelling.is_letter[word])
            inner = np.arange(1, self.words.shape[1]) < self.sizes[name[at], None] - 1
            at = at[((self.words[name[at], 1:] == word[at, None]) & inner).any(axis=1)]
            levels[at], chances[at] = Word.ELSEWHERE, self._chances(word[at])
        chances[levels == Word.INITIAL] = _SAME_INITIAL
        return Comparison(levels, np.where(levels == Word.DIFFERENT, 0, chances))

    def _middles(self, left: Array, right: Array, comparable: Array) -> Comparison:
        levels = np.full(len(left), MISSING, np.int8)
        at = np.flatnonzero(comparable & (self.sizes[right] > 2))
        one, other = self._middle[left[at]], self._middle[right[at]]
        found = self._levels(one, other)
        anywhere = (self.words[left[at]] == other[:, None]) | (self.words[right[at]] == one[:, None])
        levels[at] = np.select([found == Word.INITIAL, (found < Word.INITIAL) | anywhere.any(axis=1)], [1, 0], 2)
        return Comparison(levels, np.zeros(len(left)))

    def _generations(self, left: Array, right: Array) -> Comparison:
        one, other = self._generation[left], self._generation[right]
        return Comparison(np.where(np.minimum(one, other) == MISSING, MISSING, one != other), np.zeros(len(left)))

    def _levels(self, left: Array, right: Array) -> Array:
        levels = once_each(self._judge, left, right)
        levels[(levels == Word.SAME) & self._spelling.is_letter[left]] = Word.INITIAL
        return levels

    def _judge(self, left: Array, right: Array) -> Array:
        levels = self._spelling.levels(left, right)
        known = np.flatnonzero(self._is_given[left] & self._is_given[right] & (levels != Word.INITIAL))
        texts = self._spelling.texts
        for at, one, other in zip(known.tolist(), texts[left[known]], texts[right[known]], strict=True):
            ours, theirs = formal_names(one), formal_names(other)
            close = levels[at] != Word.DIFFERENT
            if one in theirs or other in ours or (ours & theirs and (close or one[:2] == other[:2])):
                levels[at] = Word.NICKNAME
            elif close:
                # John and Joan are two names, not a slip of the hand.
                levels[at] = Word.TYPO if _respelled(one) == _respelled(other) else Word.DIFFERENT
        return levels

    def _chances(self, words: Array) -> Array:
        chances: Array = (self.others(words) + UNSEEN_NAMES * self._guesses[words]) / (self.total + UNSEEN_NAMES)
        return chances


def _respelled(name: str) -> str:
    """The same for Brian and Bryan, or Philip and Phillip."""
    plain = name.replace("ph", "f").removesuffix("h").translate(str.maketrans("ycvz", "ikfs"))
    return re.sub(r"(.)\1", r"\1", plain)
