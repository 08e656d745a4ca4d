import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import pytest

from tests.support.frozen import SECRET_URL, contents, desk_at
from tests.support.servers import eventually, free_port, missing
from weirkeep.app import connections
from weirkeep.app.cluster import Roster, Worker
from weirkeep.app.keeping.keys import forget_old_keys, key_status, rotate_key
from weirkeep.app.keeping.moving import move_state
from weirkeep.core.actors import COMMAND_LINE as CLI
from weirkeep.core.errors import ConflictError, InvalidInputError, UnavailableError
from weirkeep.store.secrets import Vault, new_key
from weirkeep.store.tables import incidents
from weirkeep.warehouse.address import Address


def uses(report):
    return [key.secrets for key in report.keys], report.unreadable


def password(project, **environ):
    with desk_at(project.root, **environ).project as another:
        return another.connection("books").address(another.vault).in_full()


def test_a_secret_in_any_column_is_rotated_and_anothers_is_left(shop, tmp_path):
    project, old = shop.project, shop.project.vault.keys()
    ours, foreign = project.vault.encrypt("new kind"), Vault(tmp_path / "other").encrypt("theirs")
    with project.store.write() as transaction:
        transaction.execute(incidents.update().filter_by(id=1).values(assignee=ours, acknowledged_by=foreign))
    assert uses(rotate_key(project, CLI)) == ([3, 0], 1)
    assert project.vault.keys()[1:] == old
    assert uses(forget_old_keys(project, CLI)) == ([3], 1)
    row = contents(project.store)["incidents"][0]
    assert (project.vault.decrypt(row["assignee"]), row["acknowledged_by"]) == ("new kind", foreign)
    assert (password(project), project.vault.key_file.stat().st_mode & 0o777) == (SECRET_URL, 0o600)
    with pytest.raises(InvalidInputError, match="was not encrypted with"):
        password(project, WEIRKEEP_SECRET_KEY=old[0])


@pytest.mark.parametrize(("where", "nth"), [("os.fsync", 1), ("os.replace", 1), ("os.fsync", 2), ("encrypt", 2)])
def test_a_crash_midway_loses_nothing(shop, monkeypatch, where, nth):
    owner, name = (Vault, where) if where == "encrypt" else (os, where[3:])
    real, calls = getattr(owner, name), []

    def crash(*arguments):
        calls.append(1)
        if len(calls) == nth:
            raise KeyboardInterrupt
        return real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, name, crash)
        rotate_key(shop.project, CLI)
    counts, unreadable = uses(key_status(shop.project, CLI))
    assert (counts[-1], unreadable, password(shop.project)) == (2, 0, SECRET_URL)
    if len(counts) > 1:
        with pytest.raises(ConflictError, match="still opens 2 secrets"):
            forget_old_keys(shop.project, CLI)
    assert uses(rotate_key(shop.project, CLI))[0][0] == 2


def test_machines_that_share_a_variable_read_each_other_at_every_stage(shop):
    [old], new, root = shop.project.vault.keys(), new_key(), shop.project.root
    for environ, cause in (({"WEIRKEEP_SECRET_KEY": old}, "holds one key"), ({"WEIRKEEP_REDIS_URL": "set"}, "Workers")):
        with desk_at(root, **environ).project as project, pytest.raises(ConflictError, match=cause):
            rotate_key(project, CLI)
    with desk_at(root, WEIRKEEP_SECRET_KEY=f"{new},{old}").project as project:
        assert uses(key_status(project, CLI)) == ([0, 2], 0)
        assert uses(rotate_key(project, CLI)) == ([2, 0], 0)
    assert [password(project, WEIRKEEP_SECRET_KEY=keys) for keys in (f"{old},{new}", new)] == [SECRET_URL] * 2
    assert shop.project.vault.keys() == [old]


def test_a_password_that_waits_for_a_scan_outlives_a_whole_rotation(shop, postgres, monkeypatch):
    project, lease = shop.project, shop.project.lease
    postgres.sql("CREATE ROLE patient LOGIN PASSWORD 'waiting'")
    address = Address.parse(postgres.url("postgres", "patient:waiting"))

    @contextmanager
    def after_a_rotation(connection):
        rotate_key(project, CLI), forget_old_keys(project, CLI)
        with lease(connection) as held:
            yield held

    monkeypatch.setattr(project, "lease", after_a_rotation)
    connections.edit_connection(project, CLI, "books", address, {})
    assert password(project) == address.in_full()


@pytest.fixture
def redis_url(tmp_path):
    program, port = shutil.which("redis-server") or missing("Redis is not installed"), free_port()
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        yield f"redis://127.0.0.1:{port}/0"
        server.kill()


def test_a_rolling_restart_loses_nothing_and_a_hasty_rotation_is_refused(shop, empty_database, redis_url):
    [old], new, machines = shop.project.vault.keys(), new_key(), {}
    shared = {"WEIRKEEP_DATABASE_URL": empty_database, "WEIRKEEP_REDIS_URL": redis_url}
    move_state(shop.project, CLI, empty_database)

    def with_keys(keys):
        return stack.enter_context(desk_at(shop.project.root, **shared, WEIRKEEP_SECRET_KEY=keys).project)

    def is_up():
        with suppress(UnavailableError):
            return Roster(machines["up"]).workers() == []

    def roll(keys, order):
        """After each restart, the workers are admitted, and all read what the restarted one has just stored."""
        for name in order:
            restarted = machines[name] = with_keys(keys)
            with restarted.store.write() as transaction:
                transaction.execute(incidents.update().filter_by(id=1).values(assignee=restarted.vault.encrypt(name)))
            Roster(machines["up"]).announce_daemon()
            for each, project in machines.items():
                Roster(project).announce(Worker(each, 1))
                assert project.connection("books").address(project.vault).in_full() == SECRET_URL
                assert key_status(project, CLI).unreadable == 0

    with ExitStack() as stack:
        machines |= {name: with_keys(old) for name in ("up", "first", "second")}
        eventually(is_up, what="Redis")
        for keys in (old, f"{old},{new}"):
            roll(keys, ("first", "up", "second"))
            with pytest.raises(ConflictError, match="does not encrypt with this first key yet"):
                rotate_key(with_keys(f"{new},{old}"), CLI)
        roll(f"{new},{old}", ("second", "up", "first"))
        assert uses(rotate_key(machines["up"], CLI)) == ([3, 0], 0)
        roll(new, ("up", "first", "second"))
        with pytest.raises(ConflictError, match="lacks the secret key"):
            Roster(with_keys(old)).announce(Worker("missed", 1))
