"""Teams, with their threads, folders, members and activity, and the panel that shares an agent."""

from typing import Annotated, Any, cast

from fastapi import Depends, Response

from weirkeep.app import users
from weirkeep.app.agents.directory import Visible, find_agent
from weirkeep.app.teams import activity, folders, members, sharing, threads
from weirkeep.app.teams.levels import LABELS, Level
from weirkeep.core.actors import Access
from weirkeep.core.paging import Window
from weirkeep.web.console.admission import Admits, Editor, Viewer
from weirkeep.web.console.rendering import templates, url
from weirkeep.web.console.visit import PER_PAGE, PageNumber, Visit, page_router, window

router = page_router()
Uploader = Annotated[Visit, Depends(Admits(Access.VIEWER, files=1))]


def _sharing_of(visit: Visit, agent: Visible) -> dict[str, Any]:
    shares = sharing.shares_of(*visit.caller, agent.agent.id)
    others = [t for t in sharing.teams_on_offer(*visit.caller, agent) if t not in {each.team for each in shares}]
    return {"shares": shares, "others": others, "may": sharing.may_share(agent)}


templates.globals |= {"sharing_of": _sharing_of, "LEVELS": LABELS}


@router.get("/teams")
def teams_page(visit: Viewer) -> Response:
    return visit.render("teams/list.html", teams=members.list_teams(*visit.caller))


@router.post("/teams")
def create(visit: Editor) -> Response:
    visit.on_error(teams_page, visit)
    name = members.create_team(*visit.caller, visit.text("name")).name
    return visit.done(f"/teams/{name}/members", f"Made {name}. Now add its members.")


@router.get("/teams/{team}")
def threads_page(visit: Viewer, team: str, q: str = "", page: PageNumber = 1) -> Response:
    caller, shown = visit.caller, window(page)
    found = (
        threads.search_posts(*caller, team, threads.PostSearch(q), shown)
        if (q := q.strip())
        else threads.list_threads(*caller, team, shown)
    )
    return visit.render("teams/threads.html", team=members.team_summary(*caller, team), found=found, window=shown, q=q)


@router.get("/teams/{team}/threads/{thread}")
def thread_page(visit: Viewer, team: str, thread: str, page: PageNumber = 1) -> Response:
    own, found = threads.read_thread(*visit.caller, team, thread, window(page))
    return visit.render("teams/thread.html", thread=own, found=found, window=window(page))


@router.post("/teams/{team}/post")
def start_thread(visit: Viewer, team: str) -> Response:
    visit.on_error(threads_page, visit, team)
    return _post(visit, team, visit.text("thread"))


@router.post("/teams/{team}/threads/{thread}/post")
def reply(visit: Viewer, team: str, thread: str) -> Response:
    visit.on_error(thread_page, visit, team, thread)
    return _post(visit, team, thread)


def _post(visit: Visit, team: str, thread: str) -> Response:
    post = threads.write_post(*visit.caller, team, thread, visit.text("text"))
    last_page = -(-threads.read_thread(*visit.caller, team, post.thread_id, Window(1))[0].posts // PER_PAGE)
    address = url(f"/teams/{post.team}/threads/{post.thread_id}", page=last_page > 1 and last_page)
    return visit.done(f"{address}#{post.id}")


@router.get("/teams/{team}/files")
def files_page(visit: Viewer, team: str, q: str = "", folder: str = "", page: PageNumber = 1) -> Response:
    return visit.render(
        "teams/files.html",
        team=members.team_summary(*visit.caller, team),
        found=folders.team_files(*visit.caller, team, window(page), q, folder),
        folders=folders.team_folders(*visit.caller, team),
        window=window(page),
        chosen={"q": q, "folder": folder},
    )


@router.post("/teams/{team}/files")
def upload(visit: Uploader, team: str) -> Response:
    visit.on_error(files_page, visit, team)
    name = members.team_summary(*visit.caller, team).name
    file = folders.upload(*visit.caller, name, *visit.sent_file("file"), visit.text("folder"))
    return visit.done(f"/teams/{name}/files", f"Added {file.path}.")


@router.get("/teams/{team}/members")
def members_page(visit: Viewer, team: str) -> Response:
    found = members.show_team(*visit.caller, team)
    others = sorted({*users.user_names(*visit.caller)} - {each.name for each in found.members})
    return visit.render("teams/members.html", team=found, others=others)


@router.post("/teams/{team}/members")
def add_member(visit: Editor, team: str) -> Response:
    visit.on_error(members_page, visit, team)
    name = members.add_member(*visit.caller, team, user := visit.text("user"), lead=bool(visit.text("lead"))).name
    return visit.done(f"/teams/{name}/members", f"{user} is {'a lead' if visit.text('lead') else 'a member'}.")


@router.post("/teams/{team}/members/remove")
def remove_member(visit: Editor, team: str) -> Response:
    name = members.remove_member(*visit.caller, team, user := visit.text("user")).name
    return visit.done(f"/teams/{name}/members", f"Removed {user}.")


@router.post("/teams/{team}/leave")
def leave(visit: Viewer, team: str) -> Response:
    return visit.done("/teams", f"You have left {members.remove_member(*visit.caller, team, visit.actor.name).name}.")


@router.post("/teams/{team}/delete")
def delete(visit: Editor, team: str) -> Response:
    return visit.done("/teams", f"Deleted {members.delete_team(*visit.caller, team).name}.")


@router.get("/teams/{team}/activity")
def activity_page(visit: Viewer, team: str, page: PageNumber = 1) -> Response:
    found, own = activity.list_activity(*visit.caller, team, window(page)), members.team_summary(*visit.caller, team)
    return visit.render("teams/activity.html", team=own, found=found, window=window(page))


@router.post("/agents/{agent_id}/share")
def share(visit: Editor, agent_id: str) -> Response:
    own, team = find_agent(*visit.caller, agent_id, to_use=False).agent.id, visit.text("team")
    level = cast(Level, visit.choice("level", list(LABELS)))
    sharing.share_agent(*visit.caller, own, team, level, full_journal=bool(visit.text("full_journal")))
    return visit.done(f"/agents/{own}", f"Shared with {team}: {LABELS[level].lower()}.")


@router.post("/agents/{agent_id}/unshare")
def unshare(visit: Editor, agent_id: str) -> Response:
    own = find_agent(*visit.caller, agent_id, to_use=False).agent.id
    sharing.unshare_agent(*visit.caller, own, team := visit.text("team"))
    return visit.done(f"/agents/{own}", f"It is no longer shared with {team}.")
