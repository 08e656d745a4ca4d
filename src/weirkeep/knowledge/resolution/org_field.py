"""Two organisations' names, compared word by word."""

from collections.abc import Hashable, Iterable

import numpy as np
from rapidfuzz.distance import OSA, Prefix

from weirkeep.knowledge.resolution.fields import UNSEEN_NAMES, Comparison, NameField, Part
from weirkeep.knowledge.resolution.org_names import GENERAL_WORDS, LOCAL_WORDS, OFFSHOOT_WORDS, is_number
from weirkeep.knowledge.resolution.scales import LEGAL_FORM, MISSING, ORG_NAME, Array, Org, Word
from weirkeep.knowledge.resolution.spelling import Texts, Words, shared_trigrams

# For each level, how many other entities in a collection come that close to a name even if its words are rare.
_COINCIDENCES = np.array([0.003, 0.002, 0.006, 0.05, 0.05, 0.3, 0, 0, 0, 0])
_LOCAL_COINCIDENCES = 0.1


class OrgField(NameField):
    parts = (Part("name", "Name", ORG_NAME), Part("legal form", "Legal form", LEGAL_FORM))

    def __init__(self, held: Iterable[tuple[int, Hashable]]) -> None:
        super().__init__(held)
        self._spelling = Words(self.vocabulary)
        self._general = self._spelling.where(GENERAL_WORDS.__contains__)
        self._of_offshoots = self._spelling.where(OFFSHOOT_WORDS.__contains__)
        self._numbers = self._spelling.where(is_number)
        self._squashed = Texts(["".join(name.words) for name in self.values])
        known = {"": 0}

        def coded(texts: Iterable[str]) -> Array:
            return np.array([known.setdefault(text, len(known)) for text in texts], np.int32)

        self._whole = coded(self._squashed.texts)
        self._acronyms = np.array([coded(name.acronyms[at] for name in self.values) for at in (0, 1)])
        self._offshoot = coded(name.offshoot for name in self.values)
        self._local = np.array([not LOCAL_WORDS.isdisjoint(name.words) for name in self.values], bool)
        self._form = coded(name.legal_form for name in self.values)

    def shown(self, part: int, code: int) -> str:
        name = self.values[code]
        return str(name.legal_form if part else name.text)

    def compare(self, left: Array, right: Array) -> list[Comparison]:
        left, right = np.minimum(left, right), np.maximum(left, right)
        ours, theirs = self.words[left], self.words[right]
        equal = (ours[:, :, None] == theirs[:, None, :]) & (ours != MISSING)[:, :, None]
        # The words of each name that the other lacks.
        spare = (ours != MISSING) & ~equal.any(axis=2), (theirs != MISSING) & ~equal.any(axis=1)
        doubt = self._pair_misspellings(ours, theirs, spare)
        levels = self._levels(left, right, spare, doubt > 0)
        common = (ours != MISSING) & ~spare[0], (theirs != MISSING) & ~spare[1]
        shares = np.maximum(self._share(ours, common[0]), self._share(theirs, common[1]))
        shares = np.where(common[0].any(axis=1), shares, 0)
        # Of the names with these words in them, few have no others, and fewer are one word alone.
        shares *= np.where(levels > Org.BRANCH, 1, np.where(common[0].sum(axis=1) == 1, 0.01, 0.4))
        coincidences = _COINCIDENCES[levels] + _LOCAL_COINCIDENCES * (self._local[left] & self._local[right])
        padded = self.total + UNSEEN_NAMES
        chances = (shares + coincidences / padded) * np.where(levels == Org.TYPO, np.maximum(doubt, 1), 1)
        forms = self._form[left], self._form[right]
        return [
            Comparison(levels, np.where(levels >= Org.PARTLY, 0, chances)),
            Comparison(np.where(np.minimum(*forms) == 0, MISSING, forms[0] != forms[1]), np.zeros(len(left))),
        ]

    def _pair_misspellings(self, ours: Array, theirs: Array, spare: tuple[Array, Array]) -> Array:
        """Takes them out of `spare`. Above 1 where both spellings are words that other names use."""
        doubt = np.zeros(len(ours))
        rows, here, there = np.nonzero(spare[0][:, :, None] & spare[1][:, None, :])
        near = np.abs(here - there) <= 1
        rows, here, there = rows[near], here[near], there[near]
        one, other = ours[rows, here], theirs[rows, there]
        words = self._spelling
        shorter = np.minimum(words.lengths[one], words.lengths[other])
        longer = np.maximum(words.lengths[one], words.lengths[other])
        levels = words.levels(one, other)
        slip = (levels == Word.TYPO) & (longer > 3)
        alike = np.flatnonzero((levels == Word.ALIKE) & (shorter > 7))
        slip[alike] = words.measure(OSA.distance, one[alike], other[alike]) <= 2
        # `Ind` for `Industries`, but never in the first word, which is the distinctive one.
        cut = np.flatnonzero((words.initials[one] == words.initials[other]) & (shorter > 2) & (here * there > 0))
        slip[cut] |= words.measure(Prefix.similarity, one[cut], other[cut]) == shorter[cut]
        slip &= ~self._numbers[one] & ~self._numbers[other]
        spare[0][rows[slip], here[slip]] = spare[1][rows[slip], there[slip]] = False
        established = np.minimum(self.others(one), self.others(other)) * ((here == 0) | (there == 0))
        np.maximum.at(doubt, rows[slip], 1 + 2 * established[slip])
        return doubt

    def _levels(self, left: Array, right: Array, spare: tuple[Array, Array], misspelled: Array) -> Array:
        sides = (self.words[left], spare[0]), (self.words[right], spare[1])
        extra = np.array([mask.any(axis=1) for mask in spare])
        specific = [(mask & ~self._general[words]).any(axis=1) for words, mask in sides]
        numbered = np.array([(mask & self._numbers[words]).any(axis=1) for words, mask in sides])
        own = [(mask & ~self._of_offshoots[words] & ~self._general[words]).any(axis=1) for words, mask in sides]
        in_common = [(words != MISSING) & ~mask & ~self._general[words] for words, mask in sides]
        related = in_common[0].any(axis=1)
        overlap = np.minimum(*(self._weight_shared(words, mask) for words, mask in sides))
        whole = self._whole[left], self._whole[right]
        # A slip that also moved a space.
        run_on = np.flatnonzero((spare[0].sum(axis=1) + spare[1].sum(axis=1) > 2) & (self._squashed.lengths[left] > 8))
        run_on = run_on[self._squashed.measure(OSA.distance, left[run_on], right[run_on]) == 1]
        misspelled_whole = misspelled & ~extra[0] & ~extra[1]
        misspelled_whole[run_on] |= (extra[0] & extra[1] & ~(numbered[0] & numbered[1]))[run_on]
        apart = self._offshoot[left] != self._offshoot[right]
        conditions = {
            Org.SAME: (whole[0] == whole[1]) | ~(extra[0] | extra[1] | misspelled),
            Org.TYPO: misspelled_whole,
            Org.NAMESAKE: apart & related & ~own[0] & ~own[1],
            Org.ACRONYM: ((self._acronyms[:, left] == whole[1]) | (self._acronyms[:, right] == whole[0])).any(axis=0),
            Org.DIFFERENT: apart & ~related,
            Org.NUMBERED: related & numbered[0] & numbered[1],
            Org.BRANCH: related & ~(specific[0] | specific[1]) & ~(extra[0] & extra[1]),
            Org.CONTAINED: ~apart & related & ~(specific[0] & specific[1]),
            Org.MOSTLY: ~apart & ((overlap >= 0.6) | (shared_trigrams(self._squashed, left, right) >= 0.8)),
            Org.PARTLY: related,
        }
        return np.select(list(conditions.values()), list(conditions), Org.DIFFERENT)

    def _frequencies(self, words: Array) -> Array:
        guesses = np.where(self._general[words], 0.02, 0)
        found: Array = (self.others(words) + UNSEEN_NAMES * guesses) / (self.total + UNSEEN_NAMES)
        return found

    def _share(self, words: Array, chosen: Array) -> Array:
        """The share of entities expected to have all the chosen words."""
        found: Array = np.where(chosen, self._frequencies(words), 1).prod(axis=1)
        return found

    def _weight_shared(self, words: Array, spare: Array) -> Array:
        weights = -np.log(self._frequencies(words) + 1 / (self.total + UNSEEN_NAMES)) * (words != MISSING) + 1e-9
        found: Array = 1 - (weights * spare).sum(axis=1) / weights.sum(axis=1)
        return found
