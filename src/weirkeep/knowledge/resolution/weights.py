"""What is learned from the data."""

from pydantic import BaseModel, ConfigDict


class Weights(BaseModel):
    """`Weights()` holds the defaults. Store it with `model_dump_json`; its fields are the resolver's own business."""

    model_config = ConfigDict(frozen=True, defer_build=True)
