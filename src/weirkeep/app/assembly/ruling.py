"""With no model: drafts an agent from the nearest template, and refines a draft by rule."""

import re
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import takewhile

from weirkeep.agents.assembly import wishes
from weirkeep.agents.assembly.drafts import Draft
from weirkeep.agents.assembly.hiding import HIDDEN
from weirkeep.agents.composing.changes import with_blank
from weirkeep.agents.composing.editing import appended, data_of, value_at, with_value, without
from weirkeep.agents.composing.entries import entered, longhand
from weirkeep.agents.composing.workflow import Drafted
from weirkeep.agents.playbooks.plan import CALL_CONNECTOR
from weirkeep.app.assembly.offers import Recommendation
from weirkeep.app.assembly.templating import BOOK, OUTPUTS, Templater, input_places, is_blank
from weirkeep.app.assembly.vetting import Vetter, with_own_playbook
from weirkeep.app.assembly.widening import add_field
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.wording import listed

_POLL = "detect_new_data"
_NOTHING_NEAR = (
    "Nothing that you can use is near that. Name the source or the kind of data, or add a connector for it first. "
    "Drafting a new connector takes a model."
)
_WHAT_I_KNOW = (
    "With no model I can add a source, add a field to the results, say where they go, set a schedule, "
    "watch for new records, "
    'set an input ("set state to OH") and rename the agent ("call it Gift finder").'
)


@dataclass
class Rules:
    vetter: Vetter
    draft: Draft
    request: str
    # The person's, for a schedule that names none.
    zone: str | None = None
    notes: list[str] = field(default_factory=list)
    near: list[Recommendation] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._offers = self.vetter.offers
        self._templater = Templater(self.vetter, bool(wishes.settings_in(self.request)))

    def apply(self, chosen: Recommendation | None = None) -> None:
        start = deepcopy(self.draft)
        # An agent with no steps researches, so it too can be renamed or given an output.
        is_refinement = data_of(start.text).get("handle") and not wishes.subject_of(self.request)
        if chosen or (is_blank(start.text) and not is_refinement):
            if not self._take_nearest(chosen):
                return
        elif wanted := wishes.field_in(self.request):
            self.notes += filter(None, [add_field(self._templater, self.draft, self.request, *wanted)])
        self._refine()
        if left_out := [f'"{each}"' for each in wishes.conditions_in(self.request)]:
            self.notes.append(f"I left out {listed(left_out)}. With no model, add that in the Workflow Composer.")
        if self.draft != start or self.notes:
            return
        if re.search(r"\b(?:also|add|too)\b", self.request, re.I) and wishes.subject_of(self.request):
            self._take_nearest(None)
        else:
            self.near = self._offers.near(wishes.subject_of(self.request))
            self.notes.append(f"I found nothing to change. {_WHAT_I_KNOW}")

    def _take_nearest(self, chosen: Recommendation | None) -> bool:
        """The first that gives a valid agent. One that writes to its source is taken only if it was chosen."""
        text, problems = self.draft.text, list[str]()
        self.near = self._offers.near(wishes.subject_of(self.request))
        unused = (each for each in self.near if not self._templater.is_used(text, each))
        for each in [chosen] if chosen else takewhile(lambda each: not each.writes, unused):
            with suppress(WeirkeepError):
                if is_blank(text):
                    changed = self._templater.started(text, each, wishes.name_in(self.request))
                elif each.kind == "agent":
                    problems.append(f"@{each.id} is a whole agent. Start a new agent from it.")
                    continue
                else:
                    changed = self._templater.extended(text, each)
                if not (found := self.vetter.vet(draft := replace(self.draft, text=changed)).problems):
                    self.draft = draft
                    self.notes.append(f"{'I took' if chosen else 'The nearest is'} {each.title}.")
                    return True
                problems += found
        if problems:
            self.notes.append(f"What is near that cannot be used as it is. {problems[0]}")
        else:
            self.notes.append("Choose what to use." if self.near else _NOTHING_NEAR)
        return False

    def _refine(self) -> None:
        text, request = self.draft.text, self.request
        if (name := wishes.name_in(request)) and name != data_of(text).get("name"):
            text = with_value(text, ("name",), name)
            text = text if self.vetter.of else with_value(text, ("handle",), self._offers.free_handle(name))
        for destination, is_wanted in wishes.destinations_in(request):
            written = value_at(data_of(text), OUTPUTS)
            given = [longhand((*OUTPUTS, 0), each) for each in (written if isinstance(written, list) else [written])]
            there = [at for at, e in enumerate(given) if isinstance(e, dict) and destination.items() <= e.items()]
            if is_wanted and not there:
                text = appended(text, OUTPUTS, destination)
            elif there and not is_wanted:
                text = without(text, (*OUTPUTS, there[0]) if isinstance(written, list) else OUTPUTS)
        for key, value in wishes.settings_in(request).items():
            text = text if HIDDEN in value else self._with_default(text, key, value)
        if schedule := wishes.schedule_in(request):
            text = self._scheduled(text, schedule)
        elif wishes.ends_schedule(request):
            own = with_own_playbook(self._offers, text)
            if value_at(data_of(own), (*BOOK, "schedule")):
                text = without(without(own, (*BOOK, "schedule")), (*BOOK, "run_context"))
        self.draft.text = self._watching(text) if wishes.wants_watching(request) else text

    def _with_default(self, text: str, name: str, value: str) -> str:
        places = input_places(own := with_own_playbook(self._offers, text))
        meant = [name] if name in places else [each for each in places if f"_{name}_" in f"_{each}_"]
        if len(meant) == 1:
            return entered(own, (*places[meant[0]], "default"), value)
        names = listed(meant or list(places), 12)
        self.notes.append(f"Which input is {name}? It has {names}." if names else f"It has no input {name}.")
        return text

    def _would_ask(self, text: str) -> bool:
        checked = self.vetter.vet(replace(self.draft, text=text)).checked
        plan = checked.skills[0].plan if checked and checked.skills else None
        given = plan.schedule.inputs if plan and plan.schedule else {}
        if needed := [e.name for e in (plan.inputs if plan else ()) if e.is_needed and e.name not in given]:
            self.notes.append(
                f"It is not scheduled yet, since nobody would be there to give {listed(needed)}. "
                f'Say "set {needed[0]} to …", and again when it should run.'
            )
        return bool(needed)

    def _watching(self, text: str) -> str:
        """Its first call gives only new records, by its schedule or else as a monitor."""
        own = with_own_playbook(self._offers, text)
        first = next(iter(self._templater.palette.workflow(own, BOOK).steps), None)
        if not (first and (identity := self._identity(first))):
            self.notes.append("I added no watching, which takes a first step that fetches records with an id.")
            return text
        if self._would_ask(text):
            return text
        self.notes.append(f"It takes a record for new if it has not seen its {identity}.")
        own = with_value(own, (*first.place, "action"), _POLL)
        own = without(with_value(own, (*first.place, "id_field"), identity), (*BOOK, "run_context"))
        has_start = any(value_at(data_of(own), (*BOOK, key)) for key in ("schedule", "monitor_config"))
        return own if has_start else with_blank(own, (*BOOK, "monitor_config"), "section")

    def _identity(self, step: Drafted) -> str | None:
        """Not just any id: by another thing's, such as a buyer's, new records would pass for known ones."""
        loaded, name = self._offers.connectors.get(str(step.arguments.get("connector"))), step.arguments.get("endpoint")
        if step.written.get("action") not in (CALL_CONNECTOR, _POLL) or not loaded:
            return None
        endpoint = loaded.connector.endpoints.get(str(name))
        own = ("id", f"{str(name).rpartition('_')[2].removesuffix('s')}_id")
        known = (each for each in own if endpoint and each in (endpoint.field_names or own))
        return step.arguments.get("id_field") or next(known, None)

    def _scheduled(self, text: str, schedule: dict[str, str]) -> str:
        if self._would_ask(text):
            return text
        text = without(with_own_playbook(self._offers, text), (*BOOK, "run_context"))
        has_zone = any(value_at(data_of(text), (*BOOK, *at, "timezone")) for at in ((), ("schedule",)))
        for key, value in (
            schedule | ({} if has_zone or not self.zone else {"timezone": self.zone}) | schedule
        ).items():
            text = entered(text, (*BOOK, "schedule", key), value)
        return text
