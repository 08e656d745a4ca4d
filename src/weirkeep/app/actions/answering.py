"""The actions that answer a person's question in words: `ask` and `explain_incidents`."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from weirkeep.agents.outputs.blocks import Block, Bullets, Heading, Sentence
from weirkeep.agents.outputs.markdown import markdown_of
from weirkeep.agents.values import Arguments
from weirkeep.app.actions.context import StepContext
from weirkeep.app.documents.incidents import IncidentJson, ReportJson, incident_json, report_json
from weirkeep.core.wording import counted, listed
from weirkeep.runtime.tools import Effect, Tool

_INCIDENT = re.compile(r"\b(?:inc_?|incident\s+#?)(\d{1,18})\b", re.I)
_MOST_CHECKS = 8


class Question(Arguments):
    question: str = Field(min_length=1, description="In plain words")
    conversation: list[str] = Field([], description="The earlier questions, the oldest first")


class Answered(BaseModel):
    report: str = Field(description="How the question was read, or what has to be cleared up, in Markdown")
    question: str = Field(description="Standing alone, for the conversation of the next")
    clarification: str | None = None
    columns: list[str] | None = None
    rows: list[list[Any]] | None = None
    truncated: bool = False
    sql: str | None = None
    warnings: list[str] = []


class Worry(Arguments):
    question: str = Field("", description="It may name incidents, tables or connectors; else all that are open")
    limit: int = Field(5, ge=1, le=50, description="The most to explain")


class Explained(BaseModel):
    report: str = Field(description="In Markdown")
    incident_ids: list[str]


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    asking = "Answer a question about the warehouse's measures, asked in plain words, with rows."
    explaining = "Say what is wrong in the open incidents, why, what it affects and what to do."
    return [
        Tool("ask", asking, Effect.READ, Question, Answered, partial(_ask, step)),
        Tool("explain_incidents", explaining, Effect.READ, Worry, Explained, partial(_explain, step)),
    ]


def _ask(step: StepContext, asked: Question) -> Answered:
    from weirkeep.app.semantic.asking import ask

    answer = ask(step.project, step.actor, asked.question, asked.conversation)
    said = (answer.reading or answer.question) if answer.result else answer.clarification or ""
    report = markdown_of([Sentence(each) for each in (said, *answer.notes)])
    if (result := answer.result) is None:
        return Answered(report=report, question=answer.question, clarification=answer.clarification)
    table = result.model_dump(mode="json", include={"columns", "rows", "truncated", "sql"})
    return Answered(report=report, question=answer.question, warnings=[w.message for w in result.warnings], **table)


def _explain(step: StepContext, asked: Worry) -> Explained:
    from weirkeep.app.incidents import list_incidents, show_incident

    project, actor = step.project, step.actor
    still_open = [incident_json(each) for each in list_incidents(project, actor, None, refresh=not step.dry_run)]
    words = set(re.findall(r"\w+(?:-\w+)*", asked.question.casefold()))
    named = list(dict.fromkeys(f"inc_{number}" for number in _INCIDENT.findall(asked.question)))
    meant = named or [each["id"] for each in still_open if words & _subjects(each)]
    ids = (meant or [each["id"] for each in still_open])[: asked.limit]
    opening = f"{counted(len(still_open), 'incident')} {'is' if len(still_open) == 1 else 'are'} open."
    if others := [each["id"] for each in still_open if each["id"] not in ids]:
        opening += f" Ask about {listed(others, 10)} too."
    if not still_open and not any(project.connections()):
        opening += " No warehouse is connected, so none is being checked."
    reports = [report_json(show_incident(project, actor, each, refresh=False)) for each in ids]
    blocks = [Sentence(opening), *(block for each in reports for block in _explanation(each))]
    return Explained(report=markdown_of(blocks), incident_ids=ids)


def _subjects(incident: IncidentJson) -> set[str]:
    tables = [table["table"] for table in (incident["root"], *incident["affected"]) if table]
    return {name.casefold() for name in (*tables, *incident["connectors"], *incident["measures"])}


def _explanation(report: ReportJson) -> Iterator[Block]:
    yield Heading(f"{report['id']}: {report['title']}", 2)
    who = report["assignee"] or listed(list(report["owners"]))
    state = f"{report['severity'].capitalize()} severity, {report['status']}. It opened at {report['opened_at']}."
    yield Sentence(state + f" It is for {who}." * bool(who))
    yield Sentence(f"Likely cause: {report['cause']}" if report["cause"] else "No cause has been worked out yet.")
    failing = [each["message"] for each in report["checks"] if each["active"]]
    more = [f"And {counted(len(failing) - _MOST_CHECKS, 'other check')}."] * (len(failing) > _MOST_CHECKS)
    affected = {"Tables": [f"{t['schema']}.{t['table']}" for t in report["affected"]], "Measures": report["measures"]}
    proposals = [f"Proposed repairs: {listed(report['proposals'])}."] * bool(report["proposals"])
    for title, items in (
        ("What is failing", [*failing[:_MOST_CHECKS], *more]),
        ("What it affects", [f"{kind}: {listed(names, 10)}." for kind, names in affected.items() if names]),
        ("What to do", [*report["steps"], *proposals]),
    ):
        if items:
            yield Heading(title, 3)
            yield Bullets(items)
