"""What the checker needs to know of a project's actions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from pydantic import BaseModel

from weirkeep.agents.playbooks.plan import Plan

MODEL_ACTIONS = ("llm_analyze", "synthesize_report", "research_with_tools")


@dataclass(frozen=True)
class Contract:
    # Its own name, where the step used another.
    action: str
    takes: type[BaseModel]
    returns: type[BaseModel]
    writes: bool
    # Inputs that the name implies, as a connector's tool implies its connector and endpoint.
    implied: Mapping[str, Any] = field(default_factory=dict)
    called: Plan | None = None


class Catalogue(Protocol):
    def contract(self, action: str, arguments: Mapping[str, Any]) -> Contract:
        """Raises a `WeirkeepError`, whose `field` is the input at fault if it is not the action."""
