"""All that the Assembly Agent may know of: what its user could bind or copy. No user's agent is among it."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel

from weirkeep.agents.profiles.stored import Agent
from weirkeep.app.agents.directory import Visible, visible_agents
from weirkeep.app.agents.searching import nearest
from weirkeep.app.agents.skills import playbooks_on_offer
from weirkeep.app.agents.sources import connectors_on_offer
from weirkeep.app.connectors.editing import list_templates
from weirkeep.app.project import Project
from weirkeep.connectors.library import Loaded
from weirkeep.core import limits
from weirkeep.core.actors import Actor, may_read_rows
from weirkeep.core.errors import NotFoundError, did_you_mean
from weirkeep.core.owners import person_of
from weirkeep.core.wording import one_line
from weirkeep.files.text import read_text

Kind = Literal["agent", "skill", "connector"]
# How much of a request a template has to cover, and how like it it has to be, to be near it.
_NEAR = 0.3


class Recommendation(BaseModel):
    kind: Kind
    id: str
    endpoint: str | None = None
    description: str
    origin: Literal["yours", "project", "built_in"]
    needs_credential: bool = False
    writes: bool = False

    @property
    def title(self) -> str:
        return f"@{self.id}" if self.kind == "agent" else ": ".join(filter(None, (self.id, self.endpoint)))

    @property
    def key(self) -> str:
        return " ".join(filter(None, (self.kind, self.id, self.endpoint)))


@dataclass
class Offers:
    project: Project
    actor: Actor

    @cached_property
    def connectors(self) -> dict[str, Loaded]:
        usable = connectors_on_offer(self.project, self.actor).usable
        return {
            each.id: each
            for each in usable
            if not (database := each.connector.connection.database) or may_read_rows(self.actor, database)
        }

    @cached_property
    def skills(self) -> dict[str, tuple[str, dict[str, Any]]]:
        """Each with its layer."""
        offered = reversed(playbooks_on_offer(self.project, person_of(self.actor)))
        return {
            each.id: (layer, each.document.data)
            for layer, each in offered
            if each.document and isinstance(each.document.data, dict)
        }

    @cached_property
    def agents(self) -> dict[str, Agent]:
        return {each.agent.handle: each.agent for each in self._known if each.agent.kept == "built_in"}

    @cached_property
    def _known(self) -> list[Visible]:
        return [each for each in visible_agents(self.project, self.actor) if each.may_use or each.is_own]

    def free_handle(self, name: str) -> str:
        taken = {each.agent.handle for each in self._known}
        stem = "-".join(re.findall("[a-z0-9]+", name.lower()))[:40].strip("-") or "agent"
        handles = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 3)))
        return next(each for each in handles if each not in taken)

    def has_handle(self, handle: str, besides: str | None) -> bool:
        owner = next((each.agent.owner for each in self._known if each.agent.id == besides), person_of(self.actor))
        others = (each.agent for each in self._known if each.agent.id != besides)
        return any((each.owner, each.handle) == (owner, handle) for each in others)

    def is_own(self, name: str) -> bool:
        found = self.connectors.get(name)
        return bool(found and found.stored and found.stored.owner == self.actor.name and not found.file)

    def connector_text(self, name: str) -> str:
        if (found := self.connectors[name]).stored:
            return found.stored.text or ""
        if found.file:
            return read_text(str(found.file), most_bytes=limits.YAML_BYTES)
        return next(each.yaml for each in list_templates(self.project, self.actor) if each.id == name)

    @cached_property
    def templates(self) -> list[tuple[Recommendation, str]]:
        """Each with the text by which it is found."""
        found = []
        for name, agent in self.agents.items():
            each = Recommendation(kind="agent", id=name, description=agent.profile.description, origin="built_in")
            found.append((each, f"{agent.profile.name} {each.description}"))
        for name, (layer, data) in self.skills.items():
            about, origin = str(data.get("description") or ""), "yours" if layer == "user" else layer
            each = Recommendation.model_validate({"kind": "skill", "id": name, "description": about, "origin": origin})
            found.append((each, f"{data.get('name') or ''} {about}"))
        for name, loaded in self.connectors.items():
            connector = loaded.connector
            for key, endpoint in connector.endpoints.items():
                each = Recommendation(
                    kind="connector",
                    id=name,
                    endpoint=key,
                    description=endpoint.description or connector.description,
                    origin="yours" if self.is_own(name) else "project" if loaded.file or loaded.stored else "built_in",
                    needs_credential=connector.connection.needs_secret,
                    writes=connector.writes(endpoint),
                )
                fields = " ".join(endpoint.field_names).replace("_", " ")
                found.append((each, f"{connector.name} {connector.description} {endpoint.description} {fields}"))
        return found

    def template(self, key: str) -> Recommendation:
        keyed = {each.key: each for each, _ in self.templates}
        if key not in keyed:
            raise NotFoundError(f"There is no template '{one_line(key, 100)}'.", did_you_mean(key[:100], keyed))
        return keyed[key]

    def near(self, subject: str, most: int = 5) -> list[Recommendation]:
        named = {f"{each.id} {each.endpoint or each.kind}": (each, text) for each, text in self.templates}
        texts = {name: text for name, (_, text) in named.items()}
        return [named[name][0] for name in nearest(self.project, subject, texts, most, _NEAR)] if subject else []
