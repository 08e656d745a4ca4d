"""Writes Org. A zero-width space, which is Org's own escape, keeps data from becoming a heading, a link or code."""

import re
from collections.abc import Iterable, Sequence
from textwrap import indent

from markdown_it.tree import SyntaxTreeNode

from weirkeep.agents.outputs.blocks import Block, Bullets, Grid, Heading, Picture, Prose, Sentence, cell_text
from weirkeep.agents.outputs.html import html_of
from weirkeep.agents.outputs.markdown import tree_of

_ACTIVE = re.compile(r"(?<=\[)(?=\[)|(?<=@)(?=@)|(?<=\{)(?=\{\{)|(?<=<)(?=\w+:|%%)|(?<=src|all)(?=_\S+[{(\[])")
_STARTS_MARKUP = re.compile(r"^(?=[*#|:=%]|[-+](\s|-|$))|(?<=Local)(?= Variables:)", re.I)
_EMPHASIS = {"strong": "*", "em": "/", "s": "+"}


def org_of(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_written, blocks)) + "\n"


def _written(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'*' * level} {_line(text)}"
        case Prose():
            return "\n\n".join(map(_node, tree_of(block).children))
        case Sentence(text):
            return _line(text)
        case Bullets(items):
            return "\n".join(f"- {_line(item)}" for item in items)
        case Picture():
            return f"#+begin_export html\n{html_of([block])}#+end_export"
        case Grid(columns, rows):
            return _table([_line(cell_text(cell)) for cell in row] for row in (columns, *rows))


def _text(text: str) -> str:
    return _STARTS_MARKUP.sub("\u200b", _ACTIVE.sub("\u200b", text))


def _line(text: str) -> str:
    return _text(" ".join(text.split()))


def _table(rows: Iterable[Sequence[str]]) -> str:
    head, *body = ([cell.replace("|", "\\vert{}") for cell in row] for row in rows)
    lines = [f"| {' | '.join(row)} |" for row in (head, *body)]
    return "\n".join([lines[0], f"|{'+'.join(['---'] * len(head))}|", *lines[1:]])


def _node(node: SyntaxTreeNode) -> str:
    if node.type == "table":
        return _table([_node(cell) for cell in row.children] for part in node.children for row in part.children)
    inner = [_node(child) for child in node.children]
    match node.type:
        case "heading":
            return f"{'*' * int(node.tag[1])} {''.join(inner)}"
        case "bullet_list" | "ordered_list":
            marks = (f"{n}. " if node.type == "ordered_list" else "- " for n in range(1, len(inner) + 1))
            return "\n".join(m + indent(item, " " * len(m)).lstrip() for m, item in zip(marks, inner, strict=True))
        case "list_item":
            return "\n".join(inner)
        case "blockquote":
            return "\n".join(["#+begin_quote", *inner, "#+end_quote"])
        case "fence" | "code_block":
            return "\n".join(f": {_text(line)}" for line in node.content.splitlines())
        case "link" if re.fullmatch(r"https?://[^\[\]\s]+", address := str(node.attrs["href"])):
            return f"[[{address}][{''.join(inner).replace(']', ')')}]]"
        case "code_inline":
            return f"~{_text(node.content)}~"
        case "softbreak" | "hardbreak":
            return " "
        case "hr":
            return "-----"
        case "text":
            return _text(node.content.replace("\n", " "))
    mark = _EMPHASIS.get(node.type, "")
    return f"{mark}{''.join(inner)}{mark}"
