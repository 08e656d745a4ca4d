"""Browse, configure and test connectors, and see their health."""

import re
from typing import Annotated, Any

from fastapi import Query, Response

from weirkeep.app.connectors import credentials, editing, health, importing, listing, patching, sampling
from weirkeep.core.errors import InvalidInputError, NotFoundError, WeirkeepError, about_field
from weirkeep.core.refs import Ref, RefKind
from weirkeep.web.console.admission import Editor, Viewer
from weirkeep.web.console.visit import Visit, page_router

router = page_router()
_BLANK = """\
id: my-api
name: My API
type: rest_api
connection:
  base_url: https://api.example.com/v1
endpoints:
  list_items:
    path: /items
    results_path: data
"""


@router.get("/connectors")
def connectors_page(visit: Viewer) -> Response:
    standings = {each.id: each for each in health.connector_health(*visit.caller)}
    return visit.render("connectors/list.html", connectors=listing.list_connectors(*visit.caller), health=standings)


@router.get("/new-connector")
def new_page(visit: Editor, template: str = "") -> Response:
    templates = editing.list_templates(*visit.caller)
    return _editor(visit, next((each.yaml for each in templates if each.id == template), _BLANK))


@router.post("/new-connector/import")
def import_openapi(visit: Editor) -> Response:
    visit.on_error(new_page, visit)
    given = visit.text("document")
    with about_field("document", WeirkeepError):
        is_address = re.fullmatch(r"https?://\S+", given)
        text, source = importing.fetch_document(*visit.caller, given) if is_address else (given, "The document")
        draft = importing.draft_connector(*visit.caller, text, source=source)
    return _editor(visit, draft.yaml, notes=draft.notes)


@router.post("/connectors")
def save(visit: Editor) -> Response:
    name = visit.text("editing") or None
    visit.on_error(_editor, visit, "", name)
    text = str(visit.form.get("yaml", "")).replace("\r\n", "\n")
    with about_field("yaml", WeirkeepError):
        if editing.check_connector(*visit.caller, text).id != name:
            # Under another id it is a new connector, and must not replace one that was saved under that id.
            saved = editing.save_connector(*visit.caller, text, based_on=0)
        else:
            saved = editing.save_connector(*visit.caller, text, based_on=visit.whole_number("revision") or 0)
    return visit.done(f"/connectors/{saved.id}", f"Saved as revision {saved.revision}. It is live now.")


@router.get("/connectors/{name}")
def connector_page(visit: Viewer, name: str) -> Response:
    return _connector(visit, name)


@router.get("/connectors/{name}/edit")
def edit_page(visit: Editor, name: str, revision: Annotated[int | None, Query(ge=1, le=2**31)] = None) -> Response:
    return _editor(visit, listing.export_connector(*visit.caller, name, revision).yaml, name)


@router.post("/connectors/{name}/test")
def test(visit: Editor, name: str, endpoint: str) -> Response:
    visit.on_error(_connector, visit, name)
    view = next((e for e in listing.show_connector(*visit.caller, name).endpoints if e.name == endpoint), None)
    if not view:
        raise NotFoundError(f"{name} has no such endpoint any more.")
    given: dict[str, Any] = {
        each.name: text.splitlines() if each.type == "array" else text
        for each in view.parameters
        if (text := visit.text(f"param {each.name}"))
    }
    return _connector(visit, name, sampling.try_connector(*visit.caller, name, endpoint, given).endpoints[0])


@router.post("/connectors/{name}/probe")
def probe(visit: Editor, name: str) -> Response:
    visit.on_error(_connector, visit, name)
    return visit.done(f"/connectors/{name}", f"Probed: it is {health.probe_connectors(*visit.caller, name)[0].status}.")


@router.post("/connectors/{name}/credential")
def set_credential(visit: Editor, name: str) -> Response:
    visit.on_error(_connector, visit, name)
    if visit.text("do") == "remove":
        credentials.remove_credential(*visit.caller, name)
        return visit.done(f"/connectors/{name}", "The credential is forgotten.")
    with about_field("secret", InvalidInputError):
        credentials.set_credential(*visit.caller, name, visit.text("secret"))
    return visit.done(f"/connectors/{name}", "The credential is stored, encrypted.")


@router.post("/connectors/{name}/remove")
def remove(visit: Editor, name: str) -> Response:
    visit.on_error(_connector, visit, name)
    uncovered = editing.remove_connector(*visit.caller, name).uncovered
    return visit.done("/connectors", f"{uncovered} is in use again." if uncovered else f"Removed {name}.")


def _connector(visit: Visit, name: str, trial: sampling.Trial | None = None) -> Response:
    connector = listing.show_connector(*visit.caller, name)
    [standing] = health.connector_health(*visit.caller, name)
    shows_patch = standing.overrides and visit.can_edit and not connector.error
    return visit.render(
        "connectors/one.html",
        connector=connector,
        ref=Ref(RefKind.CONNECTOR, (name,)),
        health=standing,
        patch=patching.connector_patch(*visit.caller, name) if shows_patch else None,
        revisions=listing.connector_revisions(*visit.caller, name),
        trial=trial,
        fields=list(dict.fromkeys(field for record in (trial.sample if trial else ()) for field in record)),
    )


def _editor(visit: Visit, text: str, name: str | None = None, notes: list[str] | None = None) -> Response:
    return visit.render(
        "connectors/edit.html",
        text=text,
        connector=listing.show_connector(*visit.caller, name) if name else None,
        templates=[] if name else editing.list_templates(*visit.caller),
        notes=notes,
    )
