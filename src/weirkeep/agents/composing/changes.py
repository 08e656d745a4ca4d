"""Changes that touch several places: a new step with its wiring and grants, a new input, a new name."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from weirkeep.agents.composing.editing import appended, data_of, value_at, with_value
from weirkeep.agents.composing.entries import entered, longhand, written_out
from weirkeep.agents.composing.forms import input_type, spellings_of
from weirkeep.agents.composing.offers import ALIKE, fitting, holds_records
from weirkeep.agents.composing.wording import FIRST_VALUES
from weirkeep.agents.composing.workflow import Drafted, Workflow, workflow_of
from weirkeep.agents.playbooks.contracts import Catalogue, Contract
from weirkeep.agents.playbooks.expanding import texts_in
from weirkeep.agents.playbooks.kinds import OBJECT, kinds_of
from weirkeep.agents.playbooks.plan import CALL_CONNECTOR
from weirkeep.agents.profiles.grants import PACK_OF, TEAM_TOOLS, is_granted
from weirkeep.agents.profiles.text import read_profile
from weirkeep.agents.references import NAME
from weirkeep.core.names import unused_name
from weirkeep.files.shape import Place, Shape

GATE = "approval"
_ASKED_FOR = ("query", "question", "entity_name", "url")
_NAMES_AN_OUTPUT = ("input_key", "preview_from", "for_each", "source")


def with_step(text: str, place: Place, catalogue: Catalogue, action: str, given: Mapping[str, str]) -> str:
    """At the end, wired to what is likeliest. What it needs and nothing gives becomes an input of the playbook."""
    workflow = workflow_of(data_of(text), place, catalogue)
    name = _free(given.get("endpoint") or ("review" if action == GATE else action), _taken(workflow))
    latest = next((each for each in reversed(workflow.steps) if holds_records(each.gives)), None)
    if action == GATE:
        gate = {"name": name, "step_type": GATE, "prompt": "Go on?"}
        return appended(text, (*place, "steps"), gate | ({"preview_from": latest.key} if latest else {}))
    contract, inputs = catalogue.contract(action, given), {}
    for key, shape, is_needed in _takes(contract, given):
        best = next(iter(fitting(workflow.offers(len(workflow.steps)), key, shape)), None)
        is_records = OBJECT in kinds_of(shape.item) and not shape.item.fields
        if best and (
            (is_records and is_needed) or (not best.is_date and best.likeness(key) >= (ALIKE if is_needed else 1))
        ):
            if is_needed or best.distance is None:
                inputs[key] = str(best.reference)
        elif key in _ASKED_FOR if action != CALL_CONNECTOR else is_needed:
            text, inputs[key] = with_input(text, place, key, input_type(shape), [name])
    if action in ("llm_analyze", "synthesize_report") and workflow.steps:
        inputs["data"] = f"{{{(latest or workflow.steps[-1]).key}}}"
    return appended(
        text, (*place, "steps"), {"name": name, "action": action, **given, **({"inputs": inputs} if inputs else {})}
    )


def _takes(contract: Contract, given: Collection[str]) -> Iterator[tuple[str, Shape, bool]]:
    for name, info in contract.takes.model_fields.items():
        if (key := spellings_of(name, info)[0]) not in given:
            yield key, Shape.of(info.annotation), info.is_required()


def with_input(text: str, place: Place, wish: str, kind: str, taken: Collection[str] = ()) -> tuple[str, str]:
    """And the reference to it."""
    book = value_at(data_of(text), place)
    declared, steps = value_at(book, ("inputs",)), value_at(book, ("steps",))
    known = [*(declared if isinstance(declared, dict | list) else ()), *(steps if isinstance(steps, list) else ())]
    used = [str(each.get("output_key") or each.get("name") if isinstance(each, dict) else each) for each in known]
    name = _free(wish, [*taken, *used])
    if isinstance(declared, dict) and declared:
        return with_value(text, (*place, "inputs", name), {"type": kind}), f"{{{name}}}"
    return appended(text, (*place, "inputs"), {"name": name, "type": kind}), f"{{{name}}}"


def _taken(workflow: Workflow) -> set[str]:
    return {*workflow.inputs, *(name for each in workflow.steps for name in (each.name, each.key))}


def _free(wish: str, taken: Collection[str]) -> str:
    wish = re.sub(r"\W+", "_", wish).strip("_")[:56]
    wish = wish if re.fullmatch(NAME, wish) else f"value{wish}"
    return unused_name(wish, taken)


def with_grants(text: str, step: Drafted) -> tuple[str, list[str]]:
    """With the least that the step needs and the agent lacks, and what that was."""
    arguments, added = step.arguments, []
    tools = arguments.get("tools") if step.action == "research_with_tools" else []
    for tool in map(str, [step.action, *(tools if isinstance(tools, list) else [])]):
        if tool in PACK_OF and not is_granted(read_profile(text, "The agent").profile, tool):
            text = appended(text, ("tool_packs",), tool)
            added.append(f"the tool {tool}")
    profile = read_profile(text, "The agent").profile
    for setting, team_tools in TEAM_TOOLS.items():
        is_lacking = step.action in team_tools and not is_granted(profile, step.action)
        if is_lacking and profile.team_config.shared_with_teams and not getattr(profile.team_config, setting):
            text = with_value(text, ("team_config", setting), True)
            added.append(setting.replace("_", " "))
    connector, endpoint = arguments.get("connector"), arguments.get("endpoint")
    is_named = all(isinstance(each, str) and each and "{" not in each for each in (connector, endpoint))
    if step.action not in (CALL_CONNECTOR, "detect_new_data") or not is_named:
        return text, added
    sources = data_of(text).get("data_sources")
    for at, source in enumerate(sources if isinstance(sources, list) else []):
        if value_at(longhand(("data_sources", at), source), ("connector_id",)) == connector:
            allowed = value_at(source, place := ("permissions", "allowed_endpoints"))
            if not isinstance(allowed, list) or endpoint in allowed:
                return text, added
            return appended(text, ("data_sources", at, *place), endpoint), [*added, f"{connector}: {endpoint}"]
    source = {"connector_id": connector, "permissions": {"allowed_endpoints": [endpoint]}}
    return appended(text, ("data_sources",), source), [*added, f"{connector}: {endpoint}"]


def with_references_renamed(text: str, place: Place, old: str, new: str) -> str:
    """Within the playbook at that place, and in the agent's destinations."""
    reference = re.compile(rf"(?<!\{{)\{{{re.escape(old)}(?=[.\[}}])")
    for root in (place, ("output_config",)):
        for within, before in texts_in(value_at(data_of(text), root)):
            after = reference.sub(lambda _: f"{{{new}", before)
            if within and within[-1] in _NAMES_AN_OUTPUT and before.split(".")[0] == old:
                after = new + before.removeprefix(old)
            text = text if after == before else with_value(text, (*root, *within), after)
    return text


def name_at(data: Mapping[str, Any], place: Place) -> str | None:
    """What references call the step or the input at that place."""
    found = longhand(place, value_at(data, place))
    name = isinstance(found, dict) and (found.get("output_key") or found.get("name"))
    return name if isinstance(name, str) and re.fullmatch(NAME, name) else None


def with_blank(text: str, place: Place, what: str) -> str:
    """One more item of a list, a section with its usual values, or a further playbook."""
    if what == "playbook":
        return appended(text, ("playbooks",), {"steps": []})
    if what == "item":
        return appended(written_out(text, place), place, {})
    return entered(text, place, FIRST_VALUES.get(str(place[-1]), {})) if place else text
