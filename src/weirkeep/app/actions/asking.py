"""The semantic layer's tools as actions."""

from dataclasses import replace
from functools import partial
from typing import Any

from weirkeep.app.actions.context import StepContext
from weirkeep.app.semantic.querying import QueryAnswer, QueryRequest, query
from weirkeep.app.semantic.tools import semantic_tools
from weirkeep.runtime.tools import Tool


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    """A step's `query` gives every row, where a model's gives few unless it asks for more."""
    whole: dict[str, Any] = {"takes": QueryRequest, "run": partial(_query, step)}
    return [replace(t, **whole) if t.name == "query" else t for t in semantic_tools(step.project, step.actor)]


def _query(step: StepContext, asked: QueryRequest) -> QueryAnswer:
    answer = query(step.project, step.actor, asked)
    for warning in answer.warnings:
        step.note(warning.message)
    return answer
