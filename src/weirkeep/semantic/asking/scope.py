"""What the rows behind some measures can be grouped and filtered by."""

from collections import Counter
from collections.abc import Iterable, Sequence

from weirkeep.core.wording import listed
from weirkeep.semantic.asking.lexicon import Term
from weirkeep.semantic.compiler.elements import elements_of
from weirkeep.semantic.drafting.keys import KeyedTable
from weirkeep.semantic.layer import Layer
from weirkeep.semantic.measures import tables_of


class UnclearError(Exception):
    """The question cannot be answered as it stands. The message is what to ask in return."""


class Scope:
    def __init__(self, layer: Layer, measures: Iterable[str]) -> None:
        self.layer = layer
        self.own = sorted({table for name in measures if name in layer.measures for table in tables_of(layer, name)})
        self.hops: dict[str, int] = {}
        self._reached_by: Counter[str] = Counter()
        for table in self.own:
            paths = reversed(elements_of(layer).paths(table))
            nearest = {path[-1].end if path else table: len(path) for path in paths}
            self._reached_by.update(nearest.keys())
            self.hops |= {name: max(hops, self.hops.get(name, 0)) for name, hops in nearest.items()}

    def choose(self, said: str, terms: Sequence[Term], *, nearest: bool = True) -> Term:
        """Among those that all the measures reach. One that they do not reach is left for the compiler to refuse."""
        ranks = {
            term: (-self._reached_by[term.table], self.hops.get(term.table, 0) if nearest else 0) for term in terms
        }
        best = [term for term, rank in ranks.items() if rank == min(ranks.values())]
        if len(best) > 1:
            names = [f"{term.role or term.table}.{term.name}" if term.kind != "table" else term.name for term in best]
            raise UnclearError(f"'{said}' could mean {listed(names)}. Which is it?")
        return best[0]

    def group_bys(self, term: Term) -> list[str]:
        """A table is told by its key, since two rows may share a name, and by its name, which people can read."""
        if term.kind != "table":
            return [term.name if term.kind == "entity" else spelt(term)]
        table = self.layer.tables[term.table]
        if not (key := table.entry.primary_key or table.structure.primary_key):
            if entity := next((each.name for each in table.entry.entities if each.type == "primary"), None):
                return [entity]
            raise UnclearError(f"{term.table} has no primary key. Which of its columns should it be grouped by?")
        keyed = KeyedTable(table.structure)
        # A person's title is not their name.
        labels = (["name"], ["".join(keyed.noun) + "name"], ["fullname"], ["firstname", "lastname"], ["title"])
        found = next((each for each in labels if keyed.by_spelling.keys() >= set(each)), [])
        label = [keyed.by_spelling[each].name for each in found]
        return [f"{term.role or term.table}__{column}" for column in dict.fromkeys([*key, *label])]


def spelt(term: Term) -> str:
    return f"{term.role or term.table}__{term.name}"
