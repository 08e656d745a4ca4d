import os

import pytest

from tests.support.frozen import SECRET_URL, contents, desk_at
from weirkeep.app.keeping.keys import forget_old_keys, key_status, rotate_key
from weirkeep.core.actors import COMMAND_LINE as CLI
from weirkeep.core.errors import ConflictError, InvalidInputError
from weirkeep.store.secrets import Vault, new_key
from weirkeep.store.tables import incidents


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
