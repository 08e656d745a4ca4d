"""What the store promises on PostgreSQL as on SQLite, and on which everything else rests."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest
import sqlalchemy as sa

from weirkeep.app.events import Follower
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import UnavailableError
from weirkeep.core.refs import WHOLE_PROJECT
from weirkeep.runtime.audit import latest_position
from weirkeep.store.interruptions import OutageError


@pytest.fixture(params=["sqlite", "postgresql"])
def project(request, watcher_with):
    if request.param == "sqlite":
        return watcher_with().project
    server = request.getfixturevalue("postgres")
    return watcher_with(WEIRKEEP_DATABASE_URL=server.url(server.new_database())).project


def add_one(project, action):
    """Gives what it read before it wrote."""
    with project.store.write() as transaction:
        before = latest_position(transaction)
        project.audit(transaction, COMMAND_LINE, action, WHOLE_PROJECT, "")
        return before


def test_writers_take_turns_readers_see_one_moment_and_no_event_is_missed(project):
    follower, heard = Follower(project), []
    with ThreadPoolExecutor() as threads, project.store.read() as reading:
        assert latest_position(reading) == 0
        with project.store.write() as slow:
            project.audit(slow, COMMAND_LINE, "incident.slow", WHOLE_PROJECT, "")
            wait([quick := threads.submit(add_one, project, "incident.quick")], 0.3)
            heard += follower.poll(project, COMMAND_LINE)
        assert (quick.result(), latest_position(reading)) == (1, 0)
    heard += follower.poll(project, COMMAND_LINE)
    assert [event["event"] for event in heard] == ["incident.slow", "incident.quick"]

    with pytest.raises(UnavailableError) as refused, project.store.write() as transaction:
        transaction.execute(sa.text("SELECT * FROM no_such_table"))
    assert not isinstance(refused.value, OutageError)
