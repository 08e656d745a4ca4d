"""Takes a step that has an action: once, or once for each item of a list, with its retries."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from weirkeep.agents.executions.exposure import Exposure
from weirkeep.agents.executions.steps import WHOLE, StepState, StepStatus, load_items, load_output
from weirkeep.agents.executions.watermarks import load_watermark
from weirkeep.agents.expressions import parse
from weirkeep.agents.playbooks.expanding import expanded, references_in, texts_in
from weirkeep.agents.playbooks.plan import ROUTE_OUTPUT, PlannedStep
from weirkeep.agents.references import as_text
from weirkeep.agents.values import Origin, records_in
from weirkeep.app.actions.context import Earlier, StepContext
from weirkeep.app.actions.privacy import exposure_after
from weirkeep.app.playbooks.attempts import attempt, pause
from weirkeep.app.playbooks.exposure import exposure_of_inputs
from weirkeep.app.playbooks.progress import HaltError, Progress
from weirkeep.core import limits
from weirkeep.core.errors import ForbiddenError, InvalidInputError, WeirkeepError
from weirkeep.core.wording import clipped, counted
from weirkeep.store.interruptions import raise_interruption

# A step that kills its process, as by taking all memory, is not started for ever.
_MOST_INTERRUPTIONS = 5
_LONGEST_PAUSE_SECONDS = 3600
_MOST_NOTES = 100


@dataclass
class Performance:
    progress: Progress
    step: PlannedStep
    # The gate before it was not approved.
    is_withheld: bool

    def take(self) -> None:
        """Stores how it went. Raises `HaltError` only for what a step cannot decide, such as a cancellation."""
        state, scope = self.progress.state_of(self.step), self.progress.variables_for(self.step)
        if self.step.for_each is None:
            self._once(state, scope)
            return
        try:
            items = self._items(scope)
        except WeirkeepError as error:
            self._failed(state, error)
            return
        if items is None:
            self.progress.save(replace(state, status=StepStatus.SKIPPED))
        else:
            self._repeat(self.progress.save(replace(state, status=StepStatus.RUNNING, attempts=1)), scope, items)

    def _items(self, scope: Mapping[str, Any]) -> list[Any] | None:
        """None if its condition fails whatever the item."""
        condition = parse(self.step.condition or "true")
        if not condition.names & {self.step.item_name, "index"} and not condition.holds(scope):
            return None
        given = expanded(self.step.for_each, scope)
        if (items := [] if given is None else records_in(given)) is None:
            raise InvalidInputError(f"{self.step.for_each} is not a list.", "If it is an input, give it a list's type.")
        if len(items) > limits.REPEATED_ITEMS:
            raise InvalidInputError(
                f"A step is repeated at most {limits.REPEATED_ITEMS:,} times, not {len(items):,}.", "Filter first."
            )
        return items

    def _repeat(self, state: StepState, scope: Mapping[str, Any], items: list[Any]) -> None:
        progress, step = self.progress, self.step
        with progress.project.store.read() as transaction:
            states = load_items(transaction, progress.execution, step.name)
        for index, item in enumerate(items):
            own = states.get(index) or StepState(step.name, progress.project.clock(), index)
            if own.status in (StepStatus.PENDING, StepStatus.RUNNING, StepStatus.WAITING):
                progress.stop_if_cancelled()
                states[index] = self._once(own, ChainMap({step.item_name: item, "index": index}, scope))  # type: ignore[arg-type]
            if states[index].status is StepStatus.FAILED and step.on_failure == "stop":
                break
        with progress.project.store.read() as transaction:
            outputs = [load_output(transaction, progress.execution, step.name, index) for index in sorted(states)]
        lists = [
            [output] if (found := records_in(output)) is None else found for output in outputs if output is not None
        ]
        results = [record for each in lists for record in each]
        status, message = _verdict(list(states.values()), len(items))
        notes = [note for each in states.values() for note in each.notes]
        origins = _merged([origin for each in states.values() for origin in each.origins])
        done = replace(state, status=status, message=message, notes=_few(notes), origins=origins, count=len(results))
        exposure = max((each.exposure for each in states.values()), default=0)
        progress.save(replace(done, exposure=exposure), {"results": results, "count": len(results), "outputs": outputs})

    def _once(self, state: StepState, scope: Mapping[str, Any]) -> StepState:
        progress, step = self.progress, self.step
        try:
            if step.condition is not None and not parse(step.condition).holds(scope):
                return progress.save(replace(state, status=StepStatus.SKIPPED))
            if (arguments := self._permitted(expanded(step.arguments, scope))) is None:
                return progress.save(replace(state, status=StepStatus.WITHHELD, message="Its gate was not approved."))
            if state.attempts > step.retries + _MOST_INTERRUPTIONS:
                cause = f"Its process ended {state.attempts} times while it ran, or lost the state."
                raise WeirkeepError(cause, "Check the memory, and the database.")
        except WeirkeepError as error:
            return self._failed(state, error)
        # Going on after a called playbook's gate is no new attempt.
        attempts, failures = state.attempts - (state.status is StepStatus.WAITING), 0
        while True:
            state = progress.save(replace(state, status=StepStatus.RUNNING, attempts=attempts + failures + 1))
            try:
                context = self._context(state)
                output = attempt(step, context, arguments, progress.stop_if_cancelled)
                return self._succeeded(state, context, arguments, output)
            except HaltError as halt:
                with progress.write() as transaction:
                    for each in [state] if state.item == WHOLE else [state, progress.state_of(step)]:
                        progress.record(
                            transaction, replace(each, status=StepStatus(halt.status), message=halt.message)
                        )
                raise
            except WeirkeepError as error:
                raise_interruption(error)
                is_lasting = isinstance(error, InvalidInputError | ForbiddenError)
                if is_lasting or (failures := failures + 1) > step.retries:
                    return self._failed(state, error)
                state = replace(state, notes=[*state.notes, f"Attempt {state.attempts} failed: {error.cause}"])
            delay = min(step.retry_delay_seconds * 2 ** (failures - 1), _LONGEST_PAUSE_SECONDS)
            pause(delay, progress.stop_if_cancelled)

    def _permitted(self, arguments: dict[str, Any]) -> dict[str, Any] | None:
        """Behind a gate that was not approved nothing is written, but whoever asked still gets their answer."""
        if not (self.is_withheld and self.step.writes):
            return arguments
        given = arguments.get("destinations") if self.step.action == ROUTE_OUTPUT else None
        chats = [each for each in given or () if isinstance(each, dict) and each.get("type") == "chat"]
        return {**arguments, "destinations": chats, "auto_enrich_graph": False} if chats else None

    def _failed(self, state: StepState, error: WeirkeepError) -> StepState:
        raise_interruption(error)
        return self.progress.save(replace(state, status=StepStatus.FAILED, message=str(error)))

    def _succeeded(self, state: StepState, context: StepContext, arguments: dict[str, Any], output: Any) -> StepState:
        records, mark = records_in(output), None
        if context.next_watermark is not None:
            mark = {"state": context.next_watermark, "shown": output.get("watermark")}
        origins = [self._own_origin(arguments)] if "connector" in arguments or not context.origins else context.origins
        notes, count = _few([*state.notes, *context.notes]), None if records is None else len(records)
        done = replace(state, status=StepStatus.SUCCEEDED, message=None, notes=notes, origins=origins, count=count)
        exposure = int(exposure_after(context, self.step.action, output))
        return self.progress.save(replace(done, exposure=exposure), output, mark)

    def _context(self, state: StepState) -> StepContext:
        progress, execution, mark = self.progress, self.progress.execution, None
        if self.step.is_detector:
            with progress.project.store.read() as transaction:
                mark = load_watermark(transaction, execution.playbook, execution.owner, execution.watching, state.step)
        agent = progress.acting()
        return StepContext(
            agent.in_project(progress.project) if agent else progress.project,
            agent.actor if agent else progress.actor,
            playbook=execution.playbook,
            title=execution.plan.name,
            execution_id=execution.id,
            step=state.step,
            key=execution.key_of(state.step, state.item),
            timezone=execution.plan.zone,
            dry_run=execution.dry_run,
            inputs=execution.inputs,
            origins=self._given_origins(),
            earlier=self._earlier,
            watermark=mark,
            agent=agent,
            exposure=self._exposure,
            connectors=execution.plan.connectors_named(),
        )

    @cached_property
    def _exposure(self) -> Exposure:
        return exposure_of_inputs(self.progress, self.step)

    def _earlier(self) -> list[Earlier]:
        progress = self.progress
        done = (s for s in progress.before(self.step) if s.action and progress.status_of(s) is StepStatus.SUCCEEDED)
        return [
            Earlier(s.name, s.action, s.key, progress.output_of(s.name), progress.states[s.name].origins) for s in done
        ]

    def _given_origins(self) -> list[Origin]:
        given = self.step.arguments
        texts = texts_in([given.get("data"), given, self.step.for_each])
        scope, states = self.progress.variables_for(self.step), self.progress.states
        steps = dict.fromkeys(scope.step_called(each.name) for _, text in texts for each in references_in(text))
        return _merged([origin for name in steps if name in states for origin in states[name].origins])

    def _own_origin(self, arguments: Mapping[str, Any]) -> Origin:
        asked = {name: value for name, value in arguments.items() if name not in _NOT_ASKED and value is not None}
        query = ", ".join(f"{name}={clipped(as_text(value), 200)}" for name, value in asked.items())
        source, endpoint = arguments.get("connector") or self.step.action, arguments.get("endpoint")
        return Origin(source=str(source), endpoint=endpoint, query=query, at=self.progress.project.clock())


_NOT_ASKED = ("connector", "endpoint", "data", "id_field", "watermark_field", "look_back", "max_records")


def _verdict(items: Sequence[StepState], total: int) -> tuple[StepStatus, str | None]:
    if failed := [each for each in items if each.status is StepStatus.FAILED]:
        others = f" {counted(len(failed) - 1, 'other')} failed too." if failed[1:] else ""
        return StepStatus.FAILED, f"Item {failed[0].item + 1:,} of {total:,}: {failed[0].message}{others}"
    withheld = next((each for each in items if each.status is StepStatus.WITHHELD), None)
    return (StepStatus.WITHHELD, withheld.message) if withheld else (StepStatus.SUCCEEDED, None)


def _few(notes: list[str]) -> list[str]:
    return notes if len(notes) <= _MOST_NOTES else [*notes[:_MOST_NOTES], f"And {len(notes) - _MOST_NOTES:,} more."]


def _merged(origins: Sequence[Origin]) -> list[Origin]:
    """One for each endpoint, with all that it was asked."""
    found: dict[tuple[str, str | None], Origin] = {}
    for origin in origins:
        first = found.setdefault(key := (origin.source, origin.endpoint), origin)
        if origin.query not in first.query.split("; "):
            found[key] = first.model_copy(update={"query": clipped(f"{first.query}; {origin.query}", 1000)})
    return list(found.values())
