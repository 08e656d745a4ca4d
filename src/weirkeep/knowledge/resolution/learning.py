"""Weights from unlabelled records: u from pairs drawn at random, and m by expectation-maximisation."""

import re

import numpy as np

from weirkeep.knowledge.resolution.dependence import with_dependence
from weirkeep.knowledge.resolution.fields import Comparison, Field
from weirkeep.knowledge.resolution.groups import Groups
from weirkeep.knowledge.resolution.person_field import PersonField
from weirkeep.knowledge.resolution.scales import MISSING, Array, Value
from weirkeep.knowledge.resolution.scoring import NAMES_DIFFER, Scorer, probability
from weirkeep.knowledge.resolution.spelling import pair_ends
from weirkeep.knowledge.resolution.weights import KindWeights

_RANDOM_PAIRS = 60_000
_CANDIDATE_PAIRS = 120_000
_ROUNDS = 12
_MOST_AGAINST_AT_FIRST = 7
# How many pairs the defaults are worth.
_DEFAULT_MATCHES = 15
_DEFAULT_OTHERS = 300
_DATE = re.compile(r"(1[5-9]|20)\d\d[01]\d[0-3]\d|[0-3]\d[0-3]\d(19|20)\d\d|\d\d? [a-z]+ \d{4}|[a-z]+ \d\d? \d{4}")


class Learner:
    """Every draw is seeded, and the records are sorted, so the same records always give the same weights."""

    def __init__(self, fields: list[Field], candidates: Array, records: int, weights: KindWeights) -> None:
        self._fields, self._records, self._start = fields, records, weights
        self._groups = Groups(fields, np.arange(records), most_values=1)
        self._scorer = Scorer(fields, weights)
        self._random = random = np.random.default_rng(0)
        sample = candidates[random.random(len(candidates)) * len(candidates) < _CANDIDATE_PAIRS]
        self._sample, self._scale = pair_ends(sample), len(candidates) / max(len(sample), 1)
        self._copies = int(np.equal(*pair_ends(candidates)).sum())
        self._drawn = random.integers(records, size=(2, min(_RANDOM_PAIRS, records * (records - 1) // 2)))
        self._drawn_levels = self._levels(*self._drawn)

    def learn(self, entities: Array) -> KindWeights:
        """`entities` is the best guess so far at each record's entity, and the fields are counted by it."""
        others = self._drawn_levels[:, entities[self._drawn[0]] != entities[self._drawn[1]]]
        u = self._shares(others, np.ones(others.shape[1]), _DEFAULT_OTHERS, "u")
        weights = self._start.model_copy(update={"u": u})
        levels, chances = self._compare(*self._sample)
        weights = weights.model_copy(update={"given_names_vary": self._given_names_vary(levels, chances, weights)})
        weights = with_dependence(Scorer(self._fields, weights), self._levels, self._random)
        # Pairs grow with the square of an entity's records, so each entity gets about one vote.
        sizes = np.bincount(entities)[entities]
        votes = self._scale / np.maximum(np.minimum(sizes[self._sample[0]], sizes[self._sample[1]]) / 2, 1) ** 2
        for round in range(_ROUNDS):
            scorer = Scorer(self._fields, weights)
            bits = scorer.discounted(levels, self._bits(scorer, levels, chances))
            total = scorer.total(levels, bits, scorer.prior + (self._forgiven(bits) if round < 2 else 0))
            matching = probability(total) * (total != NAMES_DIFFER)
            m = self._shares(levels, matching * votes, _DEFAULT_MATCHES, "m")
            weights = weights.model_copy(update={"m": m, "duplicates": self._duplicates(matching.sum() * self._scale)})
        return weights

    def _forgiven(self, bits: Array) -> Array:
        """Columns such as an amount differ in every match, and a few of them would hide all matches from the start."""
        against = np.minimum(bits[self._scorer.name_parts :], 0).sum(axis=0)
        found: Array = np.maximum(-against - _MOST_AGAINST_AT_FIRST, 0)
        return found

    def _duplicates(self, matches: float) -> float:
        records = self._records + self._copies
        seen = matches * self._fields[0].total / max(records - 1, 1)
        # A few huge entities would otherwise make every pair look likely.
        return float(min((seen + 10) / (records / 2 + 10), 1.5))

    def _shares(self, levels: Array, pairs: Array, worth: int, share: str) -> dict[str, list[float]]:
        found = {}
        for part, seen in zip(self._scorer.parts, levels, strict=True):
            if part.scale.learned:
                counts = np.bincount(seen + 1, pairs, minlength=len(part.scale.levels) + 1)[1:]
                counts = counts + worth * np.array([getattr(level, share) for level in part.scale.levels])
                found[part.key] = (counts / counts.sum()).tolist()
        return found

    def _given_names_vary(self, levels: Array, chances: Array, weights: KindWeights) -> bool:
        """They do if those who differ in the given name alone are few, and unlike relatives share a birthday."""
        if not isinstance(self._fields[0], PersonField):
            return False
        scorer = Scorer(self._fields, weights)
        bits = self._bits(scorer, levels, chances)
        differ = levels[0] >= scorer.parts[0].scale.differing
        for part, field in enumerate(self._fields[1:], scorer.name_parts):
            if np.mean([bool(_DATE.fullmatch(value)) for value in field.values[:1000]]) < 0.6:
                continue
            close = (scorer.prior + self._forgiven(bits) + bits[1:].sum(axis=0) - bits[part] > 5) & (
                levels[part] != MISSING
            )
            same_day = levels[part, close & differ] <= Value.TYPO
            if 5 <= len(same_day) <= 0.3 * close.sum() and same_day.mean() >= 0.7:
                return True
        return False

    @staticmethod
    def _bits(scorer: Scorer, levels: Array, chances: Array) -> Array:
        return np.array([scorer.weigh(part, Comparison(levels[part], chances[part])) for part in range(len(levels))])

    def _levels(self, left: Array, right: Array) -> Array:
        return self._compare(left, right)[0]

    def _compare(self, left: Array, right: Array) -> tuple[Array, Array]:
        shape = len(self._scorer.parts), len(left)
        levels, chances = np.full(shape, MISSING, np.int8), np.zeros(shape, np.float32)
        for part, pairs, comparison in self._scorer.comparisons(self._groups, left, right):
            levels[part, pairs.pair], chances[part, pairs.pair] = comparison
        return levels, chances
