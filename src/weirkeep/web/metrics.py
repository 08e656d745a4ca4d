"""`/metrics`, for Prometheus. The project's figures are read from its state, so they count every process's work."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from weirkeep.agents.executions.records import Status as ExecutionStatus
from weirkeep.app import alerts, inbox, incidents
from weirkeep.app.playbooks.following import tally_executions
from weirkeep.app.standing import count_checks, other_problems, table_standings
from weirkeep.core.records import Severity, Status
from weirkeep.web.api.callers import Caller, Viewer

router = APIRouter()
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")


class Timing:
    def __init__(self, app: ASGIApp, durations: Histogram) -> None:
        self.app, self.durations = app, durations

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                # Only labels from a fixed set, or any caller could make them grow without end.
                method = scope["method"] if scope["method"] in _METHODS else "other"
                route = getattr(scope.get("route"), "path", "other")
                self.durations.labels(method, route, message["status"]).observe(time.perf_counter() - started)
            await send(message)

        await self.app(scope, receive, sending)


def request_durations() -> Histogram:
    labels = ("method", "route", "status")
    return Histogram("weirkeep_http_request_seconds", "Time to answer a request.", labels, registry=None)


@router.get("/metrics", include_in_schema=False)
def metrics(request: Request, caller: Viewer) -> Response:
    text = generate_latest(_Figures(caller)) + generate_latest(request.app.state.durations)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass(eq=False)
class _Figures(Collector):
    caller: Caller

    def collect(self) -> Iterator[Metric]:
        names = [connection.name for connection in self.caller.project.connections()]
        standings = table_standings(*self.caller)
        by_status, by_severity = dict.fromkeys(product(names, Status), 0), dict.fromkeys(product(names, Severity), 0)
        tables = Counter((each.connection, each.status) for each in standings)
        checks = count_checks(standings, other_problems(*self.caller))
        yield _gauge("tables", "Watched tables, by their worst check.", "connection status", by_status | tables)
        yield _gauge("checks", "Checks. One that stopped running is an error.", "connection status", by_status | checks)
        found = Counter((i.scope.path[0], i.severity) for i in incidents.list_incidents(*self.caller, refresh=False))
        yield _gauge("incidents_open", "Open incidents.", "connection severity", by_severity | found)
        scans = sorted((each.scanned_at.timestamp(), each.connection) for each in standings if each.scanned_at)
        latest = {(name,): at for at, name in scans}
        yield _gauge("last_scan_timestamp_seconds", "When a table was last scanned.", "connection", latest)
        waiting = len(inbox.list_proposals(*self.caller))
        yield _gauge("proposals_waiting", "Proposals that wait for a person.", "", {(): waiting})
        undelivered = Counter((m.destination, m.state) for m in alerts.overview(*self.caller).undelivered)
        yield _gauge(
            "alerts_undelivered", "Alerts that are waiting or were given up.", "destination state", undelivered
        )
        yield from self._executions()

    def _executions(self) -> Iterator[Metric]:
        tallies = tally_executions(*self.caller)
        none = dict.fromkeys(product(sorted({each.playbook for each in tallies}), ExecutionStatus), 0)
        counts = {(each.playbook, each.status): each.executions for each in tallies}
        yield _gauge("executions", "Executions of playbooks, dry runs aside.", "playbook status", none | counts)
        ends = {(each.playbook, each.status): each.latest_end.timestamp() for each in tallies if each.latest_end}
        yield _gauge("last_execution_timestamp_seconds", "When one last ended that way.", "playbook status", ends)


def _gauge(name: str, about: str, labels: str, values: Mapping[Any, float]) -> Metric:
    family = GaugeMetricFamily(f"weirkeep_{name}", about, labels=labels.split())
    for key, value in values.items():
        family.add_metric([str(label) for label in key], value)
    return family
