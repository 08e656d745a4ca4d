"""A mention in the form in which it is compared, and the terms whose rarity counts."""

from collections.abc import Container
from typing import NamedTuple

from weirkeep.knowledge.resolution.cleaning import clean_value, normalise_id
from weirkeep.knowledge.resolution.mention import PERSON, Mention
from weirkeep.knowledge.resolution.org_names import OrgName, parse_org
from weirkeep.knowledge.resolution.person_names import PersonName, parse_person

Name = PersonName | OrgName
Pairs = tuple[tuple[str, str], ...]


class Record(NamedTuple):
    names: tuple[Name, ...]
    values: Pairs
    ids: Pairs
    neighbours: tuple[str, ...]


def parse_name(name: str, kind: str) -> Name:
    return parse_person(name) if kind == PERSON else parse_org(name)


def normalise(name: str, kind: str) -> str:
    """The name without case, accents, titles or legal form, given name first. Empty if it names nobody."""
    return parse_name(name, kind).text


def record_of(mention: Mention, ignored: Container[str] = ()) -> Record:
    names = (parse_name(name, mention.kind) for name in (mention.name, *mention.aliases))
    values = ((column, clean_value(value)) for column, value in mention.attributes.items() if column not in ignored)
    ids = ((scheme.casefold(), normalise_id(value)) for scheme, value in mention.external_ids.items())
    return Record(
        tuple(dict.fromkeys(name for name in names if name.words)),
        tuple(sorted(pair for pair in values if pair[1])),
        tuple(sorted(pair for pair in ids if pair[1])),
        tuple(sorted(set(mention.neighbours))),
    )


def term(kind: str, family: str, value: str = "") -> str:
    """Without a value, the term that every holder of one has."""
    return f"{kind[:20]}|{family[:60]}|{value[:100]}"


def terms(mention: Mention) -> set[str]:
    """What `Frequencies` counts: an entity holds a term if any of its mentions does. At most 200 characters each."""
    record, kind = record_of(mention), mention.kind
    return {
        term(kind, "word"),
        *(term(kind, "word", word) for name in record.names for word in name.words),
        *(term(kind, f"={column}") for column, _ in record.values),
        *(term(kind, f"={column}", value) for column, value in record.values),
        *(term(kind, "neighbour", neighbour) for neighbour in record.neighbours),
    }
