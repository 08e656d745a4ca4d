"""The job that brings Neo4j up to date."""

import dagster as dg

from resources.project import ProjectResource
from weirkeep.core.actors import DAGSTER


@dg.op
def write_to_neo4j(context: dg.OpExecutionContext, project: ProjectResource) -> None:
    from weirkeep.app.knowledge.mirroring import sync_neo4j

    with project.open() as opened:
        context.add_output_metadata(sync_neo4j(opened, DAGSTER).model_dump())


@dg.job(description="Write what Neo4j lacks of the knowledge graph and of table lineage.")
def sync_neo4j() -> None:
    write_to_neo4j()
