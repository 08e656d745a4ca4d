"""Puts what a removed user or team owned under a name that nobody can have, so that a namesake inherits nothing."""

import secrets

import sqlalchemy as sa

from weirkeep.app.outputs.places import home_of, workspace_address
from weirkeep.app.project import Project
from weirkeep.catalog.connections import address_columns, all_connections, change_connection
from weirkeep.connectors.secrets import forget_own_secrets, pass_secrets
from weirkeep.core.errors import UnavailableError
from weirkeep.core.refs import KNOWLEDGE_GRAPH
from weirkeep.store.database import Transaction
from weirkeep.store.tables import findings, graph, metadata
from weirkeep.store.tables.agents import agents
from weirkeep.store.tables.chat import journal_remarks
from weirkeep.store.tables.connectors import connector_secrets, stored_definitions
from weirkeep.store.tables.executions import executions
from weirkeep.store.tables.outputs import notification_readers
from weirkeep.store.tables.teams import team_posts

# In any table, these hold `project`, `user:NAME` or `team:NAME`.
_OWNER_COLUMNS = ("owner", "invoker", "namespace")


def retire_owner(project: Project, transaction: Transaction, owner: str) -> str:
    """Gives the new name, such as user:ann#3fa9c1. Administrators can still read what it has."""
    mark = f"#{secrets.token_hex(3)}"
    kind, _, name = owner.partition(":")
    if kind == "user":
        _retire_user(project, transaction, name, mark)
    else:
        _mark(transaction, journal_remarks.c.team, name, mark)
    _unindex_graph(transaction, owner, mark)
    tables = [each for each in metadata.tables.values() if each is not connector_secrets]
    for column in (graph.namespaces.c.name, *(t.c[key] for t in tables for key in _OWNER_COLUMNS if key in t.c)):
        _mark(transaction, column, owner, mark)
    _repoint_connections(project, transaction, owner, owner + mark)
    # Last, so that the state is rolled back should it fail.
    if (home := home_of(project, owner)).exists():
        try:
            home.rename(home_of(project, owner + mark))
        except OSError as error:
            cause = f"Could not set aside the files of {owner}: {error.strerror}."
            raise UnavailableError(cause, "Check their permissions. Nothing was removed.") from None
    return owner + mark


def _retire_user(project: Project, transaction: Transaction, name: str, mark: str) -> None:
    owner = f"user:{name}"
    for agent in transaction.scalars(sa.select(agents.c.id).filter_by(owner=owner)).all():
        forget_own_secrets(transaction, agent, ())
    # Others may rely on a connector of theirs, so that keeps working.
    pass_secrets(transaction, project.vault, name, name + mark)
    for column in (stored_definitions.c.owner, executions.c.started_by, team_posts.c.author):
        _mark(transaction, column, name, mark)
    skill = stored_definitions.c.name
    theirs = stored_definitions.update().where(sa.func.substr(skill, 1, len(owner) + 1) == f"{owner}/")
    transaction.execute(theirs.values(name=sa.literal(owner + mark).concat(sa.func.substr(skill, len(owner) + 1))))
    transaction.execute(notification_readers.delete().where(notification_readers.c.reader.in_([name, owner])))


def _repoint_connections(project: Project, transaction: Transaction, owner: str, former: str) -> None:
    """Or whoever was granted the monitored workspace would read a namesake's."""
    old, new = (address_columns(workspace_address(project, each), project.vault) for each in (owner, former))
    for connection in all_connections(transaction):
        if connection.url == old["url"]:
            change_connection(transaction, connection, new)


def _unindex_graph(transaction: Transaction, namespace: str, mark: str) -> None:
    """Its leads hold the old name, and its keys are hashes of it, by which a namesake's loads would find entities."""
    keys, counts, mentions, ties = graph.keys, graph.key_counts, graph.mentions, graph.relationships
    held = keys.c.entity_id.in_(sa.select(graph.entities.c.id).filter_by(namespace=namespace))
    transaction.execute(counts.delete().where(counts.c.key.in_(sa.select(keys.c.key).where(held))))
    transaction.execute(keys.delete().where(held))
    transaction.execute(mentions.update().filter_by(namespace=namespace).values(digest=mentions.c.digest + mark))
    transaction.execute(ties.update().filter_by(namespace=namespace).values(likeness=ties.c.id))
    for lead in transaction.execute(findings.select().filter_by(scope=str(KNOWLEDGE_GRAPH))).all():
        if lead.details.get("namespace") == namespace:
            details = {**lead.details, "namespace": namespace + mark}
            transaction.execute(findings.update().filter_by(id=lead.id).values(details=details))


def _mark(transaction: Transaction, column: sa.Column[str], value: str, mark: str) -> None:
    transaction.execute(column.table.update().where(column == value).values({column: value + mark}))
