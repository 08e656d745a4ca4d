"""Divides data into parts of its own shape, each small enough for one request. Nothing is left out."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Of an object that is divided, this share of each part may go to small fields that are repeated in all.
_SHARED = 1 / 3
_LEAST_ROOM = 100


@dataclass(frozen=True)
class Image:
    name: str
    path: Path
    media_type: str
    # The characters that it counts as.
    weight: int


def written(value: Any) -> str:
    """As the model is shown it. Images follow the text, each under its name."""
    text = _json(value, lambda each: "attached below" if isinstance(each, Image) else str(each))
    return text.encode(errors="replace").decode()


def size_of(value: Any) -> int:
    return len(_json(value, lambda each: " " * each.weight if isinstance(each, Image) else str(each)))


def _json(value: Any, default: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=default)


def images_in(value: Any) -> Iterator[Image]:
    if isinstance(value, Image):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from images_in(inner)


def parts_of(value: Any, room: int) -> list[Any]:
    room = max(room, _LEAST_ROOM)
    if size_of(value) <= room:
        return [value]
    if isinstance(value, str):
        return list(_passages(value, room))
    if isinstance(value, list):
        return packed((piece for item in value for piece in parts_of(item, room - 2)), room)
    return _divided(value, room) if isinstance(value, dict) else [value]


def packed(items: Iterable[Any], room: int) -> list[list[Any]]:
    """In order, as many to a list as fit, and at least one."""
    lists: list[list[Any]] = []
    used = 0
    for item in items:
        size = size_of(item) + 1
        if not lists or used + size > room:
            lists.append([])
            used = 1
        lists[-1].append(item)
        used += size
    return lists


def _passages(text: str, room: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        length = room - 2
        while (size := size_of(text[start : start + length])) > room:
            length = max(1, min(length - 1, length * room // size))
        end = start + length
        if end < len(text):
            breaks = (text.rfind(mark, start + length // 2, end) for mark in ("\n", " "))
            end = next((at + 1 for at in breaks if at >= 0), end)
        yield text[start:end]
        start = end


def _divided(whole: dict[str, Any], room: int) -> list[dict[str, Any]]:
    """A record's name or an input's subject goes along with each piece, which would mean little without it."""
    sizes = {name: size_of({name: value}) for name, value in whole.items()}
    shared, left = {}, room
    for name in sorted(whole, key=sizes.__getitem__):
        if left - sizes[name] >= room * (1 - _SHARED) and not any(images_in(whole[name])):
            shared[name], left = whole[name], left - sizes[name]
    parts: list[dict[str, Any]] = []
    used = 0
    for name in (name for name in whole if name not in shared):
        for piece in parts_of(whole[name], left - size_of({name: 0})):
            size = size_of({name: piece})
            if not parts or name in parts[-1] or used + size > left:
                parts.append(dict(shared))
                used = 0
            parts[-1][name] = piece
            used += size
    return parts
