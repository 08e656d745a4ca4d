import os
import random
import sys

import pytest

from weirkeep.agents.detectors import folders
from weirkeep.app.actions.detecting import FolderWatch, has_news
from weirkeep.core.actors import Access, Actor
from weirkeep.core.errors import ForbiddenError, NotFoundError

INBOX = {"folder_id": "inbox", "settle_seconds": 0}
open_for_writing = folders._open_for_writing


@pytest.fixture(autouse=True)
def no_other_writers(monkeypatch):
    """Asking every process takes longer than the rest of a poll."""
    monkeypatch.setattr(folders, "_open_for_writing", set)


def new(run, **more):
    return [file["file_id"] for file in run("detect_new_files", **INBOX | more)["files"]]


def test_only_finished_files_of_the_types_are_taken(run):
    for name in ("a.JPEG", "b.pdf", "b.pdf.part", ".c.pdf", "~$d.pdf", "e.txt", "sub/f.pdf"):
        run.write(f"inbox/{name}", name)
    assert new(run, file_types=["jpg", ".pdf"]) == ["inbox/a.JPEG", "inbox/b.pdf"]
    assert new(run, recursive=True) == ["inbox/e.txt", "inbox/sub/f.pdf"]


def test_a_file_with_an_old_date_is_new_and_a_touched_or_renamed_one_is_not(run):
    first = run.write("inbox/a.txt", "one")
    new(run)
    os.utime(old := run.write("old.txt", "two"), (1, 1))
    old.rename(first.with_name("old.txt"))
    os.utime(first, (5, 5))
    assert new(run) == ["inbox/old.txt"]
    first.rename(first.with_name("renamed.txt"))
    assert new(run) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells how a file is open")
def test_a_file_that_is_open_for_writing_waits(run, monkeypatch):
    monkeypatch.setattr(folders, "_open_for_writing", open_for_writing)
    with run.write("inbox/a.txt", "half").open("a"):
        assert new(run) == []
        assert "a.txt (it is still being written)" in run.notes
    assert new(run) == ["inbox/a.txt"]


def test_a_file_that_grows_while_it_settles_waits(run):
    path = run.write("inbox/a.txt", "half")
    run.context["checkpoint"] = lambda: path.write_text(path.read_text() + "more")
    assert new(run, settle_seconds=0.05) == []
    run.context.clear()
    assert (new(run), new(run)) == (["inbox/a.txt"], [])


@pytest.mark.parametrize("seed", range(5))
def test_the_changes_add_up_to_the_folder(run, seed):
    chance, real, mirror = random.Random(seed), {}, {}
    (run.project.root / "inbox").mkdir()
    for _ in range(25):
        for name in chance.sample("abcdef", chance.randrange(3)):
            if name in real and chance.random() < 0.4:
                (run.project.root / "inbox" / name).unlink()
                del real[name]
            else:
                real[name] = "x" * chance.randrange(3)
                os.utime(run.write(f"inbox/{name}", real[name]), (chance.randrange(1000),) * 2)
        news, before = has_news(run.step(), "detect_folder_changes", FolderWatch(**INBOX)), run.watermark
        found = run("detect_folder_changes", **INBOX)
        assert {kind: [each["name"] for each in found[kind]] for kind in ("added", "edited", "deleted")} == {
            "added": sorted(real.keys() - mirror.keys()),
            "edited": sorted(name for name in real.keys() & mirror.keys() if real[name] != mirror[name]),
            "deleted": sorted(mirror.keys() - real.keys()),
        }
        assert news in (None, bool(found["count"]))
        assert run.watermark["files"].keys() == real.keys()
        if chance.random() < 0.2:
            run.watermark = before
        else:
            mirror = dict(real)
            assert has_news(run.step(), "detect_folder_changes", FolderWatch(**INBOX)) is False


def test_a_missing_folder_is_an_error_and_not_a_deletion(run):
    with pytest.raises(NotFoundError, match="inbox does not exist"):
        run("detect_folder_changes", **INBOX)
    assert has_news(run.step(), "detect_new_files", FolderWatch(**INBOX)) is None


def test_an_editor_sees_only_shared_folders(steps_with):
    run = steps_with("network: {shared_folders: [inbox]}")
    run.context["actor"] = Actor("ed", Access.EDITOR)
    run.write("inbox/a.txt", "shared").with_name("link.txt").symlink_to(run.write("own/b.txt", "not shared"))
    assert new(run) == ["inbox/a.txt"]
    with pytest.raises(ForbiddenError, match="not in a shared folder"):
        new(run, folder_id="own")
