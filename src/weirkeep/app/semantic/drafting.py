"""`semantic draft`: entries for the tables that have none, in new files."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pydantic import BaseModel, Field

from weirkeep.app.project import Project
from weirkeep.app.semantic.consulting import open_model
from weirkeep.app.semantic.layer import open_layer
from weirkeep.app.semantic.statements import opened_for
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage import stored
from weirkeep.catalog.lineage.columns import load_columns
from weirkeep.catalog.words import split_words
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, WeirkeepError
from weirkeep.core.refs import TableName
from weirkeep.core.wording import counted, listed
from weirkeep.discovery.report import Role
from weirkeep.discovery.rules import classify
from weirkeep.semantic.drafting.entries import Drafted, Existing, draft_entries
from weirkeep.semantic.drafting.files import drafted_files
from weirkeep.semantic.drafting.joins import FoundJoin, Origins
from weirkeep.semantic.drafting.keys import KeyedTable
from weirkeep.semantic.drafting.natural_keys import Suggestion, natural_joins
from weirkeep.semantic.folder import FOLDER
from weirkeep.semantic.layer import Source
from weirkeep.semantic.loading.files import read_folder
from weirkeep.semantic.table_names import TableIndex
from weirkeep.semantic.writing import write_entries
from weirkeep.store.interruptions import raise_interruption
from weirkeep.store.leases import hold_lease

_COPIES = (Role.SNAPSHOT, Role.SYSTEM)
_HEADING = """\
Drafted from the catalog, and yours to edit. Joins with a confidence below 1 are guesses, as are
primary keys that the warehouse does not declare: `weirkeep semantic check` tests both against the data."""


class Draft(BaseModel):
    connection: str
    files: list[str] = Field(description="Within the project.")
    tables: int
    measures: int
    joins: dict[str, int] = Field(description="How many came from each source.")
    described_by_model: int
    kept: int = Field(description="Tables that had an entry already.")
    notes: list[str]


def draft(project: Project, actor: Actor, connection_name: str, *, use_model: bool = True) -> Draft:
    """From the catalog as it was last read. No existing file is changed."""
    require(actor, Access.EDITOR, "draft semantic entries")
    connection, folder = project.connection(connection_name), project.root / FOLDER
    with hold_lease(project.store, project.clock, "drafting entries", project.settings.scan.wait_seconds):
        source = open_layer(project).sources[connection.name]
        existing = _existing(folder, source)
        copies, of_codes = _copies(source), list[str]()
        borne_out = partial(_joins_by_values, project, actor, connection, of_codes)
        drafts = draft_entries(source, existing, _origins(project, connection, source), copies, borne_out)
        described, notes = _described(project, source, drafts) if use_model else ({}, [])
        heading = _HEADING + ("\nA model wrote the descriptions of tables that have no comment." if described else "")
        files = []
        for path, file in drafted_files(folder, source.name, [described.get(each.table.name, each) for each in drafts]):
            write_entries(path, file, heading)
            files.append(path.relative_to(project.root).as_posix())
    notes += _cautions(source, drafts, copies) + of_codes
    if unreadable := [str(name) for name, table in source.catalog.items() if table.problem or not table.columns]:
        notes.append(f"Left out, since their columns cannot be read: {listed(unreadable)}.")
    if files:
        with project.store.write() as transaction:
            said = f"Drafted entries for {counted(len(drafts), 'table')} in {listed(files)}."
            project.audit(transaction, actor, "semantic.drafted", connection.ref, said)
    return Draft(
        connection=connection.name,
        files=files,
        tables=len(drafts),
        measures=sum(len(each.measures) for each in drafts),
        joins=Counter(join.source for each in drafts for join in each.table.joins),
        described_by_model=len(described),
        kept=len(existing.tables),
        notes=notes,
    )


def _existing(folder: Path, source: Source) -> Existing:
    readings, index = read_folder(folder), TableIndex(source.catalog)
    written = [each for reading in readings for each in reading.written]
    hidden = [part.origin for reading in readings for part in reading.unread]
    if hidden := hidden or [each.origin() for each in written if not each.connection]:
        raise InvalidInputError(
            f"{hidden[0]} cannot be read, so it is not known which entries exist.",
            "Mend it first; `weirkeep semantic check` says what is wrong.",
        )
    own = [each for each in reversed(written) if each.section == "tables" and each.connection == source.name]
    return Existing(
        frozenset(each.name for each in written if each.name),
        {name: each.name or "" for each in own for name in index.named(each.text("table") or "")},
    )


def _joins_by_values(
    project: Project, actor: Actor, connection: Connection, notes: list[str], suggested: Sequence[Suggestion]
) -> dict[TableName, list[FoundJoin]]:
    """A draft is of use without them, so whatever keeps it from the rows is only noted."""
    try:
        with opened_for(project, actor, connection.name) as warehouse:
            # Or each statement would wait for a warehouse that is away.
            warehouse.rows("SELECT 1")
            found = natural_joins(warehouse, suggested)
    except WeirkeepError as error:
        raise_interruption(error)
        notes.append(f"No joins were looked for in the values of codes. {error.cause}")
        return {}
    if untested := [f"{table}.{column}" for table, column in found.untested]:
        notes.append(f"These codes may join other tables, but their values were not compared: {listed(untested)}.")
    return found.joins


def _copies(source: Source) -> set[TableName]:
    """Backups, bookkeeping and snapshots, whose sums would count a thing once for each copy of it."""
    proposals = classify(source.catalog).proposals
    by_role = {TableName(each.schema_name, each.table_name) for each in proposals if each.role in _COPIES}
    return by_role | {name for name, table in source.catalog.items() if KeyedTable(table).keeps_versions}


def _cautions(source: Source, drafts: list[Drafted], copies: set[TableName]) -> list[str]:
    notes = []
    if bare := [each.table.name for each in drafts if each.name in copies]:
        notes.append(f"No measures for snapshots, backups and bookkeeping, whose sums mislead: {listed(bare)}.")
    marks = [
        f"{each.table.name}.{column.name}"
        for each in drafts
        for column in source.catalog[each.name].columns
        if each.measures and "deleted" in split_words(column.name)[-2:] and not column.name.lower().endswith("by")
    ]
    if marks:
        notes.append(f"Deleted rows count until a rule leaves them out. They seem to be marked by {listed(marks)}.")
    return notes


def _origins(project: Project, connection: Connection, source: Source) -> Origins:
    with project.store.read() as transaction:
        scripts = stored.table_edges(transaction, connection)
        built = {edge.child for edges in scripts.values() for edge in edges} & source.catalog.keys()
        graph = load_columns(transaction, connection, scripts, built)
    parents = {
        (name, column.name): {(link.table, link.column) for link in graph.parents(name, column.name) if link.column}
        for name in built
        for column in source.catalog[name].columns
    }
    return {place: origins.pop() for place, origins in parents.items() if len(origins) == 1}


def _described(project: Project, source: Source, drafts: list[Drafted]) -> tuple[dict[str, Drafted], list[str]]:
    bare = [each for each in drafts if not each.table.description]
    found: dict[str, Drafted] = {}
    with open_model(project, wanted=bool(bare)) as model:
        if model is None:
            return {}, []
        from weirkeep.semantic.drafting.descriptions import TABLES_PER_REQUEST, described

        with project.reporter.progress("Describing tables", len(bare)) as advance:
            for start in range(0, len(bare), TABLES_PER_REQUEST):
                answer = described(model, source, bare[start : start + TABLES_PER_REQUEST])
                if isinstance(answer, str):
                    return found, [f"{counted(len(bare) - start, 'table')} went without a description. {answer}"]
                found |= {each.table.name: each for each in answer}
                advance(TABLES_PER_REQUEST)
    return found, []
