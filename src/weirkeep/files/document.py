"""Plain data that remembers where each part was written, so that validation can point there."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from weirkeep.core.errors import InvalidInputError
from weirkeep.files.complaints import LIFTED, cause_and_fix, key_advice, subject_at
from weirkeep.files.shape import Place, Shape

M = TypeVar("M", bound=BaseModel)

_MOST_PROBLEMS_SHOWN = 30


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
            return Problem(origin, f"{subject_at(place)} is not a known key.", key_advice(place, root))
        if error["type"] == "missing":
            place = (*place, error["loc"][-1])
        cause, fix = cause_and_fix(error)
        return Problem(origin, f"{subject_at(place)} {cause}.", fix)

    def _written_place(self, location: Place) -> Place:
        """Pydantic's location, less the names that it adds for the branches of a union."""
        place: Place = ()
        value = self.data
        for step in location:
            if isinstance(value, dict) and step not in value and step in _lifted(value):
                place, value = (*place, LIFTED), value[LIFTED]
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
    return found if isinstance(found := section.get(LIFTED), dict) else {}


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
