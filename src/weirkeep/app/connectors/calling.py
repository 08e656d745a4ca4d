"""Calls an endpoint. Every call, whether it succeeds or fails, leaves an observation."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from weirkeep.app.connectors.library import SEMANTIC_TOOLS, open_connector, require_use
from weirkeep.app.connectors.observing import record_call, record_write
from weirkeep.app.connectors.surroundings import ProjectSurroundings, reach_of
from weirkeep.app.project import Project
from weirkeep.connectors.arguments import checked_arguments
from weirkeep.connectors.auth import Signer
from weirkeep.connectors.engine import explained, results_of
from weirkeep.connectors.errors import Fault
from weirkeep.connectors.health.calls import question_digest
from weirkeep.connectors.kinds.base import Call, Record
from weirkeep.connectors.library import Loaded
from weirkeep.connectors.observation import Observation
from weirkeep.connectors.output import Take, writing_to
from weirkeep.connectors.pacing import Pacer
from weirkeep.connectors.requests import file_path
from weirkeep.connectors.secrets import find_secret
from weirkeep.connectors.sender import HttpSender
from weirkeep.core import limits
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, WeirkeepError
from weirkeep.http.client import check_request
from weirkeep.http.urls import origin


class CallSummary(BaseModel):
    count: int
    has_more: bool
    warnings: list[str]


class CallResult(CallSummary):
    results: list[dict[str, Any]]


def call_connector(
    project: Project,
    actor: Actor,
    connector: str | Loaded,
    endpoint: str,
    arguments: Mapping[str, Any] | None = None,
    *,
    limit: int | None = None,
    idempotency_key: str | None = None,
    probe: bool = False,
) -> CallResult:
    """Follows the pages to their end or to `limit`. Given a `Loaded`, it uses that definition as it is."""
    results: list[Record] = []
    most = limits.STEP_RECORDS if limit is None else min(limit, limits.STEP_RECORDS)
    options: dict[str, Any] = {"limit": most, "idempotency_key": idempotency_key, "probe": probe}
    summary = stream_connector(project, actor, connector, endpoint, arguments, results.extend, **options)
    if summary.has_more and summary.count == limits.STEP_RECORDS:
        summary.warnings.append(
            f"A result holds at most {limits.STEP_RECORDS:,} records. Write it to a file to get all."
        )
    return CallResult.model_construct(results=results, **dict(summary))


def write_results(
    project: Project,
    actor: Actor,
    connector: str,
    endpoint: str,
    arguments: Mapping[str, Any],
    path: Path,
    *,
    limit: int | None = None,
    idempotency_key: str | None = None,
) -> CallSummary:
    require(actor, Access.ADMINISTRATOR, "write files")
    with writing_to(path) as take:
        options: dict[str, Any] = {"limit": limit, "idempotency_key": idempotency_key}
        return stream_connector(project, actor, connector, endpoint, arguments, take, **options)


def stream_connector(
    project: Project,
    actor: Actor,
    connector: str | Loaded,
    endpoint: str,
    arguments: Mapping[str, Any] | None,
    take: Take,
    *,
    limit: int | None = None,
    idempotency_key: str | None = None,
    probe: bool = False,
) -> CallSummary:
    """Hands each page's results to `take`. If it raises, what was handed over is not the whole."""
    require(actor, Access.EDITOR, "call connectors")
    loaded = open_connector(project, connector) if isinstance(connector, str) else connector
    require_use(actor, loaded)
    if limit is not None and limit < 1:
        raise InvalidInputError("The limit has to be at least 1.", "Leave it out to get every record.")
    checked = checked_arguments(f"{loaded.id}.{endpoint}", loaded.connector.endpoint(endpoint), arguments or {})
    digest = question_digest(loaded.as_written.endpoints[endpoint], checked)
    seen, started = (
        Observation(connector=loaded.id, endpoint=endpoint, probe=probe, arguments_digest=digest),
        time.monotonic(),
    )
    is_whole = False
    try:
        with prepared_call(project, actor, loaded, checked, seen, idempotency_key) as (call, signer):
            _refuse_unsendable(call)
            call.limit = limit
            with closing(results_of(call, seen, signer)) as pages:
                for results in pages:
                    take(results)
        is_whole = True
    finally:
        seen.duration_ms = round((time.monotonic() - started) * 1000, 1)
        # A grant that the caller lacks says nothing of the source.
        is_ungranted = seen.fault is Fault.FORBIDDEN and loaded.connector.endpoints[endpoint].tool in SEMANTIC_TOOLS
        is_apart = loaded.binding and loaded.binding.is_apart
        if (is_whole or (seen.fault and not is_ungranted)) and not is_apart:
            record_call(project, actor, loaded.connector, seen)
        if seen.requests and loaded.connector.writes(loaded.connector.endpoints[endpoint]):
            outcome = seen.error or ("done" if is_whole else "interrupted")
            record_write(project, actor, loaded.id, f"{endpoint}: {outcome}")
    return CallSummary(
        count=seen.count, has_more=call.has_more, warnings=[signer.redact(each) for each in call.warnings]
    )


@contextmanager
def prepared_call(
    project: Project,
    actor: Actor,
    loaded: Loaded,
    arguments: Mapping[str, Any],
    seen: Observation,
    idempotency_key: str | None = None,
) -> Iterator[tuple[Call, Signer]]:
    """The call of `seen.endpoint`, and what knows its secrets."""
    connector, written = loaded.connector, loaded.as_written.connection
    secret, endpoint = None, connector.endpoints[seen.endpoint]
    if written.needs_secret:
        try:
            with project.store.read() as transaction:
                secret, _ = find_secret(transaction, project.vault, project.environ, loaded)
        except WeirkeepError as error:
            raise explained(error, seen) from None
    origins = loaded.approved_origins | ({origin(written.base_url)} if written.base_url else set())
    signer = Signer(written, secret, origins, project.clock)
    bound = loaded.binding
    own = Pacer(project.store, project.clock, f"{loaded.id} {bound.agent}", bound.limit) if bound else None
    pacer = Pacer(project.store, project.clock, loaded.id, connector.connection.rate_limit, own)
    network, reach = project.settings.network, reach_of(project)
    with closing(HttpSender(connector, endpoint, network, reach, signer, pacer, seen, idempotency_key)) as sender:
        surroundings = ProjectSurroundings(project, actor, loaded.is_trusted)
        yield Call(connector, endpoint, arguments, sender, surroundings), signer


def _refuse_unsendable(call: Call) -> None:
    """Before the call begins, since a caller's mistake says nothing of the source's health."""
    if call.is_local:
        file_path(call.endpoint, call.values()["path"])
    else:
        check_request(call.request())
