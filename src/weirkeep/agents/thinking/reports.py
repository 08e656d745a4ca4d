"""A report from its sections: the instructions for a model, or the report itself where there is none."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from weirkeep.agents.schemas import OutputSchema
from weirkeep.agents.thinking.templates import ReportSection
from weirkeep.agents.transforms.columns import as_text, field_names
from weirkeep.agents.values import LIST_FIELDS, records_in
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.records import Json
from weirkeep.core.wording import counted, listed, one_line

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL, _DEEPEST = 25, 10, 200, 3
# Written in Markdown by an earlier step.
_PROSE = ("report", "findings", "analysis")
# Of a step's output, what its table says already, or what is not for readers.
_UNSHOWN = ("count", "columns", "rows", "kinds", "has_more", "watermark", "svg", "read_private_data")
_MARKUP = re.compile(r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])|^[#+=-](?=\D|$)")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def every_section(sections: Sequence[ReportSection], inputs: Mapping[str, Any]) -> list[ReportSection]:
    """An input that no section shows gets one of its own."""
    shown = {name for section in sections for name in section.source}
    if unknown := min(shown - inputs.keys(), default=None):
        fix = did_you_mean(unknown, inputs, f"The inputs are {listed(list(inputs), 20) or 'none'}.")
        raise InvalidInputError(f"A section shows '{unknown}', which is not one of the step's inputs.", fix)
    return [*sections, *(ReportSection(title=_label(name), source=[name]) for name in inputs if name not in shown)]


def facts(inputs: Mapping[str, Any]) -> list[str]:
    found = []
    for name, value in inputs.items():
        if value is None:
            found.append(f"{_label(name)}: no data.")
        elif (records := records_in(value)) is not None:
            more = ", and the source has more" if isinstance(value, dict) and value.get("has_more") else ""
            found.append(f"{_label(name)}: {counted(len(records), 'record')}{more}.")
    return found


def briefing(title: str, sections: Sequence[ReportSection], inputs: Mapping[str, Any], instructions: str) -> str:
    lines = [f"Write a report in Markdown, titled {title!r}. Begin with a short summary. Its sections are:"]
    for section in sections:
        source = f" Draw on {', '.join(section.source)}." if section.source else ""
        lines.append(f"- {section.title}. {section.instructions}{source}")
    return "\n".join([*lines, "These counts are exact:", *facts(inputs), instructions]).strip()


def rendered(title: str, sections: Sequence[ReportSection], inputs: Mapping[str, Any]) -> str:
    blocks = [f"# {_text(title)}"]
    if counts := facts(inputs):
        blocks += ["## Summary", "\n".join(f"- {_text(fact)}" for fact in counts)]
    for section in (section for section in sections if section.source):
        blocks.append(f"## {_text(section.title)}")
        for name in section.source:
            blocks += [f"### {_text(_label(name))}"] * (len(section.source) > 1) + _blocks(name, inputs[name], 0)
    unwritten = [_text(section.title) for section in sections if not section.source]
    closing = f" Nothing was assessed for: {', '.join(unwritten)}." if unwritten else ""
    return "\n\n".join([*blocks, f"*No model is set, so this report shows its data without judging it.{closing}*\n"])


def without_judgement(schema: OutputSchema, inputs: Mapping[str, Any]) -> tuple[Json, list[str]]:
    """The schema's fields as far as counting can fill them, and the names of those that are left empty."""
    if schema.type == "record_set":
        return {"results": [], "count": 0}, ["results"]
    counts = facts(inputs)
    known = {("key_findings", "string[]"): counts, ("summary", "string"): " ".join(counts)}
    fields = [field for field in schema.fields if field.name != "report"]
    filled = {field.name: known.get((field.name, field.type), [] if field.is_list else None) for field in fields}
    return filled, [field.name for field in fields if (field.name, field.type) not in known]


def _blocks(name: str, value: Any, depth: int) -> list[str]:
    if value is None:
        return ["No data."]
    if isinstance(value, list):
        return _records(value)
    if not isinstance(value, dict) or depth == _DEEPEST:
        return _paragraphs(name, value)
    records = records_in(value)
    main = next((field for field in LIST_FIELDS if records is not None and value.get(field) is records), None)
    hidden = (*_UNSHOWN, main) if records is not None else ("svg", "read_private_data")
    rest = {field: inner for field, inner in value.items() if field not in hidden and inner not in (None, "", [], {})}
    blocks = [] if records is None else _records(records)
    for field, inner in rest.items():
        if field in _PROSE and isinstance(inner, str):
            blocks += _paragraphs(field, inner)
        elif isinstance(inner, dict | list):
            blocks += [f"**{_text(_label(field))}**", *_blocks(field, inner, depth + 1)]
        else:
            blocks.append(f"**{_text(_label(field))}:** {_text(inner)}")
    return blocks or ["No data."]


def _paragraphs(name: str, value: Any) -> list[str]:
    if name in _PROSE and isinstance(value, str):
        return [value.strip()]
    return [_text(paragraph) for paragraph in re.split(r"\n\s*\n", as_text(value)) if paragraph.strip()]


def _records(records: list[Any]) -> list[str]:
    if not records:
        return ["No records."]
    shown, notices = records[:_MOST_ROWS], []
    if len(shown) < len(records):
        notices.append(f"The first {len(shown)} of {len(records):,} records are shown.")
    if not all(isinstance(each, dict) and each for each in shown):
        return ["\n".join(f"- {_text(each)}" for each in shown), *notices]
    names = field_names(shown)
    if left_out := names[_MOST_COLUMNS:]:
        notices.append(f"These fields are not shown: {_text(listed(left_out, 20))}.")
    names = names[:_MOST_COLUMNS]
    rows = [[_text(record.get(name), _LONGEST_CELL) for name in names] for record in shown]
    lines = [list(map(_text, names)), ["---"] * len(names), *rows]
    return ["\n".join(f"| {' | '.join(cells)} |" for cells in lines), *notices]


def _text(value: Any, most: int | None = None) -> str:
    """Whatever it holds, it stays text: no link, image, tag or end of a cell."""
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        value = ", ".join(map(as_text, value))
    elif isinstance(value, float) and not value.is_integer():
        value = f"{value:.12g}"
    return "" if value is None else _MARKUP.sub(r"\\\g<0>", one_line(as_text(value), most)).translate(_ENTITIES)


def _label(name: str) -> str:
    words = name.replace("_", " ").strip() or "Data"
    return words[0].upper() + words[1:]
