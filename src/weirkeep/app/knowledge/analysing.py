"""Keeps a namespace's findings in step with its graph. The algorithms are loaded only when there is work."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

import sqlalchemy as sa

from weirkeep.app.alerts import deliver_alerts
from weirkeep.app.knowledge.insights import Analysed
from weirkeep.app.knowledge.lead_findings import ANALYST, CLUSTER, findings_in
from weirkeep.app.owners import owner_to_change
from weirkeep.app.project import Project
from weirkeep.app.response.announcing import announce
from weirkeep.app.response.pipeline import update_incidents
from weirkeep.app.response.scopes import scope_of
from weirkeep.core.actors import Actor
from weirkeep.core.batching import IDS_AT_ONCE, batched
from weirkeep.core.records import Finding, Signal, Status
from weirkeep.core.refs import KNOWLEDGE_GRAPH
from weirkeep.knowledge.graph.facts import storable
from weirkeep.knowledge.graph.namespaces import version_of
from weirkeep.runtime.findings import record_findings
from weirkeep.runtime.signals import load_batch, store_signals, trim_batch
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease
from weirkeep.store.statements import count_rows
from weirkeep.store.tables.graph import mentions, namespaces, relationships

# Up to this many relationships are analysed in about a second.
QUICK_UP_TO = 15_000
# Loading this share of a graph takes longer than analysing all of it.
_LARGE_GROWTH = 0.1


class _Last(NamedTuple):
    version: int = 0
    relationships: int = 0


def update_analysis(project: Project, actor: Actor, namespace: str) -> None:
    """After a change. A small change of a large graph is left to Dagster, or to `analyse`."""
    with project.store.read() as transaction:
        if (last := _last(transaction, namespace)).version == version_of(transaction, namespace):
            return
        size = count_rows(transaction, sa.select(relationships.c.id).filter_by(namespace=namespace))
    if size <= QUICK_UP_TO or size - last.relationships >= _LARGE_GROWTH * size:
        analyse(project, actor, namespace)
    else:
        project.reporter.notice("The graph is large, so `weirkeep up` or `weirkeep graph analyze` will look for leads.")


def unanalysed(project: Project) -> dict[str, int]:
    """The namespaces that have changed since their analysis, with their versions."""
    with project.store.read() as transaction:
        versions = transaction.execute(sa.select(namespaces.c.name, namespaces.c.version).order_by("name")).all()
        return {name: version for name, version in versions if _last(transaction, name).version != version}


def analyse(project: Project, actor: Actor, namespace: str | None = None) -> Analysed:
    """Makes a finding of each new pass-through and cluster, and ends those of the ones that are gone."""
    from weirkeep.app.knowledge.raising import findings_for, patterns_of
    from weirkeep.app.knowledge.studies import study_of

    namespace = owner_to_change(project, actor, "analyse the knowledge graph", namespace and storable(namespace))
    with project.reporter.progress("Looking for leads"), findings_lease(project) as lease:
        study, now = study_of(project, actor, namespace), project.clock()
        with project.store.read() as transaction:
            before = findings_in(transaction, namespace)
            entity_now = entities_now(transaction, before)
        patterns = patterns_of(study, before, entity_now)
        latest, signals = findings_for(study, patterns, {finding.subject for finding in before}, now)
        gone = {each.subject for each in before if each.status is Status.FAIL} - {each.subject for each in latest}
        seen = {"version": study.version, "relationships": len(study.network.ties)}
        stamp = Signal("graph.analysed", KNOWLEDGE_GRAPH, now, seen, ANALYST)
        with lease.write() as transaction:
            store_signals(transaction, KNOWLEDGE_GRAPH, stamp.id, signals)
            record_findings(transaction, KNOWLEDGE_GRAPH, latest, covers=gone.__contains__, actor=ANALYST, now=now)
            if study.version:
                store_signals(transaction, KNOWLEDGE_GRAPH, _batch(namespace), [stamp])
                trim_batch(transaction, _batch(namespace), 1)
    if signals or gone:
        tell(project, actor)
    clusters = sum(pattern.check == CLUSTER for pattern in patterns)
    counts = {"pass_throughs": len(patterns) - clusters, "clusters": clusters, "new": len(signals), "ended": len(gone)}
    return Analysed(namespace=namespace, version=study.version, **counts)


def findings_lease(project: Project) -> AbstractContextManager[Lease]:
    return scope_of(project, KNOWLEDGE_GRAPH).lease_on("the findings of")


def tell(project: Project, actor: Actor) -> None:
    update_incidents(project, actor, KNOWLEDGE_GRAPH)
    if announce(project, actor, KNOWLEDGE_GRAPH):
        deliver_alerts(project, actor)


def entities_now(transaction: Transaction, findings: Sequence[Finding]) -> dict[int, int]:
    """What each of their members is part of."""
    ids, query = (
        {m for each in findings for m in each.details["members"]},
        sa.select(mentions.c.id, mentions.c.entity_id),
    )
    return {
        id: now
        for part in batched(ids, IDS_AT_ONCE)
        for id, now in transaction.execute(query.where(mentions.c.id.in_(part)))
    }


def _batch(namespace: str) -> str:
    return f"analysis of {namespace}"


def _last(transaction: Transaction, namespace: str) -> _Last:
    return next((_Last(**signal.payload) for signal in load_batch(transaction, _batch(namespace))), _Last())
