"""Checks one step after another against its action's contract, and plans it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ValidationError, create_model

from weirkeep.agents.playbooks.contracts import MODEL_ACTIONS, Catalogue, Contract
from weirkeep.agents.playbooks.expanding import Language, language_at, references_in, texts_in, with_texts
from weirkeep.agents.playbooks.inputs import Input
from weirkeep.agents.playbooks.kinds import OBJECT, UNKNOWN, described, fits, kinds_of, list_in
from weirkeep.agents.playbooks.names import Names
from weirkeep.agents.playbooks.plan import ROUTE_OUTPUT, Gate, Plan, PlannedStep
from weirkeep.agents.playbooks.wiring import Wired, braced
from weirkeep.agents.playbooks.written import Step, requoted
from weirkeep.agents.references import whole_reference
from weirkeep.agents.values import fitted
from weirkeep.core.errors import WeirkeepError, did_you_mean
from weirkeep.files.document import Document, Origin, Problem
from weirkeep.files.shape import Place, Shape

_GATE_KEYS = {"preview_from", "preview_limit", "timeout_minutes", "on_timeout", "on_reject"}
_NOT_FOR_GATES = {"action", "input_key", "for_each", "retries", "retry_delay_seconds", "timeout_seconds", "on_failure"}
_STEP_KEYS = [each.alias or name for name, each in Step.model_fields.items()]


class GateOutput(BaseModel):
    approved: bool
    decided_by: str | None


@dataclass
class StepChecker:
    document: Document
    catalogue: Catalogue
    names: Names
    is_deterministic: bool
    warnings: list[Problem] = field(default_factory=list)
    planned: list[PlannedStep] = field(default_factory=list)
    called: dict[str, Plan] = field(default_factory=dict)
    _own: dict[str, Shape] = field(default_factory=dict)
    _uses: list[str] = field(default_factory=list)

    def check(self, wired: Wired) -> None:
        step, self._own, self._uses = wired.step, {}, []
        for place in wired.repeated:
            self.refuse(place, f"The step {step.name} is given '{place[-1]}' twice.", "Keep one.")
        for_each = self._repetition(wired)
        if step.condition is not None:
            self._refer((*wired.place, "condition"), step.condition, Language.CONDITION)
        is_gate = step.step_type == "approval" or (not step.action and step.prompt is not None)
        own, output = self._gate(wired) if is_gate else self._action(wired)
        shared = step.model_dump(include=set(Step.model_fields) & set(PlannedStep.model_fields) - {"action"})
        shared |= {"key": step.output_key or step.name, "for_each": for_each, "uses": tuple(dict.fromkeys(self._uses))}
        self.planned.append(PlannedStep(**shared, **own))
        if self.planned[-1].is_detector and for_each is not None:
            self.refuse(wired.place, "A detector keeps one watermark, so it cannot be repeated.", "Write one for each.")
        if for_each is not None and _replaces_one_table(self.planned[-1]):
            cause = "With mode: replace, each item would erase the rows of those before it."
            self.refuse(wired.place, cause, "Save them all in one later step, or put the item in table_name.")
        self.names.passed(step, output if for_each is None else Shape.of(_repeated_output()))

    def refuse(self, place: Place, cause: str, fix: str = "") -> None:
        self.document.problems.append(Problem(self.document.origin_of(place), cause, fix))

    @contextmanager
    def _blaming(self, place: Place) -> Iterator[None]:
        try:
            yield
        except WeirkeepError as error:
            self.refuse(place, error.cause, error.fix)

    def _repetition(self, wired: Wired) -> Any:
        if (given := wired.step.for_each) is None:
            return None
        given, place = braced(given) if isinstance(given, str) else requoted(given), (*wired.place, "for_each")
        shapes = [self._refer((*place, *within), text) for within, text in texts_in(given)]
        items = list_in(shapes[0]) if isinstance(given, str) else UNKNOWN
        if items is None:
            self.refuse(place, f"for_each needs a list, but {given} is {described(shapes[0])}.")
        self._own = {wired.step.item_name: (items or UNKNOWN).item, "index": Shape.of(int)}
        return given

    def _gate(self, wired: Wired) -> tuple[dict[str, Any], Shape]:
        step = wired.step
        for key in sorted(_NOT_FOR_GATES & step.model_fields_set):
            self.refuse((*wired.place, key), f"'{key}' is not for an approval step.", "Remove it.")
        for name, place in wired.places.items():
            self.refuse(place, f"'{name}' is not a known key.", did_you_mean(name, _STEP_KEYS, "Remove it."))
        prompt = step.prompt or step.description or f"Go on after {step.name}?"
        self._refer((*wired.place, "prompt"), prompt)
        if preview := step.preview_from and braced(step.preview_from):
            self._refer((*wired.place, "preview_from"), preview, may_be_input=False)
        gate = Gate(prompt=prompt, preview=preview, **step.model_dump(include=_GATE_KEYS - {"preview_from"}))
        return {"type": "approval", "gate": gate}, Shape.of(GateOutput)

    def _action(self, wired: Wired) -> tuple[dict[str, Any], Shape]:
        step, contract = wired.step, self._contract(wired)
        for key in sorted(_GATE_KEYS & step.model_fields_set):
            self.refuse((*wired.place, key), f"'{key}' is only for an approval step.", "A limit is timeout_seconds.")
        takes = Shape.of(contract.takes) if contract else UNKNOWN
        if step.input_key:
            records = (name for name, each in takes.fields.items() if OBJECT in kinds_of(each.item))
            wired.add("data" if "data" in takes.fields else next(records, "data"), braced(step.input_key), "input_key")
        if step.action == ROUTE_OUTPUT and "data" not in wired.arguments and (latest := self._latest_data()):
            wired.add("data", f"{{{latest}}}")
        if step.action == "research_with_tools" and "query" not in wired.arguments:
            self.names.inputs.setdefault("query", Input(name="query", required=False, description="The question."))
        for place, text in texts_in(wired.arguments):
            is_output = wired.place_of(place)[-1] == "input_key" or place[::2] == ("sections", "data")
            self._refer(wired.place_of(place), text, language_at(place), takes.at(place), may_be_input=not is_output)
        if contract is None:
            return {"type": "tool"}, UNKNOWN
        arguments = {**contract.implied, **wired.arguments}
        self._validate(wired, arguments, contract)
        own = {"action": contract.action, "arguments": arguments, "writes": contract.writes}
        return own | {"type": self._type(wired, contract)}, Shape.of(contract.returns)

    def _contract(self, wired: Wired) -> Contract | None:
        if not (action := wired.step.action):
            self.refuse(wired.place, f"The step {wired.step.name} has no action.", "Give one, or step_type: approval.")
            return None
        try:
            contract = self.catalogue.contract(action, wired.arguments)
        except WeirkeepError as error:
            self.refuse(wired.places.get(error.field or "", (*wired.place, "action")), error.cause, error.fix)
            return None
        if contract.called:
            self.called[contract.called.id] = contract.called
        return contract

    def _type(self, wired: Wired, contract: Contract) -> str:
        kind = "llm_task" if contract.action in MODEL_ACTIONS else "tool"
        if wired.step.step_type not in (None, kind):
            self.refuse((*wired.place, "step_type"), f"{contract.action} needs step_type: {kind}.")
        below = [each.type for each in contract.called.all_steps()] if contract.called else []
        if self.is_deterministic and "llm_task" in (kind, *below):
            cause = f"The step {wired.step.name} uses a model, but the playbook is deterministic."
            self.refuse(wired.place, cause, "Set execution_mode to hybrid, or remove the step.")
        return kind

    def _latest_data(self) -> str | None:
        data = (each for each in reversed(self.planned) if not each.gate and each.action != "set_monitor_watermark")
        return next((each.key for each in data if not each.writes), self.planned[-1].key if self.planned else None)

    def _refer(
        self,
        place: Place,
        text: str,
        language: Language = Language.TEXT,
        wanted: Shape = UNKNOWN,
        *,
        may_be_input: bool = True,
    ) -> Shape:
        """Gives the shape of a reference that is the whole text."""
        is_whole = language in (Language.TEXT, Language.SQL) and whole_reference(text)
        references, shape, wanted = [], UNKNOWN, wanted if is_whole else UNKNOWN
        with self._blaming(place):
            references = references_in(text, language)
        for reference in references:
            self._uses.append(reference.name)
            is_new, is_braced = reference.name not in self.names.inputs, f"{{{reference.name}" in text
            with self._blaming(place):
                shape = self.names.shape_of(reference, self._own, wanted, may_be_input=may_be_input and is_braced)
            if (
                is_new
                and reference.name in self.names.inputs
                and (near := did_you_mean(reference.name, self.names.known))
            ):
                self.warnings.append(
                    Problem(self.document.origin_of(place), f"{reference} is taken as an input.", near)
                )
        if not fits(shape, wanted):
            self.refuse(place, f"'{place[-1]}' takes {described(wanted)}, but {text} is {described(shape)}.")
        return shape if is_whole else UNKNOWN

    def _validate(self, wired: Wired, arguments: dict[str, Any], contract: Contract) -> None:
        """The values that are written out. What rests on a reference is validated when it is known."""
        given = with_texts(arguments, lambda text, place: True if language_at(place) is Language.CONDITION else text)
        try:
            contract.takes.model_validate(given := fitted(given, contract.takes))
        except ValidationError as error:
            origins: dict[Place, Origin] = {(): self.document.origin_of(wired.place)}
            for name, start in wired.places.items():
                origins[(name,)] = self.document.origin_of(start)
                inside = (
                    (at[len(start) :], line) for at, line in self.document.origins.items() if at[: len(start)] == start
                )
                origins |= {(name, *rest): line for rest, line in inside if start != wired.place}
            explained, faults = Document(given, origins).explained(error, contract.takes), {}
            for details, (_, problem) in zip(error.errors(), explained, strict=True):
                if details["type"] == "extra_forbidden" and len(details["loc"]) == 1:
                    problem = problem._replace(fix=did_you_mean(str(details["loc"][0]), _STEP_KEYS) or problem.fix)
                is_open = any(references_in(text) for _, text in texts_in(details["input"]))
                if details["type"] in ("missing", "extra_forbidden", "union_tag_invalid") or not is_open:
                    # Each branch of a union objects to the same value, and the last is the widest.
                    faults[problem.origin, problem.cause.partition(" should ")[0]] = problem
            self.document.problems += [p._replace(cause=_in_step(wired.step, p.cause)) for p in faults.values()]


def _repeated_output() -> type[BaseModel]:
    return create_model("Repeated", results=(list[Any], ...), count=(int, ...), outputs=(list[Any], ...))


def _replaces_one_table(step: PlannedStep) -> bool:
    """Whether every item of a repeated step would replace the same table."""
    given = step.arguments.get("destinations") if step.action == ROUTE_OUTPUT else None
    routed = [each for each in given if isinstance(each, dict)] if isinstance(given, list) else []
    tables = [each | each["config"] if isinstance(each.get("config"), dict) else each for each in routed]
    for table in [step.arguments] if step.action == "save_to_workspace" else tables:
        # A condition may pick one item.
        deciding = [table.get(key) for key in ("table_name", "workspace_id", "database_id", "condition")]
        words = re.findall(r"\w+", " ".join(text for _, text in texts_in([deciding, step.condition])))
        if table.get("mode") == "replace" and {step.item_name, "index"}.isdisjoint(words):
            return True
    return False


def _in_step(step: Step, cause: str) -> str:
    """The document that was validated is the step's inputs, and not the file."""
    return f"In {step.name}, {cause.replace('the file is', 'the inputs are', 1)}"
