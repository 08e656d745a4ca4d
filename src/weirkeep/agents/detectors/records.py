"""New records. Below a floor everything counts as taken; from the floor up, each record is remembered by a digest."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel

from weirkeep.agents.scalars import as_number
from weirkeep.agents.transforms.columns import Column, column_of, comparable_text
from weirkeep.agents.values import Record
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.typed import parse_minutes

MOST_REMEMBERED = 200_000
USUAL_LOOK_BACK_SECONDS = 86_400
Order = Literal["oldest_first", "newest_first"]
# A number, or a time as seconds since 1970.
Mark = int | float


class Memory(BaseModel):
    # What was polled. Another source starts afresh.
    source: str = ""
    # The greatest value of the watermark field, as the source wrote it.
    newest: Any = None
    is_time: bool | None = None
    floor: Mark | None = None
    taken: list[tuple[Mark, list[str]]] = []
    # Those with no value in the watermark field, the most lately seen last.
    unmarked: list[str] = []


@dataclass(frozen=True)
class Watch:
    id_field: str
    watermark_field: str | None = None
    look_back: str | None = None
    order: Order | None = None


@dataclass(frozen=True)
class Poll:
    fresh: list[Record]
    memory: Memory
    # False if new records may lie in the part that was not fetched.
    is_complete: bool
    # The look-back held too many records to remember, and was shortened.
    is_crowded: bool


def poll(watch: Watch, memory: Memory, records: list[Record], *, cut_short: bool, now: datetime) -> Poll:
    """A record whose watermark field has changed is new again, since the source has updated it."""
    written = column_of(records, watch.watermark_field) if watch.watermark_field else Column("", [None] * len(records))
    is_time, marks = _marks(written, memory.is_time)
    taken = defaultdict[Mark | None, dict[str, None]](dict, {at: dict.fromkeys(each) for at, each in memory.taken})
    taken[None] = dict.fromkeys(memory.unmarked)
    fresh = []
    for record, identity, mark in zip(records, column_of(records, watch.id_field).values, marks, strict=True):
        if mark is None or memory.floor is None or mark >= memory.floor:
            digest = _digest(record if identity in (None, "") else identity)
            if taken[mark].pop(digest, True):
                fresh.append(record)
            taken[mark][digest] = None
    unmarked = list(taken.pop(None))[-max(MOST_REMEMBERED, len(records)) :]
    known = [mark for mark in marks if mark is not None]
    is_complete = not cut_short or (watch.order == "newest_first" and _reaches(known, memory.floor))
    floor, newest = memory.floor, memory.newest
    marked = sorted((mark, list(digests)) for mark, digests in taken.items() if mark is not None)
    if marked:
        top = marked[-1][0]
        newest = written.values[marks.index(top)] if top in known else newest
        if is_complete or (watch.order == "oldest_first" and known):
            reached = top if is_complete else max(known)
            # One date mistyped into the future must not hide everything that comes before it.
            reached = min(reached, now.timestamp()) if is_time else reached
            start = reached - look_back_of(watch, is_time=bool(is_time))
            floor = start if floor is None else max(floor, start)
    kept = [each for each in marked if floor is None or each[0] >= floor]
    bounded = _newest_within_limit(kept) if is_complete else kept
    is_crowded = len(bounded) < len(kept)
    changes = {"newest": newest, "is_time": is_time, "floor": bounded[0][0] if is_crowded else floor}
    after = memory.model_copy(update=changes | {"taken": bounded, "unmarked": unmarked})
    return Poll(fresh, after, is_complete, is_crowded)


def look_back_of(watch: Watch, *, is_time: bool) -> Mark:
    if watch.look_back is None:
        return USUAL_LOOK_BACK_SECONDS if is_time else 0
    number = as_number(watch.look_back)
    if is_time and number != 0:
        return 60 * (parse_minutes("look_back", watch.look_back) or 0)
    if number is None or number < 0:
        cause = f"'{watch.watermark_field}' holds numbers, so look_back cannot be '{watch.look_back[:60]}'."
        raise InvalidInputError(cause, "Give a number in the field's own unit.")
    return number


def since(memory: Memory, parameter_type: str) -> Any:
    """What to ask the source for. It lies a little before the floor, since a source may leave out ties."""
    if memory.floor is None:
        return None
    if not memory.is_time:
        return max(0, memory.floor - 1) if memory.floor >= 0 else memory.floor - 1
    if parameter_type in ("integer", "number"):
        return int(memory.floor) - 1
    written = str(memory.newest)
    if parameter_type == "date" or (parameter_type != "datetime" and ":" not in written):
        return datetime.fromtimestamp(memory.floor - 86_400, UTC).date().isoformat()
    has_zone = written.endswith(("Z", "GMT", "UTC")) or any(sign in written[10:] for sign in "+-")
    return f"{datetime.fromtimestamp(memory.floor - 1, UTC):%Y-%m-%dT%H:%M:%S}{'Z' * has_zone}"


def _marks(written: Column, is_time: bool | None) -> tuple[bool | None, list[Mark | None]]:
    if is_time is None:
        first = next((value for value in written.values if value not in (None, "")), None)
        if first is None:
            return None, [None] * len(written.values)
        is_time = as_number(first) is None
    # Times with no offset are read as UTC, whose clock never goes back.
    return is_time, [at and at.timestamp() for at in written.times(UTC)] if is_time else written.numbers()


def _reaches(marks: list[Mark], floor: Mark | None) -> bool:
    return bool(marks) and (floor is None or min(marks) < floor)


def _newest_within_limit(taken: list[tuple[Mark, list[str]]]) -> list[tuple[Mark, list[str]]]:
    start, count = 0, sum(len(digests) for _, digests in taken)
    while count > MOST_REMEMBERED and start < len(taken) - 1:
        count -= len(taken[start][1])
        start += 1
    return taken[start:]


def _digest(identity: Any) -> str:
    return hashlib.blake2b(comparable_text(identity).encode(errors="surrogatepass"), digest_size=8).hexdigest()
