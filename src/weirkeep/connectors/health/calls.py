"""Calls as signals: how they are stored, how many are kept, and what they add up to for one endpoint."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from typing import Any, NamedTuple

from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.definition.endpoint import Endpoint
from weirkeep.connectors.errors import Fault
from weirkeep.connectors.observation import Observation
from weirkeep.core.hashing import hash_of_text
from weirkeep.core.records import Signal
from weirkeep.core.refs import Ref, RefKind
from weirkeep.runtime.signals import forget_other_sources, has_signal, load_scope, store_signals, trim_batch
from weirkeep.store.database import Transaction

CALLED = "connector.called"
KEPT_OF_A_KIND = 20
_MOST_ABSENT_TOLD_APART = 5
_MAY_BE_THE_CALLERS = (Fault.NOT_FOUND, Fault.REQUEST_REFUSED, Fault.TOO_LARGE, Fault.FORBIDDEN)


class PastCall(NamedTuple):
    id: str
    at: datetime
    seen: Observation
    # The digest of the definition with which it was made.
    definition: str


@dataclass(frozen=True)
class History:
    """One endpoint, with its calls oldest first."""

    connector: Connector
    name: str
    every_call: Sequence[PastCall]
    # Why a probe cannot be sent, if it cannot.
    unprobed: str | None

    @property
    def endpoint(self) -> Endpoint:
        return self.connector.endpoints[self.name]

    @property
    def ref(self) -> Ref:
        return Ref(RefKind.CONNECTOR, (self.connector.id, self.name))

    @property
    def definition(self) -> str:
        return digest_of(self.connector, self.name)

    def telling_calls(self) -> list[PastCall]:
        """Without those whose failure may lie in their arguments, such as the id of a record that is gone."""
        worked = {call.seen.arguments_digest for call in self.every_call if not call.seen.fault}

        def is_callers(seen: Observation) -> bool:
            if seen.probe or seen.fault not in _MAY_BE_THE_CALLERS or not self.endpoint.parameters:
                return False
            return bool(self.endpoint.placeholders) or (seen.status != 410 and seen.arguments_digest not in worked)

        return [call for call in self.every_call if not is_callers(call.seen)]


def trailing(calls: Sequence[PastCall], holds: Callable[[Observation], object]) -> list[PastCall]:
    """The latest calls for which it holds without a break, oldest first."""
    return list(takewhile(lambda call: holds(call.seen), reversed(calls)))[::-1]


def digest_of(connector: Connector, endpoint: str) -> str:
    text = connector.connection.model_dump_json() + connector.endpoints[endpoint].model_dump_json()
    return hash_of_text(text, 12)


def question_digest(endpoint: Endpoint, arguments: Mapping[str, Any]) -> str:
    """Answers can be compared only while the same is asked, and a person who rewrites the endpoint asks anew."""
    asked = [arguments, endpoint.path, endpoint.url_template, endpoint.query, endpoint.body, endpoint.tool]
    return hash_of_text(json.dumps(asked, sort_keys=True, default=str), 12)


def why_unprobed(connector: Connector, endpoint: Endpoint) -> str | None:
    if connector.writes(endpoint):
        return "It writes, so it is never probed."
    if lacking := [each.name for each in endpoint.parameters if endpoint.needs(each) and each.example is None]:
        return f"It cannot be probed until the parameter {lacking[0]} has an example."
    return None


def call_signal(seen: Observation, definition: str, actor: str, now: datetime) -> Signal:
    source = Ref(RefKind.CONNECTOR, (seen.connector, seen.endpoint))
    return Signal(CALLED, source, now, {**seen.model_dump(mode="json"), "definition": definition}, actor)


def store_call(transaction: Transaction, seen: Observation, signal: Signal) -> None:
    """Unless it is there already.

    Each kind of outcome is a batch that is trimmed by itself, so a long outage never pushes out what was normal.
    """
    lacking = min(len(seen.absent_fields), _MOST_ABSENT_TOLD_APART)
    outcome = seen.fault or (f"lacking {lacking}" if seen.count else "empty")
    batch = f"{signal.source} {'probe' if seen.probe else 'call'} {outcome}"
    if has_signal(transaction, batch, signal):
        return
    store_signals(transaction, Ref(RefKind.CONNECTOR, (seen.connector,)), batch, [signal])
    trim_batch(transaction, batch, KEPT_OF_A_KIND)


def forget_other_endpoints(transaction: Transaction, connector: str, endpoints: Collection[str]) -> None:
    """No later call would push out those of an endpoint that was renamed or removed."""
    kept = [Ref(RefKind.CONNECTOR, (connector, name)) for name in endpoints]
    forget_other_sources(transaction, Ref(RefKind.CONNECTOR, (connector,)), CALLED, kept)


def load_calls(transaction: Transaction, connector: str) -> list[PastCall]:
    """Oldest first."""
    return [
        PastCall(
            each.id, each.occurred_at, Observation.model_validate(each.payload), each.payload.get("definition", "")
        )
        for each in load_scope(transaction, Ref(RefKind.CONNECTOR, (connector,)))
    ]
