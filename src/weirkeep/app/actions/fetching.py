"""`call_connector`."""

from functools import partial
from typing import Any

from pydantic import ConfigDict, Field

from weirkeep.agents.values import Arguments, Record
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.sources import connector_for, sample_size
from weirkeep.app.connectors.calling import CallResult, stream_connector
from weirkeep.app.connectors.library import require_use
from weirkeep.connectors.arguments import checked_arguments
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import counted
from weirkeep.runtime.tools import Effect, Tool


class ConnectorCall(Arguments):
    """Any other input is a parameter of the endpoint."""

    model_config = ConfigDict(extra="allow")

    connector: str = Field(description="The connector")
    endpoint: str = Field(description="Its endpoint")
    max_records: int | None = Field(None, ge=1, le=limits.STEP_RECORDS, description="The most to fetch; all by default")
    parameters: dict[str, Any] = Field({}, description="Parameters that have the name of one of these inputs")


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    calling = "Call a connector's endpoint, and follow its pages to their end."
    return [Tool("call_connector", calling, Effect.APPLY, ConnectorCall, CallResult, partial(_call, step))]


def _call(step: StepContext, asked: ConnectorCall) -> CallResult:
    loaded, arguments = (
        connector_for(step, asked.connector, asked.endpoint),
        {**(asked.model_extra or {}), **asked.parameters},
    )
    endpoint, label = loaded.connector.endpoint(asked.endpoint), f"{loaded.id}.{asked.endpoint}"
    if (writes := loaded.connector.writes(endpoint)) and step.dry_run:
        require_use(step.actor, loaded)
        given = ", ".join(f"{name}={value}" for name, value in checked_arguments(label, endpoint, arguments).items())
        step.note(f"Would call {label}, which writes, with {given or 'no parameters'}.")
        return CallResult(results=[], count=0, has_more=False, warnings=[])
    results: list[Record] = []

    def take(page: list[Record]) -> None:
        step.checkpoint()
        results.extend(page)

    step.checkpoint()
    options: dict[str, Any] = {
        "limit": min(asked.max_records or limits.STEP_RECORDS, sample_size(step) or limits.STEP_RECORDS),
        "idempotency_key": step.key if writes else None,
    }
    summary = stream_connector(step.project, step.actor, loaded, asked.endpoint, arguments, take, **options)
    if summary.has_more and summary.count == limits.STEP_RECORDS and not asked.max_records:
        cause = f"{label} has more than the {limits.STEP_RECORDS:,} records that a step can hold."
        raise InvalidInputError(cause, "Narrow the call, repeat the step over parts, or set max_records.")
    for warning in summary.warnings:
        step.note(warning)
    if summary.has_more:
        step.note(f"{label} has more than the {counted(summary.count, 'record')} that were fetched.")
    return CallResult.model_construct(results=results, **dict(summary))
