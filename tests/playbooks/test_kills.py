"""A process is killed at its Nth write, for every N, and another carries on."""

import gc
import os
import signal
import sqlite3
import traceback
from itertools import count

import pytest

from tests.support.playbooks import POLL, SAVE, furnish, steps
from weirkeep.agents.executions.records import find_executions
from weirkeep.agents.executions.steps import load_steps
from weirkeep.app.outputs.notifying import list_notifications
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.paging import Window

PLAYBOOK = steps(
    POLL,
    SAVE,
    "{name: ask, step_type: approval}",
    "{name: ship, action: shop_ship, for_each: [1, 2], order: '{item}'}",
    """name: route
    action: route_output
    data: '{orders}'
    destinations:
      - {type: append_to_existing, document_id: log.md}
      - {type: file_export, format: csv}
      - {type: notification, message: Shipped}""",
    head="run_context: monitor",
)


def to_the_end(bench):
    while bench.run().status == "waiting":
        bench.approve()


def die_at(number):
    """Before each commit to any SQLite file, amid a table's rows, and around each file's rename."""
    writes, connect = count(1), sqlite3.connect

    def point():
        if next(writes) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*arguments, **options):
        connection, changed = connect(*arguments, **options), []

        def trace(statement):
            if statement.startswith(("INSERT", "UPDATE", "CREATE")):
                changed.append(statement)
            if (statement == "COMMIT" and changed) or ("O''Hare" in statement[:400] and "kept" in statement[:40]):
                changed.clear()
                point()

        connection.set_trace_callback(trace)
        return connection

    def around(act):
        return lambda *arguments, **options: (point(), act(*arguments, **options), point())[1]

    sqlite3.connect, os.replace, os.link = traced, around(os.replace), around(os.link)


def was_killed(bench, number):
    if not (child := os.fork()):
        try:
            gc.disable()
            die_at(number)
            bench.project = Project(bench.project.root, {}, bench.project.clock)
            to_the_end(bench)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


def completed(bench):
    with bench.project.store.read() as transaction:
        executions = find_executions(transaction, id=1)
        return {
            name: s for e in executions for name, s in load_steps(transaction, e).items() if s.status == "succeeded"
        }


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_no_completed_step_runs_again_and_no_row_is_lost_or_doubled(tmp_path, shop_api):
    boundaries = set()
    for number in count(0):
        bench = furnish(tmp_path / str(number), shop_api)
        bench.define(PLAYBOOK)
        # The first round is not forked, so that the others find everything imported.
        if number and not was_killed(bench, number):
            break
        with bench.project:
            before, asked = completed(bench), len(bench.asked("/ship"))
            boundaries.add(len(before))
            bench.project.clock.advance(minutes=5)
            to_the_end(bench)
            after = completed(bench)
            assert ({name: after[name] for name in before}, len(after)) == (before, 5), number
            assert "ship" not in before or len(bench.asked("/ship")) == asked
            assert len({request.headers["Idempotency-Key"] for request in bench.asked("/ship")}) == 2
            assert (bench.kept(), bench.run().status) == ([1, 2, 3], "suppressed"), number
            assert list_notifications(bench.project, COMMAND_LINE, Window(9)).total == 2, number
        written = [path.read_text() for ending in ("md", "csv") for path in bench.project.root.rglob(f"*.{ending}")]
        assert [text.count("Larkspur") for text in written] == [1, 1], number
    assert boundaries == {0, 1, 2, 3, 4, 5}
