"""Stores an agent's own secret for one of its data sources. Nothing gives it back."""

from dataclasses import replace

from weirkeep.app.agents.acting import acting_as
from weirkeep.app.agents.directory import Visible, find_to_edit
from weirkeep.app.agents.sources import bound_connector
from weirkeep.app.connectors.credentials import checked_secret
from weirkeep.app.project import Project
from weirkeep.connectors.secrets import forget_secret, store_secret
from weirkeep.core.actors import Actor
from weirkeep.core.errors import NotFoundError


def set_credential(project: Project, actor: Actor, mention: str, connector: str, secret: str) -> Visible:
    """It holds for this agent alone, and only while the source names the same hosts."""
    found = find_to_edit(project, actor, mention)
    if found.agent.profile.source(connector) is None:
        cause = f"@{found.mention} has no data source '{connector[:64]}'."
        raise NotFoundError(cause, "Add it to its data_sources, and save.", field="connector")
    with project.store.read() as transaction:
        acting = acting_as(transaction, found.agent, actor)
    loaded = bound_connector(project, acting, connector)
    own = replace(loaded, binding=loaded.binding and replace(loaded.binding, has_own_credential=True))
    with project.store.write() as transaction:
        store_secret(transaction, project.vault, own, checked_secret(loaded, secret))
        project.audit(transaction, actor, "agent.credential_set", found.agent.ref, "Stored encrypted.")
    return found


def remove_credential(project: Project, actor: Actor, mention: str, connector: str) -> Visible:
    found = find_to_edit(project, actor, mention)
    with project.store.write() as transaction:
        if not forget_secret(transaction, connector, f"agent:{found.agent.id}"):
            raise NotFoundError(f"@{found.mention} has no credential for {connector[:64]}.", field="connector")
        project.audit(transaction, actor, "agent.credential_removed", found.agent.ref, "Removed.")
    return found
