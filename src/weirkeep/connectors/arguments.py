"""An endpoint's parameters as a Pydantic model, which checks a call's arguments and describes its tool."""

import keyword
import re
from collections.abc import Mapping
from datetime import date, datetime
from typing import Annotated, Any, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    create_model,
    model_validator,
)

from weirkeep.connectors.definition.endpoint import Endpoint, Parameter
from weirkeep.connectors.definition.values import ValueType
from weirkeep.connectors.requests import text_or_json
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.validators import without_nulls
from weirkeep.core.wording import listed
from weirkeep.files.json_file import load_json


def _no_flag(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError("it should be a number")
    return given


def _no_epoch(given: Any) -> Any:
    """Pydantic would read 20260301 as seconds since 1970."""
    if not isinstance(given, date) and not re.match(r"\d{4}-", str(given)):
        raise ValueError("write it as YYYY-MM-DD")
    return given


def _from_json(given: Any) -> Any:
    try:
        return load_json(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        raise ValueError("write it as JSON") from None


def _as_list(given: Any) -> Any:
    if isinstance(given, str) and given.startswith("["):
        return _from_json(given)
    return given if isinstance(given, list | tuple) else [given]


_TYPES: dict[ValueType, Any] = {
    # The constraint makes Pydantic refuse text that is not valid Unicode.
    "string": Annotated[
        str,
        StringConstraints(min_length=0),
        BeforeValidator(lambda given: text_or_json(given) if isinstance(given, int | float) else given),
    ],
    "integer": Annotated[int, BeforeValidator(_no_flag)],
    "number": Annotated[int | Annotated[float, Field(allow_inf_nan=False)], BeforeValidator(_no_flag)],
    "boolean": bool,
    "date": Annotated[date, BeforeValidator(_no_epoch)],
    "datetime": Annotated[datetime, BeforeValidator(_no_epoch)],
    "array": Annotated[list[Any], BeforeValidator(_as_list)],
    "object": Annotated[dict[str, Any], BeforeValidator(_from_json)],
}


def value_type(kind: ValueType) -> Any:
    return _TYPES[kind]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", serialize_by_alias=True)

    _null_is_not_given = model_validator(mode="before")(without_nulls)


def arguments_model(name: str, endpoint: Endpoint, /, **more: Any) -> type[Arguments]:
    fields: dict[str, Any] = {}
    for position, parameter in enumerate(endpoint.parameters):
        default: Any = ... if endpoint.needs(parameter) else parameter.default
        described = Field(
            default,
            alias=parameter.name,
            description=parameter.description or None,
            validate_default=default is not None,
        )
        fields[field_name(parameter.name, position)] = (_annotation(parameter), described)
    return create_model(name, __base__=Arguments, **fields, **more)


def field_name(name: str, position: int) -> str:
    """A source's names, such as `from` or `filter[name]`, are not all fit for Python."""
    is_fit = re.fullmatch(r"(?!model_|field_\d)[A-Za-z]\w*", name, re.ASCII) and not keyword.iskeyword(name)
    return name if is_fit and not hasattr(BaseModel, name) else f"field_{position}"


def checked_arguments(label: str, endpoint: Endpoint, given: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON's values, with the defaults filled in."""
    try:
        checked = arguments_model("Arguments", endpoint).model_validate(dict(given))
        return {name: value for name, value in checked.model_dump(mode="json").items() if value is not None}
    except ValidationError as error:
        names, faults = [each.name for each in endpoint.parameters], {}
        for details in error.errors():
            name = str(details["loc"][0]) if details["loc"] else ""
            if details["type"] == "extra_forbidden":
                faults[name] = f"It has no parameter '{name}'. {did_you_mean(name, names)}".strip()
            elif details["type"] == "missing":
                faults[name] = f"It needs the parameter {name}."
            else:
                faults[name] = f"The parameter {name} is wrong: {_reason(details['msg'])}."
        fix = f"It takes {listed(names, 30) or 'no parameters'}."
        raise InvalidInputError(f"{label} was not called. {' '.join(faults.values())}", fix) from None


def objection(parameter: Parameter, value: Any) -> str | None:
    """Why the parameter cannot take the value."""
    try:
        TypeAdapter(_annotation(parameter)).validate_python(value)
    except ValidationError as error:
        return _reason(error.errors()[-1]["msg"])
    return None


def _reason(message: str) -> str:
    return message.removeprefix("Value error, ").replace("Input should", "it should").partition(", unable to")[0]


def _annotation(parameter: Parameter) -> Any:
    def within_bounds(value: Any) -> Any:
        if parameter.enum and value not in parameter.enum and str(value) not in map(text_or_json, parameter.enum):
            raise ValueError(f"it should be one of {listed(list(map(text_or_json, parameter.enum)), 20)}")
        if isinstance(value, int | float) and parameter.minimum is not None and value < parameter.minimum:
            raise ValueError(f"it should be at least {parameter.minimum:.15g}")
        if isinstance(value, int | float) and parameter.maximum is not None and value > parameter.maximum:
            raise ValueError(f"it should be at most {parameter.maximum:.15g}")
        return value

    kind = parameter.items if parameter.type == "array" else parameter.type
    choices = [text_or_json(each) if kind == "string" else each for each in parameter.enum]
    bounds = {"enum": choices or None, "minimum": parameter.minimum, "maximum": parameter.maximum}
    schema: dict[str, Any] = {key: value for key, value in bounds.items() if value is not None}
    plain = _TYPES[kind]
    if parameter.pattern and kind == "string":
        plain = Annotated[str, StringConstraints(pattern=parameter.pattern), *get_args(plain)[2:]]
    one: Any = Annotated[plain, AfterValidator(within_bounds), Field(json_schema_extra=schema)]
    return Annotated[list[one], BeforeValidator(_as_list)] if parameter.type == "array" else one
