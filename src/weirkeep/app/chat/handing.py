"""One agent handing work to another. That runs as itself, and each keeps its own journal."""

from dataclasses import replace
from functools import partial

from weirkeep.agents.executions.exposure import Exposure
from weirkeep.agents.executions.records import Execution
from weirkeep.agents.executions.stored import lineage_of
from weirkeep.agents.profiles.stored import BUILT_IN
from weirkeep.agents.values import records_in
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.journaling import agent_of
from weirkeep.app.actions.sources import confines_of
from weirkeep.app.actions.steering import HandedOver, HandOver
from weirkeep.app.agents.acting import Acting
from weirkeep.app.agents.directory import find_agent
from weirkeep.app.agents.skills import Skill, skill_named
from weirkeep.app.agents.starting import open_agent
from weirkeep.app.chat.choosing import fitting_skill
from weirkeep.app.chat.filling import Filler
from weirkeep.app.chat.results import result_of
from weirkeep.app.journal.remarks import has_own_entry, remark
from weirkeep.app.journal.telling import result_step
from weirkeep.app.playbooks.calling import Callee, begin_call, finish_call
from weirkeep.app.playbooks.starting import prepare
from weirkeep.core import limits
from weirkeep.core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from weirkeep.core.wording import listed


def hand_over(step: StepContext, asked: HandOver) -> HandedOver:
    name = f"@{asked.agent.removeprefix('@')}"
    called = begin_call(step, partial(_callee, step, asked))
    remark(step, said := f"Handed {called.plan.name} over to {name}, as {called.id}.")
    stored = finish_call(step, called, name)
    step.note(said)
    last = result_step(stored)
    return HandedOver.model_construct(
        execution_id=called.id,
        outputs=dict(stored.outputs()),
        reply=result_of(stored),
        results=(records := records_in(stored.output_of(last.name)) if last else None),
        count=len(records or ()),
    )


def _callee(step: StepContext, asked: HandOver, caller: Execution) -> Callee:
    project, giver = step.project, agent_of(step, "hand_over")
    with project.store.read() as transaction:
        depth = sum(has_own_entry(transaction, each) for each in lineage_of(transaction, caller))
    if depth > limits.HAND_OVERS:
        cause = f"Work is handed over at most {limits.HAND_OVERS} times in a row."
        raise InvalidInputError(cause, "Look for agents that hand it to each other.")
    taker, skills = _taker(step, giver, asked.agent)
    _keep_confined(step, taker)
    skill = skill_named(skills, asked.skill) if asked.skill else fitting_skill(project, skills, asked.message)
    if (plan := (skill or skill_named(skills, None)).checked()).is_poll:
        raise InvalidInputError(f"{plan.id} keeps a watermark, so it cannot be handed work.", "Name another skill.")
    # By rules alone, since the message may be made of what a page said.
    filler = Filler(project, taker, plan, project.clock().astimezone(step.timezone))
    inputs = filler.fill(asked.message, use_model=False).values | (asked.model_extra or {})
    start = prepare(project, taker.actor, plan, inputs, agent=taker)
    columns = {"owner": taker.owner, "started_by": taker.invoker.name, **taker.columns}
    return Callee(plan, start.inputs, columns, f"@{giver.agent.handle} handed this over, in {caller.id}.")


def _taker(step: StepContext, giver: Acting, mention: str) -> tuple[Acting, list[Skill]]:
    """The giver's owner reads what comes back, so it is an agent of which they have the use too.

    For the same reason a built-in one works with the owner's grants, and not with the invoker's.
    """
    try:
        agent = find_agent(step.project, giver.actor, mention).agent
        return open_agent(step.project, giver.actor if agent.owner == BUILT_IN else giver.invoker, agent.id)
    except (NotFoundError, ConflictError):
        who = listed(list(dict.fromkeys((giver.invoker.name, giver.actor.name)))).replace(", ", " and ")
        cause = f"@{mention.removeprefix('@')[:64]} is not one agent that {who} may use."
        raise ForbiddenError(cause, "Check its handle, and with whom it is shared.") from None


def _keep_confined(step: StepContext, taker: Acting) -> None:
    if step.exposure < Exposure.CONFINED:
        return
    if not confines_of(replace(step, agent=taker)).origins() <= confines_of(step).origins():
        cause = f"A model has read private data, and @{taker.agent.handle} reaches hosts that this agent does not."
        raise ForbiddenError(cause, "Bind its connectors to this agent too, or hand over before the model's step.")
