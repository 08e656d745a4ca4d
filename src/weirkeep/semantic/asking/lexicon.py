"""Every phrase by which a question may name something of the layer."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from weirkeep.semantic.asking.tokens import key_of
from weirkeep.semantic.drafting.keys import KeyedTable, own_name
from weirkeep.semantic.entries.measures import MeasureEntry
from weirkeep.semantic.layer import Layer, LayerTable
from weirkeep.semantic.links import LAYERS_REMEMBERED
from weirkeep.semantic.retrieval.words import words_of
from weirkeep.warehouse.structure import Family

# A `count` is a measure called by what it counts, as in "orders". A `hint` is the end of a measure's name.
Kind = Literal["measure", "count", "hint", "table", "entity", "dimension", "filter", "value", "grain"]
_GRAINS = {"day": "daily", "week": "weekly", "month": "monthly", "quarter": "quarterly", "year": "yearly"}


@dataclass(frozen=True)
class Term:
    kind: Kind
    name: str
    table: str = ""
    # The name of the join that leads to the table, where the phrase says it.
    role: str | None = None
    # What the dimension `name` holds, in each of its spellings.
    values: tuple[str, ...] = ()
    # A shortened name, which gives way to a whole one.
    loose: bool = False


Lexicon = Mapping[str, Sequence[Term]]


@lru_cache(maxsize=LAYERS_REMEMBERED)
def lexicon_of(layer: Layer) -> Lexicon:
    found: dict[str, dict[Term, None]] = defaultdict(dict)
    for phrase, term in _phrases(layer):
        found[key_of(phrase)][term] = None
    return {key: _without_hijackers(tuple(terms)) for key, terms in found.items() if key}


def _without_hijackers(terms: tuple[Term, ...]) -> tuple[Term, ...]:
    """Where orders are counted, "orders" means that, and is not short for the customers' `total_orders`."""
    is_counted = any(term.kind == "count" and not term.loose for term in terms)
    return tuple(term for term in terms if not (is_counted and term.kind == "measure" and term.loose))


def counts_rows(entry: MeasureEntry, table: LayerTable) -> bool:
    keys = "|".join(re.escape(key.lower()) for key in table.entry.primary_key[:1] if len(table.entry.primary_key) == 1)
    sql = re.sub(r'[\s"`]', "", (entry.sql or "").lower())
    is_plain = not (entry.filter or entry.waives or entry.semi_additive)
    return is_plain and re.fullmatch(rf"count\((\*|1|(distinct)?({keys}))\)|sum\(1\)", sql) is not None


def _phrases(layer: Layer) -> Iterator[tuple[str, Term]]:
    titles = {name: _titles(table) for name, table in layer.tables.items()}
    for grain, adverb in _GRAINS.items():
        yield from ((phrase, Term("grain", grain)) for phrase in (grain, adverb))
    yield from (("annual", Term("grain", "year")), ("annually", Term("grain", "year")))
    yield from (("fiscal week", Term("grain", "week")), ("over time", Term("grain", "")))
    yield "trend", Term("grain", "", loose=True)
    yield from (("date", Term("grain", "day", loose=True)), ("hour", Term("grain", "hour", loose=True)))
    yield from ((name, Term("measure", name)) for name in layer.blocked)
    for name, measure in layer.measures.items():
        yield from _of_measure(measure.entry)
        table = layer.tables.get(measure.entry.table or "")
        if table and counts_rows(measure.entry, table):
            yield from ((title, Term("count", name)) for title in titles[table.entry.name])
    for name, table in layer.tables.items():
        yield from _of_table(table, titles[name])
        for join in table.entry.joins:
            if join.name and join.to in layer.tables:
                yield join.name, Term("table", join.to, join.to, join.name)
                for column, phrase in _column_phrases(layer.tables[join.to]):
                    yield f"{join.name} {phrase}", Term("dimension", column, join.to, join.name)
    for rule in layer.rules.values():
        if rule.entry.defines and rule.entry.table:
            yield rule.entry.defines, Term("filter", rule.entry.defines, rule.entry.table)


def _of_measure(entry: MeasureEntry) -> Iterator[tuple[str, Term]]:
    yield from ((phrase, Term("measure", entry.name)) for phrase in (entry.name, *entry.synonyms))
    words = words_of(entry.name)
    if words[:1] == ["total"]:
        yield " ".join(words[1:]), Term("measure", entry.name, loose=True)
    if words[-1:] == ["count"]:
        yield " ".join(words[:-1]), Term("count", entry.name, loose=True)
    else:
        yield from ((" ".join(words[start:]), Term("hint", entry.name)) for start in range(1, len(words)))


def _titles(table: LayerTable) -> list[str]:
    entry, noun = table.entry, " ".join(KeyedTable(table.structure).noun)
    keys = [entity.name for entity in entry.entities if entity.type == "primary"]
    return [entry.name, own_name(table.structure.name), noun, entry.entity or "", *keys, *entry.synonyms]


def _of_table(table: LayerTable, titles: list[str]) -> Iterator[tuple[str, Term]]:
    name, distinct = table.entry.name, list({key_of(title): title for title in titles if title}.values())
    yield from ((title, Term("table", name, name)) for title in distinct)
    yield from ((entity.name, Term("entity", entity.name, name)) for entity in table.entry.entities)
    yield from ((label, Term("filter", label, name)) for label in table.entry.filters)
    for column, phrase in _column_phrases(table):
        yield from ((f"{title} {phrase}", Term("dimension", column, name)) for title in ("", *distinct))
        *start, last = words_of(phrase) or [""]
        if last == "name":
            yield " ".join(start), Term("dimension", column, name, loose=True)
        if start and key_of(start[0]) in map(key_of, distinct):
            yield " ".join([*start[1:], last]), Term("dimension", column, name, loose=True)
    for stored in table.structure.columns:
        if stored.family is Family.BOOLEAN:
            yield " ".join(words_of(stored.name)).removeprefix("is "), Term("filter", stored.name, name, loose=True)


def _column_phrases(table: LayerTable) -> Iterator[tuple[str, str]]:
    listed = {column.name.casefold() for column in table.entry.columns}
    yield from ((each.name, each.name) for each in table.structure.columns if each.name.casefold() not in listed)
    yield from ((each.name, phrase) for each in table.entry.columns for phrase in (each.name, *each.synonyms))
    keyed = KeyedTable(table.structure)
    if keyed.has_prefix:
        yield from ((each.name, " ".join(words_of(each.name)[1:])) for each in table.structure.columns)
