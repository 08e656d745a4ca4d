"""Finds the facts in a step's data: by its connector's mapping, by its fields' names, or in its text."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import ValidationError

from weirkeep.agents.values import Origin, Record
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.sources import endpoints_for
from weirkeep.app.connectors.library import written_library
from weirkeep.connectors.definition.endpoint import Endpoint
from weirkeep.connectors.definition.entities import EntityField
from weirkeep.connectors.library import Loaded
from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean
from weirkeep.core.wording import listed
from weirkeep.knowledge.extraction.layout import (
    Layout,
    guess_entities,
    key_of,
    layout_of,
    link_between,
    main_organisation,
    with_committee_id,
)
from weirkeep.knowledge.extraction.prose import (
    INSTRUCTIONS,
    MissingExtraError,
    Reading,
    grounded,
    pieces,
    read_with_spacy,
)
from weirkeep.knowledge.extraction.records import facts_in, field_names
from weirkeep.knowledge.graph.facts import PERSON, Facts, Link, Named, type_name
from weirkeep.runtime.tools import problems

Method = Literal["auto", "mapping", "spacy", "model"]
_TEXT_FIELDS = ("text", "content", "body", "summary", "snippet", "excerpt", "description")


def is_entity(record: Record) -> bool:
    """Whether it comes from `extract_entities` or from the graph."""
    return {"name", "type", "attributes", "external_ids"} <= record.keys()


def as_named(record: Record) -> Named:
    try:
        return Named.model_validate(record)
    except ValidationError as error:
        raise InvalidInputError(f"An entity in the data is not valid: {problems(error)}.") from None


def as_links(output: Record) -> list[Link]:
    """Of the output of `extract_entities`."""
    rows = [row for row in output.get("relationships", ()) if isinstance(row, dict) and "source_entity" in row]
    try:
        return [Link.model_validate(r | {"source": r["source_entity"], "target": r.get("target_entity")}) for r in rows]
    except ValidationError as error:
        raise InvalidInputError(f"A relationship in the data is not valid: {problems(error)}.") from None


def _connectors(step: StepContext) -> list[Loaded]:
    return [each for each, _ in endpoints_for(step)] if step.agent else written_library(step.project).usable


def source_of(step: StepContext, fields: Collection[str], origins: Sequence[Origin]) -> tuple[Origin, Endpoint] | None:
    """Of the endpoints that the data passed through, the one whose records these are most like."""
    called = [origin for origin in origins if origin.endpoint]
    connectors = {each.id: each.connector for each in _connectors(step)} if called else {}
    found = [
        (origin, endpoint)
        for origin in called
        if origin.source in connectors and (endpoint := connectors[origin.source].endpoints.get(origin.endpoint or ""))
    ]

    def overlap(endpoint: Endpoint) -> float:
        own = {*endpoint.field_names, *(each.field for each in endpoint.entity_extraction)}
        return len(own & set(fields)) / len(own | set(fields))

    return max(found, key=lambda pair: overlap(pair[1]), default=None) if fields else None


def layout_for(
    step: StepContext,
    records: Sequence[Record],
    origins: Sequence[Origin],
    types: Collection[str] = (),
    named_fields: Sequence[str] = (),
    *,
    was_asked: bool = True,
) -> Layout:
    """Unless names `was_asked` for, a field that is only called `name` is left alone: it may be a product's."""
    fields = field_names(records)
    if missing := [name for name in named_fields if records and name not in fields]:
        fix = did_you_mean(missing[0], fields, f"They have {listed(fields, 20)}.")
        raise NotFoundError(f"The records have no field '{missing[0]}'.", fix)
    endpoint = found[1] if (found := source_of(step, fields, origins)) else Endpoint()
    declared = [each for each in endpoint.entity_extraction if each.field in fields]
    if endpoint.relationships is None:
        declared = [with_committee_id(each, records) for each in declared]
    plain = next(iter(types)) if len(types) == 1 else PERSON
    taken, lacking = {each.field for each in declared}, {*types} - {type_name(each.entity_type) for each in declared}
    guessed = [
        each
        for each in guess_entities(fields, plain if was_asked else None)
        if each.field not in taken and (not declared or each.entity_type in lacking)
    ]
    taken |= {each.field for each in guessed}
    guessed += [EntityField(field=name, entity_type=plain) for name in named_fields if name not in taken]
    # A total that a later step has worked out is no fact of the source's.
    fields = [name for name in fields if not declared or name in (endpoint.field_names or fields)]
    return layout_of(fields, declared, endpoint.relationships if declared else None, guessed, trusts_ids=bool(declared))


def with_relationship(layout: Layout, type: str, types: Collection[str], fields: Sequence[str]) -> Layout:
    """Relates each entity that nothing else relates to the organisation that its record is about."""
    linked = {end for link in layout.relationships for end in (link.source, link.target)}
    main = main_organisation(layout.entities)
    loose = [e.field for e in layout.entities if e.field not in linked and (e.entity_type in types or not types)]
    added = [link_between(type, field, main, fields) for field in loose if main and field != main]
    return replace(layout, relationships=(*layout.relationships, *added))


def facts_of(step: StepContext, records: Sequence[Record], layout: Layout, method: Method = "auto") -> Facts:
    if records and all(map(is_entity, records)):
        return Facts(list(map(as_named, records)))
    if method == "mapping" or (method == "auto" and layout.entities):
        return facts_in(records, layout)
    texts = [text for record in records for text in _texts(record, any_field=method != "auto")]
    extractor = step.project.settings.graph.text_extractor if method == "auto" else method
    if not texts or extractor == "none":
        return Facts()
    try:
        return _read(step, [piece for text in dict.fromkeys(texts) for piece in pieces(text)], extractor)
    except MissingExtraError as error:
        if method != "auto":
            raise
        return Facts(notes=[f"The text was not searched for names. {error}"])


def _texts(record: Record, *, any_field: bool) -> list[str]:
    texts: dict[str, Any] = {key_of(name): value for name, value in record.items() if isinstance(value, str)}
    return [texts[name] for name in _TEXT_FIELDS if name in texts] or (list(texts.values()) if any_field else [])


def _read(step: StepContext, texts: Sequence[str], extractor: str) -> Facts:
    facts = Facts()
    if extractor == "spacy":
        for text in texts:
            step.checkpoint()
            facts.extend(read_with_spacy(text, step.project.settings.graph.spacy_model))
    else:
        from weirkeep.agents.thinking.answering import Task
        from weirkeep.app.actions.model_steps import thinker_for

        with thinker_for(step, "Finding names in text") as thinker:
            for text in texts:
                for answer in thinker.by_parts(Task(INSTRUCTIONS, Reading), {"text": text}):
                    facts.extend(grounded(Reading.model_validate(answer), text))
    # Two reports of one payment are one payment.
    once = {(r.type, r.source.plain_name, r.target.plain_name, r.amount, r.date): r for r in facts.relationships}
    return replace(facts, relationships=list(once.values()))
