"""Finds a mention's candidates by their blocking keys, and counts how rare each term is."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import nlargest
from typing import Any

import sqlalchemy as sa

from weirkeep.core.batching import IDS_AT_ONCE, batched
from weirkeep.knowledge.graph.facts import Named, hashed
from weirkeep.knowledge.resolution import blocking_keys, terms
from weirkeep.store.database import Transaction

# A key that more entities share says too little to be worth reading.
MOST_HOLDERS = 100
MOST_CANDIDATES = 12

# A mention has dozens of keys, and SQLAlchemy spends longer on each value than the database. So these go straight to
# the driver. Both databases read them alike, and every value is an integer.
_COUNTS = "SELECT key, holders FROM graph_key_counts WHERE key IN ({})"
_HOLDERS = "SELECT key, entity_id FROM graph_keys WHERE key IN ({})"
_HELD = "SELECT key FROM graph_keys WHERE entity_id = ? AND key IN ({})"
_HOLD = "INSERT INTO graph_keys (key, entity_id) VALUES (?, ?) ON CONFLICT DO NOTHING"
_DROP = "DELETE FROM graph_keys WHERE key = ? AND entity_id = ?"
_COUNT = (
    "INSERT INTO graph_key_counts (key, holders) VALUES (?, ?) "
    "ON CONFLICT (key) DO UPDATE SET holders = graph_key_counts.holders + excluded.holders"
)


class Index:
    """For one transaction. What is added shows at once, and is written by `save`."""

    def __init__(self, transaction: Transaction, namespace: str) -> None:
        self._transaction, self._namespace = transaction, namespace
        self._counts: dict[int, int] = {}
        self._holders: dict[int, list[int]] = {}
        self._added: defaultdict[int, set[int]] = defaultdict(set)
        self._keys: dict[str, frozenset[int]] = {}
        self._terms: dict[str, frozenset[int]] = {}

    def keys_of(self, named: Named) -> frozenset[int]:
        if (found := self._keys.get(named.identity)) is None:
            found = frozenset(hashed(self._namespace, "key", key) for key in blocking_keys(named.mention))
            self._keys[named.identity] = found
        return found

    def held_by(self, mentions: Iterable[Named]) -> set[int]:
        held: set[int] = set()
        for named in mentions:
            if named.identity not in self._terms:
                self._terms[named.identity] = frozenset(map(self._term, terms(named.mention)))
            held.update(self.keys_of(named), self._terms[named.identity])
        return held

    def prepare(self, mentions: Collection[Named]) -> None:
        """Reads at once all that these will need."""
        self._read_counts(self.held_by(mentions))
        wanted = {key for named in mentions for key in self.keys_of(named)} - self._holders.keys()
        self._holders |= {key: [] for key in wanted if self._counts[key] <= MOST_HOLDERS}
        for part in batched([key for key in wanted if 0 < self._counts[key] <= MOST_HOLDERS], IDS_AT_ONCE):
            for key, entity in self._among(_HOLDERS, part):
                self._holders[key].append(entity)

    def candidates(self, named: Named, most: int = MOST_CANDIDATES) -> dict[int, int]:
        """Of a prepared mention, each with how many keys it shares. Those that share rare ones come first."""
        counts: Counter[int] = Counter()
        shared: defaultdict[int, float] = defaultdict(float)
        for key in sorted(self.keys_of(named)):
            if (holders := self._holders.get(key)) and len(holders) <= MOST_HOLDERS:
                counts.update(holders)
                share = len(holders) ** -0.5
                for entity in holders:
                    shared[entity] += share
        return {entity: counts[entity] for entity in nlargest(most, sorted(shared), key=shared.__getitem__)}

    def holders_of_ids(self, named: Named) -> list[int]:
        """Of a prepared mention: the entities that have one of its external ids."""
        return sorted({entity for key in self.keys_of(named.nameless) for entity in self._holders.get(key, ())})

    def counts(self, terms: Collection[str]) -> Mapping[str, int]:
        hashes = {term: self._term(term) for term in terms}
        self._read_counts(hashes.values())
        return {term: self._counts[key] for term, key in hashes.items() if self._counts[key]}

    def add(self, entity: int, named: Named, *, is_new: bool) -> None:
        """Of a prepared mention."""
        gained = self.held_by([named]) - self._added[entity]
        if gained and not is_new:
            gained -= {key for (key,) in self._among(_HELD, gained, entity)}
        self._added[entity] |= gained
        for key in gained:
            self._counts[key] += 1
            if key in self._holders:
                self._holders[key].append(entity)

    def save(self) -> None:
        self._write([(key, entity) for entity, gained in self._added.items() for key in gained], [])
        self._added.clear()

    def regroup(self, before: Mapping[int, Iterable[Named]], after: Mapping[int, Iterable[Named]]) -> None:
        """Writes what a merge or an undo has changed. Each maps entities to all their mentions."""
        old, new = (
            {(key, e) for e, held in groups.items() for key in self.held_by(held)} for groups in (before, after)
        )
        self._write(new - old, old - new)

    def _write(self, gained: Collection[tuple[int, int]], lost: Collection[tuple[int, int]]) -> None:
        changes = Counter(key for key, _ in gained)
        changes.subtract(key for key, _ in lost)
        counted = [pair for pair in changes.items() if pair[1]]
        for statement, rows in ((_DROP, lost), (_HOLD, gained), (_COUNT, counted)):
            if rows:
                self._run(statement, sorted(rows))

    def _term(self, term: str) -> int:
        return hashed(self._namespace, "term", term)

    def _read_counts(self, wanted: Iterable[int]) -> None:
        for part in batched({key for key in wanted if key not in self._counts}, IDS_AT_ONCE):
            self._counts |= dict.fromkeys(part, 0)
            self._counts |= {row[0]: row[1] for row in self._among(_COUNTS, part)}

    def _among(self, query: str, keys: Collection[int], *before: int) -> Sequence[Any]:
        return self._run(query.format(",".join("?" * len(keys))), (*before, *keys)).all()

    def _run(self, statement: str, values: tuple[int, ...] | list[tuple[int, int]]) -> sa.CursorResult[Any]:
        mark = "?" if self._transaction.dialect.name == "sqlite" else "%s"
        return self._transaction.exec_driver_sql(statement.replace("?", mark), values)
