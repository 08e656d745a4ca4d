"""Long lists a part at a time, since a statement, a request or memory takes only so much."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
# Well within the values that one statement may have, in SQLite and PostgreSQL alike.
IDS_AT_ONCE = 5000


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """In place of `itertools.batched`, which needs Python 3.12."""
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch
