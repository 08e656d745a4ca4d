"""Content as the bytes of a file, and a file's bytes as plain text. Each format's library is loaded when it is used."""

import html
import io
import json
import re
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from weirkeep.agents.outputs.blocks import Block, Content, as_records, grid_of, is_report, page_of
from weirkeep.agents.values import records_in
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.csv_export import csv_text

ENDINGS = {"markdown": ".md"} | {name: f".{name}" for name in ("org", "html", "csv", "json", "xlsx", "pdf")}
_FORMAT_OF = {end: name for name, end in ENDINGS.items()} | {".markdown": "markdown", ".htm": "html", ".txt": "text"}
APPENDABLE = ("markdown", "org", "html")
_MARK = re.compile(r"^(<!-- weirkeep \w+ -->|# weirkeep \w+)\r?\n?", re.MULTILINE)
_UNREAD = re.compile(r"data:image/[\w+]+;base64,[\w+/=]+|^#\+(begin|end)_export.*|^\|[-+|: ]+$", re.MULTILINE)


def format_of(name: str) -> str | None:
    return _FORMAT_OF.get(PurePosixPath(name).suffix.lower())


def rendered(content: Content, form: str, note: Callable[[str], None], *, charts: bool = False) -> bytes:
    if form == "json":
        values = {title: data if is_report(data) else _listed(data) for title, data in content.parts}
        whole = {title or "report": value for title, value in values.items()} if content.sections else values[""]
        return _encoded(json.dumps(whole, indent=2, ensure_ascii=False, default=str) + "\n")
    if form == "csv":
        grid = grid_of(as_records(records_in(content.data) or []))
        # Without the mark, Excel takes UTF-8 for the system's code page.
        return _encoded("\ufeff" + (csv_text(grid.columns, grid.rows) if grid.columns else ""))
    if form == "xlsx":
        from weirkeep.agents.outputs.workbook import workbook_of

        lists = [(title, found) for title, data in content.sections if (found := records_in(data)) is not None]
        lists = lists or [(content.title, records_in(content.data) or [])]
        return workbook_of([(title, grid_of(as_records(found))) for title, found in lists], note, charts=charts)
    if form == "pdf":
        from weirkeep.agents.outputs.pdf import pdf_of

        return pdf_of(content.title, page_of(content), note)
    return page(content.title, page_of(content), form)


def page(title: str, blocks: Sequence[Block], form: str) -> bytes:
    if form != "html":
        return fragment(blocks, form)
    from weirkeep.agents.outputs.html import html_page

    return _encoded(html_page(title, blocks))


def fragment(blocks: Sequence[Block], form: str) -> bytes:
    from weirkeep.agents.outputs.html import html_of
    from weirkeep.agents.outputs.markdown import markdown_of
    from weirkeep.agents.outputs.org import org_of

    return _encoded({"markdown": markdown_of, "org": org_of, "html": html_of}[form](blocks))


def has_entry(document: bytes, token: str) -> bool:
    return f" weirkeep {token}".encode() in document


def with_entry(document: bytes, entry: bytes, token: str, form: str) -> bytes:
    """Marked by a comment, so that the document itself tells whether it has it. No byte that was there changes."""
    if b"\0" in document[:200] or not (entry.isascii() or _is_utf8(document)):
        raise InvalidInputError("The document is not in UTF-8.", "Save it as that.")
    mark = f"# weirkeep {token}" if form == "org" else f"<!-- weirkeep {token} -->"
    ends = [*re.finditer(rb"(?i)</body\s*>", document)] or [*re.finditer(rb"(?i)</html\s*>", document)]
    end = ends[-1].start() if form == "html" and ends else len(document)
    added = (b"\n" if document[:end].endswith(b"\n") else b"\n\n") + mark.encode() + b"\n\n" + entry
    return document[:end] + (added.replace(b"\n", b"\r\n") if b"\r\n" in document else added) + document[end:]


def without_marks(text: str) -> str:
    return _MARK.sub("", text)


def plain_text(content: bytes, form: str | None) -> str:
    """For searching. A workbook gives none."""
    if form == "pdf":
        from weirkeep.files.pdf import pdf_records
        from weirkeep.files.source import Source

        try:
            return "\n".join(each["text"] or "" for each in pdf_records(Source("The PDF", io.BytesIO(content))))
        except InvalidInputError:
            return ""
    text = "" if form == "xlsx" else _UNREAD.sub("", without_marks(content.decode("utf-8-sig", "replace")))
    if form == "html":
        from weirkeep.agents.outputs.html import safe_html

        return html.unescape(re.sub(r"<[^>]*>", " ", safe_html(text)))
    text = re.sub(r"^\| | \|\r?$", "", text, flags=re.MULTILINE).replace(" | ", ", ")
    return re.sub(r"\\(?=\W|_)|^[#*]+ |\*\*|!\[|\]\(\)|\u200b", "", text, flags=re.MULTILINE)


def _listed(value: object) -> object:
    return value if (records := records_in(value)) is None else records


def _encoded(text: str) -> bytes:
    return text.replace("\0", "\ufffd").encode(errors="replace")


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="ignore").encode() == content
