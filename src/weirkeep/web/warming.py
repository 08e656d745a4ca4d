"""Prepares at a server's start what its first caller would otherwise wait for."""

from contextlib import suppress
from importlib import import_module

from fastapi.routing import iter_route_contexts

from weirkeep.app.agents.checking import check_draft
from weirkeep.app.agents.directory import usable_agents
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import WeirkeepError
from weirkeep.web.application import create_app
from weirkeep.web.site import Site

_NEEDED_TO_FETCH = ("weirkeep.app.actions.fetching", "weirkeep.connectors.kinds.rest")
_DRAFT = "handle: first\nplaybook: {steps: [{name: note, action: write_journal_entry, text: Ready}]}\n"


def warm_up(project: Project) -> None:
    """It runs and stores nothing. Whatever is wrong with the project is reported to whoever then asks for it."""
    for module in _NEEDED_TO_FETCH:
        import_module(module)
    list(iter_route_contexts(create_app(Site(project)).routes))
    with suppress(WeirkeepError):
        usable_agents(project, COMMAND_LINE)
        check_draft(project, COMMAND_LINE, _DRAFT)
