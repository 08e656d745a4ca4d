"""A team's threads, and the posts in them."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import reduce
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field

from weirkeep.app.journal.spans import Span
from weirkeep.app.outputs.word_index import query_terms, terms_of
from weirkeep.app.project import Project
from weirkeep.app.teams.activity import log_activity
from weirkeep.app.teams.finding import Team, find_team, hold
from weirkeep.core import limits
from weirkeep.core.actors import Actor
from weirkeep.core.errors import InvalidInputError, NotFoundError, did_you_mean
from weirkeep.core.paging import Page, Window
from weirkeep.core.validators import UNSTORABLE
from weirkeep.core.wording import one_line
from weirkeep.store.database import Transaction
from weirkeep.store.statements import rows_within
from weirkeep.store.tables.agents import teams
from weirkeep.store.tables.teams import team_posts as posts
from weirkeep.store.tables.teams import team_threads as threads

_THREAD_ID = re.compile("thr_([0-9]{1,15})")
_SHOWN = [*(each for each in posts.c if each.name != "words"), threads.c.title, teams.c.name]
POSTS: Any = (
    sa.select(*_SHOWN)
    .join_from(posts, threads, posts.c.team_thread_id == threads.c.id)
    .join(teams, posts.c.team_id == teams.c.id)
)


class Post(BaseModel):
    id: str
    team: str
    thread_id: str
    thread: str
    author: str = Field(description="Who wrote it, or for whom an agent did.")
    agent: str | None = Field(description="The agent that wrote it, as OWNER:HANDLE.")
    at: datetime
    text: str = Field(description="Markdown, as it was written.")


class Thread(BaseModel):
    id: str
    team: str
    title: str
    posts: int
    last_post_at: datetime


@dataclass(frozen=True)
class PostSearch:
    words: str = ""
    # A user's name, or an agent's handle.
    author: str = ""
    span: Span = field(default_factory=Span)


def post_of(row: sa.Row[Any]) -> Post:
    where = {"team": row.name, "thread_id": f"thr_{row.team_thread_id}", "thread": row.title}
    return Post(id=f"post_{row.id}", **where, author=row.author, agent=row.mention, at=row.at, text=row.text)


def list_threads(project: Project, actor: Actor, team: str, window: Window) -> Page[Thread]:
    """That with the latest post first."""
    found = find_team(project, actor, team)
    with project.store.read() as transaction:
        rows, total = rows_within(transaction, _threads([found]), window)
    return Page([_thread(row, [found]) for row in rows], total)


def read_thread(project: Project, actor: Actor, team: str, thread: str, window: Window) -> tuple[Thread, Page[Post]]:
    """By its id or its title. The oldest post first."""
    found = find_team(project, actor, team)
    with project.store.read() as transaction:
        own = thread_named(transaction, [found], thread)
        return own, posts_in(transaction, own, window)


def search_posts(project: Project, actor: Actor, team: str, search: PostSearch, window: Window) -> Page[Post]:
    found = find_team(project, actor, team)
    with project.store.read() as transaction:
        return find_posts(transaction, [found], search, window)


def write_post(project: Project, actor: Actor, team: str, thread: str, text: str) -> Post:
    """A title that no thread has starts one."""
    found = find_team(project, actor, team)
    with project.store.write() as transaction:
        post = add_post(transaction, found, thread, text, {"author": actor.name, "at": project.clock()})
        log_activity(project, transaction, found.name, actor, "post.added", f"Posted in “{post.thread}”.")
    return post


def posts_in(transaction: Transaction, thread: Thread, window: Window) -> Page[Post]:
    query = POSTS.where(is_thread(thread.id)).order_by(posts.c.id)
    rows, total = rows_within(transaction, query, window)
    return Page([post_of(row) for row in rows], total)


def find_posts(transaction: Transaction, among: Sequence[Team], search: PostSearch, window: Window) -> Page[Post]:
    """Those with the most of the words first, and of those the newest."""
    query, span = POSTS.where(posts.c.team_id.in_([each.id for each in among])), search.span
    query = query.where(posts.c.at >= span.start) if span.start else query
    query = query.where(posts.c.at < span.end) if span.end else query
    if author := one_line(search.author, 200).lower().removeprefix("@"):
        by_agent = (posts.c.mention == author) | posts.c.mention.endswith(f":{author}", autoescape=True)
        query = query.where(by_agent | ((posts.c.author == author) & posts.c.agent.is_(None)))
    if search.words.strip():
        has = [posts.c.words.contains(f" {term} ", autoescape=True) for term in query_terms(search.words)]
        query = query.where(sa.or_(sa.false(), *has))
        if has:
            query = query.order_by(reduce(operator.add, (sa.case((each, 1), else_=0) for each in has)).desc())
    rows, total = rows_within(transaction, query.order_by(posts.c.id.desc()), window)
    return Page([post_of(row) for row in rows], total)


def is_thread(given: str) -> sa.ColumnElement[bool]:
    numbered = _THREAD_ID.fullmatch(title := one_line(given, limits.TITLE_CHARACTERS))
    return threads.c.id == int(numbered[1]) if numbered else threads.c.folded_title == title.casefold()


def thread_named(transaction: Transaction, among: Sequence[Team], given: str) -> Thread:
    found = transaction.execute(_threads(among).where(is_thread(given))).all()
    if len(found) > 1:
        raise InvalidInputError(f"Several teams have a thread “{found[0].title}”.", "Name the team.", field="team")
    if not found:
        fix = did_you_mean(given[:200], [row.title for row in transaction.execute(_threads(among).limit(500))])
        raise NotFoundError(f"There is no thread “{one_line(given, limits.TITLE_CHARACTERS)}”.", fix, field="thread")
    return _thread(found[0], among)


def checked_post(transaction: Transaction, team: Team, thread: str, text: str) -> tuple[str, str]:
    """The thread's title, and the text as it is stored."""
    title, text = (
        one_line(thread[: limits.TITLE_CHARACTERS * 10]),
        UNSTORABLE.sub("", text).replace("\r\n", "\n").strip(),
    )
    if not 0 < len(title) <= limits.TITLE_CHARACTERS:
        raise InvalidInputError(f"A thread has a title of up to {limits.TITLE_CHARACTERS} characters.", field="thread")
    if not 0 < len(text) <= limits.POST_CHARACTERS:
        cause = f"A post has from 1 to {limits.POST_CHARACTERS:,} characters, not {len(text):,}."
        raise InvalidInputError(cause, "Put a longer text in a document." if text else "", field="text")
    return thread_named(transaction, [team], title).title if _THREAD_ID.fullmatch(title) else title, text


def add_post(transaction: Transaction, team: Team, thread: str, text: str, columns: dict[str, Any]) -> Post:
    """If `columns` has a key that a post has, that post is given."""
    hold(transaction, team)
    if columns.get("key") and (row := transaction.execute(POSTS.where(posts.c.key == columns["key"])).first()):
        return post_of(row)
    title, text = checked_post(transaction, team, thread, text)
    own = {"team_id": team.id, "folded_title": title.casefold()}
    thread_id = transaction.scalar(sa.select(threads.c.id).filter_by(**own))
    thread_id = thread_id or transaction.scalar(threads.insert().values(**own, title=title).returning(threads.c.id))
    words = f" {' '.join(terms_of(f'{title} {text}'))} "
    adding = posts.insert().values(**columns, team_id=team.id, team_thread_id=thread_id, text=text, words=words)
    number = transaction.scalar(adding.returning(posts.c.id))
    return post_of(transaction.execute(POSTS.where(posts.c.id == number)).one())


def _threads(among: Sequence[Team]) -> sa.Select[Any]:
    figures = sa.func.count().label("posts"), sa.func.max(posts.c.at).label("last")
    query = sa.select(threads, *figures).join_from(threads, posts, posts.c.team_thread_id == threads.c.id)
    query = query.where(threads.c.team_id.in_([each.id for each in among]))
    return query.group_by(*threads.c).order_by(sa.func.max(posts.c.id).desc())


def _thread(row: sa.Row[Any], among: Sequence[Team]) -> Thread:
    team = next(each.name for each in among if each.id == row.team_id)
    return Thread(id=f"thr_{row.id}", team=team, title=row.title, posts=row.posts, last_post_at=row.last)
