"""The actions that write results somewhere, and those that read them back."""

from functools import partial
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from weirkeep.agents.outputs.destinations import Destination, Format
from weirkeep.agents.outputs.table_options import Fields, TableOptions
from weirkeep.agents.values import Arguments, Record, Records, RecordSet
from weirkeep.app.actions.context import StepContext
from weirkeep.core.actors import Access, require
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.owners import PROJECT
from weirkeep.core.paging import Window
from weirkeep.core.records import new_id
from weirkeep.runtime.tools import Effect, Tool


class Saving(TableOptions):
    data: Records = Field(description="The records")
    table_name: str = Field(description="The table")


class Saved(BaseModel):
    rows_inserted: int
    rows_updated: int
    rows_skipped: int = Field(description="Records that the table had already")
    table_name: str
    full_name: str = Field(description="With its workspace_id and database_id")


class Query(Arguments):
    sql: str = Field(description="One SELECT statement, in SQLite's SQL")
    parameters: dict[str, Any] | list[Any] = Field({}, description="The values of each :name, or of each ?")
    workspace_id: str | None = Field(None, description="The group whose tables may be named without it")
    database_id: str | None = Field(None, description="The group within that")


class ReportPart(Arguments):
    title: str = Field(description="The section's heading")
    data: Any = Field(None, description="What it shows")


class Routing(Arguments):
    model_config = ConfigDict(defer_build=True)

    destinations: list[Destination] = Field(max_length=50, description="Where the data goes")
    data: Any = Field(None, description="Any step's output; the latest by default")
    title: str | None = Field(None, description="The heading; the playbook's name by default")
    sections: list[ReportPart] = Field([], description="The parts of a document")
    default_format: Format | None = Field(None, description="For files that name none")
    deduplication: bool = Field(False, description="Leave out rows, files and entries that are there already")
    auto_enrich_graph: bool = Field(False, description="Also add the data to the knowledge graph")


class Delivery(BaseModel):
    type: str
    status: Literal["written", "skipped"]
    document_id: str | None = None
    path: str | None = None
    link: str | None = None
    tables: list[str] = []
    rows_inserted: int | None = None


class Routed(BaseModel):
    reply: str | None = Field(description="Markdown, if chat is a destination")
    destinations: list[Delivery]


class Search(Arguments):
    query: str = Field(min_length=1, description="What to look for")
    max_results: int = Field(10, ge=1, le=100, description="How many documents at most")


class Hit(BaseModel):
    document_id: str
    title: str
    path: str
    score: float
    excerpt: str
    updated_at: str


class Hits(BaseModel):
    documents: list[Hit]
    count: int


class MovesAsked(Arguments):
    files: Records = Field(description="Records with a file_id")
    routing_rules: dict[str, str] = Field(description="For each value of a field, a folder")
    route_by: str | None = Field(None, description="That field; by default, the one that holds those values")
    default_folder: str | None = Field(None, description="For files that no rule fits; they stay by default")
    from_folders: Fields = Field([], description="Folders whose files may be moved though no detector gave them")


class Moves(BaseModel):
    files: list[Record] = Field(description="Each with its new file_id, and moved_from")
    count: int
    skipped: list[Record] = Field(description="Each with its file_id and the reason")


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    save = "Save records in a table of the workspace, which is made or widened to fit them."
    query = "Read the tables of the workspace with SQL."
    route = "Write data to chat, documents, folders, tables, files, the knowledge graph or a notification."
    search = "Find the saved documents that fit some words best."
    move = "Move files into folders by the value of a field. Nothing is overwritten."
    return [
        Tool("save_to_workspace", save, Effect.APPLY, Saving, Saved, partial(_save, step)),
        Tool("query_workspace", query, Effect.READ, Query, RecordSet, partial(_query, step)),
        Tool("route_output", route, Effect.APPLY, Routing, Routed, partial(_route, step)),
        Tool("search_documents", search, Effect.READ, Search, Hits, partial(_search, step)),
        Tool("batch_move_files", move, Effect.APPLY, MovesAsked, Moves, partial(_move, step)),
    ]


def _save(step: StepContext, asked: Saving) -> Saved:
    from weirkeep.app.outputs.tables import save_tables

    require(step.actor, Access.EDITOR, "save records")
    (done,) = save_tables(step, step.key or new_id("write"), {asked.table_name: asked.data}, asked)
    counts = {"rows_inserted": done.inserted, "rows_updated": done.updated, "rows_skipped": done.skipped}
    return Saved(**counts, table_name=asked.table_name, full_name=done.name)


def _query(step: StepContext, asked: Query) -> RecordSet:
    from weirkeep.app.outputs.workspace import query_workspace

    found = query_workspace(
        step.project, step.actor, asked.sql, asked.parameters, None, asked.workspace_id, asked.database_id
    )
    if found.truncated:
        fix = "Narrow it, or raise workspace.most_rows."
        raise InvalidInputError(f"The query gives more than {len(found.rows):,} rows.", fix)
    if twice := next((name for name in found.columns if found.columns.count(name) > 1), None):
        raise InvalidInputError(f"The query gives two columns named '{twice}'.", "Name one with AS.")
    results = [dict(zip(found.columns, row, strict=True)) for row in found.rows]
    return RecordSet.model_construct(results=results, count=len(results))


def _route(step: StepContext, asked: Routing) -> Routed:
    from weirkeep.app.outputs.routing import route

    if any(each.type != "chat" for each in asked.destinations):
        require(step.actor, Access.EDITOR, "save results")
    return route(step, asked)


def _search(step: StepContext, asked: Search) -> Hits:
    from weirkeep.app.outputs.searching import find_files

    within = None
    if step.agent:
        named = step.agent.profile.knowledge_config.read_collections or ("",)
        within = [
            (PROJECT if e.startswith(f"{PROJECT}:") else step.owner, e.removeprefix(f"{PROJECT}:")) for e in named
        ]
    found = find_files(step.project, step.actor, Window(asked.max_results), asked.query, "document", within=within)
    hits = [
        Hit(
            document_id=each.id,
            title=each.title,
            path=each.path,
            score=each.score or 0,
            excerpt=each.excerpt or "",
            updated_at=each.updated_at.isoformat(timespec="seconds"),
        )
        for each in found.items
    ]
    return Hits(documents=hits, count=len(hits))


def _move(step: StepContext, asked: MovesAsked) -> Moves:
    from weirkeep.app.outputs.moving import move_files

    return move_files(step, asked)
