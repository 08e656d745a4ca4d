"""A step's output as JSON, given up as soon as it is too large.

Records may share a long text, so a value that is small in memory can stand for any amount. The encoder in C cannot
be stopped, and the one in Python is several times slower. So the first is given pieces that are known to be small.
"""

import gc
import json
from collections.abc import Callable, Iterator
from operator import length_hint
from typing import Any

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import file_size

# In characters and items. Either takes at most some 25 bytes as JSON.
_PIECE = 1_000_000
_ITEMS_AT_A_TIME = 1000
_DEEPEST = 1000
_Encode = Callable[[Any], str]


def encode_output(output: Any, *, allow_nan: bool = False) -> str:
    """Raises as `json.dumps` does, but `RecursionError` for a value that holds itself."""
    encode = json.JSONEncoder(separators=(",", ":"), allow_nan=allow_nan, check_circular=False).encode
    pieces, size = list[str](), 0
    for piece in _pieces(output, encode):
        if (size := size + len(piece)) > limits.STEP_OUTPUT_BYTES:
            # The traceback would keep them.
            pieces.clear()
            cause = f"Its output is larger than the {file_size(limits.STEP_OUTPUT_BYTES)} that can be stored."
            raise InvalidInputError(cause, "Select fewer fields, or repeat the step over parts.")
        pieces.append(piece)
    return "".join(pieces)


def _pieces(value: Any, encode: _Encode) -> Iterator[str]:
    if not isinstance(value, str | dict | list | tuple) or _is_small(value):
        yield encode(value)
    elif isinstance(value, str):
        yield '"'
        yield from (encode(value[at : at + _PIECE])[1:-1] for at in range(0, len(value), _PIECE))
        yield '"'
    else:
        is_object = isinstance(value, dict)
        yield "{" if is_object else "["
        yield from _items(list(value.items()) if isinstance(value, dict) else value, is_object, encode)
        yield "}" if is_object else "]"


def _items(items: list[Any] | tuple[Any, ...], are_pairs: bool, encode: _Encode) -> Iterator[str]:
    """Without brackets. What is too much for a piece is halved, down to one item."""
    step = min(_ITEMS_AT_A_TIME, (len(items) + 1) // 2)
    for at in range(0, len(items), step):
        some = dict(items[at : at + step]) if are_pairs else items[at : at + step]
        yield "," if at else ""
        if _is_small(some):
            yield encode(some)[1:-1]
        elif len(some) > 1:
            yield from _items(items[at : at + step], are_pairs, encode)
        elif are_pairs:
            yield encode({items[at][0]: 0})[1:-2]
            yield from _pieces(items[at][1], encode)
        else:
            yield from _pieces(items[at], encode)


def _is_small(value: Any) -> bool:
    """A level at a time, without a loop in Python."""
    level, size = [value], 0
    for _ in range(_DEEPEST):
        if (size := size + sum(map(length_hint, level))) > _PIECE:
            return False
        if not (below := gc.get_referents(*level)):
            return True
        # It is quicker to divide so many than to find out.
        if len(below) > 50 * _ITEMS_AT_A_TIME:
            return False
        # Keys that are text are not among the referents.
        keys = set().union(*(objects := list(filter(dict.__instancecheck__, level))))
        size += max(map(length_hint, keys), default=0) * sum(map(len, objects))
        if size > _PIECE:
            return False
        level = below
    raise RecursionError
