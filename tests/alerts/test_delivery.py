import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
import sqlalchemy as sa

from tests.support.servers import eventually
from weirkeep.app.retention.pruning import prune
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.runtime.alerts import delivery
from weirkeep.runtime.alerts.delivery import Tally
from weirkeep.store.tables import alert_audiences, alert_outbox


def heard(receiver):
    return [(each.json["incident"]["id"], each.json["event"].removeprefix("incident.")) for each in receiver.accepted]


def rows(desk, table=alert_outbox):
    with desk.project.store.read() as transaction:
        return transaction.execute(table.select()).all()


def refusing(number, status):
    return lambda request: status if request.json["incident"]["id"] == f"inc_{number}" else 200


def test_a_bare_webhook_hears_each_event_once(desk_with, receiver):
    desk = desk_with({"webhook": receiver.url})
    for event in ("opened", "updated", "resolved"):
        desk.announce(event)
        desk.deliver()
    assert desk.deliver() == []
    assert [request.json for request in receiver.requests] == [
        {"event": f"incident.{event}", "incident": {"id": "inc_1"}} for event in ("opened", "updated", "resolved")
    ]
    assert (desk.notices, rows(desk, alert_audiences)) == ([], [])


@pytest.mark.parametrize("state", ["sqlite", "postgresql"])
def test_a_dead_receiver_gets_everything_later_in_order_and_holds_up_no_other(
    desk_with, receiver, other, state, request
):
    environ = {"WEIRKEEP_DATABASE_URL": request.getfixturevalue("pg").url} if state == "postgresql" else {}
    desk = desk_with({"webhook": receiver.url, "name": "ops"}, {"webhook": other.url}, environ=environ)
    story = [("inc_1", "opened"), ("inc_2", "opened"), ("inc_1", "resolved")]
    receiver.stop()
    for incident, event in story:
        desk.announce(event, incident[-1])
        desk.deliver()
    assert heard(other) == story
    assert desk.notices[-1] == "ops: 3 alerts still waiting. It refused the connection. See `weirkeep alerts list`."
    receiver.start()
    assert desk.deliver() == [Tally("ops", delivered=3)]
    assert heard(receiver) == story
    assert [entry for entry in desk.timeline if " ops" in entry[1]] == [
        ("inc_1", "Could not send the opening to ops yet. It refused the connection."),
        ("inc_1", "Sent the opening to ops."),
        ("inc_2", "Sent the opening to ops."),
        ("inc_1", "Sent the recovery to ops."),
    ]


def test_polling_backs_off_and_a_newer_alert_does_not_jump_the_queue(desk, receiver, clock):
    receiver.status = 503
    desk.announce("opened")
    desk.poll()
    desk.announce("opened", 2)
    for wait in (5, 10, 20, 40, 80, 160, 320, 640, 900, 900):
        clock.advance(seconds=wait - 1)
        assert desk.poll() == []
        clock.advance(seconds=1)
        assert desk.poll() == [Tally("ops", waiting=2, problem="It answered 503 Service Unavailable.")]
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 1


def test_polling_waits_as_long_as_the_receiver_asks(desk, receiver, clock):
    receiver.status, receiver.reply_headers = 429, {"retry-after": 120}
    desk.announce("opened")
    desk.poll()
    receiver.status = 200
    clock.advance(seconds=119)
    assert desk.poll() == []
    clock.advance(seconds=1)
    assert desk.poll() == [Tally("ops", delivered=1)]


def test_a_dripping_receiver_is_left_for_later(desk_with, receiver):
    desk = desk_with({"webhook": receiver.url, "name": "ops", "timeout_seconds": 0.3})
    receiver.dripping = True
    desk.announce("opened")
    desk.announce("resolved")
    assert desk.deliver() == [Tally("ops", waiting=2, problem="It did not answer in time.")]
    receiver.dripping = False
    desk_with({"webhook": receiver.url, "name": "ops"}).deliver()
    assert receiver.events == ["incident.opened", "incident.resolved"]


def test_a_slow_receiver_does_not_delay_another(desk_with, receiver, other):
    desk = desk_with({"webhook": receiver.url, "name": "a"}, {"webhook": other.url, "name": "b"})
    receiver.status = lambda _: eventually(lambda: other.accepted) and 200
    desk.announce("opened")
    assert desk.deliver() == [Tally("a", delivered=1), Tally("b", delivered=1)]


def test_a_long_queue_is_left_when_the_time_is_up(desk):
    for number in range(3):
        desk.announce("opened", number)
    assert desk.deliver(seconds=0) == [Tally("ops", delivered=1, waiting=2)]


def test_a_crash_between_sending_and_recording_sends_again_with_the_same_id(desk, receiver, tmp_path):
    desk.announce("opened")
    desk.announce("resolved")
    crash = (
        "import os; from weirkeep.app import alerts, project; from weirkeep.runtime.alerts.outcomes import Recorder\n"
        "Recorder.delivered = lambda *_: os._exit(9)\n"
        "alerts.deliver_alerts(project.Project.here(), alerts.DAGSTER)"
    )
    crashed = subprocess.run([sys.executable, "-c", crash], env={**os.environ, "WEIRKEEP_PROJECT": str(tmp_path)})
    assert (crashed.returncode, desk.timeline) == (9, [])
    desk.deliver()
    assert receiver.events == ["incident.opened", "incident.opened", "incident.resolved"]
    first, again, recovery = (request.headers["webhook-id"] for request in receiver.accepted)
    assert first == again != recovery


def test_a_second_sender_leaves_the_queue_to_the_first(desk, desk_with, receiver, monkeypatch):
    monkeypatch.setattr(delivery, "LEASE_WAIT_SECONDS", 0)
    second, may_answer = desk_with({"webhook": receiver.url, "name": "ops"}), Event()
    receiver.status = lambda _: may_answer.wait(30) and 200
    desk.announce("opened")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(desk.deliver)
        eventually(lambda: receiver.requests)
        second.announce("resolved")
        assert second.deliver() == [Tally("ops", waiting=2)]
        may_answer.set()
    assert first.result() == [Tally("ops", delivered=2)]
    assert len(receiver.requests) == 2


@pytest.mark.parametrize(("status", "minutes"), [(400, 10), (403, 360), (500, 360), (503, 7 * 1440)])
def test_a_message_that_is_never_taken_is_given_up_aloud(desk, receiver, clock, status, minutes):
    receiver.status = refusing(1, status)
    desk.announce("opened")
    desk.announce("opened", 2)
    desk.announce("resolved")
    desk.deliver()
    clock.advance(minutes=minutes - 1)
    desk.deliver()
    assert heard(receiver) == []
    clock.advance(minutes=1)
    desk.deliver()
    assert heard(receiver) == [("inc_2", "opened")]
    assert desk.notices[-1].startswith(f"ops: 1 alert sent, 2 alerts given up. It answered {status}")
    opening, recovery = (text for _, text in desk.timeline if text.startswith("Gave up"))
    assert opening.startswith(f"Gave up sending the opening to ops. It answered {status}")
    assert recovery == "Gave up sending the recovery to ops. It was never told of the incident."


def test_an_outage_does_not_count_as_refusing(desk, receiver, clock):
    desk.announce("opened")
    for status in (400, 503, 400, 200):
        receiver.status = status
        desk.deliver()
        clock.advance(days=1)
    assert receiver.events == ["incident.opened"]


@pytest.mark.parametrize("queued", [True, False])
def test_after_a_lost_opening_the_next_update_opens(desk, receiver, clock, queued):
    receiver.status = lambda request: 200 if "smaller" in request.json["incident"] else 413
    desk.announce("opened")
    desk.deliver()
    clock.advance(minutes=10)
    if not queued:
        desk.deliver()
    desk.announce("updated", incident={"id": "inc_1", "smaller": True})
    desk.deliver()
    assert receiver.events == ["incident.opened"]


def test_a_redirect_is_not_followed(desk, receiver, other):
    receiver.status, receiver.reply_headers = 307, {"location": other.url}
    desk.announce("opened")
    assert desk.deliver()[0].problem == "It answered 307 Temporary Redirect, and redirects are not followed."
    assert other.requests == []


def test_alerts_for_a_removed_destination_wait_a_day(desk, desk_with, receiver, clock):
    desk.announce("opened")
    emptied, problem = desk_with(), "It is no longer in the settings."
    assert emptied.deliver() == [Tally("ops", waiting=1, problem=problem)]
    clock.advance(days=1)
    assert emptied.deliver() == [Tally("ops", given_up=1, problem=problem)]
    assert receiver.requests == []


def test_a_named_destination_keeps_its_queue_when_its_address_is_corrected(desk, desk_with, receiver, other):
    receiver.status = 404
    desk.announce("opened")
    desk.deliver()
    desk_with({"webhook": other.url, "name": "ops"}).deliver()
    assert other.events == ["incident.opened"]


def test_pruning_does_not_forget_who_was_told(desk, receiver, clock):
    desk.announce("opened")
    desk.deliver()
    clock.advance(days=8)
    desk.announce("opened", 2)
    desk.deliver()
    prune(desk.project, COMMAND_LINE)
    assert [row.thread for row in rows(desk)] == ["inc_2/0"]
    desk.announce("resolved")
    desk.deliver()
    assert heard(receiver)[-1] == ("inc_1", "resolved")


def test_nothing_due_costs_one_query(desk):
    statements, engine = [], desk.project.store._engine
    sa.event.listen(engine, "before_cursor_execute", lambda *call: statements.append(call[2].split()[0]))
    desk.deliver()
    assert statements == ["BEGIN", "SELECT"]


def test_nothing_due_loads_no_http_library(desk, tmp_path):
    idle = (
        "import sys; from weirkeep.app import alerts, project; import weirkeep.runtime.alerts.outbox\n"
        "here = project.Project.here()\n"
        "alerts.deliver_alerts(here, alerts.DAGSTER); alerts.send_heartbeat(here, alerts.DAGSTER)\n"
        "print(*{'httpx2', 'apprise', 'requests', 'http.client'} & set(sys.modules))"
    )
    environ = {**os.environ, "WEIRKEEP_PROJECT": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", idle], env=environ, text=True).strip() == ""
