"""How long one new mention takes against a large stored graph.

python benchmarks/graph.py [ENTITIES] [--database-url URL]
"""

import argparse
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median, quantiles
from unittest.mock import patch

from entity_records import Population, Row

from weirkeep.app.knowledge.browsing import list_namespaces, load_graph, search_entities
from weirkeep.app.knowledge.loading import add_records
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.paging import Window
from weirkeep.knowledge.graph.facts import Facts, Link, Named
from weirkeep.knowledge.graph.index import Index
from weirkeep.knowledge.graph.records import Discovery, Provenance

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


def probe(project: Project, mentions: list[Named]) -> None:
    waits, used, merged = [], time.process_time(), 0
    for mention in mentions:
        started = time.perf_counter()
        merged += add(project, Facts([mention])).merged
        waits.append((time.perf_counter() - started) * 1000)
    cpu = (time.process_time() - used) * 1000 / len(mentions)
    print(f"One new mention: median {median(waits):.1f} ms, 95th percentile {quantiles(waits, n=20)[-1]:.1f} ms")
    print(f"  {cpu:.1f} ms of CPU each; {merged} of {len(mentions)} joined an entity")


def main(size: int, folder: Path, url: str | None) -> None:
    random, firsts, later = Random(0), {}, []
    for kind in ("person", "org"):
        for row in Population(repeats=0.05).rows(kind, int(size * 0.54) + BATCH):
            if firsts.setdefault((kind, row["cluster"]), mention := named(row, kind)) is not mention:
                later.append(mention)
    everyone = random.sample(list(firsts.values()), len(firsts))
    # Some of the new ones are new entities, and some repeat a stored one with slips.
    stored, new = everyone[:size], everyone[size : size + BATCH] + later[:BATCH]
    random.shuffle(new)
    links = [
        Link(type="FUNDS", source=random.choice(stored), target=random.choice(stored), amount=n) for n in range(size)
    ]
    with Project(folder, {"WEIRKEEP_DATABASE_URL": url} if url else {}) as project:
        # They are known to differ, and comparing them would take most of the benchmark's time.
        with patch.object(Index, "candidates", lambda *_: {}):
            timed(f"Store {len(stored):,} entities, without comparing", lambda: add(project, Facts(stored)))
        timed(f"Load {len(links):,} relationships", lambda: add(project, Facts([], links)))
        for held in (firsts, everyone, stored, links):
            held.clear()
        timed(f"Resolve {BATCH:,} more mentions in one load", lambda: add(project, Facts(new[-BATCH:])))
        print(list_namespaces(project, COMMAND_LINE)[0])
        probe(project, new[:PROBES])
        timed("Search for a name", lambda: search_entities(project, COMMAND_LINE, new[0].name, Window(20)))
        timed("Read the whole graph", lambda: load_graph(project, COMMAND_LINE))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entities", nargs="?", type=int, default=100_000)
    parser.add_argument("--database-url", help="An empty PostgreSQL database; SQLite by default")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(given.entities, Path(scratch), given.database_url)
