"""Reads a playbook into a plan, or reports all that is wrong with it at once."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pydantic import ValidationError

from weirkeep.agents.playbooks.contracts import Catalogue
from weirkeep.agents.playbooks.expanding import expanded
from weirkeep.agents.playbooks.inputs import Input, checked_inputs
from weirkeep.agents.playbooks.kinds import UNKNOWN
from weirkeep.agents.playbooks.names import Names
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.agents.playbooks.scope import Variables
from weirkeep.agents.playbooks.starts import Monitor
from weirkeep.agents.playbooks.steps import StepChecker
from weirkeep.agents.playbooks.wiring import Wired, output_steps, wired
from weirkeep.agents.playbooks.written import Output, Playbook, RunContext, Step
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.document import Document, Problem
from weirkeep.files.shape import Place

_INCIDENT = Input(name="incident", type="object", description="The incident that started it.")


class Checked(NamedTuple):
    plan: Plan
    warnings: list[Problem]


def check_playbook(
    document: Document,
    name: str,
    catalogue: Catalogue,
    further: Sequence[tuple[Output, Place]] = (),
    defaults: Mapping[str, Any] | None = None,
) -> Checked:
    """`name` is its id unless it gives one. An agent adds outputs and defaults. Raises a `RefusedDocumentError`."""
    written, steps, malformed = sound_parts(document.data)
    for output, place in [(written.output, ("output",)), (written.output_config, ("output_config",)), *further]:
        if output:
            taken = {name for each in steps for name in (each.step.name, each.step.output_key or "")}
            steps += output_steps(output, place, taken)
    declared = [*written.inputs]
    if written.on_incident and _INCIDENT.name not in [each.name for each in declared]:
        declared.append(_INCIDENT)
    names = Names(declared, [each.step for each in steps])
    checker = StepChecker(document, catalogue, names, written.execution_mode == "deterministic")
    _check_names(checker, declared, steps)
    for each in steps:
        if each.place in malformed:
            names.passed(each.step, UNKNOWN)
        else:
            checker.check(each)
    starts = written.schedule, written.monitor_config and written.monitor_config.active_hours
    context = _context(checker, written)
    plan = Plan(
        id=written.id or name,
        name=written.name or written.id or name,
        **written.model_dump(include={"description", "version", "triggers"}),
        mode=written.execution_mode,
        context=context,
        timezone=written.timezone or next((each.timezone for each in starts if each and each.timezone), "UTC"),
        inputs=tuple(_with_default(each, defaults or {}) for each in names.inputs.values()),
        schedule=written.schedule,
        monitor=written.monitor_config or (Monitor() if context == "monitor" else None),
        on_incident=written.on_incident,
        auto_approve=written.approval_policy == "auto_approve",
        steps=tuple(checker.planned),
        called=checker.called,
    )
    _check_inputs(checker, plan)
    document.validate(Playbook)
    return Checked(plan, checker.warnings)


def with_defaults(plan: Plan, given: Mapping[str, Any], now: datetime) -> dict[str, Any]:
    """Every input of an execution that starts at `now`."""
    dates = Variables({}, now.astimezone(plan.zone))
    defaults = {each.name: expanded(each.default, dates) for each in plan.inputs if each.default is not None}
    for start in (plan.on_incident, plan.schedule, plan.monitor):
        defaults |= expanded(start.inputs, dates) if start else {}
    return checked_inputs(plan.id, plan.inputs, defaults | {k: v for k, v in given.items() if v is not None})


def _with_default(declared: Input, defaults: Mapping[str, Any]) -> Input:
    return declared.model_copy(update={"default": defaults.get(declared.name, declared.default)})


def sound_parts(data: Any) -> tuple[Playbook, list[Wired], list[tuple[str, int]]]:
    """Whatever is well-formed, so that one typo does not hide the rest. A malformed step keeps its names."""
    data = data if isinstance(data, dict) else {}
    sound: dict[str, Any] = {"steps": [{"name": "none"}]}
    for key in Playbook.model_fields.keys() & data.keys() - {"steps"}:
        with suppress(ValidationError):
            Playbook.model_validate({"steps": sound["steps"], key: data[key]})
            sound[key] = data[key]
    steps, malformed = [], []
    for index, each in enumerate(data["steps"][: limits.PLAYBOOK_STEPS] if isinstance(data.get("steps"), list) else []):
        try:
            steps.append(wired(Step.model_validate(each), ("steps", index)))
        except ValidationError:
            known = {key: str(each[key]) for key in ("name", "output_key") if isinstance(each, dict) and key in each}
            steps.append(Wired(Step.model_construct(**{"name": f"step {index}", **known}), ("steps", index)))  # type: ignore[arg-type]
            malformed.append(("steps", index))
    return Playbook.model_validate(sound), steps, malformed


def _check_names(checker: StepChecker, inputs: list[Input], steps: list[Wired]) -> None:
    given = [each.name for each in inputs]
    for name in sorted({name for name in given if given.count(name) > 1}):
        checker.refuse(("inputs",), f"The input {name} is declared twice.", "Keep one.")
    names: set[str] = set()
    keys = dict.fromkeys(given, "an input")
    for each in steps:
        name, key = each.step.name, each.step.output_key or each.step.name
        if name in names:
            checker.refuse((*each.place, "name"), f"Two steps are named {name}.", "Rename one.")
        elif key in keys:
            checker.refuse(
                (*each.place, "output_key"), f"'{key}' already names {keys[key]}.", "Set another output_key."
            )
        names.add(name)
        keys.setdefault(key, f"the output of {name}")


def _context(checker: StepChecker, written: Playbook) -> RunContext:
    implied: RunContext = "background" if written.on_incident else "interactive"
    context = written.run_context or (
        "scheduled" if written.schedule else "monitor" if written.monitor_config else implied
    )
    for key, needed in (("schedule", "scheduled"), ("monitor_config", "monitor")):
        if getattr(written, key) and context != needed:
            checker.refuse((key,), f"'{key}' needs run_context: {needed}.", "Change one, or remove it.")
    if context == "scheduled" and "schedule" not in checker.document.data:
        checker.refuse(("run_context",), "A scheduled playbook needs a schedule.", "Add `schedule: '0 9 * * 1'`.")
    if written.approval_policy == "auto_approve" and context not in ("scheduled", "monitor"):
        checker.refuse(("approval_policy",), "auto_approve is only for scheduled and monitor playbooks.", "Remove it.")
    if context == "monitor" and not any(step.is_detector for step in checker.planned):
        origin = checker.document.origin_of(("run_context",))
        checker.warnings.append(Problem(origin, "With no detector, every poll runs all steps.", "Add a detector."))
    return context


def _check_inputs(checker: StepChecker, plan: Plan) -> None:
    now = datetime.now(UTC)
    for each in plan.inputs:
        try:
            each.converted(expanded(each.default, Variables({}, now)))
        except InvalidInputError as error:
            checker.refuse(("inputs", each.name), f"The default does not fit. {error.cause}", error.fix)
            return
    for key, start in (
        ("schedule", plan.schedule),
        ("monitor_config", plan.monitor),
        ("on_incident", plan.on_incident),
    ):
        given = [*start.inputs, *([_INCIDENT.name] if key == "on_incident" else [])] if start else []
        if start and (lacking := [each.name for each in plan.inputs if each.is_needed and each.name not in given]):
            cause = f"It runs only when asked, since nothing gives it {', '.join(lacking)}."
            fix = f"Set that under {key}.inputs, or declare a default."
            checker.warnings.append(Problem(checker.document.origin_of((key,)), cause, fix))
        elif start:
            try:
                incident: dict[str, Any] = {_INCIDENT.name: {}} if key == "on_incident" else {}
                with_defaults(plan, incident, now)
            except InvalidInputError as error:
                checker.refuse((key, "inputs"), error.cause.removeprefix(f"{plan.id} was not started. "))
