"""The web's tools as actions."""

from typing import Any

from weirkeep.app.actions.context import StepContext
from weirkeep.app.connectors.web_tools import web_tools
from weirkeep.runtime.tools import Tool


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    return web_tools(step.project)
