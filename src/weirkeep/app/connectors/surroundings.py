"""What a call may reach in this project: addresses, files, connections and built-in tools."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from weirkeep.app.connectors.library import BUILT_IN_TOOLS, MONITORING_TOOLS, WEB_TOOLS
from weirkeep.app.project import Project
from weirkeep.connectors.errors import CallError, Fault
from weirkeep.core.actors import Actor, require_rows
from weirkeep.core.errors import ForbiddenError, NotFoundError, UnavailableError, WeirkeepError, did_you_mean
from weirkeep.core.records import Json
from weirkeep.core.wording import listed
from weirkeep.http.reach import Reach
from weirkeep.runtime.alerts.channels.variables import expanded
from weirkeep.runtime.roles import ActionLevel
from weirkeep.runtime.tools import Tool, ToolRegistry

if TYPE_CHECKING:
    from weirkeep.warehouse.base import Warehouse


def reach_of(project: Project) -> Reach:
    network = project.settings.network
    return Reach(network.allow, expanded(network.proxy, project.environ) if network.proxy else None)


@dataclass(frozen=True)
class ProjectSurroundings:
    project: Project
    actor: Actor
    # Whether the definition's author could read any file anyway.
    is_trusted: bool

    def file(self, path: str) -> Path:
        """With links followed, so that one cannot lead out of a shared folder."""
        found = self._real(path)
        own = (".weirkeep", self.project.state_folder, self.project.storage_folder)
        if any(found.is_relative_to(self._real(str(folder))) for folder in own):
            raise ForbiddenError(f"{path} is part of Weirkeep's own state.", "Name another file.")
        shared = map(self._real, self.project.settings.network.shared_folders)
        if not self.is_trusted and not any(map(found.is_relative_to, shared)):
            fix = "An administrator can add its folder to network.shared_folders in weirkeep.yaml."
            raise ForbiddenError(f"{path} is not in a shared folder.", fix)
        return found

    def warehouse(self, connection: str) -> "Warehouse":
        require_rows(self.actor, connection)
        return self.project.warehouse(self.project.connection(connection))

    def call_tool(self, name: str, arguments: Json) -> Json:
        """A built-in one, so that no connector can call itself."""
        if name not in BUILT_IN_TOOLS:
            fix = did_you_mean(name, BUILT_IN_TOOLS, f"They are {listed([*BUILT_IN_TOOLS], 20)}.")
            raise NotFoundError(f"There is no built-in tool named '{name}'.", fix)
        if name in WEB_TOOLS:
            from weirkeep.app.connectors.web_tools import web_tools

            return _answer(web_tools(self.project), name, arguments)
        if name in MONITORING_TOOLS:
            from weirkeep.app.actions.watching import monitoring_tools

            return _answer(monitoring_tools(self.project, self.actor, refresh=False), name, arguments)
        from weirkeep.app.semantic.tools import semantic_tools

        try:
            return _answer(semantic_tools(self.project, self.actor), name, arguments)
        except ForbiddenError:
            raise
        except WeirkeepError as error:
            # A database's error may quote a row, and a cause is stored where viewers read it.
            fault = Fault.UNREACHABLE if isinstance(error, UnavailableError) else Fault.REQUEST_REFUSED
            raise CallError(fault, f"The tool {name} failed.", error.fix, said=error.cause) from None

    def _real(self, path: str) -> Path:
        return Path(os.path.realpath(self.project.root / path.replace("\0", "")))


def _answer(tools: list[Tool[Any, Any]], name: str, arguments: Json) -> Json:
    return ToolRegistry(tools).call(name, arguments, ActionLevel.READ_ONLY).model_dump(mode="json")
