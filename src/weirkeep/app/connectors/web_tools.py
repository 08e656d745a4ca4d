"""The built-in tools `search_web` and `fetch_page`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from weirkeep.app.connectors.surroundings import reach_of
from weirkeep.app.project import Project
from weirkeep.connectors.errors import CallError, fault_of
from weirkeep.connectors.web_pages import PageText, fetch_text
from weirkeep.connectors.web_search import Hits, Search, search
from weirkeep.core import limits
from weirkeep.core.errors import ForbiddenError, InvalidInputError, WeirkeepError
from weirkeep.http import urls
from weirkeep.http.client import Client
from weirkeep.http.messages import Limits
from weirkeep.runtime.alerts.channels.variables import expanded
from weirkeep.runtime.tools import Effect, Tool


class Fetch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: str = Field(max_length=8000)
    start: int = Field(0, ge=0, description="The character to start from, to read on after has_more")
    max_characters: int = Field(20_000, ge=1, le=1_000_000)


class Fetched(PageText):
    total_characters: int
    has_more: bool


def web_tools(project: Project, admit: Callable[[str], None] = lambda _: None) -> list[Tool[Any, Any]]:
    """`admit` is given the URL of each page and each redirect before it is fetched, and refuses by raising."""
    searching = "Search the web. Gives each result's title, URL and a snippet."
    fetching = "Fetch a web page, a PDF document or a text file, and give its text and links."
    return [
        Tool("search_web", searching, Effect.READ, Search, Hits, partial(_search_web, project)),
        Tool("fetch_page", fetching, Effect.READ, Fetch, Fetched, partial(_fetch_page, project, admit)),
    ]


def _search_web(project: Project, asked: Search) -> Hits:
    if not (instance := project.settings.network.searxng_url):
        raise InvalidInputError(
            "search_web has no search engine.", "Set network.searxng_url in weirkeep.yaml to a SearXNG instance."
        )
    with failing_as("search_web failed."):
        return search(expanded(instance, project.environ), asked)


def _fetch_page(project: Project, admit: Callable[[str], None], asked: Fetch) -> Fetched:
    within = Limits(most_bytes=min(limits.FETCHED_PAGE_BYTES, int(project.settings.network.max_response_mb * 1e6)))
    with failing_as("fetch_page failed."), Client(reach_of(project), lambda moved: admit(moved.target)) as client:
        url = urls.parsed(asked.url.strip()).copy_with(fragment=None, userinfo=b"")
        admit(str(url))
        page = fetch_text(client, str(url), within)
    end, total = asked.start + asked.max_characters, len(page.text)
    part = {"text": page.text[asked.start : end], "links": [] if asked.start else page.links}
    return Fetched(**dict(page) | part, total_characters=total, has_more=end < total)


@contextmanager
def failing_as(subject: str) -> Iterator[None]:
    """The client's errors speak of "it". Advice on a definition's keys is dropped, since there is none here."""
    try:
        yield
    except WeirkeepError as error:
        fix = "" if any(key in error.fix for key in ("extraction", "empty_statuses", "rate_limit")) else error.fix
        if isinstance(error, ForbiddenError):
            raise ForbiddenError(f"{subject} {error.cause}", fix) from None
        raise CallError(fault_of(error), f"{subject} {error.cause}", fix) from None
