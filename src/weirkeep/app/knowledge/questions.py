"""What each algorithm takes, as an action, a route and a command alike."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from weirkeep.agents.values import Arguments

_ENTITY = "An id such as ent_12, or a name."
Limit = Annotated[int, Field(ge=1, le=10_000, description="The most results to give.")]
Types = Annotated[
    list[str], Field(max_length=50, description="Follow only these types of relationship, such as FUNDS.")
]


class InNamespace(Arguments):
    namespace: str | None = Field(None, description="The namespace: project, or user:NAME. Your own if left out.")


class Listing(InNamespace):
    limit: Limit = 100


class OnTies(InNamespace):
    relationship_types: Types = Field(default_factory=list)
    limit: Limit = 20


class Ranking(OnTies):
    entity_types: list[str] = Field(
        default_factory=list, max_length=50, description="List only these types of entity, such as ORG."
    )


class Influence(Ranking):
    funders: bool = Field(False, description="Rank against the arrows, which finds root funders and controllers.")
    by_amount: bool = Field(False, description="Weigh each relationship by its amount.")


class Grouping(OnTies):
    members: int = Field(25, ge=1, le=100_000, description="The most members to list of each group.")


class Communities(Grouping):
    resolution: float = Field(1.0, ge=0.1, le=10, description="Above 1 gives smaller communities, below 1 larger.")


class Between(OnTies):
    source: str = Field(min_length=1, description=f"Where to start. {_ENTITY}")
    target: str = Field(min_length=1, description=f"Where to end. {_ENTITY}")


class Alike(OnTies):
    entity: str = Field(min_length=1, description=f"The one to compare with. {_ENTITY}")


class Tracing(InNamespace):
    source: str | None = Field(None, description=f"Who paid. {_ENTITY}")
    target: str | None = Field(None, description=f"Who received. {_ENTITY}")
    max_hops: int = Field(6, ge=1, le=12, description="The most payments in a path.")
    limit: Limit = 20

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if not (self.source or "").strip() and not (self.target or "").strip():
            raise ValueError("give a source, a target or both")
        return self


class Around(InNamespace):
    entity: str | None = Field(None, description=f"Show what is around this one; else the best connected. {_ENTITY}")
    max_hops: int = Field(2, ge=1, le=12, description="How many links away from that entity to go.")
    limit: int = Field(200, ge=1, le=100_000, description="The most entities to give.")


class Simplifying(Around):
    opened: list[str] = Field(
        default_factory=list, max_length=200, description="Folds to leave open, such as chain_12 or family_3."
    )
