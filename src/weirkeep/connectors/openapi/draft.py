"""Puts the draft together, and checks that it loads."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from typing import Any, NamedTuple

import yaml
from pydantic import BaseModel

from weirkeep.connectors.definition.reading import parse_connector
from weirkeep.connectors.openapi import access
from weirkeep.connectors.openapi.access import Notes
from weirkeep.connectors.openapi.answers import likely_pagination, results_path, schema_of, success_of
from weirkeep.connectors.openapi.nodes import Document, Node
from weirkeep.connectors.openapi.parameters import Draft, identifier, parameters_of, summary
from weirkeep.connectors.openapi.syntax import parse
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.names import unused_name
from weirkeep.core.wording import listed, one_line

_UNKNOWN_PAGES = "it seems to have pages, and only the first is read until you set pagination."
_METHODS = ("get", "post", "put", "patch", "delete")


class ConnectorDraft(BaseModel):
    id: str
    yaml: str
    endpoints: list[str]
    # What was not carried over, and what was guessed. The YAML has them as comments.
    notes: list[str]
    # The environment variable from which it reads its secret.
    variable: str | None = None
    # Where it was saved, from the project's folder.
    file: str | None = None


class _Operation(NamedTuple):
    name: str
    method: str
    path: str
    item: Node
    node: Node


def draft_from_openapi(
    text: str,
    source: str,
    *,
    name: str | None = None,
    base_url: str | None = None,
    only: Sequence[str] = (),
    with_variable: bool = True,
) -> ConnectorDraft:
    """`only` are patterns for the names, paths or tags of the operations to take."""
    document = Document(parse(text, source))
    root, notes = document.node(document.data), Notes()
    if not re.match(r"[23](\.|$)", root["openapi"].text or root["swagger"].text):
        raise InvalidInputError(f"{source} is not an OpenAPI 3 or Swagger 2 document.", "It needs an 'openapi' key.")
    operations = _chosen(list(_operations(root, notes)), only, source)
    name = name or identifier(root["info"]["title"].text).replace("_", "-") or "api"
    base = base_url or access.base_url(root, source, notes)
    auth = access.auth_of(root, [each.node for each in operations], base, notes)
    variable = access.variable_for(name, auth["type"]) if auth and with_variable else None
    auth = auth | {"env_var": variable} if auth and variable else auth
    head = {
        "id": name,
        "name": root["info"]["title"].text,
        "type": "rest_api",
        "description": summary(root["info"]["summary"], root["info"]["description"]),
        "docs_url": root["externalDocs"]["url"].text,
        "connection": {"base_url": base} | ({"auth": auth} if auth else {}),
    }
    start = _dumped({key: value for key, value in head.items() if value}) + "\nendpoints:\n"
    if objection := _objection(start + "  any: {path: /}"):
        raise InvalidInputError(f"No draft can be made: {objection}", "Check --id and --base-url.")
    signed = [(auth or {}).get(key, "").lower() for key in ("key_param", "key_header")]
    blocks, endpoint_notes = _endpoints(operations, start, signed)
    if not blocks:
        raise InvalidInputError(f"No operation of {source} could be carried over.", " ".join(endpoint_notes[:3]))
    if document.unresolved:
        notes.append(f"These references lead outside the document or nowhere: {listed(list(document.unresolved))}.")
    written = _comments(notes) + start + "\n".join(blocks.values())
    if len(written.encode()) > limits.YAML_BYTES:
        raise InvalidInputError("The draft is too large for one connector.", "Choose some operations with --only.")
    parse_connector(written, "The draft")
    notes = [*map(one_line, notes), *endpoint_notes]
    return ConnectorDraft(id=name, yaml=written, endpoints=list(blocks), notes=notes, variable=variable)


def _operations(root: Node, notes: Notes) -> Iterator[_Operation]:
    names: set[str] = set()
    if root["webhooks"]:
        notes.append("Its webhooks were left out.")
    for path, item in root["paths"].entries().items():
        for method, node in item.entries().items():
            if method in _METHODS and path.startswith("/"):
                name = unused_name(identifier(node["operationId"].text) or identifier(f"{method} {path}"), names)
                names.add(name)
                yield _Operation(name, method.upper(), path.partition("#")[0], item, node)
            elif method in ("head", "options", "trace"):
                notes.append(f"{method.upper()} {path} was left out, since it gives no records.")


def _chosen(operations: list[_Operation], only: Sequence[str], source: str) -> list[_Operation]:
    def fits(operation: _Operation, pattern: str) -> bool:
        labels = [operation.name, operation.path, operation.node["operationId"].text]
        labels += [tag.text for tag in operation.node["tags"]]
        return any(fnmatch(label.lower(), pattern.lower()) for label in labels)

    if not operations:
        raise InvalidInputError(f"{source} has no operations.", "If its paths are in other files, bundle it first.")
    known = f"Its operations are {listed([each.name for each in operations], 20)}."
    for pattern in only:
        if not any(fits(each, pattern) for each in operations):
            raise InvalidInputError(f"No operation's name, path or tag matches '{pattern}'.", known)
    chosen = [each for each in operations if not only or any(fits(each, pattern) for pattern in only)]
    if len(chosen) > limits.OPENAPI_OPERATIONS:
        cause = f"{len(chosen):,} operations are more than the {limits.OPENAPI_OPERATIONS} that one draft takes."
        raise InvalidInputError(cause, f"Choose some with --only. {known}")
    return chosen


def _endpoints(operations: list[_Operation], start: str, signed: list[str]) -> tuple[dict[str, str], Notes]:
    blocks, all_notes = {}, Notes()
    for operation in operations:
        notes = Notes()
        if endpoint := _endpoint(operation, signed, notes):
            block = textwrap.indent(_dumped({operation.name: endpoint}), "  ")
            if objection := _objection(start + block):
                notes = [f"it was left out: {objection}"]
            else:
                blocks[operation.name] = textwrap.indent(_comments(notes), "  ") + block
        all_notes += [one_line(f"{operation.name}: {note}") for note in notes]
    return blocks, all_notes


def _objection(text: str) -> str | None:
    """Without lines, since nobody will see this text."""
    try:
        parse_connector(text, "draft")
    except InvalidInputError as error:
        return one_line(re.sub(r"draft(, line \d+)?: ", "", error.cause))
    return None


def _endpoint(operation: _Operation, signed: list[str], notes: Notes) -> Draft | None:
    node, answer = operation.node, success_of(operation.node)
    produces = node["produces"] or node.document.node(node.document.data)["produces"]
    kinds = list(answer["content"].entries()) or [each.text for each in produces]
    if kinds and not any("json" in kind or "*/*" in kind for kind in kinds):
        notes.append(f"it was left out, since it answers with {listed(kinds)}. A file_parser may read that.")
        return None
    path, parameters = parameters_of(operation.path, operation.item, node, signed, notes)
    if servers := [*node["servers"], *operation.item["servers"]]:
        notes.append(f"the document gives it a server of its own, {access.server_url(servers[0])}, which is not used.")
    notes += ["it is deprecated."] if node["deprecated"].value is True else []
    schema = schema_of(answer)
    endpoint: Draft = {"description": summary(node["summary"], node["description"]), "method": operation.method}
    endpoint |= {"path": path, "parameters": parameters}
    if schema.type:
        endpoint["results_path"], is_list = results_path(schema, notes)
        if is_list and operation.method == "GET":
            endpoint |= _paged(parameters, likely_pagination(parameters, answer, schema), notes)
        elif likely_pagination(parameters, answer, schema):
            notes.append(_UNKNOWN_PAGES)
    elif operation.method == "GET":
        notes.append("the document does not describe its answer; set results_path, and pagination if it has pages.")
    return {key: value for key, value in endpoint.items() if value}


def _paged(parameters: list[Draft], pagination: dict[str, Any] | None, notes: Notes) -> Draft:
    if not pagination:
        notes += [] if pagination is None else [_UNKNOWN_PAGES]
        return {}
    first = f", counted from {pagination['first_page']}," if "first_page" in pagination else ""
    notes.append(f"pagination by {pagination['type']}{first} is a guess from names; check it against the API's docs.")
    driven = {value for key, value in pagination.items() if key.endswith("_param")}
    kept = [each for each in parameters if each.get("sent_as", each["name"]) not in driven]
    return {"parameters": kept, "pagination": pagination}


def _dumped(data: Draft) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=110)


def _comments(notes: Notes) -> str:
    lines = (line for note in notes for line in textwrap.wrap(f"Check: {one_line(note)}", 110))
    return "".join(f"# {line}\n" for line in lines)
