"""Every draft passes here before it is shown, whoever wrote it. Nothing is stored, and no source is called."""

from dataclasses import dataclass, field
from itertools import count
from typing import Any

from weirkeep.agents.assembly.drafts import Draft, retargeted, self_approving
from weirkeep.agents.assembly.hiding import HIDDEN
from weirkeep.agents.composing.editing import data_of, value_at, with_value, without
from weirkeep.agents.profiles.text import read_profile, with_keys
from weirkeep.app.agents.checking import Checked, check_draft
from weirkeep.app.assembly.offers import Offers
from weirkeep.app.connectors.editing import check_connector
from weirkeep.app.connectors.library import written_library
from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.definition.reading import parse_connector
from weirkeep.connectors.library import Loaded, tool_name
from weirkeep.core.errors import ForbiddenError, InvalidInputError, WeirkeepError


@dataclass
class DraftedConnector:
    text: str
    connector: Connector
    # What it is a copy of.
    original: str | None = None


@dataclass
class Vetted:
    text: str
    connectors: dict[str, DraftedConnector] = field(default_factory=dict)
    checked: Checked | None = None
    problems: list[str] = field(default_factory=list)

    @property
    def draft(self) -> Draft:
        return Draft(self.text, {name: each.text for name, each in self.connectors.items()})


@dataclass
class Vetter:
    offers: Offers
    # The person's own draft, and the id of the agent that it is of.
    before: str
    of: str | None

    def vet(self, draft: Draft) -> Vetted:
        vetted = Vetted(draft.text)
        if any(HIDDEN in text for text in (draft.text, *draft.connectors.values())):
            vetted.problems.append(f"A hidden value ({HIDDEN}) can stay, but cannot move or go to a new address.")
        try:
            for text in draft.connectors.values():
                self._add_connector(vetted, text)
            self._check_agent(vetted)
        except WeirkeepError as error:
            vetted.problems.append(str(error))
        return vetted

    def check(self, text: str, connectors: list[Connector]) -> Checked:
        unsaved = [Loaded(each) for each in connectors]
        return check_draft(self.offers.project, self.offers.actor, text, self.of, unsaved=unsaved)

    def _check_agent(self, vetted: Vetted) -> None:
        vetted.checked = checked = self.check(vetted.text, [each.connector for each in vetted.connectors.values()])
        vetted.problems += dict.fromkeys(map(str, checked.problems))
        now, earlier = checked.profile, read_profile(self.before, "The agent", "draft").profile
        if now.team_config != earlier.team_config:
            vetted.problems.append("The Assembly Agent cannot change team_config. Sharing is for the agent's owner.")
        if self_approving(dict(now)) - self_approving(dict(earlier)):
            vetted.problems.append("The Assembly Agent cannot set auto_approve. Only a person can.")
        if self.offers.has_handle(now.handle, self.of):
            vetted.problems.append(f"There is already an agent @{now.handle}. Choose another handle.")
        for name in vetted.connectors:
            if not now.source(name):
                vetted.problems.append(
                    f"{name} is not among the agent's data_sources, so it cannot be drafted with it."
                )

    def _add_connector(self, vetted: Vetted, text: str) -> None:
        offers, drafted = self.offers, parse_connector(text, "The connector")
        source, is_own = offers.connectors.get(name := drafted.id), offers.is_own(name)
        if source and drafted == parse_connector(offers.connector_text(name), name):
            return
        signs_in_alike = source and drafted.connection == source.connector.connection
        if source and not is_own:
            text = without(text, ("connection", "auth", "env_var"))
        elif (auth := drafted.connection.auth) and auth.env_var and not signs_in_alike:
            raise ForbiddenError("A drafted connector cannot name an env_var.", "Its credential is entered later.")
        taken = {*offers.connectors, *(each.id for each in written_library(offers.project).entries)}
        if name in taken and not is_own:
            text = self._copy(vetted, text, drafted, taken)
        connector = check_connector(offers.project, offers.actor, text)
        if connector.id in vetted.connectors:
            raise InvalidInputError(f"The connector {connector.id} is drafted twice.", "Keep one.")
        vetted.connectors[connector.id] = DraftedConnector(text, connector, name if source and not is_own else None)

    def _copy(self, vetted: Vetted, text: str, drafted: Connector, taken: set[str]) -> str:
        """What is not the person's own stays as it is, and the agent is pointed at their copy."""
        names = (f"{drafted.id[:48]}-copy{f'-{number}' * (number > 1)}" for number in count(1))
        text = with_value(text, ("id",), name := next(each for each in names if each not in taken))
        for endpoint in drafted.endpoints:
            text = without(text, ("endpoints", endpoint, "tool_name"))
        copy = parse_connector(text, "The connector")
        tools = {tool_name(drafted, each): tool_name(copy, each) for each in drafted.endpoints}
        vetted.text = retargeted(with_own_playbook(self.offers, vetted.text), drafted.id, name, tools)
        return text


def with_own_playbook(offers: Offers, text: str) -> str:
    """A skill that the agent only names is written out in it, so that it can be changed there."""
    name = value_at(data_of(text), ("playbook",))
    if not isinstance(name, str) or name not in offers.skills:
        return text
    return with_keys(text, {"playbook": copy_of_skill(offers, name)})


def copy_of_skill(offers: Offers, name: str) -> dict[str, Any]:
    return {"id": name} | {key: value for key, value in offers.skills[name][1].items() if key != "approval_policy"}
