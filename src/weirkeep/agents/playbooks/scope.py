"""What references can lead to while an execution runs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from weirkeep.agents.playbooks.dates import DATE_NAMES, date_variable
from weirkeep.agents.playbooks.plan import PlannedStep
from weirkeep.agents.references import StepOutput


class Variables(Mapping[str, Any]):
    """Outputs by their keys, then inputs, dates, and outputs by their steps' names. An output is loaded when needed."""

    def __init__(
        self,
        inputs: Mapping[str, Any],
        now: datetime,
        earlier: Sequence[PlannedStep] = (),
        output_of: Callable[[str], Any] = lambda _: None,
    ) -> None:
        self._inputs, self._now, self._output_of = inputs, now, output_of
        self._keys = {step.key: step.name for step in earlier}
        self._names = [step.name for step in earlier]

    def step_called(self, name: str) -> str | None:
        if name in self._keys:
            return self._keys[name]
        is_taken = name in self._inputs or date_variable(name, self._now)
        return name if name in self._names and not is_taken else None

    def __getitem__(self, name: str) -> Any:
        if step := self.step_called(name):
            output = self._output_of(step)
            return StepOutput(output) if isinstance(output, dict) else output
        if name in self._inputs:
            return self._inputs[name]
        if (day := date_variable(name, self._now)) is None:
            raise KeyError(name)
        return day

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._keys, *self._inputs, *DATE_NAMES, *self._names]))

    def __len__(self) -> int:
        return sum(1 for _ in self)
