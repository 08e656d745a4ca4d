"""The one registry: every tool that an actor has in a project, as it is defined at this moment."""

import json
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, Field

from weirkeep.app.actions.watching import monitoring_tools
from weirkeep.app.connectors.tools import connector_tools
from weirkeep.app.connectors.web_tools import web_tools
from weirkeep.app.project import Project
from weirkeep.app.semantic.tools import semantic_tools
from weirkeep.core.actors import Access, Actor, require
from weirkeep.runtime.roles import ActionLevel
from weirkeep.runtime.tools import Effect, Tool, ToolRegistry


class ListedTool(BaseModel):
    name: str
    description: str
    effect: Effect
    takes: dict[str, Any] = Field(description="A JSON Schema.")
    returns: dict[str, Any] = Field(description="A JSON Schema.")


def tool_registry(project: Project, actor: Actor) -> ToolRegistry:
    """Each tool runs with the actor's own grants."""
    return ToolRegistry([*built_in_tools(project, actor), *connector_tools(project, actor)])


def built_in_tools(project: Project, actor: Actor) -> list[Tool[Any, Any]]:
    """The web is for those who may call connectors."""
    web = web_tools(project) if actor.access >= Access.EDITOR else []
    return [*semantic_tools(project, actor), *monitoring_tools(project, actor), *web]


def list_tools(project: Project, actor: Actor) -> list[ListedTool]:
    require(actor, Access.VIEWER, "list tools")
    return [listed_tool(tool) for tool in tool_registry(project, actor).available(ActionLevel.APPLY_LIMITED)]


def listed_tool(tool: Tool[BaseModel, BaseModel]) -> ListedTool:
    return ListedTool(
        name=tool.name,
        description=tool.description,
        effect=tool.effect,
        takes=json.loads(_schema(tool.takes, "validation")),
        returns=json.loads(_schema(tool.returns, "serialization")),
    )


@lru_cache(maxsize=1024)
def _schema(model: type[BaseModel], mode: Literal["validation", "serialization"]) -> str:
    """As text, so that no caller can change another's."""
    return json.dumps(model.model_json_schema(mode=mode))
