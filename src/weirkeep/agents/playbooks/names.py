"""Works out, before anything runs, what each reference of a playbook leads to."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from weirkeep.agents.playbooks.dates import DATE_NAMES, is_date_variable
from weirkeep.agents.playbooks.inputs import Input
from weirkeep.agents.playbooks.kinds import OBJECT, UNKNOWN, kinds_of, shape_at
from weirkeep.agents.playbooks.written import Step
from weirkeep.agents.references import Reference
from weirkeep.core.errors import NotFoundError, did_you_mean
from weirkeep.files.shape import Shape

_TYPES: dict[str, Any] = {"string": str, "integer": int, "number": float, "boolean": bool, "date": date}
_TYPES |= {"datetime": date, "object": dict[str, Any], "record": dict[str, Any], "array": list[Any], "any": Any}


def input_shape(declared: Input) -> Shape:
    item = _TYPES[declared.type.removesuffix("[]")]
    return Shape.of(list[item] if declared.type.endswith("[]") else item)  # type: ignore[valid-type]


class Names:
    """Looks names up in the order of `Variables`. One that is nothing else becomes an input."""

    def __init__(self, inputs: Sequence[Input], steps: Sequence[Step]) -> None:
        self.inputs = {each.name: each for each in inputs}
        self.undeclared: list[str] = []
        self._later = list(steps)
        self._by_key: dict[str, Shape] = {}
        self._by_step: dict[str, Shape] = {}

    @property
    def known(self) -> list[str]:
        return [*self._by_key, *(name for name in self.inputs if name not in self.undeclared), *DATE_NAMES]

    def passed(self, step: Step, output: Shape) -> None:
        self._later = [each for each in self._later if each is not step]
        self._by_key[step.output_key or step.name] = self._by_step[step.name] = output

    def shape_of(self, reference: Reference, own: Mapping[str, Shape], wanted: Shape, *, may_be_input: bool) -> Shape:
        """`own` holds the item of a repeated step. `wanted` is what the place takes, if the reference is all of it."""
        name = reference.name
        if name in own or name in self._by_key:
            return shape_at(own[name] if name in own else self._by_key[name], reference)
        if name in self.inputs and not (name in self.undeclared and reference.steps):
            return shape_at(input_shape(self.inputs[name]), reference)
        if is_date_variable(name):
            return shape_at(Shape.of(str), reference)
        if name in self._by_step:
            return shape_at(self._by_step[name], reference)
        is_data = bool(reference.steps) or OBJECT in kinds_of(wanted.item if wanted.is_list else wanted)
        is_output = is_data or not may_be_input
        # An input may share its name with a later step, though not with an output_key.
        givers = (each for each in self._later if name == each.output_key or (is_output and name == each.name))
        if later := next(givers, None):
            cause = f"{reference} is the output of the step {later.name}, which has not run by then."
            raise NotFoundError(cause, "A step can use only the steps above it.")
        if is_output:
            fix = did_you_mean(name, self.known, "If it is an input, declare it under `inputs`. Put text in quotes.")
            raise NotFoundError(f"'{name}' is no earlier step's output, and no declared input.", fix)
        self.inputs[name] = Input(name=name[:64], type="any")
        self.undeclared.append(name)
        return UNKNOWN
