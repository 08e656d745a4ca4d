"""The web's tools as actions."""

from dataclasses import replace
from typing import Any, NoReturn

from weirkeep.agents.executions.exposure import Exposure
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.sources import confines_of
from weirkeep.app.connectors.web_tools import web_tools
from weirkeep.runtime.tools import Tool


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    if step.exposure is not Exposure.CONFINED:
        return web_tools(step.project)
    confines = confines_of(step)

    def refuse(_: object) -> NoReturn:
        raise confines.refusal("search_web")

    return [replace(t, run=refuse) if t.name == "search_web" else t for t in web_tools(step.project, confines.admit)]
