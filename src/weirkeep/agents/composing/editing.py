"""Changes one place of an agent's YAML. All other characters stay, and so do comments, order and quoting.

Each change is read back. Where a splice would not give exactly what was meant, the part around it is written anew.
"""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import lru_cache
from typing import Any

import yaml
from pydantic import RootModel

from weirkeep.agents.composing import writing
from weirkeep.agents.composing.spans import Entry, Span, line_end, line_start, lines_of, spans_of
from weirkeep.agents.playbooks.written import requoted
from weirkeep.agents.profiles.profile import WrittenProfile
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.complaints import dotted
from weirkeep.files.document import refusal
from weirkeep.files.shape import Place
from weirkeep.files.yaml_file import parse_document
from weirkeep.files.yaml_syntax import without_stray_spaces

_Untyped = RootModel[Any]
_Splice = Callable[[str, Span, bool], str]


class _CannotSpliceError(Exception):
    pass


@lru_cache(maxsize=16)
def data_of(text: str) -> dict[str, Any]:
    """As the checker reads it, and not to be changed. Raises for a text that forms could not show."""
    if len(text) > limits.YAML_BYTES:
        raise InvalidInputError(f"The agent is longer than {limits.YAML_BYTES:,} characters.", "Shorten it.")
    document = parse_document(text, "The agent", WrittenProfile)
    if document.problems:
        raise refusal(document.problems)
    if not isinstance(document.data, dict):
        raise InvalidInputError("An agent is made of keys and values.", "Start with `handle: NAME`.")
    return {key: requoted(value) for key, value in document.data.items()}


def value_at(data: Any, place: Place) -> Any:
    """None where there is nothing."""
    for step in place:
        data = data[step] if _has(data, step) else None
    return data


def with_value(text: str, place: Place, value: Any) -> str:
    """Makes the parts around it if need be. The position after a list's last item adds one."""
    if len(place) > limits.YAML_DEPTH:
        raise InvalidInputError("That place is nested too deeply.")
    data = _read(text)
    while len(place) > 1 and not _takes(value_at(data, place[:-1]), place[-1]):
        if isinstance(place[-1], int) and place[-1]:
            raise InvalidInputError(f"The agent has no {dotted(place)}.", "Reload the page.")
        place, value = place[:-1], [value] if isinstance(place[-1], int) else {place[-1]: value}
    if not place or not _takes(value_at(data, place[:-1]), place[-1]):
        raise InvalidInputError("An agent is made of keys and values.", "Start with `handle: NAME`.")

    def change(around: Any) -> None:
        if isinstance(around, list) and place[-1] == len(around):
            around.append(value)
        else:
            around[place[-1]] = value

    return _changed(text, place[:-1], change, lambda text, root, literal: _set(text, root, place, value, literal))


def appended(text: str, place: Place, value: Any) -> str:
    """One value that stood for a list of one stays its first item."""
    if isinstance(items := value_at(_read(text), place), list):
        return with_value(text, (*place, len(items)), value)
    return with_value(text, place, [items, value] if items else [value])


def without(text: str, place: Place) -> str:
    if not place or not _has(value_at(_read(text), place[:-1]), place[-1]):
        return text
    return _changed(text, place[:-1], lambda around: around.pop(place[-1]), lambda t, root, _: _remove(t, root, place))


def moved(text: str, place: Place, by: int) -> str:
    """An item changes places with the one before it (-1) or after it (1)."""
    items, at = value_at(_read(text), place[:-1]), place[-1] if place else ""
    if not isinstance(at, int) or by not in (-1, 1) or not (_has(items, at) and _has(items, at + by)):
        return text
    first = min(at, at + by)

    def swap(around: list[Any]) -> None:
        around[first], around[first + 1] = around[first + 1], around[first]

    return _changed(text, place[:-1], swap, lambda text, root, _: _swap(text, root.at(place[:-1]), first))


def _has(data: Any, step: str | int) -> bool:
    if isinstance(step, int):
        return isinstance(data, list) and 0 <= step < len(data)
    return isinstance(data, dict) and step in data


def _takes(data: Any, step: str | int) -> bool:
    return isinstance(data, list) and 0 <= step <= len(data) if isinstance(step, int) else isinstance(data, dict)


@lru_cache(maxsize=16)
def _read(text: str) -> Any:
    return parse_document(text, "The agent", _Untyped).data


def _changed(text: str, around: Place, change: Callable[[Any], Any], splice: _Splice) -> str:
    meant = deepcopy(_read(text))
    change(value_at(meant, around))
    text = text if text.endswith("\n") or not text else f"{text}\n"
    for prepared, literal in ((str, True), (str, False), (without_stray_spaces, False), (_without_aliases, False)):
        with suppress(_CannotSpliceError, InvalidInputError, yaml.YAMLError):
            start = prepared(text)
            result = splice(start, spans_of(start) or Span("mapping", len(start), len(start)), literal)
            if _read(result) == meant:
                return result
    if around:
        return with_value(text, around, value_at(meant, around))
    return "".join(f"{writing.entry(key, each, 0, literal=False)}\n" for key, each in meant.items())


def _without_aliases(text: str) -> str:
    """A change to one of the places that share a value is not meant for the others."""
    root, data = spans_of(text), _read(text)
    for place, span in reversed([*root.aliases()] if root else []):
        around = place[: place.index("<<")] if "<<" in place else place
        text = text[: span.start] + writing.inline(value_at(data, around)) + text[span.end :]
    return text


def _set(text: str, root: Span, place: Place, value: Any, literal: bool) -> str:
    if (around := root.at(place[:-1])) is None or around.kind in ("alias", "scalar"):
        raise _CannotSpliceError
    key = place[-1]
    if entry := around.entry(key):
        return _replace(text, entry, value, literal, in_flow=around.is_flow)
    if not around.entries and len(place) > 1:
        return _set(text, root, place[:-1], [value] if isinstance(key, int) else {key: value}, literal)
    if around.is_flow:
        new = writing.inline(value) if isinstance(key, int) else writing.inline({key: value})[1:-1]
        at = around.entries[-1].value.end if around.entries else around.end - 1
        return text[:at] + ", " * bool(around.entries) + new + text[at:]
    column = _column(text, around.entries[0]) if around.entries else 0
    at = line_end(text, around.end) + 1 if around.entries else len(text)
    return f"{text[:at]}{' ' * column}{writing.entry(key, value, column, literal=literal)}\n{text[at:]}"


def _replace(text: str, entry: Entry, value: Any, literal: bool, *, in_flow: bool) -> str:
    old = entry.value
    stays_flow = old.is_flow and old.entries and isinstance(value, dict | list)
    if in_flow or (old.is_inline and (stays_flow or writing.is_one_line(value, literal=literal))):
        new = " " * (old.start == old.end) + writing.inline(value, old.style, in_flow=in_flow)
        return text[: old.start] + new + text[old.end :]
    new = writing.after_key(value, _column(text, entry), literal=literal, is_item=isinstance(entry.key, int))
    end, (first, *rest) = line_end(text, old.end), new.split("\n")
    # The comment beside it moves to the first line, where it cannot be taken for a block's text.
    beside = text[entry.after : line_end(text, entry.after)]
    comment = beside if beside.lstrip().startswith("#") else text[old.end : end]
    return text[: entry.after] + "\n".join([first + comment, *rest]) + text[end:]


def _remove(text: str, root: Span, place: Place) -> str:
    if (around := root.at(place[:-1])) is None or (entry := around.entry(place[-1])) is None:
        raise _CannotSpliceError
    entries, at = around.entries, around.entries.index(entry)
    if len(entries) == 1 and len(place) > 1:
        return _set(text, root, place[:-1], [] if around.kind == "list" else {}, False)
    if around.is_flow or text[line_start(text, entry.start) : entry.start].strip():
        start, end = entry.start, entry.value.end
        if at + 1 < len(entries):
            between = text[end : entries[at + 1].start]
            end += between.index("#") if "#" in between else len(between)
        elif at:
            start = entries[at - 1].value.end
    else:
        start, end = lines_of(text, entry)
    return text[:start] + text[end:]


def _swap(text: str, items: Span | None, first: int) -> str:
    if items is None or items.kind != "list":
        raise _CannotSpliceError
    (a, b), (c, d) = (
        (each.start, each.value.end) if items.is_flow else lines_of(text, each)
        for each in items.entries[first : first + 2]
    )
    return text[:a] + text[c:d] + text[b:c] + text[a:b] + text[d:]


def _column(text: str, entry: Entry) -> int:
    return entry.start - line_start(text, entry.start)
