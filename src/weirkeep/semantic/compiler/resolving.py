"""Finds what a name such as `orders__locations__city` or `metric_time__week` means, seen from one table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.wording import listed
from weirkeep.semantic import layer
from weirkeep.semantic.compiler.elements import Element, Elements, Path
from weirkeep.semantic.compiler.periods import GRAINS, PARTS, finer
from weirkeep.warehouse.structure import TEMPORAL, Family

METRIC_TIME = layer.METRIC_TIME
_MOST_PATHS_OFFERED = 60
_SEE_FAULTS = "`weirkeep semantic check` says how."
_MAY_HOLD_TIMES = {*TEMPORAL, Family.TEXT, Family.UNTYPED}

_Found = tuple[Path, Element]


@dataclass(frozen=True)
class Dimension:
    """At most one of `grain`, `part` and `custom` is set."""

    path: Path
    element: Element
    # It is the time of the measure, and so moves with offsets and windows.
    own_time: bool = False
    grain: str | None = None
    part: str | None = None
    custom: str | None = None

    @property
    def is_time(self) -> bool:
        return self.own_time or self.element.kind == "time" or self.needs is not None

    @property
    def needs(self) -> str | None:
        """The grain from which it can be worked out."""
        return PARTS[self.part] if self.part else "day" if self.custom else self.grain


@dataclass(frozen=True)
class Viewpoint:
    """The rows of `table`, dated by `time`. `subject` is what an error calls them."""

    elements: Elements
    table: str
    time: Element | None
    subject: str
    notes: list[str]
    # False where names are only tried, since finding why one fails takes a search of every join.
    explains: bool = True

    def dimension(self, name: str) -> Dimension:
        name = name.strip()
        stem, _, ending = name.rpartition("__")
        if (change := self._ending(ending.casefold())) and stem and not self._exact(name):
            return self._checked(name, replace(self._plain(stem), **change))  # type: ignore[arg-type]
        return self._plain(name)

    def offered(self) -> Iterator[tuple[str, Dimension]]:
        """The nearest dimensions first, each under the name that spells out its joins."""
        if self.time:
            yield METRIC_TIME, Dimension((), self.time, own_time=True)
        for path in self.elements.paths(self.table)[:_MOST_PATHS_OFFERED]:
            for element in dict.fromkeys(self.elements.of(self._end(path)).values()):
                if not (path and element.kind == "entity" and element.name == self.elements.labels(path[-1])[0]):
                    yield self._spelled((path, element)), Dimension(path, element)

    def _ending(self, ending: str) -> dict[str, str] | None:
        if ending in GRAINS:
            return {"grain": ending}
        if ending.startswith("extract_") and ending.removeprefix("extract_") in PARTS:
            return {"part": ending.removeprefix("extract_")}
        connection = self.elements.layer.tables[self.table].connection
        return {"custom": ending} if (connection, ending) in self.elements.calendars else None

    def _checked(self, name: str, dimension: Dimension) -> Dimension:
        element = dimension.element
        if element.kind in ("entity", "filter") or (element.column and element.column.family not in _MAY_HOLD_TIMES):
            raise InvalidInputError(
                f"'{name}' needs a time, which {element.table}.{element.name} is not.",
                "Leave out the grain, or list the column with 'sql' that makes a time of it.",
            )
        if element.grain and dimension.needs and finer(dimension.needs, element.grain):
            raise InvalidInputError(
                f"'{name}' is too fine for {self.subject}: {element.name} is only known to the {element.grain}.",
                f"Use {element.grain} or a coarser grain.",
            )
        return dimension

    def _plain(self, name: str) -> Dimension:
        if name.casefold() == METRIC_TIME:
            return Dimension((), self.own_time(), own_time=True)
        found = self._exact(name) or self._abridged(name)
        if not found and "." in name:
            return self.dimension(name.replace(".", "__"))
        if not found:
            raise self._unknown(name) if self.explains else InvalidInputError(f"There is no '{name}'.")
        (path, element), *others = found
        if rivals := [each for each in others if _rank(each) == _rank(found[0])]:
            spellings = list(dict.fromkeys(self._spelled(each, in_full=True) for each in (found[0], *rivals)))
            fix = f"Write one of {listed(spellings)}." if spellings[1:] else "Give each of those joins a 'name'."
            raise InvalidInputError(f"'{name}' can be reached from {self.subject} in several ways.", fix)
        for at, link in enumerate(path):
            if broken := self._left_out(link.start, element.name, *(each.end for each in path[at:])):
                self.notes.append(
                    f"'{name}' was taken as {self._spelled(found[0], in_full=True)}, but may mean {link.start}'s own "
                    f"{broken}, which is broken. {_SEE_FAULTS}"
                )
        return Dimension(path, element, own_time=not path and element == self.time)

    def _left_out(self, table: str, *names: str) -> str | None:
        return next((name for name in names if name.casefold() in self.elements.layer.tables[table].left_out), None)

    def own_time(self) -> Element:
        if self.time is None and self._left_out(self.table, METRIC_TIME):
            raise InvalidInputError(f"The 'time' of {self.table}, which dates {self.subject}, is broken.", _SEE_FAULTS)
        if self.time is None:
            raise InvalidInputError(
                f"{self.subject} has no time, so it cannot be grouped or filtered by one.",
                f"Give the table {self.table} a 'time' or a 'time_from', or leave the time out.",
            )
        return self.time

    def _exact(self, name: str) -> list[_Found]:
        return sorted(dict.fromkeys(self._walk((), name, safe=True)), key=_rank)

    def _abridged(self, name: str) -> list[_Found]:
        """With the first joins left out. The nearest counts, and the answer says so if there are others."""
        ways = (each for path in self.elements.paths(self.table)[1:] for each in self._walk(path, name, safe=True))
        found = sorted(dict.fromkeys(ways), key=_rank)
        if found[1:] and found[0][1].kind != "entity":
            chosen, *others = (self._spelled(each, in_full=True) for each in found)
            self.notes.append(f"'{name}' was taken as {chosen}. It could also mean {listed(others, 3)}.")
        return found

    def _walk(self, path: Path, name: str, *, safe: bool) -> Iterator[_Found]:
        table, folded = self._end(path), name.casefold()
        own = (f"{label}__" for label in self.elements.own_labels(table))
        for rest in dict.fromkeys(
            [name, *(name[len(start) :] for start in own if folded.startswith(start.casefold()))]
        ):
            if element := self.elements.find(table, rest):
                yield path, element
            for link in self.elements.onward(self.table, path, safe=safe) if "__" in rest else ():
                for label in dict.fromkeys(self.elements.labels(link)):
                    if rest.casefold().startswith(f"{label.casefold()}__"):
                        yield from self._walk((*path, link), rest[len(label) + 2 :], safe=safe)

    def _end(self, path: Path) -> str:
        return path[-1].end if path else self.table

    def _spelled(self, found: _Found, *, in_full: bool = False) -> str:
        """`in_full` names tables where an entity would not tell them apart."""
        path, element = found
        if not path and element.kind != "entity":
            return f"{self.elements.own_labels(self.table)[0]}__{element.name}"
        labels = (link.end if in_full and link.entity else self.elements.labels(link)[0] for link in path)
        return "__".join([*labels, element.name])

    def _unknown(self, name: str) -> InvalidInputError:
        if name in self.elements.layer.measures:
            fix = f"To filter by it, write {{{{ Metric('{name}', group_by=['ENTITY']) }}}}."
            return InvalidInputError(f"{name} is a measure, not a dimension.", fix)
        for table in dict.fromkeys(map(self._end, self.elements.paths(self.table))):
            if broken := self._left_out(table, name, *name.split("__")):
                return InvalidInputError(f"'{name}' rests on {broken}, which is broken in {table}.", _SEE_FAULTS)
        for start in self.elements.paths(self.table, safe=False):
            for path, _ in self._walk(start, name, safe=False):
                link = next(link for link in path if link.fans_out)
                return InvalidInputError(
                    f"{self.subject} cannot be grouped or filtered by '{name}': a row of {link.start} meets many "
                    f"rows of {link.end}, and would be counted once for each.",
                    f"Use a measure of {link.end}, or a dimension that both tables reach.",
                )
        known = [spelled for spelled, _ in self.offered()]
        short = [spelled.rpartition("__")[2] for spelled in known]
        times = [f"{METRIC_TIME}__{grain}" for grain in GRAINS if self.time]
        fix = did_you_mean(name, [*known, *short, *times], f"It has {listed(known, 8)}.")
        return InvalidInputError(f"{self.subject} has no dimension '{name[:100]}'.", fix)


def _rank(found: _Found) -> tuple[int, bool]:
    return len(found[0]), not found[1].listed
