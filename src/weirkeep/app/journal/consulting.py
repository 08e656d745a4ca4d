"""Asks an agent's model something beside its steps. It has no tools, and the caller can do without its answer."""

from typing import Any

from pydantic import BaseModel

from weirkeep.agents.profiles.stored import Agent
from weirkeep.app.project import Project
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.records import Json
from weirkeep.runtime.audit import Entry


def ask_aside(
    project: Project,
    agent: Agent,
    by: str,
    instructions: str,
    data: Any,
    shape: type[BaseModel],
    prose: str | None = None,
) -> Json | None:
    """None if there is no model, or it gives no valid answer. The audit log has each call."""
    if not project.settings.model.name:
        return None
    # The model's client takes longer to import than an answer by rules takes.
    from weirkeep.agents.thinking.answering import Task, Thinker
    from weirkeep.llm.client import open_client
    from weirkeep.runtime.reasoning import AuditedGateway

    profile, settings = agent.profile, project.settings.model
    settings = settings.model_copy(update={"name": profile.model_preference or settings.name})
    task = Task(f"{instructions}\n\n{profile.system_prompt_additions}".strip(), shape, prose)
    like = Entry(project.clock(), by, "", agent.ref, "")
    try:
        with open_client(settings) as client:
            gateway = AuditedGateway(client, settings, project.store, project.clock, like)
            return Thinker(gateway, settings.max_input_characters, lambda _: None).answer(task, data)
    except WeirkeepError:
        return None
