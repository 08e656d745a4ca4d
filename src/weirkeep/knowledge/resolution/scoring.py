"""The weight of evidence that two groups of records are one entity, after Fellegi and Sunter.

Each part weighs log2(m / u) bits, where m is how often matches agree that well and u how often others do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import inf, log2

import numpy as np

from weirkeep.knowledge.resolution.fields import UNSEEN_NAMES, Comparison, Field
from weirkeep.knowledge.resolution.groups import Groups, ValuePairs
from weirkeep.knowledge.resolution.scales import GENERATION, LEGAL_FORM, MISSING, SURNAME, Array, Word
from weirkeep.knowledge.resolution.spelling import starts_of_runs
from weirkeep.knowledge.resolution.weights import KindWeights

# Until the data says otherwise, those who share one attribute often share the next, as a household does.
USUALLY_FOLLOWS = 0.3
# The log odds that are left to two records whose names differ.
NAMES_DIFFER = -3
# Relatives seldom share a given name. Where that agrees, a surname and an address add up to this much to each other.
_SURNAME_ADDS = 4
# Columns that go together also change together, as in a move, so each but the first costs no more than this.
_MOVES_WITH = -1.2
# However rare a name seems, alone it reaches only these log odds, which one contradiction brings to review.
_NAME_ALONE = 6
_PAIRS_AT_ONCE = 40_000
# Below 1, so that one odd record in a group cannot speak for all of it.
_POOLING = 0.5


def probability(bits: Array) -> Array:
    found: Array = 1 / (1 + np.exp2(-np.clip(bits, -100, 100)))
    return found


def bits_of(chance: float) -> float:
    return log2(chance / (1 - chance)) if chance < 1 else inf


@dataclass(frozen=True)
class Scores:
    """A row for each part and a column for each pair. `codes` holds the two values that weighed most."""

    levels: Array
    bits: Array
    codes: Array
    prior: Array
    total: Array

    @classmethod
    def joined(cls, batches: Sequence["Scores"]) -> "Scores":
        return cls(
            np.concatenate([batch.levels for batch in batches], axis=1),
            np.concatenate([batch.bits for batch in batches], axis=1),
            np.concatenate([batch.codes for batch in batches], axis=1),
            np.concatenate([batch.prior for batch in batches]),
            np.concatenate([batch.total for batch in batches]),
        )


class Scorer:
    """Where few records stand alone, one that has joined no group is likelier to belong to one, by `stray_bits`."""

    def __init__(self, fields: list[Field], weights: KindWeights, stray_bits: float = 0) -> None:
        self.fields, self.weights, self._stray_bits = fields, weights, stray_bits
        self.parts = [part for field in fields for part in field.parts]
        self.name_parts = len(fields[0].parts)
        self.prior = log2(weights.duplicates / (fields[0].total + UNSEEN_NAMES))
        self._m, self._u = [], []
        for part in self.parts:
            levels = part.scale.levels
            self._m.append(np.array(weights.m.get(part.key) or [level.m for level in levels]))
            u = weights.u.get(part.key) or [level.u for level in levels]
            self._u.append(np.array(u) * [level.blend for level in levels])
        self._agreeing = np.array([[part.scale.agreeing] for part in self.parts])
        self._is_surname = np.array([part.scale is SURNAME for part in self.parts])
        values = combinations(range(self.name_parts, len(self.parts)), 2)
        self._moving_together = [(a, b) for a, b in values if self._is_implied(a, b) or self._is_implied(b, a)]
        self._ceilings = np.array(
            [[self._ceiling(a, b) for b in range(len(self.parts))] for a in range(len(self.parts))]
        )

    def totals(self, groups: Groups, left: Array, right: Array) -> Array:
        return np.concatenate([scores.total for scores in self.in_batches(groups, left, right)])

    def scores(self, groups: Groups, left: Array, right: Array) -> Scores:
        return Scores.joined(list(self.in_batches(groups, left, right)))

    def in_batches(self, groups: Groups, left: Array, right: Array) -> Iterator[Scores]:
        work = np.cumsum(np.minimum(groups.sizes[left], 4) * np.minimum(groups.sizes[right], 4)) // _PAIRS_AT_ONCE
        for batch in np.split(np.arange(len(left)), starts_of_runs(work)[1:]):
            yield self._score(groups, left[batch], right[batch])

    def _score(self, groups: Groups, left: Array, right: Array) -> Scores:
        shape = len(self.parts), len(left)
        levels, bits, codes = np.full(shape, MISSING, np.int8), np.zeros(shape), np.zeros((*shape, 2), np.int32)
        for part, pairs, comparison in self.comparisons(groups, left, right):
            present = np.flatnonzero(comparison.levels != MISSING)
            if len(present):
                found = Comparison(comparison.levels[present], comparison.chances[present])
                pooled, best = self._pooled(part, found, pairs.pair[present], pairs.records[present])
                best = present[best]
                at = pairs.pair[best]
                levels[part, at], bits[part, at] = comparison.levels[best], pooled
                codes[part, at, 0], codes[part, at, 1] = pairs.left[best], pairs.right[best]
        bits = self.discounted(levels, bits)
        prior = self.prior + self._stray_bits / np.sqrt(
            np.maximum(np.minimum(groups.sizes[left], groups.sizes[right]), 1)
        )
        return Scores(levels, bits, codes, prior, self.total(levels, bits, prior))

    def comparisons(self, groups: Groups, left: Array, right: Array) -> Iterator[tuple[int, ValuePairs, Comparison]]:
        part = 0
        for field, profile in zip(self.fields, groups.profiles, strict=True):
            pairs = profile.value_pairs(left, right)
            if len(pairs.pair):
                for offset, comparison in enumerate(field.compare(pairs.left, pairs.right)):
                    yield part + offset, pairs, comparison
            part += len(field.parts)

    def weigh(self, part: int, comparison: Comparison) -> Array:
        levels = comparison.levels
        bits = np.log2(self._m[part][levels] / np.minimum(comparison.chances + self._u[part][levels] + 1e-12, 1))
        # Agreement never counts against a match, nor disagreement for one.
        scale = self.parts[part].scale
        bits = np.where(levels < scale.differing, bits, np.minimum(bits, 0))
        return np.where(levels == MISSING, 0, np.where(levels == 0, np.maximum(bits, 0), bits))

    def discounted(self, levels: Array, bits: Array) -> Array:
        """Where agreement on one part tends to come with agreement on a weightier one, only what it adds counts."""
        found: Array = bits.copy()
        leading = np.where((levels != MISSING) & (levels < self._agreeing), bits, 0)
        adds = _SURNAME_ADDS - log2(1 + 2 * self.weights.relatives)
        eased = max(adds, 0) * ((levels[0] == Word.SAME) | (levels[0] == Word.NICKNAME))
        for part, ceilings in enumerate(self._ceilings):
            at, others = np.flatnonzero(leading[part] > 0), np.flatnonzero(ceilings < inf)[:, None]
            # Of two that weigh the same, the first leads.
            led = bits[others, at] + (others < part) * 1e-5 <= leading[part, at]
            least = (self._is_surname[others] | self._is_surname[part]) * eased[at]
            ceiling = np.where(led, np.maximum(ceilings[others], least), inf)
            found[others, at] = np.minimum(found[others, at], ceiling)
        for one, other in self._moving_together:
            milder = np.where(bits[one] > bits[other], one, other)
            at = np.flatnonzero((bits[one] < 0) & (bits[other] < 0))
            found[milder[at], at] = np.maximum(found[milder[at], at], _MOVES_WITH)
        names, most = found[: self.name_parts], _NAME_ALONE - self.prior
        # A registered name is meant to be unique, unlike a person's or a shop's.
        registered = (levels[1] != MISSING) & (self.parts[1].scale is LEGAL_FORM)
        names *= np.where(self.rests_on_name(found) & ~registered, most / np.maximum(names.sum(axis=0), most), 1)
        return found

    def rests_on_name(self, bits: Array) -> Array:
        """Whether nothing else weighs as much as a bit in favour."""
        return np.asarray((bits[self.name_parts :] < 1).all(axis=0))

    def total(self, levels: Array, bits: Array, prior: Array | float) -> Array:
        total: Array = prior + bits.sum(axis=0)
        np.minimum(total, NAMES_DIFFER, out=total, where=self._names_differ(levels))
        return total

    def _names_differ(self, levels: Array) -> Array:
        """Relatives, and firms in one building, share all but a name. So no amount of the rest makes them one."""
        if self.weights.given_names_vary:
            return np.zeros(levels.shape[1], bool)
        differ: Array = levels[0] >= self.parts[0].scale.differing
        for part, found in zip(self.parts, levels, strict=True):
            if part.scale is GENERATION:
                differ |= found >= GENERATION.differing
        return differ

    def _pooled(self, part: int, comparison: Comparison, pair: Array, records: Array) -> tuple[Array, Array]:
        """The mean weight over each pair's values, and the position of the one that gave most."""
        bits = self.weigh(part, comparison)
        starts = starts_of_runs(pair)
        if len(starts) == len(pair):
            return bits, starts
        shares = records * np.where(comparison.levels == self.parts[part].scale.vague, 1e-6, 1)
        given = shares * np.exp2(bits * _POOLING)
        most = np.repeat(np.maximum.reduceat(given, starts), np.diff(starts, append=len(pair)))
        best = np.flatnonzero(given == most)
        pooled = np.log2(np.add.reduceat(given, starts) / np.add.reduceat(shares, starts)) / _POOLING
        return pooled, best[starts_of_runs(pair[best])]

    def _is_implied(self, leader: int, part: int) -> bool:
        key = self.parts[part].key
        follows = self.weights.follows.get(self.parts[leader].key, {}).get(key, 0)
        return follows > max(0.5, 3 * self.weights.u.get(key, [1])[0])

    def _ceiling(self, leader: int, part: int) -> float:
        if leader == part:
            return inf
        usual = USUALLY_FOLLOWS if min(leader, part) >= self.name_parts else 0
        follows = self.weights.follows.get(self.parts[leader].key, {}).get(self.parts[part].key, usual)
        return max(0, log2(self._m[part][: self.parts[part].scale.agreeing].sum() / follows)) if follows else inf
