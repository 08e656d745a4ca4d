"""findings → incidents → assessments and proposals. Each agent is an op, and works on rules alone."""

import dagster as dg

from assets.markdown import console_link, markdown_list, markdown_table
from assets.partitions import BY_CONNECTION
from resources.model import ModelResource
from resources.project import ProjectResource
from weirkeep.app.links import Links
from weirkeep.app.project import Project
from weirkeep.app.response import correlation, proposing, reasoning
from weirkeep.app.response.scopes import Where
from weirkeep.core.actors import DAGSTER
from weirkeep.runtime.assessments import latest_assessments
from weirkeep.runtime.incidents.incident import Incident
from weirkeep.runtime.incidents.stored import load_incidents
from weirkeep.runtime.proposals import UNDER_WAY, Stage, load_proposals
from weirkeep.runtime.roles import ASSESSMENT, CORRELATION, DIAGNOSIS, HEALTH, Role

GROUP = "response"
_AFTER = {"after": dg.In(dg.Nothing)}


def consult_model(
    context: dg.OpExecutionContext | dg.AssetExecutionContext,
    project: Project,
    model: ModelResource,
    where: Where,
    *roles: Role,
) -> None:
    if not project.settings.model.name:
        return
    from weirkeep.app.response.consulting import consult, open_reasoner

    with open_reasoner(project, lambda: model.client(project.settings.model, context.instance)) as reasoner:
        for role in roles:
            consult(project, where, role, reasoner)
        if isinstance(reasoner.client, str):
            model.note_outage(reasoner.client)


@dg.op(ins={"findings": dg.In(dg.Nothing), "lineage": dg.In(dg.Nothing)})
def correlation_agent(context: dg.OpExecutionContext, project: ProjectResource) -> None:
    """Read-only. Groups findings into incidents by lineage, time, shared cause and earlier incidents."""
    with project.open() as opened:
        for event in correlation.correlate(opened, DAGSTER, context.partition_key):
            context.log.info("%s %s: %s", event.incident.id, event.action, event.message)


@dg.op(ins=_AFTER)
def diagnosis_agent(context: dg.OpExecutionContext, project: ProjectResource, model: ModelResource) -> None:
    """Read-only. Gives each incident's likely cause. Its alert can then go out, while a model is still asked."""
    with project.open() as opened:
        reasoning.diagnose_incidents(opened, DAGSTER, context.partition_key)
        consult_model(context, opened, model, context.partition_key, CORRELATION, DIAGNOSIS)
        found, links = _open_incidents(opened, context.partition_key), Links.of(opened)
    rows = [(i.id, i.severity, i.status, i.title, len(i.active), len(i.affected)) for i in found]
    context.add_output_metadata(
        {
            **console_link(links, "/incidents"),
            "open": len(found),
            "incidents": markdown_table(("Id", "Severity", "Status", "What", "Checks", "Affects"), rows),
            "causes": markdown_list((i.id, i.diagnosis["cause"]) for i in found if i.diagnosis),
        }
    )


@dg.op(ins=_AFTER)
def assessment_agent(context: dg.OpExecutionContext, project: ProjectResource, model: ModelResource) -> None:
    """Read-only. Writes each incident's risk, recommendations and unknowns."""
    with project.open() as opened:
        written = reasoning.assess_incidents(opened, DAGSTER, context.partition_key)
        consult_model(context, opened, model, context.partition_key, ASSESSMENT)
        found = _open_incidents(opened, context.partition_key)
        with opened.store.read() as transaction:
            latest = [each for incident in found for each in latest_assessments(transaction, incident.ref)]
    items = [(f"{a.scope.path[0]}, {a.risk_level} risk", " ".join([a.summary, *a.missing_data])) for a in latest]
    context.add_output_metadata({"written": written, "assessments": markdown_list(items)})


@dg.op(ins=_AFTER)
def health_agent(context: dg.OpExecutionContext, project: ProjectResource, model: ModelResource) -> None:
    """Propose-only. Proposes changes to monitoring."""
    with project.open() as opened:
        proposing.propose(opened, DAGSTER, context.partition_key)
        consult_model(context, opened, model, context.partition_key, HEALTH)


@dg.op(ins=_AFTER)
def policy_review(context: dg.OpExecutionContext, project: ProjectResource) -> None:
    """Approves what `policy.auto_apply` covers, and expires what nobody decided in time."""
    with project.open() as opened:
        proposing.review_proposals(opened, DAGSTER, context.partition_key)
        scope = opened.connection(context.partition_key).ref
        with opened.store.read() as transaction:
            found, links = load_proposals(transaction, scope, UNDER_WAY), Links.read(opened, transaction)
    context.add_output_metadata(
        {
            **console_link(links, "/inbox"),
            "waiting": sum(proposal.status is Stage.PROPOSED for proposal in found),
            "proposals": markdown_list((f"{p.id}, {p.status}", f"{p.summary} {p.reason}") for p in found),
        }
    )


@dg.graph_asset(
    partitions_def=BY_CONNECTION,
    group_name=GROUP,
    kinds={"python"},
    ins={name: dg.AssetIn(dagster_type=dg.Nothing) for name in ("findings", "lineage")},
    description="One incident for each cause, with its root, what it affects and its diagnosis. "
    "`weirkeep incident show ID` gives all of it.",
)
def incidents(findings: None, lineage: None) -> object:
    return diagnosis_agent(correlation_agent(findings=findings, lineage=lineage))


@dg.graph_asset(
    partitions_def=BY_CONNECTION,
    group_name=GROUP,
    kinds={"python"},
    ins={"incidents": dg.AssetIn(dagster_type=dg.Nothing)},
    description="Each open incident's risk, key risks, evidence, recommendations, and what is not known.",
)
def assessments(incidents: None) -> object:
    return assessment_agent(incidents)


@dg.graph_asset(
    partitions_def=BY_CONNECTION,
    group_name=GROUP,
    kinds={"python"},
    ins={"incidents": dg.AssetIn(dagster_type=dg.Nothing)},
    description="Proposed changes to monitoring. Unless the policy covers one, it waits for `weirkeep approve`.",
)
def proposals(incidents: None) -> object:
    return policy_review(health_agent(incidents))


def _open_incidents(project: Project, name: str) -> list[Incident]:
    scope = project.connection(name).ref
    with project.store.read() as transaction:
        return sorted(load_incidents(transaction, scope), key=lambda incident: -incident.severity.rank)
