"""Stores what each call showed, and what it wrote.

Both wait for a state that is away: the call has been made, and to fail now would have it made again.
"""

from weirkeep.app.connectors.library import connector_ref
from weirkeep.app.project import Project
from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.health.calls import call_signal, digest_of, forget_other_endpoints, store_call
from weirkeep.connectors.observation import Observation
from weirkeep.core.actors import Actor
from weirkeep.core.records import new_id
from weirkeep.runtime.audit import Entry, read_log, record
from weirkeep.store.interruptions import outlast

_ENTRIES_LOOKED_AT = 200


def record_call(project: Project, actor: Actor, connector: Connector, observation: Observation) -> None:
    """`connector` is the definition that was called, so a call that outlasts a repair never counts as its proof."""
    signal = call_signal(observation, digest_of(connector, observation.endpoint), actor.name, project.clock())

    def store() -> None:
        with project.store.write() as transaction:
            store_call(transaction, observation, signal)
            forget_other_endpoints(transaction, connector.id, connector.endpoints)

    outlast(store)


def record_write(project: Project, actor: Actor, connector: str, message: str) -> None:
    subject, details, is_repeat = connector_ref(connector), {"call": new_id("call")}, False
    entry = Entry(project.clock(), actor.name, "connector.wrote", subject, message, details=details)

    def store() -> None:
        nonlocal is_repeat
        with project.store.write() as transaction:
            latest = read_log(transaction, subject=subject, limit=_ENTRIES_LOOKED_AT) if is_repeat else []
            is_repeat = True
            if all(each.details != details for each in latest):
                record(transaction, entry)

    outlast(store)
