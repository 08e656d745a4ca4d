"""Gives model steps the project's model: on record, within its budget, and stopping when the step is cancelled."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from openai import OpenAI

from weirkeep.agents.outputs.blocks import Picture, is_chart
from weirkeep.agents.outputs.markdown import markdown_of
from weirkeep.agents.references import as_text
from weirkeep.agents.thinking.answering import Thinker
from weirkeep.agents.thinking.attachments import Attacher
from weirkeep.agents.thinking.research import research
from weirkeep.agents.thinking.shapes import output_of, task_for, with_report
from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.reaching import readable_path
from weirkeep.app.actions.thinking import Analyse, Research, Synthesise
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.records import Json
from weirkeep.core.refs import Ref, RefKind
from weirkeep.core.wording import counted, listed, one_line
from weirkeep.llm.client import open_client
from weirkeep.llm.messages import Message, Reply
from weirkeep.runtime.audit import Entry
from weirkeep.runtime.reasoning import AuditedGateway


class _StepGateway(AuditedGateway):
    def __init__(self, client: OpenAI, step: StepContext) -> None:
        project = step.project
        like = Entry(project.clock(), step.actor.name, "", Ref(RefKind.EXECUTION, (step.execution_id,)), "")
        super().__init__(client, project.settings.model, project.store, project.clock, like)
        self._step = step

    def ask(self, messages: Sequence[Message], tools: Sequence[Json] = (), *, must_answer: bool = False) -> Reply:
        self._step.checkpoint()
        self._step.has_asked_a_model = True
        if additions := self._step.agent and self._step.agent.profile.system_prompt_additions:
            messages = [
                {**m, "content": f"{additions}\n\n{m['content']}"} if m["role"] == "system" else m for m in messages
            ]
        return super().ask(messages, tools, must_answer=must_answer)


@contextmanager
def thinker_for(step: StepContext, action: str) -> Iterator[Thinker]:
    settings = step.project.settings.model
    if not settings.name:
        raise InvalidInputError(f"{action} needs a model.", "Set model.name and model.base_url in weirkeep.yaml.")
    with open_client(settings) as client:
        gateway = _StepGateway(client, step)
        yield Thinker(gateway, settings.max_input_characters, step.note)
    used = gateway.usage
    step.note(f"Asked {gateway.model} in {counted(used.calls, 'request')}, for {counted(used.tokens, 'token')}.")


def analyse(step: StepContext, asked: Analyse) -> Json:
    settings, schema = step.project.settings.model, asked.output_schema
    with thinker_for(step, "llm_analyze") as thinker:
        # Just too heavy for one image more than the limit to fit.
        weight = settings.max_input_characters // (settings.max_images + 1) + 1
        attacher = Attacher(partial(readable_path, step), weight, step.checkpoint)
        data = attacher.attached(asked.given()) if asked.read_files else asked.given()
        if attacher.unread:
            reasons = listed([one_line(cause).rstrip(".") for cause in attacher.unread.values()])
            step.note(f"The model was not shown {counted(len(attacher.unread), 'file')}: {reasons}.")
        task = task_for(asked.told("Analyse the data."), schema, "analysis", attacher.file_ids)
        if schema and schema.type == "record_set" and not asked.merge_parts:
            answer: Json = {"results": thinker.records(task, data, "file_id")}
        else:
            answer = thinker.answer(task, data)
    return {**output_of(answer, schema), "read_private_data": attacher.has_read}


def write_report(step: StepContext, asked: Synthesise, briefing: str) -> Json:
    """Charts follow the text, since a model can neither read nor copy them."""
    charts = {name: Picture(v["svg"], str(v.get("title") or name)) for name, v in asked.given().items() if is_chart(v)}
    data = asked.given() | {name: f"A chart that follows the report: {each.title}" for name, each in charts.items()}
    with thinker_for(step, "synthesize_report") as thinker:
        answer = thinker.answer(with_report(task_for(briefing, asked.output_schema, "report")), data)
    if charts:
        answer = {**answer, "report": f"{answer['report']}\n\n{markdown_of(list(charts.values()))}"}
    return output_of(answer, asked.output_schema)


def look_into(step: StepContext, asked: Research) -> Json:
    from weirkeep.app.actions.toolbox import Toolbox

    inputs = {name: value for name, value in step.inputs.items() if value is not None}
    question = asked.query or inputs or asked.instructions or asked.system_prompt
    if not question:
        raise InvalidInputError("research_with_tools has no question.", "Give it a query, or run it with an input.")
    given = {"question": question} | ({"data": asked.given()} if asked.given() else {})
    rounds, most = asked.max_rounds, step.agent and step.agent.profile.max_research_rounds
    if most and (rounds > most or "max_rounds" not in asked.model_fields_set):
        rounds = most
    box, task = Toolbox(step, asked.tools, as_text(question)), task_for(asked.told(), asked.output_schema, "findings")
    with thinker_for(step, "research_with_tools") as thinker:
        answer = research(thinker, task, given, box.registry, rounds, box.after_round)
    if not any(call["error"] is None for call in box.calls):
        step.note("No tool gave a result, so the answer is the model's own.")
    return {**output_of(answer, asked.output_schema), "tool_calls": box.calls, "read_private_data": box.is_confined}
