"""The demo's own project, which starts afresh each time and never touches a real one."""

import os
import shutil
from importlib.resources import files
from pathlib import Path

from weirkeep.app.project import Project, Reporter
from weirkeep.app.supervisor import only_daemon
from weirkeep.core.errors import ConflictError, InvalidInputError

CONNECTION = "restaurant"
WAREHOUSE_FILE = "restaurant.duckdb"
_ENTRIES = "restaurant.yaml"
_MARKER = ".made-by-weirkeep-demo"
_SETTINGS = """\
# No thresholds anywhere: this only says where to look at columns too.
checks:
  - tables: raw.pos_orders
    columns: all
# The supplier's API runs on this machine.
network:
  allow: [127.0.0.1]
# So that the demo downloads nothing. Entries are searched by keywords.
semantic:
  embeddings: {enabled: false}
"""


def fresh_project(folder: Path, reporter: Reporter) -> Project:
    # A user's state database and model are not the demo's to use.
    environ = {name: value for name, value in os.environ.items() if not name.startswith("WEIRKEEP_")}
    if (folder / _MARKER).exists():
        _refuse_if_running(folder, environ)
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ConflictError(f"{folder} exists, and the demo did not make it.", "Choose another with --folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _MARKER).touch()
        shutil.rmtree(folder / ".weirkeep", ignore_errors=True)
        for name in (WAREHOUSE_FILE, f"{WAREHOUSE_FILE}.wal"):
            (folder / name).unlink(missing_ok=True)
        (folder / "weirkeep.yaml").write_text(_SETTINGS)
    except OSError as error:
        raise InvalidInputError(
            f"Could not write {folder}: {error.strerror}.", "Choose another with --folder."
        ) from None
    return Project(folder, environ, reporter=reporter)


def write_entries(project: Project) -> None:
    folder = project.root / "semantic"
    folder.mkdir(exist_ok=True)
    (folder / _ENTRIES).write_text((files(__package__) / _ENTRIES).read_text())


def write_playbooks(project: Project) -> None:
    _copy(project, "playbooks")


def write_agents(project: Project) -> None:
    _copy(project, "agents")


def _copy(project: Project, name: str) -> None:
    folder = project.root / name
    folder.mkdir(exist_ok=True)
    for each in (files(__package__) / name).iterdir():
        (folder / each.name).write_text(each.read_text())


def _refuse_if_running(folder: Path, environ: dict[str, str]) -> None:
    (folder / "weirkeep.yaml").write_text(_SETTINGS)
    with Project(folder, environ) as earlier, only_daemon(earlier):
        pass
