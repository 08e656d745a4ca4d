"""The composer: one form, whose buttons write the typed fields into the draft, act, and show the draft again."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from http import HTTPStatus
from typing import Any

from fastapi import Response

from weirkeep.agents.composing import changes, editing
from weirkeep.agents.composing.merging import Clash, merged
from weirkeep.agents.composing.wording import label_of
from weirkeep.app.agents import credentials, saving
from weirkeep.app.agents.checking import Remark, check_draft
from weirkeep.app.agents.composing import Palette
from weirkeep.app.agents.directory import Visible, find_to_edit
from weirkeep.app.agents.editing import export_agent
from weirkeep.app.agents.listing import credential_states
from weirkeep.app.chat.people import zone_of
from weirkeep.core.errors import ConflictError, InvalidInputError, WeirkeepError
from weirkeep.core.wording import listed
from weirkeep.files.complaints import dotted
from weirkeep.files.document import RefusedDocumentError
from weirkeep.files.shape import Place
from weirkeep.web.console import composer_trial
from weirkeep.web.console.chat import browser_zone
from weirkeep.web.console.composer_draft import Draft, book_place, control_name, parse_control, text_sent
from weirkeep.web.console.composer_panels import PANELS, Panels, element_id
from weirkeep.web.console.differences import Line, lines_between
from weirkeep.web.console.flow import flow_of
from weirkeep.web.console.visit import Visit
from weirkeep.web.errors import Refusal


@dataclass
class Sitting:
    """One request's view of an agent that is being edited."""

    visit: Visit
    agent: Visible | None
    text: str
    based_on: int
    panel: str
    step: str = ""
    book: str = ""
    execution: str = ""
    notes: list[str] = field(default_factory=list)
    faults: list[Remark] = field(default_factory=list)
    # What someone else has saved meanwhile, as the lines of a diff.
    theirs: list[Line] = field(default_factory=list)
    clashes: list[Clash] = field(default_factory=list)
    is_saved: bool = False

    @classmethod
    def sent(cls, visit: Visit, agent: Visible | None) -> "Sitting":
        kept = [visit.text(name) for name in ("panel", "step", "book", "execution")]
        return cls(visit, agent, text_sent(visit, "yaml"), visit.whole_number("based_on") or 0, *kept)  # type: ignore[arg-type]

    @property
    def of(self) -> str | None:
        return self.agent.agent.id if self.agent else None

    @property
    def address(self) -> str:
        return f"/agents/{self.of}/edit" if self.of else "/agents/new"

    @property
    def place(self) -> Place:
        return book_place(self.book)

    @cached_property
    def palette(self) -> Palette:
        return Palette(self.visit.project, check_draft(*self.visit.caller, "", self.of).acting)

    def answer(self) -> Response:
        try:
            self._take_fields()
            self._act(*parse_control(self.visit.text("do") or '["show"]'))
        except RefusedDocumentError:
            # Its problems are shown in any case, each at its field.
            self.visit.refusal = Refusal(
                422, "That could not be done. Mend what is marked; nothing that you typed is lost."
            )
        except WeirkeepError as error:
            self.visit.refusal = Refusal.of(error)
            if error.field == "handle":
                self.faults.append(Remark(line=None, place=["handle"], message=error.cause, fix=error.fix))
                self.panel = "profile"
        if not self.is_saved and any(self._secrets().values()):
            self.notes.append("The credential was not stored. Enter it again, and save.")
        if self.is_saved and not self.visit.refusal and "hx-request" not in self.visit.request.headers:
            return self.visit.done(
                f"{self.address}?panel={self.panel if self.panel in PANELS else ''}", " ".join(self.notes)
            )
        return self.page()

    def _take_fields(self) -> None:
        visit, draft = self.visit, Draft.sent(self.visit)
        self.text = draft.text
        if not self.agent and ("name",) in draft.changed and not (data := editing.data_of(self.text)).get("handle"):
            handle = re.sub("[^a-z0-9]+", "-", str(data.get("name", "")).lower())[:48].strip("-")
            self.text = editing.with_value(self.text, ("handle",), handle) if handle else self.text
        if any(place[-1] in ("connector", "endpoint", "tools") and "steps" in place for place in draft.changed):
            self._grant(self.step)
        if choice := visit.text("add_source"):
            self.text = editing.appended(self.text, ("data_sources",), {"connector_id": choice})
        if name := visit.text("add_input"):
            self.text = changes.with_input(self.text, self.place, name, "string")[0]
        if choice := visit.text("add_step"):
            self.text, added = self.palette.add_step(self.text, self.place, choice)
            self._say_granted(added)
            self.step = str(len(editing.value_at(editing.data_of(self.text), (*self.place, "steps"))) - 1)
        if "adopt" in visit.form:
            own, self.text, self.step = self.text, text_sent(visit, "adopt"), ""
            with suppress(WeirkeepError):
                if "adopt_over" in visit.form:
                    merge = merged(text_sent(visit, "adopt_over"), self.text, own)
                    self.text, self.clashes = merge.text, merge.clashes
            self.notes.append("The change is in the draft. Test it, and save it.")

    def _act(self, verb: str, place: Place) -> None:
        is_step = place[:-1] == (*self.place, "steps")
        if verb == "open":
            self.panel, self.book, self.step, *_ = [*map(str, place), "", "", ""]
        elif verb == "remove":
            self._remove(place)
            self.step = "" if is_step else self.step
        elif verb in ("up", "down") and place and isinstance(at := place[-1], int):
            by = 1 if verb == "down" else -1
            self.text = editing.moved(self.text, place, by)
            self.step = (
                {str(at): str(at + by), str(at + by): str(at)}.get(self.step, self.step) if is_step else self.step
            )
        elif verb.startswith("add "):
            self.text = changes.with_blank(self.text, place, verb.removeprefix("add "))
            self._keep_local_time(place)
        elif verb == "grant":
            self._grant(self.step)
        elif verb == "copy":
            self.text = self.palette.with_own_copy(self.text, str(editing.data_of(self.text).get("playbook")))
        elif verb == "test":
            self.panel, self.execution = "test", ""
            self.execution = composer_trial.start(self.visit, self.text, self.of)
        elif verb == "forget" and self.of and place:
            credentials.remove_credential(*self.visit.caller, self.of, str(place[0]))
            self.notes.append("The credential is removed.")
        elif verb == "save":
            self._save()

    def _remove(self, place: Place) -> None:
        name = changes.name_at(editing.data_of(self.text), place)
        if name and place[:-1] in ((*self.place, "steps"), (*self.place, "inputs")):
            users = [each.name for each in self.palette.workflow(self.text, self.place).steps if name in each.uses]
            self.notes += [f"{name} is removed. Choose something in its place in {listed(users)}."] if users else []
        self.text = editing.without(self.text, place)
        if editing.value_at(editing.data_of(self.text), self.place) in ({"steps": []}, {}):
            self.text, self.book = editing.without(self.text, self.place), ""
        self.book = "" if place == self.place else self.book

    def _keep_local_time(self, place: Place) -> None:
        """Whoever chooses 09:00 means their own, unless the playbook has a zone."""
        has_zone = editing.value_at(editing.data_of(self.text), (*self.place, "timezone"))
        if place[-1:] in (("schedule",), ("active_hours",)) and not has_zone:
            zone = getattr(zone_of(*self.visit.caller, browser_zone(self.visit)), "key", None)
            self.text = editing.with_value(self.text, (*place, "timezone"), zone) if zone else self.text

    def _grant(self, step: str) -> None:
        for at, each in enumerate(self.palette.workflow(self.text, self.place).steps):
            if str(at) == step:
                self.text, added = changes.with_grants(self.text, each)
                self._say_granted(added)

    def _say_granted(self, added: list[str]) -> None:
        self.notes += [f"The agent is now granted {listed(added)}."] if added else []

    def _secrets(self) -> dict[str, str]:
        return {
            name.removeprefix("secret "): self.visit.text(name)
            for name in self.visit.form
            if name.startswith("secret ")
        }

    def _save(self) -> None:
        caller, before = self.visit.caller, self.agent and self.agent.agent
        try:
            if not before:
                self.agent = saving.create_agent(*caller, self.text)
            elif self.text != before.text:
                self.agent = saving.save_agent(*caller, before.id, self.text, based_on=self.based_on)
            else:
                check_draft(*caller, self.text, before.id).require_sound()
        except RefusedDocumentError:
            first = next((each for each in self._panels().remarks if not each.is_warning), None)
            if first and self.panel != "yaml":
                self.panel, self.book, self.step = first.panel, first.book, first.step
            raise InvalidInputError(
                "It was not saved.", "Mend what is marked. Nothing that you typed is lost."
            ) from None
        except ConflictError as error:
            if error.field == "handle" or not before:
                raise
            self._merge(before.id)
            fix = "Your draft now has their changes too. Look them over, and save again."
            raise ConflictError("It was not saved, since someone has saved this agent meanwhile.", fix) from None
        assert self.agent
        self.based_on, self.is_saved = self.agent.agent.revision, True
        self.notes.append(f"@{self.agent.mention} is saved, as version {self.based_on}.")
        for connector, secret in self._secrets().items():
            if secret:
                credentials.set_credential(*caller, self.agent.agent.id, connector, secret)
                self.notes.append(f"The credential for {connector} is stored.")

    def _merge(self, agent_id: str) -> None:
        self.agent = find_to_edit(*self.visit.caller, agent_id)
        theirs = self.agent.agent.text
        base = export_agent(*self.visit.caller, agent_id, self.based_on).yaml if self.based_on else None
        if base is not None:
            merge = merged(base, self.text, theirs)
            self.text, self.clashes = merge.text, merge.clashes
        self.theirs, self.based_on = lines_between(base or self.text, theirs), self.agent.agent.revision

    def _panels(self) -> Panels:
        checked, visit = check_draft(*self.visit.caller, self.text, self.of), self.visit
        palette, is_untouched = Palette(visit.project, checked.acting), not (self.text or visit.refusal)
        return Panels(self.text, checked, palette, self.place, visit.now, self.faults, is_untouched)

    def page(self) -> Response:
        visit, panels = self.visit, self._panels()
        self.panel = "yaml" if not panels.is_readable else self.panel if self.panel in PANELS else "profile"
        values: dict[str, Any] = {"sitting": self, "agent": self.agent, "panels": panels, "titles": PANELS}
        values |= {"control": control_name, "id_of": element_id, "label_of": label_of, "dotted": dotted}
        if self.panel == "workflow":
            found = panels.checked.profile.output_config.destinations
            values["flow"] = flow_of(panels.workflow, [str(each.get("type", "")) for each in found])
        elif self.panel == "sources":
            values["credentials"] = credential_states(visit.project, panels.checked.acting)
        elif self.panel == "test":
            values |= composer_trial.shown(visit, panels.checked, self.execution)
        response = visit.render("agents/composer.html", **values)
        if "hx-request" in visit.request.headers:
            # htmx shows no answer that has an error's status.
            response.status_code, response.headers["HX-Replace-Url"] = (
                HTTPStatus.OK,
                f"{self.address}?panel={self.panel}",
            )
        return response
