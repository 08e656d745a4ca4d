"""The action `transform_data`."""

from typing import Any

from pydantic import Field

from weirkeep.agents.transforms import Operation, apply_operations
from weirkeep.agents.values import Arguments, Records, RecordSet
from weirkeep.app.actions.context import StepContext
from weirkeep.runtime.tools import Effect, Tool


class Transform(Arguments):
    data: Records = Field(description="The records")
    operations: list[Operation] = Field(description="What to do to them, in order")


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    def transform(asked: Transform) -> RecordSet:
        results = apply_operations(asked.data, asked.operations, step.timezone, step.checkpoint)
        return RecordSet.model_construct(results=results, count=len(results))

    description = "Filter, sort, select, rename, derive, dedupe, group, join or limit records."
    return [Tool("transform_data", description, Effect.READ, Transform, RecordSet, transform)]
