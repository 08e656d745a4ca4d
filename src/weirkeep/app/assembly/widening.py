"""With no model: gets a field that the results lack into them."""

from typing import NamedTuple

from weirkeep.agents.assembly.drafts import Draft
from weirkeep.agents.composing.editing import appended, value_at, with_value
from weirkeep.agents.composing.workflow import Workflow
from weirkeep.app.assembly.templating import BOOK, Templater
from weirkeep.app.assembly.vetting import with_own_playbook
from weirkeep.connectors.definition.endpoint import Endpoint
from weirkeep.connectors.definition.reading import parse_connector
from weirkeep.core.wording import listed
from weirkeep.semantic.retrieval.words import stem, words_of


class _Call(NamedTuple):
    source: str
    name: str
    endpoint: Endpoint


def add_field(templater: Templater, draft: Draft, request: str, name: str, path: str | None) -> str:
    """Changes the draft, and gives what there is to say. `path` is where the source's records have the field."""
    offers = templater.vetter.offers
    text = with_own_playbook(offers, draft.text)
    workflow = templater.palette.workflow(text, BOOK)
    calls = [each for each in _calls(templater, draft, workflow) if each.endpoint.field_names]
    there = [(c.source, key) for c in calls for key in c.endpoint.field_names if _stems(name) <= _stems(key)]
    there.sort(key=lambda each: len(each[1]))
    if there and not path:
        source, name = there[0]
        said = f"{source} gives it already, as {name}. The source may leave it empty."
    elif not calls:
        said = "No connector of this agent leaves a field out, so it is there if the source gives it."
    else:
        named = [c for c in calls if c.name in request] or [c for c in calls if c.source in request]
        meant = named or [each for each in calls if name in each.endpoint.field_names] or calls
        if len(choices := list(dict.fromkeys(each.name for each in meant))) > 1:
            return f'Which should give it: {listed(choices)}? Say "add the {name} field to {choices[0]}".'
        source, key, endpoint = meant[0]
        section = "response_mapping" if endpoint.response_mapping.fields else "extraction"
        if section == "extraction" and not path:
            return f'I cannot tell where {source} has it. Say "take {name} from" and its path in the document.'
        written = draft.connectors.get(source) or offers.connector_text(source)
        draft.connectors[source] = with_value(written, ("endpoints", key, section, "fields", name), path or name)
        guess = (
            f"I cannot call {source}, so I take it that the field is named {name} there. "
            f'If it is not, Test lists the fields that the source has. Then say "take {name} from" and one of those.'
        )
        said = "" if path else guess
    if (wider := _selected(text, workflow, name)) == text:
        return said
    draft.text = wider
    return f"A step left {name} out, and now keeps it." if there and not path else said


def _stems(name: str) -> set[str]:
    return set(map(stem, words_of(name)))


def _calls(templater: Templater, draft: Draft, workflow: Workflow) -> list[_Call]:
    known = {name: each.connector for name, each in templater.vetter.offers.connectors.items()}
    known |= {name: parse_connector(text, name) for name, text in draft.connectors.items()}
    named = [(str(each.arguments.get("connector")), str(each.arguments.get("endpoint"))) for each in workflow.steps]
    return [_Call(s, key, known[s].endpoints[key]) for s, key in named if s in known and key in known[s].endpoints]


def _selected(text: str, workflow: Workflow, name: str) -> str:
    for step in workflow.steps:
        operations = step.arguments.get("operations")
        for at, each in enumerate(operations if isinstance(operations, list) else []):
            if value_at(each, ("type",)) == "select" and name not in (each.get("fields") or ()):
                text = appended(text, (*step.place, *step.places["operations"], at, "fields"), name)
    return text
