import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest

from tests.support.frozen import SECRET_URL, contents, desk_at, files_in
from weirkeep.app.keeping.backup import back_up
from weirkeep.app.keeping.restore import restore
from weirkeep.app.outputs.places import workspace_path
from weirkeep.app.supervisor import only_daemon
from weirkeep.core.actors import COMMAND_LINE as CLI
from weirkeep.core.errors import ConflictError, ForbiddenError
from weirkeep.core.refs import Ref
from weirkeep.files.folders import file_stamp
from weirkeep.runtime.finding_cursor import changes_since, latest_position
from weirkeep.store import copying
from weirkeep.store.secrets import new_key
from weirkeep.store.tables import graph, users
from weirkeep.store.tables.outputs import output_files


def comparable(project):
    """Without what a backup and a restore change on purpose."""
    found = contents(project.store)
    found["audit_log"] = [row for row in found["audit_log"] if not row["action"].startswith("state.")]
    for table, column in (("graph_namespaces", "token"), ("output_files", "stamp")):
        found[table] = [row | {column: None} for row in found[table]]
    return found


def password(project):
    return project.connection("books").address(project.vault).in_full()


def test_everything_goes_round_through_both_engines(shop, tmp_path, empty_database):
    shop.user("gone")
    with shop.project.store.write() as transaction:
        transaction.execute(users.delete().filter_by(name="gone"))
    first, source = comparable(shop.project), shop.project
    for name, environ in (
        ("pg", {"WEIRKEEP_DATABASE_URL": empty_database, "WEIRKEEP_STORAGE": "../disk"}),
        ("lite", {}),
    ):
        with source:
            made = back_up(source, CLI, tmp_path / f"{name}.zip", with_key=True)
        (tmp_path / name).mkdir()
        with (desk := desk_at(tmp_path / name, **environ)).project as source:
            done = restore(source, CLI, tmp_path / f"{name}.zip")
            assert comparable(source) == first
            assert (done.rows, done.files, done.set_aside, done.unreadable_secrets) == (made.rows, 12, [], 0)
            assert (password(source), desk.kept(actor=desk.user("ann"))) == (SECRET_URL, [1, 2, 3])
    assert (tmp_path / "pg.zip").stat().st_mode & 0o777 == 0o600
    assert (tmp_path / "disk/project/workspace.sqlite").exists()
    for folder in ("semantic", "connectors", "playbooks", "agents", "reports", ".weirkeep/outputs/project/documents"):
        assert files_in(tmp_path / "lite" / folder) == files_in(shop.project.root / folder) != {}
    with source:
        desk.user("new")
        assert [row["id"] for row in contents(source.store)["users"]] == [1, 2, 4]
        assert contents(source.store)["graph_namespaces"] != contents(shop.project.store)["graph_namespaces"]


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
def test_a_backup_is_of_one_moment_whatever_is_written_meanwhile(shop, tmp_path, monkeypatch, request, engine):
    if engine == "postgresql":
        back_up(shop.project, CLI, tmp_path / "first.zip")
        shop = desk_at(tmp_path / "pg", WEIRKEEP_DATABASE_URL=request.getfixturevalue("empty_database"))
        restore(shop.project, CLI, tmp_path / "first.zip")
    before, carry, written = comparable(shop.project), copying._carry_counter, []

    def write_between_tables(*arguments):
        if not written:
            written.append(shop.user("late"))
            with shop.project.store.write() as transaction:
                transaction.execute(graph.vectors.delete())
        carry(*arguments)

    monkeypatch.setattr(copying, "_carry_counter", write_between_tables)
    # The first row is only in the workspace's log, and the second is not committed.
    with shop.project, closing(sqlite3.connect(workspace_path(shop.project, "project"), isolation_level=None)) as busy:
        busy.executescript("INSERT INTO kept (id) VALUES (7); BEGIN; INSERT INTO kept (id) VALUES (8)")
        back_up(shop.project, CLI, tmp_path / "b.zip")
    with (desk := desk_at(tmp_path / "new")).project as project:
        restore(project, CLI, tmp_path / "b.zip")
        assert written and comparable(project) == before
        assert desk.kept()[-2:] == [3, 7]


def test_the_key_comes_only_when_asked_for(shop, tmp_path):
    project, key = shop.project, shop.project.vault.key_file
    # The storage may be a disk that also holds the key.
    (project.storage_folder / "secret.key").write_bytes(key.read_bytes())
    assert back_up(project, CLI, tmp_path / "b.zip").secrets == 2
    with ZipFile(tmp_path / "b.zip") as archive:
        whole = b"".join(map(archive.read, archive.namelist()))
    assert [secret for secret in (key.read_bytes(), b"s3cret", b"vendor-token") if secret in whole] == []

    with desk_at(tmp_path / "keyless").project as keyless:
        assert restore(keyless, CLI, tmp_path / "b.zip").unreadable_secrets == 2
        keyless.vault.key_file.write_bytes(key.read_bytes())
        assert password(keyless) == SECRET_URL
    with desk_at(tmp_path / "own", WEIRKEEP_SECRET_KEY=new_key()).project as own:
        assert restore(own, CLI, tmp_path / "b.zip", key).unreadable_secrets == 0
        assert (password(own), own.vault.key_file.exists()) == (SECRET_URL, False)


def test_the_projects_own_files_stay_and_a_playbooks_are_still_its_own(shop, tmp_path):
    project, report = shop.project, "reports/orders.md"
    with project.store.write() as transaction:
        stamp = file_stamp(project.root / report)
        transaction.execute(output_files.update().filter_by(path=report).values(stamp=stamp))
    (project.storage_folder / "project/documents/link.md").symlink_to(project.vault.key_file)
    assert [each[-7:] for each in back_up(project, CLI, tmp_path / "b.zip").left_out] == ["link.md"]

    desk, elsewhere = desk_at(tmp_path / "new"), tmp_path / "elsewhere"
    desk.write("playbooks/ask.yaml", "mine"), desk.write("weirkeep.yml", "{}"), elsewhere.mkdir()
    (desk.project.root / "agents").symlink_to(elsewhere)
    with desk.project as new:
        aside = restore(new, CLI, tmp_path / "b.zip").set_aside
        stamps = {row["path"]: row["stamp"] for row in contents(new.store)["output_files"]}
    [folder] = (new.state_folder / "restored").iterdir()
    assert (len(aside), sorted(files_in(folder))) == (3, ["agents/buyer.yaml", "playbooks/ask.yaml", "weirkeep.yaml"])
    assert ((new.root / "playbooks/ask.yaml").read_text(), files_in(elsewhere)) == ("mine", {})
    assert stamps[report] == file_stamp(new.root / report)


def test_a_dagster_that_has_seen_later_findings_is_shown_all_again(shop, tmp_path):
    back_up(shop.project, CLI, tmp_path / "b.zip")
    with desk_at(tmp_path / "new").project as project:
        restore(project, CLI, tmp_path / "b.zip")
        with project.store.read() as transaction:
            scope = Ref.connection("wh")
            assert len(changes_since(transaction, scope, "999 2030-01-01T00:00:00+00:00")) == 9
            assert changes_since(transaction, scope, latest_position(transaction, scope)) == set()


def test_a_restore_that_was_killed_is_finished_by_the_next(shop, tmp_path):
    back_up(shop.project, CLI, tmp_path / "b.zip")
    desk = desk_at(tmp_path / "new")
    desk.write("playbooks/ask.yaml", (shop.project.root / "playbooks/ask.yaml").read_text())
    desk.write("playbooks/.restore0123.partial", "steps")
    with desk.project as project:
        assert restore(project, CLI, tmp_path / "b.zip").set_aside == []
    assert files_in(project.root / "playbooks") == files_in(shop.project.root / "playbooks")


def test_nothing_is_overwritten(shop, tmp_path):
    back_up(shop.project, CLI, path := tmp_path / "b.zip")
    before = contents(shop.project.store)
    with pytest.raises(ConflictError, match="exists already"):
        back_up(shop.project, CLI, path)
    with pytest.raises(ConflictError, match="is not empty"):
        restore(shop.project, CLI, path)
    with pytest.raises(ForbiddenError):
        back_up(shop.project, shop.user("ann"), tmp_path / "c.zip")
    assert contents(shop.project.store) == before
    with desk_at(tmp_path / "up").project as busy, only_daemon(busy), pytest.raises(ConflictError, match="is running"):
        restore(busy, CLI, path)
    (desk := desk_at(tmp_path / "new")).write(".weirkeep/outputs/project/workspace.sqlite", "another")
    with desk.project, pytest.raises(ConflictError, match="The storage has something else"):
        restore(desk.project, CLI, path)


def test_the_commands(cli, shop, tmp_path, monkeypatch):
    assert "has no state" in cli("backup").err
    monkeypatch.setenv("WEIRKEEP_PROJECT", str(shop.project.root))
    assert "2 secrets that only the key at" in cli("backup").out
    assert "Would remove" in cli("prune", "--dry-run").out
    assert [key["secrets"] for key in cli("key", "rotate", "--json").json["keys"]] == [2, 0]
    monkeypatch.setenv("WEIRKEEP_PROJECT", str(tmp_path / "new"))
    [path] = tmp_path.glob("weirkeep-*.zip")
    restored = cli("restore", path)
    assert (restored.status, "No key here opens 2 secrets" in restored.err) == (0, True)
    monkeypatch.setenv(
        "WEIRKEEP_SECRET_KEY", f"{cli('key', 'new').out.strip()},{shop.project.vault.key_file.read_text()}"
    )
    assert [line.split()[1] for line in cli("key", "status").out.splitlines()[2:]] == ["0", "0", "2"]
