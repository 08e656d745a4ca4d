"""What Dagster's webserver says of its daemons, Weirkeep's code locations and the assets that tables are mapped to."""

from collections.abc import Iterator
from typing import Any

from weirkeep.app.asset_keys import SPARED_FIX, KeyMapping
from weirkeep.app.code_locations import code_locations
from weirkeep.app.doctor.results import Note
from weirkeep.app.webserver import Webserver, key_of, load_failure
from weirkeep.core.dagster_keys import TABLE_LOCATION
from weirkeep.core.wording import counted, listed

_HEALTH = """{ instance { daemonHealth { allDaemonStatuses { daemonType required healthy } } }
  workspaceOrError { ... on Workspace { locationEntries { name locationOrLoadError {
    ... on PythonError { message errorChain { error { message } } }
    ... on RepositoryLocation { repositories { sensors { name sensorState { status } } } } } } } } }"""
_ASSETS = """query($keys: [AssetKeyInput!]) { assetNodes(assetKeys: $keys) { assetKey { path } dependedByKeys { path }
  repository { location { name } } assetChecksOrError { ... on AssetChecks { checks { name } } } } }"""


def health(webserver: Webserver, daemon_fix: str) -> Iterator[Note]:
    found = webserver.ask(_HEALTH)
    daemons = found["instance"]["daemonHealth"]["allDaemonStatuses"]
    if silent := [each["daemonType"].lower() for each in daemons if each["required"] and not each["healthy"]]:
        yield Note("failed", f"These parts of Dagster's daemon are not healthy: {listed(silent, 10)}.", daemon_fix)
    else:
        yield Note("ok", f"Dagster at {webserver.url} answers, and its daemon is healthy.")
    entries = {e["name"]: e["locationOrLoadError"] for e in found["workspaceOrError"].get("locationEntries", ())}
    for name in (location["location_name"] for location in code_locations()):
        if name in entries:
            yield from _location(name, entries[name] or {})
        else:
            fix = "Add what `weirkeep dagster workspace` prints to its workspace.yaml."
            yield Note("failed", f"It has no code location named {name}.", fix)


def mapped_assets(webserver: Webserver, mapping: KeyMapping) -> Iterator[Note]:
    yield from (Note("warning", each, "Mend dagster.asset_keys in weirkeep.yaml.") for each in mapping.problems)
    if mapping.spared:
        yield Note("warning", mapping.why_spared(), SPARED_FIX)
    if not (keys := sorted({asset.key for asset in mapping.mapped.values()})):
        return
    nodes = webserver.ask(_ASSETS, keys=[{"path": key} for key in keys])["assetNodes"]
    checked = {key_of(node): node for node in nodes if _has_our_checks(node)}
    if bare := ["/".join(key) for key in keys if "/".join(key) not in checked]:
        fix = f"Set WEIRKEEP_PROJECT wherever Dagster runs this code, and reload {TABLE_LOCATION}."
        yield Note("failed", f"It shows none of this project's checks on {listed(bare)}.", fix)
    # A key that only Weirkeep knows gets a stub there. So may a source of dbt's, but something depends on that.
    ours = {key: node for key, node in checked.items() if node["repository"]["location"]["name"] == TABLE_LOCATION}
    if strays := [key for key, node in ours.items() if not node["dependedByKeys"]]:
        fix = "`weirkeep dagster keys` shows where each key comes from. Map the table in dagster.asset_keys."
        yield Note("warning", f"No asset of yours has the key {listed(strays)}.", fix)
    if not (bare or strays):
        yield Note("ok", f"Checks are on {counted(len(keys), 'asset')} of yours.")


def _location(name: str, loaded: Any) -> Iterator[Note]:
    if "message" in loaded:
        failure = load_failure(name, loaded)
        yield Note("failed", failure.cause, failure.fix)
    sensors = [sensor for repository in loaded.get("repositories", ()) for sensor in repository["sensors"]]
    if stopped := [sensor["name"] for sensor in sensors if sensor["sensorState"]["status"] != "RUNNING"]:
        yield Note(
            "warning", f"These sensors are stopped: {listed(stopped)}.", "Start them on Dagster's Automation page."
        )


def _has_our_checks(node: Any) -> bool:
    return any(check["name"].startswith("weirkeep_") for check in node["assetChecksOrError"].get("checks", ()))
