"""The rate at which a person may start work through the console or the API. Commands and schedules have none."""

from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.runtime.access import rates


def count_start(project: Project, actor: Actor) -> None:
    """Before a playbook's run, or a message to an agent: each may call models and other people's servers."""
    with project.store.write() as transaction:
        rates.count_start(transaction, actor.name, project.settings.console.most_starts_a_minute, project.clock())
