"""Accept a schema change as the new baseline."""

from collections.abc import Sequence

from weirkeep.app.project import Project
from weirkeep.app.reclassifying import follow_report, look_again
from weirkeep.app.scanning import scan_under_lease, select_monitors
from weirkeep.catalog.snapshot import save_catalog
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ConflictError
from weirkeep.core.hashing import hash_of
from weirkeep.core.refs import Ref, TableName
from weirkeep.core.wording import listed
from weirkeep.discovery.proposals import save_report
from weirkeep.monitoring.monitor import shape_of
from weirkeep.monitoring.sentinels.schema import Change, compare_columns
from weirkeep.monitoring.stored import change_monitors


def digest_of(descriptions: Sequence[str]) -> str:
    return hash_of(sorted(descriptions), 16)


def accept_schemas(
    project: Project, actor: Actor, name: str, patterns: Sequence[str], *, shown: str | None = None
) -> dict[TableName, list[Change]]:
    """Takes the tables' columns as they are now, and checks those tables again. Returns what was accepted.

    `shown` is the `digest_of` the changes that a person has seen, who then accepts no others.
    """
    require(actor, Access.EDITOR, "accept a schema change")
    connection = project.connection(name)
    with project.lease(connection) as lease:
        monitors = select_monitors(project, connection, patterns)
        catalog, report = look_again(project, connection)
        shapes = {table.name: shape_of(table) for table in catalog.values() if not table.problem}
        if not (present := [monitor for monitor in monitors if monitor.name in shapes]):
            raise ConflictError(
                f"{monitors[0].name} is gone or cannot be read, so it has no columns to accept.",
                f"If it was dropped on purpose, run `weirkeep unenroll {name} TABLE`.",
            )
        accepted = {m.name: found for m in present if (found := compare_columns(m.baseline_columns, shapes[m.name]))}
        if accepted and shown not in (None, digest_of([c.description for found in accepted.values() for c in found])):
            scan_under_lease(project, actor, lease, connection, lambda monitor: monitor.name in accepted)
            raise ConflictError("The schema has changed again, so nothing was accepted.", "Look over it once more.")
        if accepted:
            with lease.write() as transaction:
                save_catalog(transaction, connection, catalog, report.generated_at)
                save_report(transaction, report, shown=False)
                change_monitors(transaction, {m.id: {"baseline": shapes[m.name]} for m in present})
                for table, changes in accepted.items():
                    said = f"Accepted: {listed([change.description for change in changes], 50)}."
                    project.audit(transaction, actor, "table.accepted", Ref.table(name, table), said)
                follow_report(transaction, connection)
            scan_under_lease(project, actor, lease, connection, lambda monitor: monitor.name in accepted)
    return accepted
