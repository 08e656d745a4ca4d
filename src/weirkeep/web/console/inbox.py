"""Proposals, and the overrides that approved ones have become."""

from collections.abc import Sequence

from fastapi import Response

from weirkeep.app import evidence, inbox
from weirkeep.app.playbooks.gates import KIND as GATE
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.numbering import number_in
from weirkeep.knowledge.graph.doubts import MERGE_ENTITIES
from weirkeep.runtime.findings import StoredFinding
from weirkeep.runtime.proposals import Proposal, Stage
from weirkeep.web.console.admission import Editor, Viewer
from weirkeep.web.console.differences import lines_of_proposal
from weirkeep.web.console.visit import PageNumber, Visit, page_router, window

router = page_router()
_PER_PAGE = 20


@router.get("/inbox")
def inbox_page(visit: Viewer, show: str = "", page: PageNumber = 1) -> Response:
    part = window(page, _PER_PAGE)
    if show == "overrides":
        overrides = part.of(inbox.list_overrides(*visit.caller, refresh=False))
        return visit.render("overrides.html", found=overrides, window=part, show=show)
    every = inbox.list_proposals(*visit.caller, decided_too=show == "decided")
    decided = [each for each in every[::-1] if each.status is not Stage.PROPOSED]
    # There can be hundreds of doubtful matches, and nothing is held up by them.
    found = part.of(decided if show == "decided" else sorted(every, key=lambda each: each.kind == MERGE_ENTITIES))
    cited = _cited(visit, found.items)
    return visit.render("inbox.html", found=found, window=part, show=show, cited=cited, lines_of=lines_of_proposal)


@router.get("/inbox/{given}")
def proposal_page(visit: Viewer, given: str) -> Response:
    proposal = inbox.show_proposal(*visit.caller, given)
    timeline = inbox.audit_trail(*visit.caller, window(1), proposal.ref).items[::-1]
    cited = _cited(visit, [proposal])
    return visit.render("proposal.html", proposal=proposal, timeline=timeline, cited=cited, lines_of=lines_of_proposal)


@router.post("/inbox/{given}/decide")
def decide(visit: Editor, given: str, follow: str = "") -> Response:
    """`follow` is the execution on whose page a gate was decided."""
    visit.on_error(proposal_page, visit, given)
    onward = f"/executions/exec_{number_in(follow, 'exec')}" if follow else "/inbox"
    is_gate = inbox.show_proposal(*visit.caller, given).kind == GATE
    if visit.choice("decision", ("approve", "reject")) == "reject":
        decided = inbox.reject(*visit.caller, given, visit.text("reason"), follow_up=not is_gate)
    elif shown := visit.text("hash"):
        minutes = visit.minutes("minutes", "The time")
        decided = inbox.approve(*visit.caller, given, shown_hash=shown, minutes=minutes, follow_up=not is_gate)
    else:
        raise InvalidInputError("The form does not say what was shown.", "Reload its page.", field="hash")
    if is_gate:
        visit.runner.start(visit.project, decided.target.path[0])
        return visit.done(onward, "" if follow else f"{decided.id}: {decided.outcome}")
    went_well = decided.status in (Stage.VERIFIED, Stage.REJECTED)
    said = f"{decided.id} is {decided.status.replace('_', ' ')}. {decided.outcome or ''}"
    return visit.done("/inbox" if went_well else f"/inbox/{decided.id}", said)


@router.post("/overrides/{given}/revert")
def revert(visit: Editor, given: str) -> Response:
    visit.on_error(inbox_page, visit, "overrides")
    return visit.done("/inbox?show=overrides", f"Reverted: {inbox.revert(*visit.caller, given).proposal.summary}")


def _cited(visit: Visit, proposals: Sequence[Proposal]) -> dict[str, StoredFinding]:
    found = evidence.findings_among(*visit.caller, [cited for proposal in proposals for cited in proposal.evidence])
    return {stored.evidence_id: stored for stored in found}
