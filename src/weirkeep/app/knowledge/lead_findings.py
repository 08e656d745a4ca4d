"""Leads as findings. Everyone can read findings, incidents and alerts, so they hold ids, and never a name or an amount.

A lead's finding fails while it is news. Once a person has reviewed it, or it has lapsed, it passes, and stays so that
the same lead is not raised again. This module is light, since every scan opens the graph's scope.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from weirkeep.core.records import Finding, Status
from weirkeep.core.refs import KNOWLEDGE_GRAPH
from weirkeep.runtime.findings import StoredFinding, current_findings, current_problems, record_findings
from weirkeep.store.database import Transaction

PASS_THROUGH, CLUSTER = "pass_through", "cluster"
NEWS_FOR = timedelta(days=30)
ANALYST = "graph analysis"


def findings_in(transaction: Transaction, namespace: str) -> list[Finding]:
    found = (stored.finding for stored in current_findings(transaction, KNOWLEDGE_GRAPH))
    return [finding for finding in found if finding.details["namespace"] == namespace]


def lead_id(finding: Finding) -> str:
    return finding.subject.path[0].replace("ent_", "cluster_") if finding.check == CLUSTER else finding.subject.path[0]


def lapsing(transaction: Transaction, now: datetime) -> list[StoredFinding]:
    return [stored for stored in current_problems(transaction, KNOWLEDGE_GRAPH) if now - stored.began_at >= NEWS_FOR]


def settle(transaction: Transaction, findings: Sequence[Finding], now: datetime, reviewer: str | None = None) -> None:
    """Without a reviewer, they have lapsed."""
    state = {"state": "reviewed" if reviewer else "lapsed", "reviewed_by": reviewer}
    settled = [
        replace(each, status=Status.PASS, severity=None, observed_at=now, details={**each.details, **state})
        for each in findings
    ]
    record_findings(transaction, KNOWLEDGE_GRAPH, settled, covers=lambda _: False, actor=reviewer or ANALYST, now=now)
