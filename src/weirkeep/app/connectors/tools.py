"""One typed tool for each endpoint."""

import dataclasses
from functools import lru_cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from weirkeep.app.connectors.calling import CallSummary, call_connector
from weirkeep.app.connectors.library import may_use, open_library
from weirkeep.app.project import Project
from weirkeep.connectors.arguments import arguments_model, field_name
from weirkeep.connectors.definition.endpoint import Endpoint, OutputField
from weirkeep.connectors.library import Loaded, tool_name
from weirkeep.core import limits
from weirkeep.core.actors import Actor
from weirkeep.runtime.tools import Effect, Tool

# A model that asks a wide question must not spend the day's quota on it.
USUAL_LIMIT = 100
_LIMIT = "max_records"
_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": int | float,
    "boolean": bool,
    "date": str,
    "datetime": str,
    "array": list[Any],
    "object": dict[str, Any],
}
_FORMATS = {"date": "date", "datetime": "date-time"}


class _Record(BaseModel):
    model_config = ConfigDict(extra="allow", serialize_by_alias=True)


@dataclasses.dataclass(frozen=True)
class _Contract:
    """An endpoint has no hash, so its text stands for it."""

    title: str
    text: str
    endpoint: Endpoint = dataclasses.field(compare=False)


def connector_tools(project: Project, actor: Actor) -> list[Tool[Any, Any]]:
    """Those of the connectors that the actor may use, as they are defined at this moment."""
    usable = [loaded for loaded in open_library(project).usable if may_use(actor, loaded)]
    return [endpoint_tool(project, actor, loaded, name) for loaded in usable for name in loaded.connector.endpoints]


def endpoint_tool(project: Project, actor: Actor, loaded: Loaded, name: str) -> Tool[Any, Any]:
    connector, called = loaded.connector, loaded if loaded.binding else loaded.id
    endpoint, title = connector.endpoints[name], tool_name(connector, name)
    takes, returns = _models(_Contract(title, endpoint.model_dump_json(), endpoint))

    def run(arguments: BaseModel) -> BaseModel:
        given = arguments.model_dump(exclude_unset=True)
        most = None if _has_own_limit(endpoint) else given.pop(_LIMIT, USUAL_LIMIT)
        return returns.model_validate(dict(call_connector(project, actor, called, name, given, limit=most)))

    description = f"{connector.name or connector.id}: {endpoint.description or connector.description or name}"
    return Tool(title, description, Effect.APPLY if connector.writes(endpoint) else Effect.READ, takes, returns, run)


def _has_own_limit(endpoint: Endpoint) -> bool:
    return any(parameter.name == _LIMIT for parameter in endpoint.parameters)


@lru_cache(maxsize=512)
def _models(contract: _Contract) -> tuple[type[BaseModel], type[BaseModel]]:
    title, endpoint = contract.title, contract.endpoint
    limit = Field(USUAL_LIMIT, ge=1, le=limits.STEP_RECORDS, description="The most records to return.")
    more = {} if _has_own_limit(endpoint) else {_LIMIT: (int, limit)}
    record: Any = record_model(f"{title}_record", endpoint)
    returns = create_model(f"{title}_result", __base__=CallSummary, results=(list[record], ...))
    return arguments_model(f"{title}_arguments", endpoint, **more), returns


def record_model(title: str, endpoint: Endpoint) -> type[BaseModel]:
    declared: dict[str, OutputField | None] = dict.fromkeys(endpoint.field_names)
    declared |= {field.name: field for field in endpoint.output_schema.fields}
    fields: dict[str, Any] = {}
    for position, (name, field) in enumerate(declared.items()):
        schema: dict[str, Any] = {"format": _FORMATS[field.type]} if field and field.type in _FORMATS else {}
        described = Field(None, alias=name, description=(field and field.description) or None, json_schema_extra=schema)
        fields[field_name(name, position)] = (_TYPES[field.type] | None if field else Any, described)
    return create_model(title, __base__=_Record, **fields)
