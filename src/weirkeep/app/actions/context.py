"""What an action knows of the step that it serves."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from weirkeep.agents.executions.exposure import Exposure
from weirkeep.agents.values import Origin
from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.core.owners import PROJECT, TEAM, owner_of, person_of

if TYPE_CHECKING:
    from weirkeep.app.agents.acting import Acting


@dataclass(frozen=True)
class Earlier:
    """A step that has succeeded."""

    step: str
    action: str
    output_key: str
    output: Any
    origins: Sequence[Origin]


@dataclass
class StepContext:
    """Also made without an execution, to list and check the actions. Making tools from it must be cheap."""

    project: Project
    actor: Actor
    playbook: str = ""
    title: str = ""
    execution_id: str = ""
    step: str = ""
    # The same at every attempt at this step, or at this item of it, and never again. A write that has seen it is done.
    key: str = ""
    timezone: ZoneInfo = field(default_factory=lambda: ZoneInfo("UTC"))
    # An action that writes then changes nothing, says what it would do, and answers as if it had.
    dry_run: bool = False
    inputs: Mapping[str, Any] = field(default_factory=dict)
    # Of the data that this step was given.
    origins: Sequence[Origin] = ()
    earlier: Callable[[], Sequence[Earlier]] = list
    # Raises once the step is cancelled, out of time or taken over. Call it before each write and between long parts.
    checkpoint: Callable[[], None] = lambda: None
    # A detector's own JSON, as the last execution that succeeded left it.
    watermark: Any = None
    # A detector sets it. It is stored only when the whole execution succeeds.
    next_watermark: Any = None
    notes: list[str] = field(default_factory=list)
    # Read afresh for this step. `actor` is then the agent's, and `agent.invoker` is who asked.
    agent: "Acting | None" = None
    # Of what this step was given. An action that learns of worse raises it, and its output then has that.
    exposure: Exposure = Exposure.PUBLIC
    # The connectors that its playbook names, whose hosts stay in reach where it has no agent.
    connectors: Sequence[str] = ()
    has_asked_a_model: bool = False

    @property
    def owner(self) -> str:
        return owner_of(self.actor)

    @property
    def namespaces(self) -> Sequence[str]:
        """Those of the graph that it reads unless it names one. A team's only for an invoker who is in it."""
        named = self.agent.profile.knowledge_config.graph_namespaces if self.agent else ()
        if self.agent and person_of(invoker := self.agent.invoker) != PROJECT:
            named = tuple(e for e in named if not e.startswith(TEAM) or e.removeprefix(TEAM) in invoker.teams)
        return named or [self.owner]

    @property
    def graph_reader(self) -> Actor:
        """An agent reads no other namespaces than those."""
        return replace(self.actor, only_owners=frozenset(self.namespaces)) if self.agent else self.actor

    def note(self, sentence: str) -> None:
        """For the execution's log: what was written, or would be, and anything that its reader should know."""
        self.notes.append(sentence)
