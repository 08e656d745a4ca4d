"""Writes and reads Markdown. Data is escaped, so that none of it becomes markup."""

import re
from base64 import b64encode
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from weirkeep.agents.outputs.blocks import Block, Bullets, Grid, Heading, Picture, Prose, Sentence, cell_text
from weirkeep.core.markdown import escaped

SVG_ADDRESS = "data:image/svg+xml;base64,"
_STARTS_A_BLOCK = re.compile(r"^(\d+(?=[.)](\s|$))|(?=[#>+=-]))")
_SAFE_ADDRESS = re.compile(r"(https?://|mailto:|#|/(?![/\\])|data:image/(svg\+xml|png|jpeg|gif|webp);base64,)", re.I)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return bool(_SAFE_ADDRESS.match(url))


def parser() -> MarkdownIt:
    """With tables, and with any HTML left as text."""
    return _Parser("js-default")


def tree_of(prose: Prose) -> SyntaxTreeNode:
    return SyntaxTreeNode(parser().parse(lowered(prose)))


def lowered(prose: Prose) -> str:
    """With its highest heading just below the level that it is to lie under."""
    lines = re.split(r"\r\n?|\n", prose.text.strip())
    tokens = parser().disable("inline").parse("\n".join(lines))
    headings = [(a, b) for a, b in pairwise(tokens) if a.type == "heading_open" and not a.level]
    shift = prose.level + 1 - min((int(each.tag[1]) for each, _ in headings), default=0)
    last = tokens[-1] if tokens else None
    if last and last.type == "fence" and last.map and len(last.content.splitlines()) + 2 > last.map[1] - last.map[0]:
        # Left open, it would swallow whatever is written after it.
        lines.append(last.markup)
    for opening, title in reversed(headings):
        start, end = opening.map or (0, 0)
        lines[start:end] = [f"{'#' * min(int(opening.tag[1]) + shift, 6)} {' '.join(title.content.split())}"]
    return "\n".join(lines)


def svg_address(svg: str) -> str:
    return SVG_ADDRESS + b64encode(svg.encode(errors="replace")).decode()


def inline(text: str) -> str:
    return escaped(" ".join(text.split()))


def markdown_of(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_written, blocks)) + "\n"


def _written(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * min(level, 6)} {inline(text)}"
        case Prose():
            return lowered(block)
        case Sentence(text):
            return _line(text)
        case Bullets(items):
            return "\n".join(f"- {_line(item)}" for item in items)
        case Picture(svg, title):
            return f"![{inline(title)}]({svg_address(svg)})"
        case Grid(columns, rows):
            return "\n".join([_row(columns), "|" + "---|" * len(columns), *map(_row, rows)])


def _line(text: str) -> str:
    return _STARTS_A_BLOCK.sub(r"\1\\", inline(text), count=1)


def _row(cells: Sequence[Any]) -> str:
    return f"| {' | '.join(inline(cell_text(cell)) for cell in cells)} |"
