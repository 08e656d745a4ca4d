"""`semantic check`: every entry, held against the warehouse as it is now."""

from collections import defaultdict

from pydantic import BaseModel, Field

from weirkeep.app.catalog_reading import read_catalog, watched_names
from weirkeep.app.project import Project
from weirkeep.app.semantic.layer import open_layer
from weirkeep.app.semantic.statements import opened_for
from weirkeep.app.semantic.watching import follow_schema
from weirkeep.catalog.connections import Connection
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import WeirkeepError
from weirkeep.semantic.checking import Checker, Fault, fault_at
from weirkeep.semantic.layer import Layer

__all__ = ["CheckReport", "Fault", "check_entries", "entry_faults"]


class CheckReport(BaseModel):
    """The counts are of the entries that loaded."""

    ok: bool = Field(description="There are entries, none fails, and all was checked. There may be warnings.")
    tables: int
    measures: int
    rules: int
    faults: list[Fault]
    blocked: dict[str, str] = Field(description="The measures that cannot be answered, and why.")


def entry_faults(project: Project, actor: Actor) -> CheckReport:
    """Only what the files and the stored catalogs show. No warehouse is asked."""
    require(actor, Access.VIEWER, "read the semantic layer")
    return _report(open_layer(project), None, [])


def check_entries(project: Project, actor: Actor, name: str | None = None) -> CheckReport:
    """Of one connection, or of all. One that cannot be asked is a fault, and the others are still checked."""
    require(actor, Access.EDITOR, "check the semantic layer")
    layer, faults = open_layer(project), list[Fault]()
    used = {table.connection for table in layer.tables.values()}
    # What an entry lacks may have been made since the catalog was read.
    wanted = [each for each in project.connections(name) if each.name in used or layer.problems]
    for connection in wanted:
        try:
            _check_connection(project, actor, connection, faults)
        except WeirkeepError as error:
            cause = f"The entries of {connection.name} were not all checked. {error.cause}"
            faults.append(Fault(status="error", check="connection", message=cause, fix=error.fix))
    return _report(open_layer(project), name, faults)


def _check_connection(project: Project, actor: Actor, connection: Connection, faults: list[Fault]) -> None:
    with opened_for(project, actor, connection.name) as warehouse:
        watched = watched_names(project, connection)
        follow_schema(project, connection, read_catalog(project, warehouse, connection.scope, watched), watched)
        layer = open_layer(project)
        tables = [table for table in layer.tables.values() if table.connection == connection.name]
        by_table = defaultdict(list)
        for measure in layer.measures.values():
            if measure.connection == connection.name:
                by_table[measure.entry.table or measure.entry.name].append(measure.entry.name)
        checker = Checker(layer, warehouse, faults)
        with project.reporter.progress(f"Checking {connection.name}", len(tables) + len(by_table)) as advance:
            for table in tables:
                checker.check_table(table)
                advance(1)
            for names in by_table.values():
                checker.check_measures(names)
                advance(1)


def _report(layer: Layer, connection: str | None, found: list[Fault]) -> CheckReport:
    written = [fault_at(origin, "fail", "entry", cause, fix) for origin, cause, fix in layer.problems]
    faults = sorted([*written, *found], key=lambda each: (each.status == "warning", each.file or "", each.line or 0))
    tables, measures, rules = (
        sum(connection in (None, each.connection) for each in entries.values())
        for entries in (layer.tables, layer.measures, layer.rules)
    )
    ok = bool(tables) and all(fault.status == "warning" for fault in faults)
    return CheckReport(ok=ok, tables=tables, measures=measures, rules=rules, faults=faults, blocked=dict(layer.blocked))
