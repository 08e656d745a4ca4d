"""`rest_api`: JSON over HTTP."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from weirkeep.connectors.bodies import json_of, records_in
from weirkeep.connectors.errors import CallError
from weirkeep.connectors.kinds.base import Call, Page, Record
from weirkeep.connectors.observation import shape_of
from weirkeep.connectors.page_signs import Fetched
from weirkeep.connectors.pagination import follow
from weirkeep.connectors.paths import ROOT, find
from weirkeep.http.messages import Request


def pages(call: Call) -> Iterator[Page]:
    endpoint = call.endpoint
    declares_accept = any(name.lower() == "accept" for name in call.connector.connection.headers)
    accept = {} if declares_accept else {"Accept": "application/json, */*;q=0.1"}

    def fetch(request: Request) -> Fetched:
        response = call.http.send(replace(request, headers={**accept, **request.headers}))
        if response.content.strip() not in (b"", b"{}"):
            is_empty = response.status in endpoint.empty_statuses and response.status >= 300
        else:
            is_empty = response.status in (204, *endpoint.empty_statuses) or call.connector.writes(endpoint)
        if is_empty:
            return Fetched(response, None, [])
        body = json_of(response)
        if any(str(find(body, path)).lower() == value.lower() for path, value in endpoint.empty_when.items()):
            return Fetched(response, None, [])
        return Fetched(response, body, records_of(call, body, endpoint.records_path))

    yield from follow(call, call.request, fetch)


def records_of(call: Call, body: Any, path: str | None) -> list[Record]:
    if path and body is not None and find(body, path) is None:
        call.warn(f"The answer has null at '{path}', which was read as no records.")
    try:
        return records_in(
            body, path, call.endpoint.response_mapping.fields.values(), call.endpoint.pagination.type != "none"
        )
    except CallError:
        call.body_shape = shape_of([body if isinstance(body, dict) else {ROOT: body}])
        raise
