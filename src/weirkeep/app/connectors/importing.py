"""Drafts a connector from an OpenAPI document."""

from collections.abc import Sequence

from weirkeep.app.connectors.editing import write_connector
from weirkeep.app.connectors.surroundings import reach_of
from weirkeep.app.connectors.web_tools import failing_as
from weirkeep.app.project import Project
from weirkeep.connectors.kinds.documents import source_of
from weirkeep.connectors.openapi.draft import ConnectorDraft, draft_from_openapi
from weirkeep.connectors.statuses import refusal
from weirkeep.core import limits
from weirkeep.core.actors import Access, Actor, require
from weirkeep.files.text import stream_text
from weirkeep.http.client import Client
from weirkeep.http.messages import Limits, Request


def draft_connector(
    project: Project,
    actor: Actor,
    text: str,
    *,
    source: str = "The document",
    name: str | None = None,
    base_url: str | None = None,
    only: Sequence[str] = (),
) -> ConnectorDraft:
    """Stores nothing; `save_connector` takes its `yaml`. A `source` that is a URL is the base of relative servers."""
    require(actor, Access.EDITOR, "define connectors")
    may_read_variables = actor.access >= Access.ADMINISTRATOR
    return draft_from_openapi(text, source, name=name, base_url=base_url, only=only, with_variable=may_read_variables)


def fetch_document(project: Project, actor: Actor, url: str) -> tuple[str, str]:
    """Its text, and the address from which it came."""
    require(actor, Access.EDITOR, "define connectors")
    with failing_as("The document could not be fetched."), Client(reach_of(project)) as client:
        response = client.send(Request("GET", url), Limits(60, limits.OPENAPI_BYTES))
        if response.status >= 300:
            raise refusal(response)
        source = source_of(response)
        return "".join(stream_text(source)), source.name


def write_draft(project: Project, actor: Actor, draft: ConnectorDraft) -> ConnectorDraft:
    """Into `connectors/`, and never over a connector that is there."""
    return draft.model_copy(update={"file": write_connector(project, actor, draft.yaml, "The draft").file})
