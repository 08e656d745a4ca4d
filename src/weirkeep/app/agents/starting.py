"""Prepares an execution of an agent. `run_now` and `queue` take it from there."""

from collections.abc import Mapping
from typing import Any

from weirkeep.agents.executions.exposure import Exposure
from weirkeep.app.agents.acting import Acting, acting_as
from weirkeep.app.agents.checking import check_draft
from weirkeep.app.agents.directory import find_agent
from weirkeep.app.agents.skills import Skill, skill_named, skills_of
from weirkeep.app.playbooks.starting import Start, prepare
from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.files.document import refusal


def open_agent(project: Project, actor: Actor, mention: str) -> tuple[Acting, list[Skill]]:
    """One that the actor may use, with its skills by priority."""
    found = find_agent(project, actor, mention)
    if problems := found.agent.reading.problems:
        raise refusal(list(problems))
    qualifier = mention.lower().replace("/", ":").rpartition(":")[0].removeprefix("@").removeprefix("team:")
    team = next((each for each in found.teams if each.lower() == qualifier), found.team)
    with project.store.read() as transaction:
        acting = acting_as(transaction, found.agent, actor, team)
    return acting, skills_of(project, acting)


def prepare_agent(
    project: Project,
    actor: Actor,
    mention: str,
    inputs: Mapping[str, Any] | None = None,
    *,
    skill: str | None = None,
    context: str = "interactive",
    dry_run: bool = False,
    trigger_key: str | None = None,
    exposure: Exposure = Exposure.PUBLIC,
) -> Start:
    """`exposure` is that of the inputs: a person's own words are public, and earlier results are not."""
    acting, skills = open_agent(project, actor, mention)
    options: dict[str, Any] = {"context": context, "dry_run": dry_run, "trigger_key": trigger_key, "exposure": exposure}
    return prepare(project, acting.actor, skill_named(skills, skill).checked(), inputs, agent=acting, **options)


def prepare_draft(
    project: Project,
    actor: Actor,
    text: str,
    inputs: Mapping[str, Any] | None = None,
    *,
    of: str | None = None,
    skill: str | None = None,
) -> Start:
    """A dry run of an unsaved text, under its own grants. With `of`, it has that agent's credentials."""
    checked = check_draft(project, actor, text, of)
    checked.require_sound()
    acting, plan = checked.acting, skill_named(checked.skills, skill).checked()
    return prepare(project, acting.actor, plan, inputs, dry_run=True, agent=acting)
