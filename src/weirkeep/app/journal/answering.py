"""Answers a question from the journal, in Markdown and by the asker's clock. It runs nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import Any

from weirkeep.agents.executions.stored import get_execution
from weirkeep.agents.outputs.blocks import Block, Bullets, Prose, Sentence, as_records, grid_of
from weirkeep.agents.outputs.markdown import inline, markdown_of
from weirkeep.agents.values import records_in
from weirkeep.app.journal.questions import Question
from weirkeep.app.journal.reading import Journal, JournalEntry, Search
from weirkeep.app.journal.spans import Span
from weirkeep.app.journal.words import MOST_VALUES, mentions, sought, texts_of
from weirkeep.app.playbooks.progress import Stored
from weirkeep.core.paging import Window
from weirkeep.core.wording import clipped, counted, listed

_MOST_ENTRIES, _MOST_OPENED, _MOST_RECORDS = 10, 3, 10
_ADJECTIVES = {"succeeded": "successful ", "failed": "failed ", None: ""}


def answer(journal: Journal, question: Question, now: datetime) -> str:
    """`now` is in the asker's time zone."""
    return markdown_of([*_from_entries(journal, question, now), *_unfinished(journal, question, now)]).rstrip()


def _unfinished(journal: Journal, question: Question, now: datetime) -> Iterator[Block]:
    """Or an agent that waits at a gate would say that it has done nothing."""
    is_past = question.span.end and question.span.end <= now
    if not (is_past or question.topic or question.status) and (found := journal.unfinished()):
        told = [f"{each.id} ({each.status}, begun {moment_in_words(each.created_at, now)})" for each in found]
        yield Sentence(f"Not finished, and so not in my journal yet: {listed(told)}.")


def _from_entries(journal: Journal, question: Question, now: datetime) -> list[Block]:
    search = Search(question.span, question.topic, question.status, oldest_first=question.kind == "first")
    is_one = question.kind in ("last", "first")
    found = journal.entries(search, Window(1 if is_one else _MOST_ENTRIES))
    noun = f"{_ADJECTIVES[question.status]}run"
    scope = f" about {question.topic}" * bool(question.topic) + f" {question.span.words}" * bool(question.span.words)
    if not found.items:
        return list(_nothing(journal, search, f"{noun}{scope}", now))
    if is_one:
        lead = f"My {question.kind} {noun}{scope} was {moment_in_words(found.items[0].at, now)}."
    else:
        lead = _tally(journal, search, question, f"{counted(found.total, noun)}{scope}")
    blocks: list[Block] = [Sentence(lead)]
    shown = () if question.kind in ("runs", "entities") else found.items
    for position, entry in enumerate(shown):
        blocks += _entry(entry, now)
        if entry.may_open and position < _MOST_OPENED and question.topic:
            blocks += _evidence(journal, entry, question.topic)
    if shown and not is_one and found.total > len(shown):
        blocks.append(Sentence(f"The journal has {found.total - len(shown):,} more."))
    if shown:
        blocks.append(Sentence(f"Times are in {getattr(now.tzinfo, 'key', None) or now.tzname()}."))
    return blocks


def moment_in_words(moment: datetime, now: datetime) -> str:
    local = moment.astimezone(now.tzinfo)
    named = {-1: "tomorrow", 0: "today", 1: "yesterday"}.get((now.date() - local.date()).days)
    return f"{named or f'on {local:%A} {local.day} {local:%B %Y}'} at {local:%H:%M}"


def _nothing(journal: Journal, search: Search, what: str, now: datetime) -> Iterator[Block]:
    yield Sentence(f"My journal has no {what}.")
    if not journal.seen.agent.profile.journal_config.auto_journal:
        yield Sentence("I am set not to write an entry for every run.")
    wider = replace(search, span=Span(), oldest_first=False)
    if search.span.words and (latest := journal.entries(wider, Window(1)).items):
        yield Sentence(f"The latest was {moment_in_words(latest[0].at, now)}.")
    else:
        whose = "" if journal.is_whole else " You see your own runs and the scheduled ones."
        yield Sentence(f"It keeps entries for {counted(journal.days, 'day')}.{whose}")


def _tally(journal: Journal, search: Search, question: Question, runs: str) -> str:
    every = journal.figures(search)
    if question.kind == "entities":
        entities = counted(sum(each.new_entities for _, each in every), "entity", "entities")
        relationships = counted(sum(each.new_relationships for _, each in every), "relationship")
        return f"I added {entities} and {relationships} to the knowledge graph, in {runs}."
    if question.kind == "records":
        totals = Counter[str]()
        for _, each in every:
            totals.update(each.records)
        by_step = listed([f"{step} gave {counted(count, 'record')}" for step, count in totals.items()], 20)
        return f"In {runs}, {by_step or 'no step gave records'}."
    endings = Counter(status for status, _ in every).most_common()
    if question.status or (len(endings) == 1 and question.kind != "runs"):
        return f"My journal has {runs}."
    return f"My journal has {runs}: {', '.join(f'{count:,} {status}' for status, count in endings)}."


def _entry(entry: JournalEntry, now: datetime) -> Iterator[Block]:
    about = [moment_in_words(entry.at, now), entry.context, entry.status, *(f"team {each}" for each in entry.teams)]
    yield Prose(f"**{inline(entry.title)}** ({inline(', '.join(about))})", 3)
    if entry.summary:
        yield Sentence(f"In the model's words: {entry.summary}")
    if entry.lines:
        yield Bullets(entry.lines)


def _evidence(journal: Journal, entry: JournalEntry, topic: str) -> Iterator[Block]:
    """From the last step whose output names the topic."""
    with journal.project.store.read() as transaction:
        stored = Stored(journal.project, get_execution(transaction, entry.execution_id))
    words = sought(topic)
    for step in reversed([each for each in stored.execution.plan.steps if each.action and not each.writes]):
        output = stored.output_of(step.name)
        if (records := records_in(output)) is None:
            if passages := _passages(output, words):
                yield from (Sentence(f"{step.name} said:"), Bullets(passages))
                return
        elif fitting := [each for each in records[:MOST_VALUES] if mentions(each, words)]:
            first = f", of which these are the first {_MOST_RECORDS}" * (len(fitting) > _MOST_RECORDS)
            yield Sentence(f"{step.name} gave {counted(len(fitting), 'record')} with {topic}{first}:")
            yield grid_of(as_records(fitting[:_MOST_RECORDS]))
            return


def _passages(output: Any, words: Sequence[str]) -> list[str]:
    # What a model asked of its tools is no finding.
    found = output | {"tool_calls": None} if isinstance(output, dict) else output
    lines = (line.strip("#*-| ") for text in texts_of(found) for line in text.splitlines())
    return [clipped(line, 400) for line in islice((line for line in lines if mentions(line, words)), 5)]
