from datetime import UTC, datetime, timedelta
from threading import Event
from zoneinfo import ZoneInfo

import pytest

from tests.support.api_server import Answer
from tests.support.playbook_steps import DETECT, GATE, ITEMS, MORE
from weirkeep.app.playbooks.triggers import judge_poll, last_checked
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.store.tables import incidents

TOKYO = ZoneInfo("Asia/Tokyo")


def test_a_tick_is_one_execution_whose_dates_count_from_it(location):
    schedule = {"cron": "0 1 * * 1", "timezone": "Asia/Tokyo"}
    location.write(
        "p", ITEMS | {"day": "{yesterday} {since}"}, schedule=schedule, inputs={"since": {"default": "{today}"}}
    )
    definition = location.load().repository.get_schedule_def("p")
    assert (definition.cron_schedule, definition.execution_timezone) == ("0 1 * * 1", "Asia/Tokyo")
    for _ in range(2):
        assert location.play("p", datetime(2026, 3, 2, 1, tzinfo=TOKYO)).success
    assert [request.query for request in location.api.requests] == [{"day": "2026-03-01 2026-03-02"}]
    assert [execution.context for execution in location.executions()] == ["scheduled"]


@pytest.mark.parametrize(("cron", "days"), [("0 0 * * 5L", [30]), ("0 0 LW * *", [30]), ("0 0 */2 * 1", [19])])
def test_days_that_dagster_cannot_name(location, cron, days):
    location.write("p", ITEMS, schedule=cron).load()
    assert [day for day in (19, 26, 30, 31) if location.tick("p", datetime(2026, 1, day, tzinfo=UTC)).requests] == days


def test_a_tick_whose_run_died_before_its_first_step_is_not_lost(location):
    [request] = (
        location.write("p", ITEMS, schedule="@daily").load().tick("p", datetime(2026, 6, 1, tzinfo=UTC)).requests
    )
    location.add_run(request, "failed")
    assert location.play().success and not location.tick().requests
    [execution] = location.executions()
    assert (execution.context, execution.status, execution.created_at.day) == ("scheduled", "succeeded", 1)


def test_one_that_lacks_an_input_is_skipped_with_the_reason(location):
    location.write("p", ITEMS, schedule="@daily", inputs=["who"]).write("m", DETECT, monitor_config={}, inputs=["who"])
    for name in "pm":
        assert "needs the input who" in location.load().tick(name, datetime(2026, 1, 1, tzinfo=UTC)).skipped


def test_a_monitor_runs_only_for_news_and_never_overlaps(location, cli, clock):
    location.write("m", DETECT, GATE, MORE, monitor_config={"interval": "10m"}).load()
    assert location.repository.get_sensor_def("m").minimum_interval_seconds == 600
    [request] = location.tick("m").requests
    queued = location.add_run(request, "live")
    assert "under way" in location.tick("m").skipped
    location.instance.delete_run(queued.run_id)
    location.run(request)
    assert "exec_1, is still waiting" in location.tick("m").skipped
    location.api.on("/more", Answer(status=404), [])
    cli("approve", "prop_1")
    location.api.requests.clear()
    assert location.outcomes(location.play("m")) == dict.fromkeys("abc", "succeeded")
    assert (location.asked(), len(location.executions())) == (["/more"], 1)

    def traces():
        return location.executions(), cli("audit", "--json").json, cli("notifications", "--json").json

    before, clock.now = traces(), clock.now + timedelta(minutes=10)
    assert (location.tick("m").skipped, location.asked()) == ("There is nothing new.", ["/more", "/items"])
    assert (traces(), last_checked(location.project, COMMAND_LINE)) == (before, {"m": clock.now})
    location.api.on("/items", [{"id": 3}], [])
    assert location.outcomes(result := location.play("m")) == {"a": "SUCCESS", "b": "SKIPPED", "c": "SKIPPED"}
    assert location.instance.get_run_by_id(result.run_id).tags["weirkeep/status"] == "suppressed"
    assert traces()[1:] == before[1:]


def test_a_source_that_is_slow_or_down_is_left_to_a_run(location, monkeypatch):
    location.write("m", DETECT, monitor_config={}).load()
    location.api.on("/items", [], Answer(status=503), lambda _: released.wait(30) and [])
    assert [len(location.tick("m").requests) for _ in range(2)] == [0, 1]
    released = Event()
    monkeypatch.setattr("weirkeep.app.playbooks.peeking.MOST_SECONDS", 0.05)
    assert location.tick("m").requests
    released.set()


def test_active_hours_hold_across_midnight_and_a_clock_change(location, clock):
    hours = {"start": "23:00", "end": "04:00", "timezone": "Europe/Berlin"}
    location.write("m", DETECT, monitor_config={"interval": "2h", "active_hours": hours})
    polled = []
    for hour in range(8):
        clock.now = datetime(2026, 3, 28, 20, tzinfo=UTC) + timedelta(hours=hour)
        polled += [clock.now.astimezone(ZoneInfo("Europe/Berlin")).hour] * judge_poll(location.project, "m").is_wanted
    assert polled == [23, 1]


def test_a_tick_that_finishes_a_failed_poll_still_gets_its_own(location):
    save = {"action": "save_to_workspace", "data": "{a}", "table_name": "t"}
    location.write("p", DETECT, save, MORE, schedule="@daily").load()
    location.api.on("/more", Answer(status=404), [])
    assert [location.play("p", datetime(2026, 1, day, tzinfo=UTC)).success for day in (1, 2)] == [False, True]
    assert location.play().success
    assert [(each.created_at.day, each.status) for each in location.executions()] == [
        (1, "succeeded"),
        (2, "succeeded"),
    ]


def test_each_matching_incident_and_reopening_starts_one_execution(location, lite, cli):
    lite.sql("CREATE TABLE fct_late (updated_at timestamp); INSERT INTO fct_late VALUES ('2020-01-01 00:00:00')")
    for command in (["connect", "wh", lite.url], ["enroll", "wh", "--all"], ["scan"]):
        cli(*command)
    triggers = {"hit": {"tables": "fct_*", "connection": "wh"}, "table": {"tables": "dim_*"}}
    triggers |= {"connection": {"connection": "other"}, "connector": {"connectors": "shop"}}
    for name, trigger in triggers.items():
        location.write(name, ITEMS | {"day": "{incident.root.table}"}, on_incident=trigger)
    location.write("needy", ITEMS, on_incident={"min_severity": "low"}, inputs=["who"]).load()
    assert location.play("matching_incidents").success
    assert "needs the input who" in location.tick("matching_incidents").skipped
    with location.project.store.write() as transaction:
        transaction.execute(incidents.update().values(reopened=1))
    assert location.play("matching_incidents").success
    assert [(each.playbook, each.context) for each in location.executions()] == [("hit", "incident")] * 2
    assert [request.query["day"] for request in location.api.requests] == ["fct_late"] * 2
