"""Assessments: how bad things are, on what evidence, and what is not known. Earlier ones are kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from weirkeep.core.paging import Page, Window
from weirkeep.core.records import Severity
from weirkeep.core.refs import Ref
from weirkeep.runtime.audit import Entry, record
from weirkeep.store.database import Transaction
from weirkeep.store.statements import rows_within
from weirkeep.store.tables import assessments

_COLUMNS = ("id", "scope", "created_at", "actor")


@dataclass(frozen=True)
class Assessment:
    scope: Ref
    risk_level: Severity
    summary: str
    key_risks: Sequence[str]
    evidence: Sequence[str]
    recommendations: Sequence[str]
    missing_data: Sequence[str]
    created_at: datetime
    actor: str
    method: str = "rules"
    # Why the rules' answer stands although a model was asked.
    fallback_reason: str | None = None
    id: str = ""


def save_assessment(transaction: Transaction, assessment: Assessment) -> None:
    scope, at, actor = assessment.scope, assessment.created_at, assessment.actor
    body = {name: value for name, value in vars(assessment).items() if name not in _COLUMNS}
    transaction.execute(assessments.insert().values(scope=str(scope), body=body, created_at=at, actor=actor))
    message = f"Risk is {assessment.risk_level}, by {assessment.method}."
    record(transaction, Entry(at, actor, "assessment.written", scope, message, assessment.evidence))


def latest_assessments(transaction: Transaction, scope: Ref | None = None, limit: int = 1) -> list[Assessment]:
    """The newest first."""
    return [_assessment(row) for row in transaction.execute(_newest(scope).limit(limit))]


def search_assessments(transaction: Transaction, window: Window, scope: Ref | None) -> Page[Assessment]:
    rows, total = rows_within(transaction, _newest(scope), window)
    return Page([_assessment(row) for row in rows], total)


def _newest(scope: Ref | None) -> sa.Select[Any]:
    query = assessments.select().order_by(assessments.c.id.desc())
    return query.filter_by(scope=str(scope)) if scope else query


def _assessment(row: sa.Row[Any]) -> Assessment:
    body = {**row.body, "risk_level": Severity(row.body["risk_level"])}
    return Assessment(
        **body, scope=Ref.parse(row.scope), created_at=row.created_at, actor=row.actor, id=f"assess_{row.id}"
    )
