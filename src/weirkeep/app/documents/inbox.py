"""Proposals and overrides as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from typing_extensions import TypedDict

from weirkeep.app.documents.incidents import any_table_json, name_if
from weirkeep.app.documents.parts import TableJson, any_time_json, time_json
from weirkeep.core.refs import RefKind
from weirkeep.runtime.overrides import Override
from weirkeep.runtime.proposals import Proposal, Stage


class ProposalJson(TypedDict):
    id: str
    kind: str
    summary: str
    reason: str
    confidence: float
    evidence: Sequence[str]
    evidence_urls: list[str]
    payload: Mapping[str, Any]
    status: Stage
    outcome: str | None
    hash: str
    actor: str
    decided_by: str | None
    # Null for a proposal that is not about a warehouse.
    connection: str | None
    connector: str | None
    target: TableJson | None
    execution_id: str | None
    created_at: str
    expires_at: str


def proposal_json(proposal: Proposal) -> ProposalJson:
    return {
        "id": proposal.id,
        "kind": proposal.kind,
        "summary": proposal.summary,
        "reason": proposal.reason,
        "confidence": proposal.confidence,
        "evidence": proposal.evidence,
        "evidence_urls": proposal.evidence_urls,
        "payload": proposal.payload,
        "status": proposal.status,
        "outcome": proposal.outcome,
        "hash": proposal.hash,
        "actor": proposal.actor,
        "decided_by": proposal.decided_by,
        "connection": name_if(proposal.scope, RefKind.CONNECTION),
        "connector": name_if(proposal.target, RefKind.CONNECTOR),
        "target": any_table_json(proposal.target),
        "execution_id": name_if(proposal.target, RefKind.EXECUTION),
        "created_at": time_json(proposal.created_at),
        "expires_at": time_json(proposal.expires_at),
    }


class OverrideJson(TypedDict):
    id: str
    proposal: ProposalJson
    created_at: str
    expires_at: str | None
    ended_at: str | None
    ended_because: str | None


def override_json(override: Override) -> OverrideJson:
    return {
        "id": override.id,
        "proposal": proposal_json(override.proposal),
        "created_at": time_json(override.created_at),
        "expires_at": any_time_json(override.expires_at),
        "ended_at": any_time_json(override.ended_at),
        "ended_because": override.ended_because,
    }
