"""What all routes share: strict requests, paging and documented errors."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.dependencies.models import Dependant
from pydantic import BaseModel, ConfigDict

from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.paging import Page, Window
from weirkeep.files.json_file import TOO_DEEP, within_depth
from weirkeep.web.errors import ErrorJson
from weirkeep.web.gate import API
from weirkeep.web.texts import check_address, check_texts

Item = TypeVar("Item")
Shown = TypeVar("Shown")
_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorJson, "description": "The request was refused. `fields` names what is at fault."},
    502: {"model": ErrorJson, "description": "A connector's source failed."},
    503: {"model": ErrorJson, "description": "A warehouse, or Weirkeep's state, did not answer."},
}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


@dataclass
class _Paging:
    response: Response
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000
    offset: Annotated[int, Query(ge=0, le=2**31)] = 0

    @property
    def window(self) -> Window:
        return Window(self.limit, self.offset)

    def of(self, found: Page[Item] | Sequence[Item], show: Callable[[Item], Shown]) -> list[Shown]:
        page = found if isinstance(found, Page) else self.window.of(found)
        self.response.headers["X-Total-Count"] = str(page.total)
        return [show(item) for item in page.items]


Paging = Annotated[_Paging, Depends()]


def api_router(tag: str) -> APIRouter:
    return APIRouter(prefix=API, tags=[tag], responses=_ERRORS, dependencies=[Depends(_check_request)])


async def _check_request(request: Request) -> None:
    check_address(request)
    with suppress(ValueError):
        try:
            body = within_depth(await request.json())
        except RecursionError:
            raise InvalidInputError(f"The body {TOO_DEEP}.", "Flatten it.", field="body") from None
        check_texts(body.items() if isinstance(body, dict) else ())
    # A misspelt filter would otherwise give the whole list, as if it were the answer.
    known = list(_query_names(request.scope["route"].dependant))
    for name in request.query_params:
        if name not in known:
            fix = did_you_mean(name, known, f"It takes {', '.join(known) or 'none'}.")
            raise InvalidInputError(f"This route has no parameter '{name[:60]}'.", fix, field=name[:60])


def _query_names(dependant: Dependant) -> Iterator[str]:
    for parameter in dependant.query_params:
        # A model stands for its fields.
        yield from getattr(parameter.field_info.annotation, "model_fields", [parameter.alias])
    for other in dependant.dependencies:
        yield from _query_names(other)
