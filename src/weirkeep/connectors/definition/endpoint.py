"""One endpoint: what it takes, how its pages follow each other, and what its records look like."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from weirkeep.connectors.definition.entities import EntityField, RelationshipField
from weirkeep.connectors.definition.formats import Extraction
from weirkeep.connectors.definition.values import (
    PLACEHOLDER,
    DataPath,
    HeaderName,
    HeaderValue,
    Id,
    Name,
    Pattern,
    Value,
    ValueType,
)
from weirkeep.core.sections import Section

Place = Literal["path", "query", "form", "body", "header"]
Method = Annotated[
    Literal["GET", "POST", "PUT", "PATCH", "DELETE"],
    BeforeValidator(lambda given: given.upper() if isinstance(given, str) else given),
]


class Parameter(Section):
    name: Name
    type: ValueType = "string"
    description: str = ""
    required: bool = False
    default: Value | None = None
    # What a test or a probe sends.
    example: Value | None = None
    enum: tuple[Value, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    # For text, where a source would answer a misspelt value with no results.
    pattern: Pattern | None = None
    # The type of an array's items, which are sent one by one unless a `separator` joins them.
    items: ValueType = "string"
    separator: str | None = None
    place: Place | None = Field(None, alias="in")
    # The source's name for it. In a body, dots nest it.
    sent_as: Name | None = None
    form_field: Name | None = None

    @property
    def sent_name(self) -> str:
        return self.form_field or self.sent_as or self.name


class Pagination(Section):
    type: Literal["page", "offset", "cursor", "keyset", "next_url", "link_header", "none"] = "none"
    results_path: DataPath | None = None
    page_param: Name = "page"
    first_page: int = Field(1, ge=0)
    offset_param: Name = "offset"
    size_param: Name | None = None
    page_size: int | None = Field(None, gt=0)
    cursor_param: Name | None = None
    cursor_path: DataPath | None = None
    next_url_path: DataPath | None = None
    has_more_path: DataPath | None = None
    total_path: DataPath | None = None
    total_pages_path: DataPath | None = None
    max_pages: int | None = Field(None, gt=0)
    place: Literal["query", "form", "body"] | None = Field(None, alias="in")


class ResponseMapping(Section):
    entity_type: Name | None = None
    # Each field of the results, with its path in the source's record. With none, records pass as they are.
    fields: dict[Name, Name] = Field(default_factory=dict)
    entity_extraction: tuple[EntityField, ...] = ()
    # Left out, the obvious ones are inferred from the names of the fields.
    relationships: tuple[RelationshipField, ...] | None = None


class OutputField(Section):
    name: Name
    type: ValueType = "string"
    description: str = ""
    # For text that could be read in two ways, such as 1,234 or 01/02/2024.
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None


class OutputSchema(Section):
    type: Literal["record_set", "record"] = "record_set"
    fields: tuple[OutputField, ...] = ()
    metadata_fields: tuple[OutputField, ...] = ()


class Endpoint(Section):
    description: str = ""
    tool_name: Id | None = None
    method: Method = "GET"
    # Below the connection's `base_url`. Where there is none, a local file.
    path: str = ""
    url_template: str | None = None
    headers: dict[HeaderName, HeaderValue] = Field(default_factory=dict)
    # JSON that is always sent, with the parameters that go in the body added to it.
    body: dict[str, Any] | None = None
    # GraphQL or SQL.
    query: str | None = None
    # For the type `existing_tool`.
    tool: Name | None = None
    parameters: tuple[Parameter, ...] = ()
    # Left out, it follows from the method.
    writes: bool | None = None
    idempotency_header: HeaderName | None = None
    results_path: DataPath | None = None
    # Statuses by which the source says that nothing matches.
    empty_statuses: tuple[Annotated[int, Field(ge=200, lt=500)], ...] = ()
    # The same for a stand-in answer: paths in it, each with its value there.
    empty_when: dict[DataPath, str] = Field(default_factory=dict)
    pagination: Pagination = Field(default_factory=Pagination)
    extraction: Extraction | None = None
    response_mapping: ResponseMapping = Field(default_factory=ResponseMapping)
    output_schema: OutputSchema = Field(default_factory=OutputSchema)

    @property
    def records_path(self) -> str | None:
        return self.pagination.results_path or self.results_path

    @property
    def placeholders(self) -> list[str]:
        return [name for name in PLACEHOLDER.findall(self.url_template or self.path) if name != "base_url"]

    @property
    def entity_extraction(self) -> tuple[EntityField, ...]:
        return self.response_mapping.entity_extraction + (self.extraction.entity_extraction if self.extraction else ())

    @property
    def relationships(self) -> tuple[RelationshipField, ...] | None:
        declared = [part.relationships for part in (self.response_mapping, self.extraction) if part]
        return None if declared.count(None) == len(declared) else tuple(r for each in declared for r in each or ())

    @property
    def field_names(self) -> list[str]:
        """The fields that every result has. Empty where only the source can tell."""
        return list(self.response_mapping.fields) or (self.extraction.field_names if self.extraction else [])

    def needs(self, parameter: Parameter) -> bool:
        """Whether a caller has to give it."""
        return parameter.default is None and (parameter.required or parameter.name in self.placeholders)
