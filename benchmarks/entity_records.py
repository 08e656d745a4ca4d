"""Made-up people and organisations, each written down several times with the slips that real lists have."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from pathlib import Path
from random import Random

Row = dict[str, str]

_NICKNAMES = {
    "james": "jim", "mary": "molly", "robert": "bob", "patricia": "pat", "john": "jack", "jennifer": "jenny",
    "michael": "mike", "elizabeth": "liz", "william": "bill", "susan": "sue", "david": "dave", "margaret": "peggy",
    "richard": "dick", "katherine": "kate", "thomas": "tom", "deborah": "debbie", "joseph": "joe", "rebecca": "becky",
}  # fmt: skip
_SYLLABLES = [a + b + c for a in [*"bdfghklmnprstvwz", "br", "ch", "st"] for b in "aeiou" for c in ("", *"lnrs")]
_TRADES = [
    "logistics",
    "foods",
    "consulting",
    "engineering",
    "media",
    "capital",
    "dental",
    "motors",
    "systems",
    "farms",
]
_FORMS = ["Inc", "LLC", "Ltd", "Corp"]
_LONG_FORMS = {"Inc": "Incorporated", "LLC": "L.L.C.", "Ltd": "Limited", "Corp": "Corporation"}


class Pool:
    """Made-up words, of which a few are common and most are rare."""

    def __init__(self, random: Random, size: int, first: Sequence[str] = ()) -> None:
        made = ("".join(random.choices(_SYLLABLES, k=random.choice((2, 2, 3)))) for _ in range(size))
        self._words, self._random = [*first, *made], random
        self._weights = list(accumulate(1 / (rank + 10) for rank in range(len(self._words))))

    def draw(self) -> str:
        return self._random.choices(self._words, cum_weights=self._weights)[0]


class Population:
    """`repeats` is the chance of each further record of an entity, and `sharing` that the next has its address."""

    def __init__(self, seed: int = 0, repeats: float = 0.5, sharing: float = 0.15) -> None:
        self._random, self._repeats, self._sharing = (random := Random(seed)), repeats, sharing
        self._given, self._surnames = Pool(random, 1_500, list(_NICKNAMES)), Pool(random, 40_000)
        self._streets, self._towns = Pool(random, 5_000), Pool(random, 800)

    def rows(self, kind: str, count: int) -> list[Row]:
        """Each has the number of its entity under `cluster`."""
        rows = list(islice(self._records(kind), count))
        self._random.shuffle(rows)
        return rows

    def _records(self, kind: str) -> Iterator[Row]:
        random, entity, home = self._random, 0, self._home()
        while True:
            entity += 1
            home = home if random.random() < self._sharing else self._home()
            true = self._person(home) if kind == "person" else self._organisation(home)
            yield {"cluster": str(entity), **true}
            while random.random() < self._repeats:
                name = self._person_name(true["name"]) if kind == "person" else self._org_name(true["name"])
                # One record in ten is from after a move.
                moved = {key: value for key, value in self._home().items() if key in true}
                copy = true | moved if random.random() < 0.1 else true
                yield {"cluster": str(entity), **{k: self._slip(v, 0.1) for k, v in copy.items()}, "name": name}

    def _home(self) -> Row:
        random, town = self._random, self._towns.draw()
        return {
            "surname": self._surnames.draw(),
            "address": f"{random.randint(1, 300)} {self._streets.draw().title()} {random.choice(('Street', 'Road'))}",
            "town": town.title(),
            "postcode": f"{Random(town).randint(100, 999)}{random.randint(0, 19):02}",
            "phone": f"{Random(town).randint(200, 999)}-{random.randint(200, 999)}-{random.randint(0, 9999):04}",
        }

    def _person(self, home: Row) -> Row:
        random, given = self._random, self._given.draw()
        return {
            "name": f"{given} {home['surname']}".title(),
            "born": f"{random.randint(1940, 2005)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}",
            "email": f"{given}.{home['surname']}{random.randint(1, 99)}@{random.choice('abc')}.example",
            **{key: value for key, value in home.items() if key != "surname"},
        }

    def _organisation(self, home: Row) -> Row:
        random = self._random
        words = [self._surnames.draw() for _ in range(random.choice((1, 1, 2)))]
        name = f"{' '.join(words).title()} {random.choice(_TRADES).title()} {random.choice(_FORMS)}"
        return {"name": name, **{key: value for key, value in home.items() if key != "surname"}}

    def _person_name(self, name: str) -> str:
        given, surname = name.split()
        chance = self._random.random()
        given = f"{given[0]}." if chance < 0.08 else _NICKNAMES.get(given.lower(), given) if chance < 0.4 else given
        given, surname = self._slip(given.title()), self._slip(surname)
        return self._random.choice((f"{given} {surname}", f"{surname}, {given}".upper(), f"Dr {given} {surname}"))

    def _org_name(self, name: str) -> str:
        stem, _, form = name.rpartition(" ")
        ending = self._random.choice((form, form, _LONG_FORMS[form], "", f"Group {form}"))
        return self._random.choice((str, str.upper))(f"{self._slip(stem)} {ending}".strip())

    def _slip(self, text: str, missing: float = 0) -> str:
        random = self._random
        if random.random() < missing:
            return ""
        if random.random() > 0.12 or len(text) < 4:
            return text
        at = random.randrange(1, len(text) - 1)
        wrong = random.choice("0123456789" if text[at].isdigit() else "aeinorst")
        return text[:at] + random.choice((wrong + text[at + 1], text[at + 1], text[at + 1] + text[at])) + text[at + 2 :]


def write(rows: Sequence[Row], path: Path) -> None:
    """Without the answers."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, [key for key in rows[0] if key != "cluster"], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


def accuracy(found: Sequence[object], truth: Sequence[object]) -> tuple[float, float]:
    """Precision and recall, over pairs of rows."""
    right, merged, wanted = (
        sum(size * (size - 1) // 2 for size in Counter(labels).values())
        for labels in (zip(found, truth, strict=True), found, truth)
    )
    return right / merged if merged else 1, right / wanted if wanted else 1
