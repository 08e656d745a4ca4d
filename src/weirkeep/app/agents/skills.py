"""An agent's skills as plans. An id means its own playbook, else its owner's, the project's, or a shipped one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

from weirkeep.agents.playbooks.checking import check_playbook
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.agents.playbooks.written import Output
from weirkeep.agents.profiles.grants import GRANTED
from weirkeep.agents.profiles.profile import Profile, SkillBinding
from weirkeep.agents.profiles.text import part_of
from weirkeep.app.agents.acting import Acting
from weirkeep.app.agents.catalogue import AgentCatalogue
from weirkeep.app.agents.sources import connectors_on_offer
from weirkeep.app.playbooks.library import Entry, Playbooks, open_playbooks, read_entry, shipped_playbooks
from weirkeep.app.project import Project
from weirkeep.connectors.library import Library
from weirkeep.core.errors import InvalidInputError, NotFoundError, WeirkeepError, did_you_mean
from weirkeep.core.wording import listed
from weirkeep.files.document import Document, Problem, RefusedDocumentError, refusal
from weirkeep.files.shape import Place
from weirkeep.runtime.definitions import current_definitions

KIND = "playbook"
Layer = Literal["agent", "user", "project", "built_in"]
_OUTPUT: Place = ("the agent's output",)
# What an agent does that has no playbook.
_RESEARCH = {
    "inputs": {"query": {"description": "The question."}},
    "steps": [{"name": "research", "action": "research_with_tools", "tools": [GRANTED], "query": "{query}"}],
    "output": {"save_to": "chat"},
}


@dataclass(frozen=True)
class Skill:
    """Its plan has the binding's parameters as defaults, and ends with the agent's outputs."""

    id: str
    layer: Layer
    priority: int
    # None if there are problems.
    plan: Plan | None
    problems: Sequence[Problem] = ()
    warnings: Sequence[Problem] = ()

    def checked(self) -> Plan:
        if self.plan is None:
            raise refusal(list(self.problems))
        return self.plan


def playbooks_on_offer(project: Project, owner: str) -> list[tuple[Layer, Entry]]:
    """Not checked. Of two with one id, the one that comes first is meant."""
    with project.store.read() as transaction:
        stored = [each for each in current_definitions(transaction, KIND) if each.name.rpartition("/")[0] == owner]
    found: list[tuple[Layer, Entry]] = [
        ("user", _stored(each.name.rpartition("/")[2], each.text or "")) for each in stored
    ]
    found += [("project", each) for each in open_playbooks(project).unchecked]
    return found + [("built_in", each) for each in shipped_playbooks()]


def skills_of(project: Project, acting: Acting, connectors: Library | None = None) -> list[Skill]:
    """By priority. Of equals, its `playbook` is first. A mention that asks for none in particular runs the first."""
    return _Skills(project, acting, connectors or connectors_on_offer(project, acting.actor)).all()


def skill_named(skills: Sequence[Skill], name: str | None) -> Skill:
    if found := next((each for each in skills if name in (None, each.id)), None):
        return found
    names = [each.id for each in skills]
    fix = did_you_mean(str(name), names, f"Its skills are {listed(names, 20)}.")
    raise NotFoundError(f"The agent has no skill '{str(name)[:64]}'.", fix, field="skill")


@lru_cache(maxsize=1024)
def _stored(name: str, text: str) -> Entry:
    return read_entry(text, f"The stored {name}", name)


class _Granted(Playbooks):
    profile: Profile

    def catalogue(self, plan_of: Callable[[str], Plan]) -> AgentCatalogue:
        return AgentCatalogue(self._project, self._connectors, plan_of, self.profile)

    def catalogue_for(self, name: str) -> AgentCatalogue:
        return self.catalogue(lambda called: self._called(called, (name,)))


@dataclass
class _Skills:
    project: Project
    acting: Acting
    connectors: Library
    _layers: dict[str, Layer] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._profile, self._document = self.acting.profile, self.acting.agent.reading.document
        self._own = dict(self._inline())
        offered = [("agent", each) for each in self._own.values()] + playbooks_on_offer(self.project, self.acting.owner)
        entries = [each for layer, each in offered if self._layers.setdefault(each.id, layer) == layer]  # type: ignore[arg-type]
        self._library = _Granted(self.project, entries, self.connectors)
        self._library.profile = self._profile

    def all(self) -> list[Skill]:
        profile = self._profile
        wanted: dict[str, Place] = {profile.playbook: ("playbook",)} if isinstance(profile.playbook, str) else {}
        for place, entry in self._own.items():
            wanted.setdefault(entry.id, place)
        for at, each in enumerate(profile.skills):
            wanted.setdefault(each.skill_id, ("skills", at, "skill_id"))
        return sorted((self._skill(name, place) for name, place in wanted.items()), key=lambda each: -each.priority)

    def _inline(self) -> Iterator[tuple[Place, Entry]]:
        profile = self._profile
        main = profile.playbook if profile.playbook is not None or profile.playbooks or profile.skills else _RESEARCH
        written: list[tuple[Place, str, Any]] = [(("playbook",), profile.handle, main)]
        written += [
            (("playbooks", at), f"{profile.handle}-{at + 2}", each) for at, each in enumerate(profile.playbooks)
        ]
        for place, name, data in written:
            if isinstance(data, dict):
                own = data["id"] if isinstance(data.get("id"), str) else name
                source = "The agent's " + " ".join(map(str, place))
                yield place, Entry(own, source, document=part_of(self._document, place, data))

    def _skill(self, name: str, place: Place) -> Skill:
        bindings = ((at, each) for at, each in enumerate(self._profile.skills) if each.skill_id == name)
        at, binding = next(bindings, (0, SkillBinding.model_construct(skill_id=name)))
        skill, origin = (
            Skill(name, self._layers.get(name, "agent"), binding.priority, None),
            self._document.origin_of(place),
        )
        try:
            first, *twins = [each for each in self._library.unchecked if each.id == name] or [self._library.find(name)]
            if twins or first.id != name:
                cause = f"{twins[0].source} has the id {name} too." if twins else f"Its id is {first.id}."
                raise InvalidInputError(cause, "Change one." if twins else "Give that.")
            if first.document is None:
                raise refusal(list(first.problems))
            origins = {(*_OUTPUT, *at): each for at, each in self._output_origins().items()}
            document = Document(first.document.data, first.document.origins | origins, [*first.document.problems])
            further = [(output, _OUTPUT)] if (output := _output_of(self._profile)) else []
            plan, warnings = check_playbook(
                document, name, self._library.catalogue_for(name), further, binding.parameters
            )
        except RefusedDocumentError as error:
            return replace(skill, problems=[self._at_home(each, place) for each in error.problems])
        except WeirkeepError as error:
            return replace(skill, problems=[Problem(origin, error.cause, error.fix)])
        if problems := list(self._misfits(plan, binding, ("skills", at, "parameters"))):
            return replace(skill, problems=problems)
        return replace(skill, plan=plan, warnings=[self._at_home(each, place) for each in warnings])

    def _output_origins(self) -> dict[Place, Any]:
        return part_of(self._document, ("output_config",), None).origins

    def _at_home(self, problem: Problem, place: Place) -> Problem:
        """One in another document is laid at the line that names that skill."""
        if problem.origin.source == self._document.origin_of(()).source:
            return problem
        return Problem(self._document.origin_of(place), f"In {problem.origin}: {problem.cause}", problem.fix)

    def _misfits(self, plan: Plan, binding: SkillBinding, place: Place) -> Iterator[Problem]:
        names = [each.name for each in plan.inputs]
        for name in sorted(binding.parameters.keys() - set(names)):
            fix = did_you_mean(name, names, f"Its inputs are {listed(names, 20)}." if names else "Remove it.")
            yield Problem(self._document.origin_of((*place, name)), f"{plan.id} has no input '{name[:64]}'.", fix)


def _output_of(profile: Profile) -> Output | None:
    config, knowledge = profile.output_config, profile.knowledge_config
    destinations = [*config.destinations]
    if knowledge.write_collection and not any(each.get("type") == "document" for each in destinations):
        destinations.append({"type": "document"})
    if knowledge.auto_enrich and not destinations:
        destinations.append({"type": "knowledge_graph"})
    values = {"destinations": destinations, "auto_save": config.auto_save, "auto_enrich_graph": knowledge.auto_enrich}
    return Output.model_validate(values) if destinations else None
