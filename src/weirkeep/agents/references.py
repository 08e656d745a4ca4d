"""References such as `{gifts.results[0].amount}`: how they are written, and what they lead to."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from weirkeep.agents.values import records_in
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.wording import listed

# A name may start with a digit, as in 30_days_ago, but the {3} of a regular expression is none.
NAME = r"(?=\d*[^\W\d])\w[\w-]*"
_STEPS = r"(?:\.\w[\w-]*|\[-?\d{1,9}\])*"
# After the brace only a step's own fields are taken, so that {name}.csv stays a file's name.
_AFTER = r"(?:\.(?:count|results|has_more|watermark)(?![\w-]))?"
BRACED = rf"\{{({NAME}{_STEPS})\}}"
_IN_TEXT = re.compile(rf"\{{{BRACED}\}}|{BRACED}({_AFTER})")
_WHOLE = re.compile(rf"{BRACED}({_AFTER}|\[-?\d{{1,9}}\]{_STEPS})")

Steps = tuple[str | int, ...]


@dataclass(frozen=True)
class Reference:
    name: str
    steps: Steps = ()

    @classmethod
    def parse(cls, path: str) -> Self:
        found = re.findall(r"\[(-?\d+)\]|([\w-]+)", path)
        return cls(found[0][1], tuple(int(index) if index else name for index, name in found[1:]))

    def __str__(self) -> str:
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.steps)
        return f"{{{self.name}{path}}}"

    def follow(self, scope: Mapping[str, Any]) -> Any:
        """Through a skipped step, or past the end of a list, it leads to None. An unknown output is an error."""
        if self.name not in scope:
            raise InvalidInputError(f"{self} refers to nothing.", did_you_mean(self.name, scope))
        value = scope[self.name]
        for position, step in enumerate(self.steps):
            # One record may well lack a field that others have.
            if not position and isinstance(step, str) and _lacks(value, step):
                fix = did_you_mean(step, value, f"It has {listed(list(value), 20)}.")
                raise InvalidInputError(f"{self}: {self.name} has no '{step}'.", fix)
            value = step_into(value, step)
        return value


def _lacks(value: Any, field: str) -> bool:
    if not isinstance(value, StepOutput) or field in value:
        return False
    return field not in ("count", "results") or records_in(value) is None


class StepOutput(dict[str, Any]):
    """Unlike a record, it has every field of its contract."""


def step_into(value: Any, step: str | int) -> Any:
    if isinstance(value, dict) and step in value:
        return value[step]
    items = records_in(value)
    if step == "count" and (items is not None or value is None):
        return len(items or ())
    if items is None:
        return None
    if isinstance(step, int):
        return items[step] if -len(items) <= step < len(items) else None
    if step == "results":
        return items
    return [item.get(step) if isinstance(item, dict) else None for item in items] if items is value else None


def whole_reference(text: str) -> Reference | None:
    found = _WHOLE.fullmatch(text.strip())
    return Reference.parse(found[1] + found[2]) if found else None


def pieces(text: str) -> Iterator[str | Reference]:
    """The text and the references in it, in order. `{{name}}` stands for the text `{name}`."""
    end = 0
    for found in _IN_TEXT.finditer(text):
        yield text[end : found.start()]
        yield f"{{{found[1]}}}" if found[1] else Reference.parse(found[2] + found[3])
        end = found.end()
    yield text[end:]


def text_of_all(values: Iterable[Any]) -> str:
    """Stops as soon as it is too long, since a short template can name a large value any number of times."""
    texts, length = [], 0
    for value in values:
        texts.append(text := as_text(value))
        if (length := length + len(text)) > limits.TEXT_CHARACTERS:
            cause = f"A text would have over {limits.TEXT_CHARACTERS:,} characters."
            raise InvalidInputError(cause, "Put less into it, or hand the value on by itself.")
    return "".join(texts)


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return ", ".join(map(as_text, value))
    if isinstance(value, float):
        return f"{value:.15g}"
    return json.dumps(value, ensure_ascii=False)
