"""A user's own playbooks, which are stored, and which any of their agents can have as a skill."""

from pydantic import BaseModel

from weirkeep.app.agents.skills import KIND, Layer, playbooks_on_offer
from weirkeep.app.agents.sources import connectors_on_offer
from weirkeep.app.playbooks.library import Playbooks, read_entry
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.owners import person_of
from weirkeep.core.refs import ALL_PLAYBOOKS
from weirkeep.runtime.definitions import StoredDefinition, revisions_of, save_definition


class OfferedSkill(BaseModel):
    id: str
    layer: Layer
    name: str
    description: str


class SkillYaml(BaseModel):
    id: str
    revision: int
    yaml: str


def list_skills(project: Project, actor: Actor) -> list[OfferedSkill]:
    """What each id means to an agent of theirs that has no such playbook itself."""
    require(actor, Access.VIEWER, "see playbooks")
    found: dict[str, OfferedSkill] = {}
    for layer, entry in playbooks_on_offer(project, person_of(actor)):
        data = entry.document.data if entry.document and isinstance(entry.document.data, dict) else {}
        said = {"name": str(data.get("name") or entry.id), "description": str(data.get("description") or "")}
        found.setdefault(entry.id, OfferedSkill(id=entry.id, layer=layer, **said))
    return list(found.values())


def save_skill(project: Project, actor: Actor, text: str, based_on: int | None = None) -> SkillYaml:
    """It is live at once in each of their agents that names it."""
    require(actor, Access.EDITOR, "define playbooks")
    entry = read_entry(text, "The playbook", "")
    if entry.document and not entry.id:
        raise InvalidInputError("The playbook has no id.", "Add `id: NAME`.")
    others = {e.id: e for _, e in reversed(playbooks_on_offer(project, person_of(actor))) if e.id != entry.id}
    plan = Playbooks(project, [entry, *others.values()], connectors_on_offer(project, actor)).get(entry.id)
    saved = _store(project, actor, plan.id, text, based_on)
    return SkillYaml(id=plan.id, revision=saved.revision, yaml=text)


def export_skill(project: Project, actor: Actor, name: str) -> SkillYaml:
    require(actor, Access.VIEWER, "see playbooks")
    with project.store.read() as transaction:
        found = revisions_of(transaction, KIND, f"{person_of(actor)}/{name}")
    if not found or found[-1].text is None:
        raise NotFoundError(f"{actor.name} has no stored playbook '{name[:64]}'.", field="id")
    return SkillYaml(id=name, revision=found[-1].revision, yaml=found[-1].text)


def remove_skill(project: Project, actor: Actor, name: str) -> SkillYaml:
    """Gives it as it was."""
    require(actor, Access.EDITOR, "define playbooks")
    found = export_skill(project, actor, name)
    _store(project, actor, name, None, found.revision)
    return found


def _store(project: Project, actor: Actor, name: str, text: str | None, based_on: int | None) -> StoredDefinition:
    with project.store.write() as transaction:
        saved = save_definition(transaction, actor, project.clock(), KIND, f"{person_of(actor)}/{name}", text, based_on)
        action = "playbook.removed" if text is None else "playbook.saved"
        project.audit(transaction, actor, action, ALL_PLAYBOOKS, "One of their own.")
    return saved
