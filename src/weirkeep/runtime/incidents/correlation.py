"""Traces each problem to its root. Pure."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

from weirkeep.core.refs import Ref
from weirkeep.core.walking import reachable
from weirkeep.core.wording import counted
from weirkeep.runtime.incidents.problems import Link, Problem, World

_MOST_HOPS = 20
# Each table in between that does not show the problem makes the link less sure.
_PER_HOP = 0.9
_LEAST_CONFIDENCE = 0.2
# What is loaded once a day can have stopped a day before its source did, and still be stale only because of it.
_EFFECT_MAY_SEEM_EARLIER_BY = timedelta(hours=26)
_SIBLINGS_BEGIN_WITHIN = timedelta(hours=26)


def trace(problems: Sequence[Problem], world: World) -> dict[str, Link]:
    """A link for each problem, by key."""
    causes = _Causes(problems, world)
    # Latest first, so that in a cycle it is the earliest that is left without a cause.
    for problem in sorted(problems, key=lambda problem: (problem.onset, problem.key), reverse=True):
        causes.explain(problem)
    heads = [problem for problem in problems if problem.key not in causes.links]
    opening = [problem for problem in heads if problem.severity]
    grouped = dict(_common_parents(opening, world))
    grouped |= world.shared_causes([problem for problem in opening if problem.key not in grouped])
    links = {p.key: grouped.get(p.key) or Link(p.node, None, "Nothing upstream of it explains it.", 1.0) for p in heads}
    return links | {key: replace(link, root=links[causes.head_of(key)].root) for key, link in causes.links.items()}


class _Causes:
    def __init__(self, problems: Sequence[Problem], world: World) -> None:
        self.links: dict[str, Link] = {}
        self._world = world
        self._toward_head: dict[str, str] = {}
        self._at: dict[Ref, list[Problem]] = defaultdict(list)
        for problem in problems:
            if problem.severity:
                self._at[problem.node].append(problem)
        self._troubled = reachable(self._at, world.children)

    def explain(self, problem: Problem) -> None:
        """By the nearest problem upstream that can."""
        for hops, level in enumerate(self._levels_above(problem.node)):
            candidates = [
                (edge * _PER_HOP**hops * self._world.explains(other, problem), other)
                for node, edge in level.items()
                for other in self._at.get(node, ())
                if problem.onset >= other.onset - _EFFECT_MAY_SEEM_EARLIER_BY and self.head_of(other.key) != problem.key
            ]
            confidence, cause = max(candidates, key=lambda pair: (pair[0], pair[1].key), default=(0, problem))
            if confidence >= _LEAST_CONFIDENCE:
                route = "directly" if not hops else f"through {counted(hops, 'other step')}"
                why = f"It is built {route} from {cause.node.label}, whose {cause.check} check failed no later."
                self.links[problem.key] = Link(cause.node, cause.key, why, round(confidence, 2))
                self._toward_head[problem.key] = cause.key
                return

    def head_of(self, key: str) -> str:
        path = []
        while key in self._toward_head:
            path.append(key)
            key = self._toward_head[key]
        self._toward_head.update(dict.fromkeys(path, key))
        return key

    def _levels_above(self, node: Ref) -> Iterator[Mapping[Ref, float]]:
        seen, level = {node}, {node: 1.0}
        for _ in range(_MOST_HOPS):
            above: dict[Ref, float] = {}
            for child, so_far in level.items():
                for parent, edge in self._world.parents(child).items():
                    if parent in self._troubled and parent not in seen:
                        above[parent] = max(above.get(parent, 0), so_far * edge)
            if not (level := above):
                return
            seen.update(level)
            yield level


def _common_parents(heads: Sequence[Problem], world: World) -> Iterator[tuple[str, Link]]:
    """Siblings that went wrong alike and together point to the unwatched parent that they share."""
    sharing: dict[tuple[Ref, str], list[Problem]] = defaultdict(list)
    distance: dict[Ref, int] = {}
    for problem in sorted(heads, key=lambda problem: problem.onset):
        for hops, parent in _unwatched_above(problem.node, world):
            sharing[parent, problem.symptom].append(problem)
            distance[parent] = max(distance.get(parent, 0), hops)
    taken: set[str] = set()
    for (parent, _), alike in sorted(sharing.items(), key=lambda item: (-len(item[1]), distance[item[0][0]], item[0])):
        left = [problem for problem in alike if problem.key not in taken]
        left = [problem for problem in left if left[-1].onset - problem.onset <= _SIBLINGS_BEGIN_WITHIN]
        failing = len({problem.node for problem in left})
        # A lookup table that a dozen healthy tables also read is not what two stale ones have in common.
        if failing < 2 or failing < 0.5 * (readers := _watched_below(parent, world)):
            continue
        why = f"{failing:,} of the {readers:,} watched readers of {parent.label}, which is unwatched, fail alike."
        for problem in left:
            taken.add(problem.key)
            yield problem.key, Link(parent, None, why, round(0.4 + 0.3 * failing / max(readers, failing), 2))


def _unwatched_above(node: Ref, world: World) -> Iterator[tuple[int, Ref]]:
    seen, level = {node}, {node}
    for hops in range(1, _MOST_HOPS):
        level = {p for child in level for p in world.parents(child) if p not in seen and not world.is_watched(p)}
        if not level:
            return
        seen |= level
        yield from ((hops, parent) for parent in level)


def _watched_below(node: Ref, world: World) -> int:
    """`node` is not watched itself."""
    below = reachable([node], lambda each: () if world.is_watched(each) else world.children(each))
    return sum(map(world.is_watched, below))
