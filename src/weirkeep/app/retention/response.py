"""Retention of incidents, of what was said and proposed about them, and of the audit log."""

from datetime import timedelta

import sqlalchemy as sa

from weirkeep.app.retention.sweep import Sweep, is_none_of, named
from weirkeep.core.numbering import number_in
from weirkeep.core.refs import WHOLE_PROJECT, RefKind
from weirkeep.runtime.alerts.messages import State
from weirkeep.runtime.audit import Entry, record
from weirkeep.runtime.proposals import UNDER_WAY, Stage
from weirkeep.store.tables import alert_outbox, assessments, audit_log, graph, incidents, overrides, proposals
from weirkeep.store.tables.executions import execution_steps

_INCIDENT = named("incident:inc_", incidents.c.id)
_IS_UNDER_WAY = proposals.c.status.in_([stage.value for stage in UNDER_WAY])
_ALERT_DAYS = {State.DELIVERED: 7, State.GIVEN_UP: 30}


def prune_incidents(sweep: Sweep) -> None:
    may_reopen = sweep.now - timedelta(minutes=sweep.project.settings.incidents.reopen_within_minutes)
    is_old = incidents.c.resolved_at < min(may_reopen, sweep.ago(sweep.keep.incidents_days))
    # Until its recovery has been announced, someone still believes that it is open.
    sweep.remove(incidents, is_old, incidents.c.announced.is_(None))


def prune_assessments(sweep: Sweep) -> None:
    scope = assessments.c.scope
    stands = scope.in_(sa.select(_INCIDENT)) | ~scope.startswith(f"{RefKind.INCIDENT}:")
    latest = {row[0] for row in sweep.rows(sa.select(sa.func.max(assessments.c.id)).where(stands).group_by(scope))}
    sweep.remove(assessments, assessments.c.created_at < sweep.ago(sweep.keep.incidents_days), but=latest)


def prune_proposals(sweep: Sweep) -> None:
    """A refusal stays, since no policy may approve the same change later. A gate's is of one execution only."""
    before, proposal = sweep.ago(sweep.keep.incidents_days), proposals.c
    is_refused = proposal.status.in_([Stage.REJECTED.value, Stage.ROLLED_BACK.value])
    is_gate = proposal.target.startswith(f"{RefKind.EXECUTION}:")
    may_be_raised = proposal.quiet_until.is_(None) | (proposal.quiet_until < sweep.now)
    in_force = overrides.c.ended_at.is_(None) | (overrides.c.ended_at >= before)
    of_steps = {number_in(each, "prop") for each in sweep.values(execution_steps.c.proposal_id) if each}
    sweep.remove(
        proposals,
        proposal.created_at < before,
        ~_IS_UNDER_WAY,
        is_gate | (~is_refused & may_be_raised),
        is_none_of(proposal.id, overrides.c.proposal_id, in_force),
        but=of_steps | sweep.values(graph.decisions.c.proposal_id),
    )


def prune_outbox(sweep: Sweep) -> None:
    """The audit log keeps what became of each."""
    for state, days in _ALERT_DAYS.items():
        sweep.remove(alert_outbox, alert_outbox.c.state == state.value, alert_outbox.c.ended_at < sweep.ago(days))


def prune_audit_log(sweep: Sweep) -> None:
    """The database lets an entry go only once a later one says so. A timeline lasts as long as its incident."""
    before, subject = sweep.ago(sweep.keep.audit_days), audit_log.c.subject
    is_over = (
        audit_log.c.at < before,
        is_none_of(subject, _INCIDENT),
        is_none_of(subject, named("proposal:prop_", proposals.c.id), _IS_UNDER_WAY),
    )
    if not sweep.rows(sa.select(audit_log.c.id).where(*is_over).limit(1)):
        return
    message, details = (
        f"Entries from before {before:%Y-%m-%d} are removed.",
        {"before": f"{before:%Y-%m-%d %H:%M:%S.%f}"},
    )
    with sweep.write() as transaction:
        record(transaction, Entry(sweep.now, sweep.actor.name, "audit.trimmed", WHOLE_PROJECT, message, (), details))
    sweep.remove(audit_log, *is_over)
