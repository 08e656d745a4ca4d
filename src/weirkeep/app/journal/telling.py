"""An execution in sentences, from what its steps really gave."""

from collections.abc import Iterator, Mapping
from typing import Any

from weirkeep.agents.executions.steps import StepState, StepStatus
from weirkeep.agents.outputs.blocks import Content, is_chart, summary_of
from weirkeep.agents.playbooks.plan import HAND_OVER, RUN_PLAYBOOK, PlannedStep
from weirkeep.agents.references import as_text
from weirkeep.agents.values import records_in
from weirkeep.app.playbooks.progress import Stored
from weirkeep.core.wording import counted, listed, one_line

LEVELS = ("summary", "detailed", "verbose")
# Earlier turns of a chat, which are not what was asked now.
CONVERSATION = "conversation"
_MOST_NOTES, _MOST_FINDINGS, _SAMPLE = (3, 10, 100), (3, 8, 20), 3
_CALLING = (RUN_PLAYBOOK, HAND_OVER)
_SILENT = ("set_monitor_watermark", "create_chart", "batch_move_files")
_STANDING = {
    StepStatus.SKIPPED: "skipped, since its condition did not hold",
    StepStatus.WITHHELD: "withheld, since its gate was not approved",
    StepStatus.WAITING: "waiting",
    StepStatus.EXPIRED: "nobody decided in time",
}


def inputs_in_words(inputs: Mapping[str, Any]) -> str:
    given = {name: value for name, value in inputs.items() if value not in (None, [], "") and name != CONVERSATION}
    shown = {name: value.get("title", value) if isinstance(value, dict) else value for name, value in given.items()}
    return listed([f"{name} = {one_line(as_text(value), 120)}" for name, value in shown.items()], 8)


def step_in_words(step: PlannedStep, state: StepState, output: Any = None) -> str:
    """With its record count. Of a gate, `output` tells who decided."""
    if step.gate and state.status in (StepStatus.SUCCEEDED, StepStatus.REJECTED):
        by = f" by {output['decided_by']}" if output and output.get("decided_by") else ""
        return f"{step.name}: {'approved' if state.status is StepStatus.SUCCEEDED else 'rejected'}{by}"
    if state.status is not StepStatus.SUCCEEDED:
        return f"{step.name}: {_STANDING.get(state.status, state.status)}"
    source = step.arguments.get("connector")
    where = f" from {source}" if isinstance(source, str) and "{" not in source and not step.writes else ""
    return f"{step.name}: {'done' if state.count is None else counted(state.count, 'record') + where}"


def result_step(stored: Stored) -> PlannedStep | None:
    """The last that gave something to look at, and did not merely put it somewhere."""
    done = [s for s in stored.execution.plan.steps if s.action and stored.status_of(s) is StepStatus.SUCCEEDED]
    giving = [s for s in done if not s.writes or stored.states[s.name].count is not None or s.action in _CALLING]
    return next((s for s in reversed(giving) if s.action not in _SILENT), None)


def lines_of(stored: Stored, level: str) -> Iterator[str]:
    depth, execution = LEVELS.index(level), stored.execution
    for step in execution.plan.steps:
        if (state := stored.states.get(step.name)) and (depth or state.status is not StepStatus.SKIPPED):
            yield from _of_step(stored, step, state, depth)
    if (last := result_step(stored)) and not last.writes:
        yield from _findings(stored.output_of(last.name))[: _MOST_FINDINGS[depth]]
    if execution.message:
        yield execution.message


def _of_step(stored: Stored, step: PlannedStep, state: StepState, depth: int) -> Iterator[str]:
    line = step_in_words(step, state, stored.output_of(step.name) if step.gate else None)
    if depth == 2 and state.ended_at:
        seconds = (state.ended_at - state.started_at).total_seconds()
        line += f" ({step.action or 'approval'}, {counted(max(state.attempts, 1), 'attempt')}, {seconds:.1f} s)"
    yield f"{line}. {step.description}".strip() if depth else f"{line}."
    if depth and "connector" in step.arguments:
        for origin in state.origins[:1]:
            yield f"Asked {origin.source} for {origin.endpoint}{f', with {origin.query}' * bool(origin.query)}."
    if depth or step.writes:
        yield from state.notes[: _MOST_NOTES[depth]]
    if depth == 2 and state.count:
        for record in (records_in(stored.output_of(step.name)) or [])[:_SAMPLE]:
            yield f"Such as: {inputs_in_words(record) if isinstance(record, dict) else as_text(record)}"


def _findings(output: Any) -> list[str]:
    if not isinstance(output, dict) or is_chart(output):
        return []
    prose = next((output[n] for n in ("findings", "analysis") if isinstance(output.get(n), str)), None)
    shown = prose or {name: value for name, value in output.items() if name != "read_private_data"}
    records = records_in(output)
    gist = [each for each in summary_of(Content("", shown)) if each != f"{counted(len(records or ()), 'record')}."]
    if records and len(records) == 1 and isinstance(records[0], dict):
        gist.insert(0, f"Result: {inputs_in_words(records[0])}")
    return gist
