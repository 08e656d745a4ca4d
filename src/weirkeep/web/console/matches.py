"""Doubtful matches side by side, merges, and undoing them."""

from datetime import timedelta

from fastapi import Response

from weirkeep.app import inbox
from weirkeep.app.knowledge import browsing, merging
from weirkeep.app.knowledge.studies import find_entity
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.paging import Window
from weirkeep.knowledge.graph.records import Decision
from weirkeep.web.console.admission import Editor, Viewer
from weirkeep.web.console.entities import Space, entity_page
from weirkeep.web.console.rendering import url
from weirkeep.web.console.visit import PageNumber, page_router, window

router = page_router()
# One key undoes a decision for this long. Older ones are undone from the list.
_LATELY = timedelta(hours=1)
_SHOWN_OF_EACH = 10


@router.get("/graph/review")
def review_page(visit: Viewer, namespace: str = "", page: PageNumber = 1) -> Response:
    space = Space.of(visit, namespace)
    page = min(page, space.doubts) or 1
    found = merging.list_reviews(*visit.caller, window(page, 1), space.name)
    recent = merging.list_decisions(*visit.caller, Window(50), space.name).items
    own = (d for d in recent if d.actor == visit.actor.name and not d.undone_at and visit.now - d.at < _LATELY)
    return space.render("review", found=found, page=page, last=next(own, None))


@router.post("/graph/review/{given}")
def answer(visit: Editor, given: str) -> Response:
    namespace, page = visit.text("namespace"), visit.whole_number("page") or 1
    visit.on_error(review_page, visit, namespace, page)
    if visit.choice("answer", ("same", "different")) == "different":
        inbox.reject(*visit.caller, given)
    elif shown := visit.text("hash"):
        inbox.approve(*visit.caller, given, shown_hash=shown)
    else:
        raise InvalidInputError("The form does not say what was shown.", "Reload its page.", field="hash")
    return visit.done(url("/graph/review", namespace=namespace, page=page))


@router.get("/graph/entities/{given}/compare")
def compare_page(visit: Viewer, given: str, other: str = "") -> Response:
    visit.on_error(entity_page, visit, given)
    left = browsing.show_entity(*visit.caller, given, _SHOWN_OF_EACH)
    number, _ = find_entity(*visit.caller, other.strip(), left.namespace, besides=left.id)
    right = browsing.show_entity(*visit.caller, f"ent_{number}", _SHOWN_OF_EACH)
    return Space.of(visit, left.namespace).render("compare", left=left, right=right)


@router.post("/graph/entities/{given}/compare")
def decide(visit: Editor, given: str) -> Response:
    visit.on_error(compare_page, visit, given, other := visit.text("other"))
    same = visit.choice("answer", ("same", "different")) == "same"
    decision = (merging.merge_entities if same else merging.separate_entities)(*visit.caller, given, other)
    return visit.done(
        f"/graph/entities/{decision.left_id}", f"{'Merged' if same else 'Kept apart'}: {_pair(decision)}."
    )


@router.get("/graph/decisions")
def decisions_page(visit: Viewer, namespace: str = "", page: PageNumber = 1) -> Response:
    space, part = Space.of(visit, namespace), window(page)
    return space.render("decisions", found=merging.list_decisions(*visit.caller, part, space.name), window=part)


@router.post("/graph/decisions/{given}/undo")
def undo(visit: Editor, given: str) -> Response:
    decision = merging.undo_decision(*visit.caller, given, not_same=bool(visit.text("not_same")))
    back = {tab: url(f"/graph/{tab}", namespace=decision.namespace) for tab in ("review", "decisions")}
    what = "the merge of" if decision.kind == "merge" else "keeping apart"
    address = back.get(visit.text("back"), f"/graph/entities/{decision.left_id}")
    return visit.done(address, f"Undid {what} {_pair(decision)}.")


def _pair(decision: Decision) -> str:
    return f"{decision.left_name} and {decision.right_name}"
