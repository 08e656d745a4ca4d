"""Takes a message: answers it from the journal, asks for what is missing, or queues an execution."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from typing import Any

from weirkeep.agents.playbooks.inputs import BadInputsError
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.app.agents.acting import Acting
from weirkeep.app.agents.skills import Skill, skill_named
from weirkeep.app.agents.starting import open_agent
from weirkeep.app.chat import phrases, prompts
from weirkeep.app.chat.addressing import Addressed, addressed, agents_on_offer
from weirkeep.app.chat.choosing import fitting_skill, named_skill
from weirkeep.app.chat.conversations import Conversation, Memory, Outcome, StoredTurn, add_turn, memory_of, turns_of
from weirkeep.app.chat.filling import Filler
from weirkeep.app.chat.people import zone_of
from weirkeep.app.chat.quantities import Sort, sort_of
from weirkeep.app.chat.taking import Taken
from weirkeep.app.chat.triggers import best_match
from weirkeep.app.journal.answering import answer
from weirkeep.app.journal.questions import Question, read_follow_up, read_question
from weirkeep.app.journal.reading import Journal
from weirkeep.app.journal.telling import CONVERSATION
from weirkeep.app.playbooks.progress import Stored
from weirkeep.app.playbooks.starting import prepare, queue
from weirkeep.app.playbooks.steering import open_execution
from weirkeep.app.project import Project
from weirkeep.core import limits
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.paging import Window
from weirkeep.core.validators import UNSTORABLE

_TURNS_REMEMBERED, _QUESTIONS_PASSED_ON = 50, 5


def say(
    project: Project, actor: Actor, message: str, conversation: Conversation | None = None, zone: tzinfo = UTC
) -> StoredTurn:
    """Without a conversation it begins one. `zone` holds unless the actor has set their own.

    An execution is left queued, for the caller to carry on. A message that is refused is not stored.
    """
    require(actor, Access.VIEWER, "chat")
    message = _checked(message)
    earlier = turns_of(project, conversation, Window(_TURNS_REMEMBERED)).items if conversation else ()
    current = next((turn.outcome.agent for turn in earlier if turn.outcome.agent), None)
    if (meant := addressed(project, actor, message, current)) is None:
        outcome = Outcome(prompts.whom_to_ask(agents_on_offer(project, actor)))
    else:
        now = project.clock().astimezone(zone_of(project, actor, zone))
        taken = _Hearing(project, actor, meant, now, earlier, memory_of(earlier, meant.agent.agent.id)).outcome()
        outcome = replace(taken, agent=meant.agent.agent.id, handle=meant.agent.mention)
    return add_turn(project, actor, conversation, message, outcome)


def _checked(message: str) -> str:
    if len(message) > limits.MESSAGE_CHARACTERS:
        raise InvalidInputError(
            f"A message has at most {limits.MESSAGE_CHARACTERS:,} characters.", "Shorten it.", field="message"
        )
    if UNSTORABLE.search(message):
        raise InvalidInputError("The message holds a character that is no text.", "Type it anew.", field="message")
    if not message.strip():
        raise InvalidInputError(
            "The message is empty.", "Write one such as '@analyst revenue by month'.", field="message"
        )
    return message.replace("\r\n", "\n").strip()


@dataclass(frozen=True)
class _Hearing:
    project: Project
    actor: Actor
    meant: Addressed
    now: datetime
    # The newest first.
    earlier: Sequence[StoredTurn]
    memory: Memory

    def outcome(self) -> Outcome:
        text, memory = self.meant.text, self.memory
        if about_its_work := self._question():
            question, asked = about_its_work
            said = answer(Journal(self.project, self.actor, self.meant.agent), question, self.now)
            return Outcome(said, memory=memory.model_copy(update={"asked_of_journal": asked}))
        if memory.missing and phrases.withdraws(text):
            return Outcome("Nothing was started.", memory=Memory())
        if self.meant.is_implied and not memory.missing and (reply := self._small_talk()):
            return Outcome(reply)
        acting, skills = open_agent(self.project, self.actor, self.meant.agent.mention)
        if phrases.asks_for_help(text):
            return Outcome(prompts.about(acting.profile, skills))
        if phrases.asks_for_schedule(text):
            return Outcome(prompts.schedule_of(skills, self.now))
        return self._request(acting, skills)

    def _question(self) -> tuple[Question, list[str]] | None:
        text, before = self.meant.text, self.memory.asked_of_journal
        if question := read_question(text, self.now):
            return None if question.is_doubtful and self._could_be_its_task() else (question, [text])
        question = read_question(before[0], self.now) if before else None
        for each in (*before[1:], text):
            question = question and read_follow_up(each, question, self.now)
        return (question, [*before, text]) if question else None

    def _could_be_its_task(self) -> bool:
        acting, skills = open_agent(self.project, self.actor, self.meant.agent.mention)
        plans = [each.plan for each in skills if each.plan]
        triggers = [*acting.profile.triggers, *(phrase for plan in plans for phrase in plan.triggers)]
        takes_any = any(sort_of(each) is Sort.QUESTION for plan in plans for each in plan.inputs)
        return takes_any or best_match(triggers, self.meant.text) is not None

    def _small_talk(self) -> str | None:
        """Neither "thanks" nor "yes" runs anything again, and only a decision on what was shown passes a gate."""
        text = self.meant.text
        if phrases.decides(text) or phrases.withdraws(text):
            return "A message neither decides a gate nor stops a run. Each has its own buttons and commands."
        return "Say what I should do next, or ask what I have done." if phrases.is_pleasantry(text) else None

    def _request(self, acting: Acting, skills: Sequence[Skill]) -> Outcome:
        memory, (skill, text) = self.memory, named_skill(skills, self.meant.text)
        last = next((each for each in skills if each.id == memory.skill), None)
        is_answer = bool(last and memory.missing and text and not phrases.only_says_go(text) and skill in (None, last))
        fitting = fitting_skill(self.project, skills, text)
        is_answer &= self.meant.is_implied or fitting in (None, last)
        follows = is_answer or self.meant.is_implied or phrases.continues(text)
        skill = skill or (last if is_answer else fitting) or (last if follows else None)
        skill = skill or skill_named(skills, None)
        plan = skill.checked()
        known = {each.name: memory.inputs[each.name] for each in plan.inputs if each.name in memory.inputs}
        # With a mention it is a sentence, from which a name still has to be picked.
        texts = [each.name for each in plan.inputs if sort_of(each) is Sort.TEXT and not self.meant.is_implied]
        asked = [name for name in memory.missing if is_answer and name not in texts]
        taken = Filler(self.project, acting, plan, self.now, asked, known if follows else {}).fill(text)
        is_idle = not (taken.values or taken.left_over or phrases.repeats(text) or fitting)
        if self.meant.is_implied and is_idle and skill is last and not is_answer:
            return Outcome(prompts.nothing_new(plan))
        return self._started(acting, skill, _kept(plan, known, taken, follows=follows) | taken.values)

    def _started(self, acting: Acting, skill: Skill, given: dict[str, Any]) -> Outcome:
        plan, inputs = skill.checked(), {name: value for name, value in given.items() if value is not None}
        has_memory = any(each.name == CONVERSATION and each.is_list and each.name not in inputs for each in plan.inputs)
        questions = {CONVERSATION: list(self._earlier_questions())[::-1]} if has_memory else {}
        try:
            start = prepare(self.project, acting.actor, plan, inputs | questions, agent=acting)
        except BadInputsError as error:
            sound = {name: value for name, value in inputs.items() if name not in error.faults}
            memory = Memory(skill=skill.id, inputs=sound, missing=list(error.faults))
            return Outcome(prompts.asking_for(plan, error.faults, inputs), memory=memory)
        return Outcome(memory=Memory(skill=skill.id, inputs=inputs), execution_id=queue(self.project, start).number)

    def _earlier_questions(self) -> Iterator[str]:
        """The newest first, each as it was made to stand alone."""
        own = [turn.outcome for turn in self.earlier if turn.outcome.agent == self.meant.agent.agent.id]
        for outcome in [each for each in own if each.execution_id][:_QUESTIONS_PASSED_ON]:
            with suppress(NotFoundError):
                stored = Stored(self.project, open_execution(self.project, self.actor, str(outcome.execution_id)))
                steps = [step for step in stored.execution.plan.steps if CONVERSATION in step.uses]
                found = [*(stored.output_of(step.name) for step in steps), stored.execution.inputs]
                questions = (each.get("question") or each.get("query") for each in found if isinstance(each, dict))
                yield from [each for each in questions if isinstance(each, str)][:1]


def _kept(plan: Plan, known: dict[str, Any], taken: Taken, *, follows: bool) -> dict[str, Any]:
    """A follow-up keeps all earlier inputs. A new request that gives some keeps only those that are needed."""
    by_name = {each.name: each for each in plan.inputs}
    if taken.left_over:
        # It names something new, so it is safer to ask than to run for the old name.
        known = {name: value for name, value in known.items() if sort_of(by_name[name]) is not Sort.TEXT}
    return (
        known if follows else {name: value for name, value in known.items() if taken.values and by_name[name].is_needed}
    )
