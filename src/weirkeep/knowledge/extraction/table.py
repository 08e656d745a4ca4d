"""Facts from a CSV file, whose columns are named by a person or recognised by their headers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from weirkeep.connectors.definition.entities import EntityField, RelationshipField
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wall_time import wall_clock
from weirkeep.core.wording import listed
from weirkeep.files.numbers import parse_numbers
from weirkeep.files.rows import distinct
from weirkeep.files.table import Table, read_table
from weirkeep.files.times import parse_times
from weirkeep.knowledge.extraction.layout import Layout, guess_entities, layout_of, link_between
from weirkeep.knowledge.extraction.records import facts_in
from weirkeep.knowledge.graph.facts import LARGEST_AMOUNT, ORG, PERSON, Facts, type_name

_HEADERS = ("name", "donor", "recipient", "payer", "payee", "source", "target", "amount", "organization")


@dataclass(frozen=True)
class Columns:
    people: Sequence[str] = ()
    organisations: Sequence[str] = ()
    # Each as `NAME_COLUMN:SCHEME:ID_COLUMN`.
    ids: Sequence[str] = ()
    # Each as `SOURCE_COLUMN:TYPE:TARGET_COLUMN`.
    links: Sequence[str] = ()
    decimal: str | None = None
    day_first: bool | None = None


def facts_in_file(path: Path, columns: Columns) -> Facts:
    table = read_table(path, expected_names=(*columns.people, *columns.organisations, *_HEADERS))
    names = distinct(table.names)
    layout = _layout(table, names, columns)
    records: list[dict[str, Any]] = [dict(zip(names, row, strict=True)) for row in table.rows]
    for field in {link.amount for link in layout.relationships if link.amount}:
        column = table.column(names.index(field))
        numbers = parse_numbers(column, decimal=columns.decimal, separator=table.separator)
        for at, (record, number) in enumerate(zip(records, numbers.tolist(), strict=True)):
            if abs(number) > LARGEST_AMOUNT:
                raise column.refusal(at, "is too large for an amount", "Correct it, or leave the cell empty.")
            record[field] = None if math.isnan(number) else number
    for field in {link.date for link in layout.relationships if link.date}:
        times = parse_times(table.column(names.index(field)), day_first=columns.day_first)
        for record, seconds in zip(records, times.tolist(), strict=True):
            record[field] = None if math.isnan(seconds) else wall_clock(seconds).date().isoformat()
    layout = replace(layout, relationships=tuple(_with_true_id(link, records) for link in layout.relationships))
    facts = facts_in(records, layout)
    facts.notes.insert(0, f"Read {layout}.")
    used = {field for entity in layout.entities for _, field in entity.fields_used()}
    used |= {field for link in layout.relationships for _, field in link.fields_used()}
    if unused := [name for at, name in enumerate(names) if name not in used and any(row[at] for row in table.rows)]:
        facts.notes.append(f"These columns were not used: {listed(unused, 20)}.")
    return facts


def _layout(table: Table, names: list[str], columns: Columns) -> Layout:
    def field(given: str) -> str:
        return names[table.position(given)]

    types = {field(c): PERSON for c in columns.people} | {field(c): ORG for c in columns.organisations}
    links = [(field(a), type, field(b)) for a, type, b in (_triple(text, "--link") for text in columns.links)]
    ids = [(field(a), scheme, field(b)) for a, scheme, b in (_triple(text, "--id") for text in columns.ids)]
    guessed = {each.field: each.entity_type for each in guess_entities(names, PERSON) if each.field not in types}
    for each in guess_entities(names, ORG):
        if guessed.get(each.field, each.entity_type) != each.entity_type:
            raise InvalidInputError(
                f"Nothing in {table.source} says whether the column {each.field} holds people or organisations.",
                f"Pass --person '{each.field}' or --org '{each.field}'.",
            )
    mentioned = [*(end for a, _, b in links for end in (a, b)), *(name for name, _, _ in ids)]
    guessed |= {name: ORG for name in mentioned if name not in types and name not in guessed}
    if not types and not guessed:
        raise InvalidInputError(
            f"{table.source} has no column of names. Its columns are {listed(names, 20)}.",
            "Say which holds names, with --person COLUMN or --org COLUMN.",
        )

    def entities(typed: dict[str, str]) -> list[EntityField]:
        own = {name: {scheme: held for of, scheme, held in ids if of == name} for name in typed}
        return [EntityField(field=name, entity_type=type, external_ids=own[name]) for name, type in typed.items()]

    layout = layout_of(names, entities(types), guessed=entities(guessed))
    return replace(layout, relationships=tuple(_link(*link, names) for link in links)) if links else layout


def _with_true_id(link: RelationshipField, records: Sequence[dict[str, Any]]) -> RelationshipField:
    """The lines of one invoice share its number, and all count."""
    if not link.id or not link.amount:
        return link
    amounts: dict[str, float | None] = {}
    for record in records:
        if (id := record[link.id]) and amounts.setdefault(id, record[link.amount]) != record[link.amount]:
            return link.model_copy(update={"id": None, "attributes": {**link.attributes, "reference": link.id}})
    return link


def _triple(text: str, option: str) -> list[str]:
    if len(parts := [part.strip() for part in text.split(":")]) != 3 or not all(parts):
        example = "donor:FUNDS:recipient" if option == "--link" else "recipient:ein:recipient_ein"
        raise InvalidInputError(f"'{text[:80]}' is not three parts with colons between.", f"Write {option} {example}.")
    return parts


def _link(source: str, type: str, target: str, names: list[str]) -> RelationshipField:
    try:
        return link_between(type_name(type), source, target, names)
    except ValueError as error:
        raise InvalidInputError(f"In --link, {error}.") from None
