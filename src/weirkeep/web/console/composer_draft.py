"""The composer's draft. It travels in the form as YAML, and each field that was changed is written into it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, get_args

from weirkeep.agents.composing import changes
from weirkeep.agents.composing.editing import appended, data_of, value_at
from weirkeep.agents.composing.entries import Reading, entered, understood, written_out
from weirkeep.agents.composing.forms import NEW_INPUT
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.shape import Place
from weirkeep.web.console.visit import Visit


def control_name(verb: str, place: Place) -> str:
    """A field's name says how it is read and where it belongs, so the server needs no memory of the page."""
    return json.dumps([verb, *place], separators=(",", ":"))


def parse_control(name: str) -> tuple[str, Place]:
    with suppress(ValueError, RecursionError):
        match json.loads(name):
            case [str() as verb, *place] if all(type(step) in (str, int) for step in place):
                return verb, tuple(place)
    raise InvalidInputError("The form holds a field that the composer does not know.", "Reload the page.")


def text_sent(visit: Visit, name: str) -> str:
    return str(visit.form.get(name, "")).replace("\r\n", "\n")


def book_place(book: str) -> Place:
    """The playbook that is being edited: the main one, or a further one by its position."""
    return ("playbooks", int(book)) if re.fullmatch("[0-9]{1,2}", book) else ("playbook",)


def draft_of(visit: Visit) -> str:
    """With whatever was typed into the fields."""
    return Draft.sent(visit).text


@dataclass
class Draft:
    text: str
    book: Place = ("playbook",)
    changed: list[Place] = field(default_factory=list)

    @classmethod
    def sent(cls, visit: Visit) -> "Draft":
        draft = cls(text_sent(visit, "yaml"), book_place(visit.text("book")))
        # Names last, so that the references that were just chosen are renamed too.
        for verb, place, value in sorted(
            _changes(visit), key=lambda each: each[1][-1:] in (("name",), ("output_key",))
        ):
            draft._change(verb, place, value)
        return draft

    def _change(self, verb: str, place: Place, value: Any) -> None:
        before = changes.name_at(data_of(self.text), place[:-1]) if place else None
        if verb == "append":
            self.text = appended(written_out(self.text, place), place, value)
        elif verb == "ask":
            self.text, reference = changes.with_input(self.text, self.book, str(place[-1]), value)
            self.text = entered(self.text, place, reference)
        elif verb != "key" or value_at(data_of(self.text), place) is None:
            self.text = entered(self.text, place, value)
        self.changed.append(place)
        is_named = place[:-2] in ((*self.book, "steps"), (*self.book, "inputs"))
        if is_named and before and (after := changes.name_at(data_of(self.text), place[:-1])) not in (None, before):
            self.text = changes.with_references_renamed(self.text, self.book, before, str(after))


def _changes(visit: Visit) -> Iterator[tuple[str, Place, Any]]:
    for name in [each.removeprefix("was ") for each in visit.form if each.startswith("was [")]:
        verb, place = parse_control(name)
        before, now = text_sent(visit, f"was {name}").strip(), text_sent(visit, name).strip()
        picked = visit.text(f"pick {name}")
        if verb == "ticks":
            old, new = understood(before, "any"), visit.texts(name)
            old = list(map(str, old)) if isinstance(old, list) else []
            if set(old) != set(new):
                yield verb, place, [each for each in dict.fromkeys([*old, *new]) if each in new]
        elif verb == "append" and now:
            yield verb, place, understood(now, "any")
        elif verb == "key" and now:
            yield verb, (*place, now), {} if before == "{}" else ""
        elif (picked or now).startswith(NEW_INPUT) and place:
            yield "ask", place, (picked or now).removeprefix(NEW_INPUT)
        elif verb in get_args(Reading) and (picked or now) != before:
            yield verb, place, picked or understood(now, verb)  # type: ignore[arg-type]
