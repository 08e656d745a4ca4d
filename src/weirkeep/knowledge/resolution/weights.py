"""What is learned from the data."""

from pydantic import BaseModel, ConfigDict, Field


class KindWeights(BaseModel):
    """For one kind of entity. Whatever is left out has the default of its scale."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    # The odds that two records picked at random are one entity, times the number of entities.
    duplicates: float = 1
    # For each part, the share of each level among matches, and among other pairs.
    m: dict[str, list[float]] = Field(default_factory=dict)
    u: dict[str, list[float]] = Field(default_factory=dict)
    # `follows[a][b]` is how often two different entities that agree on `a` also agree on `b`.
    follows: dict[str, dict[str, float]] = Field(default_factory=dict)
    # How many pairs of relatives share an address, or the like, for each pair that is one person.
    relatives: float = 0
    # Whether one person is seen under quite different given names, so that these need not mean a relative.
    given_names_vary: bool = False
    # Columns that are not compared, each with the reason.
    ignored: dict[str, str] = Field(default_factory=dict)
    # Columns made from the name, such as e-mail addresses, in which namesakes look alike.
    exact: list[str] = Field(default_factory=list)


class Weights(BaseModel):
    """`Weights()` holds the defaults. Store it with `model_dump_json`; its fields are the resolver's own business."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    kinds: dict[str, KindWeights] = Field(default_factory=dict)
