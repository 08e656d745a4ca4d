"""Which fields of a record are entities, and how they are related: as declared, or as their names show."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from weirkeep.connectors.definition.entities import EntityField, RelationshipField
from weirkeep.knowledge.graph.facts import FUNDS, ORG, PERSON, type_name

_GIVERS = {"donor", "contributor", "funder", "grantor", "payer", "sender", "buyer"}
_TAKERS = {"recipient", "grantee", "payee", "beneficiary", "receiver", "supplier", "vendor", "committee", "candidate"}
_OFFICERS = {"officer", "director", "trustee", "treasurer", "president", "chair", "secretary", "board_member", "ceo"}
_OWNERS = {"owner", "parent", "parent_company", "shareholder"}
_SUBJECTS = {"organization", "organisation", "org", "company", "nonprofit", "foundation", "filer", "subsidiary"}
_PEOPLE = {"donor", "contributor", "candidate", "person", "full", "owner", "shareholder", *_OFFICERS}
_ROLES = {*_GIVERS, *_TAKERS, *_OWNERS, *_SUBJECTS, *_PEOPLE, "employer"}
# These mean the ends of a relationship only beside an amount or a type.
_ENDS = ({"from", "source"}, {"to", "target"})
_PLAIN_NAMES = {"name", "entity"}
_ATTRIBUTES = {
    **{name: name for name in ("address", "city", "state", "zip", "country", "phone", "email", "website")},
    **{name: name for name in ("employer", "occupation", "founded", "registered_agent", "jurisdiction", "county")},
    **dict.fromkeys(("zipcode", "zip_code", "postcode", "postal_code"), "zip"),
    **dict.fromkeys(("incorporated", "incorporation_date", "formation_date", "founding_date"), "founded"),
    **dict.fromkeys(("born", "dob", "birth_date", "date_of_birth"), "born"),
    "street": "address",
}
_SCHEMES = {"ein": "ein", "strein": "ein", "cik": "cik", "lei": "lei", "fec_id": "fec", "dos_id": "dos"}
_TITLES = ("title", "position", "role")
_FACT_IDS = ("transaction_id", "sub_id", "payment_id", "invoice_id", "invoice", "id")


@dataclass(frozen=True)
class Layout:
    entities: tuple[EntityField, ...]
    relationships: tuple[RelationshipField, ...]
    # The entity fields whose type is only a guess.
    guessed: frozenset[str] = frozenset()

    def __str__(self) -> str:
        named = [f"{each.field} as {each.entity_type}" for each in self.entities]
        for link in self.relationships:
            details = " and ".join(field for _, field in link.fields_used())
            named.append(f"{link.source} {link.type} {link.target}" + (details and f" with {details}"))
        return "; ".join(named)


def key_of(field: str) -> str:
    """`Donor Name` and `donorName` as `donor_name`."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", field).casefold()))


def role_of(field: str) -> str:
    stem = key_of(field).removesuffix("_names").removesuffix("_name")
    stem = stem.removesuffix("s") if stem.removesuffix("s") in _ROLES else stem
    return "employer" if stem.endswith("_employer") else "officer" if stem.endswith("_officer") else stem


def guess_entities(fields: Sequence[str], plain_name: str | None) -> list[EntityField]:
    """`plain_name` is the type of a field that is only called `name`, unless the others tell. None leaves it out."""
    keys, roles = set(map(key_of, fields)), {field: role_of(field) for field in fields}
    has_ends = all(ends & set(roles.values()) for ends in _ENDS) and bool(keys & {"amount", "relationship"})
    known = _ROLES | (_ENDS[0] | _ENDS[1] if has_ends else set())
    if keys & {*_TITLES, "employer", "occupation"} and not _OFFICERS & set(roles.values()):
        plain_name = plain_name and PERSON
    elif keys & _SCHEMES.keys() or _OFFICERS & set(roles.values()):
        plain_name = ORG
    types = {field: PERSON if role in _PEOPLE else ORG for field, role in roles.items() if role in known}
    types |= {field: plain_name for field, role in roles.items() if plain_name and role in _PLAIN_NAMES}
    return [EntityField(field=field, entity_type=types[field]) for field in fields if field in types]


def layout_of(
    fields: Sequence[str],
    declared: Sequence[EntityField],
    relationships: Sequence[RelationshipField] | None = None,
    guessed: Sequence[EntityField] = (),
    *,
    trusts_ids: bool = False,
) -> Layout:
    """What is not declared is inferred. Without `trusts_ids`, a field such as `ein` is evidence, and never a veto."""
    entities = [each.model_copy(update={"entity_type": type_name(each.entity_type)}) for each in (*declared, *guessed)]
    if relationships is None:
        entities = [_described(each, entities, fields, trusts_ids) for each in entities]
    links = list(relationships) if relationships is not None else list(_inferred(entities, fields))
    added = {each.field for each in guessed}
    if relationships is not None:
        links += [link for link in _inferred(entities, fields) if added & {link.source, link.target}]
    return Layout(tuple(entities), tuple(links), frozenset(added))


def with_committee_id(entity: EntityField, records: Sequence[Mapping[str, object]]) -> EntityField:
    """`recipient_id` could be anything, but the FEC's ids are known by their form."""
    field = f"{entity.field.removesuffix('name').removesuffix('_')}_id".removeprefix("_")
    values = [str(record[field]) for record in records if record.get(field)]
    if entity.external_ids or not values or not all(re.fullmatch(r"C\d{8}", value) for value in values):
        return entity
    return entity.model_copy(update={"external_ids": {"fec": field}})


def main_organisation(entities: Sequence[EntityField]) -> str | None:
    """The one that a record is about."""
    found = [each.field for each in entities if each.entity_type == ORG and role_of(each.field) != "employer"]
    return min(found, key=lambda field: role_of(field) not in _SUBJECTS | _PLAIN_NAMES, default=None)


def link_between(type: str, source: str, target: str, fields: Sequence[str]) -> RelationshipField:
    """With the amount, date and the like that the record has for it."""
    by_key = {key_of(field): field for field in fields}

    def first(*keys: str, ending: str = " ") -> str | None:
        found = [*(key for key in keys if key in by_key), *(key for key in by_key if key.endswith(ending))]
        return next((by_key[key] for key in found if key not in _ATTRIBUTES), None)

    link = RelationshipField(type=type, source=source, target=target)
    if type == "EMPLOYED_BY":
        return link
    is_money = type in (FUNDS, "PAYS")
    details = {"purpose": first("purpose"), "currency": first("currency")} if is_money else {"role": first(*_TITLES)}
    return link.model_copy(
        update={
            "amount": first("amount", "amount_usd", ending="_amount") if is_money else None,
            "date": first("date", "paid_on", "paid_at", ending="_date") if is_money else first("start_date"),
            "id": first(*_FACT_IDS) if is_money else None,
            "attributes": {name: field for name, field in details.items() if field},
        }
    )


def _described(entity: EntityField, entities: Sequence[EntityField], fields: Sequence[str], ids: bool) -> EntityField:
    """`donor_city` describes the donor, and `city` whoever the record is about."""
    if entity.attributes:
        return entity
    prefix = key_of(entity.field).removesuffix("_name") + "_"
    others = [each for each in entities if each is not entity and role_of(each.field) != "employer"]
    is_main = entity.field == main_organisation(entities) and role_of(entity.field) in _SUBJECTS | _PLAIN_NAMES
    is_subject = role_of(entity.field) != "employer" and (not others or (is_main and _is_only_subject(others)))
    attributes, external_ids = {}, dict(entity.external_ids)
    for field in fields:
        key = key_of(field).removeprefix(prefix)
        is_own = key != key_of(field)
        if key in _ATTRIBUTES and (is_own or is_subject):
            attributes[_ATTRIBUTES[key]] = field
        elif key in _SCHEMES and (is_own or is_main) and field not in external_ids.values():
            (external_ids if ids else attributes).setdefault(_SCHEMES[key], field)
    return entity.model_copy(update={"attributes": attributes, "external_ids": external_ids})


def _is_only_subject(others: Sequence[EntityField]) -> bool:
    return not any(role_of(each.field) in _PLAIN_NAMES | _GIVERS | {"person", "full"} for each in others)


def _inferred(entities: Sequence[EntityField], fields: Sequence[str]) -> Iterator[RelationshipField]:
    def having(roles: Collection[str]) -> list[str]:
        return [each.field for each in entities if role_of(each.field) in roles]

    by_key, main = {key_of(field): field for field in fields}, main_organisation(entities)
    givers, takers = having(_GIVERS | _ENDS[0]), having(_TAKERS | _ENDS[1])
    if takers and not givers and link_between(FUNDS, takers[0], takers[0], fields).amount:
        givers = having(_SUBJECTS | _PLAIN_NAMES)
    if givers and takers:
        link = link_between(FUNDS, givers[0], takers[0], fields)
        yield link.model_copy(update={"type_field": by_key.get("relationship")})
    people = [each.field for each in entities if each.entity_type == PERSON]
    for employer in having({"employer"}):
        own = [field for field in people if key_of(employer).startswith(role_of(field))]
        yield from (link_between("EMPLOYED_BY", person, employer, fields) for person in (own or people)[:1])
    if main:
        titled = having(_PLAIN_NAMES | {"person", "full"}) if by_key.keys() & _TITLES else []
        for type, sources in (("OFFICER_OF", [*having(_OFFICERS), *titled]), ("CONTROLS", having(_OWNERS))):
            yield from (link_between(type, source, main, fields) for source in sources if source != main)
