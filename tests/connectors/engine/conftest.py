import pytest

from tests.support.api_server import ALLOW_LOOPBACK, ApiServer
from tests.support.connectors import Source
from tests.support.loopback import loopback_only  # noqa: F401
from weirkeep.app.project import Project


@pytest.fixture(scope="module")
def server():
    with ApiServer() as started:
        yield started


@pytest.fixture
def api(server):
    server.reset()
    return server


@pytest.fixture
def source(tmp_path, api, clock):
    (tmp_path / "weirkeep.yaml").write_text(ALLOW_LOOPBACK + "  shared_folders: [shared]\n")
    with Project(tmp_path, {}, clock) as project:
        yield Source(project, api)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that calls would have slept."""
    monkeypatch.setattr("weirkeep.connectors.sender.sleep", (asked := []).append)
    return asked
