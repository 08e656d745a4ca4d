"""What is private, and where a step may still go with the words of a model that has read such data."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from weirkeep.agents.executions.exposure import Exposure
from weirkeep.app.actions.catalog import FAMILY_OF
from weirkeep.app.actions.context import StepContext
from weirkeep.app.connectors.library import WEB_TOOLS
from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.definition.endpoint import Endpoint
from weirkeep.core.errors import ForbiddenError
from weirkeep.core.wording import listed
from weirkeep.http import urls

# They give only what follows from their arguments, or say for themselves what more they have read.
_OPEN_FAMILIES = ("browsing", "transforming", "analysing", "thinking", "fetching", "steering")
_OPEN_ACTIONS = ("detect_new_data", "extract_entities", "cross_reference")
_HOST_IS_A_PARAMETER = re.compile(r"https?://[^/]*\{|\{base_url\}[^/?]|\{(?!base_url\})")


def is_private_action(name: str) -> bool:
    """All is, but the web."""
    return FAMILY_OF.get(name) not in _OPEN_FAMILIES and name not in _OPEN_ACTIONS


def is_private_endpoint(connector: Connector, endpoint: Endpoint) -> bool:
    """All is, but what it fetches from the web without a credential."""
    if connector.type in ("existing_tool", "database"):
        return endpoint.tool not in WEB_TOOLS
    return connector.connection.needs_secret or not (connector.connection.base_url or endpoint.url_template)


def goes_anywhere(endpoint: Endpoint) -> bool:
    return endpoint.tool in WEB_TOOLS or bool(_HOST_IS_A_PARAMETER.match(endpoint.url_template or ""))


def exposure_after(step: StepContext, action: str, output: Any) -> Exposure:
    has_read = is_private_action(action) or (isinstance(output, dict) and output.get("read_private_data") is True)
    found = max(step.exposure, Exposure.PRIVATE if has_read else Exposure.PUBLIC)
    # `ask` has a way of its own to the model.
    has_thought = step.has_asked_a_model or (action == "ask" and step.project.settings.model.name)
    return Exposure.CONFINED if found and has_thought else found


class Confines:
    """The hosts of these endpoints, and no others."""

    def __init__(self, endpoints: Callable[[], Iterable[tuple[Connector, Endpoint]]]) -> None:
        self._endpoints = endpoints

    def admit(self, url: str) -> None:
        if not urls.is_among(urls.parsed(url), self.origins()):
            raise self.refusal(urls.origin(url))

    def refusal(self, subject: str) -> ForbiddenError:
        fix = f"It can still reach {listed(sorted(origins))}." if (origins := self.origins()) else ""
        return ForbiddenError(f"The model has read private data, so {subject} is out of its reach.", fix)

    def origins(self) -> set[str]:
        return {urls.origin(address) for each in self._endpoints() if (address := _address(*each))}


def _address(connector: Connector, endpoint: Endpoint) -> str | None:
    template = endpoint.url_template or "{base_url}"
    if template.startswith("{base_url}"):
        return connector.connection.base_url
    return None if _HOST_IS_A_PARAMETER.match(template) else "/".join(template.split("/")[:3])
