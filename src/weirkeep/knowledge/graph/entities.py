"""An entity is its mentions. Its row only sums them up, so it can always be made again."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from weirkeep.core.batching import IDS_AT_ONCE, batched
from weirkeep.core.errors import NotFoundError
from weirkeep.core.numbering import number_in
from weirkeep.knowledge.graph.facts import Named
from weirkeep.knowledge.graph.namespaces import Change
from weirkeep.knowledge.resolution import normalise_id
from weirkeep.knowledge.resolution.cleaning import words
from weirkeep.store.database import Transaction
from weirkeep.store.statements import insert
from weirkeep.store.tables.graph import entities, mentions

_MOST_ALIASES = 100
_MOST_COMPARED = 25

_ALL = mentions.select().where(mentions.c.entity_id.in_(sa.bindparam("ids", expanding=True))).order_by("id")
_place = sa.func.row_number().over(
    partition_by=mentions.c.entity_id, order_by=(mentions.c.has_ids.desc(), mentions.c.id)
)
_ranked = _ALL.add_columns(_place.label("place")).order_by(None).subquery()
_SOME = sa.select(_ranked).where(_ranked.c.place <= _MOST_COMPARED).order_by(_ranked.c.id)
_FORGET = entities.delete().where(entities.c.id.in_(sa.bindparam("ids", expanding=True)))


class Held(NamedTuple):
    id: int
    named: Named
    first_seen: datetime
    last_seen: datetime


def mentions_of(transaction: Transaction, ids: Collection[int], *, sample: bool = False) -> dict[int, list[Held]]:
    """Oldest first. A `sample` is enough to compare with, and prefers those with external ids."""
    found = defaultdict(list)
    for part in batched(ids, IDS_AT_ONCE):
        for row in transaction.execute(_SOME if sample else _ALL, {"ids": part}).all():
            found[row.entity_id].append(Held(row.id, as_stored(row.body), row.first_seen, row.last_seen))
    return found


def as_stored(body: Any) -> Named:
    """It was checked when it was loaded."""
    return Named.model_construct(**{**body, "aliases": tuple(body["aliases"]), "related_to": tuple(body["related_to"])})


def locate(transaction: Transaction, given: str, readable: Collection[str] | None) -> tuple[int, str]:
    """The entity that an id stands for now, and its namespace. An id outlives a merge."""
    query = sa.select(mentions.c.entity_id, mentions.c.namespace).filter_by(id=number_in(given, "ent"))
    row = transaction.execute(query).first()
    if not row or (readable is not None and row.namespace not in readable):
        raise NotFoundError(f"There is no entity {given}.", "`weirkeep graph search NAME` finds an entity's id.")
    return row.entity_id, row.namespace


def entity_of(transaction: Transaction, mention: int) -> int:
    entity: int = transaction.execute(sa.select(mentions.c.entity_id).filter_by(id=mention)).scalar_one()
    return entity


def conflict(ones: Iterable[Named], others: Iterable[Named]) -> str | None:
    """Why no evidence and no person can make them one."""
    left, right = list(ones), list(others)
    if left[0].type != right[0].type:
        return f"one is of the type {left[0].type} and the other of {right[0].type}"
    ids = {scheme: value for named in left for scheme, value in named.external_ids.items()}
    for scheme, value in (pair for named in right for pair in named.external_ids.items()):
        if scheme in ids and normalise_id(ids[scheme]) != normalise_id(value):
            return f"their {scheme} ids differ ({ids[scheme]} and {value})"
    return None


def sum_up(change: Change, ids: Collection[int]) -> None:
    found = mentions_of(change.transaction, ids)
    common = {"namespace": change.namespace, "version": change.version, "merged": False}
    change.transaction.execute(_FORGET, {"ids": list(found)})
    insert(change.transaction, entities, [{"id": id, **common, **_summary(held)} for id, held in found.items()])


def _summary(held: Sequence[Held]) -> dict[str, Any]:
    all_named = [each.named for each in held]
    spellings = Counter(named.name for named in all_named if named.plain_name)
    ids = {scheme: value for named in reversed(all_named) for scheme, value in named.external_ids.items()}
    name = max(spellings, key=lambda s: _merit(s, spellings[s]), default=" ".join(min(ids.items(), default=())))
    others = dict.fromkeys([*spellings, *(alias for named in all_named for alias in named.aliases)])
    aliases = [alias for alias in others if alias and alias != name][:_MOST_ALIASES]
    searchable = [*(word for text in (name, *aliases) for word in words(text)), *map(normalise_id, ids.values())]
    return {
        "type": all_named[0].type,
        "name": name,
        "words": f" {' '.join(dict.fromkeys(searchable))} ",
        "aliases": aliases,
        "external_ids": ids,
        "attributes": {key: value for named in all_named for key, value in named.attributes.items()},
        "mentions": len(held),
        "first_seen": min(each.first_seen for each in held),
        "last_seen": max(each.last_seen for each in held),
    }


def _merit(spelling: str, uses: int) -> tuple[bool, int, int]:
    """One written for people to read comes before one in capitals, and a full one before initials."""
    return not (spelling.isupper() or spelling.islower()), sum(len(word) > 1 for word in words(spelling)[:2]), uses
