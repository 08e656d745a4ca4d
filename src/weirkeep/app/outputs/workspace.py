"""Query, list and drop the tables that playbooks saved."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from weirkeep.agents.outputs.column_types import Kind
from weirkeep.agents.outputs.table_layout import PROVENANCE
from weirkeep.agents.outputs.table_options import name_prefix
from weirkeep.agents.outputs.table_writing import drop_table
from weirkeep.agents.outputs.workspace_file import quoted, reading, saved_tables, table_named, writing
from weirkeep.agents.outputs.workspace_query import Parameters, run_query
from weirkeep.app.outputs.places import bytes_in_all, quota_bytes, workspace_path
from weirkeep.app.owners import owner_to_change, owner_to_read
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean
from weirkeep.core.refs import ALL_PLAYBOOKS
from weirkeep.core.wording import counted, one_line


class Rows(BaseModel):
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool

    def whole_rows(self) -> list[list[Any]]:
        """For a file, which has no place to say that it is cut short."""
        if self.truncated:
            cause = f"The answer has more than {len(self.rows):,} rows."
            raise InvalidInputError(cause, "Narrow it, or raise workspace.most_rows.", field="sql")
        return self.rows


class WorkspaceColumn(BaseModel):
    name: str
    type: Kind


class WorkspaceTable(BaseModel):
    name: str
    rows: int
    updated_at: datetime
    columns: list[WorkspaceColumn]

    @property
    def in_sql(self) -> str:
        return quoted(self.name)


class Workspace(BaseModel):
    owner: str
    tables: list[WorkspaceTable]
    # With the owner's documents and downloads.
    bytes_used: int
    quota_bytes: int


def query_workspace(
    project: Project,
    actor: Actor,
    sql: str,
    parameters: Parameters = (),
    owner: str | None = None,
    workspace_id: str | None = None,
    database_id: str | None = None,
    most_rows: int | None = None,
) -> Rows:
    require(actor, Access.VIEWER, "query a workspace")
    path, limits = workspace_path(project, owner_to_read(project, actor, owner)), project.settings.workspace
    most, prefix = min(most_rows or limits.most_rows, limits.most_rows), name_prefix(workspace_id, database_id)
    answer = run_query(path, sql, parameters, prefix=prefix, most_rows=most, seconds=limits.query_seconds)
    return Rows.model_construct(columns=answer.columns, rows=answer.rows, truncated=answer.truncated)


def describe_workspace(project: Project, actor: Actor, owner: str | None = None) -> Workspace:
    require(actor, Access.VIEWER, "see a workspace")
    owner = owner_to_read(project, actor, owner)
    with reading(workspace_path(project, owner)) as database:
        found = saved_tables(database)
    tables = [
        WorkspaceTable(
            name=table.name,
            rows=table.rows,
            updated_at=datetime.fromisoformat(table.updated_at),
            columns=[
                WorkspaceColumn(name=name, type=kind or Kind.TEXT)
                for name, kind in [*((each.name, each.kind) for each in table.columns), *PROVENANCE.items()]
            ],
        )
        for table in found
    ]
    used = bytes_in_all(project, owner)
    return Workspace(owner=owner, tables=tables, bytes_used=used, quota_bytes=quota_bytes(project))


def drop_workspace_table(project: Project, actor: Actor, name: str, owner: str | None = None) -> str:
    """Gives the name as the workspace spelt it."""
    owner = owner_to_change(project, actor, "drop a table", owner)
    path = workspace_path(project, owner)
    with writing(path, keep=path.exists()) as database:
        if not (table := table_named(database, name)):
            known = [each.name for each in saved_tables(database)]
            fix = did_you_mean(name, known, "`weirkeep workspace tables` lists them.")
            raise NotFoundError(f"The workspace has no table named '{one_line(name, 80)}'.", fix, field="name")
        drop_table(database, table.name)
    with project.store.write() as transaction:
        # Without its name, since everyone reads the log.
        message = f"Dropped a table of {counted(table.rows, 'row')} from the workspace of {owner}."
        project.audit(transaction, actor, "workspace.dropped", ALL_PLAYBOOKS, message)
    return table.name
