"""The operations as they are written."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AliasChoices, BeforeValidator, ConfigDict, Field, model_validator

from weirkeep.agents.expressions import parse
from weirkeep.agents.values import Arguments, Records
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.validators import ONE_OR_MORE

_SPELLINGS = {"=": "eq", "==": "eq", "equals": "eq", "!=": "ne", "<>": "ne", "neq": "ne", "not_equals": "ne"}
_SPELLINGS |= {">": "gt", ">=": "gte", "ge": "gte", "<": "lt", "<=": "lte", "le": "lte"}
_SPELLINGS |= {"is_not_null": "not_null", "exists": "not_null", "startswith": "starts_with", "endswith": "ends_with"}
_SPELLINGS |= {"ascending": "asc", "descending": "desc", "average": "mean", "avg": "mean"}


def _usual_spelling(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    word = given.strip().lower().replace(" ", "_")
    return _SPELLINGS.get(word, word)


def _readable(text: str) -> str:
    try:
        parse(text)
    except WeirkeepError as error:
        raise ValueError(str(error)) from None
    return text


Spelled = BeforeValidator(_usual_spelling)
Formula = Annotated[str, AfterValidator(_readable)]
# One name serves as well as a list of one.
Names = Annotated[list[str], ONE_OR_MORE]
Operator = Literal[
    "eq", "ne", "gt", "gte", "lt", "lte", "between", "in", "not_in",
    "contains", "not_contains", "starts_with", "ends_with", "is_null", "not_null",
]  # fmt: skip
Function = Literal["count", "count_distinct", "sum", "mean", "median", "min", "max", "first", "last", "list"]


class _Written(Arguments):
    model_config = ConfigDict(defer_build=True)


class Filter(_Written):
    type: Literal["filter"]
    field: str | None = Field(None, description="The field to test")
    operator: Annotated[Operator, Spelled] = Field("eq", description="The test")
    value: Any = Field(None, description="What to compare it with")
    ignore_case: bool | None = Field(None, description="By default, only searches within text ignore case")
    expression: Formula | None = Field(None, description="A condition, in place of a field and a test")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.field is None) == (self.expression is None):
            raise ValueError("give either a field, an operator and a value, or an expression")
        if self.field and "value" not in self.model_fields_set and self.operator not in ("is_null", "not_null"):
            raise ValueError(f"the operator {self.operator} needs a value")
        return self


class Sort(_Written):
    type: Literal["sort"]
    field: Names = Field(min_length=1, validation_alias=AliasChoices("field", "fields", "by"), description="Sort by")
    direction: Annotated[Literal["asc", "desc"], Spelled] = Field("asc", description="The order")


class Select(_Written):
    type: Literal["select"]
    fields: Names = Field(min_length=1, description="The fields to keep, in order")


class Rename(_Written):
    type: Literal["rename"]
    fields: dict[str, str] = Field(
        min_length=1, validation_alias=AliasChoices("fields", "mapping"), description="Each old name with its new one"
    )


class Derive(_Written):
    type: Literal["derive"]
    field: str = Field(min_length=1, validation_alias=AliasChoices("field", "name"), description="The field to set")
    expression: Formula = Field(description="Its value, such as price * quantity")


class Dedupe(_Written):
    type: Literal["dedupe"]
    fields: Names = Field(
        default_factory=list,
        validation_alias=AliasChoices("fields", "field", "by", "key"),
        description="The fields that identify a record; all of them by default",
    )
    keep: Literal["first", "last"] = Field("first", description="Which of the duplicates to keep")


class Aggregate(_Written):
    function: Annotated[Function, Spelled] = Field(description="What to work out")
    field: str | None = Field(None, description="Of which field; count needs none")
    name: str | None = Field(None, validation_alias=AliasChoices("name", "as"), description="The result's name")

    @model_validator(mode="after")
    def _has_a_field(self) -> Self:
        if self.field is None and self.function != "count":
            raise ValueError(f"{self.function} needs a field")
        return self

    @property
    def title(self) -> str:
        return self.name or (f"{self.function}_{self.field}" if self.field else self.function)


class Group(_Written):
    type: Literal["group"]
    by: Names = Field(
        default_factory=list,
        validation_alias=AliasChoices("by", "field", "fields"),
        description="The fields to group by; without any, all records are one group",
    )
    aggregates: list[Aggregate] = Field(
        default_factory=lambda: [Aggregate(function="count")],
        validation_alias=AliasChoices("aggregates", "aggregations"),
        description="What to work out for each group; its count by default",
    )

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [*self.by, *(each.title for each in self.aggregates)]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two results would be named '{twice}'; give the aggregate a name")
        return self


class Join(_Written):
    type: Literal["join"]
    # A step that was skipped has no records.
    data: Annotated[Records, BeforeValidator(lambda given: given or [])] = Field(
        validation_alias=AliasChoices("with", "data"), description="The other records"
    )
    on: Names = Field(min_length=1, description="The fields that have to agree")
    right_on: Names | None = Field(None, description="Their names in the other records, if they differ")
    how: Literal["inner", "left", "anti"] = Field("inner", description="Keep the matched, all, or the unmatched")
    prefix: str = Field("right_", min_length=1, description="For the other records' fields whose names are taken")

    @model_validator(mode="after")
    def _keys_pair_up(self) -> Self:
        if self.right_on is not None and len(self.right_on) != len(self.on):
            raise ValueError("'on' and 'right_on' have to name as many fields")
        return self


class Limit(_Written):
    type: Literal["limit"]
    count: int = Field(ge=0, validation_alias=AliasChoices("count", "value", "limit"), description="How many to keep")
    offset: int = Field(0, ge=0, description="How many to skip first")


Operation = Annotated[
    Filter | Sort | Select | Rename | Derive | Dedupe | Group | Join | Limit, Field(discriminator="type")
]
