"""Carries on with a turn that nobody is at work on, as after a restart."""

from weirkeep.agents.executions.records import Status
from weirkeep.app.chat.conversations import StoredTurn
from weirkeep.app.chat.replies import execution_of
from weirkeep.app.playbooks.reports import progress_of
from weirkeep.app.playbooks.runner import Runner
from weirkeep.app.playbooks.steering import is_overdue
from weirkeep.app.project import Project
from weirkeep.core.actors import Actor


def resume(project: Project, actor: Actor, stored: StoredTurn, runner: Runner) -> None:
    """In one of the server's threads. The execution's lease keeps it from running twice."""
    execution = execution_of(project, actor, stored)
    if execution is None or execution.is_over or runner.has(execution.id):
        return
    with project.store.read() as transaction:
        is_due = execution.status is Status.QUEUED or is_overdue(project, transaction, execution)
    if is_due or progress_of(project, execution).interrupted:
        runner.start(project, execution.id)
