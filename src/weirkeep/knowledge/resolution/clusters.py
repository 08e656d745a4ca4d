"""The clusters of a list of mentions, the pairs left in doubt, and the evidence for both."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from weirkeep.core.entity_settings import EntitySettings
from weirkeep.knowledge.resolution import explaining
from weirkeep.knowledge.resolution.batch import cluster, learn
from weirkeep.knowledge.resolution.identifiers import ids_of, shared
from weirkeep.knowledge.resolution.mention import Evidence, Mention
from weirkeep.knowledge.resolution.scales import Array
from weirkeep.knowledge.resolution.scoring import Scores, bits_of, probability
from weirkeep.knowledge.resolution.spelling import distinct, pair_codes, pair_ends


class Doubt(NamedTuple):
    """Two mentions, by position, each standing for its cluster."""

    one: int
    other: int
    probability: float


class Explained(NamedTuple):
    one: int
    other: int
    probability: float
    evidence: list[Evidence]


class Clusters:
    """`labels` has a number for each mention, counted from 0 in order of first appearance."""

    def __init__(
        self,
        mentions: Sequence[Mention],
        kind: str,
        settings: EntitySettings,
        advance: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._settings, self._merges_above = settings, bits_of(settings.merge_threshold)
        self._batch = batch = learn(mentions, kind, advance)
        clustering = cluster(batch, settings)
        self._groups, self._history = clustering.groups, clustering.history
        # A group is named after one of its records, and this is that record's first mention.
        self._first = np.unique(batch.places, return_index=True)[1]
        self.ignored = batch.scorer.weights.ignored
        self.unnamed = sum(not batch.records[place].names for place in batch.places.tolist())
        labels = self._groups.labels[batch.places].astype(np.int64)
        self._copies, copy_bits = self._lone_copies()
        parted = (copy_bits <= self._merges_above) & (copy_bits < np.inf)
        labels[self._copies[parted]] = len(labels) + self._copies[parted]
        _, first, back = np.unique(labels, return_index=True, return_inverse=True)
        self.labels: list[int] = np.argsort(np.argsort(first))[back].tolist()
        bits = np.where(clustering.bits > self._merges_above, explaining.in_doubt(settings), clustering.bits)
        self.doubts = sorted(
            [
                *self._doubts(self._first[np.array(pair_ends(clustering.pairs))], bits),
                *self._doubts(self._with_first(self._copies[parted]), copy_bits[parted]),
            ],
            key=lambda doubt: (-doubt.probability, doubt),
        )
        self._copies = self._copies[~parted]
        self.namesakes = self._namesakes()
        advance(1)

    def explain_doubts(self, most: int | None = None) -> list[Explained]:
        doubts = self.doubts[:most]
        ends = np.array([doubt[:2] for doubt in doubts], np.int32).reshape(-1, 2)
        scores = self._scores(*self._groups.labels[self._batch.places[ends]].T)
        found = []
        for pair, doubt in enumerate(doubts):
            evidence = explaining.evidence_of(self._batch.scorer, scores, pair)
            if scores.total[pair] > self._merges_above:
                evidence = explaining.with_rival(evidence, self._settings)
            found.append(Explained(*doubt, evidence))
        return found

    def explain_merges(self, most: int | None = None) -> list[Explained]:
        """The least sure first, each with the evidence between its two clusters as they were at the time."""
        places, records = self._batch.places, self._batch.records
        merged = [self._first[np.array((left, right))] for left, right, _ in self._history]
        ends = np.sort(np.concatenate([*merged, self._with_first(self._copies)], axis=1), axis=0).T.tolist()
        copies = self._scores(places[self._copies], places[self._copies])
        scores = Scores.joined([*(scores for _, _, scores in self._history), copies])
        links = [
            records[places[one]].ids and shared(ids_of([records[places[one]]]), ids_of([records[places[other]]]))
            for one, other in ends
        ]
        found = []
        for pair in np.lexsort((scores.total, np.array([bool(link) for link in links])))[:most].tolist():
            evidence = explaining.evidence_of(self._batch.scorer, scores, pair)
            if link := links[pair]:
                evidence = explaining.with_shared_id(evidence, *link)
            found.append(Explained(ends[pair][0], ends[pair][1], explaining.probability_of(evidence), evidence))
        return found

    def _lone_copies(self) -> tuple[Array, Array]:
        """Mentions that repeat a record which joined no other, and the log odds that each is the same entity."""
        batch = self._batch
        copies = np.flatnonzero(self._first[batch.places] != np.arange(len(batch.places)))
        copies = copies[self._groups.sizes[self._groups.labels[batch.places[copies]]] == 1]
        repeated, back = np.unique(batch.places[copies], return_inverse=True)
        bits = batch.scorer.totals(self._groups, repeated, repeated)
        for at, record in enumerate(batch.records[place] for place in repeated.tolist()):
            if record.ids or not record.names:
                bits[at] = np.inf if record.ids else -np.inf
        return copies, bits[back]

    def _with_first(self, copies: Array) -> Array:
        return np.array((self._first[self._batch.places[copies]], copies))

    def _doubts(self, ends: Array, bits: Array) -> list[Doubt]:
        at = np.flatnonzero(bits >= bits_of(self._settings.review_threshold))
        one, other = np.sort(ends[:, at], axis=0).tolist()
        return list(map(Doubt, one, other, probability(bits[at]).tolist()))

    def _namesakes(self) -> list[tuple[int, int]]:
        left, right = self._groups.labels[np.array(pair_ends(self._batch.namesakes))]
        ends = self._first[np.array(pair_ends(distinct(pair_codes(left, right)[left != right])))]
        return sorted(zip(*np.sort(ends, axis=0).tolist(), strict=True))

    def _scores(self, left: Array, right: Array) -> Scores:
        return self._batch.scorer.scores(self._groups, left, right)
