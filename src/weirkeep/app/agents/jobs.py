"""Agents' skills as Dagster has them. Its UI is open to whoever reaches it, so it gets no name that a user chose."""

from collections.abc import Iterator
from typing import NamedTuple

from weirkeep.agents.executions.records import Execution
from weirkeep.agents.playbooks.plan import Plan, PlannedStep
from weirkeep.agents.profiles.stored import BUILT_IN, Agent, all_agents
from weirkeep.app.agents.acting import Acting, owner_as_invoker
from weirkeep.app.agents.skills import playbooks_on_offer, skills_of
from weirkeep.app.project import Project
from weirkeep.core.actors import DAGSTER
from weirkeep.core.errors import InvalidInputError, WeirkeepError
from weirkeep.core.hashing import hash_of_text
from weirkeep.store.interruptions import raise_interruption

# No playbook's id has a dot.
_PREFIX = "agent."
_STARTS = {"schedule", "monitor_config", "on_incident", "run_context"}


class AgentJob(NamedTuple):
    name: str
    acting: Acting
    plan: Plan

    def outline(self) -> Plan:
        """What starts it, and its steps by their positions."""
        plan = self.plan
        steps = [
            PlannedStep(name=step_name(at), key=step_name(at), type=step.type, action=step.action)
            for at, step in enumerate(plan.steps)
        ]
        watched = plan.on_incident and plan.on_incident.model_copy(
            update=dict.fromkeys(("connection", "tables", "connectors"))
        )
        starts = {"schedule": plan.schedule, "monitor": plan.monitor, "on_incident": watched}
        said = f"A skill of the agent {self.acting.agent.id}."
        return Plan.model_validate(dict(id=self.name, name=said, timezone=plan.timezone, steps=steps, **starts))


def is_agents(job: str) -> bool:
    return job.startswith(_PREFIX)


def job_of(execution: Execution) -> str:
    """The id by which Dagster knows its playbook."""
    return _job_name(execution.agent, execution.playbook) if execution.agent else execution.playbook


def step_name(position: int) -> str:
    return f"step_{position + 1}"


def shown_names(execution: Execution) -> dict[str, str]:
    """By each step's own name."""
    return {step.name: step_name(at) if execution.agent else step.name for at, step in enumerate(execution.plan.steps)}


def agent_jobs(project: Project, only: str | None = None) -> Iterator[AgentJob]:
    """The sound skills of active agents that start by themselves. Each fails alone."""
    with project.store.read() as transaction:
        agents = [each for each in all_agents(transaction, project.root) if each.owner != BUILT_IN]
    for agent in agents:
        is_meant = only is None or only.startswith(_job_name(agent.id, "")[:-6])
        if is_meant and agent.profile.is_active and not agent.reading.problems and _may_start(project, agent):
            try:
                with project.store.read() as transaction:
                    acting = owner_as_invoker(transaction, agent, DAGSTER.name)
                plans = [skill.plan for skill in skills_of(project, acting) if skill.plan]
                started = [plan for plan in plans if plan.schedule or plan.monitor or plan.on_incident]
                yield from (AgentJob(_job_name(agent.id, plan.id), acting, plan) for plan in started)
            except WeirkeepError as error:
                raise_interruption(error)


def agent_job(project: Project, name: str) -> AgentJob:
    if found := next((each for each in agent_jobs(project, name) if each.name == name), None):
        return found
    raise InvalidInputError("Its agent is archived, has a problem, or no longer has that skill.")


def _job_name(agent: str, skill: str) -> str:
    own, its = (hash_of_text(text) for text in (agent, f"{agent} {skill}"))
    return f"{_PREFIX}{own[:10]}{its[:6]}"


def _may_start(project: Project, agent: Agent) -> bool:
    """Sensors ask every few seconds, and most agents need not be checked to know that they only answer mentions."""
    profile = agent.profile
    written = [each for each in (profile.playbook, *profile.playbooks) if isinstance(each, dict)]
    if named := {
        *(each.skill_id for each in profile.skills),
        *([profile.playbook] if isinstance(profile.playbook, str) else []),
    }:
        offered = (entry for _, entry in playbooks_on_offer(project, agent.owner) if entry.id in named)
        written += [
            entry.document.data for entry in offered if entry.document and isinstance(entry.document.data, dict)
        ]
    return any(key != "run_context" or each[key] == "monitor" for each in written for key in _STARTS & each.keys())
