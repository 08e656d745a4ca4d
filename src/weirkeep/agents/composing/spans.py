"""Where each value stands in a YAML text, so that it can be changed without touching a character of the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import yaml

from weirkeep.files.shape import Place

_DASH = re.compile(r"(?:\s|#[^\n]*\n|&\S+\s)*+-")
_COLON = re.compile(r"\s*:")


class Entry(NamedTuple):
    key: str | int
    # Of its key or dash, and of what follows the colon or dash.
    start: int
    after: int
    value: "Span"


@dataclass
class Span:
    kind: Literal["mapping", "list", "scalar", "alias"]
    start: int
    end: int
    is_flow: bool = False
    # A scalar's quote, or the sign of its block.
    style: str = ""
    text: str = ""
    entries: list[Entry] = field(default_factory=list)

    @property
    def is_inline(self) -> bool:
        return self.start < self.end and self.style not in ("|", ">") and (self.is_flow or not self.entries)

    def entry(self, key: str | int) -> Entry | None:
        return next((each for each in self.entries if each.key == key), None)

    def at(self, place: Place) -> "Span | None":
        if not place:
            return self
        return found.value.at(place[1:]) if (found := self.entry(place[0])) else None

    def aliases(self, place: Place = ()) -> Iterator[tuple[Place, "Span"]]:
        if self.kind == "alias":
            yield place, self
        for each in self.entries:
            yield from each.value.aliases((*place, each.key))


def spans_of(text: str) -> Span | None:
    events = iter(yaml.parse(text, yaml.SafeLoader))
    first = next((each for each in events if isinstance(each, yaml.NodeEvent)), None)
    return _span(text, first, events) if first else None


def _span(text: str, event: yaml.Event, events: Iterator[yaml.Event]) -> Span:
    start, end = _ends(event)
    if isinstance(event, yaml.ScalarEvent):
        end = start + len(text[start:end].rstrip("\n "))
        return Span("scalar", start, end, style=event.style or "", text=event.value)
    if not isinstance(event, yaml.CollectionStartEvent):
        return Span("alias", start, end)
    span = Span(
        "mapping" if isinstance(event, yaml.MappingStartEvent) else "list", start, start, bool(event.flow_style)
    )
    while not isinstance(event := next(events), yaml.CollectionEndEvent):
        first = _span(text, event, events)
        if span.kind == "mapping":
            colon = _COLON.match(text, first.end)
            entry = Entry(
                first.text, first.start, colon.end() if colon else first.end, _span(text, next(events), events)
            )
        elif not span.is_flow and (dash := _DASH.match(text, span.end)):
            entry = Entry(len(span.entries), dash.end() - 1, dash.end(), first)
        else:
            entry = Entry(len(span.entries), first.start, first.start, first)
        span.entries.append(entry)
        span.end = entry.value.end
    span.end = _ends(event)[1] if span.is_flow else span.end
    return span


def _ends(event: yaml.Event) -> tuple[int, int]:
    assert event.start_mark
    assert event.end_mark
    return event.start_mark.index, event.end_mark.index


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def line_end(text: str, at: int) -> int:
    """Of a text that ends with a line break, and before that break."""
    return text.index("\n", at)


def lines_of(text: str, entry: Entry) -> tuple[int, int]:
    """An entry's whole lines. The comments right above an item of a list are about it."""
    start = line_start(text, entry.start)
    comment = re.compile(rf" {{{entry.start - start}}}#")
    while isinstance(entry.key, int) and start and comment.match(text, above := line_start(text, start - 1)):
        start = above
    return start, line_end(text, entry.value.end) + 1
