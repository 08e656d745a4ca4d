"""Workspaces, documents, downloads and notifications."""

import base64
from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic import Field
from starlette.responses import FileResponse

from weirkeep.app.outputs import documents, monitoring, notifying, searching, uploading, workspace
from weirkeep.app.outputs.shelves import OutputFile
from weirkeep.core.errors import InvalidInputError
from weirkeep.web.api.callers import Administrator, Editor, Id, Viewer
from weirkeep.web.api.routing import Body, Paging, api_router
from weirkeep.web.downloads import file_download, rows_download

router = api_router("Outputs")
Owner = Annotated[str | None, Query(description="`project` or `user:NAME`; the caller's own if left out.")]
_BYTES: dict[int | str, dict[str, Any]] = {200: {"content": {"application/octet-stream": {}}}}


class Upload(Body):
    name: str = Field(description="With its ending, such as notes.md.")
    folder: str = ""
    text: str | None = None
    base64: str | None = Field(None, description="The file's bytes, in place of `text`.")

    def content(self) -> bytes:
        if (self.text is None) == (self.base64 is None):
            raise InvalidInputError("A file comes as `text` or as `base64`.", "Give one of them.", field="text")
        try:
            return base64.b64decode("".join((self.base64 or "").split()), validate=True) or (self.text or "").encode()
        except ValueError:
            raise InvalidInputError("`base64` is not in Base64.", "Encode the file again.", field="base64") from None


class WorkspaceQuery(Body):
    sql: str
    parameters: dict[str, Any] | list[Any] = Field({}, description="The values of each :name, or of each ?.")
    owner: str | None = None


@router.get("/workspace")
def describe_workspace(caller: Viewer, owner: Owner = None) -> workspace.Workspace:
    """Its tables, and how much of the quota is used."""
    return workspace.describe_workspace(*caller, owner)


@router.post("/workspace/query", response_model=workspace.Rows, responses={200: {"content": {"text/csv": {}}}})
def query_workspace(
    caller: Viewer, request: WorkspaceQuery, form: Annotated[Literal["json", "csv"], Query(alias="format")] = "json"
) -> workspace.Rows | Response:
    """One SELECT statement, in SQLite's SQL."""
    found = workspace.query_workspace(*caller, request.sql, request.parameters, request.owner)
    return rows_download(found.columns, found.whole_rows()) if form == "csv" else found


@router.post("/workspace/monitor")
def monitor_workspace(caller: Administrator, owner: Owner = None) -> monitoring.Watched:
    """Connects it as a warehouse, and watches its tables."""
    return monitoring.monitor_workspace(*caller, owner)


@router.delete("/workspace/tables/{name:path}")
def drop_workspace_table(caller: Editor, name: str, owner: Owner = None) -> dict[str, str]:
    return {"dropped": workspace.drop_workspace_table(*caller, name, owner)}


@router.get("/documents")
def list_documents(
    caller: Viewer, paging: Paging, q: str = "", kind: searching.Kind | None = None, owner: Owner = None
) -> list[documents.Found]:
    """Documents and downloads: the newest first, or the best for the words in `q`."""
    return paging.of(searching.find_files(*caller, paging.window, q, kind, owner), lambda each: each)


@router.post("/documents", status_code=201)
def upload_document(caller: Editor, file: Upload) -> OutputFile:
    """Into the caller's own library. A name that is taken gets a number."""
    return uploading.upload_document(*caller, file.name, file.content(), file.folder)


@router.get("/documents/{id}")
def read_document(caller: Viewer, file_id: Id) -> documents.Opened:
    """With its text as it was written, which is not sanitised."""
    return documents.open_file(*caller, file_id)


@router.get("/documents/{id}/download", response_class=FileResponse, responses=_BYTES)
def download_document(caller: Viewer, file_id: Id) -> Response:
    return file_download(*documents.locate_file(*caller, file_id))


@router.delete("/documents/{id}")
def remove_document(caller: Editor, file_id: Id) -> OutputFile:
    """A file in one of the project's folders is only forgotten."""
    return documents.remove_file(*caller, file_id)


@router.get("/notifications")
def list_notifications(caller: Viewer, paging: Paging) -> list[notifying.Notice]:
    """The newest first."""
    return paging.of(notifying.list_notifications(*caller, paging.window), lambda each: each)
