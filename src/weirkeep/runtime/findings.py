"""Stored findings. A row is a spell with one verdict, so the table grows with changes and not with scans."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from weirkeep.core.paging import Page, Window
from weirkeep.core.records import Finding, Json, Severity, Status
from weirkeep.core.refs import Ref, RefKind, TableName
from weirkeep.store.database import Transaction
from weirkeep.store.statements import insert, rows_within, update_by_id
from weirkeep.store.tables import findings

_MOST_TABLES_NAMED = 100


@dataclass(frozen=True)
class StoredFinding:
    id: int
    finding: Finding
    began_at: datetime
    ended_at: datetime | None = None

    @property
    def evidence_id(self) -> str:
        return f"find_{self.id}"


class Verdict(NamedTuple):
    """A finding in brief. One that passes has no message."""

    check: str
    status: Status
    message: str
    severity: Severity | None = None
    column: str | None = None


def record_findings(
    transaction: Transaction,
    scope: Ref,
    latest: Sequence[Finding],
    *,
    covers: Callable[[Ref], bool],
    actor: str,
    now: datetime,
) -> None:
    """Makes `latest` the current findings of the subjects that `covers` accepts, ending any that it leaves out."""
    verdict = (findings.c.type, findings.c.status, findings.c.severity, findings.c.evidence)
    query = sa.select(findings.c.subject, findings.c.check_name, findings.c.id, *verdict).where(current_in(scope))
    current = {(subject, check): rest for subject, check, *rest in transaction.execute(query)}
    continued, begun, ended = {}, [], []
    for finding in latest:
        row_id, *before = current.pop((str(finding.subject), finding.check), (None,))
        if row_id and before == [finding.type, finding.status, finding.severity, list(finding.evidence)]:
            continued[row_id] = _observation(finding)
        else:
            begun.append({**_verdict(finding), **_observation(finding), "scope": str(scope), "actor": actor})
            ended += [row_id] if row_id else []
    ended += [row[0] for (subject, _), row in current.items() if covers(Ref.parse(subject))]
    update_by_id(transaction, findings, continued)
    update_by_id(transaction, findings, {row_id: {"ended_at": now} for row_id in ended})
    insert(transaction, findings, begun)


def end_findings(transaction: Transaction, scope: Ref, covers: Callable[[Ref], bool], now: datetime) -> None:
    record_findings(transaction, scope, [], covers=covers, actor="", now=now)


def current_findings(transaction: Transaction, scope: Ref, tables: Sequence[Ref] | None = None) -> list[StoredFinding]:
    """With `tables`, at least those on them and on their columns."""
    query = findings.select().where(current_in(scope)).order_by(findings.c.id)
    if tables is not None and len(tables) <= _MOST_TABLES_NAMED:
        query = query.where(sa.or_(sa.false(), *map(_on_table, tables)))
    return [_stored(row) for row in transaction.execute(query)]


def current_verdicts(
    transaction: Transaction, scope: Ref, tables: Collection[Ref] | None = None
) -> dict[TableName, list[Verdict]]:
    """By table, with those on its columns; with `tables`, at least theirs. Far cheaper than the findings themselves."""
    columns = findings.c
    message = sa.case((columns.status == Status.PASS.value, ""), else_=columns.message)
    # Most pass, and are then all alike: a row for each verdict is far less to read than one for each finding.
    verdict = columns.check_name, columns.status, message.label("said"), columns.severity
    query = sa.select(*verdict, sa.func.aggregate_strings(columns.subject, " ")).group_by(*verdict)
    on_table = columns.subject.startswith("table:") if tables is None else columns.subject.in_([*map(str, tables)])
    query = query.where(current_in(scope), on_table | columns.subject.startswith("column:"))
    by_table = defaultdict[TableName, list[Verdict]](list)
    for check, status, said, severity, subjects in transaction.execute(query.order_by(sa.func.min(columns.id))):
        brief = Verdict(check, Status(status), said, Severity(severity) if severity else None)
        for table, column in map(_place, subjects.split()):
            by_table[table].append(brief if column is None else brief._replace(column=column))
    return by_table


def search_findings(
    transaction: Transaction,
    window: Window,
    about: Ref | None,
    *,
    check: str | None,
    status: Status | None,
    ended_too: bool,
) -> Page[StoredFinding]:
    query = findings.select().order_by(findings.c.id.desc())
    if about:
        query = query.where(_on_table(about) if about.kind is RefKind.TABLE else findings.c.scope == str(about))
    query = query.filter_by(check_name=check) if check else query
    query = query.filter_by(status=status.value) if status else query
    rows, total = rows_within(transaction, query if ended_too else query.filter_by(ended_at=None), window)
    return Page([_stored(row) for row in rows], total)


def cited_findings(transaction: Transaction, evidence: Sequence[str]) -> list[StoredFinding]:
    numbers = [int(cited[5:]) for cited in evidence if cited.startswith("find_") and cited[5:].isdecimal()]
    return [_stored(row) for row in transaction.execute(findings.select().where(findings.c.id.in_(numbers)))]


def current_problems(transaction: Transaction, scope: Ref) -> list[StoredFinding]:
    """What fails, and what could not be checked."""
    query = findings.select().where(current_in(scope), findings.c.status.in_([Status.FAIL.value, Status.ERROR.value]))
    return [_stored(row) for row in transaction.execute(query.order_by("id"))]


def current_of_type(transaction: Transaction, scope: Ref, kind: str) -> list[StoredFinding]:
    return [
        _stored(row) for row in transaction.execute(findings.select().where(current_in(scope)).filter_by(type=kind))
    ]


def details_while_well(transaction: Transaction, scope: Ref, check: str) -> dict[Ref, Json]:
    """By subject, for the findings of one check that pass or are learning."""
    well = findings.c.status.in_([Status.PASS.value, Status.LEARNING.value])
    query = sa.select(findings.c.subject, findings.c.details).where(current_in(scope), well).filter_by(check_name=check)
    return {Ref.parse(subject): details for subject, details in transaction.execute(query)}


def findings_on(transaction: Transaction, scope: Ref, subject: Ref) -> list[Finding]:
    return [
        _finding(row)
        for row in transaction.execute(findings.select().where(current_in(scope)).filter_by(subject=str(subject)))
    ]


def ended_findings(transaction: Transaction, scope: Ref, kind: str, since: datetime) -> list[StoredFinding]:
    query = findings.select().filter_by(scope=str(scope), type=kind).where(findings.c.ended_at > since)
    return [_stored(row) for row in transaction.execute(query.order_by("id"))]


def has_findings(transaction: Transaction, scope: Ref) -> bool:
    """Current or ended."""
    return bool(transaction.scalar(sa.select(sa.exists().where(findings.c.scope == str(scope)))))


def forget_findings(transaction: Transaction, scope: Ref) -> None:
    transaction.execute(findings.delete().where(findings.c.scope == str(scope)))


def current_in(scope: Ref) -> sa.ColumnElement[bool]:
    return (findings.c.scope == str(scope)) & findings.c.ended_at.is_(None)


@lru_cache(maxsize=16_384)
def _place(subject: str) -> tuple[TableName, str | None]:
    ref = Ref.parse(subject)
    return ref.table_name, ref.column_name


def _on_table(table: Ref) -> sa.ColumnElement[bool]:
    # Not LIKE, which in SQLite ignores case.
    prefix = f"{Ref(RefKind.COLUMN, table.path)}/"
    return (findings.c.subject == str(table)) | (sa.func.substr(findings.c.subject, 1, len(prefix)) == prefix)


def _stored(row: sa.Row[Any]) -> StoredFinding:
    return StoredFinding(row.id, _finding(row), row.began_at, row.ended_at)


def _verdict(finding: Finding) -> dict[str, Any]:
    return {
        "subject": str(finding.subject),
        "check_name": finding.check,
        "type": finding.type,
        "status": finding.status.value,
        "severity": finding.severity and finding.severity.value,
        "evidence": finding.evidence,
        "began_at": finding.observed_at,
    }


def _observation(finding: Finding) -> dict[str, Any]:
    return {
        "message": finding.message,
        "details": finding.details,
        "source_ids": finding.source_ids,
        "confidence": finding.confidence,
        "observed_at": finding.observed_at,
    }


def _finding(row: sa.Row[Any]) -> Finding:
    return Finding(
        Ref.parse(row.subject),
        row.check_name,
        row.type,
        Status(row.status),
        row.message,
        row.observed_at,
        row.severity and Severity(row.severity),
        row.details,
        tuple(row.evidence),
        tuple(row.source_ids),
        row.confidence,
    )
