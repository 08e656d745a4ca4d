"""Makes an agent from a template, or adds a template to one, as the composer's own buttons would."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from weirkeep.agents.composing.changes import name_at, with_grants
from weirkeep.agents.composing.editing import appended, data_of, value_at, with_value, without
from weirkeep.agents.composing.entries import entered
from weirkeep.agents.composing.wording import label_of
from weirkeep.agents.playbooks.plan import CALL_CONNECTOR
from weirkeep.agents.profiles.text import text_of
from weirkeep.app.agents.composing import Palette
from weirkeep.app.assembly.offers import Recommendation
from weirkeep.app.assembly.vetting import Vetter, copy_of_skill, with_own_playbook
from weirkeep.files.shape import Place

BOOK: Place = ("playbook",)
OUTPUTS: Place = ("output_config", "destinations")
_PLAIN_TYPES = ("string", "integer", "number", "boolean", "date")


def is_blank(text: str) -> bool:
    data = data_of(text)
    has_named = data.get("skills") or data.get("playbooks") or isinstance(data.get("playbook"), str)
    return not (has_named or value_at(data, (*BOOK, "steps")))


def input_places(text: str) -> dict[str, Place]:
    data, around = data_of(text), (*BOOK, "inputs")
    if isinstance(given := value_at(data, around), list):
        return {str(name_at(data, (*around, at))): (*around, at) for at in range(len(given))}
    return {name: (*around, name) for name in given} if isinstance(given, dict) else {}


@dataclass
class Templater:
    vetter: Vetter
    # Whether the request says what to search for, so that a search need not ask.
    has_settings: bool = False

    @cached_property
    def palette(self) -> Palette:
        return Palette(self.vetter.offers.project, self.vetter.check("", []).acting)

    def started(self, text: str, found: Recommendation, name: str | None) -> str:
        """What the person has filled in stays."""
        offers, keys = self.vetter.offers, dict[str, Any]()
        if found.kind == "agent":
            agent = offers.agents[found.id]
            keys = data_of(agent.text) | {"name": f"My {agent.profile.title.lower()}"}
        elif found.kind == "skill":
            keys = {"name": f"My {found.id}".replace("-", " "), "playbook": copy_of_skill(offers, found.id)}
        else:
            keys = {"name": label_of(f"{found.id} {found.endpoint}".replace("-", " "))}
        given = data_of(text)
        name = str(given.get("name") or name or keys["name"])
        head = {"handle": offers.free_handle(name), "name": name}
        for key, value in (head | {"description": found.description} | keys | head).items():
            if isinstance(value, list) and given.get(key):
                for item in value:
                    text = text if _is_among(item, given[key]) else appended(text, (key,), item)
            elif value and (key == "playbook" or not given.get(key)):
                text = with_value(text, (key,), value)
        if found.kind != "connector":
            return self._granted(text, value_at(data_of(with_own_playbook(offers, text)), BOOK))
        text = self.extended(text, found)
        return text if value_at(given, OUTPUTS) else appended(text, OUTPUTS, {"type": "chat"})

    def extended(self, text: str, found: Recommendation) -> str:
        offers = self.vetter.offers
        if found.kind == "skill":
            text = appended(text, ("skills",), {"skill_id": found.id, "priority": -1})
            return self._granted(text, offers.skills[found.id][1])
        text = self.palette.add_step(
            with_own_playbook(offers, text), BOOK, f"{CALL_CONNECTOR} {found.id} {found.endpoint}"
        )[0]
        step = self.palette.workflow(text, BOOK).steps[-1]
        endpoint = offers.connectors[found.id].connector.endpoint(str(found.endpoint))
        # A search with nothing to search for would fetch all that the source has.
        must_ask = step.name.startswith("search") and not (self.has_settings or "inputs" in step.written)
        for each in endpoint.parameters:
            if each.default is not None or each.type not in _PLAIN_TYPES or not each.name.isidentifier():
                continue
            if each.name not in step.arguments and each.name != step.name:
                if each.name not in input_places(text):
                    text = _with_input(text, each.name, {"type": each.type} | ({} if must_ask else {"required": False}))
                text, must_ask = with_value(text, (*step.place, "inputs", each.name), f"{{{each.name}}}"), False
            if place := input_places(text).get(each.name):
                text = without(text, (*place, "required")) if endpoint.needs(each) else text
                if each.description and not value_at(data_of(text), (*place, "description")):
                    text = entered(text, (*place, "description"), each.description)
        return text

    def is_used(self, text: str, found: Recommendation) -> bool:
        data = data_of(with_own_playbook(self.vetter.offers, text))
        if found.kind != "connector":
            return bool(found.id == value_at(data, (*BOOK, "id")))
        called = (each.arguments for each in self.palette.workflow(text_of(data), BOOK).steps)
        return any((each.get("connector"), each.get("endpoint")) == (found.id, found.endpoint) for each in called)

    def _granted(self, text: str, book: Any) -> str:
        for step in self.palette.workflow(text_of({"playbook": book}), BOOK).steps:
            text = with_grants(text, step)[0]
        return text


def _with_input(text: str, name: str, keys: dict[str, Any]) -> str:
    if isinstance(value_at(data_of(text), around := (*BOOK, "inputs")), dict):
        return with_value(text, (*around, name), keys)
    return appended(text, around, {"name": name, **keys})


def _is_among(item: Any, given: Any) -> bool:
    items = given if isinstance(given, list) else [given]
    names = [value_at(each, ("connector_id",)) or each for each in (item, *items)]
    return names[0] in names[1:]
