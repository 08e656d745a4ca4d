"""The contract of each action in this project: built in, or drawn from a connector or another playbook."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from weirkeep.agents.playbooks.contracts import Contract
from weirkeep.agents.playbooks.expanding import references_in
from weirkeep.agents.playbooks.plan import CALL_CONNECTOR, HAND_OVER, RUN_PLAYBOOK, Plan
from weirkeep.agents.values import Arguments
from weirkeep.app.actions.catalog import ALIASES, FAMILY_OF, action_named
from weirkeep.app.actions.context import StepContext
from weirkeep.app.connectors.tools import record_model
from weirkeep.app.project import Project
from weirkeep.connectors.arguments import arguments_model
from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.library import Library, tool_name
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import InvalidInputError, NotFoundError, about_field, did_you_mean
from weirkeep.runtime.tools import Effect


@dataclass
class ProjectCatalogue:
    project: Project
    connectors: Library
    plan_of: Callable[[str], Plan]

    def contract(self, action: str, arguments: Mapping[str, Any]) -> Contract:
        action = ALIASES.get(action, action)
        if action in self._endpoints and action not in FAMILY_OF:
            implied = dict(zip(("connector", "endpoint"), self._endpoints[action], strict=True))
            return replace(self.contract(CALL_CONNECTOR, {**arguments, **implied}), implied=implied)
        if action not in FAMILY_OF:
            fix = did_you_mean(action, [*FAMILY_OF, *self._endpoints], "`weirkeep playbook actions` lists them.")
            raise NotFoundError(f"There is no action '{action[:64]}'.", fix)
        tool = action_named(StepContext(self.project, COMMAND_LINE), action)
        found = Contract(action, tool.takes, tool.returns, tool.effect is not Effect.READ)
        if action == RUN_PLAYBOOK:
            return self._of_playbook(found, arguments.get("playbook"))
        if action == HAND_OVER and not _is_written_out(arguments.get("agent", "")):
            # Or a page that a step has fetched could choose it.
            raise InvalidInputError("hand_over needs a handle, written out.", "Add `agent: HANDLE`.", field="agent")
        if action == "research_with_tools" and "tools" in arguments:
            self._check_allow_list(arguments["tools"])
        if "output_schema" in tool.takes.model_fields:
            return _with_schema(found, arguments.get("output_schema"))
        connector, endpoint = arguments.get("connector"), arguments.get("endpoint")
        if action in (CALL_CONNECTOR, "detect_new_data") and _is_written_out(connector) and _is_written_out(endpoint):
            with about_field("connector"):
                defined = self.connectors.get(str(connector)).connector
            with about_field("endpoint"):
                return _of_endpoint(found, defined, str(endpoint), arguments)
        return found

    @cached_property
    def _endpoints(self) -> dict[str, tuple[str, str]]:
        defined = [loaded.connector for loaded in self.connectors.usable]
        return {tool_name(each, name): (each.id, name) for each in defined for name in each.endpoints}

    def _of_playbook(self, general: Contract, name: Any) -> Contract:
        with about_field("playbook"):
            if not _is_written_out(name):
                raise InvalidInputError("run_playbook needs the id of a playbook, written out.", "Add `playbook: ID`.")
            if (plan := self.plan_of(name)).is_poll:
                raise InvalidInputError(f"{name} keeps a watermark, so no step can run it.", "Move its detector here.")
        inputs = {each.name: ... if each.is_needed else None for each in plan.inputs}
        takes = _model("Inputs", Arguments, {"playbook": ..., **inputs})
        outputs = _model("Outputs", BaseModel, dict.fromkeys(step.key for step in plan.steps))
        returns = create_model("Called", __base__=general.returns, outputs=(outputs, ...))
        return replace(general, takes=takes, returns=returns, called=plan)

    def _check_allow_list(self, given: Any) -> None:
        known = [*FAMILY_OF, *ALIASES, *self._endpoints]
        names = list(filter(_is_written_out, given if isinstance(given, list) else [given]))
        if unknown := [name for name in names if name not in known]:
            fixes = " ".join(filter(None, (did_you_mean(name, known) for name in unknown)))
            cause = f"There is no tool named {', '.join(unknown)}."
            raise NotFoundError(cause, fixes or "`weirkeep tools` lists them.", field="tools")
        if writing := [name for name in names if name == RUN_PLAYBOOK or self.contract(name, {}).writes]:
            cause = f"A model may not call {', '.join(writing)}, which writes."
            raise InvalidInputError(cause, "Take it out of `tools`, and make it a step.", field="tools")


def _is_written_out(value: Any) -> bool:
    return isinstance(value, str) and not references_in(value)


def _model(title: str, base: type[BaseModel], defaults: Mapping[str, Any]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        f"field_{position}": (Any, Field(default, alias=name))
        for position, (name, default) in enumerate(defaults.items())
    }
    return create_model(title, __base__=base, **fields)


def _with_schema(general: Contract, given: Any) -> Contract:
    from weirkeep.agents.schemas import OutputSchema

    try:
        declared = OutputSchema.model_validate(given).model()
    except ValueError:
        # Either there is none, or checking the step's inputs will say what is wrong with it.
        return general
    closed = ConfigDict(extra="ignore")
    return replace(general, returns=type("Answer", (declared, general.returns), {"model_config": closed}))


def _of_endpoint(general: Contract, connector: Connector, name: str, arguments: Mapping[str, Any]) -> Contract:
    endpoint, own = connector.endpoint(name), general.takes.model_fields
    record: Any = record_model("Record", endpoint)
    if endpoint.field_names:
        record = type("Record", (record,), {"model_config": ConfigDict(extra="ignore")})
    returns = create_model("Records", __base__=general.returns, results=(list[record], ...))
    elsewhere = [*own, *(arguments.get("parameters") or ()), arguments.get("watermark_param")]
    direct = endpoint.model_copy(update={"parameters": [p for p in endpoint.parameters if p.name not in elsewhere]})
    takes = arguments_model("Call", direct, **{key: (field.annotation, field) for key, field in own.items()})
    return replace(general, takes=takes, returns=returns, writes=connector.writes(endpoint))
