"""Asks Dagster's webserver, be it that of `weirkeep up` or a team's own."""

import json
from dataclasses import dataclass
from typing import Any

from weirkeep.core.errors import UnavailableError, WeirkeepError
from weirkeep.core.wording import one_line
from weirkeep.http.client import Client
from weirkeep.http.messages import Limits, Request
from weirkeep.http.reach import Reach

LOAD_SECONDS = 300
THEIRS_FIX = "Check dagster.url in weirkeep.yaml, and that the webserver is running."
_ERROR = "... on PythonError { className message errorChain { error { message } } }"
_LOCATIONS = f"""{{ workspaceOrError {{ ... on Workspace {{ locationEntries {{ name versionKey
  locationOrLoadError {{ {_ERROR} }} }} }} }} }}"""
_RELOAD = f"""mutation($name: String!) {{ reloadRepositoryLocation(repositoryLocationName: $name) {{
  ... on Error {{ message }} ... on WorkspaceLocationEntry {{ locationOrLoadError {{ {_ERROR} }} }} }} }}"""


@dataclass(frozen=True)
class Location:
    name: str
    version: str
    # The class of what kept it from loading.
    error: str | None


@dataclass(frozen=True)
class Webserver:
    url: str
    seconds: float
    # What to do if it does not answer.
    fix: str

    def locations(self) -> list[Location]:
        entries = self.ask(_LOCATIONS)["workspaceOrError"].get("locationEntries", ())
        return [
            Location(e["name"], e["versionKey"], (e["locationOrLoadError"] or {}).get("className")) for e in entries
        ]

    def reload(self, location: str) -> None:
        answer = self.ask(_RELOAD, name=location)["reloadRepositoryLocation"]
        if "message" in (loaded := answer.get("locationOrLoadError") or answer):
            raise load_failure(location, loaded)

    def ask(self, query: str, **variables: object) -> Any:
        body = json.dumps({"query": query, "variables": variables}).encode()
        request = Request("POST", f"{self.url}/graphql", (), {"Content-Type": "application/json"}, body)
        try:
            with Client(Reach(by_operator=True)) as client:
                response = client.send(request, Limits(self.seconds, most_redirects=0))
            if data := json.loads(response.content)["data"]:
                return data
        except WeirkeepError as error:
            raise UnavailableError(f"Dagster at {self.url} could not be asked. {error.cause}", self.fix) from None
        except (ValueError, KeyError, TypeError):
            pass
        raise UnavailableError(f"{self.url} answered {response.status}, and not as Dagster does.", self.fix)


def load_failure(location: str, error: Any) -> UnavailableError:
    cause = [error, *(link["error"] for link in error.get("errorChain", ()))][-1]["message"]
    fix = "Mend that, and reload it on Dagster's Deployment page."
    return UnavailableError(f"The code location {location} did not load: {one_line(cause, 300).rstrip('.')}.", fix)


def key_of(node: Any) -> str:
    return "/".join(node["assetKey"]["path"])
