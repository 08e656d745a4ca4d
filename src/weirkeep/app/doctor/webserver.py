"""Asks Dagster's webserver about its daemons, Weirkeep's code locations and the assets that tables are mapped to."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from weirkeep.app.asset_keys import KeyMapping
from weirkeep.app.code_locations import code_locations
from weirkeep.app.doctor.results import Note
from weirkeep.core.dagster_keys import PIPELINE_LOCATION, TABLE_LOCATION
from weirkeep.core.errors import UnavailableError, WeirkeepError
from weirkeep.core.wording import counted, listed, one_line
from weirkeep.http.client import Client
from weirkeep.http.messages import Limits, Request
from weirkeep.http.reach import Reach

_HEALTH = """{ instance { daemonHealth { allDaemonStatuses { daemonType required healthy } } }
  workspaceOrError { ... on Workspace { locationEntries { name locationOrLoadError {
    ... on PythonError { message errorChain { error { message } } }
    ... on RepositoryLocation { repositories { sensors { name sensorState { status } } } } } } } } }"""
_ASSETS = """query($keys: [AssetKeyInput!]) { assetNodes(assetKeys: $keys) { assetKey { path } dependedByKeys { path }
  isPartitioned backfillPolicy { policyType }
  repository { location { name } } assetChecksOrError { ... on AssetChecks { checks { name } } } } }"""
_OUR_KEYS = """query($in: RepositorySelector!) { repositoryOrError(repositorySelector: $in) {
  ... on Repository { assetNodes { assetKey { path } } } } }"""
_ERRORS = """{ workspaceOrError { ... on Workspace { locationEntries { name
  locationOrLoadError { ... on PythonError { className } } } } } }"""
_RELOAD = "mutation($name: String!) { reloadRepositoryLocation(repositoryLocationName: $name) { __typename } }"
_CLASHES = "query($keys: [AssetKeyInput!]!) { assetNodeDefinitionCollisions(assetKeys: $keys) { assetKey { path } } }"


@dataclass(frozen=True)
class Webserver:
    url: str
    seconds: float
    # What to do if it does not answer.
    fix: str

    def health(self, daemon_fix: str) -> Iterator[Note]:
        found = self._ask(_HEALTH)
        daemons = found["instance"]["daemonHealth"]["allDaemonStatuses"]
        if silent := [each["daemonType"].lower() for each in daemons if each["required"] and not each["healthy"]]:
            yield Note("failed", f"These parts of Dagster's daemon are not healthy: {listed(silent, 10)}.", daemon_fix)
        else:
            yield Note("ok", f"Dagster at {self.url} answers, and its daemon is healthy.")
        entries = {e["name"]: e["locationOrLoadError"] for e in found["workspaceOrError"].get("locationEntries", ())}
        for name in (location["location_name"] for location in code_locations()):
            if name in entries:
                yield from _location(name, entries[name] or {})
            else:
                fix = "Add what `weirkeep dagster workspace` prints to its workspace.yaml."
                yield Note("failed", f"It has no code location named {name}.", fix)

    def unreachable_locations(self) -> set[str]:
        entries = self._ask(_ERRORS)["workspaceOrError"].get("locationEntries", ())
        errors = {entry["name"]: (entry["locationOrLoadError"] or {}).get("className") for entry in entries}
        return {name for name, error in errors.items() if error == "DagsterUserCodeUnreachableError"}

    def reload(self, location: str) -> None:
        self._ask(_RELOAD, name=location)

    def mapped_assets(self, mapping: KeyMapping) -> Iterator[Note]:
        problems = [Note("warning", each, "Mend dagster.asset_keys in weirkeep.yaml.") for each in mapping.problems]
        yield from problems
        yield from self._clashes()
        if not (keys := sorted({asset.key for asset in mapping.mapped.values()})):
            return
        nodes = self._ask(_ASSETS, keys=[{"path": key} for key in keys])["assetNodes"]
        checked = {_key(node): node for node in nodes if _has_our_checks(node)}
        if bare := ["/".join(key) for key in keys if "/".join(key) not in checked]:
            fix = f"Set WEIRKEEP_PROJECT wherever Dagster runs this code, and reload {TABLE_LOCATION}."
            yield Note("failed", f"It shows none of this project's checks on {listed(bare)}.", fix)
        # A key that only Weirkeep knows gets a stub there. So may a source of dbt's, but something depends on that.
        ours = {key: node for key, node in checked.items() if node["repository"]["location"]["name"] == TABLE_LOCATION}
        if strays := [key for key, node in ours.items() if not node["dependedByKeys"]]:
            fix = "`weirkeep dagster keys` shows where each key comes from. Map the table in dagster.asset_keys."
            yield Note("warning", f"No asset of yours has the key {listed(strays)}.", fix)
        if ranged := [key for key, node in checked.items() if node["isPartitioned"] and node["backfillPolicy"]]:
            cause = f"Checks from another code location make Dagster fail a backfill of the asset {listed(ranged)}."
            yield Note("failed", cause, "Give its table `key: null` in dagster.asset_keys.")
        if not (bare or strays or ranged):
            yield Note("ok", f"Checks are on {counted(len(keys), 'asset')} of yours.")

    def _clashes(self) -> Iterator[Note]:
        place = {"repositoryLocationName": PIPELINE_LOCATION, "repositoryName": "__repository__"}
        keys = [
            node["assetKey"]
            for node in self._ask(_OUR_KEYS, **{"in": place})["repositoryOrError"].get("assetNodes", ())
        ]
        if clashing := self._ask(_CLASHES, keys=keys)["assetNodeDefinitionCollisions"]:
            cause = f"Both you and Weirkeep's pipeline define the asset {listed(sorted(map(_key, clashing)))}."
            yield Note("failed", cause, "Give yours another key; in dbt, with meta.dagster.asset_key.")

    def _ask(self, query: str, **variables: object) -> Any:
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


def _location(name: str, loaded: Any) -> Iterator[Note]:
    if "message" in loaded:
        cause = [loaded, *(link["error"] for link in loaded["errorChain"])][-1]["message"]
        fix = "Mend that, and reload it on Dagster's Deployment page."
        yield Note("failed", f"The code location {name} did not load: {one_line(cause, 300).rstrip('.')}.", fix)
    sensors = [sensor for repository in loaded.get("repositories", ()) for sensor in repository["sensors"]]
    if stopped := [sensor["name"] for sensor in sensors if sensor["sensorState"]["status"] != "RUNNING"]:
        yield Note(
            "warning", f"These sensors are stopped: {listed(stopped)}.", "Start them on Dagster's Automation page."
        )


def _has_our_checks(node: Any) -> bool:
    return any(check["name"].startswith("weirkeep_") for check in node["assetChecksOrError"].get("checks", ()))


def _key(node: Any) -> str:
    return "/".join(node["assetKey"]["path"])
