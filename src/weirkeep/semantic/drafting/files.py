"""Shares drafted entries out among new files, a schema at a time, each well within what a file may hold."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from weirkeep.core.names import numbered
from weirkeep.semantic.drafting.entries import Drafted, entry_name
from weirkeep.semantic.entries.file import EntryFile

_MOST_TABLES = 100
# Leaves room to edit. A file of this size also has far fewer values than the limit on those.
_MOST_BYTES = 250_000


def drafted_files(folder: Path, connection: str, drafts: Sequence[Drafted]) -> Iterator[tuple[Path, EntryFile]]:
    """Each path is free when it is given, so write the file before taking the next."""
    for schema, of_schema in groupby(drafts, key=lambda each: each.name.schema):
        stem = entry_name(f"{connection} {schema}")[:60]
        for part in _parts(list(of_schema)):
            paths = (folder / f"{name}.yaml" for name in numbered(stem))
            tables = tuple(_trimmed(each).table for each in part)
            measures = tuple(measure for each in part for measure in each.measures)
            file = EntryFile(connection=connection, tables=tables, measures=measures)
            yield next(path for path in paths if not os.path.lexists(path)), file


def _parts(drafts: list[Drafted]) -> Iterator[list[Drafted]]:
    part: list[Drafted] = []
    size = 0
    for draft in drafts:
        if part and (len(part) == _MOST_TABLES or size + _size(draft) > _MOST_BYTES):
            yield part
            part, size = [], 0
        part.append(draft)
        size += _size(draft)
    yield part


def _size(draft: Drafted) -> int:
    return sum(len(entry.model_dump_json(exclude_defaults=True).encode()) for entry in (draft.table, *draft.measures))


def _trimmed(draft: Drafted) -> Drafted:
    """Columns are listed only for their comments, which the catalog has too."""
    if _size(draft) <= _MOST_BYTES:
        return draft
    return Drafted(draft.name, draft.table.model_copy(update={"columns": ()}), draft.measures)
