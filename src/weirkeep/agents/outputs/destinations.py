"""The destinations of `route_output`, as a playbook writes them."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from weirkeep.agents.outputs.table_options import Fields, TableOptions
from weirkeep.agents.transforms import Operation
from weirkeep.agents.values import Arguments

_FORMAT_ALIASES = {"md": "markdown", "org-mode": "org", "org_mode": "org", "htm": "html", "excel": "xlsx"}
_TYPE_ALIASES = {
    **dict.fromkeys(("table", "workspace", "workspace_table"), "data_workspace_table"),
    **dict.fromkeys(("database", "workspace_db", "workspace_database", "data_workspace_database"), "data_workspace_db"),
    **dict.fromkeys(("file", "export", "download"), "file_export"),
    "append": "append_to_existing",
    "graph": "knowledge_graph",
    "notify": "notification",
    "chat_response": "chat",
}


def _format(given: Any) -> Any:
    return _FORMAT_ALIASES.get(given.lower(), given.lower()) if isinstance(given, str) else given


Format = Annotated[
    Literal["markdown", "org", "html", "csv", "json", "xlsx", "pdf", "structured"], BeforeValidator(_format)
]


class _Destination(Arguments):
    model_config = ConfigDict(defer_build=True)

    format: Format | None = Field(None, description="How it is written")
    condition: bool = Field(True, description="Write here only if this holds")
    data: Any = Field(None, description="What to write here, in place of the step's data")
    transforms: list[Operation] = Field([], description="What to do to the records first")


class Chat(_Destination):
    type: Literal["chat"]
    summary_only: bool = Field(False, description="Give counts and findings, and no tables")
    include_download_link: bool = Field(False, description="Link to the files that the step wrote")


class File(_Destination):
    filename_template: str | None = Field(None, description="The file's name; the title and the date by default")
    overwrite: bool = Field(False, description="Replace a file of that name that a playbook wrote")
    include_charts: bool = Field(False, description="Add charts to a workbook")


class Document(File):
    type: Literal["document"]
    folder_id: str = Field("", description="A folder of the library")
    create_if_missing: bool = Field(True, description="Make the folder if there is none")


class Folder(File):
    type: Literal["folder"]
    folder_id: str = Field("outputs", description="A folder of the project, or of a user's library")
    create_if_missing: bool = Field(True, description="Make the folder if there is none")


class Export(File):
    type: Literal["file_export"]


class Append(_Destination):
    type: Literal["append_to_existing"]
    document_id: str = Field(description="The document's id, name or path")
    heading_level: int = Field(2, ge=1, le=6, description="The level of the entry's heading")
    timestamp: bool = Field(True, description="Put the time in the heading")
    create_if_missing: bool = Field(True, description="Start the document if there is none")


class Table(_Destination, TableOptions):
    type: Literal["data_workspace_table"]
    table_name: str | None = Field(None, description="The table; the playbook's id by default")


class Database(_Destination, TableOptions):
    type: Literal["data_workspace_db"]
    table_name: str | None = Field(None, description="The table, if the data is one list of records")


class Graph(_Destination):
    type: Literal["knowledge_graph"]
    auto_enrich_graph: bool = Field(True, description="False leaves the graph as it is")
    entity_types: Fields = Field([], description="Only these kinds of entity")
    relationship_types: Fields = Field([], description="Only these kinds of relationship")


class Notification(_Destination):
    type: Literal["notification"]
    title: str | None = Field(None, description="Its title")
    message: str | None = Field(None, description="Its text; a summary of the data by default")


def _flattened(given: Any) -> Any:
    given = {"type": given} if isinstance(given, str) else given
    if not isinstance(given, dict) or not isinstance(config := given.get("config") or {}, dict):
        return given
    flat = {name: value for name, value in given.items() if name != "config"} | config
    return flat | {"type": _TYPE_ALIASES.get(flat["type"], flat["type"])} if isinstance(flat.get("type"), str) else flat


Destination = Annotated[
    Annotated[
        Chat | Document | Folder | Export | Append | Table | Database | Graph | Notification,
        Field(discriminator="type"),
    ],
    BeforeValidator(_flattened),
]
