"""Proposals: changes that an agent recommends and cannot make. What one would do never changes once it is stored."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sa

from weirkeep.core.errors import NotFoundError
from weirkeep.core.hashing import hash_of_text
from weirkeep.core.numbering import number_in
from weirkeep.core.policy_settings import ProposalKind
from weirkeep.core.records import Json
from weirkeep.core.refs import Ref, RefKind
from weirkeep.runtime.audit import Entry, record
from weirkeep.store.database import Transaction
from weirkeep.store.statements import count_rows
from weirkeep.store.tables import proposals


class Stage(StrEnum):
    PROPOSED = "proposed"
    APPROVED = "approved"
    APPLIED = "applied"
    VERIFIED = "verified"
    REJECTED = "rejected"
    EXPIRED = "expired"
    FAILED = "failed"
    ROLLED_BACK = "rolled_back"


UNDER_WAY = (Stage.PROPOSED, Stage.APPROVED, Stage.APPLIED)


@dataclass(frozen=True)
class Suggestion:
    """What a rule would like changed, before a remedy has checked it."""

    kind: ProposalKind
    target: Ref
    reason: str
    confidence: float
    evidence: Sequence[str]
    parameters: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Draft:
    kind: str
    target: Ref
    payload: Json
    # Written from the payload by the code that would apply it, so that what is shown is what would be done.
    summary: str
    reason: str
    confidence: float
    evidence: Sequence[str]
    # No policy approves it: it comes from a model, or would undo a person's choice.
    needs_person: bool
    # Set where it shows someone's data. It is then kept from others, and its words from the audit log.
    owner: str | None = field(default=None, kw_only=True)

    @property
    def evidence_urls(self) -> list[str]:
        return [cited for cited in self.evidence if cited.startswith(("http://", "https://"))]

    @property
    def key(self) -> str:
        """The same for the same change, however it is argued."""
        return _digest(self.kind, str(self.target), self.payload)


@dataclass(frozen=True)
class Proposal(Draft):
    number: int
    scope: Ref
    status: Stage
    created_at: datetime
    actor: str
    expires_at: datetime
    decided_by: str | None
    override_minutes: int | None
    outcome: str | None

    @property
    def id(self) -> str:
        return f"prop_{self.number}"

    @property
    def ref(self) -> Ref:
        return Ref(RefKind.PROPOSAL, (self.id,))

    @property
    def hash(self) -> str:
        """Of all that an approver is shown."""
        return _digest(self.key, self.summary, self.reason, self.confidence, list(self.evidence))


def add_proposal(
    transaction: Transaction, scope: Ref, draft: Draft, actor: str, now: datetime, expires_at: datetime
) -> Proposal:
    values = {**vars(draft), "target": str(draft.target), "key": draft.key, "scope": str(scope), "actor": actor}
    new = proposals.insert().values(**values, status=Stage.PROPOSED.value, created_at=now, expires_at=expires_at)
    proposal = _proposal(transaction.execute(new.returning(proposals)).one())
    details = {"kind": draft.kind, "target": str(draft.target), "payload": draft.payload, "hash": proposal.hash}
    message = f"{draft.summary} {draft.reason}"
    if draft.owner:
        message, details["payload"] = f"A decision on {draft.target.label} is awaited.", {}
    record(transaction, Entry(now, actor, "proposal.proposed", proposal.ref, message, draft.evidence, details))
    return proposal


def move(
    transaction: Transaction, proposal: Proposal, to: Stage, actor: str, now: datetime, why: str, **values: object
) -> bool:
    """False if someone else has moved it since it was read, so each step happens once."""
    unmoved = proposals.update().filter_by(id=proposal.number, status=proposal.status.value)
    if not transaction.execute(unmoved.values(status=to.value, outcome=why, **values)).rowcount:
        return False
    details = {"hash": proposal.hash}
    record(transaction, Entry(now, actor, f"proposal.{to}", proposal.ref, why, proposal.evidence, details))
    return True


def load_proposals(
    transaction: Transaction, scope: Ref | None = None, stages: Collection[Stage] = tuple(Stage)
) -> list[Proposal]:
    query = proposals.select().where(proposals.c.status.in_([stage.value for stage in stages])).order_by("id")
    return [_proposal(row) for row in transaction.execute(query.filter_by(scope=str(scope)) if scope else query)]


def count_waiting(transaction: Transaction, now: datetime, owners: Collection[str] | None = None) -> int:
    """With `owners`, those of any other owner are left out."""
    waiting = sa.select(proposals.c.id).filter_by(status=Stage.PROPOSED.value)
    if owners is not None:
        waiting = waiting.where(proposals.c.owner.is_(None) | proposals.c.owner.in_(owners))
    return count_rows(transaction, waiting.where(proposals.c.expires_at > now))


def get_proposal(transaction: Transaction, given: str) -> Proposal:
    if not (row := transaction.execute(proposals.select().filter_by(id=number_in(given, "prop"))).first()):
        raise NotFoundError(f"There is no proposal {given}.", "`weirkeep inbox` lists those that wait for a decision.")
    return _proposal(row)


def standing_proposals(transaction: Transaction, scope: Ref, now: datetime, key: str | None = None) -> list[Proposal]:
    """What is under way already, and what was turned down or went wrong too lately to be raised again."""
    barred = proposals.c.status.in_([stage.value for stage in UNDER_WAY]) | (proposals.c.quiet_until > now)
    query = proposals.select().filter_by(scope=str(scope)).where(barred)
    return [_proposal(row) for row in transaction.execute(query.filter_by(key=key) if key else query)]


def refused_proposals(transaction: Transaction, target: Ref, kind: str) -> list[Proposal]:
    """Those that were rejected or rolled back."""
    refused = proposals.c.status.in_([Stage.REJECTED.value, Stage.ROLLED_BACK.value])
    query = proposals.select().filter_by(target=str(target), kind=kind).where(refused)
    return [_proposal(row) for row in transaction.execute(query)]


def _proposal(row: sa.Row[Any]) -> Proposal:
    stored = {name: value for name, value in row._asdict().items() if name not in ("id", "key", "quiet_until")}
    parsed = {"target": Ref.parse(row.target), "scope": Ref.parse(row.scope), "status": Stage(row.status)}
    return Proposal(**{**stored, **parsed}, number=row.id)


def _digest(*parts: object) -> str:
    return hash_of_text(json.dumps(parts, sort_keys=True), 16)
