"""What is shared between workers, with threads in their place and the state in real PostgreSQL."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from weirkeep.agents.outputs.workspace_file import SHARED_MARK, writing
from weirkeep.app.cluster import redis_url
from weirkeep.app.connectors.surroundings import ProjectSurroundings
from weirkeep.app.outputs.places import workspace_path
from weirkeep.app.project import Project
from weirkeep.app.scan_parts import collect_in_parts, probe_part
from weirkeep.app.scanning import evaluate_signals
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import ForbiddenError, InvalidInputError
from weirkeep.monitoring import collection
from weirkeep.store.leases import LeaseLostError
from weirkeep.warehouse.errors import UnreachableError

SETTINGS = "workers: {tables_per_part: 2, warehouse_connections: 2}\n"
TABLE = "CREATE TABLE orders_{} AS SELECT 1 AS id, 9.5 AS amount, now() AS created_at;"


@pytest.fixture
def project(tmp_path, postgres, cli, clock, monkeypatch):
    """No Redis is asked: the variable only switches the limits on."""
    warehouse, state = postgres.new_database(), postgres.url(postgres.new_database())
    postgres.sql("".join(map(TABLE.format, range(6))), warehouse)
    (tmp_path / "weirkeep.yaml").write_text(SETTINGS)
    monkeypatch.setenv("WEIRKEEP_DATABASE_URL", state)
    assert cli("connect", "shop", postgres.url(warehouse)).status == cli("enroll", "shop", "--all").status == 0
    with Project(tmp_path, {"WEIRKEEP_DATABASE_URL": state, "WEIRKEEP_REDIS_URL": "unused"}, clock) as own:
        yield own


def scan(project, offer, slots=8):
    return collect_in_parts(project, COMMAND_LINE, "shop", offer, slots, only_due=False, full=False)


def batches(batch):
    return len({monitor.batch_id for monitor in batch.monitors})


def test_every_table_is_probed_once_whether_workers_do_their_parts_or_lose_them(project):
    lost = []
    for offer in (lambda part: probe_part(project, COMMAND_LINE, part, 0), lost.append):
        batch = scan(project, offer)
        assert (len(batch.monitors), len(batch.signals), batches(batch)) == (6, 12, 3)
    findings = evaluate_signals(project, COMMAND_LINE, "shop")
    assert len({finding.subject.table_name for finding in findings if finding.status == "pass"}) == 6
    with pytest.raises(LeaseLostError):
        probe_part(project, COMMAND_LINE, lost[0], 0)
    assert [batches(scan(project, lost.append, slots)) for slots in (0, 2)] == [1, 2]


def test_a_worker_that_stalls_cannot_write_a_part_that_was_taken_over(project, clock, monkeypatch):
    def stalling(part):
        def collect(*given, **named):
            monkeypatch.undo()
            clock.advance(minutes=2)
            probe_part(project, COMMAND_LINE, part, 0)
            return collection.collect(*given, **named)

        monkeypatch.setattr("weirkeep.app.scanning.collect", collect)
        with pytest.raises(LeaseLostError):
            probe_part(project, COMMAND_LINE, part, 0)

    assert len(scan(project, stalling, slots=2).signals) == 12


def test_all_processes_together_keep_to_the_limit_on_connections(project):
    others = "SELECT count(*), pg_sleep(0.05) FROM pg_stat_activity WHERE datname = current_database()"

    def ask(_):
        with project.warehouse(project.connection("shop")) as warehouse, ThreadPoolExecutor(3) as threads:
            return max(rows[0][0] for rows in threads.map(warehouse.rows, [f"{others} AND state = 'active'"] * 3))

    with ThreadPoolExecutor(4) as workers:
        assert max(workers.map(ask, range(4))) == 2


def test_waiting_for_a_connection_ends_with_the_setting_to_raise(project):
    shop = project.connection("shop")
    with project.warehouse(shop) as first, project.warehouse(shop) as second:
        first.rows("SELECT 1"), second.rows("SELECT 1")
        with project.warehouse(shop, 0.2) as third, pytest.raises(UnreachableError, match="warehouse_connections"):
            third.rows("SELECT 1")
    with project.warehouse(shop, 0.2) as later:
        assert later.rows("SELECT 1") == [(1,)]


def test_shared_storage_does_without_a_write_ahead_log_and_is_closed_to_connectors(tmp_path):
    project, modes = Project(tmp_path, {"WEIRKEEP_STORAGE": "shared", "WEIRKEEP_HOME": "home"}), []
    for _ in range(2):
        with writing(path := workspace_path(project, "project")):
            (tmp_path / "shared" / SHARED_MARK).touch()
        with closing(sqlite3.connect(path)) as database:
            modes += database.execute("PRAGMA journal_mode").fetchone()
    assert modes == ["wal", "delete"]
    for name in (str(path), "home/secret.key"):
        with pytest.raises(ForbiddenError, match="own state"):
            ProjectSurroundings(project, COMMAND_LINE, is_trusted=True).file(name)


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("", "not set"),
        ("amqp://127.0.0.1", "not a Redis URL"),
        ("redis://:hid/den@127.0.0.1/0", "not a Redis URL"),
        ("redis://:hidden@127.0.0.1/0", "need the state in PostgreSQL"),
    ],
)
def test_a_deployment_that_cannot_work_is_refused_without_its_password(tmp_path, url, said):
    with pytest.raises(InvalidInputError, match=said) as refusal:
        redis_url(Project(tmp_path, {"WEIRKEEP_REDIS_URL": url}))
    assert "hid" not in str(refusal.value)
