"""What an endpoint's records say to the knowledge graph."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field

from weirkeep.core.sections import Section

Name = Annotated[str, Field(min_length=1)]
TypeName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_ -]{0,59}$")]
Place = tuple[str, ...]


class EntityField(Section):
    """A field of the results that names a person, an organisation or the like, or holds a list of them."""

    field: Name
    entity_type: TypeName
    # Each with the field that holds it.
    attributes: dict[Name, Name] = Field(default_factory=dict)
    # By scheme, such as `ein`. Several fields together make one id.
    external_ids: dict[Name, Name | tuple[Name, ...]] = Field(default_factory=dict)

    def id_fields(self) -> dict[str, tuple[str, ...]]:
        return {scheme: (held,) if isinstance(held, str) else held for scheme, held in self.external_ids.items()}

    def fields_used(self) -> Iterator[tuple[Place, str]]:
        yield ("field",), self.field
        yield from ((("attributes", name), held) for name, held in self.attributes.items())
        yield from ((("external_ids", scheme), held) for scheme, parts in self.id_fields().items() for held in parts)


class RelationshipField(Section):
    """`source` and `target` are fields of `entity_extraction`, and all but `type` name fields."""

    type: TypeName
    source: Name
    target: Name
    amount: Name | None = None
    date: Name | None = None
    # The source's own id for the fact.
    id: Name | None = None
    # Where a record that has a value there gives its own type.
    type_field: Name | None = None
    attributes: dict[Name, Name] = Field(default_factory=dict)

    def fields_used(self) -> Iterator[tuple[Place, str]]:
        yield from (((key,), held) for key in ("amount", "date", "id", "type_field") if (held := getattr(self, key)))
        yield from ((("attributes", name), held) for name, held in self.attributes.items())
