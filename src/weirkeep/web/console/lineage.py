"""The lineage graph."""

from typing import Annotated

from fastapi import Query, Response

from weirkeep.app import lineage
from weirkeep.app.apart import apart
from weirkeep.app.incidents import list_incidents
from weirkeep.app.lineage_map import map_around, whole_map
from weirkeep.app.standing import table_standings
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.refs import RefKind
from weirkeep.core.wording import counted
from weirkeep.web.console.admission import Editor, Viewer
from weirkeep.web.console.graph import draw
from weirkeep.web.console.rendering import url
from weirkeep.web.console.visit import page_router
from weirkeep.web.errors import Refusal

router = page_router()
Opened = Annotated[tuple[str, ...], Query(alias="open", max_length=30)]


@router.get("/lineage")
def lineage_page(
    visit: Viewer, connection: str = "", table: str = "", column: str = "", opened: Opened = ()
) -> Response:
    names = [each.name for each in visit.project.connections()]
    if not (name := connection or next(iter(names), "")):
        return visit.render("lineage.html", names=names)
    incidents, found = list_incidents(*visit.caller, name, refresh=False), None
    try:
        found = map_around(*visit.caller, name, table, column or None, opened) if table else None
    except (InvalidInputError, NotFoundError) as error:
        visit.refusal = Refusal.of(error)
    broken = [each.node.table_name for i in incidents for each in i.active[:1] if each.node.kind is RefKind.TABLE]
    found = found or whole_map(*visit.caller, name, broken)
    standings = table_standings(*visit.caller, name, found.tables)
    return visit.render(
        "lineage.html",
        names=names,
        name=name,
        table=table,
        opened=list(opened),
        drawing=draw(found, standings, {ref.table_name for incident in incidents for ref in incident.affected}),
        standing=next((each for each in standings if found.focus and each.name == found.focus.table), None),
        gaps=lineage.gaps(*visit.caller, name),
    )


@router.post("/connections/{name}/lineage")
def refresh(visit: Editor, name: str) -> Response:
    visit.on_error(lineage_page, visit, name)
    summary = apart(lineage.refresh, *visit.caller, name).summary
    said = f"{counted(summary.edges, 'edge')} between {counted(summary.tables, 'table')}."
    return visit.done(url("/lineage", connection=name), said)
