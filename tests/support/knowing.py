"""Short ways to fill a knowledge graph and to look at it."""

from dataclasses import dataclass
from datetime import date

import pytest

from weirkeep.app.knowledge.browsing import load_graph, search_entities, show_entity
from weirkeep.app.knowledge.loading import add_records
from weirkeep.app.knowledge.merging import list_reviews
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.paging import Window
from weirkeep.knowledge.graph.facts import Facts, Link, Named
from weirkeep.knowledge.graph.records import Provenance

ALL = Window(1000)


def org(name, attributes=None, **ids):
    return Named(name=name, type="ORG", attributes=attributes or {}, external_ids=ids)


def person(name, *beside, **attributes):
    return Named(name=name, type="PERSON", attributes=attributes, related_to=beside)


def gift(source, target, amount, day="2025-03-14", **more):
    return Link(type="FUNDS", source=source, target=target, amount=amount, date=date.fromisoformat(day), **more)


@dataclass
class Knower:
    project: Project

    def add(self, *things, source="test", actor=COMMAND_LINE, follow=False, **origin):
        facts = Facts([t for t in things if isinstance(t, Named)], [t for t in things if isinstance(t, Link)])
        provenance = Provenance(source=source, at=self.project.clock(), **origin)
        return add_records(self.project, actor, facts, provenance, follow=follow)

    def graph(self, actor=COMMAND_LINE):
        return load_graph(self.project, actor)

    def names(self, actor=COMMAND_LINE):
        return sorted(node.name for node in self.graph(actor).nodes)

    def links(self, type=None):
        graph = self.graph()
        name = {node.id: node.name for node in graph.nodes}
        found = [(name[e.source], e.type, name[e.target], e.amount) for e in graph.edges if type in (None, e.type)]
        return sorted(found, key=str)

    def search(self, text, actor=COMMAND_LINE, **options):
        return search_entities(self.project, actor, text, ALL, **options).items

    def show(self, text):
        return show_entity(self.project, COMMAND_LINE, self.search(text)[0].id)

    def reviews(self, actor=COMMAND_LINE):
        return list_reviews(self.project, actor, ALL).items


@pytest.fixture
def knower(watcher):
    return Knower(watcher.project)
