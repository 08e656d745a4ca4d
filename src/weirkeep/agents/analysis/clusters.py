"""k-means on standardised fields, started by k-means++ from a seed."""

from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from weirkeep.agents.analysis.frames import Note, numbers, numeric_fields, plain
from weirkeep.agents.analysis.requests import Cluster, ClusterRequest, Clusters
from weirkeep.agents.scalars import as_utc
from weirkeep.agents.transforms.columns import column_of
from weirkeep.agents.values import Record
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import counted

Points = NDArray[np.float64]
Labels = NDArray[np.intp]
_STARTS, _MOST_ROUNDS, _MOST_CHOSEN = 8, 100, 8
# The starts are compared on a sample, and the best is then refined on all points.
_SAMPLE, _SILHOUETTE_SAMPLE = 5000, 1000


def cluster(asked: ClusterRequest, zone: tzinfo, note: Note, checkpoint: Callable[[], None]) -> Clusters:
    records = asked.data
    if not records:
        return Clusters(results=[], count=0, clusters=[], silhouette=None)
    names = asked.fields or numeric_fields(records)
    timed = {name for name in names if any(as_utc(value, zone) for value in column_of(records, name).values[:1000])}
    columns = {name: _seconds(records, name, zone) if name in timed else numbers(records, name) for name in names}
    frame = pd.DataFrame(columns).dropna()
    if missing := len(records) - len(frame):
        note(f"{counted(missing, 'record')} lacked a value, and got no cluster.")
    points = ((frame - frame.mean()) / frame.std(ddof=0).replace(0, 1)).to_numpy()
    distinct = len(frame.drop_duplicates())
    if distinct < (asked.k or 1):
        cause = f"{counted(asked.k or 1, 'cluster')} cannot be made of {counted(distinct, 'distinct point')}."
        raise InvalidInputError(cause, "Lower k, or choose fields that more records have.")
    candidates = []
    for k in [asked.k] if asked.k else range(2, min(_MOST_CHOSEN, distinct, len(frame) - 1) + 1) or [1]:
        checkpoint()
        found = _k_means(points, k, np.random.default_rng(asked.seed))
        candidates.append((_silhouette(points, found, np.random.default_rng(asked.seed)), found))
    silhouette, best = max(candidates, key=lambda each: -1 if each[0] is None else each[0])
    sizes = pd.Series(best).value_counts(sort=False).sort_values(ascending=False, kind="stable")
    labels = pd.Series(best, index=frame.index).map({old: new for new, old in enumerate(sizes.index, 1)})
    centers = frame.groupby(labels).mean().to_dict("records")
    clusters = [
        Cluster(cluster=n, size=size, center={str(f): _shown(at, f in timed, zone) for f, at in center.items()})
        for n, (size, center) in enumerate(zip(sizes, centers, strict=True), 1)
    ]
    label_of = labels.to_dict()
    results = [record | {"cluster": label_of.get(at)} for at, record in enumerate(records)]
    return Clusters(results=results, count=len(results), clusters=clusters, silhouette=silhouette)


def _seconds(records: list[Record], name: str, zone: tzinfo) -> "pd.Series[float]":
    return pd.Series([at and at.timestamp() for at in column_of(records, name).times(zone)], dtype="float64")


def _shown(value: float, is_time: bool, zone: tzinfo) -> Any:
    return datetime.fromtimestamp(round(value), UTC).astimezone(zone).isoformat() if is_time else plain(value)


def _k_means(points: Points, k: int, random: np.random.Generator) -> Labels:
    sample = points if len(points) <= _SAMPLE else points[random.choice(len(points), _SAMPLE, replace=False)]
    if len(sample) < len(points):
        # So that a small, distant cluster is not missed.
        sample = np.vstack([sample, _spread_out(points, k, random)])
    tries = (_settled(sample, _spread_out(sample, k, random)) for _ in range(_STARTS))
    centers = min(tries, key=lambda each: _squares(sample, each).min(axis=1).sum())
    labels: Labels = _squares(points, _settled(points, centers)).argmin(axis=1)
    return labels


def _spread_out(points: Points, k: int, random: np.random.Generator) -> Points:
    chosen, nearest = [int(random.integers(len(points)))], np.full(len(points), np.inf)
    while len(chosen) < k:
        nearest = np.minimum(nearest, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        chosen.append(random.choice(len(points), p=nearest / nearest.sum() if nearest.any() else None))
    return points[chosen]


def _settled(points: Points, centers: Points) -> Points:
    for _ in range(_MOST_ROUNDS):
        labels = _squares(points, centers).argmin(axis=1)
        sizes = np.bincount(labels, minlength=len(centers))[:, None]
        sums = np.column_stack([np.bincount(labels, column, len(centers)) for column in points.T])
        before, centers = centers, np.where(sizes > 0, sums / np.maximum(sizes, 1), centers)
        if ((centers - before) ** 2).sum() < 1e-4:
            break
    return centers


def _squares(points: Points, others: Points) -> Points:
    squares: Points = (points**2).sum(axis=1)[:, None] - 2 * points @ others.T + (others**2).sum(axis=1)
    return squares.clip(min=0)


def _silhouette(points: Points, labels: Labels, random: np.random.Generator) -> float | None:
    picked = random.permutation(len(points))[:_SILHOUETTE_SAMPLE]
    members = labels[picked, None] == np.unique(labels[picked])
    if members.shape[1] < 2:
        return None
    totals, sizes = np.sqrt(_squares(points[picked], points[picked])) @ members, members.sum(axis=0)
    companions = members @ sizes - 1
    within = totals[members] / np.maximum(companions, 1)
    between = np.where(members, np.inf, totals / sizes).min(axis=1)
    widths = (between - within) / np.maximum(np.maximum(within, between), 1e-12)
    return round(float(np.where(companions > 0, widths, 0).mean()), 3)
