"""Putting questions to the semantic layer: in words, with the query builder, or as SQL to be checked."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import BaseModel, ValidationError

from weirkeep.app.semantic import asking, browsing, querying, validating
from weirkeep.app.semantic.querying import QueryAnswer, QueryRequest
from weirkeep.core.errors import WeirkeepError, about_field
from weirkeep.core.typed import split_at_commas
from weirkeep.web.console.admission import Viewer
from weirkeep.web.console.answer_charts import answer_charts
from weirkeep.web.console.rendering import url
from weirkeep.web.console.semantic import render
from weirkeep.web.console.visit import Typed, Visit, page_router
from weirkeep.web.downloads import csv_download
from weirkeep.web.errors import Refusal

router = page_router()
_GROUP_BYS = 3


class Built(BaseModel):
    """The builder's fields, as typed. They are in the address, so that a query can be shared."""

    metrics: list[str] = []
    group_by: list[str] = []
    where: str = ""
    start_time: str = ""
    end_time: str = ""
    order: str = ""
    limit: str = ""
    do: str = ""

    def request(self) -> QueryRequest:
        given = {name: value for name, value in self.model_dump(exclude={"do"}).items() if value}
        lists = {"group_by": [name for name in self.group_by if name], "order": list(split_at_commas([self.order]))}
        return QueryRequest.model_validate(given | lists)


@router.get("/semantic")
def ask_page(visit: Viewer) -> Response:
    return render(visit, "ask", answer=None, examples=browsing.list_measures(*visit.caller)[:3])


@router.post("/semantic/ask")
def ask(visit: Viewer) -> Response:
    visit.on_error(ask_page, visit)
    answer = asking.ask(*visit.caller, visit.text("question"), visit.texts("conversation"))
    address = _address_of(answer.request) if answer.request else None
    return render(visit, "ask", answer=answer, charts=_charts(answer.result), in_builder=address)


@router.get("/semantic/query")
def query_page(visit: Viewer, built: Annotated[Built, Query()]) -> Response:
    answer, choices = None, list[str]()
    try:
        choices = _group_bys(visit, built.metrics)
        if built.do and (built.metrics or any(built.group_by)):
            answer = querying.query(*visit.caller, built.request(), explain=built.do == "explain")
        if answer and built.do == "csv":
            return csv_download(answer)
    except ValidationError as error:
        visit.refusal = Refusal.of_validation([{**each, "loc": ("query", each["loc"][0])} for each in error.errors()])
    except WeirkeepError as error:
        visit.refusal = Refusal.of(error)
    chosen = [name for name in built.group_by if name]
    return render(
        visit,
        "query",
        built=built,
        typed=Typed(faults={f["field"]: f["message"] for f in visit.refusal.faults} if visit.refusal else {}),
        measures=browsing.list_measures(*visit.caller),
        choices=list(dict.fromkeys([*choices, *chosen])),
        group_bys=chosen + [""] * max(_GROUP_BYS - len(chosen), 0),
        answer=answer,
        charts=_charts(answer),
    )


@router.get("/semantic/validate")
def validate_page(visit: Viewer) -> Response:
    return render(visit, "validate", validation=None)


@router.post("/semantic/validate")
def validate(visit: Viewer) -> Response:
    visit.on_error(validate_page, visit)
    with about_field("sql"):
        found = validating.validate(*visit.caller, visit.text("sql"), visit.text("connection") or None)
    return render(visit, "validate", validation=found)


def _group_bys(visit: Visit, metrics: list[str]) -> list[str]:
    found = querying.group_bys(*visit.caller, metrics)
    return [name for each in found for name in [f"{each.name}__{grain}" for grain in each.grains] or [each.name]]


def _charts(answer: QueryAnswer | None) -> object:
    return answer_charts(answer) if answer else []


def _address_of(request: QueryRequest) -> str:
    joined = {"where": " AND ".join(f"({each})" for each in request.where), "order": ",".join(request.order)}
    return url("/semantic/query", **request.model_dump() | joined, do="run")
