"""Trigger phrases, such as "look into [org] nonprofit". The words in a slot's place fill an input."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from weirkeep.agents.profiles.profile import Profile

_SLOT = re.compile(r"\[([^\[\]]*)\]")


@dataclass(frozen=True)
class Match:
    # How many of the message's words the phrase spells out.
    weight: int
    slots: dict[str, str]
    # What comes before and after the phrase.
    rest: str
    # The slot that ends the phrase, and so may have caught more than its value.
    open_slot: str | None


def phrases_of(profile: Profile) -> list[str]:
    """Those that its own author wrote. A skill that it merely names does not make it answer unasked."""
    written = [each.get("triggers") for each in (profile.playbook, *profile.playbooks) if isinstance(each, dict)]
    return [*profile.triggers, *(str(phrase) for each in written if isinstance(each, list) for phrase in each)]


def best_match(phrases: Iterable[str], message: str) -> Match | None:
    found = filter(None, (_match(phrase, message) for phrase in phrases))
    return max(found, key=lambda each: (each.weight, len(each.slots)), default=None)


def _match(phrase: str, message: str) -> Match | None:
    """Piece by piece, since one pattern with several slots could take very long to fail."""
    pieces = _SLOT.split(phrase)
    literals, names = [re.findall(r"\w+", each) for each in pieces[::2]], [each.strip() for each in pieces[1::2]]
    if not any(literals) or not all(literals[1:-1]):
        return None
    spans, position = list[tuple[int, int]](), 0
    for at, words in enumerate(literals):
        pattern = re.compile(r"(?i)(?<!\w)" + r"\W+".join(words) + r"(?!\w)")
        if not words:
            spans.append((len(message),) * 2 if at else (0, 0))
        elif found := pattern.search(message, position):
            spans.append(found.span())
        else:
            return None
        position = spans[-1][1]
    slots = {name: message[spans[at][1] : spans[at + 1][0]].strip(" \n,:?!") for at, name in enumerate(names)}
    rest = f"{message[: spans[0][0]]} {message[spans[-1][1] :]}".strip()
    open_slot = names[-1] if names and not literals[-1] else None
    return Match(sum(map(len, literals)), slots, rest, open_slot) if all(slots.values()) else None
