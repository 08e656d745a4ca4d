"""Answers one request to the Assembly Agent. Only the audit log is written, where a model is asked."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import tzinfo

from weirkeep.agents.assembly import wishes
from weirkeep.agents.assembly.drafts import Draft
from weirkeep.agents.assembly.hiding import without_credentials
from weirkeep.agents.composing.editing import data_of
from weirkeep.agents.composing.merging import merged
from weirkeep.agents.profiles.stored import Agent
from weirkeep.app.agents.directory import find_to_edit
from weirkeep.app.assembly.describing import needs_of, summary_of
from weirkeep.app.assembly.offers import Offers, Recommendation
from weirkeep.app.assembly.ruling import Rules
from weirkeep.app.assembly.suggestions import (
    LONGEST_MESSAGE,
    Change,
    ConnectorChange,
    Suggestion,
    Turn,
)
from weirkeep.app.assembly.templating import is_blank
from weirkeep.app.assembly.vetting import Vetted, Vetter
from weirkeep.app.chat.people import zone_of
from weirkeep.app.project import Project
from weirkeep.core import limits
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ForbiddenError, InvalidInputError, WeirkeepError
from weirkeep.core.owners import PROJECT, person_of
from weirkeep.core.refs import WHOLE_PROJECT
from weirkeep.core.wording import clipped

MOST_TURNS = 6
_LEFT_OUT = "I left out what looked like a credential. Enter it in Data Sources, where it is encrypted."


@dataclass(frozen=True)
class Wish:
    request: str
    # The mention of the agent to change, and its draft if that differs from what is saved.
    of: str | None = None
    text: str | None = None
    # A change that has not been accepted yet, to build on.
    pending: Change | None = None
    earlier: Sequence[Turn] = ()
    # The key of a template to use, in place of the nearest.
    template: str | None = None
    use_model: bool = True
    zone: tzinfo | None = None


def agent_to_change(project: Project, actor: Actor, of: str | None) -> Agent | None:
    require(actor, Access.EDITOR, "define agents")
    agent = find_to_edit(project, actor, of).agent if of else None
    if agent and agent.owner not in (person_of(actor), PROJECT):
        raise ForbiddenError("The Assembly Agent does not see another user's agents.", "Change it in the forms.")
    return agent


def suggest(project: Project, actor: Actor, wish: Wish) -> Suggestion:
    agent = agent_to_change(project, actor, wish.of)
    if not wish.request.strip() or len(wish.request) > limits.ASSEMBLY_REQUEST_CHARACTERS:
        fix = f"Say what the agent should do, in up to {limits.ASSEMBLY_REQUEST_CHARACTERS:,} characters."
        raise InvalidInputError("The request is empty or too long.", fix, field="request")
    before = wish.text if wish.text is not None else agent.text if agent else ""
    data_of(before)
    return _Assembly(Vetter(Offers(project, actor), before, agent.id if agent else None), wish, agent).answer()


@dataclass
class _Assembly:
    vetter: Vetter
    wish: Wish
    agent: Agent | None

    def __post_init__(self) -> None:
        self._offers, pending = self.vetter.offers, self.wish.pending
        self._request = without_credentials(self.wish.request.strip())
        self._notes = [_LEFT_OUT] * (self._request != self.wish.request.strip())
        self._pending = {each.id: each for each in pending.connectors} if pending else {}
        text = merged(pending.before, pending.yaml, self.vetter.before).text if pending else self.vetter.before
        self._start = Draft(text, {name: each.yaml for name, each in self._pending.items()})
        zone = zone_of(self._offers.project, self._offers.actor, *filter(None, [self.wish.zone]))
        self._zone: str | None = getattr(zone, "key", None)

    def answer(self) -> Suggestion:
        if self._offers.project.settings.model.name and self.wish.use_model and not self.wish.template:
            try:
                return self._by_model()
            except WeirkeepError as error:
                self._notes.append(f"{error.cause} So I went on without the model.")
        rules = Rules(self.vetter, deepcopy(self._start), self._request, self._zone)
        rules.apply(self._offers.template(self.wish.template) if self.wish.template else None)
        self._notes += rules.notes
        return self._suggestion(
            "rules", rules.near, self.vetter.vet(rules.draft) if rules.draft != self._start else None
        )

    def _by_model(self) -> Suggestion:
        # The model's client takes longer to import than an answer by rules takes.
        from weirkeep.app.assembly.consulting import Consultation

        earlier = [{key: without_credentials(said) for key, said in each} for each in self.wish.earlier[-MOST_TURNS:]]
        facts = {"request": self._request, "earlier": earlier, "timezone": self._zone or "UTC"}
        consultation = Consultation(self.vetter, self._start)
        near = self._offers.near(wishes.subject_of(self._request), 8)
        answer = consultation.ask(facts, near, self.agent.ref if self.agent else WHOLE_PROJECT)
        is_refused = consultation.vetted and consultation.vetted.problems
        self._notes.append(f"The draft was refused. The model said: {answer.message}" if is_refused else answer.message)
        # What it makes up is dropped. A connector that it names stands for that connector's first endpoint.
        templates = [each for each, _ in reversed(self._offers.templates)]
        known = {key: each for each in templates for key in (each.id, f"{each.kind} {each.id}", each.key)}
        named = {known[key].key: known[key] for key in answer.recommended if key in known}
        return self._suggestion("model", list(named.values())[:8], consultation.vetted)

    def _suggestion(self, by: str, recommended: list[Recommendation], vetted: Vetted | None) -> Suggestion:
        problems = vetted.problems if vetted else []
        if (problems or not vetted) and self.wish.pending:
            vetted = self.vetter.vet(self._start)
            problems = problems or vetted.problems
        change, needs = None, list[str]()
        if vetted and vetted.checked and not vetted.problems and vetted.draft != Draft(self.vetter.before):
            for name, each in vetted.connectors.items():
                each.original = each.original or (self._pending[name].copy_of if name in self._pending else None)
            before = (
                None if is_blank(self.vetter.before) and not self.agent else self.vetter.check(self.vetter.before, [])
            )
            change = Change(
                yaml=vetted.text,
                before=self.vetter.before,
                based_on=self.agent.revision if self.agent else 0,
                connectors=[self._changed(name, each.text, each.original) for name, each in vetted.connectors.items()],
                summary=summary_of(self._offers, before, vetted.checked, vetted.connectors),
            )
            needs = list(needs_of(self._offers, vetted.checked, vetted.connectors))
        message = " ".join(self._notes) or ("I could not do that." if problems else "Here is the change.")
        said = {
            "request": clipped(self._request, limits.ASSEMBLY_REQUEST_CHARACTERS),
            "message": clipped(message, LONGEST_MESSAGE),
        }
        found = {"recommended": recommended, "change": change, "needs": needs, "problems": problems}
        return Suggestion.model_validate({**said, "by": by, **found})

    def _changed(self, name: str, text: str, original: str | None) -> ConnectorChange:
        if earlier := self._pending.get(name):
            return earlier.model_copy(update={"yaml": text})
        stored = self._offers.connectors[name].stored if self._offers.is_own(name) else None
        before = self._offers.connector_text(original or name) if stored or original else ""
        return ConnectorChange(
            id=name, yaml=text, before=before, based_on=stored.revision if stored else 0, copy_of=original
        )
