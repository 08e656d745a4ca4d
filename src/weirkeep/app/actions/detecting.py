"""The detectors, and the cheap check by which a sensor decides whether to start one."""

from functools import partial
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from weirkeep.agents.values import Arguments, RecordSet
from weirkeep.app.actions.context import StepContext
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.typed import parse_minutes, split_at_commas
from weirkeep.runtime.tools import Effect, Tool


def _is_a_span(text: str) -> str:
    try:
        if not text.replace(".", "", 1).isdecimal():
            parse_minutes("It", text)
    except WeirkeepError:
        raise ValueError(
            "give minutes, hours or days, such as 90m, 6h or 7d, or a number for a numeric field"
        ) from None
    return text


class DataWatch(Arguments):
    """Any other input is a parameter of the endpoint."""

    model_config = ConfigDict(extra="allow")

    connector: str = Field(description="The connector")
    endpoint: str = Field(description="Its endpoint")
    id_field: str = Field("id", description="The field that identifies a record")
    watermark_field: str | None = Field(None, description="A time or a number that grows with new records")
    look_back: Annotated[str, AfterValidator(_is_a_span)] | None = Field(
        None,
        validation_alias=AliasChoices("look_back", "lookback"),
        description="How late a record may arrive, such as 6h or 7d; a day by default",
    )
    watermark_param: str | None = Field(None, description="The endpoint's parameter that takes the watermark")
    source_order: Literal["oldest_first", "newest_first"] | None = Field(
        None, description="How the source sorts by the watermark field, if it does"
    )


class NewData(RecordSet):
    watermark: Any = Field(description="The greatest value of the watermark field so far")


class FolderWatch(Arguments):
    folder_id: str = Field(min_length=1, description="The folder, from the project's own")
    file_types: Annotated[
        list[str], BeforeValidator(lambda given: split_at_commas([given]) if isinstance(given, str) else given)
    ] = Field([], description="Such as jpg or pdf; all by default")
    recursive: bool = Field(False, description="Also watch the folders within it")
    settle_seconds: float = Field(2, ge=0, le=300, description="How long a file has to stay unchanged")


class FoundFile(BaseModel):
    file_id: str
    name: str
    file_type: str
    size: int
    modified_at: str
    change: Literal["added", "edited", "deleted"]


class NewFiles(BaseModel):
    files: list[FoundFile]
    count: int
    watermark: str = Field(description="A digest of the folder's content")


class FolderChanges(BaseModel):
    changes: list[FoundFile]
    count: int
    added: list[FoundFile]
    edited: list[FoundFile]
    deleted: list[FoundFile]
    watermark: str = Field(description="A digest of the folder's content")


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    data = "Give the records of an endpoint that are new since the last poll that succeeded."
    files = "Give the files of a folder that are new or edited since the last poll that succeeded."
    changes = "Give the files that were added, edited or deleted since the last poll that succeeded."
    return [
        Tool("detect_new_data", data, Effect.READ, DataWatch, NewData, partial(_new_data, step)),
        Tool("detect_new_files", files, Effect.READ, FolderWatch, NewFiles, partial(_new_files, step)),
        Tool("detect_folder_changes", changes, Effect.READ, FolderWatch, FolderChanges, partial(_changes, step)),
    ]


def has_news(step: StepContext, action: str, arguments: BaseModel) -> bool | None:
    """By at most one request or one listing. None if that cannot tell, or fails: the poll itself will say why."""
    try:
        if isinstance(arguments, DataWatch):
            from weirkeep.app.actions.polling_data import peek_at_source

            return peek_at_source(step, arguments)
        if isinstance(arguments, FolderWatch):
            from weirkeep.app.actions.polling_folders import peek_at_folder

            return peek_at_folder(step, arguments, deletions_count=action == "detect_folder_changes")
    except WeirkeepError:
        pass
    return None


def _new_data(step: StepContext, asked: DataWatch) -> NewData:
    from weirkeep.app.actions.polling_data import poll_source

    return poll_source(step, asked)


def _new_files(step: StepContext, asked: FolderWatch) -> NewFiles:
    from weirkeep.app.actions.polling_folders import poll_folder

    files, watermark = poll_folder(step, asked, lambda change: change.kind != "deleted" and not change.was_renamed)
    return NewFiles(files=files, count=len(files), watermark=watermark)


def _changes(step: StepContext, asked: FolderWatch) -> FolderChanges:
    from weirkeep.app.actions.polling_folders import poll_folder

    files, watermark = poll_folder(step, asked, lambda _: True)
    added, edited, deleted = ([each for each in files if each.change == k] for k in ("added", "edited", "deleted"))
    return FolderChanges(
        changes=files, count=len(files), added=added, edited=edited, deleted=deleted, watermark=watermark
    )
