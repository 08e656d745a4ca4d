"""The tools of one research step. Once its model has read private data, it reaches only its connectors' hosts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel

from weirkeep.agents.values import Origin
from weirkeep.app.actions.catalog import ALIASES, FAMILY_OF, family_actions
from weirkeep.app.actions.context import StepContext
from weirkeep.app.connectors.library import WEB_TOOLS, open_library
from weirkeep.app.connectors.web_tools import web_tools
from weirkeep.app.tools import tool_registry
from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.definition.endpoint import Endpoint
from weirkeep.connectors.library import tool_name
from weirkeep.core.actors import Access, require
from weirkeep.core.errors import ForbiddenError, NotFoundError, WeirkeepError, did_you_mean
from weirkeep.core.wording import listed
from weirkeep.http import urls
from weirkeep.runtime.roles import ActionLevel
from weirkeep.runtime.tools import Effect, Tool, ToolRegistry

# They give only what follows from their arguments.
_PURE_FAMILIES = ("transforming", "analysing")
# What these give is told by their origins.
_TELL_NO_MORE = {"call_connector", "detect_new_data", "set_monitor_watermark", "save_to_workspace", "route_output"}
_HOST_IS_A_PARAMETER = re.compile(r"https?://[^/]*\{|\{base_url\}[^/?]")


def allowed_tools(step: StepContext, names: Sequence[str]) -> dict[str, Tool[Any, Any]]:
    """By the names as given. Raises for a tool that does not exist, or that a model may not call."""
    require(step.actor, Access.EDITOR, "let a model call tools")
    known = {tool.name: tool for tool in tool_registry(step.project, step.actor).available(ActionLevel.APPLY_LIMITED)}
    found = {}
    for given in names:
        name = ALIASES.get(given, given)
        if name not in known and name in FAMILY_OF:
            known |= {tool.name: tool for tool in family_actions(step, FAMILY_OF[name]) if tool.name == name}
        if name not in known:
            fix = did_you_mean(given, [*known, *FAMILY_OF, *ALIASES], "`weirkeep tools` lists them.")
            raise NotFoundError(f"There is no tool named '{given}'.", fix, field="tools")
        is_a_step = FAMILY_OF.get(name) in ("thinking", "detecting") or name == "detect_new_entities"
        if is_a_step or known[name].effect is not Effect.READ:
            cause = f"A model may not call {given}, which {'is a step in its own right' if is_a_step else 'writes'}."
            raise ForbiddenError(cause, "Take it out of `tools`, and make it a step.", field="tools")
        found[given] = known[name]
    return found


class Toolbox:
    def __init__(self, step: StepContext, names: Sequence[str]) -> None:
        self._step, self.calls = step, list[dict[str, Any]]()
        connectors = [loaded.connector for loaded in open_library(step.project).usable]
        self._endpoints = {tool_name(c, name): (c, each) for c in connectors for name, each in c.endpoints.items()}
        self._tool_of = {(c.id, name): tool_name(c, name) for c in connectors for name in c.endpoints}
        tools = allowed_tools(step, names)
        addresses = (_address(*self._endpoints[tool.name]) for tool in tools.values() if tool.name in self._endpoints)
        self._origins = {urls.origin(address) for address in addresses if address}
        self.is_confined = self._has_fetched_private = self._starts_confined()
        guarded = {tool.name: tool for tool in web_tools(step.project, self._admit)}
        self.registry = ToolRegistry(
            replace(tool, name=given, run=partial(self._run, guarded.get(tool.name, tool)))
            for given, tool in tools.items()
        )

    def after_round(self) -> None:
        """Not sooner: the calls of one round were all written before the model saw any of their results."""
        self.is_confined = self._has_fetched_private

    def _run(self, tool: Tool[Any, Any], arguments: BaseModel) -> Any:
        self._step.checkpoint()
        asked = arguments.model_dump(mode="json", exclude_unset=True)
        call: dict[str, Any] = {"tool": tool.name, "arguments": asked, "error": "It failed unexpectedly."}
        self.calls.append(call)
        # Even an error may quote what is private.
        self._has_fetched_private |= self._is_private(tool.name)
        try:
            if self.is_confined and self._goes_anywhere(tool.name):
                raise self._refusal(tool.name)
            result = tool.run(arguments)
        except WeirkeepError as error:
            call["error"] = error.cause
            self._step.note(f"The model's call of {tool.name} failed: {error.cause}")
            raise
        call["error"] = None
        return result

    def _admit(self, url: str) -> None:
        if self.is_confined and not urls.is_among(urls.parsed(url), self._origins):
            raise self._refusal(urls.origin(url))

    def _refusal(self, subject: str) -> ForbiddenError:
        fix = f"It can still reach {listed(sorted(self._origins))}." if self._origins else ""
        return ForbiddenError(f"The model has read private data, so {subject} is out of its reach.", fix)

    def _goes_anywhere(self, name: str) -> bool:
        if name not in self._endpoints:
            return name == "search_web"
        _, endpoint = self._endpoints[name]
        return endpoint.tool in WEB_TOOLS or bool(_HOST_IS_A_PARAMETER.match(endpoint.url_template or ""))

    def _is_private(self, name: str) -> bool:
        """All is, but the web and what a connector fetches from it without a credential."""
        if name not in self._endpoints:
            return name not in WEB_TOOLS and FAMILY_OF.get(name) not in _PURE_FAMILIES
        connector, endpoint = self._endpoints[name]
        if connector.type in ("existing_tool", "database"):
            return endpoint.tool not in WEB_TOOLS
        return connector.connection.needs_secret or not (connector.connection.base_url or endpoint.url_template)

    def _starts_confined(self) -> bool:
        earlier = self._step.earlier()
        by_models = [each for each in earlier if FAMILY_OF.get(each.action) == "thinking"]
        if any(isinstance(each.output, dict) and each.output.get("read_private_data") for each in by_models):
            return True
        origins = [*self._step.origins, *(origin for each in by_models for origin in each.origins)]
        # A step that is given data passes that data's origins on, whatever it looked up by it.
        sources = {origin.source for origin in origins}
        actions = {each.action for each in earlier if any(origin.source in sources for origin in each.origins)}
        return any(map(self._is_from_private, origins)) or any(map(self._reads_private, actions - _TELL_NO_MORE))

    def _is_from_private(self, origin: Origin) -> bool:
        if origin.endpoint is not None:
            return self._is_private(self._tool_of.get((origin.source, origin.endpoint), ""))
        return self._reads_private(origin.source)

    def _reads_private(self, action: str) -> bool:
        """A model step says so in its output."""
        return FAMILY_OF.get(action) != "thinking" and self._is_private(action)


def _address(connector: Connector, endpoint: Endpoint) -> str | None:
    template = endpoint.url_template or "{base_url}"
    if template.startswith("{base_url}"):
        return connector.connection.base_url
    return None if _HOST_IS_A_PARAMETER.match(template) else "/".join(template.split("/")[:3])
