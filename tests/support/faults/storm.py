"""Keeps stories going on a real cluster while one fault after another strikes it."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from threading import Lock

import httpx2

from tests.support.faults import blows
from tests.support.faults.stories import STUCK, Errand, News, Watch
from tests.support.warehouses import postgres_lab
from weirkeep.app.users import create_token
from weirkeep.core.actors import COMMAND_LINE, Access

_SCAN = """mutation { launchRun(executionParams: {selector: {repositoryLocationName: "weirkeep", jobName: "scan",
    repositoryName: "__repository__"}, executionMetadata: {tags: [{key: "dagster/partition", value: "depot"},
    {key: "weirkeep/connection", value: "depot"}]}}) { __typename } }"""
_UNFINISHED = "SELECT run_id FROM runs WHERE status NOT IN ('SUCCESS', 'FAILURE', 'CANCELED')"
_PATIENCE = 300


@contextmanager
def _unanswered():
    """A person whose request fails tries again later. A 500 is a bug."""
    try:
        yield
    except httpx2.TransportError:
        pass
    except httpx2.HTTPStatusError as error:
        assert error.response.status_code in (409, 503), f"{error.request.url}: {error.response.text}"


class Storm:
    def __init__(self, cluster, outside, tables, seconds_down):
        """Each of the `tables` serves one story."""
        self.cluster, self.outside, self.warehouse = cluster, outside, postgres_lab(cluster.postgres)
        self.blows = blows.Blows(cluster, self.warehouse, seconds_down)
        self.tables = [f"visits_{number}" for number in range(tables)]
        self.unbegun, self.going, self.over, self.broken = [], [], [], []
        self.warehouse.sql("".join(f"CREATE TABLE {name} AS SELECT 1 AS id;" for name in self.tables))
        token = create_token(cluster.project, COMMAND_LINE, "on-call", access=Access.ADMINISTRATOR)[0]
        outside.api = httpx2.Client(
            base_url=f"{cluster.console}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
            timeout=120,
        )
        outside.storage = cluster.project.storage_folder
        cluster.weirkeep("connect", "depot", self.warehouse.url)
        outside.post("/connections/depot/enroll", tables=["*.*"])
        every_minute = {"tables": ["*.*"], "checks": ["schema"], "scan_minutes": 1}
        outside.api.patch("/connections/depot/tables", json=every_minute).raise_for_status()

    def errand(self, *, is_attended):
        self.unbegun.append(story := Errand(self.outside, is_attended=is_attended))
        return story

    def watch(self):
        self.unbegun.append(Watch(self.outside, self.warehouse, self.tables.pop(), lambda: datetime.now(UTC)))

    def news(self):
        """One at a time, since a poll takes all that is new."""
        if not any(isinstance(story, News) for story in self.unbegun + self.going):
            self.unbegun.append(News(self.outside))

    def weather(self, kind):
        """Strikes amid an errand's step. Gives the seconds from then until that errand was over and told of."""
        victim, struck, lock = self.errand(is_attended=kind == blows.UP_KILLED), Future(), Lock()

        def strike(batch):
            with lock:
                if batch == victim.batch and not struck.done():
                    for story in self.going if kind in blows.CUTTING_SHORT else ():
                        story.repeats_allowed += 1
                    try:
                        struck.set_result((time.monotonic(), self.blows.strike(kind, victim.execution)))
                    except Exception as error:
                        struck.set_exception(error)

        self.outside.on_shipping = strike
        with ThreadPoolExecutor(1) as aside:
            healed = aside.submit(lambda: struck.result(_PATIENCE)[1]())
            self.go_on(lambda: victim in self.over or (healed.done() and healed.exception()))
            seconds = time.monotonic() - struck.result(0)[0]
            self.go_on(healed.done)
            healed.result()
        return seconds

    def calm(self):
        """Lets all come to rest, Dagster's runs too, and gives the promises that were broken."""
        self.go_on(lambda: not self.unbegun + self.going)
        for story in self.going:
            self.broken += [*story.judge(), (STUCK, f"{type(story).__name__} {story.batch} never ended")]
        under_way = self._runs()
        if not self.go_on(lambda: not under_way & self._runs()):
            self.broken.append((STUCK, f"Dagster's runs {under_way & self._runs()}"))
        # Once more, for what a paused process may have done after its story was over.
        for story in self.over:
            if isinstance(story, Errand):
                story.look()
                self.broken += story.judge()
        return list(dict.fromkeys(self.broken))

    def go_on(self, until):
        deadline = time.monotonic() + _PATIENCE
        while not until() and time.monotonic() < deadline:
            for story in [*self.unbegun]:
                with _unanswered():
                    self._begin(story)
            for story in [*self.going]:
                with _unanswered():
                    self._attend(story)
            time.sleep(1)
        return until()

    def _begin(self, story):
        story.begin()
        self.going.append(story)
        self.unbegun.remove(story)
        # Sooner than the next that is due.
        if isinstance(story, Watch) and self.cluster.processes["up"].poll() is None:
            self.cluster.dagster.ask(_SCAN)

    def _attend(self, story):
        story.look()
        if not story.is_over:
            story.act()
            return
        self.broken += list(story.judge())
        self.going.remove(story)
        self.over.append(story)

    def _runs(self):
        return {run for (run,) in self.cluster.postgres.sql(_UNFINISHED, self.cluster.database)}
