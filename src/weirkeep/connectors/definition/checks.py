"""What is wrong with a definition whose keys are each well-formed, but do not fit together."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from weirkeep.connectors.arguments import objection
from weirkeep.connectors.definition.connection import Connection
from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.definition.endpoint import Endpoint
from weirkeep.connectors.definition.formats import FORMATS, implied_extraction
from weirkeep.core.errors import did_you_mean
from weirkeep.files.shape import Place

_AUTH_NEEDS = {"basic": ("username",), "oauth2": ("token_url", "client_id")}
_AUTH_TAKES = {
    "api_key": ("key_param", "key_header", "prefix"),
    "bearer": ("prefix",),
    "basic": ("username",),
    "oauth2": ("token_url", "client_id", "client_auth", "scopes", "audience"),
    "none": (),
}
_PAGINATION_NEEDS = {"cursor": "cursor_param", "keyset": "cursor_path", "next_url": "next_url_path"}
_TYPE_NEEDS = {
    "graphql": "query",
    "database": "query",
    "existing_tool": "tool",
    "web_scraper": "extraction",
}
_TYPES_THAT_TAKE = {"query": ("graphql", "database"), "tool": ("existing_tool",), "extraction": tuple(FORMATS)}
_SECRET_HEADER = re.compile(r"authorization|(.*-)?(api-?key|(auth|access)-token)", re.IGNORECASE)


class Flaw(NamedTuple):
    place: Place
    # Follows the place's name in a sentence.
    cause: str
    fix: str = ""


def connection_flaws(kind: str, connection: Connection) -> Iterator[Flaw]:
    if kind == "database" and not connection.database:
        yield Flaw(("database",), "is missing", "Name one of the project's connections.")
    if kind != "database" and connection.database:
        yield Flaw(("database",), f"has no use with the type {kind}", "Remove it.")
    if not connection.base_url and (kind == "graphql" or connection.needs_secret):
        yield Flaw(("base_url",), "is missing", "Add it.")
    yield from _header_flaws(connection.headers)
    if not (auth := connection.auth):
        return
    for key in _AUTH_NEEDS.get(auth.type, ()):
        if getattr(auth, key) is None:
            yield Flaw(("auth", key), "is missing", f"The type {auth.type} needs it.")
    for key in sorted(auth.model_fields_set - {"type", "env_var", *_AUTH_TAKES[auth.type]}):
        yield Flaw(("auth", key), f"has no use with the type {auth.type}", "Remove it.")
    if auth.type == "api_key" and bool(auth.key_param) == bool(auth.key_header):
        yield Flaw(("auth",), "needs one of key_param and key_header", "Say where the key is sent.")


def endpoint_flaws(connector: Connector, endpoint: Endpoint) -> Iterator[Flaw]:
    if (needed := _TYPE_NEEDS.get(connector.type)) and not getattr(endpoint, needed):
        yield Flaw((needed,), "is missing", f"The type {connector.type} needs it.")
    for key, kinds in _TYPES_THAT_TAKE.items():
        if getattr(endpoint, key) and connector.type not in kinds:
            yield Flaw((key,), f"has no use with the type {connector.type}", "Remove it.")
    formats = FORMATS.get(connector.type)
    if formats and endpoint.extraction and endpoint.extraction.type not in formats:
        yield Flaw(("extraction", "type"), f"does not suit the type {connector.type}", f"Use {', '.join(formats)}.")
    for check in (_address_flaws, _parameter_flaws, _pagination_flaws, _query_flaws, _document_flaws):
        yield from check(connector, endpoint)
    yield from _header_flaws(endpoint.headers)
    yield from _field_flaws(endpoint)


def _header_flaws(headers: Mapping[str, str]) -> Iterator[Flaw]:
    for name in filter(_SECRET_HEADER.fullmatch, headers):
        yield Flaw(("headers", name), "would keep a secret in the definition", "Use 'connection.auth' for it.")


def _address_flaws(connector: Connector, endpoint: Endpoint) -> Iterator[Flaw]:
    template, names = endpoint.url_template, [each.name for each in endpoint.parameters]
    place = ("url_template",) if template else ("path",)
    for name in endpoint.placeholders:
        if name not in names:
            yield Flaw(place, f"holds {{{name}}}, which is no parameter", did_you_mean(name, names, "Declare it."))
    if template and endpoint.path:
        yield Flaw(("path",), "has no use beside url_template", "Keep one of them.")
    if template and not re.match(r"\{base_url\}|https?://[^/@]+(/|$)", template):
        yield Flaw(place, "has to start with {base_url}, or with https:// and a host", "")
    if re.match(r"\w+://|.*\{base_url\}", endpoint.path):
        yield Flaw(("path",), "is a whole URL", "Give it as url_template.")
    is_file = connector.type in ("file_parser", "rss_feed") and endpoint.path
    needs_base = "{base_url}" in template if template else not is_file and connector.type in ("rest_api", *FORMATS)
    if needs_base and not connector.connection.base_url:
        yield Flaw(place, "has no URL to start from", "Add 'connection.base_url'.")


def _parameter_flaws(connector: Connector, endpoint: Endpoint) -> Iterator[Flaw]:
    names = [each.name for each in endpoint.parameters]
    places = {connector.place_of(endpoint, each) for each in endpoint.parameters}
    for position, parameter in enumerate(endpoint.parameters):
        here: Place = ("parameters", position)
        if parameter.name in names[:position]:
            yield Flaw((*here, "name"), "is that of an earlier parameter", "Rename one, and set its sent_as.")
        if parameter.place == "path" and parameter.name not in endpoint.placeholders:
            yield Flaw((*here, "in"), "says path, but the path has no place for it", f"Add {{{parameter.name}}}.")
        if parameter.place == "header" and not re.fullmatch(r"[\w.-]+", parameter.sent_name, re.ASCII):
            yield Flaw((*here, "name"), "cannot be a header's name", "Set sent_as.")
        for key in ("default", "example"):
            if (value := getattr(parameter, key)) is not None and (reason := objection(parameter, value)):
                yield Flaw((*here, key), f"does not suit the parameter: {reason}")
    if "form" in places and ("body" in places or endpoint.body is not None):
        yield Flaw(("parameters",), "go both in a form and in a JSON body", "A request has one or the other.")


def _pagination_flaws(connector: Connector, endpoint: Endpoint) -> Iterator[Flaw]:
    paging = endpoint.pagination
    if (needed := _PAGINATION_NEEDS.get(paging.type)) and not getattr(paging, needed):
        yield Flaw(("pagination", needed), "is missing", f"The type {paging.type} needs it.")
    if "type" not in paging.model_fields_set and paging.model_fields_set - {"results_path", "max_pages"}:
        yield Flaw(("pagination", "type"), "is missing", "Say how the pages follow each other.")
    if paging.page_size and not paging.size_param:
        yield Flaw(("pagination", "size_param"), "is missing", "Name the parameter in which page_size is sent.")
    if paging.type != "none" and connector.type in ("database", "existing_tool"):
        yield Flaw(("pagination", "type"), f"has no use with the type {connector.type}", "Remove it.")


def _document_flaws(connector: Connector, endpoint: Endpoint) -> Iterator[Flaw]:
    kind, extraction, paging = connector.type, endpoint.extraction, endpoint.pagination.type
    if endpoint.empty_when and kind != "rest_api":
        yield Flaw(("empty_when",), f"has no use with the type {kind}", "Remove it.")
    if kind not in FORMATS:
        return
    if kind == "file_parser" and not (
        extraction := extraction or implied_extraction(endpoint.url_template or endpoint.path)
    ):
        yield Flaw(("extraction",), "is missing", "Give the file's format as its type, and for XML a results_path.")
    if endpoint.records_path and not (extraction and extraction.type == "json"):
        yield Flaw(("results_path",), "is for JSON only", "Say where the records are under 'extraction'.")
    if paging != "none" and (kind == "file_parser" or paging not in ("page", "offset")):
        yield Flaw(("pagination", "type"), f"has no use with the type {kind}", "Remove it.")
    elif paging != "none" and extraction and (extraction.form or extraction.next_page):
        yield Flaw(("pagination", "type"), "has no use beside form or next_page", "Let next_page lead on.")


def _query_flaws(connector: Connector, endpoint: Endpoint) -> Iterator[Flaw]:
    if connector.type != "graphql" or not endpoint.query:
        return
    from weirkeep.connectors.definition.operations import variables_of

    try:
        variables = variables_of(endpoint.query)
    except ValueError as error:
        yield Flaw(("query",), f"is not valid GraphQL: {error}")
        return
    paging = endpoint.pagination
    sent = [each.sent_name for each in endpoint.parameters if connector.place_of(endpoint, each) == "body"]
    steering = {"page": paging.page_param, "offset": paging.offset_param, "cursor": paging.cursor_param}
    sent += filter(None, (steering.get(paging.type), paging.size_param, *(endpoint.body or {})))
    given = [name.partition(".")[0] for name in sent]
    for name in given:
        if name not in variables:
            yield Flaw(("query",), f"has no variable ${name}", did_you_mean(name, variables, "Declare it there."))
    for name, required in variables.items():
        if required and name not in given:
            yield Flaw(("query",), f"needs ${name}, which is no parameter", "Add it to the parameters.")


def _field_flaws(endpoint: Endpoint) -> Iterator[Flaw]:
    parts = {"response_mapping": endpoint.response_mapping, "extraction": endpoint.extraction}
    entities = [each.field for each in endpoint.entity_extraction]
    for key, part in parts.items():
        for position, link in enumerate((part.relationships or ()) if part else ()):
            for end, name in (("source", link.source), ("target", link.target)):
                if name not in entities:
                    fix = did_you_mean(name, entities, f"Its fields are {', '.join(entities) or 'none'}.")
                    yield Flaw((key, "relationships", position, end), "is not a field of entity_extraction", fix)
    if not (names := endpoint.field_names):
        return
    named: list[tuple[Place, str]] = [
        (("output_schema", "fields", position, "name"), each.name)
        for position, each in enumerate(endpoint.output_schema.fields)
    ]
    named += [
        ((key, section, position, *place), name)
        for key, part in parts.items()
        for section in ("entity_extraction", "relationships")
        for position, each in enumerate(getattr(part, section, None) or ())
        for place, name in each.fields_used()
        # Under `extraction`, a field's name has never been checked, and stored definitions must go on loading.
        if (key, place) != ("extraction", ("field",))
    ]
    for place, name in named:
        if name not in names:
            yield Flaw(place, "is not a field of the results", did_you_mean(name, names, "Map it, or remove it."))
