"""Decides where imported entries go, and keeps only those that work beside a project's own."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, WeirkeepError
from weirkeep.core.hashing import hash_of_text
from weirkeep.core.names import numbered
from weirkeep.files.document import Origin
from weirkeep.files.text import read_text
from weirkeep.semantic.compiler.compiling import compile_question
from weirkeep.semantic.compiler.question import Question
from weirkeep.semantic.compiler.resolving import METRIC_TIME
from weirkeep.semantic.entries.file import EntryFile
from weirkeep.semantic.importing.cargo import Cargo
from weirkeep.semantic.layer import Layer, Measure
from weirkeep.semantic.loading.files import read_folder
from weirkeep.semantic.measures import faults_of, inputs_of
from weirkeep.semantic.own_columns import definition_of
from weirkeep.semantic.writing import entries_text

_HEADING = "Imported from {}. Importing again replaces this file, until you edit it. ({})"


def heading_for(name: str, file: EntryFile) -> str:
    """It ends with a digest of the rest of the file, by which an edit is noticed."""
    return _HEADING.format(name, _digest(entries_text(file)))


def destination(folder: Path, name: str, connection: str) -> Path:
    """A new file, or one that an import of the same source wrote and nobody has edited."""
    paths = (folder / f"{stem}.yaml" for stem in numbered(name))
    return next(path for path in paths if not os.path.lexists(path) or _is_untouched(path, name, connection))


def file_name(source_name: str) -> str:
    return re.sub(r"[^\w-]+", "_", source_name).strip("_")[:80] or "imported"


def settled(cargo: Cargo, layer: Layer, folder: Path, path: Path) -> tuple[EntryFile, list[str]]:
    """The entries to write to `path`, and the names of those that other files have already."""
    own = path.relative_to(folder.parent).as_posix()
    written = [each for reading in read_folder(folder) for each in reading.written]
    theirs = {(each.section, each.name) for each in written if each.origin().source != own}
    tables = {name: table for name, table in layer.tables.items() if ("tables", name) in theirs}
    new_tables = {name: table for name, table in cargo.tables.items() if ("tables", name) not in theirs}
    usable = {name for name, table in cargo.tables.items() if name in new_tables or _is_same(cargo, layer, name)}
    for name, table in new_tables.items():
        for join in (join for join in table.entry.joins if join.to not in usable):
            cargo.leave_out(f"join from {name} to {join.to}", f"Your entry {join.to} is broken, or for another table.")
        joins = tuple(join for join in table.entry.joins if join.to in usable)
        tables[name] = replace(table, entry=table.entry.model_copy(update={"joins": joins}))
    measures = {name: measure for name, measure in layer.measures.items() if ("measures", name) in theirs}
    trial = Layer(layer.sources, tables, measures, {})
    new_measures = [name for name in cargo.measures if ("measures", name) not in theirs]
    _admit(cargo, trial, measures, new_measures, usable)
    file = EntryFile(
        connection=cargo.source.name,
        tables=tuple(tables[name].entry for name in new_tables),
        measures=tuple(measures[name].entry for name in new_measures if name in measures),
    )
    kept = [name for name in cargo.tables if name not in new_tables]
    return file, [*kept, *(name for name in cargo.measures if ("measures", name) in theirs)]


def _admit(
    cargo: Cargo, trial: Layer, measures: dict[str, Measure], waiting: list[str], usable: Collection[str]
) -> None:
    """Adds to `measures`, which `trial` holds, each that compiles, once all that it is made of have."""
    inputs = {name: inputs_of(cargo.measures[name]) for name in waiting}
    while ready := [name for name in inputs if all(each in measures for each in inputs[name])]:
        for name in ready:
            del inputs[name]
            try:
                measures[name] = _on_its_table(cargo, trial, name, usable)
                _compile(trial, name)
            except WeirkeepError as error:
                measures.pop(name, None)
                cargo.leave_out(f"metric {name}", str(error))
    for name, needed in inputs.items():
        lacking = next(each for each in needed if each not in measures)
        cargo.leave_out(f"metric {name}", f"It rests on {lacking}, which is missing, circular or was left out.")


def _on_its_table(cargo: Cargo, trial: Layer, name: str, usable: Collection[str]) -> Measure:
    entry = cargo.measures[name]
    if entry.table and entry.table not in usable:
        raise InvalidInputError(f"Your entry {entry.table} is broken, or for another table.", "Mend or rename it.")
    # The project's own entry may date the table's rows by another column.
    if entry.table and (time := cargo.tables[entry.table].entry.time) != trial.tables[entry.table].entry.time:
        entry = entry.model_copy(update={"time": entry.time or time})
    filters = " ".join([*entry.filter, *(text for given in entry.inputs.values() for text in given.filter)])
    for table in cargo.shadows.keys() & trial.tables.keys():
        for column, sql in cargo.shadows[table].items():
            is_time = table == entry.table and column == (entry.time or trial.tables[table].entry.time)
            is_used = is_time or re.search(rf"(\b|__){re.escape(column)}(\b|__)", filters, re.IGNORECASE)
            if is_used and definition_of(trial.tables[table], column) != sql:
                cause = f"It uses {table}.{column}, which would not mean `{sql[:80]}` here."
                raise InvalidInputError(cause, f"Give that column this 'sql' in the entry {table}.")
    for _, cause, fix in faults_of(trial.tables, entry, cargo.source.dialect):
        raise InvalidInputError(cause, fix)
    return Measure(entry, cargo.source.name, Origin(""))


def _compile(trial: Layer, name: str) -> None:
    try:
        compile_question(trial, Question((name,)))
    except InvalidInputError as error:
        try:
            compile_question(trial, Question((name,), (METRIC_TIME,)))
        except InvalidInputError as other:
            raise other if METRIC_TIME in error.fix else error from None


def _is_same(cargo: Cargo, layer: Layer, name: str) -> bool:
    theirs = layer.tables.get(name)
    return bool(
        theirs and (theirs.connection, theirs.structure.name) == (cargo.source.name, cargo.tables[name].structure.name)
    )


def _is_untouched(path: Path, name: str, connection: str) -> bool:
    with suppress(WeirkeepError):
        heading, _, rest = read_text(path, most_bytes=limits.YAML_BYTES).replace("\r\n", "\n").partition("\n")
        is_ours = rest.startswith(entries_text(EntryFile(connection=connection)))
        return is_ours and heading == f"# {_HEADING.format(name, _digest(rest))}"
    return False


def _digest(text: str) -> str:
    return hash_of_text(text, 12)
