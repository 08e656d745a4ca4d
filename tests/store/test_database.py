import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from tests.support.servers import free_port
from weirkeep.core.errors import ConflictError, InvalidInputError, UnavailableError
from weirkeep.store import versions
from weirkeep.store.database import Store
from weirkeep.store.statements import upsert
from weirkeep.store.tables import leases, metadata

NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)


def test_the_migrations_build_the_tables_that_the_code_expects(store):
    with store.read() as transaction:
        context = MigrationContext.configure(transaction, opts={"version_table": versions.VERSION_TABLE})
        assert compare_metadata(context, metadata) == []


def test_the_list_of_revisions_matches_the_migrations():
    found = [script.revision for script in ScriptDirectory(str(versions.MIGRATIONS)).walk_revisions()]
    assert tuple(reversed(found)) == versions.REVISIONS


def test_state_from_a_newer_release_is_refused_untouched(store, location):
    with store.write() as transaction:
        transaction.exec_driver_sql(f"UPDATE {versions.VERSION_TABLE} SET version_num = '9999'")
        transaction.exec_driver_sql("DROP TABLE leases")
    store.close()
    before = None if isinstance(location, str) else location.read_bytes()

    with pytest.raises(ConflictError, match=r"newer Weirkeep.*9999.*Upgrade"):
        Store(location)

    assert before is None or location.read_bytes() == before
    with store.read() as transaction:
        assert not sa.inspect(transaction).has_table("leases")


def test_a_failed_transaction_leaves_nothing(store):
    with pytest.raises(ZeroDivisionError), store.write() as transaction:
        upsert(transaction, leases, [{"name": "a", "fence": 1, "expires_at": NOON}])
        raise ZeroDivisionError
    with store.read() as transaction:
        assert transaction.execute(leases.select()).all() == []


def test_upsert_replaces_and_times_come_back_in_utc(store):
    in_tokyo = NOON.astimezone(timezone(timedelta(hours=9)))
    with store.write() as transaction:
        upsert(transaction, leases, [{"name": "a", "fence": 1, "expires_at": NOON - timedelta(days=1)}])
        upsert(transaction, leases, [{"name": "a", "fence": 2, "expires_at": in_tokyo}])
        [row] = transaction.execute(leases.select()).all()
    assert (row.fence, row.expires_at.isoformat()) == (2, "2026-01-01T12:00:00+00:00")


def test_first_commands_may_create_the_state_at_the_same_time(location):
    opening = "import sys, pathlib; from weirkeep.store.database import Store; a = sys.argv[1]; "
    opening += "Store(a if '://' in a else pathlib.Path(a))"
    processes = [subprocess.Popen([sys.executable, "-c", opening, str(location)]) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4


def test_a_damaged_file_is_named_and_kept(tmp_path):
    (path := tmp_path / "state.db").write_bytes(b"not a database" * 100)
    with pytest.raises(UnavailableError, match=r"state\.db.*not a database"):
        Store(path)
    assert path.read_bytes() == b"not a database" * 100


@pytest.mark.parametrize(
    ("url", "error"),
    [
        ("postgresql://me:hunter22@127.0.0.1:{port}/state", UnavailableError),
        ("postgresql://me:hunter22@ss@127.0.0.1:{port}/state", InvalidInputError),
        ("mysql://me:hunter22@127.0.0.1/state", InvalidInputError),
        ("hunter22", InvalidInputError),
    ],
)
def test_a_wrong_database_url_is_explained_without_its_password(url, error):
    with pytest.raises(error, match="WEIRKEEP_DATABASE_URL") as raised:
        Store(url.format(port=free_port()))
    assert "hunter22" not in str(raised.value)
    assert "ss@" not in str(raised.value)
