"""Starts the analysis of a graph that has changed."""

from collections.abc import Iterator

import dagster as dg

from platform_defs import jobs
from resources.project import ProjectResource
from sensors.requests import RUNNING, is_under_way, run_key
from weirkeep.app.response.pipeline import overdue_response
from weirkeep.app.response.scopes import has_graph
from weirkeep.core.refs import KNOWLEDGE_GRAPH


@dg.sensor(job=jobs.analyze_graph, minimum_interval_seconds=30, default_status=RUNNING)
def changed_graph(context: dg.SensorEvaluationContext, project: ProjectResource) -> Iterator[dg.RunRequest]:
    """Analyses the namespaces that a load has left unanalysed, and ends the leads and questions that have lapsed."""
    with project.open() as opened:
        if not has_graph(opened):
            return
        from weirkeep.app.knowledge.analysing import unanalysed

        due = [*unanalysed(opened).items(), *overdue_response(opened, KNOWLEDGE_GRAPH)]
    if due and not is_under_way(context.instance, jobs.analyze_graph.name):
        yield dg.RunRequest(run_key("graph", due))
