"""Doubtful matches, which wait in the inbox as proposals."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from weirkeep.core.refs import KNOWLEDGE_GRAPH, Ref, RefKind
from weirkeep.core.settings import Settings
from weirkeep.core.wording import listed
from weirkeep.knowledge.graph.decisions import RESOLVER, WITH_SIDES, decision_row, obstacle, standing
from weirkeep.knowledge.graph.entities import as_stored
from weirkeep.knowledge.graph.facts import Named
from weirkeep.knowledge.graph.namespaces import Change
from weirkeep.runtime.proposals import Draft, Stage, add_proposal, get_proposal, move
from weirkeep.store.tables.graph import decisions

MERGE_ENTITIES = "merge_entities"


def raise_doubt(change: Change, pair: tuple[int, int], basis: Mapping[str, Any], settings: Settings) -> None:
    row = decision_row(change, "doubt", pair, {**basis, "actor": RESOLVER})
    number = change.transaction.execute(decisions.insert().returning(decisions.c.id), row).scalar_one()
    _ask(change, change.transaction.execute(WITH_SIDES.where(decisions.c.id == number)).one(), settings)


def settle_doubts(change: Change, entity: int, decision: int) -> None:
    """Withdraws the questions about an entity that this decision has answered."""
    transaction = change.transaction
    for row in standing(transaction, "doubt", entity):
        if row.settled_by is None and obstacle(transaction, row.left_id, row.right_id):
            transaction.execute(decisions.update().filter_by(id=row.id).values(settled_by=decision))
            if (proposal := get_proposal(transaction, str(row.proposal_id))).status is Stage.PROPOSED:
                move(transaction, proposal, Stage.EXPIRED, change.actor, change.now, f"Answered by dec_{decision}.")


def reopen_doubts(change: Change, entities: set[int], settings: Settings) -> None:
    """After an undo, asks again what is no longer answered."""
    rows = {row.id: row for entity in sorted(entities) for row in standing(change.transaction, "doubt", entity)}
    for row in rows.values():
        if row.settled_by is not None and not obstacle(change.transaction, row.left_id, row.right_id):
            _ask(change, row, settings)


def _ask(change: Change, doubt: sa.Row[Any], settings: Settings) -> None:
    sides = (doubt.left_id, doubt.left_body), (doubt.right_id, doubt.right_body)
    one, other = (_described(entity, as_stored(body)) for entity, body in sides)
    weights = "; ".join(f"{piece['label']} {piece['weight']:+.1f}" for piece in doubt.evidence)
    draft = Draft(
        MERGE_ENTITIES,
        Ref(RefKind.ENTITY, (f"ent_{doubt.right_id}",)),
        {"doubt": doubt.id},
        f"Merge {other} with {one}.",
        f"They are the same with a probability of {doubt.probability:.0%}. The evidence, in bits: {weights}.",
        doubt.probability,
        (),
        needs_person=True,
        owner=change.namespace,
    )
    expiry = change.now + timedelta(days=settings.policy.proposals_expire_days)
    proposal = add_proposal(change.transaction, KNOWLEDGE_GRAPH, draft, RESOLVER, change.now, expiry)
    asked = {"proposal_id": proposal.number, "settled_by": None}
    change.transaction.execute(decisions.update().filter_by(id=doubt.id), asked)


def _described(entity: int, named: Named) -> str:
    details = [*named.external_ids.values(), *named.attributes.values(), *named.related_to]
    return f"{named.name} ({listed([f'ent_{entity}', *dict.fromkeys(details)])})"
