"""A step's `output_schema`: the shape that a model has to answer in, and that later steps may rely on."""

from datetime import date, datetime
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, create_model, model_validator

from weirkeep.core.errors import did_you_mean
from weirkeep.core.sections import Section

_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "date": date,
    "datetime": datetime,
    "object": dict[str, Any],
    "record": dict[str, Any],
    "array": list[Any],
}


def _known_type(text: str) -> str:
    if (base := text.removesuffix("[]").removesuffix("[]")) not in _TYPES:
        choices = f"The types are {', '.join(_TYPES)}, and lists such as string[]."
        raise ValueError(f"there is no such type. {did_you_mean(base, _TYPES, choices)}")
    return text


class Shaped(BaseModel):
    """Its fields go by their aliases, since a declared name may be any text, or one that Pydantic keeps for itself."""

    model_config = ConfigDict(serialize_by_alias=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class SchemaField(Section):
    name: str = Field(min_length=1, max_length=200, description="The field's name")
    type: Annotated[str, AfterValidator(_known_type)] = Field("string", description="Such as number or string[]")
    description: str = Field("", description="What it holds, for the model to read")
    required: bool = Field(True, description="False if it may be null")
    enum: tuple[str, ...] = Field((), description="The only values that a string may have")

    @model_validator(mode="after")
    def _choices_are_text(self) -> Self:
        if self.enum and not self.type.startswith("string"):
            raise ValueError("only a string can have an enum")
        return self

    @property
    def is_list(self) -> bool:
        return self.type == "array" or self.type.endswith("[]")

    def annotation(self) -> Any:
        found: Any = Literal[self.enum] if self.enum else _TYPES[self.type.rstrip("[]")]
        for _ in range(self.type.count("[]")):
            found = list[found]
        return found if self.required else found | None


class OutputSchema(Section):
    type: Literal["object", "record_set"] = Field("object", description="One answer, or a list of records")
    fields: tuple[SchemaField, ...] = Field(min_length=1, description="The fields of the answer, or of each record")

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [field.name for field in self.fields]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"the field '{twice}' is declared twice")
        return self

    def model(self) -> "ModelType":
        """Of the step's output. A record set has `results` and `count`."""
        return _output_model(self)

    def record_model(self) -> "ModelType":
        return _record_model(self)


# Inside `OutputSchema`, `type` is one of its fields.
ModelType = type[BaseModel]


@lru_cache(maxsize=256)
def _record_model(schema: OutputSchema) -> ModelType:
    fields: dict[str, Any] = {}
    for position, field in enumerate(schema.fields):
        default: Any = ... if field.required else None
        described = Field(default, alias=field.name, description=field.description or None)
        fields[f"field_{position}"] = (field.annotation(), described)
    return create_model("Answer", __base__=Shaped, **fields)


@lru_cache(maxsize=256)
def _output_model(schema: OutputSchema) -> ModelType:
    record: Any = _record_model(schema)
    if schema.type == "object":
        return _record_model(schema)
    return create_model("Answers", __base__=Shaped, results=(list[record], ...), count=(int, ...))
