"""What the composer can offer to whoever edits an agent, and the changes that need to know it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from weirkeep.agents.composing.changes import GATE, with_grants, with_step
from weirkeep.agents.composing.editing import data_of, with_value
from weirkeep.agents.composing.forms import Choice
from weirkeep.agents.composing.wording import label_of
from weirkeep.agents.composing.workflow import Drafted, Workflow, workflow_of
from weirkeep.agents.playbooks.contracts import MODEL_ACTIONS, Contract
from weirkeep.agents.playbooks.plan import CALL_CONNECTOR, HAND_OVER, RUN_PLAYBOOK
from weirkeep.agents.playbooks.starts import Monitor
from weirkeep.agents.playbooks.written import Playbook
from weirkeep.agents.profiles.grants import ALWAYS, GRANTED, PACKS, TEAM_TOOLS
from weirkeep.app.actions.catalog import FAMILY_OF, action_named
from weirkeep.app.actions.context import StepContext
from weirkeep.app.agents.acting import Acting
from weirkeep.app.agents.directory import usable_agents
from weirkeep.app.agents.skills import playbooks_on_offer
from weirkeep.app.agents.sources import connectors_on_offer
from weirkeep.app.playbooks.library import Playbooks
from weirkeep.app.project import Project
from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.library import Library, tool_name
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import NotFoundError, WeirkeepError
from weirkeep.files.document import refusal
from weirkeep.files.shape import Place
from weirkeep.runtime.tools import Effect, Tool

_POLL = "detect_new_data"
_TIMES_SHOWN = 5


@dataclass
class Palette:
    """Also a `Catalogue`, but one that asks for no grant: a step has a form before it is allowed to run."""

    project: Project
    acting: Acting

    @cached_property
    def library(self) -> Library:
        return connectors_on_offer(self.project, self.acting.actor)

    @cached_property
    def connectors(self) -> dict[str, Connector]:
        return {each.id: each.connector for each in self.library.usable}

    @cached_property
    def playbooks(self) -> Playbooks:
        first = {each.id: each for _, each in reversed(playbooks_on_offer(self.project, self.acting.owner))}
        return Playbooks(self.project, list(reversed(first.values())), self.library)

    def tool(self, action: str) -> Tool[Any, Any]:
        return action_named(StepContext(self.project, COMMAND_LINE), action)

    def contract(self, action: str, arguments: Mapping[str, Any]) -> Contract:
        with suppress(WeirkeepError):
            return self.playbooks.catalogue(self.playbooks.get).contract(action, arguments)
        if action not in FAMILY_OF:
            raise NotFoundError(f"There is no action '{action[:64]}'.", "Choose one from the list.")
        tool = self.tool(action)
        return Contract(action, tool.takes, tool.returns, tool.effect is not Effect.READ)

    def workflow(self, text: str, place: Place) -> Workflow:
        return workflow_of(data_of(text), place, self)

    @property
    def skills(self) -> list[Choice]:
        return [(each.id, each.id) for each in self.playbooks.unchecked]

    def sources(self) -> list[Choice]:
        return [(name, each.name or name) for name, each in self.connectors.items()]

    def endpoints(self, connector: object) -> list[Choice]:
        found = self.connectors.get(str(connector))
        return (
            [(name, name + " (writes)" * found.writes(each)) for name, each in found.endpoints.items()] if found else []
        )

    def steps(self) -> list[tuple[str, list[Choice]]]:
        """In groups. A choice is an action, for a connector followed by its id and an endpoint."""

        def named(actions: Any) -> list[Choice]:
            return [(each, label_of(each)) for each in actions if each in FAMILY_OF]

        def calls(action: str, names: Any) -> list[Choice]:
            return [
                (f"{action} {name} {key}", f"{name}: {said}") for name in names for key, said in self.endpoints(name)
            ]

        bound = [each.connector_id for each in self.acting.profile.data_sources]
        polls = [(value, f"New in {label}") for value, label in calls(_POLL, bound) if not label.endswith("(writes)")]
        general = [each for each in FAMILY_OF if each in ALWAYS - {CALL_CONNECTOR, _POLL, *MODEL_ACTIONS}]
        groups = [
            ("Its data sources", calls(CALL_CONNECTOR, bound) + polls),
            ("Gates", [(GATE, "Ask for approval")]),
            ("Model steps", named(MODEL_ACTIONS)),
            ("Work on data", named(sorted(general, key=lambda each: each != "transform_data"))),
            *((label_of(name), named(pack.tools)) for name, pack in PACKS.items()),
            ("Teams", named(tool for tools in TEAM_TOOLS.values() for tool in tools)),
            ("Other connectors", calls(CALL_CONNECTOR, [each for each in self.connectors if each not in bound])),
        ]
        return [(title, choices) for title, choices in groups if choices]

    def choices_for(self, step: Drafted) -> dict[str, list[Choice]]:
        if step.action in (CALL_CONNECTOR, _POLL):
            return {"connector": self.sources(), "endpoint": self.endpoints(step.arguments.get("connector"))}
        if step.action == RUN_PLAYBOOK:
            return {"playbook": self.skills}
        if step.action == HAND_OVER:
            return {"agent": [(e.mention, f"@{e.mention}") for e in usable_agents(self.project, self.acting.actor)]}
        return {"tools": self._for_a_model()} if step.action == "research_with_tools" else {}

    def _for_a_model(self) -> list[Choice]:
        bound = [each for name, each in self.connectors.items() if self.acting.profile.source(name)]
        own = [tool_name(e, name) for e in bound for name, endpoint in e.endpoints.items() if not e.writes(endpoint)]
        packed = [name for pack in PACKS.values() for name in pack.tools if name in FAMILY_OF]
        reading = [name for name in packed if self.tool(name).effect is Effect.READ and "detect_" not in name]
        return [(GRANTED, "All that it was granted"), *((each, label_of(each)) for each in [*own, *reading])]

    def add_step(self, text: str, place: Place, choice: str) -> tuple[str, list[str]]:
        """Gives the text, and the grants that were added for the step."""
        action, *names = choice.split(" ")
        text = with_step(text, place, self, action, dict(zip(("connector", "endpoint"), names, strict=False)))
        step = self.workflow(text, place).steps[-1]
        first = {"research_with_tools": {"tools": [GRANTED]}, "route_output": {"destinations": [{"type": "chat"}]}}
        for key, value in first.get(action, {}).items():  # type: ignore[attr-defined]
            text = with_value(text, (*step.place, key), value)
        return with_grants(text, step)

    def with_own_copy(self, text: str, skill: str) -> str:
        """The skill's steps in place of its id, so that they can be edited."""
        entry = self.playbooks.find(skill)
        if entry.document is None:
            raise refusal(list(entry.problems))
        return with_value(text, ("playbook",), entry.document.data)


def next_runs(written: Playbook, now: datetime) -> list[datetime]:
    """A monitor's polls count from now, since the first comes as soon as it is saved."""
    hours = written.monitor_config and written.monitor_config.active_hours
    zone = ZoneInfo(written.timezone or (hours and hours.timezone) or "UTC")
    if written.schedule:
        return written.schedule.next_times(now, zone, _TIMES_SHOWN)
    monitor = written.monitor_config or (Monitor() if written.run_context == "monitor" else None)
    return list(islice(_polls(monitor, now, zone), _TIMES_SHOWN)) if monitor else []


def _polls(monitor: Monitor, moment: datetime, zone: ZoneInfo) -> Iterator[datetime]:
    with suppress(OverflowError):
        while True:
            while monitor.active_hours and not monitor.active_hours.include(moment, zone):
                moment += timedelta(minutes=1)
            yield moment.astimezone(zone)
            moment += timedelta(minutes=monitor.interval)
