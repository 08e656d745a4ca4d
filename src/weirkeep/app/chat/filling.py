"""A playbook's inputs from a message: by its trigger's slots, by rules, and by the model where there is one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic import BaseModel

from weirkeep.agents.playbooks.inputs import Input
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.app.agents.acting import Acting
from weirkeep.app.chat.choosing import own_words, stems_of
from weirkeep.app.chat.phrases import only_says_go
from weirkeep.app.chat.quantities import Sort, sort_of
from weirkeep.app.chat.taking import Taken, take_inputs, value_of
from weirkeep.app.chat.triggers import Match, best_match
from weirkeep.app.journal.consulting import ask_aside
from weirkeep.app.journal.telling import CONVERSATION
from weirkeep.app.project import Project
from weirkeep.core.errors import InvalidInputError

_INSTRUCTIONS = """\
A person has written `message` to start `task`. In `inputs`, give the value that the message states for each of the \
`wanted` inputs, with dates as YYYY-MM-DD counted from `now`. Leave out any that it does not state, and invent \
nothing. `earlier` has the values of the request that it follows: give only those that change, and write a question \
that follows an earlier one so that it stands alone."""


class _Filled(BaseModel):
    inputs: dict[str, Any]


def inputs_to_fill(plan: Plan) -> list[Input]:
    return [each for each in plan.inputs if each.name != CONVERSATION or each.is_needed]


@dataclass(frozen=True)
class Filler:
    project: Project
    acting: Acting
    plan: Plan
    # In the writer's time zone.
    now: datetime
    # The inputs that were just asked for, and the values of the request that this one follows.
    asked: Sequence[str] = ()
    earlier: Mapping[str, Any] = field(default_factory=dict)

    def fill(self, message: str, *, use_model: bool = True) -> Taken:
        wanted, profile = inputs_to_fill(self.plan), self.acting.profile
        match = None if self.asked else best_match([*self.plan.triggers, *profile.triggers], message)
        slots, rest = self._slots(match, wanted) if match else ({}, message)
        searching = (s for s in self.plan.steps if "connector" in s.arguments or s.action.startswith("search_"))
        terms = {name for step in searching for name in step.uses}
        own = own_words(self.plan) | stems_of(f"{profile.handle} {profile.name}")
        taken = take_inputs(rest, [each for each in wanted if each.name not in slots], self.now, own, self.asked, terms)
        taken.named |= slots
        unnamed = [each for each in wanted if each.name not in taken.named]
        # A question is taken as it was put, unless it follows another of which the playbook would know nothing.
        is_whole = not self.earlier or len(wanted) < len(self.plan.inputs)
        unsure = [e for e in unnamed if not (is_whole and sort_of(e) is Sort.QUESTION and e.name not in terms)]
        if use_model and unsure and taken.has_prose and not only_says_go(message):
            self._by_model(message, unsure, taken)
        return taken

    def _slots(self, match: Match, wanted: Sequence[Input]) -> tuple[dict[str, Any], str]:
        """A slot fills the input of its name, or else the first that needs a value. Also gives what is left."""
        slots, rest, by_name = dict(match.slots), match.rest, {_plain(each.name): each for each in wanted}
        free = [each for each in wanted if _plain(each.name) not in map(_plain, slots)]
        free.sort(key=lambda each: (sort_of(each) not in (Sort.TEXT, Sort.QUESTION), not each.is_needed))
        filled = {name: by_name.get(_plain(name)) or (free.pop(0) if free else None) for name in slots}
        values: dict[str, Any] = {}
        for name, target in filled.items():
            text = slots[name]
            if name == match.open_slot and target:
                # What the other inputs find in it is theirs.
                others = [
                    each for each in free if sort_of(each) not in (Sort.TEXT, Sort.QUESTION) or f"{each.name}=" in text
                ]
                theirs = take_inputs(text, [Input(name="_"), *others], self.now)
                if found := {key: value for key, value in theirs.values.items() if key != "_"}:
                    values |= found
                    text = theirs.values.get("_", "")
            if target and text:
                values[target.name] = value_of(
                    target, re.sub(r"(?<!Inc)(?<!Ltd)\.$", "", text).strip('"\u201c\u201d'), self.now
                )
        return values, rest

    def _by_model(self, message: str, wanted: Sequence[Input], taken: Taken) -> None:
        """Its reading replaces the rules' guesses, but for a value that does not fit or that is needed."""
        data = {
            "message": message,
            "now": f"{self.now:%A} {self.now.isoformat(timespec='minutes')}",
            "task": f"{self.plan.name}. {self.plan.description}",
            "wanted": [
                each.model_dump(mode="json", include={"name", "type", "description", "enum"}) for each in wanted
            ],
            "earlier": dict(self.earlier),
        }
        answer = ask_aside(self.project, self.acting.agent, self.acting.invoker.name, _INSTRUCTIONS, data, _Filled)
        for each in wanted if answer else ():
            try:
                value = each.converted(answer["inputs"].get(each.name) if answer else None)
            except InvalidInputError:
                continue
            if value not in (None, ""):
                taken.inferred[each.name], taken.left_over = value, ""
            elif not each.is_needed and sort_of(each) is Sort.TEXT:
                taken.inferred.pop(each.name, None)


def _plain(name: str) -> str:
    return re.sub("[ _-]", "", name.lower())
