"""Money-flow paths. Money goes the way it was paid, and cannot leave an entity before it has arrived."""

import heapq
import math
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from weirkeep.knowledge.analysis.network import Network, Payments, Tie

_MOST_STEPS = 200_000
# A path is not listed beside a longer one that takes this much of it further.
_GOES_ON = 0.8


class Sum(NamedTuple):
    # An ordinal, negated when tracing backwards. Minus infinity if unknown.
    day: float
    # Infinity if unknown.
    amount: float
    tie: Tie


def sums(payments: Iterable[Tie], sign: int = 1) -> list[Sum]:
    found = (Sum(sign * t.on.toordinal() if t.on else -math.inf, t.amount or math.inf, t) for t in payments)
    return sorted(found, key=lambda each: each.day)


def forwarded(arrived: Sequence[Sum], paid: Sequence[Sum], within_days: float = math.inf) -> list[Sum]:
    """How much of each payment can be money that had arrived. Both are in order of time; what has no date fits any."""
    pool, found = deque([each.day, each.amount] for each in arrived if each.day > -math.inf), []
    undated = [-math.inf, sum(each.amount for each in arrived if each.day == -math.inf)]
    for payment in sorted(paid, key=lambda each: each.day == -math.inf):
        is_dated, wanted, taken, first = payment.day > -math.inf, payment.amount, 0.0, math.inf
        while pool and is_dated and pool[0][0] < payment.day - within_days:
            pool.popleft()
        while wanted > 0:
            held = pool[0] if pool and (not is_dated or pool[0][0] <= payment.day) else undated
            if not (part := min(wanted, held[1])):
                break
            taken, first = taken + part, min(first, held[0])
            wanted = 0 if part == wanted else wanted - part
            held[1] -= part if held[1] < math.inf else 0
            if not held[1] and held is not undated:
                pool.popleft()
        if taken:
            found.append(Sum(payment.day if is_dated else first, taken, payment.tie))
    return sorted(found, key=lambda each: each.day)


class Flow(NamedTuple):
    entities: tuple[int, ...]
    # For each step, the payments that can have carried the money.
    steps: tuple[tuple[Tie, ...], ...]
    # The most that can have gone the whole way. None if no step has an amount.
    amount: float | None


class Traced(NamedTuple):
    flows: list[Flow]
    # There may be more.
    is_cut: bool


def money_flows(network: Network, source: int | None, target: int | None, most_steps: int, most: int) -> Traced:
    """The largest first. With one end only: where its money went, or where it came from."""
    if source is not None:
        near = None if target is None else _steps_to(network.received, target, most_steps)
        search = _Search(network.paid, 1, most_steps, target, near)
    else:
        search = _Search(network.received, -1, most_steps)
    start = target if source is None else source
    found = [] if start is None else list(islice(search.flows_from(start), most + 1))
    if source is None:
        found = [Flow(flow.entities[::-1], flow.steps[::-1], flow.amount) for flow in found]
    found.sort(key=lambda flow: (-(flow.amount or 0), len(flow.steps)))
    return Traced(found[:most], len(found) > most or search.steps_taken > _MOST_STEPS)


def flows_through(network: Network, payer: int, intermediaries: Collection[int]) -> Iterator[Flow]:
    """From `payer` into the intermediaries, and out of them to anyone else."""
    onward = {one: network.paid.get(one, {}) for one in intermediaries}
    onward[payer] = {one: network.paid[payer][one] for one in sorted(intermediaries) if one in network.paid[payer]}
    search = _Search(onward, 1, len(intermediaries) + 1)
    return (flow for flow in search.flows_from(payer) if flow.entities[-1] not in intermediaries)


class _Search:
    def __init__(
        self, onward: Payments, sign: int, most_steps: int, goal: int | None = None, near: dict[int, int] | None = None
    ) -> None:
        self.onward, self.sign, self.most_steps, self.goal, self.near = onward, sign, most_steps, goal, near
        self.steps_taken = 0

    def flows_from(self, start: int) -> Iterator[Flow]:
        """No step adds to the amount, so going on from the largest finds the largest first."""
        waiting: list[tuple[float, int, tuple[int, ...], tuple[list[Sum], ...]]] = [(0, 0, (start,), ())]
        while waiting:
            *_, path, steps = heapq.heappop(waiting)
            amount, goes_on = _amount(steps[-1]) if steps else math.inf, False
            for other, carried in self._next(path, steps):
                onward = _amount(carried)
                goes_on |= onward >= _GOES_ON * amount
                order = -onward if onward < math.inf else 0
                heapq.heappush(waiting, (order, -len(path), (*path, other), (*steps, carried)))
            if steps and (not goes_on if self.goal is None else path[-1] == self.goal):
                yield Flow(path, _used(steps, self.sign), amount if amount < math.inf else None)

    def _next(self, path: tuple[int, ...], steps: tuple[list[Sum], ...]) -> Iterator[tuple[int, list[Sum]]]:
        left = self.most_steps - len(path)
        if left < 0 or path[-1] == self.goal or self.steps_taken > _MOST_STEPS:
            return
        for other, ties in self.onward.get(path[-1], {}).items():
            if other not in path and (self.near is None or self.near.get(other, math.inf) <= left):
                self.steps_taken += len(ties)
                paid = sums(ties, self.sign)
                if carried := forwarded(steps[-1], paid) if steps else paid:
                    yield other, carried


def _amount(carried: Sequence[Sum]) -> float:
    return sum(each.amount for each in carried)


def _used(steps: Sequence[list[Sum]], sign: int) -> tuple[tuple[Tie, ...], ...]:
    """Without what arrived after the last payment onwards."""
    kept, last = [], math.inf
    for step in reversed(steps):
        in_time = [each for each in step if each.day <= last]
        kept.append(tuple(each.tie for each in in_time[::sign]))
        last = max(each.day if each.tie.on else last for each in in_time)
    return tuple(reversed(kept))


def _steps_to(received: Payments, target: int, most: int) -> dict[int, int]:
    found, level = {target: 0}, {target}
    for steps in range(1, most):
        level = {payer for entity in level for payer in received.get(entity, ())} - found.keys()
        found |= dict.fromkeys(level, steps)
    return found
