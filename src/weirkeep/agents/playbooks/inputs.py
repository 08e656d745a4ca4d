"""What a playbook is given when it starts."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from weirkeep.agents.references import NAME, as_text
from weirkeep.connectors.arguments import value_type
from weirkeep.connectors.definition.values import Value
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.sections import Section
from weirkeep.core.wording import listed

InputType = Literal[
    "any",
    "string",
    "integer",
    "number",
    "boolean",
    "date",
    "datetime",
    "object",
    "array",
    "string[]",
    "integer[]",
    "number[]",
    "record[]",
]
_EXAMPLES = {"date": "a date such as 2026-03-01", "datetime": "a time such as 2026-03-01T09:00Z", "object": "JSON"}
_EXAMPLES |= {"integer": "a whole number", "number": "a number", "boolean": "true or false", "string": "text"}


def _name(text: str) -> str:
    if len(text) > 64 or not re.fullmatch(NAME, text):
        raise ValueError("use up to 64 letters, digits, hyphens and underscores")
    return text


Name = Annotated[str, AfterValidator(_name)]


class BadInputsError(InvalidInputError):
    def __init__(self, cause: str, fix: str, faults: Mapping[str, str]) -> None:
        super().__init__(cause, fix, field=next(iter(faults)))
        # What is wrong with each, by its name.
        self.faults = faults


class Input(Section):
    name: Name
    type: InputType = "string"
    description: str = ""
    default: Value | None = Field(None, description="May hold date variables, such as {yesterday}.")
    required: bool = Field(True, description="If false and there is no default, it is null when left out.")
    enum: tuple[Value, ...] = ()

    @property
    def is_needed(self) -> bool:
        return self.required and self.default is None

    @property
    def is_list(self) -> bool:
        return self.type == "array" or self.type.endswith("[]")

    def converted(self, given: Any) -> Any:
        """From text, as a command line or a form gives it, or from JSON."""
        if self.type == "any" or given is None:
            return given
        is_list, item = self.is_list, self.type.removesuffix("[]")
        if is_list and isinstance(given, str) and not given.lstrip().startswith("["):
            given = [part.strip() for part in given.split(",") if part.strip()]
        try:
            value = _typed("array", given) if is_list else _typed(item, given)
            if self.type.endswith("[]"):
                value = [_typed("object" if item == "record" else item, each) for each in value]
        except ValidationError:
            wanted = f"a list of the type {self.type}" if is_list else _EXAMPLES[item]
            raise InvalidInputError(f"The input {self.name} should be {wanted}.", field=self.name) from None
        choices = list(map(as_text, self.enum))
        if choices and any(as_text(each) not in choices for each in (value if is_list else [value])):
            cause = f"The input {self.name} should be one of {listed(choices, 20)}."
            raise InvalidInputError(cause, did_you_mean(as_text(value), choices), field=self.name)
        return value


def _typed(kind: Any, given: Any) -> Any:
    adapter: TypeAdapter[Any] = TypeAdapter(value_type(kind))
    return adapter.dump_python(adapter.validate_python(given), mode="json")


def checked_inputs(playbook: str, declared: Sequence[Input], given: Mapping[str, Any]) -> dict[str, Any]:
    """Reports all that is wrong at once. Defaults are the caller's to fill in."""
    names, values = [each.name for each in declared], {}
    faults = {
        name: f"It has no input '{name[:64]}'. {did_you_mean(name, names)}" for name in given if name not in names
    }
    for each in declared:
        try:
            values[each.name] = each.converted(given.get(each.name))
            json.dumps(values[each.name], allow_nan=False, ensure_ascii=False).encode()
        except InvalidInputError as error:
            faults[each.name] = str(error)
        except (ValueError, RecursionError):
            faults[each.name] = f"The input {each.name} is not valid text or JSON."
        if each.is_needed and given.get(each.name) is None:
            faults[each.name] = f"It needs the input {each.name}."
    if faults:
        cause = " ".join([f"{playbook} was not started.", *(fault.strip() for fault in faults.values())])
        fix = f"It takes {listed(names, 30)}; give each as `--input NAME=VALUE`." if names else "It takes no inputs."
        raise BadInputsError(cause, fix, faults)
    return values
