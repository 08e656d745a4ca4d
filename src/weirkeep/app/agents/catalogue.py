"""The contracts of the actions that an agent was granted. Any other is refused, with the way to grant it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from weirkeep.agents.playbooks.contracts import Contract
from weirkeep.agents.playbooks.expanding import references_in
from weirkeep.agents.playbooks.plan import CALL_CONNECTOR
from weirkeep.agents.profiles.grants import GRANTED, require_action, require_endpoint
from weirkeep.agents.profiles.profile import Profile
from weirkeep.app.actions.catalog import ALIASES, FAMILY_OF
from weirkeep.app.playbooks.contracts import ProjectCatalogue
from weirkeep.core.errors import ForbiddenError


@dataclass
class AgentCatalogue(ProjectCatalogue):
    profile: Profile

    def contract(self, action: str, arguments: Mapping[str, Any]) -> Contract:
        if action in self._endpoints and self.profile.source(self._endpoints[action][0]):
            # Its own tool comes before a built-in one of that name.
            implied = dict(zip(("connector", "endpoint"), self._endpoints[action], strict=True))
            return replace(self._granted(CALL_CONNECTOR, {**arguments, **implied}), implied=implied)
        return self._granted(ALIASES.get(action, action), arguments)

    def _granted(self, action: str, arguments: Mapping[str, Any]) -> Contract:
        if action in FAMILY_OF:
            require_action(self.profile, action)
        found = super().contract(action, arguments)
        connector, endpoint = (_written_out(arguments.get(key)) for key in ("connector", "endpoint"))
        if action in (CALL_CONNECTOR, "detect_new_data") and connector:
            require_endpoint(self.profile, connector, endpoint)
            if endpoint and (tool := self.connectors.get(connector).connector.endpoint(endpoint).tool):
                require_action(self.profile, tool, "endpoint")
        return found

    def _check_allow_list(self, given: Any) -> None:
        try:
            super()._check_allow_list(
                [each for each in (given if isinstance(given, list) else [given]) if each != GRANTED]
            )
        except ForbiddenError as error:
            error.field = "tools"
            raise


def _written_out(value: Any) -> str | None:
    return value if isinstance(value, str) and not references_in(value) else None
