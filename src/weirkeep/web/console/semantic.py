"""Browsing the semantic layer: measures, rules, tables and joins."""

from typing import Annotated

from fastapi import Query, Response

from weirkeep.app.semantic import browsing, checking, describing, drafting, searching
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.wording import counted, listed
from weirkeep.web.console.admission import Editor, Viewer
from weirkeep.web.console.visit import PageNumber, Visit, page_router, window
from weirkeep.web.errors import Refusal

router = page_router()


@router.get("/semantic/measures")
def measures_page(visit: Viewer, q: str = "", page: PageNumber = 1) -> Response:
    found = window(page).of(browsing.list_measures(*visit.caller, q))
    return render(visit, "measures", found=found, window=window(page), q=q)


@router.get("/semantic/measure")
def measure_page(visit: Viewer, name: str) -> Response:
    visit.on_error(problems_page, visit)
    return render(visit, "measure", measure=describing.expand_measure(*visit.caller, name))


@router.get("/semantic/rules")
def rules_page(visit: Viewer, q: str = "", page: PageNumber = 1) -> Response:
    found = window(page).of(browsing.list_rules(*visit.caller, q))
    details = [describing.rule_details(*visit.caller, rule.name) for rule in found.items]
    return render(visit, "rules", found=found, rules=details, window=window(page), q=q)


@router.get("/semantic/tables")
def tables_page(
    visit: Viewer, q: str = "", page: PageNumber = 1, ends: Annotated[tuple[str, ...], Query(alias="join")] = ()
) -> Response:
    paths = None
    try:
        paths = searching.joins(*visit.caller, [end for end in ends if end]) if any(ends) else None
    except (InvalidInputError, NotFoundError) as error:
        visit.refusal = Refusal.of(error)
    found = window(page).of(browsing.list_tables(*visit.caller, q))
    return render(visit, "tables", found=found, window=window(page), q=q, ends=[*ends, "", ""][:2], paths=paths)


@router.get("/semantic/table")
def table_page(visit: Viewer, name: str) -> Response:
    return render(visit, "table", table=describing.table_details(*visit.caller, name))


@router.get("/semantic/problems")
def problems_page(visit: Viewer) -> Response:
    return render(visit, "problems", report=checking.entry_faults(*visit.caller), tested=False)


@router.post("/semantic/check")
def check(visit: Editor) -> Response:
    return render(visit, "problems", report=checking.check_entries(*visit.caller), tested=True)


@router.post("/connections/{name}/draft")
def draft(visit: Editor, name: str) -> Response:
    visit.on_error(problems_page, visit)
    done = drafting.draft(*visit.caller, name)
    said = f"Drafted {counted(done.tables, 'table')} and {counted(done.measures, 'measure')} in {listed(done.files)}."
    return visit.done("/semantic/tables", " ".join([said if done.files else "Every table has an entry.", *done.notes]))


def render(visit: Visit, page: str, /, **values: object) -> Response:
    entries, connections = checking.entry_faults(*visit.caller), visit.project.connections()
    return visit.render(f"semantic/{page}.html", entries=entries, connections=connections, **values)
