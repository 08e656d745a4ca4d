"""Teams, with their members, folders, threads and activity, and the sharing of agents."""

from typing import Annotated

from fastapi import Path, Query
from pydantic import Field

from weirkeep.app.outputs.documents import Found
from weirkeep.app.outputs.shelves import OutputFile
from weirkeep.app.teams import activity, folders, members, sharing, threads
from weirkeep.app.teams.levels import Level
from weirkeep.web.api.agents import Handle
from weirkeep.web.api.callers import Editor, Viewer
from weirkeep.web.api.outputs import Upload
from weirkeep.web.api.routing import Body, Paging, api_router

router = api_router("Teams")
ThreadName = Annotated[str, Path(description="Its id, or a title without a slash.")]


class NewTeam(Body):
    name: str


class Membership(Body):
    lead: bool = Field(False, description="A lead adds and removes members, and may delete the team.")


class NewPost(Body):
    thread: str = Field(description="A thread's id or title. A title that none has starts one.")
    text: str = Field(description="Markdown.")


class Terms(Body):
    level: Level = "invoke"
    full_journal: bool = Field(False, description="Members also see the entries of each other's requests.")


@router.get("/teams")
def list_teams(caller: Viewer, paging: Paging) -> list[members.TeamSummary]:
    """The caller's, or for an administrator all."""
    return paging.of(members.list_teams(*caller), lambda each: each)


@router.post("/teams", status_code=201)
def create_team(caller: Editor, team: NewTeam) -> members.TeamSummary:
    """The caller leads it."""
    return members.create_team(*caller, team.name)


@router.get("/teams/{team}")
def show_team(caller: Viewer, team: str) -> members.TeamView:
    """With the agents that are shared with it."""
    return members.show_team(*caller, team)


@router.delete("/teams/{team}")
def delete_team(caller: Editor, team: str) -> members.TeamSummary:
    """With its threads and activity. Its documents and graph are left to administrators."""
    return members.delete_team(*caller, team)


@router.put("/teams/{team}/members/{user}")
def add_member(caller: Editor, team: str, user: str, membership: Membership | None = None) -> members.TeamSummary:
    return members.add_member(*caller, team, user, lead=bool(membership and membership.lead))


@router.delete("/teams/{team}/members/{user}")
def remove_member(caller: Editor, team: str, user: str) -> members.TeamSummary:
    return members.remove_member(*caller, team, user)


@router.post("/teams/{team}/leave")
def leave_team(caller: Viewer, team: str) -> members.TeamSummary:
    """The caller's agents are then no longer shared with it."""
    return members.remove_member(*caller, team, caller.actor.name)


@router.get("/teams/{team}/files")
def list_team_files(caller: Viewer, paging: Paging, team: str, q: str = "", folder: str = "") -> list[Found]:
    """The newest first, or the best for the words in `q`. `/documents/{id}` reads, downloads and removes one."""
    return paging.of(folders.team_files(*caller, team, paging.window, q, folder), lambda each: each)


@router.post("/teams/{team}/files", status_code=201)
def upload_team_file(caller: Viewer, team: str, file: Upload) -> OutputFile:
    return folders.upload(*caller, team, file.name, file.content(), file.folder)


@router.get("/teams/{team}/threads")
def list_threads(caller: Viewer, paging: Paging, team: str) -> list[threads.Thread]:
    """That with the latest post first."""
    return paging.of(threads.list_threads(*caller, team, paging.window), lambda each: each)


@router.get("/teams/{team}/threads/{thread}")
def read_thread(caller: Viewer, paging: Paging, team: str, thread: ThreadName) -> list[threads.Post]:
    """The oldest post first."""
    return paging.of(threads.read_thread(*caller, team, thread, paging.window)[1], lambda each: each)


@router.get("/teams/{team}/posts")
def search_posts(
    caller: Viewer,
    paging: Paging,
    team: str,
    q: str = "",
    author: Annotated[str, Query(description="A user's name, or an agent's handle.")] = "",
) -> list[threads.Post]:
    """Those with the most of the words in `q` first, and of those the newest."""
    return paging.of(threads.search_posts(*caller, team, threads.PostSearch(q, author), paging.window), lambda e: e)


@router.post("/teams/{team}/posts", status_code=201)
def write_post(caller: Viewer, team: str, post: NewPost) -> threads.Post:
    return threads.write_post(*caller, team, post.thread, post.text)


@router.get("/teams/{team}/activity")
def list_activity(caller: Viewer, paging: Paging, team: str) -> list[activity.Happening]:
    """The newest first."""
    return paging.of(activity.list_activity(*caller, team, paging.window), lambda each: each)


@router.get("/agents/{handle}/shares")
def list_shares(caller: Viewer, handle: Handle) -> list[sharing.Share]:
    return sharing.shares_of(*caller, handle)


@router.put("/agents/{handle}/shares/{team}")
def share_agent(caller: Editor, handle: Handle, team: str, terms: Terms | None = None) -> list[sharing.Share]:
    """Only its owner shares it, and only with their own teams. Repeating it changes the level."""
    terms = terms or Terms()
    return sharing.share_agent(*caller, handle, team, terms.level, full_journal=terms.full_journal)


@router.delete("/agents/{handle}/shares/{team}")
def unshare_agent(caller: Editor, handle: Handle, team: str) -> list[sharing.Share]:
    """Its members' paused executions are cancelled."""
    return sharing.unshare_agent(*caller, handle, team)
