"""`ask`: from a question to rows. Rules read it if they can; otherwise a model plans it, or the person is asked."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, Field

from weirkeep.app.project import Project
from weirkeep.app.semantic.consulting import open_model, reworded
from weirkeep.app.semantic.indexing import open_searcher
from weirkeep.app.semantic.layer import open_layer
from weirkeep.app.semantic.querying import QueryAnswer, QueryRequest, query
from weirkeep.app.semantic.searching import checked_turns, context
from weirkeep.app.semantic.statements import fetch, opened_for
from weirkeep.app.semantic.today import today_on
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.wording import listed
from weirkeep.semantic.asking.follow_ups import standalone
from weirkeep.semantic.asking.lexicon import Lexicon
from weirkeep.semantic.asking.mentions import calendar_of, connection_of, mentions_in
from weirkeep.semantic.asking.reading import read
from weirkeep.semantic.asking.request import in_words, notes_on, question_of
from weirkeep.semantic.asking.scope import UnclearError
from weirkeep.semantic.asking.values import find_values
from weirkeep.semantic.layer import Layer
from weirkeep.semantic.retrieval.lookups import respelt
from weirkeep.semantic.retrieval.records import Context
from weirkeep.warehouse.errors import QueryError


class Answer(BaseModel):
    """It has either a `result` or a `clarification`."""

    question: str = Field(description="Standing alone. Pass it as the conversation of the next question.")
    planned_by: Literal["rules", "model"] | None = None
    reading: str | None = Field(None, description="How the rules understood the question.")
    request: QueryRequest | None = Field(None, description="Null where the model wrote the SQL itself.")
    result: QueryAnswer | None = None
    clarification: str | None = None
    repairs: int = 0
    context: Context
    notes: list[str] = []


def ask(
    project: Project, actor: Actor, question: str, conversation: Sequence[str] = (), *, use_model: bool = True
) -> Answer:
    """`conversation` holds the earlier questions, the oldest first."""
    require(actor, Access.VIEWER, "ask questions")
    question, conversation = checked_turns(question, conversation)
    layer, notes = open_layer(project), list[str]()
    with open_model(project, wanted=use_model and bool(conversation)) as model:
        if model and (rewritten := reworded(model, question, notes, conversation)):
            question, conversation = rewritten, []
    today = _today(project, actor, layer, [question, *reversed(conversation)])
    values = _values(project, actor, layer, [*conversation, question], notes)
    question = standalone(layer, question, conversation, today, values)
    found = context(project, actor, question, use_model=use_model)
    answer = Answer(question=question, context=found, notes=[*notes, *found.notes])
    try:
        return _by_rules(project, actor, layer, answer, values, today)
    except (UnclearError, InvalidInputError, NotFoundError) as doubt:
        answer.clarification = str(doubt) or found.clarification or _which_measure(found)
    if mended := _mended(project, layer, question, values):
        answer.clarification = f"Did you mean '{mended}'?"
    with open_model(project, wanted=use_model and not found.clarification) as model:
        if model is None:
            return answer
        from weirkeep.app.semantic.planning import planned

        outcome = planned(project, actor, model, question, found)
    answer.repairs, answer.notes = outcome.repairs, [*answer.notes, *outcome.notes]
    if outcome.result or outcome.clarification:
        answer.planned_by, answer.request = "model", outcome.request
        answer.result, answer.clarification = outcome.result, outcome.clarification
    return answer


def _today(project: Project, actor: Actor, layer: Layer, questions: list[str]) -> date:
    """The warehouse is troubled only if a period is named."""
    in_utc = project.clock().date()
    mentions = [mention for text in questions for mention in mentions_in(layer, text, in_utc)]
    is_dated = layer.sources and any(mention.period for mention in mentions)
    return today_on(project, actor, connection_of(layer, mentions)) if is_dated else in_utc


def _by_rules(project: Project, actor: Actor, layer: Layer, answer: Answer, values: Lexicon, today: date) -> Answer:
    reading = read(layer, mentions_in(layer, answer.question, today, values))
    if blocked := next((name for name in reading.measures if name in layer.blocked), None):
        raise UnclearError(f"{blocked} cannot be answered. {layer.blocked[blocked]}")
    connection = layer.measures[reading.measures[0]].connection
    calendar = calendar_of(layer, connection, today)
    request = QueryRequest(**asdict(question_of(reading, layer.sources[connection].dialect, calendar)))
    answer.result = query(project, actor, request)
    answer.planned_by, answer.reading, answer.request = "rules", in_words(reading), request
    answer.notes += notes_on(layer, reading, calendar)
    return answer


def _mended(project: Project, layer: Layer, question: str, values: Lexicon) -> str | None:
    """The question without its slips of spelling, if it is clear then. That is a guess, so it is only offered."""
    today = project.clock().date()
    mended = respelt(open_searcher(project, layer).index, question, today)
    try:
        read(layer, mentions_in(layer, mended, today, values))
    except UnclearError:
        return None
    return mended if mended != question else None


def _values(project: Project, actor: Actor, layer: Layer, questions: list[str], notes: list[str]) -> Lexicon:
    def run(connection: str, sql: str) -> list[list[Any]]:
        with opened_for(project, actor, connection) as warehouse:
            return fetch(project, warehouse, sql).rows

    today = project.clock().date()
    try:
        return find_values(layer, [(text, mentions_in(layer, text, today)) for text in questions], run)
    except QueryError as error:
        # With one table unread, a value found in another might be the wrong one.
        notes.append(f"The question's words could not be looked up among the values. {error.cause}")
        return {}


def _which_measure(found: Context) -> str:
    if names := [measure.name for measure in found.measures]:
        nearest = f"The nearest {'is' if len(names) == 1 else 'are'} {listed(names)}"
        return (
            f"Which measure do you mean? {nearest}. Another, or a synonym, can be added under `measures` in semantic/."
        )
    return "No measure fits the question. Which do you mean? One can be added under `measures` in semantic/."
