"""Records what became of a message, in the outbox and on its incident's timeline."""

from dataclasses import dataclass
from datetime import datetime

from weirkeep.core.refs import ALL_PLAYBOOKS, Ref, RefKind
from weirkeep.runtime import audit
from weirkeep.runtime.alerts.failures import Failure
from weirkeep.runtime.alerts.messages import OPENED, RESOLVED, UPDATED, Message, State, change, first_waiting
from weirkeep.store.database import Transaction
from weirkeep.store.tables import alert_audiences

_NOUNS = {OPENED: "opening", UPDATED: "update", RESOLVED: "recovery"}


@dataclass(frozen=True)
class Recorder:
    transaction: Transaction
    actor: str
    now: datetime

    def delivered(self, message: Message, caveat: str | None) -> None:
        self._end(message, State.DELIVERED, message.attempts + 1, caveat)
        text = f"Sent the {_noun(message)} to {message.destination}. {caveat or ''}"
        self._audit(message, "alert.delivered", text.strip())

    def postponed(self, message: Message, failure: Failure) -> None:
        change(
            self.transaction,
            message,
            attempts=message.attempts + 1,
            problem=failure.reason,
            due_at=failure.next_attempt(message, self.now),
            refused_since=failure.refused_since(message, self.now),
        )
        if not message.attempts:
            text = f"Could not send the {_noun(message)} to {message.destination} yet. {failure.reason}"
            self._audit(message, "alert.delayed", text)

    def given_up(self, message: Message, failure: Failure) -> int:
        """Returns how many messages that ended: a recovery goes with its opening."""
        self._give_up(message, message.attempts + 1, failure.reason)
        if message.notification.event != OPENED:
            return 1
        destination, thread = message.destination, message.notification.thread
        following = first_waiting(self.transaction, destination, thread)
        if following is None:
            self.transaction.execute(alert_audiences.delete().filter_by(thread=thread, destination=destination))
        elif following.notification.event == UPDATED:
            change(self.transaction, following, event=OPENED)
        else:
            self._give_up(following, 0, "It was never told of the incident.")
            return 2
        return 1

    def _give_up(self, message: Message, attempts: int, reason: str) -> None:
        self._end(message, State.GIVEN_UP, attempts, reason)
        text = f"Gave up sending the {_noun(message)} to {message.destination}. {reason}"
        self._audit(message, "alert.given_up", text)

    def _end(self, message: Message, state: State, attempts: int, problem: str | None) -> None:
        change(self.transaction, message, state=state, ended_at=self.now, attempts=attempts, problem=problem)

    def _audit(self, message: Message, action: str, text: str) -> None:
        sent = message.notification
        subject = Ref(RefKind.INCIDENT, (str(sent.incident["id"]),)) if sent.about == "incident" else ALL_PLAYBOOKS
        details = {"destination": message.destination, "event": sent.event, "message_id": sent.id}
        audit.record(self.transaction, audit.Entry(self.now, self.actor, action, subject, text, details=details))


def _noun(message: Message) -> str:
    return _NOUNS.get(message.notification.event, "notification")
