"""Keeps a large layer on disk, since reading a thousand entries takes longer than all else that a command does."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.hashing import hash_of
from weirkeep.core.refs import Ref, TableName
from weirkeep.files.document import Origin, Problem
from weirkeep.files.folders import file_stamp
from weirkeep.files.whole import writing_whole
from weirkeep.semantic.entries.rules import RuleEntry
from weirkeep.semantic.entries.tables import TableEntry
from weirkeep.semantic.layer import Gap, Layer, LayerTable, Measure, Rule, Source
from weirkeep.semantic.loading import load_layer

FEWEST_ENTRIES = 100


class _Saved(BaseModel, defer_build=True):
    tables: list[tuple[TableEntry, str, TableName, Origin, frozenset[str]]]
    measures: list[Measure]
    rules: list[tuple[RuleEntry, str, Origin]]
    problems: tuple[Problem, ...]
    blocked: Mapping[str, str]
    gaps: tuple[Gap, ...]
    stranded: Mapping[str, Ref]


def load_or_restore(folder: Path, sources: Mapping[str, Source], stamp: object, copy: Path) -> Layer:
    """`stamp` changes with the files and the sources. A copy that cannot be read or written is done without."""
    # Another release may read the same files in another way.
    heading = hash_of((stamp, file_stamp(Path(__file__)))).encode() + b"\n"
    with suppress(OSError, ValidationError, KeyError), copy.open("rb") as file:
        if file.readline(len(heading)) == heading:
            return _restored(_Saved.model_validate_json(file.read()), sources)
    layer = load_layer(folder, sources)
    if len(layer.tables) + len(layer.measures) >= FEWEST_ENTRIES:
        with suppress(InvalidInputError, ValueError), writing_whole(copy) as written:
            written.write(heading + _saved(layer).model_dump_json(exclude_unset=True).encode())
    return layer


def _saved(layer: Layer) -> _Saved:
    tables = layer.tables.values()
    return _Saved(
        tables=[(each.entry, each.connection, each.structure.name, each.origin, each.left_out) for each in tables],
        measures=list(layer.measures.values()),
        rules=[(each.entry, each.connection, each.origin) for each in layer.rules.values()],
        problems=layer.problems,
        blocked=layer.blocked,
        gaps=layer.gaps,
        stranded=layer.stranded,
    )


def _restored(saved: _Saved, sources: Mapping[str, Source]) -> Layer:
    tables = {
        entry.name: LayerTable(entry, connection, sources[connection].catalog[name], origin, left_out)
        for entry, connection, name, origin, left_out in saved.tables
    }
    measures = {each.entry.name: each for each in saved.measures}
    rules = {
        entry.name: Rule(entry, connection, origin, tables.get(entry.table or ""))
        for entry, connection, origin in saved.rules
    }
    return Layer(sources, tables, measures, rules, saved.problems, saved.blocked, saved.gaps, saved.stranded)
