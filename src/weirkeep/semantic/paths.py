"""Ways to join tables over several hops, and what each would do to a sum."""

import heapq
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, count, product
from math import prod

from pydantic import BaseModel, Field

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean
from weirkeep.core.wording import listed
from weirkeep.semantic.entries.tables import JoinKind
from weirkeep.semantic.layer import Layer
from weirkeep.semantic.links import LAYERS_REMEMBERED, Link, Links, links_of

MOST_HOPS = 8
_MOST_PATHS = 3
# In hops: what it costs to pair many rows with many, and how much dearer than the best a rival may be.
_MANY_TO_MANY, _RIVAL_WITHIN = 1.5, 1.25

Route = tuple[Link, ...]


class JoinStep(BaseModel):
    start: str
    end: str
    keys: dict[str, str] = Field(description="The start's columns, and the end's that they equal.")
    kind: JoinKind
    source: str
    confidence: float


class JoinPath(BaseModel):
    tables: list[str]
    steps: list[JoinStep]
    confidence: float
    fan_out: bool = Field(description="Whether a row of the first table may meet several of the last.")
    repeats: list[str] = Field(description="The tables whose rows the join repeats, so that their sums are too large.")
    rival: bool = Field(description="Whether a better path joins the same two tables.")
    warnings: list[str]


class MissingLink(BaseModel):
    tables: list[str]
    message: str


class JoinPaths(BaseModel):
    paths: list[JoinPath]
    missing: list[MissingLink]


def table_named(layer: Layer, text: str) -> str:
    """The entry that has this name, this `SCHEMA.TABLE`, or this as its table's name or a synonym."""
    if text in layer.tables:
        return text
    # As SQL has it, a name may be quoted, and have its database in front.
    wanted = text.strip().casefold()
    bare = ".".join(re.sub(r'["`\[\]]', "", wanted).split(".")[-2:])
    spellings = {
        name: ([name], [str(table.structure.name)], [table.structure.name.table], table.entry.synonyms)
        for name, table in layer.tables.items()
    }
    for spelt, tier in product((wanted, bare), range(4)):
        found = [name for name, tiers in spellings.items() if spelt in map(str.casefold, tiers[tier])]
        if len(found) == 1:
            return found[0]
        if found:
            raise InvalidInputError(f"'{text[:100]}' could be {listed(found)}.", "Give one of those names.")
    fix = did_you_mean(text[:100], layer.tables, "`weirkeep semantic draft NAME` writes one for every table.")
    raise NotFoundError(f"No table entry is named '{text[:100]}'.", fix)


def find_paths(layer: Layer, tables: Sequence[str]) -> JoinPaths:
    """Between each two of the tables, the best first. For one table, its direct joins."""
    if not 0 < len(tables) <= limits.JOINED_TABLES:
        raise InvalidInputError(f"Joins are found for 1 to {limits.JOINED_TABLES} tables, not {len(tables):,}.")
    names = list(dict.fromkeys(table_named(layer, text) for text in tables))
    if len(names) == 1:
        direct = [_described((link,)) for link in _distinct_links(layer)[names[0]]]
        alone = MissingLink(tables=names, message=f"{names[0]} has no joins. Add one under `joins` in its entry.")
        return JoinPaths(paths=direct, missing=[] if direct else [alone])
    between = {pair: paths_between(layer, *pair) for pair in combinations(names, 2)}
    return JoinPaths(
        paths=[path for paths in between.values() for path in paths],
        missing=[missing_link(layer, *pair) for pair, paths in between.items() if not paths],
    )


def paths_between(layer: Layer, start: str, end: str) -> list[JoinPath]:
    routes = list(_cheapest_routes(_distinct_links(layer), start, end, hops_to(layer, end)))
    return [_described(route, routes) for route in routes]


@lru_cache(maxsize=LAYERS_REMEMBERED)
def hops_to(layer: Layer, end: str) -> Mapping[str, int]:
    links, hops, edge = links_of(layer), {end: 0}, {end}
    for distance in range(1, MOST_HOPS + 1):
        edge = {link.end for name in edge for link in links[name] if link.end not in hops}
        hops |= dict.fromkeys(edge, distance)
    return hops


def missing_link(layer: Layer, start: str, end: str) -> MissingLink:
    first, second = layer.tables[start], layer.tables[end]
    theirs = {column.name.casefold() for column in second.structure.columns}
    shared = [column.name for column in first.structure.columns if column.name.casefold() in theirs]
    if first.connection != second.connection:
        why = f"They are in different connections, {first.connection} and {second.connection}."
    else:
        why = (f"Both have {listed(shared)}. " if shared else "") + "If they do join, say how under `joins`."
    return MissingLink(tables=[start, end], message=f"No known joins lead from {start} to {end}. {why}")


@lru_cache(maxsize=LAYERS_REMEMBERED)
def _distinct_links(layer: Layer) -> Links:
    """One key under two entities' names is one way to join."""
    return {
        name: tuple({(link.end, link.keys): link for link in links}.values()) for name, links in links_of(layer).items()
    }


def _cheapest_routes(links: Links, start: str, end: str, hops: Mapping[str, int]) -> Iterator[Route]:
    """A* search. No table is passed more often than there are paths to find, which bounds it on any graph."""
    order, dearest = count(), float("inf")
    passed: Counter[str] = Counter()
    waiting: list[tuple[float, int, float, Route]] = [(0, 0, 0, ())] if start in hops else []
    while waiting and waiting[0][0] <= dearest and passed[end] < _MOST_PATHS:
        _, _, cost, route = heapq.heappop(waiting)
        here, seen = route[-1].end if route else start, {start, *(link.end for link in route)}
        passed[here] += 1
        if here == end:
            dearest = min(dearest, cost + _RIVAL_WITHIN)
            yield route
        elif passed[here] <= _MOST_PATHS:
            for link in links[here]:
                if link.end not in seen and hops.get(link.end, MOST_HOPS) < MOST_HOPS - len(route):
                    total = cost + _cost(link, route)
                    heapq.heappush(waiting, (total + hops[link.end], next(order), total, (*route, link)))


def _cost(link: Link, before: Route) -> float:
    # Going up to a shared parent and down again pairs rows that have nothing else in common.
    down_again = link.fans_out and bool(before) and before[-1].kind == "many_to_one"
    return 1 + 2 * (1 - link.confidence) + (_MANY_TO_MANY if down_again or link.kind == "many_to_many" else 0)


def _described(route: Route, among: Sequence[Route] = ()) -> JoinPath:
    tables = [route[0].start, *(link.end for link in route)]
    repeats = [
        name
        for position, name in enumerate(tables)
        if any(link.fans_out for link in route[position:]) or any(link.reversed().fans_out for link in route[:position])
    ]
    warnings = []
    if fanning := next((link for link in route if link.fans_out), None):
        warnings.append(
            f"A row of {fanning.start} may meet several of {fanning.end}, which inflates sums over "
            f"{listed(list(dict.fromkeys(repeats)))}. Aggregate before joining."
        )
    if inferred := [f"{link.start} to {link.end}" for link in route if link.confidence < 1]:
        warnings.append(f"Inferred, not declared: {listed(inferred)}.")
    if len(among) > 1:
        warnings.append(f"{len(among)} paths join {tables[0]} to {tables[-1]}, and they may give different rows.")
    return JoinPath(
        tables=tables,
        steps=[step_of(link) for link in route],
        confidence=round(prod(link.confidence for link in route), 2),
        fan_out=fanning is not None,
        repeats=list(dict.fromkeys(repeats)),
        rival=bool(among) and route is not among[0],
        warnings=warnings,
    )


def step_of(link: Link) -> JoinStep:
    keys = dict(link.keys) | {column: column for column in link.partitions}
    return JoinStep(
        start=link.start, end=link.end, keys=keys, kind=link.kind, source=link.source, confidence=link.confidence
    )
