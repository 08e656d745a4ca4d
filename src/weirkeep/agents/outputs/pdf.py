"""Writes PDF with Typst, which shapes every script and finds a font for each character."""

import json
import re
from base64 import b64decode
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst
from markdown_it.tree import SyntaxTreeNode

from weirkeep.agents.outputs.blocks import Block, Bullets, Grid, Heading, Picture, Prose, Sentence, cell_text
from weirkeep.agents.outputs.markdown import SVG_ADDRESS, tree_of
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import one_line

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# A text, or a kind, a value and children, as `page.typ` reads them.
Node = str | tuple[str, Any, list["Node"]]


def pdf_of(title: str, blocks: Sequence[Block], note: Callable[[str], None]) -> bytes:
    grids = [block for block in blocks if isinstance(block, Grid)]
    columns = max((len(grid.columns) for grid in grids), default=0)
    fix = "Choose fewer with transforms, or export CSV or XLSX."
    if columns > limits.PDF_COLUMNS or sum(len(grid.columns) * len(grid.rows) for grid in grids) > limits.PDF_CELLS:
        raise InvalidInputError(f"A PDF takes up to {limits.PDF_COLUMNS} columns and {limits.PDF_CELLS:,} cells.", fix)
    nodes = [_node(block) for block in blocks]
    page = json.dumps({"title": _text(title), "columns": columns, "nodes": nodes}, ensure_ascii=False)
    if len(page) > limits.PDF_CHARACTERS:
        raise InvalidInputError(f"A PDF takes up to {limits.PDF_CHARACTERS:,} characters.", fix)
    # A root of its own, so that a picture can link to no file.
    with TemporaryDirectory() as root:
        (template := Path(root, "page.typ")).write_bytes(files(__package__).joinpath("page.typ").read_bytes())
        fonts = [Path(str(files("noto_cjk_sans_jp_regular")))]
        compiler = typst.Compiler(template, root, fonts, sys_inputs={"page": _CONTROL.sub(" ", page)})
        # Only the archival standard tells of a character that no font has.
        with suppress(typst.TypstError):
            return _compiled(compiler, "a-2b")
        try:
            content = _compiled(compiler, "1.7")
        except typst.TypstError as error:
            fix = "Export another format."
            raise InvalidInputError(f"The PDF could not be made: {one_line(str(error), 200)}.", fix) from None
    note("Some characters of the PDF have no font here, and show as boxes. Install one, such as Noto's.")
    return content


def _compiled(compiler: typst.Compiler, standard: Any) -> bytes:
    content = compiler.compile(format="pdf", pdf_standards=[standard], pdf_tags=False)
    assert isinstance(content, bytes)
    return content


def _text(text: str) -> str:
    return _CONTROL.sub(" ", text)


def _cell(value: Any) -> str:
    """A very long word gets places to break, or it would run over the next column."""
    return re.sub(r"[!-~]{24}(?=[!-~]{8})", "\\g<0>\u200b", _text(cell_text(value)))


def _node(block: Block) -> Node:
    match block:
        case Heading(text, level):
            return "heading", level, [_text(text)]
        case Prose():
            return _from_markdown(tree_of(block))
        case Sentence(text):
            return "paragraph", None, [_text(text)]
        case Bullets(items):
            return "bullet_list", None, [_text(item) for item in items]
        case Picture(svg, title):
            return "picture", svg, [_text(title)]
        case Grid(columns, rows):
            return "table", len(columns), [_cell(value) for row in (columns, *rows) for value in row]


def _from_markdown(node: SyntaxTreeNode) -> Node:
    if node.type == "table":
        rows = [row.children for part in node.children for row in part.children]
        return "table", len(rows[0]), [_from_markdown(cell) for row in rows for cell in row]
    children = [_from_markdown(child) for child in node.children]
    match node.type:
        case "text" | "softbreak":
            return _text(node.content) if node.type == "text" else " "
        case "heading":
            return "heading", int(node.tag[1]), children
        case "ordered_list":
            return "ordered_list", node.attrs.get("start", 1), children
        case "fence" | "code_block" | "code_inline":
            return "code_inline" if node.type == "code_inline" else "code", _text(node.content), []
        case "link":
            address = str(node.attrs["href"])
            return "link" if address.startswith(("http", "mailto")) and len(address) < 2000 else "", address, children
        case "image" if (address := str(node.attrs["src"])).startswith(SVG_ADDRESS):
            with suppress(ValueError):
                return "picture", b64decode(address.removeprefix(SVG_ADDRESS)).decode(), [_text(node.content)]
    return node.type, None, children
