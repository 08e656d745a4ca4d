"""Brings two people's changes to one agent together."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from weirkeep.agents.composing.editing import appended, data_of, with_value, without
from weirkeep.files.shape import Place

_NAMING = ("name", "connector_id", "skill_id", "type")


class Clash(NamedTuple):
    place: Place
    # What the other put there. None if they removed it.
    theirs: Any


@dataclass
class Merge:
    text: str
    clashes: list[Clash] = field(default_factory=list)

    def take(self, place: Place, base: Any, mine: Any, theirs: Any) -> None:
        if theirs in (base, mine):
            return
        base = type(mine)() if base is None and isinstance(mine, dict | list) else base
        sides = base, mine, theirs
        if all(isinstance(each, dict) for each in sides):
            for key in base | theirs:
                self.take((*place, key), *(each.get(key) for each in sides))
        elif all(isinstance(each, list) for each in sides) and _line_up(*sides):
            for at, items in enumerate(zip(*sides, strict=False)):
                self.take((*place, at), *items)
            for item in theirs[len(base) :]:
                self.text = self.text if item in mine else appended(self.text, place, item)
        elif mine == base:
            self.text = without(self.text, place) if theirs is None else with_value(self.text, place, theirs)
        else:
            self.clashes.append(Clash(place, theirs))


def merged(base: str, mine: str, theirs: str) -> Merge:
    """My text, with what they have changed since `base`. Where both changed a value, mine stays, and it is a clash."""
    merge = Merge(theirs if mine == base else mine)
    if mine != base:
        merge.take((), data_of(base), data_of(mine), data_of(theirs))
    return merge


def _line_up(base: list[Any], *others: list[Any]) -> bool:
    """Whether each still starts with the same items, so that a position means one thing in all."""
    return all(list(map(_name, each[: len(base)])) == list(map(_name, base)) for each in others)


def _name(item: Any) -> Any:
    return next((item[key] for key in _NAMING if key in item), None) if isinstance(item, dict) else item
