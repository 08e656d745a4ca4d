"""How long one new mention takes against a large stored graph.

python -m benchmarks.graph [ENTITIES] [--relationships] [--database-url URL]
"""

import argparse
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median, quantiles
from unittest.mock import patch

from benchmarks.entity_records import Population, Row
from weirkeep.app.knowledge.browsing import list_namespaces, load_graph, search_entities
from weirkeep.app.knowledge.loading import add_records
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.batching import IDS_AT_ONCE, batched
from weirkeep.core.paging import Window
from weirkeep.knowledge.graph import learning, loading
from weirkeep.knowledge.graph.entities import Held, sum_up
from weirkeep.knowledge.graph.facts import Facts, Link, Named
from weirkeep.knowledge.graph.index import Index
from weirkeep.knowledge.graph.placing import Placing
from weirkeep.knowledge.graph.records import Discovery, Provenance
from weirkeep.store.tables.graph import mentions

PROBES, BATCH = 300, 1000


def named(row: Row, kind: str) -> Named:
    attributes = {key: value for key, value in row.items() if key not in ("name", "cluster")}
    return Named(name=row["name"], type=kind, attributes=attributes)


def add(project: Project, facts: Facts) -> Discovery:
    """Resolved and committed. The analysis, the embeddings and Neo4j follow later, and are left out."""
    return add_records(project, COMMAND_LINE, facts, Provenance(source="benchmark", at=project.clock()), follow=False)


def timed(label: str, work):
    started, used = time.perf_counter(), time.process_time()
    result = work()
    print(f"{label:48}{time.perf_counter() - started:8.2f} s ({time.process_time() - used:.2f} s of CPU)", flush=True)
    return result


def probe(project: Project, new: list[Named]) -> None:
    waits, used, merged = [], time.process_time(), 0
    for mention in new:
        started = time.perf_counter()
        merged += add(project, Facts([mention])).merged
        waits.append((time.perf_counter() - started) * 1000)
    cpu = (time.process_time() - used) * 1000 / len(new)
    print(f"One new mention: median {median(waits):.1f} ms, 95th percentile {quantiles(waits, n=20)[-1]:.1f} ms")
    print(f"  {cpu:.1f} ms of CPU each; {merged} of {len(new)} joined an entity")


def place_apart(placing: Placing, new: list[Held]) -> None:
    """Each as an entity of its own. They are known to differ, and comparing them would take most of the time."""
    change = placing.change
    change.transaction.execute(mentions.update().filter_by(entity_id=0).values(entity_id=mentions.c.id))
    for part in batched(new, IDS_AT_ONCE):
        sum_up(change, [each.id for each in part])
    Index(change.transaction, change.namespace).regroup({}, {each.id: [each.named] for each in new})


def store(project: Project, known: list[Named]) -> None:
    with (
        patch.object(Placing, "place", place_apart),
        patch.object(loading, "_MENTIONS_AT_ONCE", 25_000),
        patch.object(learning, "_MOST_MENTIONS", 5_000),
    ):
        timed(f"Store {len(known):,} entities, without comparing", lambda: add(project, Facts(known)))


def population(size: int) -> tuple[list[Named], list[Named]]:
    """Those to store, and new ones, of which some are new entities and some repeat a stored one with slips."""
    random, firsts, later = Random(0), {}, []
    for kind in ("person", "org"):
        for row in Population(repeats=0.05).rows(kind, int(size * 0.54) + BATCH):
            if firsts.setdefault((kind, row["cluster"]), mention := named(row, kind)) is not mention:
                later.append(mention)
    everyone = random.sample(list(firsts.values()), len(firsts))
    new = everyone[size : size + BATCH] + random.sample(later, min(BATCH, len(later)))
    return everyone[:size], random.sample(new, len(new))


def main(size: int, folder: Path, url: str | None, *, links: bool) -> None:
    stored, new = population(size)
    with Project(folder, {"WEIRKEEP_DATABASE_URL": url} if url else {}) as project:
        store(project, stored)
        if links:
            pick = Random(0).choice
            gifts = [Link(type="FUNDS", source=pick(stored), target=pick(stored), amount=n) for n in range(size)]
            timed(f"Load {size:,} relationships", lambda: add(project, Facts([], gifts)))
            gifts.clear()
        stored.clear()
        timed(f"Resolve {BATCH:,} more mentions in one load", lambda: add(project, Facts(new[-BATCH:])))
        print(list_namespaces(project, COMMAND_LINE)[0])
        probe(project, new[:PROBES])
        timed("Search for a name", lambda: search_entities(project, COMMAND_LINE, new[0].name, Window(20)))
        timed("Read the whole graph", lambda: load_graph(project, COMMAND_LINE))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entities", nargs="?", type=int, default=100_000)
    parser.add_argument("--relationships", action="store_true", help="Also load as many relationships")
    parser.add_argument("--database-url", help="An empty PostgreSQL database; SQLite by default")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(given.entities, Path(scratch), given.database_url, links=given.relationships)
