"""The whole fault suite: `python -m benchmarks.faults [--seed N] [--every N] [--only rounds|cluster]`."""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from tests.support.cluster import running_cluster
from tests.support.faults import blows, striking
from tests.support.faults.outside import outside_world
from tests.support.faults.rounds import STORIES, kinds_for, staged
from tests.support.faults.storm import Storm
from tests.support.postgres import PostgresServer, find_programs, running_postgres

STATES = ("sqlite", "postgresql")
ERRANDS_BESIDE, SECONDS_DOWN = 5, 10
AT_EVERY_CHANCE = (striking.WRITE_FAILS, striking.ANSWER_LOST, *striking.OF_THE_WAREHOUSE)


def play_rounds(postgres: PostgresServer, state: str, seed: int, every: int) -> Counter[str]:
    counts = Counter[str]()
    for name in STORIES:
        chances = None
        for kind in kinds_for(name, state, "postgresql"):
            # Afresh, so that a broken promise spoils few other rounds.
            with TemporaryDirectory() as folder, staged(Path(folder), postgres, state, "postgresql") as stage:
                chances, stride = chances or stage.chances(name), 1 if kind in AT_EVERY_CHANCE else every
                first = Random(f"{seed} {state} {name} {kind}").randint(1, stride)
                for number in range(first, chances[kind] + 1, stride):
                    story, broken = stage.play(name, fault := striking.Fault(kind, number))
                    counts.update({kind: fault.has_struck, "broken promises": len(broken)})
                    counts.update({"executions": len(story.executions), "alerts": len(story.alerts)})
                    counts.update({"approvals": len(story.approved), f"rounds of {name}": 1})
                    for promise, evidence in broken:
                        print(f"{state}, {name}, {kind} at {number}: {promise}: {evidence}", flush=True)
    return counts


def rounds(seed: int, every: int) -> int:
    with (
        running_postgres(find_programs()) as one,
        running_postgres(find_programs()) as two,
        ProcessPoolExecutor(2) as pool,
    ):
        counts = list(pool.map(play_rounds, (one, two), STATES, [seed] * 2, [every] * 2))
    print(f"{'':40}{STATES[0]:>12}{STATES[1]:>12}")
    for label in dict.fromkeys([*striking.KINDS, *counts[0]]):
        print(f"{label:40}{counts[0][label]:12,}{counts[1][label]:12,}", flush=True)
    return sum(each["broken promises"] for each in counts)


def cluster(seed: int) -> int:
    random = Random(seed)
    with (
        TemporaryDirectory() as folder,
        running_postgres(find_programs()) as postgres,
        outside_world() as outside,
        running_cluster(Path(folder), postgres, outside.files) as running,
    ):
        storm = Storm(running, outside, len(blows.KINDS), SECONDS_DOWN)
        for kind in random.sample(blows.KINDS, len(blows.KINDS)):
            storm.watch()
            storm.news()
            for _ in range(ERRANDS_BESIDE):
                storm.errand(is_attended=random.random() < 0.5)
            print(f"{kind:40}{storm.weather(kind):6.0f} s", flush=True)
        broken = storm.calm()
        for promise, evidence in broken:
            print(f"On the cluster: {promise}: {evidence}")
        counts = Counter(f"stories of {type(story).__name__.lower()}" for story in storm.over)
        counts["executions"] = sum(len(story.executions) for story in storm.over)
        counts["approvals"] = sum(len(story.approved) for story in storm.over)
        counts["alerts"] = len(outside.alerts())
        counts["alerts sent again"] = len(outside.receiver.accepted) - counts["alerts"]
        counts["calls made again"] = sum(len(own) - len({call[1] for call in own}) for own in outside.calls.values())
        counts.update(dict(postgres.sql("SELECT 'runs, ' || status, count(*) FROM runs GROUP BY 1", running.database)))
        for label, count in (*counts.items(), ("broken promises", len(broken))):
            print(f"{label:40}{count:6,}")
    return len(broken)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--every", type=int, default=3, help="Kills, pauses and the rest strike at every Nth chance.")
    parser.add_argument("--only", choices=["rounds", "cluster"])
    asked = parser.parse_args()
    os.environ["WEIRKEEP_EMBEDDINGS"] = "off"
    broken = 0 if asked.only == "cluster" else rounds(asked.seed, asked.every)
    broken += 0 if asked.only == "rounds" else cluster(asked.seed)
    sys.exit(1 if broken else 0)
