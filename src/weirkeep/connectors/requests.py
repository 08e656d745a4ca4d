"""Puts a call's arguments where the endpoint says: in the path, the query, a header, a form or a JSON body."""

import json
import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any
from urllib.parse import quote, urlencode

from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.definition.endpoint import Endpoint, Place
from weirkeep.connectors.definition.values import PLACEHOLDER
from weirkeep.core.errors import InvalidInputError
from weirkeep.http.messages import Request

# For each place, the values by the names under which they are sent.
Placed = dict[Place, dict[str, Any]]


def placed(connector: Connector, endpoint: Endpoint, arguments: Mapping[str, Any]) -> Placed:
    values: Placed = {"path": {}, "query": {}, "form": {}, "body": {}, "header": {}}
    for parameter in endpoint.parameters:
        if parameter.name in arguments:
            place, value = connector.place_of(endpoint, parameter), arguments[parameter.name]
            if isinstance(value, list) and (parameter.separator or place in ("path", "header")):
                value = (parameter.separator or ",").join(map(text_or_json, value))
            values[place][parameter.name if place == "path" else parameter.sent_name] = value
    return values


def build_request(connector: Connector, endpoint: Endpoint, values: Placed) -> Request:
    headers = {**endpoint.headers, **{name: text_or_json(value) for name, value in values["header"].items()}}
    url, query = url_of(connector, endpoint, values["path"]), tuple(pairs(values["query"]))
    if values["form"]:
        form = urlencode(list(pairs(values["form"]))).encode()
        return Request(
            endpoint.method, url, query, {"Content-Type": "application/x-www-form-urlencoded", **headers}, form
        )
    if values["body"] or endpoint.body is not None or (endpoint.method, connector.type) == ("POST", "rest_api"):
        body = json.dumps(nested(values["body"], endpoint.body)).encode()
        return Request(endpoint.method, url, query, {"Content-Type": "application/json", **headers}, body)
    return Request(endpoint.method, url, query, headers)


def url_of(connector: Connector, endpoint: Endpoint, in_path: Mapping[str, Any]) -> str:
    base, _, base_query = (connector.connection.base_url or "").partition("?")

    def filled(found: re.Match[str]) -> str:
        if found[1] == "base_url":
            return base.rstrip("/")
        return quote(path_segment(found[1], in_path[found[1]]), safe="")

    url = PLACEHOLDER.sub(filled, endpoint.url_template or endpoint.path)
    if not endpoint.url_template:
        url = f"{base.rstrip('/')}/{url.lstrip('/')}" if url[:1] not in ("", "?") else base + url
    return f"{url}{'&' if '?' in url else '?'}{base_query}" if base_query else url


def file_path(endpoint: Endpoint, in_path: Mapping[str, Any]) -> str:
    def filled(found: re.Match[str]) -> str:
        if re.search(r"[/\\\0]", text := path_segment(found[1], in_path[found[1]])):
            raise InvalidInputError(f"The parameter {found[1]} cannot hold a slash.", "Give a name, not a path.")
        return text

    return PLACEHOLDER.sub(filled, endpoint.path)


def path_segment(name: str, value: Any) -> str:
    if (text := text_or_json(value)) in ("", ".", ".."):
        raise InvalidInputError(f"The parameter {name} cannot be '{text}', as it is part of a path.", "Give a name.")
    return text


def pairs(values: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        yield from ((name, text_or_json(item)) for item in (value if isinstance(value, list) else [value]))


def nested(values: Mapping[str, Any], fixed: Mapping[str, Any] | None = None) -> dict[str, Any]:
    body = deepcopy(dict(fixed or {}))
    for name, value in values.items():
        *parents, key = name.split(".")
        holder = body
        for parent in parents:
            holder[parent] = dict(holder[parent]) if isinstance(holder.get(parent), dict) else {}
            holder = holder[parent]
        holder[key] = value
    return body


def text_or_json(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
