"""One load of facts. It is stored in parts, each whole, and running it again finishes one that was cut short."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime

import sqlalchemy as sa

from weirkeep.core.batching import IDS_AT_ONCE, batched
from weirkeep.core.hashing import hash_of_text
from weirkeep.core.refs import KNOWLEDGE_GRAPH
from weirkeep.core.settings import Settings
from weirkeep.knowledge.graph.entities import Held
from weirkeep.knowledge.graph.facts import RELATED_TO, Facts, Link, Named, storable
from weirkeep.knowledge.graph.learning import due_lesson
from weirkeep.knowledge.graph.linking import Placed, likeness, store_links, without_repeats
from weirkeep.knowledge.graph.namespaces import Change
from weirkeep.knowledge.graph.placing import Placing
from weirkeep.knowledge.graph.records import Counts, Provenance
from weirkeep.runtime.audit import Entry, record
from weirkeep.store.database import Store, Transaction
from weirkeep.store.statements import insert, update_by_id
from weirkeep.store.tables.graph import entities, loads, mentions, namespaces, sightings

# Small enough that other writers of a SQLite state wait for a second or two at most.
_MENTIONS_AT_ONCE = 250
_LINKS_AT_ONCE = 4000
_MOST_RELATED = 20
_KNOWN = sa.select(mentions.c.digest, mentions.c.id).where(mentions.c.digest.in_(sa.bindparam("of", expanding=True)))
_LOG = loads.insert().returning(loads.c.id)


@dataclass
class Load:
    store: Store
    settings: Settings
    namespace: str
    actor: str
    now: datetime
    provenance: Provenance
    # Called before each part, with the number of mentions in the last. It may raise.
    on_part: Callable[[int], None] = lambda _: None
    counts: Counts = field(default_factory=Counts)
    # Set once the load has added anything.
    id: int | None = None
    # Without this, only a shared external id makes two mentions one entity.
    by_name: bool = True

    def run(self, facts: Facts) -> None:
        everyone = facts.everyone()
        distinct = {self._digest(named): named for named in _distinct(everyone)}
        links = [link for link in facts.relationships if link.source.names_someone and link.target.names_someone]
        nobody = {named.identity for named in everyone if not named.names_someone}
        self.counts.skipped = len(nobody) + len(facts.relationships) - len(links)
        with self.store.read() as transaction:
            known = _known(transaction, list(distinct))
            lesson = due_lesson(transaction, self.namespace, [n for key, n in distinct.items() if key not in known])
        if lesson:
            learned = lesson.learned()
            with self._change() as change:
                change.transaction.execute(namespaces.update().filter_by(name=self.namespace), learned)
        numbers: dict[str, int] = {}
        done = 0
        for part in batched(distinct.items(), _MENTIONS_AT_ONCE):
            self.on_part(done)
            with self._change() as change:
                numbers |= self._add_mentions(change, dict(part))
            done = len(part)
        number_of = {named.identity: numbers[digest] for digest, named in distinct.items()}
        placed = [Placed(link, number_of[link.source.identity], number_of[link.target.identity]) for link in links]
        for groups in batched(self._grouped(placed).items(), _LINKS_AT_ONCE):
            self.on_part(done)
            with self._change() as change:
                self._add_links(change, dict(groups))
            done = 0

    @contextmanager
    def _change(self) -> Iterator[Change]:
        with self.store.write() as transaction:
            yield Change(transaction, self.namespace, self.actor, self.now)
            if self.id:
                update_by_id(transaction, loads, {self.id: {"counts": self.counts.model_dump()}})

    def _logged(self, change: Change) -> int:
        if self.id is None:
            where = {name: storable(v) if isinstance(v, str) else v for name, v in self.provenance}
            row: dict[str, object] = {**where, "namespace": self.namespace, "actor": self.actor, "counts": {}}
            self.id = int(change.transaction.execute(_LOG, row).scalar_one())
            message = f"load_{self.id} added to the namespace {self.namespace}."
            record(change.transaction, Entry(self.now, self.actor, "graph.loaded", KNOWLEDGE_GRAPH, message))
        return self.id

    def _digest(self, named: Named) -> str:
        return hash_of_text(f"{self.namespace}\0{named.identity}", 32)

    def _add_mentions(self, change: Change, part: dict[str, Named]) -> dict[str, int]:
        transaction, known = change.transaction, _known(change.transaction, list(part))
        unsighted = self._see_again(transaction, list(known.values())) if known else set()
        if new := {digest: named for digest, named in part.items() if digest not in known}:
            common = {"namespace": self.namespace, "entity_id": 0, "load_id": self._logged(change)}
            times = {"first_seen": self.now, "last_seen": self.now}
            rows = [
                {**common, **times, "digest": digest, "has_ids": bool(named.external_ids), "body": named.model_dump()}
                for digest, named in new.items()
            ]
            insert(transaction, mentions, rows)
            known |= _known(transaction, list(new))
            unsighted |= {known[digest] for digest in new}
            change.count_mentions(len(new))
            self._place(change, sorted(Held(known[digest], named, **times) for digest, named in new.items()))
        source = storable(self.provenance.source)
        insert(
            transaction,
            sightings,
            [{"mention_id": id, "source": source, "load_id": self._logged(change)} for id in sorted(unsighted)],
        )
        return known

    def _see_again(self, transaction: Transaction, ids: list[int]) -> set[int]:
        """Returns those that this source has not given before."""
        self.counts.known_mentions += len(ids)
        transaction.execute(mentions.update().where(mentions.c.id.in_(ids)).values(last_seen=self.now))
        theirs = entities.c.id.in_(sa.select(mentions.c.entity_id).where(mentions.c.id.in_(ids)))
        transaction.execute(entities.update().where(theirs).values(last_seen=self.now))
        sighted = sa.select(sightings.c.mention_id).filter_by(source=storable(self.provenance.source))
        return set(ids) - set(transaction.scalars(sighted.where(sightings.c.mention_id.in_(ids))))

    def _place(self, change: Change, new: Sequence[Held]) -> None:
        placing = Placing(change, self.settings, self.counts, self.by_name)
        placing.place(new)
        why = {"reason": "namesake"}
        related = [
            Placed(Link(type=RELATED_TO, source=one.named, target=other.named, attributes=why), one.id, other.id)
            for one, other in placing.namesakes
        ]
        if related:
            self._add_links(change, self._grouped(related))

    def _grouped(self, links: Sequence[Placed]) -> dict[int, list[Placed]]:
        groups = defaultdict(list)
        for each in links:
            groups[likeness(self.namespace, each.link)].append(each)
        return {key: without_repeats(group) for key, group in groups.items()}

    def _add_links(self, change: Change, groups: dict[int, list[Placed]]) -> None:
        store_links(change, groups, lambda: self._logged(change), self.counts)


def _known(transaction: Transaction, digests: list[str]) -> dict[str, int]:
    return {
        digest: id for part in batched(digests, IDS_AT_ONCE) for digest, id in transaction.execute(_KNOWN, {"of": part})
    }


def _distinct(everyone: Sequence[Named]) -> list[Named]:
    """Each with the first few of those whom any of its records puts beside it."""
    first: dict[str, Named] = {}
    beside: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for named in everyone:
        first.setdefault(named.identity, named)
        if len(held := beside[named.identity]) < _MOST_RELATED:
            held |= dict.fromkeys(named.related_to)
    return [
        named
        if (related := tuple(beside[identity])) == named.related_to
        else Named(**{**dict(named), "related_to": related})
        for identity, named in first.items()
        if named.names_someone
    ]
