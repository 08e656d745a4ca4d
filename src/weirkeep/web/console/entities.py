"""The knowledge graph's entities, its leads and its discovery log."""

from dataclasses import dataclass
from typing import Any

from fastapi import Response

from weirkeep.app.knowledge import browsing, leads, merging
from weirkeep.app.knowledge.insights import CAUTION
from weirkeep.core.owners import owner_of
from weirkeep.core.paging import Window
from weirkeep.core.wording import counted
from weirkeep.knowledge.graph.records import Namespace
from weirkeep.web.console.admission import Editor, Viewer
from weirkeep.web.console.rendering import url
from weirkeep.web.console.visit import PageNumber, Visit, page_router, window
from weirkeep.web.graph_files import GraphFile, graph_download

router = page_router()


@dataclass(frozen=True)
class Space:
    """The namespace that a page shows, among those that its reader may."""

    visit: Visit
    name: str
    every: list[Namespace]

    @classmethod
    def of(cls, visit: Visit, asked: str) -> "Space":
        """Without a name, the reader's own, unless that is empty and another is not."""
        every, own = browsing.list_namespaces(*visit.caller), owner_of(visit.actor)
        names = [each.name for each in every]
        name = asked or (own if own in names or not names else names[0])
        return cls(visit, browsing.namespace_to_read(*visit.caller, name), every)

    @property
    def size(self) -> Namespace | None:
        return next((each for each in self.every if each.name == self.name), None)

    @property
    def doubts(self) -> int:
        return merging.list_reviews(*self.visit.caller, Window(0), self.name).total

    def url(self, path: str, /, **query: Any) -> str:
        return url(path, namespace=self.name if len(self.every) > 1 else None, **query)

    def render(self, tab: str, /, **values: Any) -> Response:
        return self.visit.render(f"graph/{tab}.html", space=self, tab=tab, **values)


@router.get("/graph")
def entities_page(
    visit: Viewer, q: str = "", type: str = "", stale: str = "", namespace: str = "", page: PageNumber = 1
) -> Response:
    space, part = Space.of(visit, namespace), window(page)
    found = browsing.search_entities(*visit.caller, q, part, space.name, types=type.split(), stale_only=bool(stale))
    return space.render("entities", found=found, window=part, q=q, type=type, stale=stale)


@router.get("/graph/entities/{given}")
def entity_page(visit: Viewer, given: str, show: str = "") -> Response:
    entity = browsing.show_entity(*visit.caller, given, 5000 if show == "all" else 100)
    about = leads.leads_about(*visit.caller, entity.id)
    return Space.of(visit, entity.namespace).render("entity", entity=entity, leads=about, caution=CAUTION, show=show)


@router.get("/graph/leads")
def leads_page(visit: Viewer, namespace: str = "", page: PageNumber = 1) -> Response:
    space, part = Space.of(visit, namespace), window(page, 20)
    every = leads.list_leads(*visit.caller, space.name)
    return space.render("leads", found=part.of(every), window=part, caution=CAUTION)


@router.post("/graph/leads/reviewed")
def mark_reviewed(visit: Editor) -> Response:
    visit.on_error(leads_page, visit, namespace := visit.text("namespace"))
    leads.mark_reviewed(*visit.caller, ids := visit.text("ids").split())
    return visit.done(url("/graph/leads", namespace=namespace), f"Marked {counted(len(ids), 'lead')} as reviewed.")


@router.get("/graph/discoveries")
def discoveries_page(visit: Viewer, namespace: str = "", page: PageNumber = 1) -> Response:
    space, part = Space.of(visit, namespace), window(page, 20)
    return space.render("discoveries", found=browsing.list_discoveries(*visit.caller, part, space.name), window=part)


@router.get("/graph/export")
def export(visit: Viewer, file: GraphFile = "graph.graphml", namespace: str = "") -> Response:
    return graph_download(*visit.caller, file, Space.of(visit, namespace).name)
