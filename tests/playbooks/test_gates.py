import pytest

from tests.support.playbooks import FETCH, POLL, SAVE, statuses, steps
from weirkeep.app import inbox
from weirkeep.app.outputs.notifying import list_notifications
from weirkeep.app.playbooks import steering
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import ConflictError
from weirkeep.core.paging import Window

GATE = "{name: ask, step_type: approval, prompt: 'Keep {orders[0].buyer}?', preview_from: orders, preview_limit: 2}"


def gate(more):
    return f"{GATE[:-1]}, {more}}}"


def audit(bench):
    return inbox.audit_trail(bench.project, COMMAND_LINE, Window(50)).items[::-1]


def test_a_gate_shows_its_preview_notifies_and_is_decided_once_days_later(bench):
    report = bench.run(steps(FETCH, GATE, SAVE))
    [asked] = bench.gates
    assert (report.status, asked.summary, asked.payload["total"]) == ("waiting", "Keep Larkspur Deli?", 3)
    assert [row["total"] for row in asked.payload["preview"]] == ["40", "900"]
    assert list_notifications(bench.project, COMMAND_LINE, Window(5)).items[0].link_path == f"/inbox/{asked.id}"
    bench.project.clock.advance(days=9)
    bench.approve(Actor("approver", Access.EDITOR))
    done = bench.again(report)
    assert (done.status, bench.kept(), len(bench.asked("/orders"))) == ("succeeded", [1, 2, 3], 1)
    assert done.outputs["ask"] == {"approved": True, "decided_by": "approver"}
    with pytest.raises(ConflictError, match="no longer waiting"):
        inbox.approve(bench.project, COMMAND_LINE, asked.id)


def test_a_viewer_sees_nothing_of_what_a_gate_shows(bench):
    bench.run(steps(FETCH, GATE))
    assert inbox.list_proposals(bench.project, Actor("reader", Access.VIEWER)) == []
    bench.approve()
    assert "Larkspur" not in repr(audit(bench))


def test_a_rejection_stops_the_execution(bench):
    report = bench.run(steps(FETCH, GATE, SAVE))
    bench.reject()
    assert (bench.again(report).status, bench.kept()) == ("rejected", [])


def test_a_timeout_never_approves_and_a_retry_asks_again(bench):
    report = bench.run(steps(FETCH, gate("timeout_minutes: 1h"), SAVE))
    [asked] = bench.gates
    bench.project.clock.advance(hours=1)
    with pytest.raises(ConflictError, match="execution retry exec_1"):
        inbox.approve(bench.project, COMMAND_LINE, asked.id)
    assert (bench.again(report).status, bench.kept()) == ("expired", [])
    steering.carry_on(bench.project, steering.retry(bench.project, COMMAND_LINE, "exec_1"))
    bench.approve()
    assert bench.kept() == [1, 2, 3]


def test_skipping_a_gate_withholds_the_writes_and_still_answers(bench):
    ship = "{name: ship, action: call_connector, connector: shop, endpoint: ship}"
    head = "output: {save_to: [chat, document], source: orders}"
    report = bench.run(
        steps(
            FETCH,
            gate("timeout_minutes: 5, on_timeout: skip"),
            SAVE,
            ship,
            "{name: more, action: find_orders}",
            head=head,
        )
    )
    bench.project.clock.advance(minutes=5)
    done = bench.again(report)
    assert list(statuses(done).values()) == ["succeeded", "expired", "withheld", "withheld", "succeeded", "succeeded"]
    assert ([each["type"] for each in done.outputs["output"]["destinations"]], "Larkspur" in done.reply) == (
        ["chat"],
        True,
    )
    assert (done.status, bench.kept(), bench.asked("/ship")) == ("succeeded", [], [])


def test_cancelling_withdraws_the_gate(bench):
    bench.run(steps(FETCH, GATE, SAVE))
    assert (steering.cancel(bench.project, COMMAND_LINE, "exec_1").status, bench.gates) == ("cancelled", [])


def test_auto_approval_is_the_policys_to_give_and_is_audited(bench):
    text = steps(POLL, GATE, SAVE, head="run_context: monitor\napproval_policy: auto_approve")
    assert (bench.run(text).status, bench.kept()) == ("succeeded", [1, 2, 3])
    assert ("policy", "proposal.approved") in [(entry.actor, entry.action) for entry in audit(bench)]
    bench.configure("policy: {auto_approve_playbooks: ['trusted-*']}")
    bench.orders.append({"id": 4, "placed": "2026-06-10"})
    assert bench.run().status == "waiting"


def test_output_that_is_not_saved_unasked_has_a_gate(bench):
    assert bench.run(steps(FETCH, head="output_config: {auto_save: false, save_to: document}")).status == "waiting"


@pytest.mark.parametrize(
    ("decide", "status", "kept"),
    [
        (lambda bench: (bench.approve(), bench.approve()), "succeeded", [1, 1, 2, 2, 3, 3]),
        (lambda bench: bench.reject(), "rejected", []),
        (lambda bench: bench.project.clock.advance(days=15), "expired", []),
        (lambda bench: steering.cancel(bench.project, COMMAND_LINE, "exec_2"), "cancelled", []),
    ],
    ids=["approved", "rejected", "expired", "cancelled"],
)
def test_a_gate_in_a_called_playbook_holds_up_its_caller(bench, decide, status, kept):
    bench.define(steps(FETCH, GATE, SAVE), "inner")
    report = bench.run(steps("{name: call, action: run_playbook, playbook: inner, for_each: [a, b]}"))
    assert (report.status, statuses(report), len(bench.gates)) == ("waiting", {"call": "waiting"}, 1)
    decide(bench)
    done = bench.again(report)
    assert (done.status, statuses(done), bench.kept(), bench.gates) == (status, {"call": status}, kept, [])
