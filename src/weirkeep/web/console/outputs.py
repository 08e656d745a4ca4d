"""Documents, the workspace and notifications."""

from typing import Annotated, Literal

from fastapi import Depends, Response
from markupsafe import Markup

from weirkeep.agents.outputs.html import safe_html, safe_markdown
from weirkeep.app.outputs import documents, monitoring, notifying, searching, uploading, workspace
from weirkeep.app.owners import may_change
from weirkeep.core.actors import Access
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.numbering import number_in
from weirkeep.core.wording import counted
from weirkeep.web.console.admission import Administrator, Admits, Editor, Viewer
from weirkeep.web.console.rendering import url
from weirkeep.web.console.visit import PageNumber, Typed, Visit, page_router, window
from weirkeep.web.downloads import file_download, rows_download
from weirkeep.web.errors import Refusal

router = page_router()
Uploader = Annotated[Visit, Depends(Admits(Access.EDITOR, files=1))]
_MOST_ROWS = 500


@router.get("/documents")
def documents_page(
    visit: Viewer, q: str = "", kind: Literal["", "document", "download"] = "", owner: str = "", page: PageNumber = 1
) -> Response:
    return visit.render(
        "outputs/documents.html",
        found=searching.find_files(*visit.caller, window(page), q, kind or None, owner),
        window=window(page),
        chosen={"q": q, "kind": kind, "owner": owner},
        owners=documents.owners_on_offer(*visit.caller),
    )


@router.post("/documents")
def upload(visit: Uploader) -> Response:
    visit.on_error(documents_page, visit)
    file = uploading.upload_document(*visit.caller, *visit.sent_file("file"), visit.text("folder"))
    return visit.done("/documents", f"Added {file.path}.")


@router.get("/documents/{file_id}")
def document_page(visit: Viewer, file_id: str) -> Response:
    file = documents.open_file(*visit.caller, file_id)
    sanitise = {"markdown": safe_markdown, "html": safe_html}.get(file.format)
    markup = Markup(sanitise(file.text or "")) if sanitise else None
    return visit.render("outputs/document.html", file=file, markup=markup, may=may_change(*visit.caller, file.owner))


@router.get("/documents/{file_id}/download")
def download(visit: Viewer, file_id: str) -> Response:
    return file_download(*documents.locate_file(*visit.caller, file_id))


@router.post("/documents/{file_id}/remove")
def remove(visit: Editor, file_id: str) -> Response:
    return visit.done("/documents", f"Removed {documents.remove_file(*visit.caller, file_id).name}.")


@router.get("/workspace")
def workspace_page(visit: Viewer, sql: str = "", owner: str = "", do: str = "") -> Response:
    """The query is in the address, so that it can be kept."""
    found, answer = workspace.describe_workspace(*visit.caller, owner), None
    try:
        if sql.strip():
            most = None if do == "csv" else _MOST_ROWS
            answer = workspace.query_workspace(*visit.caller, sql, owner=owner, most_rows=most)
        if answer and do == "csv":
            return rows_download(answer.columns, answer.whole_rows())
    except WeirkeepError as error:
        visit.refusal, answer = Refusal.of(error), None
    return visit.render(
        "outputs/workspace.html",
        found=found,
        answer=answer,
        sql=sql,
        owner=owner,
        owners=documents.owners_on_offer(*visit.caller),
        may=may_change(*visit.caller, found.owner),
        typed=Typed(faults={f["field"]: f["message"] for f in visit.refusal.faults} if visit.refusal else {}),
    )


@router.post("/workspace/monitor")
def monitor(visit: Administrator) -> Response:
    done = monitoring.monitor_workspace(*visit.caller, visit.text("owner"))
    return visit.done(f"/connections/{done.connection}", f"Watching {counted(len(done.enrolled), 'table')}.")


@router.post("/workspace/drop")
def drop(visit: Editor) -> Response:
    name = workspace.drop_workspace_table(*visit.caller, visit.text("name"), visit.text("owner"))
    return visit.done(url("/workspace", owner=visit.text("owner")), f"Dropped {name}.")


@router.get("/notifications")
def notifications_page(visit: Viewer, page: PageNumber = 1) -> Response:
    found = notifying.list_notifications(*visit.caller, window(page))
    return visit.render("outputs/notifications.html", found=found, window=window(page))


@router.post("/notifications/seen")
def mark_seen(visit: Viewer) -> Response:
    notifying.mark_seen(*visit.caller, number_in(visit.text("newest"), "note"))
    return visit.done("/notifications")
