"""Markdown for Dagster's pages, in which a warehouse's text stays text."""

import re
from collections.abc import Iterable, Sequence

import dagster as dg

from weirkeep.app.links import Links
from weirkeep.core import markdown

_MOST_ROWS = 200
_PLAIN_COMMAND = re.compile(r"(`weirkeep [^`|\n]*`)")


def escaped(text: object) -> str:
    """Weirkeep's own commands keep their backticks, within which nothing is markup."""
    parts = _PLAIN_COMMAND.split(" ".join(str(text).split()))
    return "".join(
        part if position % 2 else markdown.escaped(part, extended=True) for position, part in enumerate(parts)
    )


def console_link(links: Links, path: str | None) -> dict[str, dg.UrlMetadataValue]:
    """Metadata, which is empty until the console has an address."""
    return {"console": dg.MetadataValue.url(links.console + path)} if links.console and path else {}


def markdown_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> dg.MarkdownMetadataValue:
    every = list(rows)
    if not every:
        return dg.MetadataValue.md("None.")
    lines = [list(headings), ["---"] * len(headings)]
    lines += [["" if cell is None else escaped(cell) for cell in row] for row in every[:_MOST_ROWS]]
    more = f"\n\nAnd {len(every) - _MOST_ROWS:,} more." if len(every) > _MOST_ROWS else ""
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines) + more)


def markdown_list(items: Iterable[tuple[object, object]]) -> dg.MarkdownMetadataValue:
    """Each item is a title and a sentence, which a table's cell would squeeze into a narrow strip."""
    every = list(items)
    lines = [f"- **{escaped(title)}**: {escaped(text)}" for title, text in every[:_MOST_ROWS]]
    more = [f"- And {len(every) - _MOST_ROWS:,} more."] if len(every) > _MOST_ROWS else []
    return dg.MetadataValue.md("\n".join(lines + more) or "None.")
