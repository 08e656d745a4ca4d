"""Brings the several ways to give a step its inputs into one mapping, remembering where each was written."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from weirkeep.agents.playbooks.plan import ROUTE_OUTPUT
from weirkeep.agents.playbooks.written import Output, Step, requoted
from weirkeep.agents.references import Reference, whole_reference
from weirkeep.files.shape import Place


@dataclass
class Wired:
    step: Step
    place: Place
    arguments: dict[str, Any] = field(default_factory=dict)
    places: dict[str, Place] = field(default_factory=dict)
    # Inputs that are given a second time.
    repeated: list[Place] = field(default_factory=list)

    def add(self, name: str, value: Any, *within: str | int) -> None:
        if name in self.arguments:
            self.repeated.append((*self.place, *within))
        else:
            self.arguments[name], self.places[name] = requoted(value), (*self.place, *within)

    def place_of(self, place: Place) -> Place:
        """Where a part of the inputs stands in the file."""
        return (*self.places[str(place[0])], *place[1:]) if place and place[0] in self.places else self.place


def braced(name: str) -> str:
    """Keys such as `input_key` name an output with or without braces."""
    return name if name.lstrip().startswith("{") else f"{{{name.strip()}}}"


def wired(step: Step, place: Place) -> Wired:
    found = Wired(step, place)
    for name, value in (step.model_extra or {}).items():
        found.add(name, value, name)
    if step.action and step.prompt is not None:
        found.add("prompt", step.prompt, "prompt")
    if isinstance(step.inputs, list):
        for index, each in enumerate(requoted(step.inputs)):
            reference = whole_reference(braced(str(each))) or Reference(str(each))
            found.add(reference.name, str(reference), "inputs", index)
    for section in ("inputs", "params", "config"):
        if isinstance(given := getattr(step, section), dict):
            for name, value in given.items():
                found.add(name, value, section, name)
    return found


def output_steps(output: Output, place: Place, taken: set[str]) -> Iterator[Wired]:
    """The playbook's `output` is one more step, behind a gate unless it saves unasked."""

    def free(name: str) -> str:
        return free(f"final_{name}") if name in taken else name

    if not output.auto_save:
        asking = {"step_type": "approval", "prompt": "Save the result?", "preview_from": output.source}
        yield Wired(Step.model_validate({"name": free("confirm_output"), **asking}), place)
    found = Wired(Step.model_validate({"name": free("output"), "action": ROUTE_OUTPUT}), place)
    types = [output.save_to] if isinstance(output.save_to, str) else output.save_to
    destinations = [*output.destinations, *({"type": each} for each in types)]
    found.add("destinations", destinations or [{"type": "chat"}], "destinations")
    optional = {
        "title": output.title,
        "data": output.source and braced(output.source),
        "sections": [{"title": each.title, "data": braced(each.source)} for each in output.sections] or None,
        "default_format": output.format or output.default_format,
        "auto_enrich_graph": output.auto_enrich_graph or None,
        "deduplication": output.deduplication,
    }
    for name, value in optional.items():
        if value is not None:
            found.add(name, value, name)
    yield found
