"""Playbook monitors on one real daemon: `python -m benchmarks.monitors [MONITORS]`. With 0, the daemon at rest.

A check is due one interval after the one before, and the first when `up` is ready. It is late if it reaches the source
more than one interval after that. The times are the source's own.
"""

import json
import sys
import time
from collections import defaultdict
from itertools import pairwise
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from benchmarks.daemon import up, wait_for, watch
from benchmarks.measuring import WEIRKEEP, conclude, run
from benchmarks.playbooks import project_with
from tests.support.api_server import ApiRequest, ApiServer
from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.executions.stored import find_executions
from weirkeep.app.project import Project

# The shortest that a monitor can have.
INTERVAL = 60
PER_CONNECTOR = 10
# One monitor in so many gets an item, during two intervals.
WITH_NEWS = 10
CONNECTOR = """
id: shop{number}
type: rest_api
connection: {{base_url: "{url}"}}
endpoints:
  orders: {{path: /orders, parameters: [{{name: feed, type: integer, required: false}}]}}
"""
MONITOR = """
monitor_config: {{interval: 1m}}
steps:
  - {{name: fresh, action: detect_new_data, connector: shop{number}, endpoint: orders, feed: {feed}}}
  - {{name: paid, action: transform_data, input_key: fresh, operations: [{{type: filter, expression: total > 0}}]}}
  - {{name: save, action: save_to_workspace, input_key: paid, table_name: orders}}
"""


class Source:
    """It takes a fifth of a second to answer, as one across a network may."""

    def __init__(self) -> None:
        self.asked: dict[int, list[float]] = defaultdict(list)
        self.added: dict[int, float] = {}

    def answer(self, request: ApiRequest) -> list[dict[str, int]]:
        # The connector's own health probe names no feed.
        feed = int(request.query.get("feed", -1))
        self.asked[feed].append(time.time())
        time.sleep(0.2)
        return [{"id": feed, "total": 5}] if feed in self.added else []

    def add_items(self, feeds: range, seconds: float) -> None:
        for feed in feeds:
            self.added[feed] = time.time()
            time.sleep(seconds / len(feeds))

    def delays(self, feeds: range, start: float, end: float) -> list[float]:
        """A check that is overdue at the end counts too, so a monitor that has stopped is late."""
        found = []
        for feed in feeds:
            *made, awaited = (b - a - INTERVAL for a, b in pairwise([start - INTERVAL, *self.asked[feed], end]))
            # A request well before its time is a run's own, which follows a check that found something.
            found += [max(0, made[0])] if made else []
            found += [max(0, delay) for delay in made[1:] if delay > -5] + [awaited] * (awaited > 0)
        return found


def files_of(feeds: range, url: str) -> dict[str, str]:
    files = {}
    for feed in feeds:
        number = feed // PER_CONNECTOR
        files[f"connectors/shop{number}.yaml"] = CONNECTOR.format(number=number, url=url)
        files[f"playbooks/feed{feed}.yaml"] = MONITOR.format(number=number, feed=feed)
    return files


def succeeded(project: Project) -> list[Execution]:
    with project.store.read() as transaction:
        return find_executions(transaction, status=Status.SUCCEEDED.value)


def measure(project: Project, source: Source, feeds: range) -> list[str]:
    news = feeds[::WITH_NEWS]
    with up(project.root) as dagster:
        start = time.time()
        watch("The first interval", dagster, lambda: time.sleep(INTERVAL))
        watch("With nothing new", dagster, lambda: time.sleep(INTERVAL + 5))
        if not feeds:
            return []
        watch(f"While {len(news)} items arrive", dagster, lambda: source.add_items(news, 2 * INTERVAL))
        wait_for(lambda: len(succeeded(project)) == len(news), 2 * INTERVAL)
        delays = source.delays(feeds, start, time.time())
    late = sum(delay > INTERVAL for delay in delays)
    print(f"{len(delays):,} checks, {late} late. After they were due: {spread(delays)}")
    waits = [each.ended_at.timestamp() - source.added[int(each.playbook[4:])] for each in succeeded(project)]
    print(f"{len(waits)} playbooks ran. From an item's arrival until it was saved: {spread(waits)}")
    query = ("workspace", "query", "SELECT id FROM orders ORDER BY id", "--json")
    saved = json.loads(run(WEIRKEEP, *query, folder=project.root).output)["rows"]
    return ["no check is late"] * bool(late) + ["each item is saved once"] * (saved != [[feed] for feed in news])


def spread(seconds: list[float]) -> str:
    if len(seconds) < 2:
        return "too few to say"
    high = quantiles(seconds, n=20, method="inclusive")[-1]
    return f"median {median(seconds):.0f} s, 95% within {high:.0f} s, at most {max(seconds):.0f} s"


def main(count: int) -> None:
    source, feeds = Source(), range(count)
    with ApiServer() as api, TemporaryDirectory() as folder:
        api.on("/orders", source.answer)
        with Project(project_with(folder, files_of(feeds, api.url))) as project:
            conclude(measure(project, source, feeds))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
