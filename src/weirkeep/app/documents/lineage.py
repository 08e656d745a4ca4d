"""Answers about lineage as JSON."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NotRequired

from typing_extensions import TypedDict

from weirkeep.app.documents.parts import TableJson, table_json
from weirkeep.catalog.lineage.annotations import Exposure
from weirkeep.catalog.lineage.impact import Impact
from weirkeep.catalog.lineage.records import SourceName
from weirkeep.catalog.lineage.summary import Summary
from weirkeep.catalog.lineage.walks import Direction, Place, Walk

if TYPE_CHECKING:
    from weirkeep.app.lineage import Gaps


class PlaceJson(TableJson):
    column: NotRequired[str]


class SourceJson(TypedDict):
    kind: str
    location: str


class ReachedJson(PlaceJson):
    depth: int


class EdgeJson(TypedDict):
    parent: PlaceJson
    child: PlaceJson
    confidence: float
    sources: list[SourceJson]


class ExposureJson(TypedDict):
    name: str
    kind: str
    owner: str | None
    url: str | None


class _AnswerJson(PlaceJson):
    exposures: list[ExposureJson]
    unparsed: int
    errors: list[str]


class _Reached(TypedDict, total=False):
    upstream: list[ReachedJson]
    downstream: list[ReachedJson]


class WalkJson(_AnswerJson, _Reached):
    edges: list[EdgeJson]


def walk_json(direction: Direction, walk: Walk, exposures: Sequence[Exposure], gaps: "Gaps") -> WalkJson:
    upstream = direction is Direction.UPSTREAM
    edges: list[EdgeJson] = [
        {
            "parent": _place(step.to if upstream else place),
            "child": _place(place if upstream else step.to),
            "confidence": step.confidence,
            "sources": [_source(source) for source in step.sources],
        }
        for place, steps in walk.steps.items()
        for step in steps
    ]
    reached: list[ReachedJson] = [{**_place(place), "depth": depth} for place, depth in walk.depths.items() if depth]
    found: _Reached = {"upstream": reached} if upstream else {"downstream": reached}
    return {**_answer(walk.start, exposures, gaps), **found, "edges": edges}


class BrokenTableJson(TableJson):
    direct: bool


class ImpactJson(_AnswerJson):
    columns: list[PlaceJson]
    tables: list[BrokenTableJson]
    uncertain: list[TableJson]


def impact_json(place: Place, found: Impact, gaps: "Gaps") -> ImpactJson:
    direct = set(found.direct)
    return {
        **_answer(place, found.exposures, gaps),
        "columns": [_place(Place(table, column)) for table, column in found.columns],
        "tables": [{**table_json(table), "direct": table in direct} for table in found.tables],
        "uncertain": [table_json(table) for table in found.uncertain],
    }


class SourceSummaryJson(SourceJson):
    scripts: int
    edges: int
    unparsed: int
    read_at: str | None
    error: str | None


class UnparsedJson(TypedDict):
    source: SourceJson
    script: str
    line: int | None
    cause: str


class LineageSummaryJson(TypedDict):
    connection: str
    tables: int
    edges: int
    exposures: int
    sources: list[SourceSummaryJson]
    unparsed: list[UnparsedJson]
    parsed: NotRequired[int]


def summary_json(summary: Summary) -> LineageSummaryJson:
    return {
        "connection": summary.connection,
        "tables": summary.tables,
        "edges": summary.edges,
        "exposures": summary.exposures,
        "sources": [
            {
                **_source(source.name),
                "scripts": source.scripts,
                "edges": source.edges,
                "unparsed": source.unparsed,
                "read_at": source.read_at.isoformat() if source.read_at else None,
                "error": source.error,
            }
            for source in summary.sources
        ],
        "unparsed": [
            {"source": _source(script.source), "script": script.key, "line": problem.line, "cause": problem.cause}
            for script, problem in summary.unparsed
        ],
    }


def _place(place: Place) -> PlaceJson:
    table: PlaceJson = {"schema": place.table.schema, "table": place.table.table}
    return table if place.column is None else {**table, "column": place.column}


def _source(source: SourceName) -> SourceJson:
    return {"kind": source.kind, "location": source.location}


def _answer(place: Place, exposures: Sequence[Exposure], gaps: "Gaps") -> _AnswerJson:
    shown: list[ExposureJson] = [{"name": e.name, "kind": e.kind, "owner": e.owner, "url": e.url} for e in exposures]
    return {**_place(place), "exposures": shown, "unparsed": gaps.unparsed, "errors": gaps.errors}
