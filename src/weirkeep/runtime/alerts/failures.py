"""Why an alert did not arrive, when to try again, and when to stop."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum
from http import HTTPStatus

from weirkeep.runtime.alerts.messages import Message

_FIRST_WAIT_SECONDS = 5
_LONGEST_WAIT_SECONDS = 900
_BUSY = frozenset((408, 425, 429, 502, 503, 504))
_BAD_MESSAGE = frozenset((400, 413, 415, 422))


class Trouble(Enum):
    """Each with how long it is borne. The likelier it is that only this message fails, the sooner the rest go on."""

    DOWN = timedelta(days=7)
    # Not at once: the name may be a typo, or be set only in the environment of another process.
    REMOVED = timedelta(days=1)
    ERROR = timedelta(hours=6)
    BAD_MESSAGE = timedelta(minutes=10)

    @property
    def is_refusal(self) -> bool:
        return self in (Trouble.ERROR, Trouble.BAD_MESSAGE)


@dataclass(frozen=True)
class Failure:
    # Always our own words: a receiver's answer can echo a secret.
    reason: str
    trouble: Trouble = Trouble.DOWN
    retry_after_seconds: float = 0
    # One of several recipients refuses for good. Trying again would only repeat it to the others.
    reached_the_rest: bool = False

    def next_attempt(self, message: Message, now: datetime) -> datetime:
        backed_off = _FIRST_WAIT_SECONDS * 2 ** min(message.attempts, 20)
        return now + timedelta(seconds=min(max(backed_off, self.retry_after_seconds), _LONGEST_WAIT_SECONDS))

    def refused_since(self, message: Message, now: datetime) -> datetime | None:
        return (message.refused_since or now) if self.trouble.is_refusal else None

    def is_final(self, message: Message, now: datetime) -> bool:
        return now - (self.refused_since(message, now) or message.created_at) >= self.trouble.value


def failure_of_status(status: int, asked_wait: float | None = None) -> Failure | None:
    if 200 <= status < 300:
        return None
    phrase = next((known.phrase for known in HTTPStatus if known == status), "")
    reason = f"It answered {status} {phrase}".strip()
    reason += ", and redirects are not followed." if 300 <= status < 400 else "."
    if status in _BUSY:
        return Failure(reason, Trouble.DOWN, asked_wait or 0)
    return Failure(reason, Trouble.BAD_MESSAGE if status in _BAD_MESSAGE else Trouble.ERROR)
