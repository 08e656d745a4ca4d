"""What has gone wrong so far, and which entries are lost by it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from weirkeep.core.errors import did_you_mean
from weirkeep.core.refs import Ref
from weirkeep.files.document import Origin, Problem
from weirkeep.semantic.entries.base import Entry
from weirkeep.semantic.layer import Source
from weirkeep.semantic.loading.files import SECTIONS, Reading, Written

E = TypeVar("E", bound=Entry)
# Each suggestion takes a pass over every name.
_MOST_SUGGESTIONS = 100


class Loss(NamedTuple):
    reason: str
    # The table that lacks what the entry needs of it, where that is the cause.
    changed: Ref | None = None


class Ledger:
    def __init__(self, sources: Mapping[str, Source], readings: list[Reading]) -> None:
        self.sources = sources
        self.problems = [problem for reading in readings for problem in reading.problems]
        self.unread = [part for reading in readings for part in reading.unread]
        self.written = [each for reading in readings for each in reading.written]
        self.lost: dict[str, dict[str, Loss]] = {section: {} for section in SECTIONS}
        self._hidden = {name: part.origin for part in self.unread for name in part.names}
        self._suggestions = 0
        for reading in readings:
            self._set_aside(reading)
        self._refuse_duplicates()

    def entries(self, section: str, kind: type[E]) -> Iterator[tuple[Written, E, Source]]:
        """Those that are not lost yet."""
        for each in self.written:
            if isinstance(each.entry, kind) and each.entry.name not in self.lost[section] and each.connection:
                yield each, each.entry, self.sources[each.connection]

    def note(self, origin: Origin, cause: str, fix: str = "") -> str:
        """Gives the reason for whatever is lost by it. That is repeated for each measure, so a long fix stays out."""
        self.problems.append(Problem(origin, cause, fix))
        return str(Problem(origin, cause, fix if fix.startswith("Did you mean") else ""))

    def lose(self, written: Written, reason: str, changed: Ref | None = None) -> None:
        if written.name:
            self.lost[written.section].setdefault(written.name, Loss(reason, changed))

    def loss_of(self, section: str, name: str) -> Loss | None:
        """For a name that is not among the sound entries. None if nothing suggests that it was ever written."""
        if name not in self.lost[section] and name in self._hidden:
            return Loss(f"{self._hidden[name]} cannot be read.")
        return self.lost[section].get(name)

    def suggestion(self, given: str, known: Iterable[str], otherwise: str) -> str:
        self._suggestions += 1
        return did_you_mean(given, known, otherwise) if self._suggestions <= _MOST_SUGGESTIONS else otherwise

    def _set_aside(self, reading: Reading) -> None:
        problems = sorted(reading.problems)
        for each in reading.written:
            if each.connection is not None and each.connection not in self.sources:
                fix = self.suggestion(each.connection, self.sources, "Add it with `weirkeep connect NAME URL`.")
                origin, cause = each.origins["connection",], f"There is no connection named '{each.connection}'."
                reason = self.note(origin, cause, fix)
                for other in reading.written:
                    self.lose(other, reason)
                return
            if not each.entry:
                own = bisect_left(problems, each.origin(), key=lambda problem: problem.origin)
                self.lose(each, str(problems[own] if own < len(problems) else reading.problems[0]))

    def _refuse_duplicates(self) -> None:
        """Either could be the one that is meant, so neither is used."""
        namesakes = defaultdict(list)
        for each in self.written:
            namesakes[each.section, each.name].append(each)
        for (section, name), (first, *others) in namesakes.items():
            for other in others if name else ():
                cause = f"The {section.removesuffix('s')} {name} is already defined in {first.origin()}."
                self.lose(other, self.note(other.origin("name"), cause, "Remove or rename one of them."))
