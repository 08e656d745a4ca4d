"""What can be wired into an input: by the checker's own rules, and with the likeliest first."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from difflib import SequenceMatcher
from typing import NamedTuple

from weirkeep.agents.playbooks.dates import DATE_NAMES
from weirkeep.agents.playbooks.kinds import LIST, OBJECT, described, fits, kinds_of, list_in, shape_at
from weirkeep.agents.references import Reference, whole_reference
from weirkeep.core.errors import NotFoundError
from weirkeep.files.shape import Shape

_DATES = (*DATE_NAMES, "7_days_ago", "30_days_ago")
_ABOUT_TIME = re.compile(r"date|time|since|until|after|before|from|start|end")
_BOOKKEEPING = {"warnings", "has_more", "watermark", "read_private_data", "tool_calls", "execution_id", "decided_by"}
ALIKE = 0.75


class Offer(NamedTuple):
    reference: Reference
    shape: Shape
    # 0 for the step just before, and more for those further up. None for what is no step's output.
    distance: int | None

    @property
    def label(self) -> str:
        is_records = self.distance is not None and not self.reference.steps and holds_records(self.shape)
        kind = "a date" if self.is_date else "its records" if is_records else described(self.shape)
        return f"{str(self.reference)[1:-1]} ({kind})"

    @property
    def is_date(self) -> bool:
        return self.distance is None and self.reference.name in _DATES

    def likeness(self, name: str) -> float:
        last = next((step for step in reversed(self.reference.steps) if isinstance(step, str)), self.reference.name)
        ours, theirs = (set(re.split(r"[\W_]+", each.lower())) for each in (name, last))
        shared = len(ours & theirs) / len(ours | theirs)
        return max(SequenceMatcher(None, name.lower(), last.lower()).ratio(), shared and 0.5 + shared / 2)


def upstream(inputs: Mapping[str, Shape], outputs: Sequence[tuple[str, Shape]]) -> list[Offer]:
    """`inputs` also holds the item of a repeated step."""
    named = [(name, shape, distance) for distance, (name, shape) in enumerate(reversed(outputs))]
    found = []
    for name, shape, distance in [*named, *((name, shape, None) for name, shape in inputs.items())]:
        for steps in _paths(shape):
            with suppress(NotFoundError):
                if whole_reference(str(reference := Reference(name, steps))) == reference:
                    found.append(Offer(reference, shape_at(shape, reference), distance))
    return found + [Offer(Reference(name), Shape.of(str), None) for name in _DATES if name not in inputs]


def _paths(shape: Shape) -> Iterator[tuple[str | int, ...]]:
    yield ()
    for name, inner in shape.fields.items():
        yield (name,)
        yield from ((name, each) for each in inner.fields)
        yield from ((name, 0, each) for each in inner.item.fields)


def fitting(offers: Sequence[Offer], name: str, wanted: Shape) -> list[Offer]:
    takes_dates = bool(_ABOUT_TIME.search(name.lower())) or any(
        isinstance(each, type) and issubclass(each, date) for each in wanted.types
    )
    needs = kinds_of(wanted)

    def likelihood(offer: Offer) -> float:
        has, steps, likeness = kinds_of(offer.shape), offer.reference.steps, offer.likeness(name)
        is_records = not steps and holds_records(offer.shape) and (not needs or OBJECT in kinds_of(wanted.item))
        score = 10 * likeness * (likeness >= ALIKE) + (4 if is_records else 2 if has & needs else 0)
        if offer.is_date:
            return score + (0.5 if takes_dates else -5)
        score -= 4 * bool(steps and steps[-1] in _BOOKKEEPING) + 0.3 * len(steps)
        return score + (0.9 if offer.distance is None else 1 / (1 + offer.distance))

    return sorted((each for each in offers if fits(each.shape, wanted)), key=likelihood, reverse=True)


def holds_records(shape: Shape) -> bool:
    items = list_in(shape)
    return items is not None and LIST in kinds_of(items)


def record_fields(offers: Sequence[Offer]) -> list[str]:
    """The names of the fields that records further up are known to have, the nearest first."""
    return list(dict.fromkeys(str(each.reference.steps[-1]) for each in offers if 0 in each.reference.steps))
