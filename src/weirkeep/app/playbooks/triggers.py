"""What starts a playbook when nobody asks: a schedule's tick, a monitor's interval, or an incident."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa

from weirkeep.agents.executions.stored import find_executions
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.agents.playbooks.starts import IncidentTrigger, Monitor
from weirkeep.app.agents.jobs import agent_job, agent_jobs, is_agents
from weirkeep.app.documents.incidents import incident_json
from weirkeep.app.playbooks.outlines import valid_plans
from weirkeep.app.playbooks.peeking import is_quiet
from weirkeep.app.playbooks.starting import Start, latest_poll, must_be_finished, prepare
from weirkeep.app.project import Project
from weirkeep.catalog.patterns import fits, matches
from weirkeep.core.actors import DAGSTER, Access, Actor, require
from weirkeep.core.errors import InvalidInputError, WeirkeepError
from weirkeep.core.records import Severity
from weirkeep.core.refs import RefKind
from weirkeep.runtime.incidents.incident import Incident
from weirkeep.runtime.incidents.stored import get_incident, load_incidents
from weirkeep.store.database import Transaction
from weirkeep.store.interruptions import outlast, raise_interruption
from weirkeep.store.statements import upsert
from weirkeep.store.tables.executions import polls

# A sensor's ticks are not to the second, and one that came a moment early should not cost another wait.
_SLACK = timedelta(seconds=30)


class Verdict(NamedTuple):
    is_wanted: bool
    reason: str


def job_start(project: Project, playbook: str, inputs: Mapping[str, Any] | None = None, **options: Any) -> Start:
    """`playbook` is a file's id, or the name of an agent's job, which runs for the agent's owner."""
    if not is_agents(playbook):
        return prepare(project, DAGSTER, playbook, inputs, **options)
    _, acting, plan = agent_job(project, playbook)
    try:
        return prepare(project, acting.actor, plan, inputs, agent=acting, **options)
    except WeirkeepError as error:
        raise_interruption(error)
        raise InvalidInputError("It cannot start. Its agent's owner sees why when they run it.") from None


def scheduled_start(project: Project, playbook: str, tick: datetime) -> Start:
    key = f"{playbook} at {tick.astimezone(UTC):%Y-%m-%dT%H:%M}"
    return job_start(project, playbook, context="scheduled", trigger_key=key, at=tick.astimezone(UTC))


def poll_start(project: Project, playbook: str, trigger_key: str | None = None) -> Start:
    return job_start(project, playbook, context="monitor", trigger_key=trigger_key)


def incident_start(project: Project, playbook: str, occurrence: str) -> Start:
    with project.store.read() as transaction:
        incident = get_incident(transaction, occurrence.partition("/")[0])
    inputs = {"incident": incident_json(incident)}
    return job_start(project, playbook, inputs, context="incident", trigger_key=f"{playbook} on {occurrence}")


def judge_tick(project: Project, playbook: str, tick: datetime) -> Verdict:
    """A tick that is skipped never comes again, so a state that is away is no reason to skip it."""
    try:
        plan = outlast(lambda: scheduled_start(project, playbook, tick).plan)
    except WeirkeepError as error:
        raise_interruption(error)
        return Verdict(False, error.cause)
    if not plan.schedule or plan.schedule.next_times(tick - timedelta(seconds=1), plan.zone)[0] != tick:
        return Verdict(False, "Its schedule does not name this time.")
    return Verdict(True, "It is due.")


def tick_minutes(monitor: Monitor) -> int:
    """With active hours it looks at the clock each minute, or a long interval could fall outside them every time."""
    return 1 if monitor.active_hours else monitor.interval


def judge_poll(project: Project, playbook: str) -> Verdict:
    """Makes the cheap check if one is due, and notes when."""
    try:
        start = poll_start(project, playbook)
    except WeirkeepError as error:
        return Verdict(False, error.cause)
    plan, now = start.plan, project.clock()
    if not (monitor := plan.monitor):
        return Verdict(False, "It is no longer a monitor.")
    if (hours := monitor.active_hours) and not hours.include(now, plan.zone):
        return Verdict(False, f"It polls only from {hours.start} to {hours.end}.")
    with project.store.read() as transaction:
        last, latest = transaction.scalar(_last_poll_of(playbook)), latest_poll(transaction, start)
        is_undone = bool(latest and start.lease_name and must_be_finished(transaction, latest, plan))
        is_undone |= bool(latest and latest.is_undone_poll and latest.write_tokens)
    if latest and not latest.is_over:
        return Verdict(False, f"The last poll, {latest.id}, is still {latest.status}.")
    if last and tick_minutes(monitor) < monitor.interval and now < last + timedelta(minutes=monitor.interval) - _SLACK:
        return Verdict(False, "The next poll is not due yet.")
    with project.store.write() as transaction:
        upsert(transaction, polls, [{"playbook": playbook, "polled_at": now}])
    if latest and is_undone:
        return Verdict(True, f"The last poll, {latest.id}, was left undone and has to be finished.")
    if monitor.suppress_if_empty and is_quiet(project, start):
        return Verdict(False, "There is nothing new.")
    return Verdict(True, "There may be something new.")


def last_checked(project: Project, actor: Actor) -> dict[str, datetime]:
    """When each monitor's sensor last looked at its source."""
    require(actor, Access.VIEWER, "see playbooks")
    with project.store.read() as transaction:
        return _polled_at(transaction)


def _last_poll_of(playbook: str) -> "sa.Select[datetime]":
    return sa.select(polls.c.polled_at).filter_by(playbook=playbook)


def _polled_at(transaction: Transaction) -> dict[str, datetime]:
    return {row.playbook: row.polled_at for row in transaction.execute(polls.select())}


def unanswered_incidents(project: Project) -> Iterator[tuple[str, str, Verdict]]:
    """Each playbook with an occurrence, such as inc_3/0, that it matches and has no execution for."""
    of_agents = (job.plan.model_copy(update={"id": job.name}) for job in agent_jobs(project))
    triggered = [(plan, plan.on_incident) for plan in (*valid_plans(project), *of_agents) if plan.on_incident]
    with project.store.read() as transaction:
        pairs = [
            (plan, f"{incident.id}/{incident.reopened}")
            for incident in (load_incidents(transaction) if triggered else ())
            for plan, trigger in triggered
            if _is_match(trigger, incident)
        ]
        new = [(p, each) for p, each in pairs if not find_executions(transaction, trigger_key=f"{p.id} on {each}")]
    for plan, occurrence in new:
        yield plan.id, occurrence, _judge_incident(project, plan, occurrence)


def _judge_incident(project: Project, plan: Plan, occurrence: str) -> Verdict:
    try:
        start = incident_start(project, plan.id, occurrence)
    except WeirkeepError as error:
        return Verdict(False, error.cause)
    with project.store.read() as transaction:
        if start.lease_name and (latest := latest_poll(transaction, start)) and not latest.is_over:
            return Verdict(False, f"{plan.id} waits for its last poll, {latest.id}.")
    return Verdict(True, f"{occurrence} matches.")


def _is_match(trigger: IncidentTrigger, incident: Incident) -> bool:
    scope, root = incident.scope, incident.root
    if incident.severity.rank < Severity(trigger.min_severity).rank:
        return False
    if trigger.connection and not (scope.kind is RefKind.CONNECTION and fits(trigger.connection, scope.path[0])):
        return False
    if root.kind is RefKind.TABLE and any(matches(pattern, root.table_name) for pattern in trigger.tables or ()):
        return True
    connectors = [member.node.path[0] for member in incident.members.values() if member.node.kind is RefKind.CONNECTOR]
    is_named = any(fits(pattern, name) for pattern in trigger.connectors or () for name in connectors)
    return is_named or not (trigger.tables or trigger.connectors)
