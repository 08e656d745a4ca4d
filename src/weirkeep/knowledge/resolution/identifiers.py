"""Declared external ids: equal ones link, and differing ones veto."""

from collections.abc import Iterable, Mapping

from weirkeep.knowledge.resolution.records import Record

Ids = Mapping[str, frozenset[str]]

# An id held under more unrelated names than this is a form's default, not anyone's id.
_MOST_NAMES = 20


def ids_of(records: Iterable[Record]) -> Ids:
    found: dict[str, set[str]] = {}
    for record in records:
        for scheme, value in record.ids:
            found.setdefault(scheme, set()).add(value)
    return {scheme: frozenset(values) for scheme, values in found.items()}


def clash(ours: Ids, theirs: Ids) -> str | None:
    """The scheme in which both have ids and none is the same."""
    return next((scheme for scheme in ours if scheme in theirs and not ours[scheme] & theirs[scheme]), None)


def shared(ours: Ids, theirs: Ids) -> tuple[str, str] | None:
    both = ((scheme, value) for scheme in ours for value in ours[scheme] & theirs.get(scheme, frozenset()))
    return min(both, default=None)


def is_overused(holders: Iterable[Record]) -> bool:
    return len({name.words[0][:3] for record in holders for name in record.names[:1]}) > _MOST_NAMES
