"""What an execution has to show in a chat: its tables, its charts and its downloads."""

import re
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel, Field

from weirkeep.agents.outputs.blocks import Block, Content, Heading, Picture, Prose, is_chart, page_of
from weirkeep.agents.outputs.markdown import markdown_of, svg_address
from weirkeep.agents.values import records_in
from weirkeep.app.journal.telling import result_step
from weirkeep.app.outputs.documents import files_of
from weirkeep.app.outputs.replying import shortened
from weirkeep.app.playbooks.progress import Stored
from weirkeep.app.playbooks.reports import reply_of
from weirkeep.core.actors import Actor
from weirkeep.core.errors import InvalidInputError

# They are for the next step or the log.
_UNSHOWN = ("read_private_data", "tool_calls", "execution_id")
_MOST_CHARTS = 3


class Download(BaseModel):
    name: str
    path: str = Field(description="In the console.")


def result_of(stored: Stored) -> str:
    """What its chat destinations say, or else its last result. Charts that are not in that follow it."""
    reply, step = reply_of(stored.project, stored.execution), result_step(stored)
    if reply is None:
        reply = markdown_of(list(_blocks(stored.output_of(step.name)))) if step else ""
    drawn = (stored.output_of(each.name) for each in stored.execution.plan.steps if each.action == "create_chart")
    charts = [Picture(each["svg"], str(each.get("title") or "Chart")) for each in drawn if is_chart(each)]
    if not charts and step and step.action in ("ask", "query"):
        charts = _charts_of(stored.output_of(step.name), stored.execution.plan.zone)
    return f"{reply.rstrip()}\n\n{markdown_of([e for e in charts if svg_address(e.svg) not in reply])}".strip()


def downloads_of(stored: Stored, actor: Actor) -> list[Download]:
    execution, step = stored.execution, result_step(stored)
    found = [
        Download(name=each.name, path=each.download_path) for each in files_of(stored.project, actor, execution.id)
    ]
    if step and stored.states[step.name].count and execution.is_over:
        path = f"/executions/{execution.id}/steps/{quote(step.name)}/output.csv"
        found.append(Download(name=f"{step.name}.csv", path=path))
    return found


def _charts_of(answer: dict[str, Any], zone: tzinfo) -> list[Picture]:
    """Of a warehouse's answer, whose measures come last: lines over time, and otherwise bars."""
    from weirkeep.agents.analysis.charts import draw
    from weirkeep.agents.analysis.requests import ChartRequest

    records, columns = records_in(answer) or [], answer.get("columns") or []
    labels = [name for at, name in enumerate(columns) if not at or any(isinstance(r[name], str) for r in records)]
    if len(records) < 2 or len(labels) > 2:
        return []
    times = [name for name in labels if all(re.match(r"\d{4}-\d\d-\d\d", str(r[name])) for r in records)]
    across, *series = sorted(labels, key=lambda name: name not in times)
    asked = {"data": records, "kind": "line" if times else "bar", "x": across, "series": next(iter(series), None)}
    measures = [name for name in columns if name not in labels][:_MOST_CHARTS]
    try:
        drawn = [draw(ChartRequest.model_validate(asked | {"y": [name]}), zone) for name in measures]
    except InvalidInputError:
        return []
    return [Picture(each.svg, each.title) for each in drawn]


def _blocks(output: Any) -> Iterator[Block]:
    fields = output if isinstance(output, dict) else {}
    if prose := next((fields[n] for n in ("reply", "findings", "analysis") if isinstance(fields.get(n), str)), None):
        yield Prose(prose, 1)
    elif "execution_id" in fields and isinstance(fields.get("outputs"), dict):
        yield from _blocks(next(reversed(fields["outputs"].values()), None))
    else:
        is_repeated = fields.keys() == {"results", "count", "outputs"}
        shown = {name: each for name, each in fields.items() if name not in _UNSHOWN} if fields else output
        blocks = page_of(Content("", fields["results"] if is_repeated else shown), 2)
        yield from (part for block in blocks if block != Heading("", 2) for part in shortened(block))
