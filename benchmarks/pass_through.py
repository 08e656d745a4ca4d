"""Finds planted pass-throughs in a stored graph, and counts the false leads.

    python -m benchmarks.pass_through [RELATIONSHIPS]

The graph is made up. Its honest part is meant to be hard: foundations that give out all that their founder gave,
charities that spend what they get, young organisations, generic names and shared addresses. The rows are written
straight into the store, since resolving them is another benchmark's subject.
"""

import json
import random
import sys
import tempfile
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from benchmarks.measuring import WEIRKEEP, report, run
from weirkeep.app.project import Project
from weirkeep.store.statements import insert
from weirkeep.store.tables import graph

GENERIC = "Freedom Liberty Progress Citizens United American Future National Action Alliance Global Reform".split()  # noqa: SIM905


class World:
    def __init__(self, relationships: int) -> None:
        self.chance, self.entities, self.ties = random.Random(9), [], []
        scale = relationships // 100
        people = [self.add("PERSON") for _ in range(12 * scale)]
        foundations, charities, firms = ([self.organisation(scale) for _ in range(n * scale)] for n in (1, 8, 5))
        for organisation in (*foundations, *charities):
            self.ties += [(one, organisation, "OFFICER_OF", None, None) for one in self.chance.sample(people, 2)]
        income = dict.fromkeys(charities, 0.0)
        for foundation in foundations:
            grants = [
                (self.popular(charities), self.amount(10)) for _ in range(int(4 * self.chance.paretovariate(1.3)))
            ]
            start, kept = self.chance.randrange(700), self.chance.choice((1.02, 1.2, 5, 20))
            self.pay(self.chance.choice(people), foundation, kept * sum(amount for _, amount in grants), start)
            for charity, amount in grants:
                income[charity] += self.pay(foundation, charity, amount, start + self.chance.randrange(365))
        while len(self.ties) < relationships - 3 * len(charities):
            charity = self.popular(charities)
            income[charity] += self.pay(
                self.chance.choice(people), charity, self.amount(7), self.chance.randrange(1000)
            )
        for charity in charities:
            for _ in range(3):
                share = self.chance.uniform(0.15, 0.45) * income[charity] or 500
                self.pay(charity, self.popular(firms), share, self.chance.randrange(200, 1200))
        self.planted = self.plant(people[0], firms[0], charities)

    def plant(self, donor: int, firm: int, charities: list[int]) -> dict[str, list[int]]:
        shell = self.add("ORG", "Americans for Progress Fund", founded=str(day(470)))
        self.pay(donor, shell, 2_000_000, 500)
        for charity in self.chance.sample(charities, 12):
            self.pay(shell, charity, 160_000, 510 + self.chance.randrange(60))
        chain = [self.add("ORG") for _ in range(3)]
        for step, (one, other) in enumerate(zip([firm, *chain], [*chain, charities[-1]], strict=True)):
            self.pay(one, other, 750_000 - 5000 * step, 600 + 9 * step)
        return {"a new shell that fans out": [shell], "a chain with plain names and no known ages": chain}

    def add(self, kind: str, name: str = "", **attributes: str) -> int:
        word = "".join(self.chance.choice("bdklmnrstv") + self.chance.choice("aeiou") for _ in range(4)).title()
        self.entities.append((kind, name or f"{word} {'Trust' if kind == 'ORG' else word[::-1].title()}", attributes))
        return len(self.entities)

    def organisation(self, scale: int) -> int:
        name = " ".join(self.chance.sample(GENERIC, 3)) if self.chance.random() < 0.03 else ""
        founded = day(500 - int(self.chance.expovariate(1 / 5000)))
        site = {"website": "example.org"} if self.chance.random() < 0.5 else {}
        return self.add(
            "ORG", name, founded=str(founded), address=f"{self.chance.randrange(20 * scale)} High St", **site
        )

    def popular(self, among: list[int]) -> int:
        return among[int(len(among) * self.chance.random() ** 2)]

    def amount(self, magnitude: float) -> float:
        return self.chance.lognormvariate(magnitude, 1.2)

    def pay(self, source: int, target: int, amount: float, on: int) -> float:
        self.ties.append((source, target, "FUNDS", round(amount, 2), day(on)))
        return amount


def day(number: int) -> date:
    return date(2022, 1, 1) + timedelta(days=number)


def store(world: World, folder: Path) -> None:
    now = datetime.now(UTC)
    seen = {"namespace": "project", "last_seen": now}
    nodes = [
        {"id": id, "type": kind, "name": name, "words": f" {name.lower()} ", "attributes": attributes, "version": 1}
        | {"merged": False, "aliases": [], "external_ids": {}, "mentions": 1, "first_seen": now, **seen}
        for id, (kind, name, attributes) in enumerate(world.entities, 1)
    ]
    mentions = [
        {"id": node["id"], "entity_id": node["id"], "digest": str(node["id"]), "has_ids": False, "load_id": 1}
        | {"body": {"name": node["name"], "attributes": {}, "external_ids": {}, "related_to": []}}
        | {"first_seen": now, **seen}
        for node in nodes
    ]
    edges = [
        {"source_id": a, "target_id": b, "source_mention": a, "target_mention": b, "type": kind, "amount": amount}
        | {"date": on, "version": 1, "likeness": 0, "attributes": {}, "load_id": 1, **seen}
        for a, b, kind, amount, on in world.ties
    ]
    space = {"name": "project", "token": "benchmark", "version": 1, "mentions": len(nodes), "learned_from": 0}
    load = {"id": 1, "namespace": "project", "source": "made up", "query": "", "actor": "cli", "at": now, "counts": {}}
    sightings = [{"mention_id": node["id"], "source": "made up", "load_id": 1} for node in nodes]
    with Project(folder, {}) as project, project.store.write() as transaction:
        insert(transaction, graph.namespaces, [space])
        insert(transaction, graph.loads, [load])
        insert(transaction, graph.entities, nodes)
        insert(transaction, graph.mentions, mentions)
        insert(transaction, graph.sightings, sightings)
        insert(transaction, graph.relationships, edges)


def main() -> None:
    world = World(int(sys.argv[1]) if sys.argv[1:] else 100_000)
    print(f"{len(world.entities):,} entities, {len(world.ties):,} relationships")
    with tempfile.TemporaryDirectory() as name:
        store(world, folder := Path(name))
        done = run(WEIRKEEP, "graph", "pass-throughs", "--limit", 10_000, "--json", folder=folder)
        found = [int(lead["id"].removeprefix("ent_")) for lead in json.loads(done.output)["results"]]
        planted = {entity for entities in world.planted.values() for entity in entities}
        between = len({tie[0] for tie in world.ties if tie[3]} & {tie[1] for tie in world.ties if tie[3]})
        report("graph pass-throughs", [done], f"{len(set(found) - planted)} false leads among {between:,} go-betweens")
        for what, entities in world.planted.items():
            ranks = [str(found.index(entity) + 1) if entity in found else "missed" for entity in entities]
            print(f"  {what}: ranked {', '.join(ranks)}")
        for command in ("analyze", "pagerank", "betweenness", "communities", "simplify"):
            report(f"graph {command}", [run(WEIRKEEP, "graph", command, "--json", folder=folder)])
        if not planted <= set(found):
            sys.exit("A planted pass-through was missed.")


if __name__ == "__main__":
    main()
