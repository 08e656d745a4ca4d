"""Copies a shipped playbook, or any file, into the project, with the connectors' templates that it calls."""

import os
from pathlib import Path

from pydantic import BaseModel

from weirkeep.app.agents.sources import connectors_on_offer, shipped_connector
from weirkeep.app.connectors.editing import add_connector
from weirkeep.app.connectors.library import written_library
from weirkeep.app.connectors.listing import ConnectorView
from weirkeep.app.playbooks.library import (
    FOLDER,
    TEMPLATES,
    Playbooks,
    id_of_file,
    open_playbooks,
    read_entry,
    shipped_playbooks,
)
from weirkeep.app.playbooks.listing import PlaybookReport, show_playbook
from weirkeep.app.project import Project
from weirkeep.connectors.library import Library
from weirkeep.connectors.templates import template_names
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ConflictError
from weirkeep.core.refs import Ref, RefKind
from weirkeep.files.document import refusal
from weirkeep.files.folders import shown_path
from weirkeep.files.templates import require_id, with_id, write_new


class PlaybookTemplate(BaseModel):
    id: str
    name: str
    description: str
    connectors: list[str]


class AddedPlaybook(BaseModel):
    playbook: PlaybookReport
    # Those that the project lacked.
    connectors: list[ConnectorView]


def list_templates(project: Project, actor: Actor) -> list[PlaybookTemplate]:
    require(actor, Access.VIEWER, "see playbooks")
    shipped = Library([shipped_connector(name) for name in template_names()])
    return [
        PlaybookTemplate(**plan.model_dump(include={"id", "name", "description"}), connectors=plan.connectors_named())
        for plan in Playbooks(project, shipped_playbooks(), shipped).plans
    ]


def add_playbook(project: Project, actor: Actor, source: str, name: str | None = None) -> AddedPlaybook:
    """Under the id `name` if one is given. Nothing is written unless it could then run."""
    require(actor, Access.ADMINISTRATOR, "write the project's files")
    return add_written(project, actor, TEMPLATES.text_or_file(source), source, name)


def add_template(project: Project, actor: Actor, template: str, name: str | None = None) -> AddedPlaybook:
    """For requests, which must not name a file of this machine."""
    return add_written(project, actor, TEMPLATES.text(template), template, name)


def add_written(project: Project, actor: Actor, text: str, source: str, name: str | None = None) -> AddedPlaybook:
    """`source` is what errors call the text. An administrator's, since the project's playbooks run with that role."""
    require(actor, Access.ADMINISTRATOR, "write the project's files")
    text = with_id(text, name)
    entry, present = read_entry(text, source, name or id_of_file(Path(source))), open_playbooks(project).unchecked
    checked = Playbooks(project, present, connectors_on_offer(project, actor)).checked(entry)
    if checked.plan is None:
        raise refusal(list(checked.problems))
    require_id(entry.id, name, source)
    path = project.root / FOLDER / f"{entry.id}.yaml"
    if os.path.lexists(path) or any(each.id == entry.id for each in present):
        raise ConflictError(f"There is already a playbook {entry.id}.", "Give the new one another id.")
    lacking = set(template_names()) - {each.id for each in written_library(project).entries}
    connectors = [add_connector(project, actor, each) for each in checked.plan.connectors_named() if each in lacking]
    write_new(path, text)
    with project.store.write() as transaction:
        subject = Ref(RefKind.PLAYBOOK, (entry.id,))
        project.audit(transaction, actor, "playbook.added", subject, shown_path(project.root, path))
    return AddedPlaybook(playbook=show_playbook(project, actor, entry.id), connectors=connectors)
