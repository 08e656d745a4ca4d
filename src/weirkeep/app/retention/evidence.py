"""Retention of signals, findings and history."""

import json
import re
from typing import Any

import sqlalchemy as sa

from weirkeep.app.retention.sweep import Sweep, named
from weirkeep.core.batching import IDS_AT_ONCE, batched
from weirkeep.core.refs import KNOWLEDGE_GRAPH, RefKind
from weirkeep.monitoring.history import COLUMN_DAYS_KEPT, LOADS
from weirkeep.runtime.proposals import UNDER_WAY
from weirkeep.runtime.signals import POSTED
from weirkeep.store.tables import assessments, audit_log, findings, incidents, metric_history, monitors, proposals
from weirkeep.store.tables import signals as table

_CITATION = re.compile(r"\b(?:find_\d{1,18}|sig_[0-9a-f]+)\b")
_IS_OPEN = incidents.c.resolved_at.is_(None)
_OPEN_INCIDENTS = sa.select(named("incident:inc_", incidents.c.id)).where(_IS_OPEN)
# Of one namespace's analysis, which replaces its own.
_STAMP = "graph.analysed"


def prune_findings(sweep: Sweep) -> None:
    sweep.remove(findings, findings.c.ended_at < sweep.ago(sweep.keep.findings_days), but=_numbers(_cited(sweep)))


def prune_signals(sweep: Sweep) -> None:
    """A connector's calls need no rule: each pushes out an earlier one of its kind, and the rare ones have to stay."""
    cited, signal = _cited(sweep), table.c
    of_probes, of_leads = signal.scope.startswith(f"{RefKind.CONNECTION}:"), signal.scope == str(KNOWLEDGE_GRAPH)
    resting = sa.select(findings.c.source_ids, findings.c.evidence)
    cited |= _citations(sweep, resting.filter_by(scope=str(KNOWLEDGE_GRAPH), ended_at=None))
    for part in batched(_numbers(cited), IDS_AT_ONCE):
        cited |= _citations(sweep, resting.where(findings.c.id.in_(part)))
    is_old = signal.occurred_at < sweep.ago(sweep.keep.signals_days)
    needed = {
        each
        for part in batched(cited, IDS_AT_ONCE)
        for each in sweep.values(signal.position, is_old, signal.id.in_(part))
    }
    latest = sweep.values(monitors.c.batch_id, monitors.c.retired_at.is_(None)) - {None}
    sweep.remove(table, of_probes, is_old, signal.batch_id.not_in([*latest, POSTED]), but=needed)
    long_ago = is_old & (signal.occurred_at < sweep.ago(sweep.keep.incidents_days))
    is_news = (signal.batch_id == POSTED) | (of_leads & (signal.type != _STAMP))
    sweep.remove(table, is_news, long_ago, signal.source.not_in(_OPEN_INCIDENTS), but=needed)


def prune_history(sweep: Sweep) -> None:
    day, of_columns = metric_history.c.day, metric_history.c.metric != LOADS
    is_old = day < sweep.ago(sweep.keep.history_days).date()
    sweep.remove(metric_history, is_old | (of_columns & (day < sweep.ago(COLUMN_DAYS_KEPT).date())))


def _cited(sweep: Sweep) -> set[str]:
    """The evidence of open incidents, their timelines and assessments, and of proposals that are under way."""
    citing = (
        sa.select(incidents.c.members, incidents.c.diagnosis).where(_IS_OPEN),
        sa.select(audit_log.c.evidence).where(audit_log.c.subject.in_(_OPEN_INCIDENTS)),
        sa.select(assessments.c.body).where(assessments.c.scope.in_(_OPEN_INCIDENTS)),
        sa.select(proposals.c.evidence).where(proposals.c.status.in_([stage.value for stage in UNDER_WAY])),
    )
    return {each for query in citing for each in _citations(sweep, query)}


def _citations(sweep: Sweep, query: "sa.Select[*tuple[Any, ...]]") -> set[str]:
    return {each for row in sweep.rows(query) for each in _CITATION.findall(json.dumps(list(row)))}


def _numbers(cited: set[str]) -> set[int]:
    return {int(each.removeprefix("find_")) for each in cited if each.startswith("find_")}
