"""The actions that a model takes. What they need is loaded only when one of them runs."""

import operator
from functools import partial
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from weirkeep.agents.schemas import OutputSchema
from weirkeep.agents.thinking.templates import PLAIN, TEMPLATES, ReportSection, TemplateName
from weirkeep.agents.transforms.operations import Names
from weirkeep.agents.values import Arguments
from weirkeep.app.actions.context import StepContext
from weirkeep.core.records import Json
from weirkeep.core.wording import listed
from weirkeep.runtime.tools import Effect, Tool


class ModelStep(Arguments):
    """Any other input is data for the model, under its own name."""

    model_config = ConfigDict(extra="allow")

    system_prompt: str = Field("", description="Who the model is to be")
    instructions: str = Field(
        "", validation_alias=AliasChoices("instructions", "prompt"), description="What the model is to do"
    )
    output_schema: OutputSchema | None = Field(None, description="The fields of its answer")

    def given(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    def told(self, usual: str = "") -> str:
        return f"{self.system_prompt}\n\n{self.instructions or usual}".strip()


class Analyse(ModelStep):
    read_files: bool = Field(True, description="Show the model each file that a record names by file_id")
    merge_parts: bool = Field(False, description="Have the model merge the records that a large input's parts give")


class Synthesise(ModelStep):
    template: TemplateName | None = Field(None, description="A built-in list of sections")
    title: str | None = Field(None, description="The report's title")
    sections: list[ReportSection] = Field([], description="Sections of your own, in place of a template's")


class Research(ModelStep):
    tools: Names = Field(min_length=1, description="The tools that the model may call")
    query: str | None = Field(None, description="The question; the playbook's inputs by default")
    max_rounds: int = Field(3, ge=1, le=25, description="How many times the model may call tools")


class _Answer(BaseModel):
    """With an `output_schema`, it has that schema's fields."""

    model_config = ConfigDict(extra="allow")


def _unless_given(description: str) -> Any:
    return Field(None, description=description, exclude_if=lambda value: value is None)


class Analysis(_Answer):
    analysis: Any = _unless_given("The answer in Markdown, if there is no output_schema")
    read_private_data: bool = Field(False, description="True if it was shown files", exclude_if=operator.not_)


class Report(_Answer):
    report: str = Field(description="In Markdown")


class Findings(_Answer):
    findings: Any = _unless_given("The answer in Markdown, if there is no output_schema")
    tool_calls: list[dict[str, Any]] = Field(description="Each call's tool, arguments and error")
    read_private_data: bool


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    analysing = "Have a model analyse or classify data, images, PDF documents and text files."
    reporting = "Write a report in Markdown. With no model, it is rendered from its sections."
    researching = "Have a model answer a question with the tools that it is allowed."
    return [
        Tool("llm_analyze", analysing, Effect.READ, Analyse, Analysis, partial(_analyse, step)),
        Tool("synthesize_report", reporting, Effect.READ, Synthesise, Report, partial(_synthesise, step)),
        Tool("research_with_tools", researching, Effect.READ, Research, Findings, partial(_research, step)),
    ]


def _analyse(step: StepContext, asked: Analyse) -> Analysis:
    from weirkeep.app.actions.model_steps import analyse

    return Analysis.model_validate(analyse(step, asked))


def _research(step: StepContext, asked: Research) -> Findings:
    from weirkeep.app.actions.model_steps import look_into

    return Findings.model_validate(look_into(step, asked))


def _synthesise(step: StepContext, asked: Synthesise) -> Report:
    from weirkeep.agents.thinking import reports

    template, inputs = TEMPLATES[asked.template] if asked.template else PLAIN, asked.given()
    title = asked.title or (template.title if asked.template else step.title or template.title)
    sections = reports.every_section(asked.sections or template.sections(inputs), inputs)
    if step.project.settings.model.name:
        from weirkeep.app.actions.model_steps import write_report

        return Report.model_validate(write_report(step, asked, reports.briefing(title, sections, inputs, asked.told())))
    fields: Json = {}
    step.note("No model is set, so the report was rendered from its sections.")
    if asked.output_schema:
        fields, empty = reports.without_judgement(asked.output_schema, inputs)
        if empty:
            step.note(f"These fields need a model, and were left empty: {listed(empty, 20)}.")
    return Report.model_validate({**fields, "report": reports.rendered(title, sections, inputs)})
