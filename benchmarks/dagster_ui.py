"""Tries Dagster on a project that has been scanned, with the UI's own queries from Chromium."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import Page, Request
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError

from benchmarks.daemon import up, wait_for, watch
from tests.support.browser import browser_page, find_chromium
from tests.support.daemon import Dagster

MOST_SECONDS_FOR_A_PAGE, MOST_SECONDS_TO_PUBLISH = 10, 150
_CHECKS = """{ assetNodes { assetKey { path } assetChecksOrError { ... on AssetChecks { checks { name
    executionForLatestMaterialization { status evaluation { description metadataEntries {
    ... on MarkdownMetadataEntry { mdStr } } } } } } } } }"""
_RELOAD = """mutation { reloadRepositoryLocation(repositoryLocationName: "warehouse_tables") {
    ... on WorkspaceLocationEntry { loadStatus } } }"""


def try_out(folder: Path, stale: Sequence[str]) -> list[str]:
    """Gives the aims that were missed."""
    print("\nDagster")
    with up(folder) as dagster:
        started = time.monotonic()
        published = wait_for(lambda: "publish" in _jobs(dagster, "SUCCESS"), MOST_SECONDS_TO_PUBLISH)
        print(f"Every check is published {time.monotonic() - started:.0f} s later, beside the day's discovery")
        wait_for(lambda: not _jobs(dagster, "QUEUED", "STARTING", "STARTED"), 60)
        failures, started = _failures(dagster), time.monotonic()
        assert dagster.ask(_RELOAD)["reloadRepositoryLocation"]["loadStatus"] == "LOADED"
        print(f"warehouse_tables reloads in {time.monotonic() - started:.1f} s")
        shown = sum(any(table.partition(".")[2] in said for said in failures.values()) for table in stale)
        print(f"{len(failures)} failed freshness checks name {shown} of the {len(stale)} stale tables")
        watch("At rest", dagster, lambda: time.sleep(30))
        aims = {
            "the checks are published in time": published,
            "every stale table shows": shown == len(stale),
            "no run fails": not _jobs(dagster, "FAILURE"),
            "every page is usable": bool(failures) and _browse(dagster, min(failures)) <= MOST_SECONDS_FOR_A_PAGE,
        }
    return [aim for aim, is_met in aims.items() if not is_met]


def _jobs(dagster: Dagster, *statuses: str) -> set[str]:
    return {run["jobName"] for run in dagster.runs() if run["status"] in statuses}


def _failures(dagster: Dagster) -> dict[str, str]:
    """All that Dagster says of each asset whose freshness fails."""
    return {
        "/".join(node["assetKey"]["path"]): str((node["assetKey"], latest))
        for node in dagster.ask(_CHECKS)["assetNodes"]
        for check in node["assetChecksOrError"].get("checks", [])
        if check["name"] == "freshness" and (latest := check["executionForLatestMaterialization"])
        if latest["status"] == "FAILED"
    }


def _browse(dagster: Dagster, asset: str) -> float:
    """The slowest page's time. Each is loaded afresh, and is ready when it shows something that only it has."""
    pages = {
        "catalog": ("/assets", "classifications"),
        "runs": ("/runs", "publish"),
        "asset": (f"/assets/{asset}", "watched"),
        "checks": (f"/assets/{asset}?view=checks&checkDetail=freshness", "The newest row is within the SLA"),
    }
    with browser_page(find_chromium()) as page:
        return max(
            _visit(page, name, f"http://127.0.0.1:{dagster.port}{path}", text) for name, (path, text) in pages.items()
        )


def _visit(page: Page, name: str, url: str, text: str) -> float:
    finished: list[Request] = []

    def note(request: Request) -> None:
        finished.extend([request] if "/graphql" in request.url and request.post_data else [])

    page.on("requestfinished", note)
    started = time.monotonic()
    page.goto(url)
    with suppress(PlaywrightTimeoutError):
        page.get_by_text(text).locator("visible=true").first.wait_for(timeout=3000 * MOST_SECONDS_FOR_A_PAGE)
    seconds = time.monotonic() - started
    # For the queries that fill in the statuses.
    page.wait_for_timeout(2000)
    page.remove_listener("requestfinished", note)
    slowest = max(finished, key=lambda request: request.timing["responseEnd"])
    query = f"{slowest.post_data_json.get('operationName')}, {slowest.timing['responseEnd'] / 1000:.1f} s"
    largest = max(request.sizes()["responseBodySize"] for request in finished) / 1000
    print(f"{name:8}{seconds:5.1f} s; of {len(finished)} queries the slowest is {query}, the largest {largest:,.0f} kB")
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))
    return seconds
