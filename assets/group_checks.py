"""The verdicts on many tables as one asset check, which passes only if none fails and none went unchecked."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import dagster as dg

from assets.cursors import write_cursor
from assets.keys import check_key
from assets.markdown import escaped, markdown_list
from weirkeep.app.asset_keys import KeyMapping
from weirkeep.app.project import Project
from weirkeep.app.status import last_verdicts
from weirkeep.catalog.connections import Connection
from weirkeep.core.hashing import hash_of
from weirkeep.core.records import Finding, Severity, Status
from weirkeep.core.refs import Ref, RefKind, TableName
from weirkeep.core.wording import counted, listed

_PROBLEMS = {Status.FAIL: "Failed", Status.ERROR: "Could not check"}


def group_findings(
    project: Project, connection: Connection, mapping: KeyMapping
) -> dict[dg.AssetCheckKey, list[Finding]]:
    """The worst first. A table that has not been scanned yet is there too, as one that could not be checked."""
    groups: dict[tuple[Ref, str], list[Finding]] = defaultdict(list)
    for finding in sorted(last_verdicts(project, connection), key=lambda each: (each.urgency, each.subject.path)):
        if finding.subject.kind is not RefKind.MEASURE and (group := mapping.group_of(finding.subject)):
            groups[group, finding.check].append(finding)
    return {check_key(mapping, alike[0].subject, check): alike for (_, check), alike in groups.items()}


def publish_groups(
    context: dg.AssetExecutionContext, project: Project, connection: Connection, mapping: KeyMapping
) -> int:
    groups, storage, changed = group_findings(project, connection, mapping), context.instance.daemon_cursor_storage, 0
    published = storage.get_cursor_values(set(map(_cursor_key, groups)))
    for key, alike in groups.items():
        before, gist = published.get(_cursor_key(key)), _gist(alike)
        if before != gist and (is_judged(alike) or before):
            context.log_event(dg.AssetCheckEvaluation(key.asset_key, key.name, **group_result(alike)))
            note_published(context.instance, key, alike)
            changed += 1
    return changed


def note_published(instance: dg.DagsterInstance, key: dg.AssetCheckKey, alike: Sequence[Finding]) -> None:
    write_cursor(instance, _cursor_key(key), _gist(alike))


def is_judged(alike: Sequence[Finding]) -> bool:
    return any(finding.status is not Status.LEARNING for finding in alike)


def group_result(alike: Sequence[Finding]) -> dict[str, Any]:
    statuses = _by_table(alike)
    counts, problems = Counter(statuses.values()), [finding for finding in alike if finding.status in _PROBLEMS]
    said = [
        f"{words}: {listed([str(name) for name, own in statuses.items() if own is status], 5)}."
        for status, words in _PROBLEMS.items()
        if counts[status]
    ]
    learning = f", and {counts[Status.LEARNING]:,} still learning" if counts[Status.LEARNING] else ""
    said.append(f"{counts[Status.PASS]:,} of {counted(len(statuses), 'table')} passed{learning}.")
    is_serious = any(finding.severity in (Severity.HIGH, Severity.CRITICAL) for finding in problems)
    return {
        "passed": not problems,
        "severity": dg.AssetCheckSeverity.ERROR if is_serious else dg.AssetCheckSeverity.WARN,
        "description": escaped(" ".join(said)),
        "metadata": {
            "failed": counts[Status.FAIL],
            "not_checked": counts[Status.ERROR],
            "learning": counts[Status.LEARNING],
            "passed": counts[Status.PASS],
            "problems": markdown_list((f"{f.subject.label}, {f.severity or f.status}", f.message) for f in problems),
        },
    }


def _by_table(alike: Sequence[Finding]) -> dict[TableName, Status]:
    worst: dict[TableName, Status] = {}
    for finding in alike:
        worst.setdefault(finding.subject.table_name, finding.status)
    return worst


def _cursor_key(key: dg.AssetCheckKey) -> str:
    return f"weirkeep/published_group/{key.to_user_string()}"


def _gist(alike: Sequence[Finding]) -> str:
    verdicts = [(each.subject.path, each.type, each.status.value, str(each.severity)) for each in alike]
    return hash_of(verdicts, 12)
