"""The few numbers that sum a project up."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from weirkeep.app.outputs.notifying import count_new
from weirkeep.app.owners import inbox_owners
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.discovery.proposals import count_deltas, count_unwatched
from weirkeep.runtime.audit import latest_position
from weirkeep.runtime.incidents.stored import count_open
from weirkeep.runtime.proposals import count_waiting


class Deltas(NamedTuple):
    new: int
    dropped: int


@dataclass(frozen=True)
class Attention:
    incidents: int
    proposals: int
    deltas: Mapping[str, Deltas]
    # Where the events begin that these numbers do not count yet.
    position: int
    notifications: int

    @property
    def changed_tables(self) -> int:
        return sum(map(sum, self.deltas.values()))


def attention(project: Project, actor: Actor) -> Attention:
    require(actor, Access.VIEWER, "see what needs attention")
    connections = project.connections()
    with project.store.read() as transaction:
        position = latest_position(transaction)
        deltas = {connection.name: Deltas(*count_deltas(transaction, connection)) for connection in connections}
        return Attention(
            count_open(transaction),
            count_waiting(transaction, project.clock(), inbox_owners(project, actor)),
            deltas,
            position,
            count_new(project, transaction, actor),
        )


def unwatched(project: Project, actor: Actor) -> dict[str, int]:
    """For each connection, how many tables discovery would watch that are not watched."""
    require(actor, Access.VIEWER, "see what is covered")
    connections = project.connections()
    with project.store.read() as transaction:
        return {connection.name: count_unwatched(transaction, connection) for connection in connections}
