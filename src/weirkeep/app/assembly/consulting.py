"""With a model: it reads templates and proposes drafts. These tools are all that it has, and none stores or calls."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, Field, RootModel

from weirkeep.agents.assembly.drafts import Draft, rewritten
from weirkeep.agents.assembly.hiding import hosts_in, masked, unmasked, without_credentials
from weirkeep.agents.composing.editing import data_of
from weirkeep.agents.profiles.text import read_profile, text_of
from weirkeep.app.agents.listing import agent_schema
from weirkeep.app.assembly.briefing import INSTRUCTIONS
from weirkeep.app.assembly.offers import Kind, Recommendation
from weirkeep.app.assembly.vetting import Vetted, Vetter
from weirkeep.app.playbooks.listing import show_action
from weirkeep.app.tools import ListedTool
from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.definition.reading import parse_connector
from weirkeep.core.errors import NotFoundError, WeirkeepError, did_you_mean
from weirkeep.core.records import Json
from weirkeep.core.refs import Ref
from weirkeep.core.wording import one_line
from weirkeep.files.yaml_file import parse_document
from weirkeep.llm.client import open_client
from weirkeep.runtime.audit import Entry
from weirkeep.runtime.loop import Agent, run_agent
from weirkeep.runtime.reasoning import AuditedGateway
from weirkeep.runtime.roles import ActionLevel
from weirkeep.runtime.tools import Effect, Tool, ToolRegistry

_MOST_ROUNDS = 10
_Json = RootModel[Any]


class Answer(BaseModel):
    message: str = Field(min_length=1)
    recommended: list[str] = []


class Search(BaseModel):
    query: str = Field(description="The kind of data or work.")


class Reading(BaseModel):
    kind: Kind
    id: str


class Action(BaseModel):
    name: str


class Schema(BaseModel):
    of: Literal["agent", "connector"]


class Proposal(BaseModel):
    yaml: str = Field(description="The agent's whole YAML.")
    connectors: list[str] = Field([], max_length=10, description="The whole YAML of each new or changed connector.")


@dataclass
class Consultation:
    vetter: Vetter
    start: Draft
    # The model's last proposal.
    vetted: Vetted | None = None

    def ask(self, facts: Json, near: list[Recommendation], subject: Ref) -> Answer:
        """The audit log has each call."""
        project, settings = self.vetter.offers.project, self.vetter.offers.project.settings.model
        facts = {
            **facts,
            "draft": _shown(data_of(self.start.text)),
            "drafted_connectors": [_shown(_connector_data(each)) for each in self.start.connectors.values()],
            "near": _listed(near),
        }
        agent = Agent(INSTRUCTIONS, self._tools(), ActionLevel.PROPOSE_ONLY, Answer, _MOST_ROUNDS, prose="message")
        like = Entry(project.clock(), self.vetter.offers.actor.name, "", subject, "")
        with open_client(settings) as client:
            gateway = AuditedGateway(client, settings, project.store, project.clock, like)
            return run_agent(agent, json.dumps(facts, ensure_ascii=False), gateway)

    def _tools(self) -> ToolRegistry:
        offers = self.vetter.offers

        def search(asked: Search) -> _Json:
            return _Json(_listed(offers.near(asked.query, 10)))

        def action(asked: Action) -> ListedTool:
            return show_action(offers.project, offers.actor, asked.name)

        def schema(asked: Schema) -> _Json:
            is_agent = asked.of == "agent"
            return _Json(agent_schema(offers.project, offers.actor) if is_agent else Connector.model_json_schema())

        finding, read = "Finds the connectors' endpoints, skills and built-in agents that are nearest.", Effect.READ
        checking = "Checks a draft. If it has no problems, it is what the person will be shown."
        return ToolRegistry(
            [
                Tool("search_templates", finding, read, Search, _Json, search),
                Tool("read_template", "Gives one's YAML.", read, Reading, _Json, self._read),
                Tool("describe_action", "What a step's action takes and gives.", read, Action, ListedTool, action),
                Tool("read_schema", "All keys of an agent or a connector.", read, Schema, _Json, schema),
                Tool("propose", checking, Effect.PROPOSE, Proposal, _Json, self._propose),
            ]
        )

    def _read(self, asked: Reading) -> _Json:
        offers = self.vetter.offers
        names = {"agent": [*offers.agents], "skill": [*offers.skills], "connector": [*offers.connectors]}[asked.kind]
        if asked.id not in names:
            cause = f"There is no {asked.kind} '{one_line(asked.id, 64)}' among the templates."
            raise NotFoundError(cause, did_you_mean(asked.id[:64], names))
        if asked.kind == "connector":
            return _Json({"yaml": _shown(_connector_data(offers.connector_text(asked.id)))})
        data = offers.skills[asked.id][1] if asked.kind == "skill" else data_of(offers.agents[asked.id].text)
        return _Json({"yaml": _shown(data)})

    def _propose(self, proposal: Proposal) -> _Json:
        try:
            self.vetted = vetted = self.vetter.vet(self._draft_of(proposal))
        except WeirkeepError as error:
            self.vetted = vetted = Vetted(proposal.yaml, problems=[str(error)])
        warnings = map(str, vetted.checked.warnings) if vetted.checked else ()
        said = {"problems": vetted.problems, "warnings": warnings}
        return _Json({key: list(map(without_credentials, each)) for key, each in said.items()})

    def _draft_of(self, proposal: Proposal) -> Draft:
        """The model saw no comments and no secrets, so its values are written into the texts that have them."""
        offers, start = self.vetter.offers, self.start
        given = {parse_connector(each, "The connector").id: each for each in proposal.connectors}
        known = {name: offers.connector_text(name) for name in given if name in offers.connectors} | start.connectors
        old = {name: _connector_data(known.get(name, "")) for name in given}
        new = {name: _connector_data(text) for name, text in given.items()}
        before, after = data_of(start.text), data_of(proposal.yaml)
        # A hidden value is not put back beside a new address, to which it could then be sent.
        moved = {name for name in given if hosts_in(new[name]) - hosts_in(old[name])}
        if not (moved or hosts_in(after) - hosts_in(before)):
            after = unmasked(after, before)
        draft = Draft(rewritten(start.text, before, after) if before else proposal.yaml)
        bound = read_profile(draft.text, "The agent", "draft").profile
        draft.connectors = {name: text for name, text in start.connectors.items() if bound.source(name)}
        for name, text in given.items():
            data = new[name] if name in moved else unmasked(new[name], old[name])
            draft.connectors[name] = rewritten(known[name], old[name], data) if name in known else text
        return draft


def _connector_data(text: str) -> Any:
    return parse_document(text, "The connector", Connector).data


def _shown(data: Json) -> str:
    return text_of(masked(data)) if data else ""


def _listed(found: list[Recommendation]) -> list[Json]:
    return [{"key": e.key, **e.model_dump(), "description": without_credentials(e.description)} for e in found]
