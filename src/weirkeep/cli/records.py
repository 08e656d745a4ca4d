"""Prints records, whose fields only the data can tell."""

import json
from collections.abc import Sequence
from typing import Any

from weirkeep.cli.output import Styled, print_table, say, terminal_width
from weirkeep.core.wording import clipped, listed

_WIDEST_CELL = 40


def print_records(records: Sequence[dict[str, Any]]) -> None:
    """As many fields as fit side by side."""
    names = list(dict.fromkeys(name for record in records for name in record))
    columns, room = dict[str, list[str]](), terminal_width()
    for name in names:
        cells = [_cell(record.get(name)) for record in records]
        room -= max(map(len, [name, *cells])) + 2
        if room < 0 and columns:
            break
        columns[name] = cells
    if columns:
        print_table(list(columns), list(zip(*columns.values(), strict=True)))
    if hidden := names[len(columns) :]:
        say(Styled(f"--json also gives {listed(hidden, 12)}.", "dim"))


def _cell(value: Any) -> str:
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return clipped(text, _WIDEST_CELL)
