"""Reads a definition's YAML, and reports all that is wrong with it at once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from weirkeep.connectors.definition.checks import Flaw, connection_flaws, endpoint_flaws
from weirkeep.connectors.definition.connection import Connection
from weirkeep.connectors.definition.connector import Connector, ConnectorType
from weirkeep.connectors.definition.endpoint import Endpoint
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import file_size
from weirkeep.files.complaints import dotted
from weirkeep.files.document import Document, Problem
from weirkeep.files.yaml_file import parse_document

M = TypeVar("M", bound=BaseModel)
Check = Callable[[Connector], Iterable[Flaw]]


def parse_connector(text: str, source: str, also: Check | None = None) -> Connector:
    """Raises one `InvalidInputError` that lists every problem with its line. `source` names the text in errors."""
    if len(text) > limits.YAML_BYTES:
        raise InvalidInputError(
            f"{source} is larger than the limit of {file_size(limits.YAML_BYTES)}.", "Split it into several connectors."
        )
    return validated(parse_document(text.removeprefix("\ufeff"), source, Connector), also)


def validated(document: Document, also: Check | None = None) -> Connector:
    for place, cause, fix in _flaws(document.data, also):
        document.problems.append(Problem(document.origin_of(place), f"'{dotted(place)}' {cause}.", fix))
    return document.validate(Connector)


def _flaws(data: Any, also: Check | None) -> Iterator[Flaw]:
    """Of each part that is well-formed, so that one typo does not hide the rest."""
    if not isinstance(data, dict) or data.get("type") not in get_args(ConnectorType):
        return
    kind = data["type"]
    if connection := _part(Connection, data.get("connection", {})):
        yield from (flaw._replace(place=("connection", *flaw.place)) for flaw in connection_flaws(kind, connection))
    given = data["endpoints"] if isinstance(data.get("endpoints"), dict) else {}
    endpoints = {name: endpoint for name, each in given.items() if (endpoint := _part(Endpoint, each))}
    # A malformed connection is taken to have its URL, so that no endpoint is blamed for it.
    connection = connection or Connection(base_url="https://unknown.invalid")
    draft = Connector.model_construct(id=str(data.get("id")), type=kind, connection=connection, endpoints=endpoints)
    for name, endpoint in endpoints.items():
        yield from (flaw._replace(place=("endpoints", name, *flaw.place)) for flaw in endpoint_flaws(draft, endpoint))
    yield from also(draft) if also else ()


def _part(model: type[M], data: Any) -> M | None:
    with suppress(ValidationError):
        return model.model_validate(data)
    return None
