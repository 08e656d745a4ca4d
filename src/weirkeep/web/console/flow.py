"""Draws a workflow from top to bottom. Straight arrows give the order, and those at the side lead data past steps."""

from collections.abc import Sequence
from typing import NamedTuple

from weirkeep.agents.composing.wording import label_of
from weirkeep.agents.composing.workflow import Workflow

_WIDTH, _HEIGHT, _ROW, _MARGIN, _SIDE = 176, 46, 70, 6, 52


class Box(NamedTuple):
    y: int
    name: str
    about: str
    kind: str
    # None for the inputs and the outputs.
    step: int | None


class Arrow(NamedTuple):
    path: str
    carries_data: bool


class Flow(NamedTuple):
    boxes: list[Box]
    arrows: list[Arrow]
    width: int
    height: int


def flow_of(workflow: Workflow, destinations: Sequence[str]) -> Flow:
    boxes: list[Box] = []
    rows = dict.fromkeys(workflow.inputs, 0)
    uses: set[tuple[int, int]] = set()

    def add(name: str, about: str, kind: str, step: int | None = None) -> int:
        boxes.append(Box(_MARGIN + len(boxes) * _ROW, name, about, kind, step))
        return len(boxes) - 1

    if workflow.inputs:
        add("Inputs", ", ".join(workflow.inputs), "end")
    for at, step in enumerate(workflow.steps):
        about = "Approval" if step.kind == "gate" else label_of(step.action)
        signs = [words for key, words in (("condition", "if"), ("for_each", "each")) if step.written.get(key)]
        row = add(step.name, " · ".join([*signs, about]), step.kind, at)
        uses |= {(rows[name], row) for name in step.uses if name in rows}
        rows |= {step.name: row, step.key: row}
    if destinations:
        row = add("Outputs", ", ".join(map(label_of, destinations)), "end")
        data = [each for each in workflow.steps if each.kind != "gate" and not (each.contract and each.contract.writes)]
        uses |= {(rows[each.key], row) for each in data[-1:]}
    arrows = [Arrow(_straight(boxes[row]), (row, row + 1) in uses) for row in range(len(boxes) - 1)]
    arrows += [
        Arrow(_around(boxes[start], boxes[end], end - start), True) for start, end in sorted(uses) if end > start + 1
    ]
    return Flow(boxes, arrows, _MARGIN + _WIDTH + _SIDE, 2 * _MARGIN + (len(boxes) - 1) * _ROW + _HEIGHT)


def _straight(box: Box) -> str:
    return f"M{_MARGIN + _WIDTH // 2} {box.y + _HEIGHT}V{box.y + _ROW - 2}"


def _around(start: Box, end: Box, distance: int) -> str:
    edge, top, bottom = _MARGIN + _WIDTH, start.y + _HEIGHT // 2 + 6, end.y + _HEIGHT // 2 - 6
    far = edge + min(16 + 12 * distance, 64)
    return f"M{edge} {top}C{far} {top} {far} {bottom} {edge + 2} {bottom}"
