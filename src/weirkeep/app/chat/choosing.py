"""Which of an agent's skills a message asks for."""

import re
from collections.abc import Sequence

from weirkeep.agents.playbooks.plan import Plan
from weirkeep.app.agents.skills import Skill, skill_named
from weirkeep.app.chat.triggers import best_match
from weirkeep.app.project import Project
from weirkeep.semantic.retrieval.words import stem, telling_words

_NAMED = re.compile(r"(?i)(?<!\S)skill=([\w.-]+)")
# A skill fits if it has at least this share of the best one's score.
_NEARLY = 0.6


def stems_of(text: str) -> set[str]:
    return {stem(word) for word in telling_words(text)}


def own_words(plan: Plan) -> set[str]:
    """Those by which it describes itself."""
    return stems_of(" ".join([plan.id, plan.name, plan.description, *plan.triggers]))


def named_skill(skills: Sequence[Skill], message: str) -> tuple[Skill | None, str]:
    """By `skill=ID`, and the message without that."""
    has_such_an_input = any(each.name == "skill" for skill in skills if skill.plan for each in skill.plan.inputs)
    if has_such_an_input or not (found := _NAMED.search(message)):
        return None, message
    return skill_named(skills, found[1]), _NAMED.sub("", message, 1).strip()


def fitting_skill(project: Project, skills: Sequence[Skill], message: str) -> Skill | None:
    """Of those that fit, the one with the highest priority, and of equals the likest. None if nothing tells."""
    plans = [(each, each.plan) for each in skills if each.plan]
    if len(plans) < 2:
        return None
    scores = [float(found.weight) if (found := best_match(plan.triggers, message)) else 0.0 for _, plan in plans]
    if not any(scores):
        plans = [pair for pair in plans if project.settings.model.name or not _needs_model(pair[1])]
        said = stems_of(message)
        shared = [said & (own_words(plan) | stems_of(" ".join(i.name for i in plan.inputs))) for _, plan in plans]
        # A word counts for less the more skills have it.
        scores = [sum(1 / sum(word in other for other in shared) ** 2 for word in each) for each in shared]
    fitting = [(each, score) for (each, _), score in zip(plans, scores, strict=True) if score >= _NEARLY * max(scores)]
    return max(fitting, key=lambda pair: (pair[0].priority, pair[1]))[0] if any(scores) else None


def _needs_model(plan: Plan) -> bool:
    return any(step.needs_model for step in plan.all_steps())
