"""connector_signals → connector_findings → connector_incidents."""

from collections import Counter

import dagster as dg
from pydantic import Field

from assets.connectors import publish_health
from assets.markdown import console_link, markdown_list, markdown_table
from assets.response import consult_model
from resources.model import ModelResource
from resources.project import ProjectResource
from weirkeep.app.links import Links
from weirkeep.app.response.pipeline import respond
from weirkeep.core.actors import DAGSTER
from weirkeep.core.refs import ALL_CONNECTORS
from weirkeep.runtime.incidents.stored import load_incidents
from weirkeep.runtime.proposals import UNDER_WAY, load_proposals
from weirkeep.runtime.roles import ASSESSMENT, CORRELATION, DIAGNOSIS, HEALTH

GROUP = "connector_health"


class ProbeConfig(dg.Config):
    only_due: bool = Field(default=False, description="Leave out the endpoints whose next probe is not due yet.")


@dg.asset(group_name=GROUP, kinds={"python"})
def connector_signals(config: ProbeConfig, project: ProjectResource) -> dg.MaterializeResult[None]:
    """A small sample from each endpoint that only reads: status, latency, redirects, shape and count. Facts only."""
    from weirkeep.app.connectors.probing import send_probes

    with project.open() as opened:
        return dg.MaterializeResult(metadata={"endpoints": send_probes(opened, DAGSTER, only_due=config.only_due)})


@dg.asset(group_name=GROUP, kinds={"python"}, deps=[connector_signals])
def connector_findings(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult[None]:
    """The rules' verdicts on the stored calls, also shown as each connector's health check. No source is asked."""
    from weirkeep.app.connectors.probing import judge_calls

    with project.open() as opened:
        judge_calls(opened)
        found = publish_health(context, opened)
    unwell = markdown_list((f"{each.id}, {each.status}", each.message) for each in found if each.status != "healthy")
    return dg.MaterializeResult(metadata={**Counter(str(each.status) for each in found), "problems": unwell})


@dg.asset(group_name=GROUP, kinds={"python"}, deps=[connector_findings])
def connector_incidents(
    context: dg.AssetExecutionContext, project: ProjectResource, model: ModelResource
) -> dg.MaterializeResult[None]:
    """One incident for each failing connector or dead host, and the repairs that the Health agent proposes."""
    with project.open() as opened:
        respond(opened, DAGSTER, ALL_CONNECTORS)
        consult_model(context, opened, model, ALL_CONNECTORS, CORRELATION, DIAGNOSIS, ASSESSMENT, HEALTH)
        with opened.store.read() as transaction:
            incidents, links = load_incidents(transaction, ALL_CONNECTORS), Links.read(opened, transaction)
            proposals = load_proposals(transaction, ALL_CONNECTORS, UNDER_WAY)
    rows = [(each.id, each.severity, each.status, each.title) for each in incidents]
    return dg.MaterializeResult(
        metadata={
            **console_link(links, "/incidents"),
            "open": len(incidents),
            "incidents": markdown_table(("Id", "Severity", "Status", "What"), rows),
            "proposals": markdown_list((f"{p.id}, {p.status}", f"{p.summary} {p.reason}") for p in proposals),
        }
    )
