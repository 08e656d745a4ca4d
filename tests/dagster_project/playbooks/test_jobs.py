import dagster as dg
import pytest
from dagster._core.definitions.definitions_load_context import DefinitionsLoadContext
from dagster._core.definitions.reconstruct import ReconstructableRepository

from tests.support.api_server import Answer
from tests.support.playbook_steps import GATE, ITEMS, MORE
from weirkeep.app.links import record_address
from weirkeep.app.playbooks import performing
from weirkeep.app.playbooks.starting import prepare, queue
from weirkeep.app.users import add_user
from weirkeep.core.actors import COMMAND_LINE, Access


def test_the_launchpad_runs_an_op_for_each_step(location):
    skipped, excused = MORE | {"condition": "{a.count} > 5"}, MORE | {"on_failure": "continue"}
    location.write("daily-take", ITEMS | {"day": "{since}"}, skipped, excused, ITEMS, inputs={"since": "date"}).load()
    location.api.on("/more", Answer(status=404))
    record_address(location.project, "console", "http://127.0.0.1:8000")
    result = location.launch("daily_take", since="2026-03-01")
    assert location.outcomes(result) == {"a": "succeeded", "b": "skipped", "c": "failed", "d": "succeeded"}
    assert location.api.requests[0].query == {"day": "2026-03-01"}
    [first] = [event.step_output_data.metadata for event in result.events_for_node("a") if event.is_successful_output]
    assert (first["records"].value, first["console"].value) == (2, "http://127.0.0.1:8000/executions/exec_1")
    [execution] = location.executions()
    assert (execution.status, execution.started_by, execution.dagster_run_id) == ("succeeded", "dagster", result.run_id)
    assert location.tick().requests == []

    copied = {"weirkeep/execution": "exec_1", "weirkeep/purpose": "resume"}
    failure = location.launch("daily_take", copied, since="").failure_data_for_node("a").user_failure_data
    assert "needs the input since" in failure.description
    with pytest.raises(dg.DagsterInvalidConfigError):
        location.launch("daily_take", actor="admin")


def test_odd_names_and_broken_playbooks_leave_the_location_up(location, tmp_path):
    names = ["a-b", "a_b", "class", "größe", "finish_execution", "waiting_executions", "a_b__x"]
    for name in names:
        location.write(name, *(ITEMS | {"name": step} for step in ("x", "input", "p-q", "p_q", "é")), schedule="@daily")
    location.write("broken", {"action": "nothing"})
    (tmp_path / "playbooks/garbled.yaml").write_bytes(b"\xff\x00: [")
    location.load().repository.load_all_definitions()
    jobs = {job.run_tags.get("weirkeep/playbook"): job for job in location.repository.get_all_jobs()}
    assert (jobs.keys() - {None}, jobs["a_b"].name) == (set(names), "a_b")
    assert list(location.outcomes(location.launch(jobs["a-b"].name)).values()) == ["succeeded"] * 5
    assert location.tick("changed_playbooks").requests == []

    (tmp_path / "weirkeep.yaml").write_text("scann: {}")
    assert {job.name for job in location.load().repository.get_all_jobs()} == {"finish_execution", "reload_playbooks"}
    (tmp_path / "weirkeep.yaml").unlink()
    assert [request.job_name for request in location.tick("changed_playbooks").requests] == ["reload_playbooks"]


@pytest.mark.parametrize("change", ["steps", "removed"])
def test_an_execution_finishes_with_the_definition_that_it_started_with(location, cli, tmp_path, change):
    location.write("p", ITEMS, MORE, ITEMS)
    cli("run", "p", "--background")
    location.write("p", MORE | {"name": "b"}, MORE | {"name": "new"}, ITEMS | {"name": "a"})
    if change == "removed":
        (tmp_path / "playbooks/p.yaml").unlink()
    result = location.load().play()
    assert (result.success, location.executions()[0].status) == (True, "succeeded")
    assert location.asked() == ["/items", "/more", "/items"]
    assert "c: succeeded, 2 records." in [entry.user_message for entry in location.instance.all_logs(result.run_id)]


def test_re_executing_retries_from_the_failure_or_starts_anew(location, instance):
    location.write("p", ITEMS, MORE, ITEMS)
    location.api.on("/more", Answer(status=404), [])
    repository = ReconstructableRepository.for_module("platform_defs.playbooks.definitions", "defs")
    job = repository.get_reconstructable_job("p")
    with DefinitionsLoadContext.scoped(DefinitionsLoadContext.get()):
        failed = dg.execute_job(job, instance)
        assert location.outcomes(failed) == {"a": "succeeded", "b": "FAILURE"}
        options = dg.ReexecutionOptions.from_failure(failed.run_id, instance)
        retried = dg.execute_job(job, instance, reexecution_options=options)
        assert location.outcomes(retried) == {"b": "succeeded", "c": "succeeded"}
        assert location.asked() == ["/items", "/more", "/more", "/items"]
        dg.execute_job(job, instance, reexecution_options=dg.ReexecutionOptions(retried.run_id))
    assert [execution.status for execution in location.executions()] == ["succeeded", "succeeded"]


@pytest.mark.parametrize(("is_terminated", "status"), [(True, "cancelled"), (False, "running")])
def test_terminating_cancels_and_a_shutdown_does_not(location, monkeypatch, is_terminated, status):
    def interrupt(*_):
        if is_terminated:
            location.instance.report_run_canceling(location.instance.get_runs()[0])
        raise dg.DagsterExecutionInterruptedError

    location.write("p", ITEMS, MORE).load()
    with monkeypatch.context() as patch:
        patch.setattr(performing, "attempt", interrupt)
        location.launch("p")
    assert location.executions()[0].status == status
    assert [location.run(request).success for request in location.tick().requests] == [True] * (not is_terminated)


def test_a_users_data_stays_out_of_dagster(location):
    ada = add_user(location.project, COMMAND_LINE, "ada", Access.EDITOR).actor
    steps = {"action": "transform_data", "data": "{rows}", "operations": []}, GATE | {"prompt": "{rows}?"}
    failing = {"action": "query_workspace", "sql": "SELECT * FROM {word}"}
    location.write("gated", *steps, inputs={"rows": "record[]"}).write("failing", failing, inputs=["word"]).load()
    for name, inputs in {"gated": {"rows": [{"x": "hush"}]}, "failing": {"word": "hush"}}.items():
        queue(location.project, prepare(location.project, ada, name, inputs, context="background"))
        run_id = location.play().run_id
        assert "hush" in location.executions()[-1].message
        assert "hush" not in repr([location.instance.all_logs(run_id), location.instance.get_run_by_id(run_id)])
