"""Any step's output as the parts of a page, from which each format is written."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from weirkeep.agents.values import Record, records_in
from weirkeep.core.wording import counted

# They serve the next step, and say nothing to a reader.
_UNSHOWN = ("count", "watermark", "has_more", "truncated", "added", "edited", "deleted", "report", "svg")
# Of a model step. They are for the log and the privacy guard.
_BOOKKEEPING = ("tool_calls", "read_private_data")
_DEEPEST = 4
_MARKS = re.compile(r"\*\*|\\(?=\W|_)|\n$")


@dataclass(frozen=True)
class Heading:
    text: str
    level: int


@dataclass(frozen=True)
class Prose:
    """Markdown whose headings are to lie below `level`."""

    text: str
    level: int


@dataclass(frozen=True)
class Sentence:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Grid:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Picture:
    svg: str
    title: str


Block = Heading | Prose | Sentence | Bullets | Grid | Picture


class Content(NamedTuple):
    title: str
    data: Any
    sections: Sequence[tuple[str, Any]] = ()

    @property
    def parts(self) -> list[tuple[str, Any]]:
        """Beside sections, the step's data is shown only if it is a report that none of them holds."""
        is_shown = not self.sections or (is_report(self.data) and all(self.data != data for _, data in self.sections))
        return [*([("", self.data)] if is_shown else []), *self.sections]


def is_report(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, dict) and isinstance(value.get("report"), str))


def is_chart(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("svg"), str)


def as_records(items: Sequence[Any]) -> list[Record]:
    return [_for_readers(item) if isinstance(item, dict) else {"value": item} for item in items]


def grid_of(records: Sequence[Record]) -> Grid:
    columns = list(dict.fromkeys(chain.from_iterable(records)))
    return Grid(columns, [[record.get(name) for name in columns] for record in records])


def cell_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    # Fifteen digits drop the noise of binary sums, and nothing that was meant.
    return f"{value:.15g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False, default=str)


def page_of(content: Content, level: int = 1, *, is_entry: bool = False) -> list[Block]:
    """A report that has a title keeps it, but an entry of a longer document always gets the content's."""
    blocks: list[Block] = []
    for title, data in content.parts:
        blocks += [Heading(title, level + 1), *_blocks(data, level + 1)] if title else _blocks(data, level)
    first = blocks[0] if blocks else None
    if not is_entry and isinstance(first, Prose) and first.text.lstrip().startswith("# "):
        return [Prose(first.text, level - 1), *blocks[1:]]
    return [Heading(content.title, level), *blocks]


def summary_of(content: Content) -> list[str]:
    """A few plain lines."""
    return [f"{title}: {line}" if title else line for title, data in content.parts for line in _gist(data)]


def _gist(value: Any) -> list[str]:
    fields = _for_readers(value) if isinstance(value, dict) else {}
    said = [fields["summary"]] if isinstance(fields.get("summary"), str) else []
    said += map(cell_text, fields["key_findings"]) if isinstance(fields.get("key_findings"), list) else []
    if is_report(value) and not said:
        paragraphs = (each.strip() for each in fields.get("report", value).split("\n\n"))
        first = next((each for each in paragraphs if each and not each.startswith(("#", "|", "!["))), "A report.")
        said = [_MARKS.sub("", each).replace("\n", " ") for each in re.split(r"(?m)^[-*] ", first) if each.strip()]
    elif is_chart(value):
        said = said or ["A chart."]
    elif (records := records_in(value)) is not None:
        said = [f"{counted(len(records), 'record')}.", *said]
    return [*(said or _facts(fields)[:10] or [cell_text(fields or value)[:200] or "Nothing."]), *_cautions(fields)]


def _blocks(value: Any, level: int, depth: int = 0) -> Iterator[Block]:
    if isinstance(value, str):
        yield Prose(value, level)
    elif isinstance(value, list):
        is_table = any(isinstance(item, dict) for item in value)
        yield _table(value) if is_table or not value else Bullets([cell_text(item) for item in value])
    elif not isinstance(value, dict) or not value or depth > _DEEPEST:
        yield Sentence(cell_text(value) if value not in (None, {}) else "Nothing.")
    elif is_chart(value):
        yield Picture(value["svg"], cell_text(value.get("title")) or "Chart")
    else:
        yield from _object(_for_readers(value), level, depth)


def _object(value: Record, level: int, depth: int) -> Iterator[Block]:
    records = records_in(value)
    yield from [Prose(value["report"], level)] if is_report(value) else []
    yield from map(Sentence, _cautions(value))
    if records is not None and "rows" in value and "columns" in value:
        yield Grid(value["columns"], value["rows"]) if records else _table(records)
        return
    is_whole = records is None and not is_report(value)
    shown = {name: item for name, item in value.items() if is_whole or name not in _UNSHOWN}
    rest = {name: item for name, item in shown.items() if item is not records and name != "warnings"}
    if not is_report(value) and (facts := _facts(rest)):
        yield Bullets(facts)
    yield from [] if records is None else _blocks(records, level)
    for name, item in rest.items():
        if item and not _is_fact(item) and not _is_said(item, value.get("report")):
            yield Heading(_label(name), level + 1)
            yield from _blocks(item, level + 1, depth + 1)


def _for_readers(fields: Record) -> Record:
    """A source's own field may be called tool_calls too."""
    is_a_models = "read_private_data" in fields
    return {name: item for name, item in fields.items() if name not in _BOOKKEEPING} if is_a_models else fields


def _table(items: Sequence[Any]) -> Block:
    grid = grid_of(as_records(items))
    return grid if grid.columns else Sentence("No records.")


def _cautions(fields: Record) -> list[str]:
    warnings = fields["warnings"] if isinstance(fields.get("warnings"), list) else []
    texts = [cell_text(each.get("message", each) if isinstance(each, dict) else each) for each in warnings]
    texts += ["The source has more records than these."] if fields.get("has_more") or fields.get("truncated") else []
    return [f"Warning: {text}" for text in texts]


def _facts(fields: Record) -> list[str]:
    return [f"{_label(name)}: {cell_text(item)}" for name, item in fields.items() if _is_fact(item)]


def _is_fact(item: Any) -> bool:
    return isinstance(item, int | float) or (isinstance(item, str) and 0 < len(item) < 300 and "\n" not in item)


def _is_said(item: Any, report: Any) -> bool:
    return isinstance(report, str) and isinstance(item, list) and all(cell_text(each) in report for each in item)


def _label(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")
