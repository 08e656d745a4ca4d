"""`graphql`: one query an endpoint, with the parameters as its variables."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from weirkeep.connectors.bodies import json_of, said_in
from weirkeep.connectors.errors import CallError, Fault
from weirkeep.connectors.kinds.base import Call, Page
from weirkeep.connectors.kinds.rest import records_of
from weirkeep.connectors.page_signs import Fetched
from weirkeep.connectors.pagination import follow
from weirkeep.connectors.requests import Placed, nested
from weirkeep.http.messages import Request, Response

if TYPE_CHECKING:
    from graphql import GraphQLSchema

_FAULTS = {
    "UNAUTHENTICATED": Fault.CREDENTIALS_REFUSED,
    "FORBIDDEN": Fault.CREDENTIALS_REFUSED,
    "RATE_LIMITED": Fault.THROTTLED,
    "THROTTLED": Fault.THROTTLED,
    "GRAPHQL_VALIDATION_FAILED": Fault.WRONG_SHAPE,
    "INTERNAL_SERVER_ERROR": Fault.SERVER_ERROR,
}


def pages(call: Call) -> Iterator[Page]:
    def fetch(request: Request) -> Fetched:
        response = call.http.send(request)
        if response.status >= 300:
            return Fetched(response, None, [])
        data = _data(response)
        # A path may start at the answer, with `data.`, or inside it.
        body = {**data, "data": data}
        return Fetched(response, body, records_of(call, body, call.endpoint.records_path or _evident_path(data)))

    yield from follow(call, lambda values: _request(call, values, call.endpoint.query or ""), fetch)


def introspect(call: Call) -> "GraphQLSchema":
    from graphql import GraphQLError, build_client_schema, get_introspection_query

    data: Any = _data(call.http.send(_request(call, call.values(), get_introspection_query()), aside=True))
    try:
        return build_client_schema(data)
    except (TypeError, KeyError, AttributeError, GraphQLError):
        raise CallError(Fault.BAD_CONTENT, "Its answer to the introspection query is not a schema.") from None


def _request(call: Call, values: Placed, query: str) -> Request:
    request = call.request({**values, "body": {}})
    content = json.dumps({"query": query, "variables": nested(values["body"], call.endpoint.body)}).encode()
    headers = {"Accept": "application/json", **request.headers, "Content-Type": "application/json"}
    return replace(request, method="POST", headers=headers, content=content)


def _data(response: Response) -> dict[str, Any]:
    """An answer with data and errors is partial, and so is a failure too."""
    body = json_of(response)
    if isinstance(body, dict) and (errors := body.get("errors")):
        fix = "`weirkeep connector test` checks the query against the source's schema."
        raise CallError(_fault(errors), "It answered with GraphQL errors.", fix, said=said_in(errors))
    if not isinstance(body, dict) or not isinstance(data := body.get("data"), dict):
        cause = "Its answer has neither data nor errors, so it is not GraphQL."
        raise CallError(Fault.BAD_CONTENT, cause, "Check base_url and path.", said=said_in(body))
    return data


def _fault(errors: Any) -> Fault:
    first = errors[0] if isinstance(errors, list) and isinstance(errors[0], dict) else {}
    code = first["extensions"].get("code") if isinstance(first.get("extensions"), dict) else first.get("type")
    if str(first.get("message")).startswith("Cannot query field"):
        return Fault.WRONG_SHAPE
    return _FAULTS.get(str(code), Fault.REQUEST_REFUSED)


def _evident_path(data: Any, path: str = "data") -> str:
    """Down through objects that hold one thing, to a list or to a connection's nodes."""
    if not isinstance(data, dict):
        return path
    keys = [key for key in data if key not in ("pageInfo", "totalCount", "__typename")]
    if keys == ["edges"] and data["edges"] and isinstance(data["edges"], list) and "node" in (data["edges"][0] or {}):
        return f"{path}.edges[].node"
    is_wrapper = len(keys) == 1 and isinstance(data[keys[0]], dict | list | None)
    return _evident_path(data[keys[0]], f"{path}.{keys[0]}") if is_wrapper else path
