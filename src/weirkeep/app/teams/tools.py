"""What the team actions do."""

import re
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from weirkeep.agents.outputs.formats import plain_text
from weirkeep.app.actions import teaming as shapes
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.journaling import agent_of
from weirkeep.app.chat.people import zone_of
from weirkeep.app.journal.spans import span_named
from weirkeep.app.outputs.documents import Found, locate_file
from weirkeep.app.outputs.searching import find_files
from weirkeep.app.outputs.shelves import read_bytes
from weirkeep.app.teams import threads
from weirkeep.app.teams.finding import Team
from weirkeep.app.teams.reach import FILES, POSTS, log_use, signature, teams_in_reach
from weirkeep.app.teams.summaries import model_summary, plain_summary, speaker
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.paging import Window
from weirkeep.core.wording import counted, listed, one_line
from weirkeep.store.tables.outputs import output_files
from weirkeep.store.tables.teams import team_posts

_MOST_SUMMARISED = 500


def search_team_files(step: StepContext, asked: shapes.FileSearch) -> shapes.TeamHits:
    found: list[tuple[Team, Found]] = []
    for team in teams_in_reach(step, FILES, asked.team):
        window, within = Window(asked.max_results), [(team.owner, asked.folder)]
        page = find_files(step.project, step.actor, window, asked.query, None, team.owner, within=within)
        log_use(step, team, "files.searched", f"searched the files, and found {page.total:,}")
        found += [(team, each) for each in page.items]
    found.sort(key=lambda pair: (pair[1].score or 0, pair[1].updated_at), reverse=True)
    hits = [
        shapes.TeamHit(
            document_id=each.id,
            team=team.name,
            title=each.title,
            path=each.path,
            score=each.score or 0,
            excerpt=each.excerpt or "",
            updated_at=each.updated_at.isoformat(timespec="seconds"),
        )
        for team, each in found[: asked.max_results]
    ]
    return shapes.TeamHits(documents=hits, count=len(hits))


def read_team_file(step: StepContext, asked: shapes.FileChoice) -> shapes.TeamFile:
    teams, files = {team.owner: team for team in teams_in_reach(step, FILES, asked.team)}, output_files.c
    numbered = re.fullmatch("doc_([0-9]{1,15})", given := one_line(asked.document, 2000).lstrip("/"))
    query = sa.select(files.id).where(files.owner.in_(teams), files.stamp.is_not(None))
    with step.project.store.read() as transaction:
        found = transaction.scalars(
            query.where(files.id == int(numbered[1]) if numbered else files.path == given)
        ).all()
    if not found:
        raise NotFoundError(f"The team's folders have no '{given[:100]}'.", "search_team_files finds documents.")
    if found[1:]:
        raise InvalidInputError(f"Several teams have '{given[:100]}'.", "Name the team.", field="team")
    file, path = locate_file(step.project, step.actor, f"doc_{found[0]}")
    if file.format == "xlsx":
        raise InvalidInputError(f"{file.name} is a workbook, and has no text.", "Add it to the folder as CSV.")
    text, team, most = plain_text(read_bytes(path), file.format), teams[file.owner], asked.max_characters
    log_use(step, team, "file.read", f"read {file.path}")
    about = {"document_id": file.id, "team": team.name, "title": file.title, "path": file.path}
    return shapes.TeamFile(**about, text=text[:most], truncated=len(text) > most)


def search_team_posts(step: StepContext, asked: shapes.PostQuery) -> shapes.FoundPosts:
    project, teams = step.project, teams_in_reach(step, POSTS, asked.team)
    now = project.clock().astimezone(zone_of(project, agent_of(step, "search_team_posts").invoker, step.timezone))
    search = threads.PostSearch(asked.query, asked.author, span_named(asked.period, now))
    with project.store.read() as transaction:
        found = threads.find_posts(transaction, teams, search, Window(asked.max_results))
    for team in teams:
        count = sum(each.team == team.name for each in found.items)
        log_use(step, team, "posts.searched", f"searched the posts, and read {count:,}")
    results = _records(step, found.items)
    return shapes.FoundPosts(results=results, count=len(results), has_more=found.total > len(results))


def write_team_post(step: StepContext, asked: shapes.Posting) -> shapes.Posted:
    acting, teams = agent_of(step, "write_team_post"), teams_in_reach(step, POSTS, asked.team)
    if teams[1:]:
        fix = f"Name the team: {listed([each.name for each in teams], 10)}."
        raise InvalidInputError(f"@{acting.agent.handle} may post in several teams.", fix, field="team")
    (team,) = teams
    if step.dry_run:
        with step.project.store.read() as transaction:
            title, text = threads.checked_post(transaction, team, asked.thread, asked.text)
        step.note(f"Would post in “{title}” of the team {team.name}: {one_line(text, 200)}")
        return shapes.Posted(post_id=None, team=team.name, thread=title)
    step.checkpoint()
    by = {"author": acting.invoker.name, "agent": acting.agent.id, "mention": signature(step)}
    with step.project.store.write() as transaction:
        columns = {**by, "key": step.key or None, "at": step.project.clock()}
        post = threads.add_post(transaction, team, asked.thread, asked.text, columns)
    log_use(step, team, "post.added", f"posted in “{post.thread}”")
    return shapes.Posted(post_id=post.id, team=post.team, thread=post.thread)


def summarize_team_thread(step: StepContext, asked: shapes.Summarising) -> shapes.Summary:
    teams = teams_in_reach(step, POSTS, asked.team)
    with step.project.store.read() as transaction:
        thread = threads.thread_named(transaction, teams, asked.thread)
        latest = Window(_MOST_SUMMARISED, max(0, thread.posts - _MOST_SUMMARISED))
        posts = threads.posts_in(transaction, thread, latest).items
    team = next(each for each in teams if each.name == thread.team)
    log_use(step, team, "thread.summarised", f"summarised {counted(len(posts), 'post')} of “{thread.title}”")
    if asked.use_model and step.project.settings.model.name:
        summary = model_summary(step, thread, posts)
    else:
        summary = plain_summary(thread, posts, step.timezone)
    people = list(dict.fromkeys(map(speaker, posts)))
    return shapes.Summary(summary=summary, team=team.name, thread=thread.title, posts=thread.posts, participants=people)


def detect_new_team_posts(step: StepContext, asked: shapes.PostWatch) -> shapes.NewPosts:
    found = unseen_posts(step, asked, asked.max_results + 1)
    rows = found[: asked.max_results]
    step.next_watermark = {**(step.watermark or {}), **{str(row.team_id): row.id for row in rows}}
    for team in dict.fromkeys(Team(row.team_id, row.name) for row in rows):
        log_use(step, team, "posts.read", f"read {counted(sum(row.team_id == team.id for row in rows), 'new post')}")
    results = _records(step, [threads.post_of(row) for row in rows])
    last = results[-1].at if results else None
    return shapes.NewPosts(results=results, count=len(results), has_more=len(found) > len(rows), watermark=last)


def unseen_posts(step: StepContext, asked: shapes.PostWatch, most: int) -> Sequence[sa.Row[Any]]:
    """The watermark is each team's last number, and no time, which two posts may share."""
    posts, seen, own = team_posts.c, step.watermark or {}, agent_of(step, "detect_new_team_posts").agent.id
    teams = teams_in_reach(step, POSTS, asked.team)
    query = threads.POSTS.where(
        sa.or_(*((posts.team_id == team.id) & (posts.id > seen.get(str(team.id), 0)) for team in teams)),
        posts.agent.is_(None) if asked.people_only else posts.agent.is_distinct_from(own),
        threads.is_thread(asked.thread) if asked.thread else sa.true(),
    )
    with step.project.store.read() as transaction:
        return list(transaction.execute(query.order_by(posts.id).limit(most)))


def _records(step: StepContext, posts: Sequence[threads.Post]) -> list[shapes.FoundPost]:
    times = (each.at.astimezone(step.timezone).isoformat(timespec="seconds") for each in posts)
    return [shapes.FoundPost(**vars(each) | {"at": at}) for each, at in zip(posts, times, strict=True)]
