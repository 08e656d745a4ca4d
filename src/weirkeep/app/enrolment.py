"""Start and stop watching tables."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from weirkeep.app.project import Project
from weirkeep.app.reclassifying import look_again
from weirkeep.app.scanning import reevaluate, select_monitors
from weirkeep.catalog.connections import Connection
from weirkeep.catalog.patterns import select_tables
from weirkeep.catalog.snapshot import save_catalog
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError, about_field
from weirkeep.core.refs import TableName
from weirkeep.core.wording import listed
from weirkeep.core.zones import zone_named
from weirkeep.discovery import proposals, rules
from weirkeep.discovery.report import DiscoveryReport, Role, TableProposal, TableSelectionItem
from weirkeep.monitoring.enrolment import apply_changes
from weirkeep.monitoring.monitor import FRESHNESS, Monitor, shape_of, valid_checks
from weirkeep.monitoring.stored import add_monitors, delete_monitors, load_monitors
from weirkeep.runtime.findings import end_findings
from weirkeep.warehouse.structure import Table


@dataclass(frozen=True)
class Enrolment:
    monitors: list[Monitor]
    added: int
    warnings: list[str]


def enroll(
    project: Project, actor: Actor, name: str, patterns: Sequence[str] | None, fields: Mapping[str, Any]
) -> Enrolment:
    """Without patterns, every proposal that is not marked to skip. `fields` may set `checks`, `sla_minutes` and
    `scan_minutes`. A table that is watched already keeps its baseline, and whatever `fields` leaves unsaid.
    """
    require(actor, Access.EDITOR, "enrol tables")
    fields = validated(fields)
    return _enroll(project, actor, project.connection(name), patterns, fields, lambda _: fields)


def confirm(project: Project, actor: Actor, name: str, selections: Sequence[TableSelectionItem]) -> Enrolment:
    """Enrols tables, each with its own checks and SLA. An SLA left as suggested stays open to learning."""
    require(actor, Access.EDITOR, "enrol tables")
    if not selections:
        raise InvalidInputError("No table is selected.", "Choose at least one.", field="table_selections")
    by_name = {selection.name: selection for selection in selections}

    def fields_for(proposal: TableProposal) -> Mapping[str, Any]:
        checks, sla = by_name[proposal.name].check_types, by_name[proposal.name].freshness_sla_minutes
        fields: dict[str, Any] = {} if checks is None else {"checks": valid_checks(checks)}
        return fields | ({} if sla in (None, proposal.suggested_sla_minutes) else {"sla_minutes": sla})

    with about_field("table_selections", NotFoundError):
        return _enroll(project, actor, project.connection(name), by_name.keys(), {}, fields_for)


def _enroll(
    project: Project,
    actor: Actor,
    connection: Connection,
    wanted: Collection[str] | Collection[TableName] | None,
    shared: Mapping[str, Any],
    fields_for: Callable[[TableProposal], Mapping[str, Any]],
) -> Enrolment:
    with project.lease(connection) as lease:
        catalog, report = look_again(project, connection)
        chosen = _chosen(connection, report, wanted)
        own = {table: fields_for(proposal) for table, proposal in chosen.items()}
        with lease.write() as transaction:
            save_catalog(transaction, connection, catalog, report.generated_at)
            proposals.save_report(transaction, report, shown=False)
            proposals.answer_proposals(transaction, connection, chosen.keys(), declining_the_rest=True)
            known = {monitor.name: monitor for monitor in load_monitors(transaction, connection)}
            made = {"enrolled_at": project.clock(), "enrolled_by": actor.name, "sla_minutes": None}
            new = [
                monitor_row(proposal, catalog[table]) | made | dict(own[table])
                for table, proposal in chosen.items()
                if table not in known
            ]
            add_monitors(transaction, connection, new)
            changed = apply_changes(transaction, [(known[table], own[table]) for table in chosen if table in known])
            if touched := [table for table in chosen if table not in known] + [monitor.name for monitor in changed]:
                project.audit(
                    transaction, actor, "table.enrolled", connection.ref, described("Enrolled", touched, shared)
                )
            monitors = [monitor for monitor in load_monitors(transaction, connection) if monitor.name in chosen]
        reevaluate(project, actor, lease, connection, {monitor.name for monitor in changed})
    return Enrolment(monitors, len(new), warnings_about(connection, monitors, chosen))


def unenroll(project: Project, actor: Actor, name: str, patterns: Sequence[str]) -> list[TableName]:
    require(actor, Access.EDITOR, "stop watching tables")
    connection = project.connection(name)
    with project.lease(connection) as lease:
        monitors = select_monitors(project, connection, patterns)
        names = {monitor.name for monitor in monitors}
        with lease.write() as transaction:
            delete_monitors(transaction, monitors)
            project.audit(transaction, actor, "table.unenrolled", connection.ref, described("Unenrolled", names, {}))
            proposals.answer_proposals(transaction, connection, names)
            end_findings(transaction, connection.ref, lambda ref: ref.table_name in names, project.clock())
    return sorted(names)


def described(verb: str, tables: Collection[TableName], fields: Mapping[str, Any]) -> str:
    return f"{verb} {listed(sorted(map(str, tables)), 200)}" + (f": {json.dumps(dict(fields))}." if fields else ".")


def validated(fields: Mapping[str, Any]) -> Mapping[str, Any]:
    if fields.get("timezone"):
        with about_field("timezone"):
            zone_named(fields["timezone"])
    return {**fields, "checks": valid_checks(fields["checks"])} if "checks" in fields else fields


def _chosen(
    connection: Connection, report: DiscoveryReport, wanted: Collection[str] | Collection[TableName] | None
) -> dict[TableName, TableProposal]:
    proposed = {proposal.name: proposal for proposal in report.proposals}
    fix = f"`weirkeep discover {connection.name}` lists the tables within its include and exclude patterns."
    if wanted is not None:
        names = select_tables(wanted, proposed, among=f"table of {connection.name}", fix=fix)
    elif not (names := [name for name, proposal in proposed.items() if not proposal.skip]):
        raise NotFoundError(f"Discovery found no table worth watching in {connection.name}.", fix)
    return {name: proposed[name] for name in names}


def monitor_row(proposal: TableProposal, table: Table) -> dict[str, Any]:
    return {
        "schema_name": proposal.schema_name,
        "table_name": proposal.table_name,
        "role": proposal.role.value,
        "checks": valid_checks(
            proposal.recommended_checks or rules.checks_for(Role.UNKNOWN, proposal.timestamp_column)
        ),
        "suggested_sla_minutes": proposal.suggested_sla_minutes,
        "timestamp_column": proposal.timestamp_column,
        "timestamp_pinned": False,
        "baseline": shape_of(table),
        "due_now": True,
    }


def warnings_about(
    connection: Connection, monitors: list[Monitor], chosen: Mapping[TableName, TableProposal]
) -> list[str]:
    warnings = []
    if timeless := [str(m.name) for m in monitors if FRESHNESS in m.checks and not m.timestamp_column]:
        warnings.append(
            f"Freshness cannot be checked without a timestamp column: {listed(timeless)}. "
            f"Choose one with `weirkeep table set {connection.name} TABLE --timestamp COLUMN`."
        )
    if skipped := [str(name) for name, proposal in chosen.items() if proposal.skip]:
        warnings.append(f"Enrolled as asked, although discovery would skip them: {listed(skipped)}.")
    return warnings
