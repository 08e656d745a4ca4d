"""batch_move_files."""

import errno
import os

import pytest

from weirkeep.app.actions.context import Earlier
from weirkeep.core.actors import Access, Actor
from weirkeep.core.errors import ForbiddenError


@pytest.fixture
def files(tmp_path):
    for name in ("in/a.png", "in/b.png", "in/c.png", "in/sub/a.png", "receipts/a.png", "secret.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    folders = [tmp_path / each for each in ("in", "receipts")]
    return lambda: {str(p.relative_to(tmp_path)): p.read_text() for f in folders for p in f.rglob("*.png")}


def move(desk, kinds, detected=(), context=None, **options):
    earlier = [Earlier("look", "detect_new_files", "new", {"files": [{"file_id": each} for each in detected]}, ())]
    records = [{"file_id": name, "kind": kind} for name, kind in kinds.items()]
    arguments = {"files": {"results": records}, "routing_rules": {"receipt": "receipts"}, **options}
    return desk.do("batch_move_files", arguments, earlier=lambda: earlier, **context or {})


@pytest.mark.parametrize("has_links", [True, False])
def test_files_go_where_their_rule_says_and_overwrite_nothing(desk, files, monkeypatch, has_links):
    def refuse(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    kinds = {"in/a.png": "Receipt", "in/sub/a.png": "receipt", "in/b.png": "photo"}
    before = files()
    assert (move(desk, kinds, kinds, {"dry_run": True}).count, files()) == (2, before)
    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    done = move(desk, kinds, kinds, {"key": "same"})
    assert done.skipped == [{"file_id": "in/b.png", "reason": "no rule fits it"}]
    assert files() == {
        **{name: name for name in ("in/b.png", "in/c.png", "receipts/a.png")},
        "receipts/a (2).png": "in/a.png",
        "receipts/a (3).png": "in/sub/a.png",
    }
    (desk.project.root / "in/a.png").write_text("another, since")
    assert move(desk, kinds, kinds, {"key": "same"}) == done
    assert files()["in/a.png"] == "another, since"


def test_only_files_that_were_detected_or_allowed_are_moved(desk, files, tmp_path):
    (tmp_path / "in/link.txt").symlink_to(tmp_path / "secret.txt")
    wrong = ["secret.txt", "in/../secret.txt", ".weirkeep/state.db", "in/link.txt", "in/sub", "in/gone.png", "in/\0"]
    assert move(desk, {"in/c.png": "receipt"}).count == 0
    done = move(desk, dict.fromkeys([*wrong, "in/c.png"], "receipt"), from_folders="in")
    assert ([each["file_id"] for each in done.skipped], done.files[0]["file_id"]) == (wrong, "receipts/c.png")


def test_a_user_moves_only_within_shared_folders(desk_with, files):
    desk, hers = desk_with("network: {shared_folders: [in]}"), {"actor": Actor("ana", Access.EDITOR)}
    kinds = {"in/b.png": "receipt", "secret.txt": "receipt"}
    with pytest.raises(ForbiddenError, match="receipts is not in a shared folder"):
        move(desk, kinds, kinds, hers)
    done = move(desk, kinds, kinds, hers, routing_rules={"receipt": "in/done"})
    assert (done.skipped, "in/done/b.png" in files()) == (
        [{"file_id": "secret.txt", "reason": "it is out of reach"}],
        True,
    )
