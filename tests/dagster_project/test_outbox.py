from datetime import UTC, datetime

from tests.support.receiver import Receiver
from weirkeep.core.records import Severity
from weirkeep.runtime.alerts.outbox import Alert, enqueue


def test_a_due_alert_brings_a_run_that_a_dead_receiver_does_not_fail(deployment, tmp_path):
    with Receiver() as alive, Receiver() as dead:
        (tmp_path / "weirkeep.yaml").write_text(
            f"alerts:\n- webhook: {alive.url}/hunter2\n- webhook: {dead.url}/hunter2\n  name: dead\n"
        )
        dead.status, dead.reply_headers = 503, {"retry-after": 600}
        assert deployment.tick("waiting_alerts").run_requests == []
        alert = Alert("incident.opened", "inc_1/0", Severity.HIGH, "wh", [], [], "Stale", "", {"id": "inc_1"})
        with deployment.project.open() as project, project.store.write() as transaction:
            enqueue(transaction, project.settings.alerts, [alert], datetime.now(UTC))
        assert len(deployment.tick("waiting_alerts").run_requests) == 1
        job = deployment.definitions.resolve_job_def("deliver_alerts")
        result = job.execute_in_process(instance=deployment.instance)
    assert alive.events == ["incident.opened"]
    [output] = [event.step_output_data for event in result.all_events if event.is_successful_output]
    assert {name: entry.value for name, entry in output.metadata.items()} == {
        "delivered": 1,
        "waiting": 1,
        "given_up": 0,
        "problems": {"dead": "It answered 503 Service Unavailable."},
    }
    assert "hunter2" not in repr(deployment.instance.all_logs(result.run_id))
    assert deployment.tick("waiting_alerts").run_requests == []


def test_a_later_alert_to_the_same_destination_does_not_wait_for_a_spent_key_to_change(deployment, monkeypatch):
    def key_for(first_in_queue):
        monkeypatch.setattr("sensors.outbox.due_alerts", lambda _: {"webhook": (first_in_queue, 0)})
        return deployment.tick("waiting_alerts").run_requests[0].run_key.rpartition(":")[0]

    assert key_for(1) == key_for(1) != key_for(2)
