"""Polls a connector's endpoint for `detect_new_data`."""

from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from weirkeep.agents.detectors.records import MOST_REMEMBERED, Memory, Poll, Watch, poll, since
from weirkeep.agents.values import Record
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.detecting import DataWatch, NewData
from weirkeep.app.actions.sources import connector_for, sample_size
from weirkeep.app.connectors.calling import prepared_call, stream_connector
from weirkeep.app.connectors.library import require_use
from weirkeep.connectors.arguments import checked_arguments
from weirkeep.connectors.engine import results_of
from weirkeep.connectors.library import Loaded
from weirkeep.connectors.observation import Observation
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.wording import counted, listed

# The types whose first page is one short request.
_CHEAP = ("rest_api", "graphql", "rss_feed")


def poll_source(step: StepContext, asked: DataWatch) -> NewData:
    loaded, memory, records = _opened(step, asked), _memory(step, asked), list[Record]()
    if step.watermark is not None and _is_foreign(step, asked):
        step.note("The stored watermark is of another source or field, so this poll starts afresh.")

    def take(page: list[Record]) -> None:
        step.checkpoint()
        records.extend(page)

    arguments = _arguments(loaded, asked, memory)
    limit = sample_size(step) or limits.STEP_RECORDS
    summary = stream_connector(step.project, step.actor, loaded, asked.endpoint, arguments, take, limit=limit)
    found = _poll(step, asked, memory, records, cut_short=summary.has_more)
    if not found.is_complete and not found.fresh and not sample_size(step):
        raise InvalidInputError(
            f"{loaded.id}.{asked.endpoint} was cut short after {counted(len(records), 'record')}, all seen before, "
            "so new ones may lie beyond them.",
            "Raise the endpoint's max_pages, shorten look_back, or set watermark_param and source_order.",
        )
    for warning in summary.warnings:
        step.note(warning)
    if not found.is_complete:
        step.note("The source has more than it gave. The watermark does not pass what was left out.")
    if found.is_crowded:
        step.note(f"The look-back was shortened to the newest {MOST_REMEMBERED:,} records.")
    step.next_watermark = found.memory.model_dump(mode="json")
    return NewData.model_construct(results=found.fresh, count=len(found.fresh), watermark=found.memory.newest)


def peek_at_source(step: StepContext, asked: DataWatch) -> bool | None:
    """It leaves no observation, since one page would look like a source that has shrunk."""
    loaded, memory = _opened(step, asked), _memory(step, asked)
    if loaded.connector.type not in _CHEAP:
        return None
    endpoint = loaded.connector.endpoint(asked.endpoint)
    arguments = checked_arguments(loaded.id, endpoint, _arguments(loaded, asked, memory))
    seen = Observation(connector=loaded.id, endpoint=asked.endpoint, probe=True)
    with prepared_call(step.project, step.actor, _one_request(loaded, asked.endpoint), arguments, seen) as (
        call,
        signer,
    ):
        records = [record for page in results_of(call, seen, signer) for record in page]
    found = _poll(step, asked, memory, records, cut_short=call.has_more)
    return True if found.fresh else False if found.is_complete else None


def _one_request(loaded: Loaded, name: str) -> Loaded:
    connector, endpoint = loaded.connector, loaded.connector.endpoint(name)
    endpoint = endpoint.model_copy(update={"pagination": endpoint.pagination.model_copy(update={"max_pages": 1})})
    changes = {"endpoints": {name: endpoint}, "connection": connector.connection.model_copy(update={"retries": 0})}
    return replace(loaded, connector=connector.model_copy(update=changes), written=loaded.as_written)


def _opened(step: StepContext, asked: DataWatch) -> Loaded:
    loaded = connector_for(step, asked.connector, asked.endpoint)
    require_use(step.actor, loaded)
    if loaded.connector.writes(loaded.connector.endpoint(asked.endpoint)):
        fix = "Poll one that reads. If this one only reads, give it writes: false."
        raise InvalidInputError(f"{loaded.id}.{asked.endpoint} writes, so it cannot be polled.", fix)
    return loaded


def _poll(step: StepContext, asked: DataWatch, memory: Memory, records: list[Record], *, cut_short: bool) -> Poll:
    watch = Watch(asked.id_field, asked.watermark_field, asked.look_back, asked.source_order)
    return poll(watch, memory, records, cut_short=cut_short, now=step.project.clock())


def _source(asked: DataWatch) -> str:
    # Without the parameters, since those with a date in them change daily.
    return f"{asked.connector}.{asked.endpoint}: {asked.id_field}, {asked.watermark_field}"


def _is_foreign(step: StepContext, asked: DataWatch) -> bool:
    return not isinstance(step.watermark, dict) or step.watermark.get("source") != _source(asked)


def _memory(step: StepContext, asked: DataWatch) -> Memory:
    if _is_foreign(step, asked):
        return Memory(source=_source(asked))
    try:
        return Memory.model_validate(step.watermark)
    except ValidationError:
        raise InvalidInputError("The stored watermark cannot be read.", "Reset it.") from None


def _arguments(loaded: Loaded, asked: DataWatch, memory: Memory) -> dict[str, Any]:
    arguments = dict(asked.model_extra or {})
    if name := asked.watermark_param:
        types = {each.name: each.type for each in loaded.connector.endpoint(asked.endpoint).parameters}
        if name not in types:
            fix = did_you_mean(name, types, f"It takes {listed(list(types), 30) or 'no parameters'}.")
            raise InvalidInputError(f"{loaded.id}.{asked.endpoint} has no parameter '{name}'.", fix)
        if (start := since(memory, types[name])) is not None:
            arguments[name] = str(start) if types[name] == "string" else start
    return arguments
