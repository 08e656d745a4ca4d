"""A report from its sections: the instructions for a model, or the report itself where there is none."""

from collections.abc import Mapping, Sequence
from typing import Any

from weirkeep.agents.outputs.blocks import Block, Bullets, Content, Grid, Heading, Sentence, page_of
from weirkeep.agents.outputs.markdown import markdown_of
from weirkeep.agents.schemas import OutputSchema
from weirkeep.agents.thinking.templates import ReportSection
from weirkeep.agents.values import records_in
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.records import Json
from weirkeep.core.wording import counted, listed

_MOST_ROWS = 100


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
    blocks: list[Block] = [Heading(title, 1)]
    if counts := facts(inputs):
        blocks += [Heading("Summary", 2), Bullets(counts)]
    for section in sections:
        if len(section.source) > 1:
            blocks += _shown(section.title, [(_label(name), inputs[name]) for name in section.source])
        elif section.source:
            blocks += _shown(title, [(section.title, inputs[section.source[0]])], 1)[1:]
    unwritten = [section.title for section in sections if not section.source]
    closing = f" Nothing was assessed for: {', '.join(unwritten)}." if unwritten else ""
    blocks.append(Sentence(f"No model is set, so this report shows its data without judging it.{closing}"))
    return markdown_of(blocks)


def without_judgement(schema: OutputSchema, inputs: Mapping[str, Any]) -> tuple[Json, list[str]]:
    """The schema's fields as far as counting can fill them, and the names of those that are left empty."""
    if schema.type == "record_set":
        return {"results": [], "count": 0}, ["results"]
    counts = facts(inputs)
    known = {("key_findings", "string[]"): counts, ("summary", "string"): " ".join(counts)}
    fields = [field for field in schema.fields if field.name != "report"]
    filled = {field.name: known.get((field.name, field.type), [] if field.is_list else None) for field in fields}
    return filled, [field.name for field in fields if (field.name, field.type) not in known]


def _shown(title: str, parts: Sequence[tuple[str, Any]], level: int = 2) -> list[Block]:
    blocks: list[Block] = []
    for block in page_of(Content(title, None, parts), level):
        if isinstance(block, Grid) and len(block.rows) > _MOST_ROWS:
            notice = Sentence(f"The first {_MOST_ROWS} of {len(block.rows):,} records are shown.")
            blocks += [Grid(block.columns, block.rows[:_MOST_ROWS]), notice]
        else:
            blocks.append(block)
    return blocks


def _label(name: str) -> str:
    words = name.replace("_", " ").strip() or "Data"
    return words[0].upper() + words[1:]
