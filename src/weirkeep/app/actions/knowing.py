"""The actions that read the knowledge graph and find entities. None of them writes: `route_output` does."""

import datetime as dt
from collections.abc import Callable
from importlib import import_module
from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from weirkeep.agents.transforms.operations import Names
from weirkeep.agents.values import Arguments, Record, Records, records_in
from weirkeep.app.actions.context import StepContext
from weirkeep.core.errors import WeirkeepError
from weirkeep.knowledge.graph.records import Entity, Relationship
from weirkeep.runtime.tools import Effect, Tool


def _as_records(given: Any) -> Any:
    """A text is a record, and so is an output that holds no list, such as a page."""
    items = [given] if isinstance(given, str | dict) and records_in(given) is None else records_in(given)
    return given if items is None else [{"text": item} if isinstance(item, str) else item for item in items]


Types = Annotated[Names, Field(description="Such as PERSON or ORG; all by default")]
Namespace = Annotated[str | None, Field(description="project or user:NAME; the owner's own by default")]


class GraphSearch(Arguments):
    entity_name: str = Field(
        "", validation_alias=AliasChoices("entity_name", "query"), description="A name, part of one, or an external id"
    )
    by_meaning: bool = Field(False, description="Search the embeddings, and not the names")
    entity_types: Types = Field([])
    include_related: bool = Field(True, description="Also give what they are related to, of any type")
    max_hops: int = Field(1, ge=0, le=6, description="How many relationships away")
    max_results: int = Field(20, ge=1, le=1000, description="The most entities to start from")
    max_relationships: int = Field(500, ge=1, le=50_000, description="The most relationships to give")
    namespace: Namespace = None


class Reached(Entity):
    hops: int = Field(description="0 for those that match")


class Knowledge(BaseModel):
    entities: list[Reached]
    relationships: list[Relationship]
    count: int
    has_more: bool


class Extract(Arguments):
    data: Annotated[list[Record], BeforeValidator(_as_records)] = Field(description="Records, or texts")
    entity_types: Types = Field([])
    relationship_type: str | None = Field(
        None, description="How each is related to its record's organisation, where nothing else says"
    )
    fields: Names = Field([], description="Fields that hold names, besides those that are recognised")
    method: Literal["auto", "mapping", "spacy", "model"] = Field(
        "auto", description="auto takes names from fields, and from text only where no field holds any"
    )


class ExtractedEntity(BaseModel):
    name: str
    type: str
    related_to: list[str]
    attributes: dict[str, str]
    external_ids: dict[str, str]


class ExtractedRelationship(BaseModel):
    source: str
    type: str
    target: str
    amount: float | None
    date: dt.date | None
    attributes: dict[str, str]
    record_id: str | None
    source_entity: ExtractedEntity
    target_entity: ExtractedEntity


class Extracted(BaseModel):
    entities: list[ExtractedEntity]
    relationships: list[ExtractedRelationship]
    count: int


class CrossReference(Arguments):
    dataset_a: Records = Field([], description="The records or entities to look for")
    dataset_b: Records = Field([], description="Those to look among")
    datasets: list[Records] = Field([], description="In their place: the first is looked for among the others")
    match_strategy: Literal["fuzzy_name", "exact_name", "external_id"] = "fuzzy_name"
    field_a: str | None = Field(None, description="The field with the name; any that holds one by default")
    field_b: str | None = Field(None, description="The same for the records to look among")
    threshold: float = Field(0.9, ge=0.5, le=1, description="How alike two names have to be")

    @model_validator(mode="after")
    def _has_two(self) -> Self:
        pair = {"dataset_a", "dataset_b"} & self.model_fields_set
        if bool(pair) == (len(self.datasets) >= 2) or len(self.datasets) == 1:
            raise ValueError("give dataset_a and dataset_b, or at least two datasets")
        return self


class Match(BaseModel):
    name: str
    matched_name: str
    type: str
    score: float = Field(description="How alike the names are")
    probability: float = Field(description="That they are the same, by all the evidence")
    record: Record
    matched_record: Record


class Matches(BaseModel):
    matches: list[Match]
    unmatched: list[Record]
    count: int


class EntityWatch(Arguments):
    entity_types: Types = Field([])
    name_contains: str = Field("", description="Words that the name or an alias must hold")
    namespace: Namespace = None


class NewEntities(BaseModel):
    entities: list[Entity]
    count: int
    watermark: dt.datetime | None = Field(description="When the newest so far was created")


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    def late(module: str, function: str) -> Callable[[Any], Any]:
        return lambda asked: getattr(import_module(f"weirkeep.app.knowledge.{module}"), function)(step, asked)

    searching = "Find entities in the knowledge graph, with what they are related to."
    extracting = "Find the people and organisations in records or text, and their relationships."
    crossing = "Find the names of one set of records in another."
    detecting = "Give the entities that are new in the knowledge graph since the last poll that succeeded."
    return [
        Tool("search_knowledge_graph", searching, Effect.READ, GraphSearch, Knowledge, late("recalling", "recall")),
        Tool("extract_entities", extracting, Effect.READ, Extract, Extracted, late("crossing", "extract")),
        Tool("cross_reference", crossing, Effect.READ, CrossReference, Matches, late("crossing", "cross_reference")),
        Tool("detect_new_entities", detecting, Effect.READ, EntityWatch, NewEntities, late("recalling", "poll")),
    ]


def has_news(step: StepContext, action: str, arguments: BaseModel) -> bool | None:
    """By one look at the state. None if that fails: the poll itself will say why."""
    from weirkeep.app.knowledge.recalling import peek

    try:
        return peek(step, arguments) if isinstance(arguments, EntityWatch) else None
    except WeirkeepError:
        return None
