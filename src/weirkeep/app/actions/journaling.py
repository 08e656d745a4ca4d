"""The actions on an agent's own journal. Every agent has them."""

from functools import partial
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, Field

from weirkeep.agents.values import Arguments, Record
from weirkeep.app.actions.context import StepContext
from weirkeep.app.agents.acting import Acting
from weirkeep.app.agents.directory import as_seen_by
from weirkeep.app.journal.remarks import LONGEST_REMARK, remark
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.paging import Window
from weirkeep.core.wording import one_line
from weirkeep.runtime.tools import Effect, Tool


class JournalQuery(Arguments):
    query: str = Field(
        "", validation_alias=AliasChoices("query", "keyword", "entity"), description="Words or a name that it met"
    )
    period: str = Field("", description="Such as today, last week, or 2026-03-01 to 2026-03-15")
    status: Literal["succeeded", "failed", "rejected", "expired", "cancelled"] | None = Field(
        None, description="How the work ended"
    )
    context: Literal["interactive", "background", "scheduled", "monitor", "incident"] | None = Field(
        None, description="How the work was started"
    )
    max_results: int = Field(20, ge=1, le=1000, description="How many entries at most")


class JournalEntries(BaseModel):
    results: list[Record] = Field(description="The newest first, each with its at, status, title and lines")
    count: int
    has_more: bool


class JournalNote(Arguments):
    text: str = Field(min_length=1, description=f"What to note; up to {LONGEST_REMARK:,} characters are kept")


class Noted(BaseModel):
    text: str


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    query = "Search the agent's journal of its past work by period, words, status or how it was started."
    write = "Add a note to this execution's entry in the agent's journal."
    return [
        Tool("query_journal", query, Effect.READ, JournalQuery, JournalEntries, partial(_query, step)),
        Tool("write_journal_entry", write, Effect.APPLY, JournalNote, Noted, partial(_write, step)),
    ]


def agent_of(step: StepContext, action: str) -> Acting:
    if step.agent is None:
        raise InvalidInputError(f"{action} is only for an agent.", "Make the playbook an agent's skill, and run that.")
    return step.agent


def _query(step: StepContext, asked: JournalQuery) -> JournalEntries:
    """As its invoker sees it, since they can read what the step gives."""
    from weirkeep.app.chat.people import zone_of
    from weirkeep.app.journal.reading import Journal, Search
    from weirkeep.app.journal.spans import span_named

    acting, project = agent_of(step, "query_journal"), step.project
    now = project.clock().astimezone(zone_of(project, acting.invoker, step.timezone))
    search = Search(span_named(asked.period, now), asked.query, asked.status, asked.context)
    with project.store.read() as transaction:
        seen = as_seen_by(project, transaction, acting.invoker, acting.agent)
    if seen is None:
        return JournalEntries(results=[], count=0, has_more=False)
    found = Journal(project, acting.invoker, seen).entries(search, Window(asked.max_results))
    results = [
        each.model_dump(mode="json", exclude={"may_open"})
        | {"at": each.at.astimezone(now.tzinfo).isoformat("T", "seconds")}
        for each in found.items
    ]
    return JournalEntries(results=results, count=len(results), has_more=found.total > len(results))


def _write(step: StepContext, asked: JournalNote) -> Noted:
    agent_of(step, "write_journal_entry")
    text = one_line(asked.text, LONGEST_REMARK)
    step.checkpoint()
    remark(step, text)
    step.note(f"Would note in the journal: {text}" if step.dry_run else text)
    return Noted(text=text)
