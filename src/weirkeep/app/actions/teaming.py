"""The actions on the files and posts of the teams with which an agent is shared."""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, Field

from weirkeep.agents.values import Arguments
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.saving import Hit
from weirkeep.core.errors import WeirkeepError
from weirkeep.runtime.tools import Effect, Tool

ThreadName = Annotated[
    str, Field(validation_alias=AliasChoices("thread", "thread_id"), description="The thread's title or id")
]


class InTeam(Arguments):
    team: str | None = Field(None, description="One team; by default, those that it was granted")


class FileSearch(InTeam):
    query: str = Field("", description="What to look for; the newest files if empty")
    folder: str = Field("", description="Only this folder")
    max_results: int = Field(10, ge=1, le=100, description="How many documents at most")


class TeamHit(Hit):
    team: str


class TeamHits(BaseModel):
    documents: list[TeamHit]
    count: int


class FileChoice(InTeam):
    document: str = Field(
        validation_alias=AliasChoices("document", "document_id", "path"), description="Its document_id or its path"
    )
    max_characters: int = Field(50_000, ge=1, le=2_000_000, description="How much of its text at most")


class TeamFile(BaseModel):
    document_id: str
    team: str
    title: str
    path: str
    text: str
    truncated: bool


class PostQuery(InTeam):
    query: str = Field("", validation_alias=AliasChoices("query", "keyword"), description="Words to look for")
    author: str = Field("", description="A user's name, or an agent's handle")
    period: str = Field("", description="Such as today, last week, or 2026-03-01 to 2026-03-15")
    max_results: int = Field(20, ge=1, le=1000, description="How many posts at most")


class FoundPost(BaseModel):
    id: str
    team: str
    thread_id: str
    thread: str
    author: str
    agent: str | None = Field(description="The agent that wrote it, if one did")
    at: str
    text: str


class FoundPosts(BaseModel):
    results: list[FoundPost]
    count: int
    has_more: bool


class Posting(InTeam):
    thread: ThreadName
    text: str = Field(validation_alias=AliasChoices("text", "message"), description="The post, in Markdown")


class Posted(BaseModel):
    post_id: str | None = Field(description="Null in a dry run")
    team: str
    thread: str


class Summarising(InTeam):
    thread: ThreadName
    use_model: bool = Field(True, description="If off, or with no model, the summary is made of its own sentences")


class Summary(BaseModel):
    summary: str = Field(description="In Markdown")
    team: str
    thread: str
    posts: int
    participants: list[str]


class PostWatch(InTeam):
    thread: str | None = Field(None, description="Only this thread, by its title or id")
    people_only: bool = Field(False, description="Leave out the posts of other agents too")
    max_results: int = Field(200, ge=1, le=10_000, description="How many in one poll; the rest come in the next")


class NewPosts(FoundPosts):
    watermark: str | None = Field(description="The time of the last post that it gives")


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    find = "Search the documents in a team's shared folders."
    read = "Read the text of a document in a team's shared folders."
    search = "Search the posts of a team's threads by words, author or period."
    write = "Post in a team's thread. A title that no thread has starts one."
    sum_up = "Summarise a thread of a team."
    detect = "Give a team's posts that are new since the last poll that succeeded, but for the agent's own."

    def lazily(name: str) -> Callable[[Any], Any]:
        def run(asked: Any) -> Any:
            from weirkeep.app.teams import tools

            return getattr(tools, name)(step, asked)

        return run

    return [
        Tool(name, description, effect, takes, returns, lazily(name))
        for name, description, effect, takes, returns in (
            ("search_team_files", find, Effect.READ, FileSearch, TeamHits),
            ("read_team_file", read, Effect.READ, FileChoice, TeamFile),
            ("search_team_posts", search, Effect.READ, PostQuery, FoundPosts),
            ("write_team_post", write, Effect.APPLY, Posting, Posted),
            ("summarize_team_thread", sum_up, Effect.READ, Summarising, Summary),
            ("detect_new_team_posts", detect, Effect.READ, PostWatch, NewPosts),
        )
    ]


def has_news(step: StepContext, action: str, arguments: PostWatch) -> bool | None:
    """None if it fails: the poll itself will say why."""
    from weirkeep.app.teams.tools import unseen_posts

    try:
        return bool(unseen_posts(step, arguments, 1))
    except WeirkeepError:
        return None
