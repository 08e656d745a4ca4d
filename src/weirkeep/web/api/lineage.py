"""Lineage."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from weirkeep.app import lineage
from weirkeep.app.apart import apart
from weirkeep.app.documents import lineage as documents
from weirkeep.catalog.lineage.sql.requests import ParsedJson, ParseRequest, to_json
from weirkeep.catalog.lineage.walks import Direction
from weirkeep.core.errors import about_field
from weirkeep.web.api.callers import ConnectionInPath, Editor, Viewer
from weirkeep.web.api.routing import Body, api_router

router = api_router("Lineage")
Depth = Annotated[int | None, Query(ge=1, le=10_000)]


class RefreshOptions(Body):
    full: bool = Field(False, description="Parse everything again, changed or not.")


@router.get("/connections/{id}/lineage")
def lineage_status(caller: Viewer, connection: ConnectionInPath) -> documents.LineageSummaryJson:
    """Where the lineage comes from, and the SQL that is missing from it."""
    return documents.summary_json(lineage.summary(*caller, connection.name))


@router.post("/connections/{id}/lineage/refresh")
def refresh_lineage(
    caller: Editor, connection: ConnectionInPath, options: RefreshOptions | None = None
) -> documents.LineageSummaryJson:
    done = apart(lineage.refresh, *caller, connection.name, full=bool(options and options.full))
    return {**documents.summary_json(done.summary), "parsed": done.parsed}


@router.get("/connections/{id}/lineage/upstream")
def upstream(
    caller: Viewer, connection: ConnectionInPath, table: str, column: str | None = None, depth: Depth = None
) -> documents.WalkJson:
    """What a table or column is built from."""
    way = Direction.UPSTREAM
    return documents.walk_json(way, *lineage.follow(*caller, connection.name, table, column, way, depth))


@router.get("/connections/{id}/lineage/downstream")
def downstream(
    caller: Viewer, connection: ConnectionInPath, table: str, column: str | None = None, depth: Depth = None
) -> documents.WalkJson:
    """What is built from a table or column."""
    way = Direction.DOWNSTREAM
    return documents.walk_json(way, *lineage.follow(*caller, connection.name, table, column, way, depth))


@router.get("/connections/{id}/lineage/impact")
def impact(caller: Viewer, connection: ConnectionInPath, table: str, column: str) -> documents.ImpactJson:
    """What breaks if a column is dropped."""
    return documents.impact_json(*lineage.impact(*caller, connection.name, table, column))


@router.post("/lineage/parse")
def parse(caller: Viewer, request: ParseRequest) -> ParsedJson:
    """The tables and columns that SQL reads and writes. Runs nothing."""
    with about_field("sql"):
        return to_json(request.lineage())
