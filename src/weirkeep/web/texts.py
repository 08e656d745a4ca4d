"""Refuses the two kinds of character that databases cannot store, before any use case sees them."""

from collections.abc import Iterable
from typing import Any

from starlette.requests import HTTPConnection

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.validators import UNSTORABLE


def check_texts(fields: Iterable[tuple[str, Any]]) -> None:
    for name, value in fields:
        if _holds_any([name, value]):
            field = UNSTORABLE.sub("", name)[:60]
            raise InvalidInputError(f"'{field}' holds a NUL or half of a surrogate pair.", "Remove it.", field=field)


def check_address(request: HTTPConnection) -> None:
    check_texts([*request.path_params.items(), *request.query_params.multi_items()])


def _holds_any(waiting: list[Any]) -> bool:
    while waiting:
        match item := waiting.pop():
            case dict():
                waiting += [*item, *item.values()]
            case list():
                waiting += item
            case str() if UNSTORABLE.search(item):
                return True
    return False
