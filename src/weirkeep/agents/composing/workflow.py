"""A draft's steps, as far as they can be understood: what each takes, gives and uses, and its form."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from weirkeep.agents.composing.editing import value_at
from weirkeep.agents.composing.forms import Choice, Field, Forms, spellings_of
from weirkeep.agents.composing.offers import Offer, fitting, holds_records, upstream
from weirkeep.agents.playbooks.checking import sound_parts
from weirkeep.agents.playbooks.contracts import MODEL_ACTIONS, Catalogue, Contract
from weirkeep.agents.playbooks.kinds import UNKNOWN, list_in
from weirkeep.agents.playbooks.names import Names, input_shape
from weirkeep.agents.playbooks.steps import StepChecker
from weirkeep.agents.playbooks.wiring import braced
from weirkeep.agents.playbooks.written import Step
from weirkeep.agents.references import Reference, whole_reference
from weirkeep.core.errors import WeirkeepError
from weirkeep.files.document import Document, Origin
from weirkeep.files.shape import Place, Shape

_OWN_KEYS = {each.alias or name for name, each in Step.model_fields.items()} - {"prompt"}
_OF_GATES = ("prompt", "preview_from", "timeout_minutes", "preview_limit", "on_timeout", "on_reject", "condition")
_OF_ACTIONS = ("condition", "for_each", "as", "output_key", "retries", "retry_delay_seconds", "timeout_seconds")
_TEXTS = dict.fromkeys(("condition", "for_each", "preview_from"), str)
_SCHEMA_TYPES = ("string", "integer", "number", "boolean", "date", "datetime", "string[]", "number[]", "record[]")


@dataclass
class Drafted:
    place: Place
    written: dict[str, Any]
    name: str
    key: str
    gives: Shape
    uses: Sequence[str]
    contract: Contract | None = None

    @property
    def action(self) -> str:
        return self.contract.action if self.contract else str(self.written.get("action") or "")

    @property
    def kind(self) -> str:
        if self.written.get("step_type") == "approval" or (not self.action and "prompt" in self.written):
            return "gate"
        return "model" if self.action in MODEL_ACTIONS else "tool"

    @property
    def places(self) -> dict[str, Place]:
        """Where each input is written, within the step."""
        found: dict[str, Place] = {key: (key,) for key in self.written if key not in _OWN_KEYS}
        for section in ("inputs", "params", "config"):
            if isinstance(given := self.written.get(section), dict):
                found |= {key: (section, key) for key in given}
            elif isinstance(given, list):
                found |= {str(each).strip("{}").split(".")[0]: (section, at) for at, each in enumerate(given)}
        return {"data": ("input_key",), **found} if self.written.get("input_key") else found

    @property
    def arguments(self) -> dict[str, Any]:
        given = {name: value_at(self.written, place) for name, place in self.places.items()}
        return {**(self.contract.implied if self.contract else {}), **given}


@dataclass
class Workflow:
    place: Place
    inputs: dict[str, Shape]
    steps: list[Drafted] = field(default_factory=list)

    def offers(self, before: int) -> list[Offer]:
        outputs = [(each.key, each.gives) for each in self.steps[:before]]
        found = upstream(self.inputs, outputs)
        written = self.steps[before].written if before < len(self.steps) else {}
        if not (repeated := written.get("for_each")):
            return found
        over = whole_reference(braced(str(repeated)))
        items = next((list_in(each.shape) for each in found if each.reference == over), None) or UNKNOWN
        own = {str(written.get("as") or "item"): items.item, "index": Shape.of(int)}
        return upstream(own | self.inputs, outputs)

    def made_fields(self, until: int) -> list[str]:
        """Those that a transform derives, which no contract knows."""
        lists = [each.arguments.get("operations") for each in self.steps[: until + 1]]
        made = [each for found in lists if isinstance(found, list) for each in found if isinstance(each, dict)]
        return [str(each["field"]) for each in made if each.get("type") == "derive" and "field" in each]


def workflow_of(data: Mapping[str, Any], place: Place, catalogue: Catalogue) -> Workflow:
    """The checker goes through the steps, so the shapes are the very ones that saving is judged by."""
    book = value_at(data, place)
    written, steps, malformed = sound_parts(book)
    names = Names(written.inputs, [each.step for each in steps])
    checker = StepChecker(Document(book, {(): Origin("The agent")}), catalogue, names, False)
    found = Workflow(place, {each.name: input_shape(each) for each in written.inputs})
    if written.on_incident:
        found.inputs.setdefault("incident", Shape.of(dict[str, Any]))
    for each in steps:
        if each.place in malformed:
            names.passed(each.step, UNKNOWN)
        else:
            checker.check(each)
        key, raw = each.step.output_key or each.step.name, value_at(book, each.place)
        gives = names.shape_of(Reference(key), {}, UNKNOWN, may_be_input=False)
        uses = () if each.place in malformed else checker.planned[-1].uses
        step = Drafted((*place, *each.place), raw if isinstance(raw, dict) else {}, each.step.name, key, gives, uses)
        with suppress(WeirkeepError):
            step.contract = catalogue.contract(step.action, step.arguments) if step.action else None
        found.steps.append(step)
    return found


def step_form(workflow: Workflow, at: int, choices: Mapping[str, Sequence[Choice]]) -> Field:
    """`choices` are those of the inputs that name something in the project, such as a connector."""
    step, offers = workflow.steps[at], workflow.offers(at)
    own = Forms(types=_TEXTS)
    keys = _OF_GATES if step.kind == "gate" else (*_OF_ACTIONS, "on_failure")
    settings = own.fields(Step, step.place, step.written, ("name", *keys, "description"))
    form = Field(step.place, step.name, children=settings)
    settings[-1].is_folded = not settings[-1].value
    _offer_in_settings(
        form, [each for each in offers if each.distance is not None or each.reference.name in workflow.inputs]
    )
    if step.kind != "gate":
        suggestions = {"field": workflow.made_fields(at), "type": _SCHEMA_TYPES}
        form.children[1:1] = _inputs(step, Forms(choices, {"condition": str}, suggestions, offers))
    return form


def _inputs(step: Drafted, forms: Forms) -> list[Field]:
    if step.contract is None:
        return [Field((*step.place, "action"), "Action", control="text", value=step.written.get("action"))]
    places, found, takes = step.places, [], step.contract.takes
    section = "params" if isinstance(step.written.get("inputs"), list) else "inputs"
    for name, info in takes.model_fields.items():
        spellings = spellings_of(name, info)
        if (key := next((each for each in spellings if each in places), spellings[0])) in step.contract.implied:
            continue
        place = places.pop(key, (section, key))
        value = value_at(step.written, place)
        value = braced(value) if place == ("input_key",) and isinstance(value, str) else value
        listed = [(str(each), str(each)) for each in _enum(info.json_schema_extra)]
        own = replace(forms, choices={**forms.choices, key: listed}) if listed else forms
        found.append(own.declared((*step.place, *place), info, value, key, is_input=key not in forms.choices))
    found.sort(key=lambda each: (each.place[-1] not in ("connector", "endpoint"), not each.is_needed))
    for key, place in places.items():
        found.append(forms.of((*step.place, *place), Any, value_at(step.written, place), key, is_input=True))
        found[-1].is_removable = True
    if takes.model_config.get("extra") == "allow":
        hint = "Name it here, and then choose what it is"
        found.append(Field((*step.place, section), "Another input", hint, "mapping", additions=[('""', "name")]))
    return found


def _enum(schema: Any) -> list[Any]:
    """An endpoint's parameter keeps its allowed values in its JSON Schema."""
    return list(schema.get("enum", ())) if isinstance(schema, dict) else []


def _offer_in_settings(form: Field, offers: Sequence[Offer]) -> None:
    data = [each for each in offers if not each.reference.steps and each.distance is not None]
    lists = [each for each in fitting(offers, "results", Shape.of(list[Any])) if holds_records(each.shape)]
    counted = [each.reference.name for each in data if holds_records(each.shape)]
    picks = {
        "for_each": [(str(each.reference), each.label) for each in lists],
        "preview_from": [(each.reference.name, each.reference.name) for each in data],
        "condition": [
            (f"{{{name}.count}} {test} 0", f"{name} has {words}")
            for name in counted
            for test, words in ((">", "records"), ("==", "no records"))
        ],
    }
    for each in form.children:
        each.picks = picks.get(str(each.place[-1]), ())
