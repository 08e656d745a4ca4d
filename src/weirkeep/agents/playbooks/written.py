"""A playbook as people write it. The JSON Schema for editors comes from these models."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from weirkeep.agents.playbooks.inputs import Input, Name
from weirkeep.agents.playbooks.starts import IncidentTrigger, Length, Monitor, Schedule
from weirkeep.agents.references import whole_reference
from weirkeep.connectors.definition.values import Id
from weirkeep.core import limits
from weirkeep.core.sections import Seconds, Section, Zone

Mode = Literal["deterministic", "llm_augmented", "hybrid"]
RunContext = Literal["interactive", "background", "scheduled", "monitor"]
StepType = Literal["tool", "llm_task", "approval"]


def requoted(given: Any) -> Any:
    """YAML reads an unquoted {name} as a mapping with one empty key."""
    if isinstance(given, dict) and list(given.values()) == [None] and whole_reference(f"{{{next(iter(given))}}}"):
        return f"{{{next(iter(given))}}}"
    if isinstance(given, dict):
        return {key: requoted(value) for key, value in given.items()}
    return [requoted(item) for item in given] if isinstance(given, list) else given


def _inputs_as_list(given: Any) -> Any:
    if isinstance(given, dict):
        specified = ((name, {"type": each} if isinstance(each, str) else each or {}) for name, each in given.items())
        return [{"name": name, **each} if isinstance(each, dict) else each for name, each in specified]
    return [{"name": each} if isinstance(each, str) else each for each in given] if isinstance(given, list) else given


def _cron_alone(given: Any) -> Any:
    return {"cron": given} if isinstance(given, str) else given


Text = Annotated[str, BeforeValidator(requoted)]


class Step(Section):
    """Any other key, such as `connector` or `operations`, is one more input of its action."""

    model_config = ConfigDict(extra="allow")

    name: Name
    description: str = ""
    step_type: StepType | None = Field(None, description="Follows from the action, if left out.")
    action: str | None = None
    inputs: dict[str, Any] | list[Any] = Field(default_factory=dict, description="Values, or references to them.")
    params: dict[str, Any] = Field(default_factory=dict, description="The same as `inputs`.")
    config: dict[str, Any] = Field(default_factory=dict, description="The same as `inputs`.")
    input_key: Text | None = Field(None, description="The output that is the action's records.")
    output_key: Name | None = Field(None, description="What later steps call its output. Its name, if left out.")
    condition: Text | None = Field(None, description="The step is skipped unless this holds.")
    for_each: Text | list[Any] | None = Field(None, description="A list, for each item of which the step is repeated.")
    item_name: Name = Field("item", alias="as", description="What the step calls that item.")
    retries: int = Field(0, ge=0, le=20)
    retry_delay_seconds: float = Field(1, ge=0, le=3600, description="Doubled at each further attempt.")
    timeout_seconds: Seconds = Field(3600, description="For each attempt.")
    on_failure: Literal["stop", "continue"] = "stop"
    prompt: Text | None = Field(None, description="What a gate asks.")
    preview_from: Text | None = Field(None, description="The output that a gate shows.")
    preview_limit: int = Field(10, ge=1, le=200)
    timeout_minutes: Length | None = Field(None, description="How long a gate waits.")
    on_timeout: Literal["stop", "skip"] = Field("stop", description="With skip, it goes on without the gated writes.")
    on_reject: Literal["stop", "skip"] = "stop"


class ReportSection(Section):
    title: Text
    source: Text = Field(description="An output's key.")


class Output(Section):
    """Where the result goes once the steps are done."""

    title: Text | None = None
    source: Text | None = Field(None, description="The output to send. The last one, if left out.")
    format: str | None = None
    default_format: str | None = Field(None, description="The same as `format`.")
    sections: tuple[ReportSection, ...] = ()
    save_to: str | tuple[str, ...] = Field((), description="Types of destination, with their default settings.")
    destinations: tuple[dict[str, Any], ...] = ()
    auto_save: bool = Field(True, description="If false, a person is asked first.")
    auto_enrich_graph: bool = False
    deduplication: bool | None = None


class Playbook(Section):
    id: Id | None = Field(None, description="The file's name, if left out.")
    name: str = ""
    description: str = ""
    version: str = ""
    execution_mode: Mode = "hybrid"
    run_context: RunContext | None = Field(None, description="Follows from `schedule` or `monitor_config`.")
    timezone: Zone | None = Field(None, description="Of its date variables, schedule and active hours.")
    inputs: Annotated[
        tuple[Input, ...],
        BeforeValidator(_inputs_as_list, json_schema_input_type=list[Input | str] | dict[str, Any]),
    ] = ()
    triggers: tuple[str, ...] = Field((), description="Phrases that ask for it.")
    schedule: Annotated[Schedule, BeforeValidator(_cron_alone, json_schema_input_type=Schedule | str)] | None = None
    monitor_config: Monitor | None = None
    on_incident: IncidentTrigger | None = None
    approval_policy: Literal["ask", "auto_approve"] = "ask"
    steps: tuple[Step, ...] = Field(min_length=1, max_length=limits.PLAYBOOK_STEPS)
    output: Output | None = None
    output_config: Output | None = Field(None, description="The same as `output`.")
