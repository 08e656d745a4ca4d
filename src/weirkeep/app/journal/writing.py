"""Writes an execution's entry, in the transaction that ends it."""

import sqlalchemy as sa
from pydantic import BaseModel

from weirkeep.agents.executions.records import Execution, Status
from weirkeep.agents.executions.steps import StepStatus
from weirkeep.agents.executions.stored import find_executions
from weirkeep.agents.profiles.profile import JournalConfig
from weirkeep.agents.profiles.stored import Agent, agent_with_id
from weirkeep.app.journal.consulting import ask_aside
from weirkeep.app.journal.remarks import has_own_entry, remarks_of
from weirkeep.app.journal.telling import inputs_in_words, lines_of
from weirkeep.app.journal.words import word_list
from weirkeep.app.playbooks.progress import Stored
from weirkeep.app.project import Project
from weirkeep.core.wording import one_line
from weirkeep.store.database import Transaction
from weirkeep.store.statements import upsert
from weirkeep.store.tables.chat import journal_entries as entries
from weirkeep.store.tables.graph import loads

_BY_ITSELF = ("scheduled", "monitor", "incident")
_LONGEST_LINE, _MOST_REMARKS = 2000, 200
_SUMMARISING = "The JSON is an entry of your work journal. Say in one or two plain sentences what you did and found."


class _Summary(BaseModel):
    summary: str


def write_entry(stored: Stored, transaction: Transaction) -> None:
    """A retry's entry takes the place of the earlier one. Without `auto_journal`, only remarks call for one."""
    execution, project = stored.execution, stored.project
    is_silent = execution.dry_run or execution.status is Status.SUPPRESSED
    if execution.agent is None or is_silent or not has_own_entry(transaction, execution):
        return
    agent, remarks = (
        agent_with_id(transaction, project.root, execution.agent),
        remarks_of(transaction, execution.number),
    )
    config = _config_of(agent)
    if not (config.auto_journal or remarks):
        return
    told = list(lines_of(stored, config.journal_detail_level))
    said = dict.fromkeys(each.text for each in remarks if each.text not in told)
    earlier = transaction.scalar(sa.select(entries.c.status).filter_by(execution_id=execution.number))
    lines = [
        *told,
        *list(said)[:_MOST_REMARKS],
        *[f"It was retried, after it had ended as {earlier}."] * bool(earlier),
    ]
    lines = [one_line(line, _LONGEST_LINE) for line in lines]
    title = ", with ".join(filter(None, (one_line(execution.plan.name, 200), inputs_in_words(execution.inputs))))
    done = [step for step in reversed(execution.plan.steps) if stored.status_of(step) is StepStatus.SUCCEEDED]
    outputs = (stored.output_of(step.name) for step in done if step.action != "query_journal")
    is_for_all = execution.context in _BY_ITSELF and execution.parent_id is None
    row = {
        **{name: getattr(execution, name) for name in ("agent", "owner", "context")},
        "execution_id": execution.number,
        "invoker": None if is_for_all else execution.invoker,
        "status": execution.status.value,
        "title": title,
        "lines": lines,
        "summary": None,
        "teams": sorted({each.team for each in remarks if each.team}),
        "figures": _figures(stored, transaction),
        "at": execution.ended_at,
        "words": word_list(value for part in ([title, lines], outputs) for value in part),
    }
    upsert(transaction, entries, [row])


def add_summary(project: Project, execution: Execution) -> None:
    """After the entry is safe, since a model may be slow or away."""
    if execution.agent is None or execution.plan.mode != "llm_augmented" or not project.settings.model.name:
        return
    facts = sa.select(entries.c.title, entries.c.status, entries.c.lines).filter_by(execution_id=execution.number)
    with project.store.read() as transaction:
        entry, agent = transaction.execute(facts).first(), agent_with_id(transaction, project.root, execution.agent)
    if not (entry and agent and execution.status is Status.SUCCEEDED):
        return
    if answer := ask_aside(project, agent, execution.started_by, _SUMMARISING, entry._asdict(), _Summary, "summary"):
        adding = entries.update().filter_by(execution_id=execution.number)
        with project.store.write() as transaction:
            transaction.execute(adding.values(summary=one_line(answer["summary"], 600)))


def _config_of(agent: Agent | None) -> JournalConfig:
    return agent.profile.journal_config if agent else JournalConfig()


def _figures(stored: Stored, transaction: Transaction) -> dict[str, object]:
    """What questions that begin with "how many" add up."""
    own = [each.id for each in _with_called(transaction, stored.execution)]
    added = transaction.scalars(sa.select(loads.c.counts).where(loads.c.execution_id.in_(own))).all()
    counts = {
        step.name: stored.states[step.name].count for step in stored.execution.plan.steps if step.name in stored.states
    }
    return {
        "records": {name: count for name, count in counts.items() if count is not None},
        **{name: sum(each.get(name, 0) for each in added) for name in ("new_entities", "new_relationships")},
    }


def _with_called(transaction: Transaction, execution: Execution) -> list[Execution]:
    has_calls = any(step.action == "run_playbook" for step in execution.plan.steps)
    called = find_executions(transaction, parent_id=execution.number, agent=execution.agent) if has_calls else []
    return [execution, *(each for one in called for each in _with_called(transaction, one))]
