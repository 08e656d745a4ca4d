"""The tools of one research step. Once its model has read private data, it reaches only its connectors' hosts."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from weirkeep.agents.executions.exposure import Exposure
from weirkeep.agents.profiles.grants import GRANTED, PACK_OF, TEAM_TOOLS, is_granted, require_action
from weirkeep.app.actions.catalog import ALIASES, FAMILY_OF, family_actions
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.privacy import goes_anywhere, is_private_action, is_private_endpoint
from weirkeep.app.actions.sources import confines_of, endpoints_for
from weirkeep.app.connectors.library import may_use
from weirkeep.app.connectors.tools import endpoint_tool
from weirkeep.app.connectors.web_tools import web_tools
from weirkeep.app.tools import built_in_tools
from weirkeep.connectors.library import tool_name
from weirkeep.core.actors import Access, require
from weirkeep.core.errors import ForbiddenError, InvalidInputError, NotFoundError, WeirkeepError, did_you_mean
from weirkeep.core.names import unused_name
from weirkeep.core.wording import listed
from weirkeep.runtime.tools import Effect, Tool, ToolRegistry

# Past this many, an agent's model is offered those that are nearest to its question, and can search for the rest.
MOST_OFFERED = 16
_MOST_FOUND, _MOST_NAMED = 5, 100
# These take a question on any subject, so their descriptions are like none. They are offered wherever granted.
_GENERAL = ("ask", "search_web", "fetch_page", "search_documents", "search_knowledge_graph", "list_incidents")
Tools = dict[str, Tool[Any, Any]]


class _Need(BaseModel):
    need: str = Field(min_length=1, description="What the tool should do, or the names of tools")


class _Added(BaseModel):
    added: list[str]


class Toolbox:
    def __init__(self, step: StepContext, names: Sequence[str], question: str = "") -> None:
        """Raises for a tool that does not exist, or that a model may not call."""
        require(step.actor, Access.EDITOR, "let a model call tools")
        self._step, self.calls = step, list[dict[str, Any]]()
        usable = [(loaded, name) for loaded, name in endpoints_for(step) if may_use(step.actor, loaded)]
        self._endpoints = {tool_name(loaded.connector, name): (loaded, name) for loaded, name in usable}
        self._built_in = {tool.name: tool for tool in built_in_tools(step.project, step.actor)}
        self._built_in |= {tool.name: tool for tool in web_tools(step.project, self._admit)}
        tools = {given: self._allowed(given) for given in names if given != GRANTED or not step.agent}
        tools = self._granted() | tools if GRANTED in names else tools
        self._confines = confines_of(step, [self._endpoints[name][0].id for name in tools if name in self._endpoints])
        self.is_confined = self._has_fetched_private = step.exposure >= Exposure.PRIVATE
        self.registry, self._held_back = ToolRegistry(), tools
        if step.agent and len(tools) > MOST_OFFERED:
            self._offer_nearest(question)
        else:
            self._offer(list(tools))

    def after_round(self) -> None:
        """Not sooner: the calls of one round were all written before the model saw any of their results."""
        self.is_confined = self._has_fetched_private

    def _tool(self, given: str) -> Tool[Any, Any]:
        step, name = self._step, ALIASES.get(given, given)
        if given in self._endpoints:
            return endpoint_tool(step.project, step.actor, *self._endpoints[given])
        if name not in FAMILY_OF:
            advice = "An agent has the tools of its data_sources." if step.agent else "`weirkeep tools` lists them."
            fix = did_you_mean(given, [*self._endpoints, *FAMILY_OF, *ALIASES], advice)
            raise NotFoundError(f"There is no tool named '{given}'.", fix, field="tools")
        if step.agent:
            require_action(step.agent.profile, name, "tools")
        return self._built_in.get(name) or next(t for t in family_actions(step, FAMILY_OF[name]) if t.name == name)

    def _allowed(self, given: str) -> Tool[Any, Any]:
        if why := self._objection(tool := self._tool(given)):
            cause = f"A model may not call {given}, which {why}."
            raise ForbiddenError(cause, "Take it out of `tools`, and make it a step.", field="tools")
        return tool

    def _objection(self, tool: Tool[Any, Any]) -> str | None:
        is_a_step = FAMILY_OF.get(tool.name) in ("thinking", "detecting") or tool.name.startswith("detect_new_")
        if is_a_step and tool.name not in self._endpoints:
            return "is a step in its own right"
        return None if tool.effect is Effect.READ else "writes"

    def _granted(self) -> Tools:
        agent, offered = self._step.agent, [*PACK_OF, *(name for names in TEAM_TOOLS.values() for name in names)]
        names = [name for name in offered if name in FAMILY_OF and agent and is_granted(agent.profile, name)]
        tools = {name: self._tool(name) for name in (*self._endpoints, *names)}
        if not (found := {name: tool for name, tool in tools.items() if not self._objection(tool)}):
            raise InvalidInputError("The agent has no tool to research with.", "Give it data_sources or tool_packs.")
        return found | {"query_journal": self._tool("query_journal")}

    def _offer(self, names: Sequence[str]) -> None:
        for name in names:
            tool = self._held_back.pop(name)
            self.registry.register(replace(tool, name=name, run=partial(self._run, tool)))

    def _ranked(self, question: str) -> list[str]:
        from weirkeep.app.agents.searching import nearest

        texts = {name: " ".join([t.description, *t.takes.model_fields]) for name, t in self._held_back.items()}
        return nearest(self._step.project, question, texts, len(texts))

    def _offer_nearest(self, question: str) -> None:
        ranked = self._ranked(question)
        chosen = sorted(ranked, key=lambda name: name not in _GENERAL)[:MOST_OFFERED]
        self._offer(names := [name for name in ranked if name in chosen])
        self._step.note(f"Of {len(ranked):,} tools, the model was offered the nearest: {listed(names, MOST_OFFERED)}.")
        rest = listed([name for name in ranked if name not in chosen], _MOST_NAMED)
        about = f"If none of your tools fits, get more for your next round. There are also: {rest}."
        self.registry.register(Tool(unused_name("find_tools", ranked), about, Effect.READ, _Need, _Added, self._find))

    def _find(self, asked: _Need) -> _Added:
        self._step.checkpoint()
        words = set(re.findall(r"[\w-]+", asked.need))
        self._offer(names := sorted(self._ranked(asked.need), key=lambda name: name not in words)[:_MOST_FOUND])
        if names:
            self._step.note(f"The model searched for more tools, and was given {listed(names, _MOST_FOUND)}.")
        return _Added(added=names)

    def _run(self, tool: Tool[Any, Any], arguments: BaseModel) -> Any:
        self._step.checkpoint()
        asked = arguments.model_dump(mode="json", exclude_unset=True)
        call: dict[str, Any] = {"tool": tool.name, "arguments": asked, "error": "It failed unexpectedly."}
        self.calls.append(call)
        is_private, is_unbounded = is_private_action(tool.name), tool.name == "search_web"
        if tool.name in self._endpoints:
            loaded, name = self._endpoints[tool.name]
            endpoint = loaded.connector.endpoints[name]
            is_private, is_unbounded = is_private_endpoint(loaded.connector, endpoint), goes_anywhere(endpoint)
        # Even an error may quote what is private.
        self._has_fetched_private |= is_private
        try:
            if self.is_confined and is_unbounded:
                raise self._confines.refusal(tool.name)
            result = tool.run(arguments)
        except WeirkeepError as error:
            call["error"] = error.cause
            self._step.note(f"The model's call of {tool.name} failed: {error.cause}")
            raise
        call["error"] = None
        return result

    def _admit(self, url: str) -> None:
        if self.is_confined:
            self._confines.admit(url)
