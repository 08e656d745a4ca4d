"""Plain data that remembers where each part was written, so that validation can point there."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.wording import listed
from weirkeep.files.shape import Place, Shape

M = TypeVar("M", bound=BaseModel)

_MOST_PROBLEMS_SHOWN = 30
# A model may take the keys under this one as if they stood beside it.
_LIFTED = "config"
_SECTION = "should hold 'key: value' lines", "Put a space after each colon, and indent the keys of a section alike."
_LIST = "should be a list", "Start each item with '- ', or write [a, b]."
_WORDING = {
    **dict.fromkeys(("model_type", "model_attributes_type", "dict_type"), _SECTION),
    **dict.fromkeys(("list_type", "tuple_type", "set_type", "frozen_set_type"), _LIST),
    **dict.fromkeys(
        ("int_parsing", "int_type", "int_from_float"), ("should be a whole number", "Write digits only, with no unit.")
    ),
    **dict.fromkeys(
        ("float_parsing", "float_type"), ("should be a number", "Write it with a decimal point and no unit.")
    ),
    **dict.fromkeys(("bool_parsing", "bool_type"), ("should be true or false", "")),
    "string_type": ("should be text", "Put it in quotes."),
    "missing": ("is missing", "Add it."),
}


class Origin(NamedTuple):
    source: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}" if self.line else self.source


class Problem(NamedTuple):
    origin: Origin
    cause: str
    fix: str = ""

    def __str__(self) -> str:
        return f"{self.origin}: {self.cause} {self.fix}".rstrip()


class RefusedDocumentError(InvalidInputError):
    problems: list[Problem]


@dataclass
class Document:
    data: Any
    origins: dict[Place, Origin]
    problems: list[Problem] = field(default_factory=list)

    def validate(self, model: type[M]) -> M:
        """Values are never quoted in a problem, since any of them may be a secret."""
        try:
            result = model.model_validate(self.data)
        except ValidationError as error:
            # Pydantic also calls a list too short when it is its items that are at fault.
            found = zip(error.errors(), self.explained(error, model), strict=True)
            problems = [problem for details, (_, problem) in found if not _is_only_emptied(details)]
            raise refusal(self.problems + problems) from None
        if self.problems:
            raise refusal(self.problems)
        return result

    def origin_of(self, place: Place) -> Origin:
        """Or of the nearest part around it that was written."""
        return next(self.origins[place[:end]] for end in range(len(place), -1, -1) if place[:end] in self.origins)

    def explained(self, error: ValidationError, model: type[BaseModel]) -> list[tuple[Place, Problem]]:
        root = Shape.of(model)
        return [(details["loc"], self._explain(details, root)) for details in error.errors(include_url=False)]

    def _explain(self, error: ErrorDetails, root: Shape) -> Problem:
        place = self._written_place(error["loc"][:-1] if error["type"] == "missing" else error["loc"])
        origin = self.origin_of(place)
        if error["type"] == "extra_forbidden" and place:
            return Problem(origin, f"{_subject(place)} is not a known key.", _key_advice(place, root))
        if error["type"] == "missing":
            place = (*place, error["loc"][-1])
        cause, fix = _wording(error)
        return Problem(origin, f"{_subject(place)} {cause}.", fix)

    def _written_place(self, location: Place) -> Place:
        """Pydantic's location, less the names that it adds for the branches of a union."""
        place: Place = ()
        value = self.data
        for step in location:
            if isinstance(value, dict) and step not in value and step in _lifted(value):
                place, value = (*place, _LIFTED), value[_LIFTED]
            if isinstance(step, int) and _is_list_by_name(value) and step < len(value):
                step = list(value)[step]
            in_list = isinstance(value, list) and isinstance(step, int) and step < len(value)
            if in_list or (isinstance(value, dict) and step in value):
                place, value = (*place, step), value[step]
        return place


def _is_only_emptied(error: ErrorDetails) -> bool:
    return error["type"] == "too_short" and len(error["input"]) >= error["ctx"]["min_length"]


def _is_list_by_name(value: Any) -> bool:
    """Such as a playbook's inputs, which its model turns into a list."""
    return isinstance(value, dict) and bool(value) and all(isinstance(each, dict) for each in value.values())


def _lifted(section: dict[Any, Any]) -> dict[Any, Any]:
    return found if isinstance(found := section.get(_LIFTED), dict) else {}


def refusal(problems: list[Problem]) -> RefusedDocumentError:
    ordered = sorted(dict.fromkeys(problems), key=lambda problem: problem.origin)
    lines = [f"  {problem}" for problem in ordered[:_MOST_PROBLEMS_SHOWN]]
    if len(ordered) > len(lines):
        lines.append(f"  and {len(ordered) - len(lines):,} more.")
    if len(ordered) == 1:
        error = RefusedDocumentError(f"{ordered[0].origin}: {ordered[0].cause}", ordered[0].fix)
    else:
        error = RefusedDocumentError("\n".join([f"There are {len(ordered):,} problems:", *lines]))
    error.problems = ordered
    return error


def dotted(place: Place) -> str:
    return "".join(f"[{step}]" if isinstance(step, int) else f".{_shown(step)}" for step in place).removeprefix(".")


def _shown(key: str) -> str:
    # A missing space, as in {password:hunter2}, makes the value part of the key.
    start = re.split(r"[:=]", key)[0][:60]
    return key if start == key else f"{start}…"


def _subject(place: Place) -> str:
    return f"'{dotted(place)}'" if place else "the file"


def _wording(error: ErrorDetails) -> tuple[str, str]:
    kind, context = error["type"], error.get("ctx", {})
    if error["input"] is None and kind.endswith("_type"):
        return "has no value", "Give it one or remove it; to mean the word null, put it in quotes."
    if kind in _WORDING:
        return _WORDING[kind]
    if kind in ("literal_error", "enum"):
        choices = re.findall(r"'([^']*)'", context["expected"])
        return f"should be {context['expected']}", did_you_mean(str(error["input"]), choices)
    if kind == "union_tag_invalid":
        choices = re.findall(r"'([^']*)'", context["expected_tags"])
        cause = f"needs {context['discriminator']} to be one of {context['expected_tags']}"
        return cause, did_you_mean(context["tag"], choices)
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    _, should, rest = message.partition(" should ")
    return (f"should {rest}" if should and kind != "value_error" else f"is not valid: {message}"), ""


def _key_advice(place: Place, root: Shape) -> str:
    if place[-2:-1] == (_LIFTED,) and _LIFTED not in root.at(place[:-2]).fields:
        place = (*place[:-2], place[-1])
    key, known = str(place[-1]), list(root.at(place[:-1]).fields)
    if key in known:
        return "It belongs to another type; remove it."
    elsewhere = [found for found, _ in root.places() if isinstance(found[-1], str) and found[-1] not in known]
    homes = [_home(found[:-1]) for found in elsewhere if found[-1] == key]
    if homes:
        return f"It belongs {' or '.join(homes[:3])}; check its indentation."
    for found in elsewhere:
        if dotted(found) == key:
            return f"Write '{found[-1]}' on a line of its own, indented {_home(found[:-1])}."
    return did_you_mean(key, known, f"The keys here are {listed(known, 20)}." if known else "Remove it.")


def _home(place: Place) -> str:
    if place and isinstance(place[-1], int):
        return f"in an item of '{dotted(place[:-1])}'"
    return f"under '{dotted(place)}'" if place else "at the top level"
