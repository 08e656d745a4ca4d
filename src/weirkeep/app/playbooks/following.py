"""What there is to know about executions besides their steps: gates, those that they called, and their number."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from weirkeep.agents.executions.records import Execution
from weirkeep.agents.executions.steps import load_steps
from weirkeep.agents.executions.stored import search_executions, unfinished_executions
from weirkeep.agents.profiles.stored import agent_with_id
from weirkeep.app.agents.directory import as_seen_by
from weirkeep.app.playbooks.reports import ExecutionSummary, summary_of
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.paging import Page, Window
from weirkeep.runtime.proposals import Proposal, Stage, get_proposal
from weirkeep.store.database import Transaction
from weirkeep.store.tables.executions import executions


class Tally(NamedTuple):
    playbook: str
    status: str
    executions: int
    latest_end: datetime | None


def gates_of(project: Project, execution: Execution) -> list[Proposal]:
    """The undecided ones that hold it up: its own, or those of a playbook that it runs."""
    with project.store.read() as transaction:
        asked = [get_proposal(transaction, each) for each in _asked(transaction, execution)]
    return [each for each in asked if each.status is Stage.PROPOSED]


def _asked(transaction: Transaction, execution: Execution) -> Iterator[str]:
    yield from (state.proposal_id for state in load_steps(transaction, execution).values() if state.proposal_id)
    for called in unfinished_executions(transaction, parent_id=execution.number):
        yield from _asked(transaction, called)


def called_by(project: Project, execution: Execution, window: Window) -> Page[ExecutionSummary]:
    """The newest first."""
    with project.store.read() as transaction:
        found = search_executions(transaction, window, None, parent_id=execution.number)
    return Page([summary_of(each) for each in found.items], found.total)


def tally_executions(project: Project, actor: Actor) -> list[Tally]:
    """Of every owner, since the audit log tells as much. Dry runs are left out."""
    require(actor, Access.VIEWER, "count executions")
    by = executions.c.playbook, executions.c.status
    query = sa.select(*by, sa.func.count(), sa.func.max(executions.c.ended_at)).filter_by(dry_run=False).group_by(*by)
    with project.store.read() as transaction:
        return [Tally(*row) for row in transaction.execute(query)]


def agent_handle(project: Project, actor: Actor, execution: Execution) -> str | None:
    """None also if the agent is gone, or the actor may not know of it."""
    with project.store.read() as transaction:
        agent = agent_with_id(transaction, project.root, execution.agent) if execution.agent else None
        return agent.handle if agent and as_seen_by(project, transaction, actor, agent) else None
