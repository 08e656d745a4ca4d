"""What people do with proposals and overrides, and the record of it all."""

from weirkeep.app.owners import inbox_owners
from weirkeep.app.project import Project
from weirkeep.app.response.pipeline import update_incidents
from weirkeep.app.response.recovering import recover, recovery_of
from weirkeep.app.response.scopes import existing_scope, scope_of
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import NotFoundError, about_field
from weirkeep.core.numbering import number_in
from weirkeep.core.paging import Page, Window
from weirkeep.core.refs import WHOLE_PROJECT, Ref, RefKind
from weirkeep.runtime.assessments import Assessment, search_assessments
from weirkeep.runtime.audit import Entry, search_log
from weirkeep.runtime.overrides import Override, get_override, load_overrides
from weirkeep.runtime.policy import decide
from weirkeep.runtime.proposals import Proposal, Stage, get_proposal, load_proposals


def list_proposals(project: Project, actor: Actor, *, decided_too: bool = False) -> list[Proposal]:
    require(actor, Access.VIEWER, "see proposals")
    with project.store.read() as transaction:
        found = load_proposals(transaction, stages=tuple(Stage) if decided_too else [Stage.PROPOSED])
    return [p for p in found if (decided_too or p.expires_at > project.clock()) and _is_shown(project, actor, p)]


def show_proposal(project: Project, actor: Actor, given: str) -> Proposal:
    require(actor, Access.VIEWER, "see proposals")
    with project.store.read() as transaction:
        proposal = get_proposal(transaction, given)
    if not _is_shown(project, actor, proposal):
        raise NotFoundError(f"There is no proposal {given} for {actor.name}.", "The inbox lists those that there are.")
    return proposal


def _is_shown(project: Project, actor: Actor, proposal: Proposal) -> bool:
    owners = inbox_owners(project, actor) if proposal.owner else None
    return owners is None or proposal.owner in owners


def approve(
    project: Project,
    actor: Actor,
    given: str,
    *,
    shown_hash: str | None = None,
    minutes: int | None = None,
    follow_up: bool = True,
) -> Proposal:
    """Then applies and verifies it. If that is cut short, the next scan or Dagster carries on.

    Without `follow_up`, a gate's execution is left queued, for the caller to carry on.
    """
    require(actor, Access.EDITOR, "approve a proposal")
    proposal = show_proposal(project, actor, given)
    scope = existing_scope(project, proposal.scope)
    with project.store.write() as transaction:
        proposal, now = get_proposal(transaction, given), project.clock()
        decide(transaction, proposal, actor.name, now, approve=True, shown_hash=shown_hash, override_minutes=minutes)
        if scope:
            scope.check_approval(transaction, actor, proposal)
            scope.after_approval(transaction, get_proposal(transaction, given))
    if scope and follow_up:
        scope.after_decision(actor, proposal)
    recover(project, actor, proposal.scope)
    update_incidents(project, actor, proposal.scope)
    with project.store.read() as transaction:
        return get_proposal(transaction, given)


def reject(project: Project, actor: Actor, given: str, reason: str = "", *, follow_up: bool = True) -> Proposal:
    require(actor, Access.EDITOR, "reject a proposal")
    proposal = show_proposal(project, actor, given)
    scope = existing_scope(project, proposal.scope)
    with project.store.write() as transaction:
        decide(transaction, proposal, actor.name, project.clock(), approve=False, remark=reason[:2000])
        if scope:
            scope.after_rejection(transaction, proposal)
    if scope and follow_up:
        scope.after_decision(actor, proposal)
    with project.store.read() as transaction:
        return get_proposal(transaction, given)


def list_overrides(project: Project, actor: Actor, *, ended_too: bool = False, refresh: bool = True) -> list[Override]:
    """`refresh` first ends those that have expired or that a person has overruled, and may wait for a scan to end."""
    require(actor, Access.VIEWER, "see overrides")
    with project.store.read() as transaction:
        scopes = {override.proposal.scope for override in load_overrides(transaction)} if refresh else set()
    for ref in sorted(scopes):
        if scope := existing_scope(project, ref):
            with recovery_of(scope) as recovery:
                recovery.end_lapsed()
    with project.store.read() as transaction:
        return load_overrides(transaction, ended_too=ended_too)


def revert(project: Project, actor: Actor, given: str) -> Override:
    require(actor, Access.EDITOR, "revert an override")
    with project.store.read() as transaction:
        scope = get_override(transaction, given).proposal.scope
    with recovery_of(scope_of(project, scope)) as recovery:
        with project.store.read() as transaction:
            override = get_override(transaction, given)
        recovery.revert(override, actor.name)
    update_incidents(project, actor, scope)
    with project.store.read() as transaction:
        return get_override(transaction, given)


def list_assessments(project: Project, actor: Actor, window: Window, about: str | None = None) -> Page[Assessment]:
    """The newest first. `about` is an incident's id, or "estate"."""
    require(actor, Access.VIEWER, "see assessments")
    with project.store.read() as transaction:
        return search_assessments(transaction, window, WHOLE_PROJECT if about == "estate" else _subject(about))


def audit_trail(
    project: Project,
    actor: Actor,
    window: Window,
    about: str | Ref | None = None,
    *,
    action: str = "",
    by: str = "",
    text: str = "",
) -> Page[Entry]:
    """The newest first. As text, `about` is the id of an incident or a proposal."""
    require(actor, Access.VIEWER, "read the audit log")
    with project.store.read() as transaction:
        return search_log(transaction, window, about if isinstance(about, Ref) else _subject(about), action, by, text)


def _subject(given: str | None) -> Ref | None:
    if not given:
        return None
    kind, prefix = (RefKind.PROPOSAL, "prop") if given.lower().startswith("prop") else (RefKind.INCIDENT, "inc")
    with about_field("about"):
        return Ref(kind, (f"{prefix}_{number_in(given, prefix)}",))
