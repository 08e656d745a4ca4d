"""What the composer shows of a draft: its panels, their forms, and the problems, each at its field."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from typing import Any, NamedTuple
from zoneinfo import available_timezones

from weirkeep.agents.composing.changes import with_grants
from weirkeep.agents.composing.editing import data_of, value_at
from weirkeep.agents.composing.entries import longhand
from weirkeep.agents.composing.forms import Field, Forms, mark
from weirkeep.agents.composing.wording import USUAL_TIMES, label_of
from weirkeep.agents.composing.workflow import Workflow, step_form
from weirkeep.agents.outputs.destinations import Destination
from weirkeep.agents.playbooks.checking import sound_parts
from weirkeep.agents.playbooks.inputs import Input
from weirkeep.agents.playbooks.written import Playbook
from weirkeep.agents.profiles.grants import PACKS
from weirkeep.agents.profiles.profile import DataSource, Profile
from weirkeep.app.agents.checking import Checked, Remark, remarks_of
from weirkeep.app.agents.composing import Palette, next_runs
from weirkeep.connectors.definition.connector import Connector
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.hashing import hash_of_text
from weirkeep.files.shape import Place

PANELS = {
    "profile": "Profile",
    "sources": "Data Sources",
    "workflow": "Workflow Composer",
    "outputs": "Output Destinations",
    "starts": "Schedule",
    "test": "Test",
    "sharing": "Sharing",
    "yaml": "YAML",
}
_OF_PROFILE = (
    *("name", "handle", "icon", "description", "system_prompt_additions", "triggers", "tool_packs", "skills"),
    *("knowledge_config", "journal_config", "model_preference", "max_research_rounds"),
)
_STARTS = ("schedule", "monitor_config", "on_incident", "timezone", "run_context", "approval_policy")
_OUTPUTS = ("output", "output_config")
_OF_BOOK = ("id", "name", "description", "triggers", "execution_mode")
_PANEL_OF = {"data_sources": "sources", "output_config": "outputs", "team_config": "sharing"}
_DESTINATIONS = {"destinations": list[Destination], "condition": str, "save_to": list[str]}


class Source(NamedTuple):
    form: Field
    connector: Connector | None


class Located(NamedTuple):
    remark: Remark
    is_warning: bool
    panel: str
    book: str
    step: str


@dataclass
class Panels:
    text: str
    checked: Checked
    palette: Palette
    book: Place
    now: datetime
    # Those of the last action, such as a handle that is taken.
    more: Sequence[Remark] = ()
    is_quiet: bool = False
    data: dict[str, Any] = field(default_factory=dict)
    is_readable: bool = True

    def __post_init__(self) -> None:
        try:
            self.data = data_of(self.text)
        except WeirkeepError:
            self.is_readable = False

    @cached_property
    def remarks(self) -> list[Located]:
        problems = [] if self.is_quiet else [*self.more, *remarks_of(self.checked.problems)]
        said = [*((each, False) for each in problems), *((each, True) for each in remarks_of(self.checked.warnings))]
        return [Located(each, is_warning, *self._where(each)) for each, is_warning in said]

    def _where(self, remark: Remark) -> tuple[str, str, str]:
        place = remark.place or (["handle"] if "'handle'" in remark.message else [""])
        if place[0] not in ("playbook", "playbooks") or not self.is_readable:
            other = "profile" if place[0] in _OF_PROFILE else _PANEL_OF.get(str(place[0]), "yaml")
            return other if self.is_readable else "yaml", "", ""
        book, within = ("", place[1:]) if place[0] == "playbook" else ("".join(map(str, place[1:2])), place[2:])
        key, at, *_ = [*within, "", ""]
        if key in ("", "steps", "inputs", *_OF_BOOK):
            return "workflow", book, str(at) if key == "steps" else ""
        return "starts" if key in _STARTS else "outputs" if key in _OUTPUTS else "yaml", book, ""

    def _marked(self, form: Field) -> Field:
        for each in self.remarks:
            if not each.is_warning:
                mark(form, tuple(each.remark.place), f"{each.remark.message} {each.remark.fix}".strip())
        return form

    @property
    def written(self) -> Any:
        return value_at(self.data, self.book)

    @property
    def books(self) -> list[tuple[str, str]]:
        further = self.data.get("playbooks")
        names = (
            [value_at(each, ("name",)) or value_at(each, ("id",)) for each in further]
            if isinstance(further, list)
            else []
        )
        return [("", "Main playbook"), *((str(at), str(name or f"Playbook {at + 2}")) for at, name in enumerate(names))]

    @cached_property
    def workflow(self) -> Workflow:
        return self.palette.workflow(self.text, self.book)

    def profile(self) -> Field:
        own = [(each.id, each.id) for each in self.checked.skills if each.layer == "agent"]
        choices = {"tool_packs": [(name, label_of(name)) for name in PACKS], "skill_id": own + self.palette.skills}
        fields = Forms(choices).fields(Profile, (), self.data, _OF_PROFILE)
        fields[_OF_PROFILE.index("description")].control = "textarea"
        return self._marked(Field((), "", children=fields))

    def sources(self) -> list[Source]:
        found, written = [], self.data.get("data_sources")
        for at, each in enumerate(written if isinstance(written, list) else []):
            value = longhand(place := ("data_sources", at), each)
            name = str(value_at(value, ("connector_id",)))
            forms = Forms({"allowed_endpoints": self.palette.endpoints(name)})
            form = Field(
                place, name, children=forms.fields(DataSource, place, value, ("permissions", "config_overrides"))
            )
            form.children[:1] = form.children[0].children
            if (allowed := form.child("allowed_endpoints")) and allowed.value is None:
                allowed.value = [key for key, _ in allowed.choices]
            found.append(Source(self._marked(form), self.palette.connectors.get(name)))
        return found

    def skill(self) -> Field:
        forms = Forms({"playbook": self.palette.skills}, {"playbook": str})
        return self._marked(forms.fields(Profile, (), self.data, ("playbook",))[0])

    def inputs(self) -> Field:
        place, written = (*self.book, "inputs"), value_at(self.written, ("inputs",))
        form = Field(place, "Inputs")
        entries = (
            written.items() if isinstance(written, dict) else enumerate(written if isinstance(written, list) else [])
        )
        for key, each in entries:
            value = longhand((*place, key), each)
            keys = ["name"] * isinstance(key, int) + ["type", "default", "description", "required", "enum"]
            is_text = value_at(value, ("type",)) in (None, "string")
            fields = Forms(types={"default": str, "enum": list[str]} if is_text else {}).fields(
                Input, (*place, key), value, keys
            )
            label = key if isinstance(key, str) else str(value_at(value, ("name",)) or "Input")
            form.children.append(Field((*place, key), label, children=fields, is_removable=True))
        return self._marked(form)

    def step(self, at: int) -> Field:
        return self._marked(step_form(self.workflow, at, self.palette.choices_for(self.workflow.steps[at])))

    def lacks_grant(self, at: int) -> bool:
        return bool(with_grants(self.text, self.workflow.steps[at])[1])

    def settings(self) -> Field:
        form = Field(self.book, "", children=Forms().fields(Playbook, self.book, self.written, _OF_BOOK))
        for each in form.children:
            self._marked(each)
        return form

    def outputs(self) -> Field:
        offers = self.workflow.offers(len(self.workflow.steps))
        forms = Forms(types=_DESTINATIONS, offers=offers)
        [form] = forms.fields(Profile, (), self.data, ("output_config",))
        for key in _OUTPUTS:
            if value_at(self.written, (key,)) is not None:
                form.children += forms.fields(Playbook, self.book, self.written, (key,))
                self._marked(form.children[-1]).label = "The playbook's own output"
        return self._marked(form)

    def starts(self) -> Field:
        forms = Forms(types={"interval": str}, suggestions={"timezone": _zones()})
        form = Field(self.book, "", children=forms.fields(Playbook, self.book, self.written, _STARTS))
        for each in form.children:
            if given := each.child("inputs"):
                self._ask_inputs(given)
            self._marked(each)
        if cron := form.children[0].child("cron"):
            cron.picks, cron.hint = (
                USUAL_TIMES,
                "A time of your own is minute, hour, day, month and weekday: 30 7 * * 1",
            )
        return form

    def _ask_inputs(self, given: Field) -> None:
        """What starts by itself cannot ask, so each input of the playbook has a field."""
        for name in self.workflow.inputs:
            if given.control == "mapping" and name != "incident" and not given.child(name):
                given.children.append(Field((*given.place, name), name, control="text", reading="any"))
        given.is_folded = not given.children

    def next_runs(self) -> list[datetime]:
        return next_runs(sound_parts(self.written)[0], self.now)

    def sharing(self) -> Field:
        teams = [(each, each) for each in sorted(self.checked.acting.actor.teams)]
        return self._marked(Forms({"shared_with_teams": teams}).fields(Profile, (), self.data, ("team_config",))[0])


def element_id(name: str) -> str:
    """The same from one answer to the next, so that the focus stays where it was."""
    return "c" + hash_of_text(name, 10)


@cache
def _zones() -> list[str]:
    return ["UTC", *sorted(each for each in available_timezones() if "/" in each and not each.startswith("Etc"))]
