"""Makes a workspace a connection like any warehouse, and watches its tables."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from weirkeep.agents.outputs.table_options import OWN_TABLES
from weirkeep.app import connections, enrolment
from weirkeep.app.outputs.places import workspace_address
from weirkeep.app.outputs.workspace import describe_workspace
from weirkeep.app.project import Project
from weirkeep.catalog.patterns import Scope
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import NotFoundError
from weirkeep.core.names import unused_name
from weirkeep.core.owners import PROJECT, folder_name


class Watched(BaseModel):
    connection: str
    enrolled: list[dict[str, str]]
    warnings: list[str]


def monitor_workspace(
    project: Project, actor: Actor, owner: str | None = None, fields: Mapping[str, Any] | None = None
) -> Watched:
    """Repeating it adds the tables that have come since. `fields` are those of `enrolment.enroll`."""
    require(actor, Access.ADMINISTRATOR, "monitor a workspace")
    workspace = describe_workspace(project, actor, owner)
    if not workspace.tables:
        raise NotFoundError("The workspace has no tables yet.", "Run a playbook that saves one.")
    address = workspace_address(project, workspace.owner)
    name = "workspace" if workspace.owner == PROJECT else f"workspace-{folder_name(workspace.owner)[-30:]}"
    known = project.connections()
    same = next((each for each in known if each.address(project.vault) == address), None)
    # A removed namesake's connection keeps its name.
    name = unused_name(name, [each.name for each in known])
    name, scope = (same.name, same.scope) if same else (name, Scope(exclude=(f"{OWN_TABLES}*",)))
    zone, minutes = (same.timezone, same.scan_minutes) if same else (None, None)
    connections.connect(project, actor, name, address, scope, timezone=zone, scan_minutes=minutes, use_model=False)
    done = enrolment.enroll(project, actor, name, ["*"], fields or {})
    enrolled = [monitor.name.to_json() for monitor in done.monitors]
    return Watched(connection=name, enrolled=enrolled, warnings=list(done.warnings))
