"""The agents that someone has, and each one's versions."""

from fastapi import Response

from weirkeep.agents.profiles.stored import BUILT_IN
from weirkeep.app.agents import editing, listing
from weirkeep.app.agents.directory import Visible, find_agent, visible_agents
from weirkeep.core.owners import PROJECT
from weirkeep.web.console.admission import Editor, Viewer
from weirkeep.web.console.composer_draft import text_sent
from weirkeep.web.console.differences import lines_between
from weirkeep.web.console.visit import page_router
from weirkeep.web.downloads import download

router = page_router()
_GROUPS = ("My agents", "My teams' agents", "The project's agents", "Built in", "Other people's", "Archived")


@router.get("/agents")
def agents_page(visit: Viewer, q: str = "") -> Response:
    groups: dict[str, list[Visible]] = {title: [] for title in _GROUPS}
    for each in visible_agents(*visit.caller):
        profile = each.agent.profile
        if q.casefold().strip() in f"@{each.mention} {profile.name} {profile.description}".casefold():
            groups[_group(each)].append(each)
    readable = [e.agent.id for found in groups.values() for e in found if listing.may_read_text(*visit.caller, e)]
    return visit.render("agents/list.html", groups=groups, readable=readable, q=q)


@router.post("/agents/import")
def import_agent(visit: Editor) -> Response:
    visit.on_error(agents_page, visit)
    found = editing.import_agent(*visit.caller, text_sent(visit, "yaml"), replace=bool(visit.text("replace")))
    return visit.done(_page(found), f"@{found.mention} is imported. Credentials are never part of a file.")


@router.get("/agents/{given}")
def agent_page(visit: Viewer, given: str, version: int | None = None) -> Response:
    found = find_agent(*visit.caller, given, to_use=False)
    is_open = listing.may_read_text(*visit.caller, found)
    then = editing.export_agent(*visit.caller, given, version).yaml if version else None
    return visit.render(
        "agents/one.html",
        agent=found,
        view=listing.view_of(*visit.caller, found),
        is_open=is_open,
        revisions=editing.list_revisions(*visit.caller, given) if is_open else [],
        version=version,
        changes=lines_between(found.agent.text, then) if then else [],
    )


@router.get("/agents/{given}/export")
def export(visit: Viewer, given: str, version: int | None = None) -> Response:
    found = editing.export_agent(*visit.caller, given, version)
    # A handle has only letters, digits and hyphens.
    return download(found.yaml.encode(), f"{found.handle}.yaml", "application/yaml")


@router.post("/agents/{given}/duplicate")
def duplicate(visit: Editor, given: str) -> Response:
    visit.on_error(agent_page, visit, given)
    found = editing.duplicate_agent(*visit.caller, given)
    return visit.done(f"{_page(found)}/edit", f"@{found.mention} is your own copy.")


@router.post("/agents/{given}/archive")
def archive(visit: Editor, given: str) -> Response:
    visit.on_error(agent_page, visit, given)
    is_back = bool(visit.text("back"))
    found = editing.set_archived(*visit.caller, given, not is_back)
    return visit.done(_page(found), "It is back in use." if is_back else "It is archived, and runs for nobody.")


@router.post("/agents/{given}/restore")
def restore(visit: Editor, given: str) -> Response:
    visit.on_error(agent_page, visit, given)
    version = visit.whole_number("version") or 0
    found = editing.restore_revision(*visit.caller, given, version)
    return visit.done(_page(found), f"Version {version} is restored, as version {found.agent.revision}.")


def _page(found: Visible) -> str:
    return f"/agents/{found.agent.id}"


def _group(found: Visible) -> str:
    mine, teams, project, built_in, others, archived = _GROUPS
    if not found.agent.profile.is_active:
        return archived
    if found.is_own or found.teams:
        return mine if found.is_own else teams
    return {BUILT_IN: built_in, PROJECT: project}.get(found.agent.owner, others)
