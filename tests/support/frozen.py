"""Working copies of the frozen releases, which have rows in every table."""

import shutil
from pathlib import Path

import pytest

from tests.support.chatting import Desk
from tests.support.playbooks import ORDERS
from tests.support.watching import MovingClock
from weirkeep.app.project import Project
from weirkeep.store.copying import TRANSIENT
from weirkeep.store.tables import metadata

RELEASES = Path(__file__).parents[1] / "frozen/releases"
PASSWORD, TOKEN, SECRET_URL = "correct horse battery", "vendor-token-1", "postgresql://ann:s3cret@books.example/books"
# In place of the folder that a release was made in, and of its servers' addresses.
ROOT, API, WEBHOOK = "/srv/shop", "https://shop.example", "https://alerts.example"


def all_releases():
    return sorted(RELEASES.iterdir(), key=lambda folder: tuple(map(int, folder.name.split("."))))


def thaw(root, release=None):
    """Without its webhook, so that nothing is sent."""
    release = release or all_releases()[-1]
    shutil.copytree(release / "project", root, dirs_exist_ok=True)
    shutil.copytree(release / "home", root / ".weirkeep")
    mute(root)
    return root


def mute(root):
    lines = (root / "weirkeep.yaml").read_text().splitlines(keepends=True)
    (root / "weirkeep.yaml").write_text("".join(line for line in lines if WEBHOOK not in line))


def desk_at(root, **environ):
    """Its clock is a little past the last thing that happened."""
    clock = MovingClock()
    clock.advance(hours=2)
    return Desk(Project(root, environ, clock), None, ORDERS)


def contents(store):
    """Every lasting row, by table."""
    with store.read() as transaction:
        return {
            table.name: sorted((row._asdict() for row in transaction.execute(table.select())), key=repr)
            for table in metadata.sorted_tables
            if table not in TRANSIENT
        }


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def shop(tmp_path):
    with (desk := desk_at(thaw(tmp_path / "shop"))).project:
        yield desk


@pytest.fixture
def empty_database(postgres):
    return postgres.url(postgres.new_database())
