"""What discovery proposes, and enrolling from it."""

from collections import Counter

from fastapi import Response

from weirkeep.app import catalog_reading, discovery, enrolment
from weirkeep.app.apart import apart
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.paging import Page
from weirkeep.core.refs import Ref
from weirkeep.core.wording import counted
from weirkeep.discovery.report import TableProposal, TableSelectionItem
from weirkeep.monitoring.monitor import CHECKS, valid_checks
from weirkeep.web.console.admission import Editor, Viewer
from weirkeep.web.console.connections import connection_page
from weirkeep.web.console.visit import PageNumber, Visit, page_router, window

router = page_router()
_PER_PAGE = 200


@router.get("/connections/{name}/discover")
def proposals_page(visit: Viewer, name: str, q: str = "", role: str = "", page: PageNumber = 1) -> Response:
    report, every = discovery.stored_outline(*visit.caller, name)
    watched = catalog_reading.watched_names(visit.project, visit.project.connection(name))
    new = discovery.new_tables(*visit.caller, name)
    found = [each for each in every if role in ("", each.role) and (not q or q.casefold() in str(each.name).casefold())]
    found.sort(key=lambda each: (each.name not in new, each.name in watched, each.skip))
    shown, dropped = window(page, _PER_PAGE).of(found), watched - {each.name for each in every}
    return visit.render(
        "discovery.html",
        name=name,
        report=report,
        found=Page(discovery.stored_proposals(*visit.caller, name, [each.name for each in shown.items]), shown.total),
        window=window(page, _PER_PAGE),
        watched=watched,
        new=new,
        dropped=[Ref.table(name, table) for table in sorted(dropped)],
        remaining=sum(not each.skip and each.name not in watched for each in every),
        roles=Counter(each.role for each in every),
        all_checks=CHECKS,
        key_of=_key,
        table_ref=Ref.table,
        q=q,
        role=role,
    )


@router.post("/connections/{name}/discover")
def discover(visit: Editor, name: str) -> Response:
    visit.on_error(connection_page, visit, name)
    report = apart(discovery.discover, *visit.caller, name)
    return visit.done(f"/connections/{name}/discover", f"Found {counted(report.total_tables, 'table')}.")


@router.post("/connections/{name}/enroll")
def enroll(visit: Editor, name: str, q: str = "", role: str = "", page: PageNumber = 1) -> Response:
    visit.on_error(proposals_page, visit, name, q, role, page)
    if visit.text("do") == "all":
        done = enrolment.enroll(*visit.caller, name, None, {})
    elif visit.text("do") == "dismiss":
        new = discovery.new_tables(*visit.caller, name)
        dismissed = discovery.dismiss(*visit.caller, name, [str(p.name) for p in _ticked(visit, name) if p.name in new])
        return visit.done(
            f"/connections/{name}/discover", f"{counted(len(dismissed), 'table')} no longer shown as new."
        )
    else:
        done = enrolment.confirm(*visit.caller, name, [_selection(visit, each) for each in _ticked(visit, name)])
    return visit.done(f"/connections/{name}", " ".join([f"Enrolled {counted(done.added, 'table')}.", *done.warnings]))


def _key(proposal: TableProposal) -> str:
    """Browsers rewrite line breaks in what they send, and a name may hold one."""
    return str(Ref.table("", proposal.name)).removeprefix("table:/")


def _ticked(visit: Visit, name: str) -> list[TableProposal]:
    proposed = {_key(proposal): proposal for proposal in discovery.stored_report(*visit.caller, name).proposals}
    if not (ticked := visit.texts("table")):
        raise InvalidInputError("No table is ticked.", "Tick at least one.")
    if not proposed.keys() >= set(ticked):
        raise InvalidInputError("A ticked table has gone since this page was shown.", "Look over the list again.")
    return [proposed[key] for key in ticked]


def _selection(visit: Visit, proposal: TableProposal) -> TableSelectionItem:
    key = _key(proposal)
    try:
        checks = valid_checks(visit.texts(f"checks {key}"))
    except InvalidInputError as error:
        raise InvalidInputError(f"{proposal.name}: {error.cause}", error.fix, field=f"checks {key}") from None
    sla = visit.minutes(f"sla {key}", f"The SLA of {proposal.name}")
    return TableSelectionItem.model_validate(
        {
            "schema_name": proposal.schema_name,
            "table_name": proposal.table_name,
            "check_types": checks,
            "freshness_sla_minutes": sla,
        }
    )
