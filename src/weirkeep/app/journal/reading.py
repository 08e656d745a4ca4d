"""The entries of an agent's journal that someone may see."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field

from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.executions.stored import unfinished_executions
from weirkeep.agents.profiles.stored import BUILT_IN
from weirkeep.app.agents.directory import Visible, find_agent
from weirkeep.app.journal.spans import Span
from weirkeep.app.journal.words import sought
from weirkeep.app.owners import may_read
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor
from weirkeep.core.owners import person_of
from weirkeep.core.paging import Page, Window
from weirkeep.store.statements import rows_within
from weirkeep.store.tables.chat import journal_entries as entries
from weirkeep.store.tables.chat import journal_remarks

_SHOWN = [column for column in entries.c if column.name != "words"]


class Figures(BaseModel):
    records: dict[str, int] = Field(description="By step.")
    new_entities: int
    new_relationships: int


class JournalEntry(BaseModel):
    execution_id: str
    at: datetime = Field(description="When it ended.")
    status: Status
    context: str
    asked_by: str | None = Field(description="Null if it started by itself.")
    title: str
    lines: list[str] = Field(description="Plain text, from the steps' results.")
    summary: str | None = Field(description="A model's words.")
    teams: list[str] = Field(description="Those whose files or posts it used.")
    figures: Figures
    may_open: bool = Field(description="Whether the reader may see its execution too.")


@dataclass(frozen=True)
class Search:
    span: Span = field(default_factory=Span)
    words: str = ""
    status: str | None = None
    context: str | None = None
    oldest_first: bool = False


@dataclass(frozen=True)
class Journal:
    """One agent's, as one reader has it."""

    project: Project
    actor: Actor
    seen: Visible

    def entries(self, search: Search, window: Window) -> Page[JournalEntry]:
        order = [entries.c.at, entries.c.execution_id]
        query = self._query(search, *_SHOWN).order_by(*(each if search.oldest_first else each.desc() for each in order))
        with self.project.store.read() as transaction:
            rows, total = rows_within(transaction, query, window)
        return Page([self._entry(row) for row in rows], total)

    def figures(self, search: Search) -> list[tuple[str, Figures]]:
        """Of every entry that fits, each with its status."""
        with self.project.store.read() as transaction:
            rows = transaction.execute(self._query(search, entries.c.status, entries.c.figures)).all()
        return [(row.status, Figures(**row.figures)) for row in rows]

    def unfinished(self) -> list[Execution]:
        """They have no entry yet. The reader's own, or all if the journal is wholly theirs to see."""
        only = {} if self.is_whole else {"invoker": person_of(self.actor)}
        with self.project.store.read() as transaction:
            return unfinished_executions(transaction, agent=self.seen.agent.id, dry_run=False, parent_id=None, **only)

    @property
    def days(self) -> int:
        return self.seen.agent.profile.journal_config.journal_retention_days

    @property
    def is_whole(self) -> bool:
        """Whether the reader also sees what others have asked for."""
        agent = self.seen.agent
        opened = agent.profile.team_config.teams_with("full_journal_visibility") if agent.owner != BUILT_IN else []
        return self.seen.is_own or self.actor.access >= Access.ADMINISTRATOR or bool({*opened} & {*self.seen.teams})

    def _query(self, search: Search, *columns: sa.Column[Any]) -> sa.Select[Any]:
        column, span = entries.c, search.span
        only = {name: value for name in ("status", "context") if (value := getattr(search, name))}
        conditions = [column.at >= self.project.clock() - timedelta(days=self.days)]
        conditions += [] if self.is_whole else [column.invoker.is_(None) | (column.invoker == person_of(self.actor))]
        conditions += [] if self.seen.may_edit or self.seen.is_own else [~self._used_another_team()]
        conditions += [column.at >= span.start] if span.start else []
        conditions += [column.at < span.end] if span.end else []
        words = sought(search.words)
        # Scripts that put no spaces between words are searched within them.
        conditions += [column.words.contains(f" {w} " if w < "\u0e00" else w, autoescape=True) for w in words]
        conditions += [sa.false()] if search.words.strip() and not words else []
        return sa.select(*columns).filter_by(agent=self.seen.agent.id, **only).where(*conditions)

    def _used_another_team(self) -> sa.Exists:
        """Such an entry may quote the files or posts of a team that the reader is not in."""
        remark = journal_remarks.c
        of_others = remark.team.is_not(None) & remark.team.not_in(self.actor.teams)
        return sa.exists().where(remark.execution_id == entries.c.execution_id, of_others)

    def _entry(self, row: sa.Row[Any]) -> JournalEntry:
        may_open = row.invoker == person_of(self.actor) or may_read(self.project, self.actor, row.owner)
        asked_by = row.invoker and row.invoker.removeprefix("user:")
        own = {"execution_id": f"exec_{row.execution_id}", "asked_by": asked_by, "may_open": may_open}
        return JournalEntry.model_validate(row._asdict() | own)


def open_journal(project: Project, actor: Actor, mention: str) -> Journal:
    """An archived agent's too, for its owner."""
    return Journal(project, actor, find_agent(project, actor, mention, to_use=False))
