"""Times `context` on 1,000 drafted tables: the first index, a new process, and warm calls. The aim is 50 ms warm.

python -m benchmarks.context [FOLDER]

A project in FOLDER is kept, so that a second run times only the searches.
"""

import random
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from itertools import product
from pathlib import Path
from statistics import median, quantiles

from benchmarks.measuring import WEIRKEEP, report, run
from weirkeep.app.project import Project
from weirkeep.app.semantic.searching import context
from weirkeep.core.actors import COMMAND_LINE

TABLES, QUESTIONS = 1000, 200
AREAS = (
    "retail wholesale online outlet catering export rental repair travel energy media health school farm port "
    "airline hotel clinic factory charity bank mobile cloud garden museum"
)
THINGS = (
    "customer order invoice payment refund shipment product supplier store employee contract campaign ticket visit "
    "review booking vehicle route warehouse subscription account budget project task asset claim policy lead quote "
    "coupon device session survey course licence audit shift parcel event donation"
)
QUALITIES = "gross net base final original estimated approved monthly local primary backup internal external"
TEXTS = "name status city country channel category colour region note email phone language currency tier reason"
NUMBERS = "amount cost price quantity weight fee score duration tax hours"


def schema(chance: random.Random) -> str:
    statements = []
    for area, thing in list(product(AREAS.split(), THINGS.split()))[:TABLES]:
        parents = chance.sample([other for other in THINGS.split() if other != thing], 2)
        columns = ["id integer PRIMARY KEY", "created_at timestamp", *(f"{parent}_id integer" for parent in parents)]
        columns += [f"{chance.choice(QUALITIES.split())}_{word} text" for word in chance.sample(TEXTS.split(), 8)]
        columns += [f"{chance.choice(QUALITIES.split())}_{word} real" for word in chance.sample(NUMBERS.split(), 3)]
        statements.append(f"CREATE TABLE {area}_{thing}s ({', '.join(columns)});")
    return f"BEGIN;{''.join(statements)}COMMIT;"


def question(chance: random.Random) -> str:
    area, number, text = (chance.choice(words.split()) for words in (AREAS, NUMBERS, TEXTS))
    first, second = chance.sample(THINGS.split(), 2)
    return f"What was the total {number} of {area} {first}s last month, by the {text} of their {second}?"


def prepare(folder: Path, statements: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "wh.db")) as connection:
        connection.executescript(statements)
    run(WEIRKEEP, "connect", "wh", f"sqlite:///{folder}/wh.db", folder=folder)
    report(f"semantic draft, {TABLES:,} tables", [run(WEIRKEEP, "semantic", "draft", "wh", folder=folder)])
    report("context, embedding every entry", [run(WEIRKEEP, "context", "orders", folder=folder)])


def main() -> None:
    chance = random.Random(1)
    statements = schema(chance)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else name).absolute()
        if not (folder / "semantic").exists():
            prepare(folder, statements)
        label = "context, a new process with the vectors stored"
        report(label, [run(WEIRKEEP, "context", question(chance), folder=folder)])
        with Project(folder) as project:
            if notes := context(project, COMMAND_LINE, question(chance)).notes:
                sys.exit(" ".join(notes))
            milliseconds, busy = [], time.process_time()
            for asked in [question(chance) for _ in range(QUESTIONS)]:
                started = time.perf_counter()
                context(project, COMMAND_LINE, asked)
                milliseconds.append(1000 * (time.perf_counter() - started))
            busy = 1000 * (time.process_time() - busy) / QUESTIONS
    rest = f"95% within {quantiles(milliseconds, n=20)[-1]:.1f} ms, {busy:.1f} ms of CPU"
    print(f"{'context, warm, with embeddings':58}{median(milliseconds):7.1f} ms, {rest}")


if __name__ == "__main__":
    main()
