"""Merges, "not the same" and doubts.

A merge joins two mentions, and an entity is the mentions that merges connect, under the id of the oldest. So any merge
can be undone, in any order, and leaves what there would have been without it.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from weirkeep.core.batching import IDS_AT_ONCE, batched
from weirkeep.core.errors import ConflictError
from weirkeep.core.settings import Settings
from weirkeep.core.walking import reachable
from weirkeep.knowledge.graph.entities import Held, conflict, entity_of, mentions_of, sum_up
from weirkeep.knowledge.graph.index import Index
from weirkeep.knowledge.graph.namespaces import Change
from weirkeep.knowledge.graph.records import DecisionKind
from weirkeep.knowledge.resolution import Candidate, Decision, decide
from weirkeep.store.database import Transaction
from weirkeep.store.tables.graph import decisions, entities, mentions, relationships

RESOLVER = "resolver"
left, right = mentions.alias("left_side"), mentions.alias("right_side")
WITH_SIDES = sa.select(
    decisions,
    left.c.entity_id.label("left_id"),
    left.c.body.label("left_body"),
    right.c.entity_id.label("right_id"),
    right.c.body.label("right_body"),
).select_from(
    decisions.join(left, left.c.id == decisions.c.left_mention).join(right, right.c.id == decisions.c.right_mention)
)


def about(entity: int) -> sa.ColumnElement[bool]:
    its = sa.select(mentions.c.id).filter_by(entity_id=entity)
    return decisions.c.left_mention.in_(its) | decisions.c.right_mention.in_(its)


def standing(transaction: Transaction, kind: DecisionKind, entity: int) -> list[sa.Row[Any]]:
    query = WITH_SIDES.where(about(entity), decisions.c.kind == kind, decisions.c.undone_at.is_(None))
    return list(transaction.execute(query.order_by(decisions.c.id)))


def weighed(decision: Decision) -> dict[str, Any]:
    return {"probability": decision.probability, "evidence": [asdict(piece) for piece in decision.evidence]}


def decision_row(change: Change, kind: DecisionKind, pair: tuple[int, int], basis: Mapping[str, Any]) -> dict[str, Any]:
    """`basis` has `probability` and `evidence`, and may name another `actor`."""
    made = {"namespace": change.namespace, "kind": kind, "actor": change.actor, "at": change.now}
    return {**made, "left_mention": pair[0], "right_mention": pair[1], **basis}


def weigh(change: Change, pair: tuple[int, int], settings: Settings) -> dict[str, Any]:
    """The resolver's best case for the entities of two mentions being one."""
    ids = [entity_of(change.transaction, mention) for mention in pair]
    held, index = mentions_of(change.transaction, ids, sample=True), Index(change.transaction, change.namespace)
    candidate = [Candidate(ids[0], [each.named.mention for each in held[ids[0]]])]
    weights = change.weights
    found = [decide(each.named.mention, candidate, weights, index, settings.entities)[0] for each in held[ids[1]]]
    return weighed(max(found, key=lambda decision: decision.probability))


def obstacle(transaction: Transaction, one: int, other: int) -> ConflictError | None:
    """What stands against merging two entities."""
    if one == other:
        return ConflictError(f"They are one entity already, ent_{one}.")
    held = mentions_of(transaction, [one, other])
    if reason := conflict((each.named for each in held[one]), (each.named for each in held[other])):
        return ConflictError(f"ent_{one} and ent_{other} cannot be merged: {reason}.")
    if row := _kept_apart(transaction, one, other):
        cause = f"{row.actor} decided that ent_{one} and ent_{other} are not the same."
        return ConflictError(cause, f"If they are, run `weirkeep graph undo dec_{row.id}` first.")
    return None


def merge(change: Change, pair: tuple[int, int], basis: Mapping[str, Any]) -> int:
    """Of the entities of two mentions. Returns the decision's number."""
    transaction = change.transaction
    kept, ended = sorted(entity_of(transaction, mention) for mention in pair)
    if error := obstacle(transaction, kept, ended):
        raise error
    before = mentions_of(transaction, [kept, ended])
    transaction.execute(entities.update().filter_by(id=ended).values(merged=True, version=change.version))
    _move(change, [each.id for each in before[ended]], ended, kept)
    _regroup(change, before, {kept: before[kept] + before[ended]})
    return _record(change, "merge", pair, basis)


def keep_apart(change: Change, pair: tuple[int, int], basis: Mapping[str, Any]) -> int:
    """Saying it twice is one decision."""
    one, other = (entity_of(change.transaction, mention) for mention in pair)
    if one == other:
        raise ConflictError(
            f"They are one entity, ent_{one}.",
            f"`weirkeep graph show ent_{one}` lists its merges, and `weirkeep graph undo ID --not-same` ends one.",
        )
    known = _kept_apart(change.transaction, one, other)
    return known.id if known else _record(change, "not_same", pair, basis)


def undo(change: Change, number: int) -> None:
    transaction = change.transaction
    row = transaction.execute(WITH_SIDES.where(decisions.c.id == number)).one()
    if row.kind == "doubt":
        raise ConflictError(f"dec_{number} is a question, which changed nothing.", "Merge the two, or separate them.")
    if row.undone_at:
        raise ConflictError(f"dec_{number} was undone already, by {row.undone_by}.")
    transaction.execute(decisions.update().filter_by(id=number).values(undone_by=change.actor, undone_at=change.now))
    if row.kind == "merge":
        before = mentions_of(transaction, [entity := row.left_id])
        staying = _connected(entity, standing(transaction, "merge", entity))
        leaving = [each for each in before[entity] if each.id not in staying]
        _move(change, [each.id for each in leaving], entity, leaving[0].id)
        _regroup(change, before, {entity: [e for e in before[entity] if e.id in staying], leaving[0].id: leaving})


def _record(change: Change, kind: DecisionKind, pair: tuple[int, int], basis: Mapping[str, Any]) -> int:
    new = decisions.insert().returning(decisions.c.id)
    number: int = change.transaction.execute(new, decision_row(change, kind, pair, basis)).scalar_one()
    return number


def _kept_apart(transaction: Transaction, one: int, other: int) -> sa.Row[Any] | None:
    return next((row for row in standing(transaction, "not_same", one) if other in (row.left_id, row.right_id)), None)


def _connected(start: int, merges: Sequence[sa.Row[Any]]) -> set[int]:
    beside = defaultdict(list)
    for row in merges:
        beside[row.left_mention].append(row.right_mention)
        beside[row.right_mention].append(row.left_mention)
    return reachable([start], beside.__getitem__)


def _move(change: Change, moved: Collection[int], old: int, new: int) -> None:
    for part in batched(moved, IDS_AT_ONCE):
        change.transaction.execute(mentions.update().where(mentions.c.id.in_(part)).values(entity_id=new))
        for end in ("source", "target"):
            theirs = (relationships.c[f"{end}_id"] == old) & relationships.c[f"{end}_mention"].in_(part)
            values = {f"{end}_id": new, "version": change.version}
            change.transaction.execute(relationships.update().where(theirs).values(values))


def _regroup(change: Change, before: Mapping[int, list[Held]], after: Mapping[int, list[Held]]) -> None:
    old, new = ({id: [each.named for each in held] for id, held in groups.items()} for groups in (before, after))
    Index(change.transaction, change.namespace).regroup(old, new)
    sum_up(change, after)
