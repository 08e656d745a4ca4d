"""The playbooks as Dagster lists them: all that shapes a job, and nothing of what its steps are given."""

import json
import logging
from collections.abc import Iterator

from weirkeep.agents.executions.stored import definition_of
from weirkeep.agents.playbooks.plan import Plan, PlannedStep
from weirkeep.app.agents.jobs import agent_jobs
from weirkeep.app.playbooks.library import has_playbooks, open_playbooks
from weirkeep.app.project import Project
from weirkeep.store.interruptions import raise_interruption

log = logging.getLogger(__name__)
_OF_A_STEP = ("name", "key", "type", "description", "action", "condition")


def write_outlines(project: Project) -> str:
    """Changes whenever the jobs would."""
    plans = [*valid_plans(project), *(job.outline() for job in agent_jobs(project))]
    return json.dumps([definition_of(_outline(plan)) for plan in plans])


def read_outlines(text: str) -> list[Plan]:
    return [Plan.model_validate(each) for each in json.loads(text)]


def valid_plans(project: Project) -> Iterator[Plan]:
    if not has_playbooks(project):
        return
    library = open_playbooks(project)
    for entry in library.unchecked:
        try:
            if plan := library.checked(entry).plan:
                yield plan
        except Exception as error:
            raise_interruption(error)
            # Even a bug that one playbook brings out must not stop the others.
            log.warning("%s could not be checked. Run `weirkeep playbook check`.", entry.source)


def _outline(plan: Plan) -> Plan:
    steps = tuple(PlannedStep(**{name: getattr(step, name) for name in _OF_A_STEP}) for step in plan.steps)
    starts = {name: getattr(plan, name) for name in ("schedule", "monitor", "on_incident")}
    bare = {name: each.model_copy(update={"inputs": {}}) for name, each in starts.items() if each}
    return plan.model_copy(update={"steps": steps, "called": {}, **bare})
