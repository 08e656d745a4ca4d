"""The one place that decides which agents run, and what is done without a person."""

from datetime import datetime, timedelta

from weirkeep.catalog.patterns import fits, matches
from weirkeep.core.errors import ConflictError
from weirkeep.core.policy_settings import AutoApply, PolicySettings
from weirkeep.core.refs import RefKind
from weirkeep.runtime.proposals import Proposal, Stage, get_proposal, move
from weirkeep.store.database import Transaction

POLICY = "policy"
# What a person has turned down is not proposed again in their working life.
FOR_GOOD = timedelta(days=36_500)
_QUIET_AFTER_EXPIRY = timedelta(days=7)


def review(transaction: Transaction, proposal: Proposal, policy: PolicySettings, now: datetime) -> None:
    """Expires a waiting proposal, or approves it if a rule covers it. A timeout never approves."""
    if now >= proposal.expires_at:
        quiet_until = now + _QUIET_AFTER_EXPIRY
        move(transaction, proposal, Stage.EXPIRED, POLICY, now, "Nobody decided in time.", quiet_until=quiet_until)
    elif number := approving_rule(proposal, policy):
        why = f"Rule {number} of policy.auto_apply covers it."
        move(transaction, proposal, Stage.APPROVED, POLICY, now, why, decided_by=POLICY)


def approving_rule(proposal: Proposal, policy: PolicySettings) -> int | None:
    """Counted from 1."""
    if proposal.needs_person:
        return None
    return next((number for number, rule in enumerate(policy.auto_apply, 1) if _covers(rule, proposal)), None)


def approve_unattended(
    transaction: Transaction, gate: Proposal, playbook: str, policy: PolicySettings, now: datetime
) -> bool:
    """For a playbook that asks for `auto_approve`. False if the policy does not let it."""
    if not any(fits(pattern, playbook) for pattern in policy.auto_approve_playbooks):
        return False
    why = "Approved by policy: the playbook has auto_approve, and policy.auto_approve_playbooks covers it."
    return move(transaction, gate, Stage.APPROVED, POLICY, now, why, decided_by=POLICY)


def decide(
    transaction: Transaction,
    proposal: Proposal,
    actor: str,
    now: datetime,
    *,
    approve: bool,
    shown_hash: str | None = None,
    remark: str = "",
    override_minutes: int | None = None,
) -> None:
    """A person's decision. It is made once."""
    if shown_hash not in (None, proposal.hash):
        raise ConflictError(f"{proposal.id} is not what had the hash {shown_hash}.", "Read it with `weirkeep inbox`.")
    if proposal.status is Stage.PROPOSED and now >= proposal.expires_at:
        is_gate = proposal.target.kind is RefKind.EXECUTION
        fix = (
            f"`weirkeep execution retry {proposal.target.path[0]}` asks again."
            if is_gate
            else "Make the change by hand."
        )
        raise ConflictError(f"{proposal.id} expired on {proposal.expires_at:%Y-%m-%d}.", fix)
    to, values = (
        (Stage.APPROVED, {"override_minutes": override_minutes})
        if approve
        else (Stage.REJECTED, {"quiet_until": now + FOR_GOOD})
    )
    why = f"{to.capitalize()} by {actor}. {remark}".strip()
    if proposal.status is not Stage.PROPOSED or not move(
        transaction, proposal, to, actor, now, why, decided_by=actor, **values
    ):
        known = get_proposal(transaction, proposal.id)
        raise ConflictError(
            f"{known.id} is no longer waiting: it is {known.status.replace('_', ' ')}. {known.outcome}",
            "`weirkeep inbox` lists what is.",
        )


def _covers(rule: AutoApply, proposal: Proposal) -> bool:
    target = proposal.target
    if rule.kind != proposal.kind or proposal.confidence < rule.min_confidence:
        return False
    if target.kind is RefKind.CONNECTOR:
        return rule.connection is None and any(fits(pattern, target.path[0]) for pattern in rule.connectors)
    return rule.connection in (None, target.path[0]) and (
        target.kind is not RefKind.TABLE or any(matches(pattern, target.table_name) for pattern in rule.tables)
    )
