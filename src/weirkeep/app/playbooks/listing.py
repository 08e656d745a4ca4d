"""Playbooks and actions, as the commands and routes describe them."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from weirkeep.agents.playbooks.contracts import MODEL_ACTIONS
from weirkeep.agents.playbooks.inputs import Input
from weirkeep.agents.playbooks.plan import PlannedStep
from weirkeep.agents.playbooks.starts import IncidentTrigger, Monitor, Schedule
from weirkeep.agents.playbooks.written import Mode, Playbook, RunContext, StepType
from weirkeep.app.actions.catalog import ALIASES, FAMILY_OF, all_actions
from weirkeep.app.actions.context import StepContext
from weirkeep.app.playbooks.library import Entry, open_playbooks, read_entry
from weirkeep.app.project import Project
from weirkeep.app.tools import ListedTool, listed_tool
from weirkeep.core import limits
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean
from weirkeep.files.document import Problem


class Remark(BaseModel):
    file: str
    line: int | None
    message: str
    fix: str


class StepOutline(BaseModel):
    name: str
    description: str
    type: StepType
    action: str | None
    output_key: str
    condition: str | None
    is_repeated: bool
    writes: bool


class PlaybookReport(BaseModel):
    """Of one that has problems, little else is known."""

    id: str
    file: str
    valid: bool
    problems: list[Remark]
    warnings: list[Remark]
    name: str
    description: str = ""
    execution_mode: Mode | None = None
    run_context: RunContext | None = None
    timezone: str | None = None
    schedule: Schedule | None = None
    next_runs: list[datetime] = []
    monitor_config: Monitor | None = None
    on_incident: IncidentTrigger | None = None
    inputs: list[Input] = []
    steps: list[StepOutline] = []


def list_playbooks(project: Project, actor: Actor) -> list[PlaybookReport]:
    require(actor, Access.VIEWER, "see playbooks")
    return [report_on(project, entry) for entry in open_playbooks(project).entries]


def show_playbook(project: Project, actor: Actor, name: str) -> PlaybookReport:
    require(actor, Access.VIEWER, "see playbooks")
    return report_on(project, open_playbooks(project).find(name))


def check_text(project: Project, actor: Actor, text: str) -> PlaybookReport:
    """As if it were a file, which it does not become."""
    require(actor, Access.EDITOR, "check a playbook")
    if len(text.encode()) > limits.YAML_BYTES:
        raise InvalidInputError(f"A playbook has at most {limits.YAML_BYTES:,} bytes.", "Divide it.", field="yaml")
    return report_on(project, open_playbooks(project).checked(read_entry(text, "draft.yaml", "draft")))


def report_on(project: Project, entry: Entry) -> PlaybookReport:
    remarks: dict[str, Any] = {key: [_remark(each) for each in getattr(entry, key)] for key in ("problems", "warnings")}
    if (plan := entry.plan) is None:
        return PlaybookReport(id=entry.id, name=entry.id, file=entry.source, valid=False, **remarks)
    return PlaybookReport(
        **plan.model_dump(include={"id", "name", "description", "timezone"}),
        **remarks,
        file=entry.source,
        valid=True,
        execution_mode=plan.mode,
        run_context=plan.context,
        schedule=plan.schedule,
        next_runs=plan.schedule.next_times(project.clock(), plan.zone, 3) if plan.schedule else [],
        monitor_config=plan.monitor,
        on_incident=plan.on_incident,
        inputs=list(plan.inputs),
        steps=[outline_of(step) for step in plan.steps],
    )


def outline_of(step: PlannedStep) -> StepOutline:
    same = step.model_dump(include={"name", "description", "type", "condition", "writes"})
    return StepOutline(**same, action=step.action or None, output_key=step.key, is_repeated=step.for_each is not None)


def _remark(problem: Problem) -> Remark:
    return Remark(file=problem.origin.source, line=problem.origin.line or None, message=problem.cause, fix=problem.fix)


def list_actions(project: Project, actor: Actor) -> list[ListedTool]:
    """The built-in ones. Each connector's tools are actions too."""
    require(actor, Access.VIEWER, "list actions")
    return [listed_tool(tool) for tool in all_actions(StepContext(project, actor))]


def show_action(project: Project, actor: Actor, name: str) -> ListedTool:
    every = {each.name: each for each in list_actions(project, actor)}
    if name not in every:
        raise NotFoundError(f"There is no action '{name[:64]}'.", did_you_mean(name, every))
    return every[name]


def playbook_schema(project: Project, actor: Actor) -> dict[str, Any]:
    """For editors. An input may always be a reference, so its name and meaning are given and not its type."""
    schema = Playbook.model_json_schema()
    step, rules = schema["$defs"]["Step"], []
    step["properties"]["action"]["examples"] = [*FAMILY_OF, *ALIASES]
    for action in list_actions(project, actor):
        described = {name: each.get("description", "") for name, each in action.takes.get("properties", {}).items()}
        inputs = {"properties": {name: {"description": text} for name, text in described.items()}}
        kind = {"enum": ["llm_task" if action.name in MODEL_ACTIONS else "tool", None]}
        then = {"description": action.description, "properties": {"step_type": kind, "inputs": inputs}}
        rules.append({"if": {"properties": {"action": {"const": action.name}}, "required": ["action"]}, "then": then})
    step["allOf"] = rules
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
