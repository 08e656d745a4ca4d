"""A checked playbook in the one form that runs. An execution stores it, so fields may be added and never changed."""

from collections.abc import Iterator
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict

from weirkeep.agents.playbooks.inputs import Input
from weirkeep.agents.playbooks.starts import IncidentTrigger, Monitor, Schedule
from weirkeep.agents.playbooks.written import Mode, RunContext, StepType

CALL_CONNECTOR, RUN_PLAYBOOK, ROUTE_OUTPUT = "call_connector", "run_playbook", "route_output"
HAND_OVER = "hand_over"


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Gate(_Frozen):
    prompt: str
    preview: str | None = None
    preview_limit: int = 10
    timeout_minutes: int | None = None
    on_timeout: Literal["stop", "skip"] = "stop"
    on_reject: Literal["stop", "skip"] = "stop"


class PlannedStep(_Frozen):
    name: str
    key: str
    type: StepType
    description: str = ""
    # Empty for a gate.
    action: str = ""
    arguments: dict[str, Any] = {}
    gate: Gate | None = None
    condition: str | None = None
    for_each: str | list[Any] | None = None
    item_name: str = "item"
    retries: int = 0
    retry_delay_seconds: float = 1
    timeout_seconds: float = 3600
    on_failure: Literal["stop", "continue"] = "stop"
    writes: bool = False
    # The names that it refers to.
    uses: tuple[str, ...] = ()

    @property
    def is_detector(self) -> bool:
        return self.action.startswith("detect_new_") or self.action == "detect_folder_changes"

    @property
    def needs_model(self) -> bool:
        return self.type == "llm_task" and self.action != "synthesize_report"


class Plan(_Frozen):
    id: str
    name: str
    description: str = ""
    version: str = ""
    mode: Mode = "hybrid"
    context: RunContext = "interactive"
    timezone: str = "UTC"
    inputs: tuple[Input, ...] = ()
    triggers: tuple[str, ...] = ()
    schedule: Schedule | None = None
    monitor: Monitor | None = None
    on_incident: IncidentTrigger | None = None
    auto_approve: bool = False
    steps: tuple[PlannedStep, ...]
    # The playbooks that its steps run, as they were when it was checked.
    called: dict[str, "Plan"] = {}

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def is_poll(self) -> bool:
        """Whether it keeps a watermark, so that two of its executions must not overlap."""
        return any(step.is_detector for step in self.steps)

    def connectors_named(self) -> list[str]:
        named = (step.arguments.get("connector") for step in self.all_steps())
        return list(dict.fromkeys(name for name in named if isinstance(name, str)))

    def all_steps(self) -> Iterator[PlannedStep]:
        """Those of the playbooks that it runs too."""
        yield from self.steps
        for plan in self.called.values():
            yield from plan.all_steps()
