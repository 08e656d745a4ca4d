from datetime import UTC, datetime

import yaml

from tests.support.agents import Office
from tests.support.playbook_steps import DETECT, GATE, ITEMS
from tests.support.watching import Watcher
from weirkeep.agents.executions.exposure import Exposure
from weirkeep.app.agents.editing import set_archived
from weirkeep.app.playbooks.outlines import write_outlines
from weirkeep.app.response.pipeline import scan_and_respond
from weirkeep.core.actors import COMMAND_LINE

TICK = datetime(2026, 1, 1, tzinfo=UTC)


def hired(location, *steps, **starts):
    named = [{"name": f"hush{at}", "description": "hush", **step} for at, step in enumerate(steps)]
    playbook = {"id": "hush", "name": "hush", "inputs": {"hush": {"default": "hush"}}, "steps": named, **starts}
    office = Office(location.project, location.api, [])
    office.agent("ann", yaml.safe_dump({"handle": "hush", "data_sources": ["shop"], "playbook": playbook}))
    office.agent("ann", yaml.safe_dump({"handle": "idle", "data_sources": ["shop"], "playbook": {"steps": named}}))
    [job] = [each.name for each in location.load().repository.get_all_jobs() if each.name.startswith("agent_")]
    return office, job


def test_a_scheduled_skill_is_a_job_that_runs_for_the_owner_and_names_nothing(location):
    office, job = hired(location, ITEMS | {"day": "{hush}"}, GATE, ITEMS, schedule="@daily")
    result = location.play(job, TICK)
    [execution] = location.executions()
    assert (execution.status, execution.context, execution.invoker) == ("waiting", "scheduled", "user:ann")
    assert location.outcomes(result) == {"step_1": "succeeded", "step_2": "SUCCESS", "step_3": "SKIPPED"}
    office.approve(office.user("ann"))
    assert location.play().job_def.name == job
    shown = [(run.tags, location.instance.all_logs(run.run_id)) for run in location.instance.get_runs()]
    assert "hush" not in f"{shown}{write_outlines(location.project)}"
    set_archived(location.project, office.user("ann"), "hush", archived=True)
    assert ("archived" in location.tick(job, TICK).skipped, write_outlines(location.project)) == (True, "[]")


def test_a_monitor_is_polled_only_for_news(location):
    _, job = hired(location, DETECT, monitor_config={"interval": "10m"})
    assert location.play(job).success
    assert location.tick(job).skipped == "There is nothing new."


def test_an_incident_starts_a_skill_once(location, lite):
    hired(location, ITEMS, on_incident={"tables": ["*.sales"]})
    lite.sql("CREATE TABLE sales (id INTEGER, updated_at TIMESTAMP); INSERT INTO sales VALUES (1, '2020-01-01')")
    (watcher := Watcher(location.project)).watch(lite.url, sla_minutes=60)
    scan_and_respond(watcher.project, COMMAND_LINE)
    assert location.play("matching_incidents").success
    assert [(each.context, each.exposure) for each in location.executions()] == [("incident", Exposure.PRIVATE)]
    assert (location.tick("matching_incidents").requests, "sales" in write_outlines(location.project)) == ([], False)
