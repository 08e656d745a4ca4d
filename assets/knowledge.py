"""The knowledge graph's analysis, and its copy in Neo4j."""

import dagster as dg

from assets.markdown import console_link, markdown_table
from assets.response import consult_model
from resources.model import ModelResource
from resources.project import ProjectResource
from weirkeep.app.links import Links
from weirkeep.app.project import Project
from weirkeep.app.response.pipeline import respond
from weirkeep.core.actors import DAGSTER
from weirkeep.core.errors import UnavailableError
from weirkeep.core.refs import KNOWLEDGE_GRAPH
from weirkeep.runtime.incidents.stored import load_incidents
from weirkeep.runtime.roles import ASSESSMENT, DIAGNOSIS


@dg.asset(group_name="knowledge", kinds={"python"})
def knowledge_graph(
    context: dg.AssetExecutionContext, project: ProjectResource, model: ModelResource
) -> dg.MaterializeResult[None]:
    """Pass-throughs and clusters in each namespace that has changed, as findings and incidents. Neo4j is brought up to
    date if it is set. Only counts and ids are shown here, since names belong to their namespace.
    """
    from weirkeep.app.knowledge.analysing import analyse, unanalysed

    with project.open() as opened:
        done = [analyse(opened, DAGSTER, namespace) for namespace in unanalysed(opened)]
        respond(opened, DAGSTER, KNOWLEDGE_GRAPH)
        consult_model(context, opened, model, KNOWLEDGE_GRAPH, DIAGNOSIS, ASSESSMENT)
        copied = _copy_to_neo4j(context, opened)
        with opened.store.read() as transaction:
            incidents, links = load_incidents(transaction, KNOWLEDGE_GRAPH), Links.read(opened, transaction)
    analysed = [(each.namespace, each.pass_throughs, each.clusters, each.new, each.ended) for each in done]
    rows = [(each.id, each.severity, each.status, each.title) for each in incidents]
    return dg.MaterializeResult(
        metadata={
            **console_link(links, "/graph/leads"),
            "new_leads": sum(each.new for each in done),
            "analysed": markdown_table(("Namespace", "Pass-throughs", "Clusters", "New", "Ended"), analysed),
            "incidents": markdown_table(("Id", "Severity", "Status", "What"), rows),
            "neo4j": copied,
        }
    )


def _copy_to_neo4j(context: dg.AssetExecutionContext, project: Project) -> str:
    """An outage does not undo the analysis, so it does not fail the run."""
    if not project.settings.graph.neo4j.url:
        return "not set"
    from weirkeep.app.knowledge.mirroring import sync_neo4j

    try:
        sync_neo4j(project, DAGSTER)
    except UnavailableError as error:
        context.log.warning("Neo4j is behind. %s", error)
        return "behind"
    return "up to date"
