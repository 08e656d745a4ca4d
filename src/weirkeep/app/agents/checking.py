"""Finds all that is wrong with an agent's text at once, each with its line and its place in the document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, Field

from weirkeep.agents.outputs.names import library_folder
from weirkeep.agents.profiles.grants import PACK_OF, PACKS
from weirkeep.agents.profiles.profile import DataSource, Profile
from weirkeep.agents.profiles.stored import Agent
from weirkeep.agents.profiles.text import place_of, read_profile
from weirkeep.app.agents.acting import Acting, acting_as
from weirkeep.app.agents.directory import find_to_edit
from weirkeep.app.agents.skills import Skill, skills_of
from weirkeep.app.agents.sources import connectors_on_offer
from weirkeep.app.owners import may_read
from weirkeep.app.project import Project
from weirkeep.connectors.library import Library, Loaded
from weirkeep.core.actors import Access, Actor, require, require_rows
from weirkeep.core.errors import WeirkeepError, did_you_mean
from weirkeep.core.owners import PROJECT, person_of
from weirkeep.core.wording import listed
from weirkeep.files.document import Problem, refusal
from weirkeep.files.shape import Place
from weirkeep.runtime.access.users import team_names

Flaw = tuple[Place, str, str]
# The id of a draft that has never been saved.
UNSAVED = "draft"


class Remark(BaseModel):
    line: int | None
    place: list[str | int] = Field(description="The keys and positions that lead to it, or to the part that lacks it.")
    message: str
    fix: str


def remarks_of(problems: Sequence[Problem]) -> list[Remark]:
    ordered = sorted(dict.fromkeys(problems), key=lambda each: each.origin.line)
    return [Remark(line=p.origin.line or None, place=list(place_of(p)), message=p.cause, fix=p.fix) for p in ordered]


@dataclass(frozen=True)
class Checked:
    acting: Acting
    skills: list[Skill]
    problems: list[Problem]
    warnings: list[Problem]

    @property
    def profile(self) -> Profile:
        """Its well-formed parts, if there are problems."""
        return self.acting.profile

    def require_sound(self) -> None:
        if self.problems:
            raise refusal(self.problems)


def check_draft(
    project: Project,
    actor: Actor,
    text: str,
    of: str | None = None,
    source: str = "The agent",
    unsaved: Sequence[Loaded] = (),
) -> Checked:
    """`of` is the mention of the agent that is being edited. It stores nothing, and raises nothing for the text."""
    require(actor, Access.EDITOR, "define agents")
    before = find_to_edit(project, actor, of).agent if of else None
    reading = read_profile(text, source, before.handle if before else None)
    draft = Agent(
        before.id if before else UNSAVED, before.owner if before else person_of(actor), "draft", text, reading
    )
    with project.store.read() as transaction:
        acting = acting_as(transaction, draft, actor)
    return check_agent(project, acting, list(_sharing_flaws(project, acting, before)), unsaved)


def check_agent(project: Project, acting: Acting, more: Sequence[Flaw] = (), unsaved: Sequence[Loaded] = ()) -> Checked:
    """`unsaved` are connectors to take as if they had been saved."""
    offered, replaced = connectors_on_offer(project, acting.actor).entries, {each.id for each in unsaved}
    library = Library([*unsaved, *(each for each in offered if each.id not in replaced)])
    reading, skills = acting.agent.reading, skills_of(project, acting, library)
    flaws = [*more, *_flaws(project, acting, library)]
    problems = [*reading.problems, *(Problem(reading.document.origin_of(at), *said) for at, *said in flaws)]
    problems += [problem for skill in skills for problem in skill.problems]
    return Checked(acting, skills, problems, [warning for skill in skills for warning in skill.warnings])


def _flaws(project: Project, acting: Acting, library: Library) -> Iterator[Flaw]:
    profile, known = acting.profile, [*PACKS, *PACK_OF]
    for at, name in enumerate(profile.tool_packs):
        if name not in known:
            fix = did_you_mean(name, known, f"The packs are {listed(list(PACKS), 20)}.")
            yield ("tool_packs", at), f"There is no tool pack '{name}'.", fix
    for key, names in (
        ("data_sources", [each.connector_id for each in profile.data_sources]),
        ("skills", [each.skill_id for each in profile.skills]),
    ):
        yield from (((key, at), f"{n} is listed twice.", "Keep one.") for at, n in enumerate(names) if n in names[:at])
    for at, source in enumerate(profile.data_sources):
        yield from ((("data_sources", at, *where), *said) for where, *said in _source_flaws(acting, library, source))  # type: ignore[misc]
    yield from _knowledge_flaws(project, acting)


def _source_flaws(acting: Acting, library: Library, source: DataSource) -> Iterator[Flaw]:
    try:
        connector = library.get(source.connector_id).connector
        if connector.connection.database:
            require_rows(acting.actor, connector.connection.database)
    except WeirkeepError as error:
        yield ("connector_id",), error.cause, error.fix
        return
    if source.config_overrides.base_url and not connector.connection.base_url:
        yield ("config_overrides", "base_url"), f"{connector.id} has no base_url to override.", "Remove it."
    for at, name in enumerate(source.permissions.allowed_endpoints or ()):
        try:
            connector.endpoint(name)
        except WeirkeepError as error:
            yield ("permissions", "allowed_endpoints", at), error.cause, error.fix


def _knowledge_flaws(project: Project, acting: Acting) -> Iterator[Flaw]:
    knowledge, name = acting.profile.knowledge_config, acting.actor.name
    for at, namespace in enumerate(knowledge.graph_namespaces):
        place: Place = ("knowledge_config", "graph_namespaces", at)
        if namespace != PROJECT and not namespace.startswith(("user:", "team:")):
            yield place, f"'{namespace}' is no namespace.", f"Give {PROJECT}, user:NAME or team:NAME."
        elif not may_read(project, acting.actor, namespace):
            yield place, f"{name} may not read the namespace {namespace}.", "Remove it."
    folders: dict[Place, str] = {("read_collections", at): each for at, each in enumerate(knowledge.read_collections)}
    for place, folder in (folders | {("write_collection",): knowledge.write_collection or ""}).items():
        if folder.startswith(f"{PROJECT}:") and place not in folders:
            yield ("knowledge_config", *place), "An agent writes only to its owner's documents.", "Name a folder."
        elif folder.startswith(f"{PROJECT}:") and not may_read(project, acting.actor, PROJECT):
            yield ("knowledge_config", *place), f"{name} may not read the project's documents.", "Remove it."
        try:
            library_folder(folder.removeprefix(f"{PROJECT}:"))
        except WeirkeepError as error:
            yield ("knowledge_config", *place), error.cause, error.fix


def _sharing_flaws(project: Project, acting: Acting, before: Agent | None) -> Iterator[Flaw]:
    """Only what is new is judged, so an owner who has left a team can still save."""
    config, owner = acting.profile.team_config, acting.agent.owner
    earlier = before.profile.team_config if before else type(config)()
    if config != earlier and owner not in (person_of(acting.invoker), PROJECT):
        yield ("team_config",), "Only its owner may change how an agent is shared.", "Leave team_config as it was."
    with project.store.read() as transaction:
        open_to_it = team_names(transaction) if owner == PROJECT else acting.actor.teams
    for at, team in enumerate(config.shared_with_teams):
        if team not in open_to_it and team not in earlier.shared_with_teams:
            fix = did_you_mean(team, open_to_it, "An agent is shared only with its owner's teams.")
            yield ("team_config", "shared_with_teams", at), f"{acting.actor.name} has no team '{team}'.", fix
