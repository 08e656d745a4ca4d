"""Shows stored findings as asset checks, whoever made them.

An event costs over 10 ms, so only changes are sent. Dagster keeps the cursor itself: with a new Dagster home, all is
sent again.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg

from assets.cursors import read_cursor, write_cursor
from assets.group_checks import publish_groups
from assets.keys import check_key, table_key
from assets.markdown import escaped, markdown_list
from assets.materializations import MappedTable, mapped_tables, unshown
from weirkeep.app.asset_keys import KeyMapping, key_mapping
from weirkeep.app.grain import Grain, coarse_grains
from weirkeep.app.project import Project
from weirkeep.catalog.connections import Connection
from weirkeep.core.records import Finding, Severity, Status
from weirkeep.core.refs import Ref, RefKind
from weirkeep.core.wording import figure
from weirkeep.runtime.finding_cursor import changes_since, latest_position
from weirkeep.runtime.findings import current_findings
from weirkeep.store.leases import hold_lease

_PUBLISHED, _MAPPED = "published", "mapped"


def has_unpublished(instance: dg.DagsterInstance, project: Project, connection: Connection) -> str | None:
    """The store's position, if Dagster is behind it."""
    with project.store.read() as transaction:
        position = latest_position(transaction, connection.ref)
    published = _published_by(coarse_grains(project), connection)
    return f"{published} {position}" if position and position != _cursor(instance, connection, published) else None


def unpublished_tables(
    instance: dg.DagsterInstance, connection: Connection, tables: Mapping[Ref, MappedTable]
) -> str | None:
    """What the mapped tables' cursor would become, if any of them has to be published again."""
    again, shown = unshown(tables, _cursor(instance, connection, _MAPPED))
    return shown if again else None


def publish_changes(context: dg.AssetExecutionContext, project: Project, connection: Connection) -> int:
    lease_name, wait = f"the checks of {connection.name} in Dagster", project.settings.scan.wait_seconds
    with hold_lease(project.store, project.clock, lease_name, wait):
        mapping = key_mapping(project)
        published = _published_by(mapping.grains, connection)
        mapped = mapped_tables(context.instance, project, connection, mapping)
        again, shown = unshown(mapped, _cursor(context.instance, connection, _MAPPED))
        with project.store.read() as transaction:
            position = latest_position(transaction, connection.ref)
            changed = changes_since(transaction, connection.ref, _cursor(context.instance, connection, published))
            are_groups_behind = connection.name in mapping.grains and bool(changed or again)
            changed = {(subject, check) for subject, check in changed if not mapping.group_of(subject)}
            again = {table for table in again if not mapping.group_of(table)}
            current = (
                [stored.finding for stored in current_findings(transaction, connection.ref)] if changed or again else []
            )
        wanted = {(subject.path[:3], check) for subject, check in changed if subject.kind is not RefKind.MEASURE}
        wanted |= {
            (f.subject.path[:3], f.check)
            for f in current
            if again and f.subject.kind is not RefKind.MEASURE and _table(f) in again
        }
        checks = by_check(mapping, [f for f in current if (f.subject.path[:3], f.check) in wanted])
        for key, alike in checks.items():
            if has_verdict(alike[0]) or context.instance.get_latest_asset_check_evaluation_record(key):
                context.log_event(_evaluation(key, alike, mapped.get(_table(alike[0]))))
        # An observation of a team's own asset could set off its automation.
        tables = {table for table, _ in wanted} - {ref.path for ref in mapped}
        for table, metadata in _table_observations(
            mapping, [f for f in current if f.subject.path[:3] in tables]
        ).items():
            context.log_event(dg.AssetObservation(table, metadata=metadata))
        groups = publish_groups(context, project, connection, mapping) if are_groups_behind else 0
        for of, value in ((published, position), (_MAPPED, shown)):
            write_cursor(context.instance, _cursor_key(connection, of), value)
    return len(checks) + groups


def by_check(mapping: KeyMapping, findings: Sequence[Finding]) -> dict[dg.AssetCheckKey, list[Finding]]:
    """The worst first. All columns' findings of one name make one check."""
    checks = defaultdict(list)
    for finding in sorted(findings, key=lambda finding: finding.urgency):
        checks[check_key(mapping, finding.subject, finding.check)].append(finding)
    for alike in checks.values():
        # One column that is still learning does not hide the verdicts on the others.
        alike.sort(key=lambda finding: finding.status is Status.LEARNING)
    return dict(checks)


def has_verdict(finding: Finding) -> bool:
    """Dagster knows only passed and failed, so a check that is learning stays unevaluated. Volume is the exception:
    a table with rows has passed the check for emptiness.
    """
    return finding.status is not Status.LEARNING or bool(finding.details.get("row_count"))


def check_result(alike: Sequence[Finding]) -> dict[str, Any]:
    worst = alike[0]
    prefix = {Status.ERROR: "Could not check. ", Status.LEARNING: "Learning. "}.get(worst.status, "")
    plain = {name: value for name, value in worst.details.items() if isinstance(value, str | int | float)}
    metadata = {"status": worst.status.value, **({"severity": worst.severity.value} if worst.severity else {}), **plain}
    metadata.pop("period", None)
    if "expected_range" in worst.details:
        metadata["expected_range"] = " to ".join(figure(n) for n in worst.details["expected_range"] if n is not None)
    columns = {"columns": findings_list(alike)} if worst.subject.column_name else {}
    serious = worst.severity in (Severity.HIGH, Severity.CRITICAL)
    return {
        "passed": worst.status in (Status.PASS, Status.LEARNING),
        "severity": dg.AssetCheckSeverity.ERROR if serious else dg.AssetCheckSeverity.WARN,
        "description": escaped(prefix + worst.message),
        "metadata": {**metadata, **columns},
    }


def findings_list(findings: Sequence[Finding]) -> dg.MarkdownMetadataValue:
    return markdown_list(
        (f"{' '.join(filter(None, (f.status, f.severity)))}, {f.check} of {'.'.join(f.subject.path[1:])}", f.message)
        for f in findings
    )


def _evaluation(key: dg.AssetCheckKey, alike: Sequence[Finding], mapped: MappedTable | None) -> dg.AssetCheckEvaluation:
    result = check_result(alike)
    if mapped and mapped.predates:
        result["description"] += (
            f" As of {mapped.monitor.scanned_at:%H:%M} UTC, before this materialization. A scan follows."
        )
    return dg.AssetCheckEvaluation(
        key.asset_key, key.name, target_materialization_data=mapped.target if mapped else None, **result
    )


def _table(finding: Finding) -> Ref:
    return Ref(RefKind.TABLE, finding.subject.path[:3])


def _table_observations(mapping: KeyMapping, findings: Sequence[Finding]) -> dict[dg.AssetKey, dict[str, Any]]:
    """Each table's metadata. Tables are observed, because a materialization would blank the status of their checks."""
    tables = defaultdict(list)
    for finding in sorted(findings, key=lambda finding: finding.urgency):
        tables[finding.subject.path[:3]].append(finding)
    return {
        table_key(mapping, own[0].subject): {"status": own[0].status.value, "checks": findings_list(own)}
        for own in tables.values()
    }


def _published_by(grains: Mapping[str, Grain], connection: Connection) -> str:
    """Each grain has its own assets, and so its own cursor."""
    return f"{_PUBLISHED}_by_{grains[connection.name]}" if connection.name in grains else _PUBLISHED


def _cursor_key(connection: Connection, of: str) -> str:
    return f"weirkeep/{of}/{connection.name}/{connection.created_at.isoformat()}"


def _cursor(instance: dg.DagsterInstance, connection: Connection, of: str) -> str:
    return read_cursor(instance, _cursor_key(connection, of))
