"""Merges groups in rounds, surest first, and weighs each merged group afresh as a whole.

A group joins only its best match, so a record between two clusters can enter one of them but never unite them.
"""

from collections.abc import Sequence

import numpy as np

from weirkeep.knowledge.resolution.groups import Groups
from weirkeep.knowledge.resolution.identifiers import Ids, clash, ids_of
from weirkeep.knowledge.resolution.records import Record
from weirkeep.knowledge.resolution.rivals import RIVAL_MARGIN, are_rivals
from weirkeep.knowledge.resolution.scales import Array
from weirkeep.knowledge.resolution.scoring import Scorer, Scores
from weirkeep.knowledge.resolution.spelling import distinct, pair_codes, pair_ends, places_in_runs, starts_of_runs

# Bits above the threshold at which each stage merges. The last comes twice, for those whose rivals have since merged.
_STAGES = (12, 5, 0, 0)
_MOST_ROUNDS = 25
_RUNNERS_UP = 3


class Clustering:
    """`pairs` are the groups that may yet merge, as sorted `pair_codes`, and `bits` their log odds."""

    def __init__(self, scorer: Scorer, records: Sequence[Record], pairs: Array, bits: Array) -> None:
        self._scorer, self.pairs, self.bits = scorer, pairs, bits
        # The groups that each round merged, and the evidence.
        self.history: list[tuple[Array, Array, Scores]] = []
        self.groups = Groups(scorer.fields, np.arange(len(records), dtype=np.int32))
        self._ids: dict[int, Ids] = {at: ids_of([record]) for at, record in enumerate(records) if record.ids}
        self._link_equal_ids(records)

    def merge_above(self, threshold: float) -> None:
        for stage in _STAGES:
            torn = np.zeros(len(self.groups.labels), bool)
            for _ in range(_MOST_ROUNDS):
                if not self._round(threshold + stage, torn):
                    break

    def _link_equal_ids(self, records: Sequence[Record]) -> None:
        first: dict[tuple[str, str], int] = {}
        links = [(at, first.setdefault(held, at)) for at, record in enumerate(records) for held in record.ids]
        if links:
            self._join(links)

    def _round(self, threshold: float, torn: Array) -> bool:
        """Marks in `torn` the groups that fit rivals. False once nothing changes."""
        left, right = pair_ends(self.pairs)
        live = np.flatnonzero((self.bits > threshold - RIVAL_MARGIN) & ~torn[left] & ~torn[right])
        if not (self.bits[live] > threshold).any():
            return False
        subject, other = np.concatenate((left[live], right[live])), np.concatenate((right[live], left[live]))
        bits = np.tile(self.bits[live], 2)
        # Ties are broken in a fixed but scattered order, or a long row of equals would merge one at a time.
        order = np.lexsort((np.tile(_scattered(self.pairs[live]), 2), -bits, subject))
        subject, other, bits = subject[order], other[order], bits[order]
        starts = starts_of_runs(subject)
        rank = places_in_runs(np.diff(starts, append=len(subject)))
        top = np.arange(len(subject)) - rank
        close = (rank > 0) & (rank <= _RUNNERS_UP) & (bits > bits[top] - RIVAL_MARGIN) & (bits[top] > threshold)
        torn[self._torn(subject[close], other[top[close]], other[close])] = True
        starts = starts[(bits[starts] > threshold) & ~torn[subject[starts]] & ~torn[other[starts]]]
        best = np.full(len(torn) + 1, -1)
        best[subject[starts]] = other[starts]
        self._join(self._moves(subject[starts], best))
        return True

    def _torn(self, subject: Array, first: Array, second: Array) -> Array:
        sizes = self.groups.sizes
        # A large group is not put in doubt by two stray records that both fit it.
        small = sizes[subject] <= 2 * np.maximum(sizes[first], sizes[second])
        vetoed = self._vetoed(first, second)
        at = np.flatnonzero(small & ~vetoed & ~self._known_above(first, second, 0))
        rivals = are_rivals(self._scorer, self.groups, subject[at], first[at], second[at])
        return np.concatenate((subject[vetoed], subject[at[rivals]]))

    def _moves(self, movers: Array, best: Array) -> list[tuple[int, int]]:
        """Two that are each other's best merge. A third follows its best if it fits the partner as well."""
        target = best[movers]
        partner = best[target]
        mutual = partner == movers
        fits = self._known_above(movers, np.maximum(partner, 0), RIVAL_MARGIN)
        fits |= self.groups.sizes[target] > 2 * self.groups.sizes[partner]
        follows = ~mutual & (partner >= 0) & (best[partner] == target) & fits
        at = np.concatenate((np.flatnonzero(mutual & (movers < target)), np.flatnonzero(follows)))
        return list(zip(movers[at].tolist(), target[at].tolist(), strict=True))

    def _join(self, links: list[tuple[int, int]]) -> None:
        parents: dict[int, int] = {}
        made = []

        def root(group: int) -> int:
            found = group
            while found in parents:
                found = parents[found]
            if found != group:
                parents[group] = found
            return found

        for link in links:
            kept, gone = sorted(map(root, link))
            ours, theirs = self._ids.get(kept, {}), self._ids.get(gone, {})
            if kept != gone and not clash(ours, theirs):
                parents[gone] = kept
                made.append(link)
                if theirs:
                    self._ids[kept] = {**ours, **self._ids.pop(gone)}
        left, right = np.array(made, np.int32).reshape(-1, 2).T
        self.history.append((left, right, self._scorer.scores(self.groups, left, right)))
        renamed = np.arange(len(self.groups.labels), dtype=np.int32)
        for gone in sorted(parents):
            renamed[gone] = renamed[parents[gone]]
        self._regroup(renamed)

    def _regroup(self, renamed: Array) -> None:
        changed = np.bincount(renamed, minlength=len(renamed))[renamed] > 1
        self.groups = Groups(self._scorer.fields, renamed[self.groups.labels])
        left, right = pair_ends(self.pairs)
        stale = changed[left] | changed[right]
        left, right = renamed[left[stale]], renamed[right[stale]]
        fresh = distinct(pair_codes(left, right)[left != right])
        pairs = np.concatenate((self.pairs[~stale], fresh))
        bits = np.concatenate((self.bits[~stale], self._scorer.totals(self.groups, *pair_ends(fresh))))
        order = np.argsort(pairs, kind="stable")
        order = order[~self._vetoed(*pair_ends(pairs[order]))]
        self.pairs, self.bits = pairs[order], bits[order]

    def _vetoed(self, left: Array, right: Array) -> Array:
        vetoed = np.zeros(len(left), bool)
        if self._ids:
            holders = np.fromiter(self._ids, np.int32)
            at = np.flatnonzero(np.isin(left, holders) & np.isin(right, holders))
            pairs = zip(left[at].tolist(), right[at].tolist(), strict=True)
            vetoed[at] = [clash(self._ids[one], self._ids[other]) is not None for one, other in pairs]
        return vetoed

    def _known_above(self, left: Array, right: Array, bits: float) -> Array:
        wanted = pair_codes(left, right)
        at = np.minimum(np.searchsorted(self.pairs, wanted), len(self.pairs) - 1)
        found: Array = (self.pairs[at] == wanted) & (self.bits[at] > bits)
        return found


def _scattered(pairs: Array) -> Array:
    mixed = pairs.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    found: Array = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return found
