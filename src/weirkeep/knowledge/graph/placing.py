"""Gives new mentions their entities."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from rapidfuzz import fuzz

from weirkeep.core.settings import Settings
from weirkeep.knowledge.graph.decisions import RESOLVER, decision_row, merge, obstacle, weighed
from weirkeep.knowledge.graph.doubts import raise_doubt, settle_doubts
from weirkeep.knowledge.graph.entities import Held, conflict, entity_of, mentions_of, sum_up
from weirkeep.knowledge.graph.facts import Named
from weirkeep.knowledge.graph.index import Index
from weirkeep.knowledge.graph.namespaces import Change
from weirkeep.knowledge.graph.records import Counts
from weirkeep.knowledge.resolution import Candidate, Decision, decide
from weirkeep.knowledge.resolution.identifiers import is_overused
from weirkeep.knowledge.resolution.records import record_of
from weirkeep.store.statements import insert, update_by_id
from weirkeep.store.tables.graph import decisions, mentions

_MOST_COMPARED = 40
_MOST_NAMESAKES = 3
_MOST_SCORED = 6
_ENOUGH_KEYS = 3
_LEAST_LIKENESS = 74
Pair = tuple[int, int]


@dataclass
class Placing:
    """One transaction's new mentions, which are stored but belong to no entity yet."""

    change: Change
    settings: Settings
    counts: Counts
    by_name: bool = True
    # A new mention, and one of an entity that it is named after or that is named after it.
    namesakes: list[tuple[Held, Held]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._index, self._weights = Index(self.change.transaction, self.change.namespace), self.change.weights
        self._held: dict[int, list[Held]] = {}
        self._merges: list[dict[str, Any]] = []
        self._bridges: list[tuple[Pair, Decision]] = []
        self._doubts: list[tuple[Pair, Decision]] = []

    def place(self, new: Sequence[Held]) -> None:
        change = self.change
        self._index.prepare([each.named for each in new])
        homes = {each.id: self._home_of(each) for each in new}
        update_by_id(change.transaction, mentions, {id: {"entity_id": home} for id, home in homes.items()})
        insert(change.transaction, decisions, self._merges)
        self._index.save()
        sum_up(change, set(homes.values()))
        for pair, decision in self._bridges:
            if self._is_open(pair):
                number = merge(change, pair, {**weighed(decision), "actor": RESOLVER})
                settle_doubts(change, entity_of(change.transaction, pair[0]), number)
        for pair, decision in self._doubts:
            if self._is_open(pair):
                raise_doubt(change, pair, weighed(decision), self.settings)
                self.counts.doubtful += 1

    def _home_of(self, new: Held) -> int:
        by_id = self._index.holders_of_ids(new.named)
        found = self._decisions(new.named, self._shortlist(new.named, by_id))
        possible = [d for d in found if d.outcome != "distinct" and not conflict([new.named], self._named(d))]
        chosen = next((decision for decision in possible if decision.outcome == "merge"), None)
        others = [decision for decision in possible if decision is not chosen]
        # Only an external id may join two entities without a person.
        if chosen and self._is_linked(chosen, by_id):
            self._bridges += [(self._pair(new, d), d) for d in others if self._is_linked(d, by_id)]
        if not chosen:
            self._doubts += [(self._pair(new, d), d) for d in others[:1]]
            alike = [d for d in found if d.namesake][:_MOST_NAMESAKES]
            self.namesakes += [(new, self._held[int(decision.candidate)][0]) for decision in alike]
            self.counts.new_entities += 1
        else:
            basis = {**weighed(chosen), "actor": RESOLVER}
            self._merges.append(decision_row(self.change, "merge", self._pair(new, chosen), basis))
            self.counts.merged += 1
        home = int(chosen.candidate) if chosen else new.id
        if len(held := self._held.setdefault(home, [])) < _MOST_COMPARED or new.named.external_ids:
            held.append(new)
        self._index.add(home, new.named, is_new=not chosen)
        return home

    def _shortlist(self, named: Named, by_id: Sequence[int]) -> list[int]:
        """Scoring is most of a load's time, so it is spared those that share neither much of the name nor much else."""
        shared = self._index.candidates(named) if self.by_name else {}
        unread = [id for id in {*by_id, *shared} if id not in self._held]
        self._held |= mentions_of(self.change.transaction, unread, sample=True)

        def is_plausible(id: int) -> bool:
            names = (each.named.plain_name for each in self._held.get(id, ()))
            if shared[id] >= _ENOUGH_KEYS or named.aliases:
                return True
            return any(_is_like(named.plain_name, name) for name in names)

        return list(dict.fromkeys([*by_id, *islice(filter(is_plausible, shared), _MOST_SCORED)]))

    def _decisions(self, named: Named, ids: Sequence[int]) -> list[Decision]:
        candidates = [Candidate(id, [each.named.mention for each in self._held[id]]) for id in ids if id in self._held]
        return decide(named.mention, candidates, self._weights, self._index, self.settings.entities) if ids else []

    def _is_linked(self, decision: Decision, by_id: Sequence[int]) -> bool:
        return decision.candidate in by_id and not is_overused([record_of(n.mention) for n in self._named(decision)])

    def _named(self, decision: Decision) -> list[Named]:
        return [each.named for each in self._held[int(decision.candidate)]]

    def _pair(self, new: Held, decision: Decision) -> Pair:
        """With the entity's mention that is most like it, which it then follows if that one is ever taken out."""
        own, ids = self._index.keys_of(new.named), self._index.keys_of(new.named.nameless)
        held = {each.id: self._index.keys_of(each.named) for each in self._held[int(decision.candidate)]}
        return max(held, key=lambda id: (len(held[id] & ids), len(held[id] & own))), new.id

    def _is_open(self, pair: Pair) -> bool:
        transaction = self.change.transaction
        return not obstacle(transaction, entity_of(transaction, pair[0]), entity_of(transaction, pair[1]))


def _is_like(one: str, other: str) -> bool:
    """Also where one is the other's initials."""
    initials = ("".join(word[0] for word in name.split()) for name in (one, other))
    return fuzz.token_set_ratio(one, other) >= _LEAST_LIKENESS or not {one, other}.isdisjoint(initials)
