"""Finds a name among others, or makes one that differs from them."""

from collections.abc import Collection, Iterator
from itertools import count


def spelling_of(name: str, known: Collection[str]) -> str | None:
    """The very spelling wins over one in another case."""
    alike = (other for other in known if other.casefold() == name.casefold())
    return name if name in known else next(alike, None)


def numbered(name: str) -> Iterator[str]:
    """`note`, `note_2`, `note_3`, without end."""
    yield name
    yield from (f"{name}_{number}" for number in count(2))


def unused_name(wish: str, *taken: Collection[str]) -> str:
    return next(name for name in numbered(wish) if not any(name in each for each in taken))
