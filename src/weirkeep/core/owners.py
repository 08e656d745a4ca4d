"""Whose an execution, a workspace, a document or a namespace of the graph is."""

import re

from weirkeep.core.actors import COMMAND_LINE, DAGSTER, Access, Actor
from weirkeep.core.hashing import hash_of_text

# Everything that administrators, the command line and Dagster make. Any other owner is `user:NAME` or `team:NAME`.
PROJECT = "project"
TEAM = "team:"


def owner_of(actor: Actor) -> str:
    """Who owns what this actor makes."""
    return PROJECT if actor.access >= Access.ADMINISTRATOR else f"user:{actor.name}"


def person_of(actor: Actor) -> str:
    """Whose their agents are. Here an administrator who has signed in is a user like any other."""
    return PROJECT if actor.name.partition(":")[0] in (COMMAND_LINE.name, DAGSTER.name) else f"user:{actor.name}"


def folder_name(owner: str) -> str:
    """Safe on any file system, and different for owners that differ only in case."""
    if owner == PROJECT:
        return owner
    return f"{re.sub(r'[^a-z0-9]+', '-', owner.lower())[:40]}-{hash_of_text(owner, 8)}"
