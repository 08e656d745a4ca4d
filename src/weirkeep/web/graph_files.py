"""The graph's exports as downloads."""

from typing import Literal

from starlette.responses import Response

from weirkeep.app.knowledge.mirroring import export_graph
from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.web.downloads import download

GraphFile = Literal["graph.graphml", "entities.csv", "relationships.csv"]


def graph_download(project: Project, actor: Actor, file: GraphFile, namespace: str | None) -> Response:
    is_csv = file.endswith(".csv")
    made = export_graph(project, actor, "csv" if is_csv else "graphml", namespace)
    return download(made[file], file, "text/csv" if is_csv else "application/xml")
