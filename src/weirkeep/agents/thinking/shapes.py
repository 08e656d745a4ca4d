"""The form in which a model is asked to answer."""

from collections.abc import Collection
from typing import Annotated, Any

from pydantic import AfterValidator, create_model

from weirkeep.agents.schemas import OutputSchema, Shaped
from weirkeep.agents.thinking.answering import Task
from weirkeep.core.records import Json


def task_for(instructions: str, schema: OutputSchema | None, text: str, file_ids: Collection[str] = ()) -> Task:
    """Without a schema, the answer is prose in the field `text`. Given `file_ids`, it may name no other file."""
    if schema is None:
        fields: dict[str, Any] = {text: (str, ...)}
        return Task(instructions, create_model("Answer", **fields), prose=text)
    if schema.type == "object":
        return Task(instructions, schema.model())

    def about_a_given_file(record: Shaped) -> Shaped:
        if file_ids and record.model_dump().get("file_id") not in (None, *file_ids):
            raise ValueError("its file_id is not one of those given")
        return record

    record: Any = Annotated[schema.record_model(), AfterValidator(about_a_given_file)]
    return Task(instructions, create_model("Answers", __base__=Shaped, results=(list[record], ...)))


def with_report(task: Task) -> Task:
    if "report" in {field.alias or name for name, field in task.answer.model_fields.items()}:
        return task
    return Task(task.instructions, create_model("Report", __base__=task.answer, report=(str, ...)))


def output_of(answer: Json, schema: OutputSchema | None) -> Json:
    """Records are counted here, since models count badly."""
    return {**answer, "count": len(answer["results"])} if schema and schema.type == "record_set" else answer
