"""What chat says when it runs nothing, in Markdown."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from weirkeep.agents.outputs.blocks import Block, Bullets, Sentence
from weirkeep.agents.outputs.markdown import markdown_of
from weirkeep.agents.playbooks.inputs import Input
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.agents.profiles.profile import Profile
from weirkeep.agents.references import as_text
from weirkeep.app.agents.skills import Skill
from weirkeep.app.chat.addressing import Offer
from weirkeep.app.chat.filling import inputs_to_fill
from weirkeep.app.journal.answering import moment_in_words
from weirkeep.core.wording import counted, listed, one_line

_KINDS = {"integer": "a whole number", "number": "a number", "boolean": "yes or no", "date": "a date"}
_KINDS |= {"datetime": "a date and time", "object": "JSON", "record[]": "JSON"}


def _written(*blocks: Block) -> str:
    return markdown_of(blocks).rstrip()


def _described(wanted: Input) -> str:
    kind = _KINDS.get(wanted.type, "a list, with commas" if wanted.is_list else "")
    kind = f"one of {listed([as_text(each) for each in wanted.enum], 20)}" if wanted.enum else kind
    about = "; ".join(filter(None, (wanted.description.rstrip("."), kind)))
    return f"{wanted.name} ({about})" if about else wanted.name


def whom_to_ask(offers: Sequence[Offer]) -> str:
    lines = [f"@{each.mention}: {one_line(each.description, 120) or each.name}" for each in offers[:10]]
    return _written(Sentence("Begin with @ and an agent's handle, so that it is clear who is asked."), Bullets(lines))


def asking_for(plan: Plan, faults: Mapping[str, str], given: Mapping[str, Any]) -> str:
    wanted = [each for each in plan.inputs if each.name in faults]
    refused = [Sentence(fault) for name, fault in faults.items() if name in given]
    if len(wanted) == 1:
        return _written(*refused, Sentence(f"To run {plan.name}, I need {_described(wanted[0])}. What should it be?"))
    form = ", ".join(f"{each.name}=…" for each in wanted)
    lead, end = Sentence(f"To run {plan.name}, I need:"), Sentence(f"You can answer as {form}")
    return _written(*refused, lead, Bullets([_described(each) for each in wanted]), end)


def nothing_new(plan: Plan) -> str:
    names = listed([each.name for each in inputs_to_fill(plan)], 20)
    changing = f", or change {names} as NAME=VALUE" if names else ""
    return _written(Sentence(f"I found nothing in that to act on. Say “again” to run {plan.name} as before{changing}."))


def about(profile: Profile, skills: Sequence[Skill]) -> str:
    lines = []
    for plan in (each.plan for each in skills if each.plan):
        takes = listed([_described(each) for each in inputs_to_fill(plan)], 20)
        lines.append(f"{plan.name} (skill={plan.id}). {plan.description} {f'It takes {takes}.' * bool(takes)}")
    closing = Sentence("You can also ask what I have done, or what I found about something.")
    return _written(Sentence(f"I am {profile.title}. {profile.description}"), Bullets(lines), closing)


def schedule_of(skills: Sequence[Skill], now: datetime) -> str:
    """`now` is in the asker's time zone."""
    lines = []
    for plan in (each.plan for each in skills if each.plan):
        times = plan.schedule.next_times(now, plan.zone) if plan.schedule else []
        lines += [f"{plan.name} runs next {moment_in_words(each, now)}." for each in times]
        lines += [f"{plan.name} polls every {counted(plan.monitor.interval, 'minute')}."] if plan.monitor else []
        lines += [f"{plan.name} runs when an incident opens."] if plan.on_incident else []
    return _written(*map(Sentence, lines or ["I have no schedule, and run only when I am asked."]))
