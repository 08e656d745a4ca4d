"""The `entities` section of `weirkeep.yaml`."""

from typing import Self

from pydantic import Field, model_validator

from weirkeep.core.sections import Section


class EntitySettings(Section):
    """Probabilities that two mentions are one entity: above the first they merge, from the second a person is asked."""

    merge_threshold: float = Field(0.95, ge=0.5, le=1)
    review_threshold: float = Field(0.7, gt=0, le=1)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.review_threshold > self.merge_threshold:
            raise ValueError("review_threshold may not be above merge_threshold")
        return self
