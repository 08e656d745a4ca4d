"""What is loaded into the graph."""

import datetime as dt
import hashlib
import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from weirkeep.core.wording import counted
from weirkeep.knowledge.resolution import Mention, normalise, normalise_id

PERSON, ORG = "PERSON", "ORG"
FUNDS, RELATED_TO = "FUNDS", "RELATED_TO"
LONGEST_TEXT = 500
# So that no sum of them overflows.
LARGEST_AMOUNT = 1e18
_SAME_TYPES = {"ORGANIZATION": ORG, "ORGANISATION": ORG, "COMPANY": ORG, "PER": PERSON, "PEOPLE": PERSON}
# The spellings under which sources give one register's ids.
_SAME_SCHEMES = {"irs_ein": "ein", "sec_cik": "cik", "fec_id": "fec", "fec_committee_id": "fec"}
# PostgreSQL stores no NUL, XML no control character, and UTF-8 no lone surrogate.
_UNSTORABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def storable(text: str) -> str:
    return " ".join(_UNSTORABLE.sub(" ", text[: 4 * LONGEST_TEXT]).split())[:LONGEST_TEXT]


def type_name(given: str) -> str:
    """As `OFFICER_OF`, so that it is safe as a label anywhere."""
    name = re.sub(r"[^A-Z0-9]+", "_", given.upper()).strip("_")
    if not re.fullmatch(r"[A-Z][A-Z0-9_]{0,59}", name):
        raise ValueError("a type such as PERSON, ORG or OFFICER_OF is expected")
    return _SAME_TYPES.get(name, name)


def _filled(values: dict[str, str]) -> dict[str, str]:
    return {storable(name): text for name, value in sorted(values.items()) if (text := storable(value))}


def _real_ids(ids: dict[str, str]) -> dict[str, str]:
    real = {scheme.lower(): value for scheme, value in _filled(ids).items() if normalise_id(value)}
    return {_SAME_SCHEMES.get(scheme, scheme): value for scheme, value in real.items()}


Text = Annotated[str, AfterValidator(storable)]
TypeName = Annotated[str, AfterValidator(type_name)]
Values = Annotated[dict[str, str], AfterValidator(_filled)]


class Named(BaseModel):
    """Someone as one record names them. Equal ones are one mention, however often they are loaded."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    name: Text
    type: TypeName
    # The analysis reads `address`, `registered_agent` and `founded`.
    attributes: Values = Field(default_factory=dict)
    external_ids: Annotated[dict[str, str], AfterValidator(_real_ids)] = Field(default_factory=dict)
    aliases: tuple[Text, ...] = ()
    # The names that stand beside it in its record.
    related_to: tuple[Text, ...] = ()

    @cached_property
    def plain_name(self) -> str:
        return normalise(self.name, self.type.lower())

    @property
    def names_someone(self) -> bool:
        return bool(self.plain_name or self.external_ids)

    @property
    def nameless(self) -> "Named":
        return Named(name="", type=self.type, external_ids=self.external_ids)

    @cached_property
    def identity(self) -> str:
        """Many people share a name, so one without an id is also told apart by whom the record puts beside them."""
        beside = sorted(set(self.related_to)) if self.type == PERSON and not self.external_ids else []
        return json.dumps([self.type, self.name, self.attributes, self.external_ids, self.aliases, beside])

    @cached_property
    def mention(self) -> Mention:
        neighbours = {plain for name in self.related_to if (plain := normalise(name, "org"))}
        return Mention(self.type.lower(), self.name, self.attributes, self.external_ids, neighbours, self.aliases)


class Link(BaseModel):
    """`source` FUNDS, CONTROLS or is an OFFICER_OF `target`. Two equal ones in one load are two facts."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    type: TypeName
    source: Named
    target: Named
    amount: float | None = Field(None, ge=-LARGEST_AMOUNT, le=LARGEST_AMOUNT)
    date: dt.date | None = None
    attributes: Values = Field(default_factory=dict)
    # The source's own id for the fact. Equal ones with one id are one fact.
    record_id: Text | None = None


@dataclass
class Facts:
    """The ends of `relationships` need not be repeated in `entities`."""

    entities: list[Named] = field(default_factory=list)
    relationships: list[Link] = field(default_factory=list)
    # Sentences on what was assumed or left out.
    notes: list[str] = field(default_factory=list)

    def everyone(self) -> list[Named]:
        return [*self.entities, *(end for link in self.relationships for end in (link.source, link.target))]

    def size(self) -> str:
        names = {named.identity for named in self.everyone() if named.names_someone}
        links = [link for link in self.relationships if link.source.names_someone and link.target.names_someone]
        return f"{counted(len(names), 'name')} and {counted(len(links), 'relationship')}"

    def extend(self, other: "Facts") -> None:
        self.entities += other.entities
        self.relationships += other.relationships
        self.notes += [note for note in other.notes if note not in self.notes]

    def only(self, entity_types: Collection[str] = (), relationship_types: Collection[str] = ()) -> "Facts":
        """An empty collection allows all. A relationship needs both its ends."""
        links = [
            link
            for link in self.relationships
            if (not relationship_types or link.type in relationship_types)
            and (not entity_types or (link.source.type in entity_types and link.target.type in entity_types))
        ]
        return Facts([n for n in self.everyone() if not entity_types or n.type in entity_types], links, self.notes)


def hashed(*parts: str) -> int:
    """Fits a BIGINT."""
    return int.from_bytes(hashlib.blake2b("\0".join(parts).encode(), digest_size=8).digest(), signed=True)
