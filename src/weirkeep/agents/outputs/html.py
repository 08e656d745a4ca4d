"""Writes HTML, and makes any Markdown or HTML safe to show: no script runs, and nothing is loaded from outside."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

import nh3

from weirkeep.agents.outputs.blocks import Block, Bullets, Grid, Heading, Picture, Prose, Sentence, cell_text
from weirkeep.agents.outputs.markdown import lowered, parser, svg_address

_TAGS = """a b blockquote br caption code dd del div dl dt em h1 h2 h3 h4 h5 h6 hr i img li ol p pre s section span
    strong sub sup table tbody td tfoot th thead tr u ul"""
_ATTRIBUTES = {"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}, "td": {"colspan"}, "th": {"colspan"}}
_PICTURE = re.compile(r"data:image/(svg\+xml|png|jpeg|gif|webp);base64,", re.I)
_PAGE = """<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{title}</title>
<style>
body {{ max-width: 60rem; margin: 2rem auto; padding: 0 1rem; font: 1rem/1.5 system-ui, sans-serif; }}
table {{ border-collapse: collapse; }}
th, td {{ padding: 0.25rem 0.75rem; border-bottom: 1px solid #ccc; text-align: left; }}
img {{ max-width: 100%; }}
</style>
</head>
<body>
{body}</body>
</html>
"""


def safe_html(html: str) -> str:
    return nh3.clean(
        html,
        tags=set(_TAGS.split()),
        clean_content_tags={"script", "style", "title"},
        attributes=_ATTRIBUTES,
        attribute_filter=_kept,
        url_schemes={"http", "https", "mailto", "data"},
    )


def safe_markdown(text: str) -> str:
    """As HTML."""
    return safe_html(parser().render(text))


def html_page(title: str, blocks: Sequence[Block]) -> str:
    return _PAGE.format(title=escape(title), body=html_of(blocks))


def html_of(blocks: Sequence[Block]) -> str:
    return "".join(f"{_written(block)}\n" for block in blocks)


def _kept(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "src":
        return value if _PICTURE.match(value) else None
    is_unsafe = attribute == "href" and (value.lower().startswith("data:") or not parser().validateLink(value))
    return None if is_unsafe else value


def _written(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"<h{min(level, 6)}>{escape(text)}</h{min(level, 6)}>"
        case Prose():
            return safe_markdown(lowered(block))
        case Sentence(text):
            return f"<p>{escape(text)}</p>"
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>"
        case Picture(svg, title):
            return f'<p><img src="{svg_address(svg)}" alt="{escape(title)}"></p>'
        case Grid(columns, rows):
            body = "".join(_row("td", row) for row in rows)
            return f"<table>\n<thead>{_row('th', columns)}</thead>\n<tbody>\n{body}</tbody>\n</table>"


def _row(tag: str, cells: Sequence[Any]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell_text(cell))}</{tag}>' for cell in cells)}</tr>\n"
