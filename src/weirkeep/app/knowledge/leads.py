"""Leads with their names and evidence, for those who may read their namespace."""

import re
from collections.abc import Sequence

from weirkeep.app.knowledge.algorithms import lead_of
from weirkeep.app.knowledge.analysing import analyse, entities_now, findings_lease, tell, unanalysed
from weirkeep.app.knowledge.insights import Lead
from weirkeep.app.knowledge.lead_findings import findings_in, lead_id, settle
from weirkeep.app.knowledge.raising import Pattern, describe_cluster, patterns_of
from weirkeep.app.knowledge.studies import Study, study_of
from weirkeep.app.owners import readable_owners
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.wording import clipped
from weirkeep.knowledge.analysis.clusters import Cluster
from weirkeep.knowledge.graph.entities import locate


def list_leads(project: Project, actor: Actor, namespace: str | None = None) -> list[Lead]:
    """The new ones first, and the strongest of those."""
    study = study_of(project, actor, namespace)
    with project.store.read() as transaction:
        findings = findings_in(transaction, study.namespace)
        entity_now = entities_now(transaction, findings)
    leads = (_lead(study, pattern) for pattern in patterns_of(study, findings, entity_now))
    return sorted(leads, key=lambda lead: lead.state != "new")


def leads_about(project: Project, actor: Actor, entity: str) -> list[Lead]:
    """Those that have a finding. An entity without one costs no analysis."""
    require(actor, Access.VIEWER, "read the knowledge graph")
    with project.store.read() as transaction:
        number, namespace = locate(transaction, entity, readable_owners(project, actor))
        if number not in entities_now(transaction, findings_in(transaction, namespace)).values():
            return []
    return [lead for lead in list_leads(project, actor, namespace) if f"ent_{number}" in (e.id for e in lead.entities)]


def mark_reviewed(project: Project, actor: Actor, ids: Sequence[str]) -> list[Lead]:
    """Ends their findings, for good. An incident resolves with the last of its leads."""
    require(actor, Access.EDITOR, "mark a lead as reviewed")
    wanted: dict[str, set[str]] = {}
    for given in ids:
        wanted.setdefault(_namespace_of(project, actor, given), set()).add(given)
    for namespace in wanted.keys() & unanalysed(project).keys():
        analyse(project, actor, namespace)
    with findings_lease(project) as lease, lease.write() as transaction:
        found = {lead_id(each): each for namespace in wanted for each in findings_in(transaction, namespace)}
        if missing := [given for given in ids if given not in found]:
            raise NotFoundError(f"{missing[0]} is not a lead.", "`weirkeep graph leads` lists them.", field="ids")
        open_ones = [found[given] for given in dict.fromkeys(ids) if found[given].details["state"] != "reviewed"]
        settle(transaction, open_ones, project.clock(), actor.name)
        for finding in open_ones:
            project.audit(transaction, actor, "graph.reviewed", finding.subject, f"Reviewed {lead_id(finding)}.")
    tell(project, actor)
    return [lead for name in wanted for lead in list_leads(project, actor, name) if lead.id in wanted[name]]


def _namespace_of(project: Project, actor: Actor, lead: str) -> str:
    if not (found := re.fullmatch(r"(?:ent|cluster)_([0-9]+)", lead)):
        fix = "It looks like ent_12 or cluster_12."
        raise InvalidInputError(f"'{clipped(lead, 40)}' is not a lead's id.", fix, field="ids")
    with project.store.read() as transaction:
        return locate(transaction, f"ent_{found[1]}", readable_owners(project, actor))[1]


def _lead(study: Study, pattern: Pattern) -> Lead:
    members, known = [study.brief(member) for member in pattern.members], pattern.known
    if isinstance(pattern.source, Cluster):
        name, summary = f"Cluster around {members[0].name}", describe_cluster(pattern.source)
        own = {"id": f"cluster_{pattern.members[0]}", "name": name, "summary": summary, "signs": []}
    else:
        own = dict(lead_of(study, pattern.source))
    standing = {"id": lead_id(known), **known.details} if known else {"state": "new", "found_at": None}
    return Lead.model_validate({**own, "reviewed_by": None, **standing, "kind": pattern.check, "entities": members})
