import itertools
import os
from datetime import UTC, datetime
from functools import partialmethod

import dagster as dg
import pytest
import yaml

from platform_defs.playbooks import run_once
from platform_defs.playbooks.definitions import build_definitions
from resources.project import ProjectResource
from tests.support.api_server import ALLOW_LOOPBACK, ApiServer
from weirkeep.agents.executions.stored import find_executions
from weirkeep.app.project import Project

_edits = itertools.count(1)


class Location:
    """The real `playbooks` location, without the daemon. The connector `shop` reads /items and /more."""

    def __init__(self, project, instance, api):
        self.project, self.instance, self.api = project, instance, api

    def write(self, name, *steps, **settings):
        """Steps are named a, b, c and so on, unless they have names."""
        named = [{"name": letter, **step} for letter, step in zip("abcdefgh", steps, strict=False)]
        (path := self.project.root / "playbooks" / f"{name}.yaml").parent.mkdir(exist_ok=True)
        path.write_text(yaml.safe_dump({**settings, "steps": named}))
        os.utime(path, (0, next(_edits)))
        return self

    def load(self):
        self.repository = build_definitions(ProjectResource(folder=str(self.project.root))).get_repository_def()
        return self

    def tick(self, name="waiting_executions", at=None):
        return run_once.tick(self.repository, self.instance, name, at)

    def run(self, request):
        return run_once.run(self.repository, self.instance, request)

    def play(self, name="waiting_executions", at=None):
        [request] = self.tick(name, at).requests
        return self.run(request)

    def launch(self, job, tags=None, **inputs):
        return self.run(dg.RunRequest(job_name=job, run_config={"inputs": inputs} if inputs else {}, tags=tags))

    def add_run(self, request, status):
        """One that never gets to an op."""
        job = self.repository.get_job(request.job_name)
        run = self.instance.create_run_for_job(job, tags=request.tags)
        ends = {"failed": self.instance.report_run_failed, "terminated": self.instance.report_run_canceled}
        ends.get(status, lambda _: None)(run)
        return run

    def outcomes(self, result):
        """What Dagster shows of each op: the status in its output, else how it ended."""
        found = {}
        for event in result.all_events:
            if event.is_successful_output:
                found[event.step_key] = event.step_output_data.metadata["status"].value
            elif event.is_step_failure or event.is_step_skipped or event.is_step_success:
                found.setdefault(event.step_key, event.event_type_value.removeprefix("STEP_"))
        return found

    def executions(self):
        with self.project.store.read() as transaction:
            return find_executions(transaction)[::-1]

    def asked(self):
        return [request.route for request in self.api.requests]


@pytest.fixture(scope="module")
def api():
    with ApiServer() as server:
        yield server


@pytest.fixture
def location(tmp_path, cli, api, clock, instance, monkeypatch):
    clock.now = datetime.now(UTC)
    on_the_clock = type("Project", (Project,), {"__init__": partialmethod(Project.__init__, clock=clock)})
    monkeypatch.setattr("resources.project.Project", on_the_clock)
    api.reset()
    api.on("*", [{"id": 1}, {"id": 2}])
    day = [{"name": "day", "type": "string", "required": False}]
    endpoints = {name: {"path": f"/{name}", "parameters": day} for name in ("items", "more")}
    shop = {"id": "shop", "type": "rest_api", "connection": {"base_url": api.url, "retries": 0}, "endpoints": endpoints}
    (tmp_path / "connectors").mkdir()
    (tmp_path / "connectors/shop.yaml").write_text(yaml.safe_dump(shop))
    (tmp_path / "weirkeep.yaml").write_text(ALLOW_LOOPBACK)
    with Project(tmp_path, clock=clock) as project:
        yield Location(project, instance, api)
