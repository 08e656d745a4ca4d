"""Takes the entities and relationships out of records, by their layout."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from itertools import product
from typing import Any

from weirkeep.connectors.definition.endpoint import OutputField
from weirkeep.connectors.definition.entities import EntityField, RelationshipField
from weirkeep.connectors.written import WrittenColumn
from weirkeep.core.wording import counted, one_line
from weirkeep.knowledge.extraction.layout import Layout
from weirkeep.knowledge.graph.facts import LARGEST_AMOUNT, ORG, PERSON, Facts, Link, Named, type_name
from weirkeep.knowledge.resolution import is_placeholder, normalise
from weirkeep.knowledge.resolution.cleaning import words

Record = Mapping[str, Any]
# An entity, and the title that a list gave beside it.
Titled = tuple[Named, str]

_ORG_WORDS = frozenset(
    """inc incorporated llc llp ltd limited corp corporation company gmbh plc foundation fund trust pac committee
    association institute university partners holdings group network society alliance coalition services industries
    enterprises ventures capital investments investors advisors advisers associates consulting consultants
    management properties realty technologies systems solutions laboratories labs pharmaceuticals manufacturing
    logistics freight shipping trading supplies products foods farms energy petroleum mining motors airlines
    construction engineering insurance financial bancorp communications media strategies resources international
    global worldwide national federation council union league agency department ministry ministries authority
    hospital college academy school museum charity charities charitable endowment initiative project cooperative
    partnership organization organisation companies holding friends citizens americans stiftung stichting fondation
    fundacion pllc sarl pty ооо оао зао пао
    """.split()  # noqa: SIM905, RUF001
)
# These are also parts of people's names, so they count only at the end of a longer one.
_ORG_ENDING = re.compile(
    r"\S \S+ (?:bank|church|center|centre|club|co|lp|pc|ag|sa|bv|nv|ab|oy|spa|srl)$|\bl l [cp]$|\bbank of\b"
)
_ORG_MARK = re.compile(r"& (?:co|sons?)\b|会社|公司|회사", re.IGNORECASE)
# EDGAR writes a filer's tickers and key after its name.
_REGISTER_SUFFIX = re.compile(r"(\s+\([A-Z0-9, .-]{1,80}\))?\s+\(CIK \d+\)$")
_MOST_RELATED = 20


def field_names(records: Sequence[Record]) -> list[str]:
    return list({name: None for record in records for name in record if name.strip()})


def looks_like_organisation(name: str) -> bool:
    found = words(name)
    return bool(_ORG_WORDS.intersection(found) or _ORG_ENDING.search(" ".join(found)) or _ORG_MARK.search(name))


def facts_in(records: Sequence[Record], layout: Layout) -> Facts:
    facts = Facts()
    amounts = {each.amount: _amounts(records, each.amount, facts) for each in layout.relationships if each.amount}
    dates = {each.date: _dates(records, each.date, facts) for each in layout.relationships if each.date}
    for at, (record, found) in enumerate(zip(records, entities_in(records, layout), strict=True)):
        facts.entities += [named for held in found.values() for named, _ in held]
        for link in layout.relationships:
            amount, day = link.amount and amounts[link.amount][at], link.date and dates[link.date][at]
            for (source, title), (target, _) in product(found.get(link.source, ()), found.get(link.target, ())):
                if link.type == "EMPLOYED_BY" and source.type != PERSON:
                    continue
                attributes = _values(record, link.attributes) | ({"role": title} if title else {})
                details = {"amount": amount, "date": day, "record_id": _id(record.get(link.id or "")) or None}
                facts.relationships.append(
                    Link(type=_type(record, link), source=source, target=target, attributes=attributes, **details)
                )
    return facts


def entities_in(records: Sequence[Record], layout: Layout) -> Iterator[dict[str, list[Titled]]]:
    """For each record, by field."""
    fields = [each.field for each in layout.entities if each.entity_type == ORG] if layout.guessed else []
    named_as_org = {normalise(name, "org") for r in records for field in fields for name, _ in _names(r.get(field))}

    def type_of(entity: EntityField, name: str) -> str:
        """Registers list firms among their donors and officers, and a firm must not become a person."""
        if entity.entity_type != PERSON:
            return entity.entity_type
        is_known = entity.field in layout.guessed and normalise(name, "org") in named_as_org
        return ORG if is_known or looks_like_organisation(name) else PERSON

    for record in records:
        names = [
            (e, name, title, type_of(e, name)) for e in layout.entities for name, title in _names(record.get(e.field))
        ]
        real = [(name, type) for _, name, _, type in names if not is_placeholder(name)]
        bodies = [name for name, type in real if type != PERSON][:_MOST_RELATED]
        found: dict[str, list[Titled]] = {}
        for entity, name, title, type in names:
            beside = bodies if type == PERSON else [other for other, _ in real[:_MOST_RELATED]]
            # What stands beside a list describes none of its members.
            details = {} if isinstance(record[entity.field], list) else _details(record, entity)
            named = Named(name=name, type=type, related_to=tuple(n for n in beside if n != name), **details)
            found.setdefault(entity.field, []).append((named, title))
        yield found


def _names(value: Any) -> list[tuple[str, str]]:
    if isinstance(value, list):
        return [found for item in value for found in _names(item)]
    if isinstance(value, dict):
        title = _text(value.get("title") or value.get("role") or value.get("position"))
        return [(name, title) for name, _ in _names(value.get("name"))]
    return [(_REGISTER_SUFFIX.sub("", text[:1000]), "")] if (text := _text(value)) else []


def _details(record: Record, entity: EntityField) -> dict[str, Any]:
    parts = {scheme: [_id(record.get(field)) for field in fields] for scheme, fields in entity.id_fields().items()}
    ids = {scheme: "/".join(values) for scheme, values in parts.items() if all(values)}
    return {"attributes": _values(record, entity.attributes), "external_ids": ids}


def _values(record: Record, fields: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, field in fields.items() if not is_placeholder(text := _text(record.get(field)))}


def _id(value: Any) -> str:
    """Records that all say `N/A` do not share an id."""
    return "" if is_placeholder(text := _text(value)) and not text.isdigit() else text


def _text(value: Any) -> str:
    text = "" if value is None or isinstance(value, bool | list | dict) else str(value).strip()
    # A data frame writes a column of postcodes or ids like this once it has a gap.
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def _type(record: Record, link: RelationshipField) -> str:
    if not (given := _text(record.get(link.type_field or ""))):
        return link.type
    try:
        return type_name(given)
    except ValueError:
        return "RELATED_TO"


def _amounts(records: Sequence[Record], field: str, facts: Facts) -> list[Any]:
    def finite(text: str) -> float:
        if not abs(number := float(text)) <= LARGEST_AMOUNT:
            raise ValueError
        return number

    return _column(records, OutputField(name=field, type="number"), finite, facts)


def _dates(records: Sequence[Record], field: str, facts: Facts) -> list[Any]:
    return _column(records, OutputField(name=field, type="date"), lambda text: date.fromisoformat(text[:10]), facts)


def _column(records: Sequence[Record], field: OutputField, convert: Any, facts: Facts) -> list[Any]:
    """A value that cannot be read, or could be read in two ways, is left out and reported."""
    values, column = [record.get(field.name) for record in records], WrittenColumn(field)
    with suppress(ValueError):
        column.settle(values)
    found, unread = [], []
    for value in values:
        try:
            standard = column.standard(value)
            found.append(None if standard is None else convert(str(standard)))
        except (ValueError, OverflowError):
            found.append(None)
            unread.append(value)
    if unread:
        facts.notes.append(
            f"{counted(len(unread), 'value')} of {field.name}, such as '{one_line(str(unread[0]), 40)}', could not be "
            f"read as a {field.type}. The relationships are kept without; give the field a type in output_schema."
        )
    return found
