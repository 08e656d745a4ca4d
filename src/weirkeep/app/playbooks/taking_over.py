"""A poll that wrote and was then cancelled, or whose playbook has changed, hands its work to the next one.

The new one has the same items and the same keys for its writes, so it repeats none and leaves out none.
"""

from collections.abc import Iterator, Mapping
from itertools import takewhile

from weirkeep.agents.executions.records import Execution
from weirkeep.agents.executions.steps import (
    WHOLE,
    StepState,
    StepStatus,
    begun_writes,
    copy_steps,
    load_items,
    load_steps,
)
from weirkeep.agents.executions.stored import change_execution, find_executions
from weirkeep.agents.playbooks.plan import ROUTE_OUTPUT, Plan, PlannedStep
from weirkeep.app.playbooks.reopening import reopen
from weirkeep.store.database import Transaction

_DONE = (StepStatus.SUCCEEDED, StepStatus.SKIPPED)
# These know by their key whether they have written, whatever data they are given.
_KEYED = ("save_to_workspace", ROUTE_OUTPUT)


def take_over(transaction: Transaction, poll: Execution, new: Execution) -> Execution | None:
    """None if there is no write to keep, since the new one can then simply take the items again."""
    if not poll.is_undone_poll:
        return None
    states = load_steps(transaction, poll)
    begun, kept = begun_writes(poll, states), _kept_steps(poll.plan, new.plan, states)
    if not (tokens := {name: token for name, token in begun.items() if name in kept}):
        return None
    copy_steps(transaction, poll, new, kept)
    unfinished = [name for name in kept if name not in states or states[name].status not in _DONE]
    for called in _calls(transaction, poll, [name for name in unfinished if name in tokens]):
        change_execution(transaction, called, parent_id=new.number)
    change_execution(transaction, poll, write_tokens=None)
    # An approval was for the steps as they were.
    return reopen(transaction, change_execution(transaction, new, write_tokens=tokens), ask_again=True)


def _kept_steps(old: Plan, new: Plan, states: Mapping[str, StepState]) -> list[str]:
    def is_same(pair: tuple[PlannedStep, PlannedStep]) -> bool:
        is_done = pair[0].name in states and states[pair[0].name].status in _DONE
        return pair[0] == pair[1] and (is_done or _called_by(old, pair[0]) == _called_by(new, pair[1]))

    unchanged = [step.name for step, _ in takewhile(is_same, zip(old.steps, new.steps, strict=False))]
    return list(dict.fromkeys([*unchanged, *_kept_past_a_change(old, new, states)]))


def _kept_past_a_change(old: Plan, new: Plan, states: Mapping[str, StepState]) -> Iterator[str]:
    """The items, and what was written of them. The steps between are taken again, as they are now."""
    if _watched(old) != _watched(new):
        return
    before = {step.name: step for step in old.steps}
    for step in new.steps:
        was, is_done = before.get(step.name), step.name in states and states[step.name].status is StepStatus.SUCCEEDED
        if step.is_detector and is_done:
            yield step.name
        is_alike = was and (was.action, was.arguments, was.for_each) == (step.action, step.arguments, step.for_each)
        # Of a repeated step that is half done, the items may no longer be in their places.
        if step.writes and is_alike and (is_done or (step.action in _KEYED and step.for_each is None)):
            yield step.name


def _watched(plan: Plan) -> list[tuple[object, ...]]:
    detectors = (step for step in plan.steps if step.is_detector)
    return [(s.name, s.action, s.arguments.get("connector"), s.arguments.get("endpoint")) for s in detectors]


def _called_by(plan: Plan, step: PlannedStep) -> Plan | None:
    return plan.called.get(str(step.arguments.get("playbook")))


def _calls(transaction: Transaction, poll: Execution, steps: list[str]) -> list[Execution]:
    """The executions that those steps have started."""
    keys = {poll.key_of(name, item) for name in steps for item in (WHOLE, *load_items(transaction, poll, name))}
    return [each for each in find_executions(transaction, parent_id=poll.number) if each.trigger_key in keys]
