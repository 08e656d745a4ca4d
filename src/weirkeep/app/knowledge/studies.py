"""A namespace in memory, with what has been worked out about it. It is kept until the namespace changes."""

import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from datetime import date
from threading import Lock, RLock
from typing import Any, TypeVar

import sqlalchemy as sa

from weirkeep.app.knowledge.browsing import namespace_to_read, search_entities
from weirkeep.app.knowledge.insights import Brief
from weirkeep.app.owners import readable_owners
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError, about_field
from weirkeep.core.owners import PROJECT, owner_of
from weirkeep.core.paging import Window
from weirkeep.core.wall_time import wall_clock
from weirkeep.core.wording import clipped, listed
from weirkeep.files.dates import read_moment
from weirkeep.knowledge.analysis.clusters import Cluster, clusters
from weirkeep.knowledge.analysis.network import Network, Node, Tie
from weirkeep.knowledge.analysis.pass_throughs import PassThrough, pass_throughs
from weirkeep.knowledge.graph.entities import locate
from weirkeep.knowledge.resolution.cleaning import clean_value
from weirkeep.store.database import Transaction
from weirkeep.store.tables.graph import entities, mentions, namespaces, relationships, sightings

Result = TypeVar("Result")
_MOST_STUDIES, _MOST_RESULTS = 4, 12
_FOUNDED = ("founded", "formed", "incorporated", "incorporation_date", "formation_date", "formation_year")
_PREMISES = {"address": "address", "registered_address": "address", "registered_agent": "registered agent"}
# A larger one is a slip, and sums of such would overflow. It counts as unknown.
_LARGEST_AMOUNT = 1e18
_ID = re.compile(r"ent_[0-9]+")


@dataclass
class Study:
    namespace: str
    version: int
    network: Network
    _results: dict[Hashable, Any] = field(default_factory=dict)
    _working: RLock = field(default_factory=RLock)

    def once(self, key: Hashable, work: Callable[[], Result]) -> Result:
        """A second caller waits for the first one's result."""
        with self._working:
            result: Result = self._results.pop(key) if key in self._results else work()
            self._results = {**dict(list(self._results.items())[-_MOST_RESULTS:]), key: result}
            return result

    def only(self, types: tuple[str, ...]) -> Network:
        return self.once(("only", types), lambda: self.network.only(types))

    def pass_throughs(self) -> list[PassThrough]:
        return self.once("pass-throughs", lambda: pass_throughs(self.network))

    def clusters(self) -> list[Cluster]:
        return self.once("clusters", lambda: clusters(self.network))

    def brief(self, entity: int) -> Brief:
        node = self.network.nodes[entity]
        return Brief(id=f"ent_{entity}", name=node.name, type=node.kind)


# By the namespace's token, which no other namespace or project has.
_studies: dict[str, Study] = {}
_loading = Lock()


def study_of(project: Project, actor: Actor, namespace: str | None) -> Study:
    namespace = namespace_to_read(project, actor, namespace)
    with _loading, project.store.read() as transaction:
        if not (row := transaction.execute(namespaces.select().filter_by(name=namespace)).first()):
            if namespace not in (PROJECT, owner_of(actor)):
                # A misspelt one must not read as a graph with no leads.
                fix = "Give project, or user:NAME of someone who has loaded something."
                raise NotFoundError(f"There is no namespace '{clipped(namespace, 60)}'.", fix, field="namespace")
            return Study(namespace, 0, Network({}, []))
        study = _studies.pop(row.token, None)
        if not study or study.version != row.version:
            study = Study(namespace, row.version, _network(transaction, namespace))
        _studies[row.token] = study
        if len(_studies) > _MOST_STUDIES:
            del _studies[next(iter(_studies))]
        return study


def study_with(
    project: Project, actor: Actor, namespace: str | None, **given: str | None
) -> tuple[Study, list[int | None]]:
    """Each of `given` is an id, a name or nothing. Without a namespace, an id says which one is meant."""
    require(actor, Access.VIEWER, "read the knowledge graph")
    found: dict[str, int] = {}
    for name, text in sorted(given.items(), key=lambda pair: not _ID.fullmatch(pair[1] or "")):
        if text and text.strip():
            with about_field(name):
                found[name], namespace = find_entity(project, actor, text.strip(), namespace)
    study = study_of(project, actor, namespace)
    if not study.network.nodes.keys() >= set(found.values()):
        raise NotFoundError("The entity was merged with another just now.", "Ask again.")
    return study, [found.get(name) for name in given]


def find_entity(project: Project, actor: Actor, text: str, namespace: str | None, besides: str = "") -> tuple[int, str]:
    """Its number and its namespace. A name never means the entity `besides`."""
    namespace = namespace and namespace_to_read(project, actor, namespace)
    given = text if _ID.fullmatch(text) else _id_of(project, actor, text, namespace, besides)
    with project.store.read() as transaction:
        return locate(transaction, given, [namespace] if namespace else readable_owners(project, actor))


def _id_of(project: Project, actor: Actor, name: str, namespace: str | None, besides: str) -> str:
    """A name that is only close is offered and never taken, since the answer would be about someone else."""
    found = search_entities(project, actor, name, Window(20), namespace).items if name else []
    near = [each for each in found if each.id != besides]
    exact = [each for each in near if each.name == name] or [each for each in near if each.score >= 1]
    if len(exact) == 1:
        return exact[0].id
    choices, name = listed([f"{each.name} ({each.id})" for each in exact or near]), clipped(name, 80)
    if exact:
        raise InvalidInputError(f"Several entities are named '{name}'.", f"Give an id: {choices}.")
    fix = f"Did you mean {choices}?" if near else "`weirkeep graph search` lists them."
    raise NotFoundError(f"No entity is named '{name}'.", fix)


def _network(transaction: Transaction, namespace: str) -> Network:
    e, r = entities.c, relationships.c
    sighted = sa.select(mentions.c.entity_id, sa.func.count(sightings.c.source.distinct())).filter_by(
        namespace=namespace
    )
    sighted = sighted.join(sightings, sightings.c.mention_id == mentions.c.id).group_by(mentions.c.entity_id)
    sources = {row[0]: row[1] for row in transaction.execute(sighted)}
    amount = sa.case((sa.func.abs(r.amount) < _LARGEST_AMOUNT, r.amount))
    ties = sa.select(r.source_id, r.target_id, r.type, amount, r.date).filter_by(namespace=namespace)
    rows = sa.select(e.id, e.name, e.type, e.attributes).filter_by(namespace=namespace, merged=False)
    nodes = {id: _node(name, kind, facts, sources.get(id, 1)) for id, name, kind, facts in transaction.execute(rows)}
    return Network(nodes, map(Tie._make, transaction.execute(ties)))


def _node(name: str, kind: str, attributes: Mapping[str, str], sources: int) -> Node:
    facts = {key.casefold().replace(" ", "_"): value for key, value in attributes.items()}
    founded = next(filter(None, (_day(facts[key]) for key in _FOUNDED if key in facts)), None)
    premises = tuple(
        (what, text) for key, what in _PREMISES.items() if key in facts and (text := clean_value(facts[key]))
    )
    return Node(
        name, kind, founded, premises, "." in facts.get("website", ""), sources, clean_value(facts.get("city", ""))
    )


def _day(text: str) -> date | None:
    """A year or a month alone counts as its first day. A date that can be read in two ways is not known."""
    readings = {seconds for seconds in read_moment(text)[:2] if seconds is not None}
    return wall_clock(readings.pop()).date() if len(readings) == 1 else None
