"""A damaged, newer or hostile archive is refused, and leaves nothing behind."""

import hashlib
import json
import random
import sqlite3
from contextlib import closing
from io import BytesIO
from zipfile import ZIP_BZIP2, ZIP_STORED, ZipFile, ZipInfo

import pytest

from tests.support.frozen import all_releases, contents, desk_at, files_in
from weirkeep.app.keeping import restore as restoring
from weirkeep.app.keeping.archive import unpack
from weirkeep.core.actors import COMMAND_LINE as CLI
from weirkeep.core.errors import UnavailableError, WeirkeepError

GOOD = all_releases()[-1] / "backup.zip"
WORKSPACE = "storage/project/workspace.sqlite"


def rewritten(changes, manifest=None, *, listed=True, method=ZIP_STORED):
    """A change is new bytes, None to leave a member out, or SQL to run on it. `listed` makes the manifest agree."""
    with ZipFile(GOOD) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if not (listed and is_dagsters(name))}
    heading = json.loads(members.pop("manifest.json")) | (manifest or {})
    for name, change in changes.items():
        members[name] = after_sql(members[name], change) if isinstance(change, str) else change
    members = {name: content for name, content in members.items() if content is not None}
    if listed:
        heading["members"] = {n: {"size": len(c), "sha256": hashlib.sha256(c).hexdigest()} for n, c in members.items()}
    with ZipFile(file := BytesIO(), "w", method) as archive:
        for name, content in {**members, "manifest.json": json.dumps(heading)}.items():
            archive.writestr(name, content)
    return file.getvalue()


def is_dagsters(name):
    """Those are left out, since loading them starts Dagster."""
    return name.startswith(("dagster.db", "printed/"))


def after_sql(content, text):
    with closing(sqlite3.connect(":memory:")) as database:
        # These two bytes ask for a log, which memory cannot have.
        database.deserialize(content[:18] + b"\1\1" + content[20:])
        database.executescript(text)
        return database.serialize()


def state(text):
    return lambda: rewritten({"state.db": text})


def member(name):
    return lambda: rewritten({name: b"x"})


CASES = {
    "empty": (lambda: b"", "not a zip"),
    "cut short": (lambda: GOOD.read_bytes()[:-3000], "not a zip"),
    "no state": (lambda: rewritten({"state.db": None}), "it has no state"),
    "a member is lost": (lambda: rewritten({WORKSPACE: None}, listed=False), "not those that its manifest lists"),
    "a member is changed": (lambda: rewritten({"secret.key": b"A" * 44}, listed=False), "not as it was written"),
    "a member is added": (lambda: rewritten({"project/a": b"x"}, listed=False), "not those that its manifest lists"),
    "no date": (lambda: rewritten({}, {"created_at": "soon"}), "manifest is malformed"),
    "a method without bounds": (lambda: rewritten({}, method=ZIP_BZIP2), "compressed in another way"),
    "a newer archive": (lambda: rewritten({}, {"format": 2, "members": 1}, listed=False), "newer Weirkeep"),
    "a newer state": (state("UPDATE weirkeep_version SET version_num = '9999'"), "newer Weirkeep"),
    "a path upwards": (member("project/../../escaped"), "has no place"),
    "a path from the root": (member("project//escaped"), "has no place"),
    "a hook": (member("project/.git/hooks/pre-commit"), "has no place"),
    "a file beside the owners'": (member("storage/secret.key"), "has no place"),
    "a file where a folder is": (member("project/playbooks"), "Could not write"),
    "a bad key": (member("secret.key"), "its key is malformed"),
    "no database": (lambda: rewritten({"state.db": b"x" * 999}), "cannot be read"),
    "a view": (state("DROP TABLE polls; CREATE VIEW polls AS SELECT 1"), "more than tables"),
    "a trigger": (
        lambda: rewritten({WORKSPACE: "CREATE TRIGGER t AFTER INSERT ON kept BEGIN DELETE FROM kept; END"}),
        "more than tables",
    ),
    "a table is lost": (state("DROP TABLE polls"), "incomplete"),
    "an older version than it has": (state("UPDATE weirkeep_version SET version_num = '0002'"), "up to date"),
    "an orphan": (state("DELETE FROM teams"), "cannot be stored"),
    "not JSON": (state("UPDATE watermarks SET state = '{'"), "cannot be stored"),
    "not text": (state("UPDATE users SET role = CAST(x'ff' AS text)"), "table users could not be read"),
    "a document outside": (state("UPDATE output_files SET path = '../../../secret.key'"), "outside the storage"),
}


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    with desk_at(tmp_path_factory.mktemp("outer") / "project").project as project:
        yield project


def assert_untouched(project):
    assert not any(contents(project.store).values())
    assert {name for name in files_in(project.root.parent) if "state.db" not in name} == {
        "project/.weirkeep/.gitignore"
    }
    assert [path.name for path in project.root.iterdir()] == [".weirkeep"]


@pytest.mark.parametrize("case", CASES)
def test_it_is_refused(case, target, tmp_path):
    make, cause = CASES[case]
    (path := tmp_path / "b.zip").write_bytes(make())
    with pytest.raises(WeirkeepError, match=cause):
        restoring.restore(target, CLI, path)
    assert_untouched(target)


def test_no_changed_byte_changes_what_is_restored(tmp_path):
    good, chance, path, refused = GOOD.read_bytes(), random.Random(1), tmp_path / "b.zip", 0
    expected = unpack(GOOD, None)[0]
    # The zip's own tables are at its end.
    for at in (*chance.sample(range(len(good)), 50), *chance.sample(range(len(good) - 1500, len(good)), 150)):
        path.write_bytes(good[:at] + bytes([good[at] ^ chance.randrange(1, 256)]) + good[at + 1 :])
        try:
            assert unpack(path, None)[0] == expected
        except WeirkeepError:
            refused += 1
    assert refused > 100


class UnmarkedName(ZipInfo):
    def _encodeFilenameFlags(self):  # noqa: N802
        return self.filename.encode(), 0


@pytest.mark.parametrize(
    ("top", "separator", "entry"),
    [("", "/", ZipInfo), ("./", "/", ZipInfo), ("my backup/", "/", UnmarkedName), ("backup/", "\\", ZipInfo)],
    ids=["zip", "tar", "macOS", "PowerShell"],
)
def test_one_that_was_unzipped_and_zipped_again_reads_the_same(top, separator, entry, tmp_path):
    odd = ("project/playbooks/manifest.json", "storage/project/documents/__MACOSX Zoë.md")
    (clean := tmp_path / "clean.zip").write_bytes(rewritten(dict.fromkeys(odd, b"x")))
    litter = [f"{top}project/", f"{top}project/playbooks/", f"{top}.DS_Store", f"__MACOSX/{top}._manifest.json"]
    with ZipFile(clean) as source, ZipFile(again := tmp_path / "again.zip", "w") as archive:
        for name, content in (
            dict.fromkeys(litter, b"") | {top + n: source.read(n) for n in source.namelist()}
        ).items():
            (info := entry(name.replace("/", separator))).create_system = 3 if separator == "/" else 0
            archive.writestr(info, content)
    assert unpack(again, None) == unpack(clean, None)


def test_one_that_would_fill_the_disk_is_not_unpacked(target, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: type("Usage", (), {"free": 100_000}))
    with pytest.raises(WeirkeepError, match="has no room"):
        restoring.restore(target, CLI, GOOD)
    assert_untouched(target)


def test_a_failure_at_the_very_end_takes_all_back(target, monkeypatch):
    def fail(*_):
        raise UnavailableError("The disk is full.")

    monkeypatch.setattr(restoring, "_take_keys", fail)
    with pytest.raises(UnavailableError):
        restoring.restore(target, CLI, GOOD, with_dagster=False)
    assert_untouched(target)
