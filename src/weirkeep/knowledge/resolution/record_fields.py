"""The fields on which a set of records is compared."""

from collections.abc import Sequence

from weirkeep.knowledge.resolution.fields import Field, NeighbourField, ValueField
from weirkeep.knowledge.resolution.mention import PERSON
from weirkeep.knowledge.resolution.org_field import OrgField
from weirkeep.knowledge.resolution.person_field import PersonField
from weirkeep.knowledge.resolution.records import Record
from weirkeep.knowledge.resolution.scales import ORG_VALUE, PERSON_VALUE
from weirkeep.knowledge.resolution.weights import KindWeights


def fields_of(records: Sequence[Record], kind: str, weights: KindWeights) -> list[Field]:
    """The name comes first."""
    names = ((at, name) for at, record in enumerate(records) for name in record.names)
    fields: list[Field] = [PersonField(names) if kind == PERSON else OrgField(names)]
    columns: dict[str, list[tuple[int, str]]] = {}
    for at, record in enumerate(records):
        for column, value in record.values:
            columns.setdefault(column, []).append((at, value))
    scale = PERSON_VALUE if kind == PERSON else ORG_VALUE
    for column in sorted(columns.keys() - weights.ignored.keys()):
        fields.append(ValueField(column, columns.pop(column), scale, exact=column in weights.exact))
    if neighbours := [(at, neighbour) for at, record in enumerate(records) for neighbour in record.neighbours]:
        fields.append(NeighbourField(neighbours))
    return fields
