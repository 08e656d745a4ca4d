import sys

import pytest

from tests.support.knowing import Knower, gift, org, person
from tests.support.model_server import KEY_VARIABLE, ModelServer, says
from tests.support.playbooks import steps
from weirkeep.app.actions import knowing
from weirkeep.app.actions.context import StepContext
from weirkeep.app.knowledge.meaning import search_by_meaning
from weirkeep.app.users import add_user
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.paging import Window
from weirkeep.knowledge.extraction.prose import Span, read_spans
from weirkeep.runtime.roles import ActionLevel
from weirkeep.runtime.tools import ToolRegistry

# It declares only which fields are names.
CONNECTOR = """
id: gifts
type: rest_api
connection: {base_url: URL}
endpoints:
  search:
    path: /gifts
    parameters: [{name: q}]
    response_mapping:
      fields: {donor_name: a, donor_employer: b, donor_city: c, recipient_name: d, amount: e, date: f, recipient_id: g}
      entity_extraction:
        - {field: donor_name, entity_type: PERSON}
        - {field: donor_employer, entity_type: ORG}
        - {field: recipient_name, entity_type: ORG}
"""
GIFT = {
    "a": "VANTERPOOL, ODALYS",
    "b": "Tessaly Freight",
    "c": "Tacoma",
    "d": "Cascade PAC",
    "e": 50,
    "f": "2025-03-14",
}
GIFT["g"] = "C00523987"
FETCH = "{name: gifts, action: call_connector, connector: gifts, endpoint: search"
TEXT = "Odalys Vanterpool, president of the Harbor Light Fund, spoke. Tessaly Freight gave $1.5 million to Cascade PAC."


def call(project, action, step=None, **arguments):
    registry = ToolRegistry(knowing.actions(step or StepContext(project, COMMAND_LINE)))
    return registry.call(action, arguments, ActionLevel.READ_ONLY)


def stated(found):
    return [(link.source, link.type, link.target, link.amount) for link in found.relationships]


@pytest.fixture
def fed(bench):
    bench.write("connectors/gifts.yaml", CONNECTOR.replace("URL", bench.api.url))
    bench.api.on("/gifts", [GIFT, GIFT, GIFT | {"a": "BRAMBLEWICK DAIRY LLC", "e": 7}])
    return Knower(bench.project)


def test_an_execution_enriches_by_inference_and_no_copy_or_sum_of_a_gift_counts_again(bench, fed):
    summed = (
        "[{type: group, by: [donor_name, recipient_name], aggregates: [{function: sum, field: amount, name: amount}]}]"
    )
    text = steps(
        FETCH + ", for_each: [one, two], inputs: {q: '{item}'}}",
        f"{{name: sums, action: transform_data, inputs: {{data: '{{gifts}}', operations: {summed}}}}}",
        "{name: named, action: extract_entities, inputs: {data: '{sums}'}}",
        "{name: last, action: search_knowledge_graph, inputs: {entity_name: Cascade}}",
        head="output: {auto_enrich_graph: true}",
    )
    assert bench.run(text).status == "succeeded"
    assert fed.links() == [
        ("BRAMBLEWICK DAIRY LLC", "FUNDS", "Cascade PAC", 7),
        ("VANTERPOOL, ODALYS", "EMPLOYED_BY", "Tessaly Freight", None),
        *[("VANTERPOOL, ODALYS", "FUNDS", "Cascade PAC", 50)] * 2,
    ]
    assert (fed.show("Bramblewick").type, fed.show("Cascade").external_ids) == ("ORG", {"fec": "C00523987"})
    assert fed.show("Tessaly").relationships[0].provenance.query == "q=one; q=two"


def test_the_destination_takes_only_its_types_into_the_runners_namespace(bench, fed):
    editor = Actor("editor", Access.EDITOR)
    add_user(bench.project, COMMAND_LINE, editor.name, editor.access)
    head = "output: {destinations: [{type: knowledge_graph, entity_types: [ORG], relationship_types: [FUNDS]}]}"
    assert bench.run(steps(FETCH + "}", head=head), actor=editor).status == "succeeded"
    assert (fed.names(), [edge.amount for edge in fed.graph(editor).edges]) == ([], [7])
    assert fed.names(editor) == ["BRAMBLEWICK DAIRY LLC", "Cascade PAC", "Tessaly Freight"]


@pytest.mark.parametrize(
    ("link", "problem"),
    [
        ("source: donor, target: recipient_name", "donor_name"),
        ("source: donor_name, target: recipient_name, amount: amont", "'amount'"),
    ],
)
def test_a_connectors_relationship_is_checked(bench, cli, link, problem):
    text = CONNECTOR.replace("URL", bench.api.url) + f"      relationships: [{{type: FUNDS, {link}}}]\n"
    bench.write("connectors/gifts.yaml", text)
    assert problem in cli("connector", "call", "gifts", "search").err


def test_officers_come_from_a_list_or_from_a_named_field(watcher):
    officers = [{"name": "Odalys Vanterpool", "title": "Chair"}, "Ignatius Brell", "N/A"]
    data = [{"name": "Harbor Light", "ein": "41-2077311", "officers": officers, "signer": "Thaddeus Okonkwo"}]
    asked = {"data": {"results": data}, "entity_types": ["PERSON"], "relationship_type": "signs for"}
    found = call(watcher.project, "extract_entities", **asked, fields=["signer"])
    assert [each.name for each in found.entities] == ["Odalys Vanterpool", "Ignatius Brell", "Thaddeus Okonkwo"]
    assert [(link.type, link.target, link.attributes) for link in found.relationships] == [
        ("OFFICER_OF", "Harbor Light", {"role": "Chair"}),
        ("OFFICER_OF", "Harbor Light", {}),
        ("SIGNS_FOR", "Harbor Light", {}),
    ]
    with pytest.raises(NotFoundError, match="Did you mean 'signer'"):
        call(watcher.project, "extract_entities", **asked, fields=["singer"])


def test_an_amount_that_cannot_be_read_is_reported_and_never_guessed(watcher):
    step = StepContext(watcher.project, COMMAND_LINE)
    data = [{"payer": "Tessaly", "payee": "Osprey", "amount": amount} for amount in ("1,234", "lots", 5)]
    found = call(watcher.project, "extract_entities", step, data=data)
    assert [link.amount for link in found.relationships] == [None, None, 5] and "2 values of amount" in step.notes[0]


def test_a_model_may_cite_only_what_the_text_says(watcher_with, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "key")
    paid, led = (
        "Tessaly Freight gave $1.5 million to Cascade PAC",
        "Odalys Vanterpool, president of the Harbor Light Fund",
    )
    names = {"Odalys Vanterpool": "PERSON", "Ignatius Brell": "PERSON", "Tess": "PERSON"}
    names |= dict.fromkeys(("Harbor Light Fund", "Tessaly Freight", "Cascade PAC"), "ORG")
    claims = [
        ("FUNDS", "Tessaly Freight", "Cascade PAC", paid, 1_500_000, "2025-01-01"),
        ("OFFICER_OF", "Odalys Vanterpool", "Harbor Light Fund", led, 9, None),
        ("CONTROLS", "Odalys Vanterpool", "Cascade PAC", "Odalys Vanterpool controls Cascade PAC", None, None),
        ("FUNDS", "Harbor Light Fund", "Cascade PAC", paid, None, None),
    ]
    answer = {
        "entities": [{"name": name, "type": type} for name, type in names.items()],
        "relationships": [
            dict(zip(("type", "source", "target", "quote", "amount", "date"), c, strict=True)) for c in claims
        ],
    }
    with ModelServer(says(answer)) as server:
        project = watcher_with(f"model: {server.settings().model_dump_json()}").project
        found = call(project, "extract_entities", step := StepContext(project, COMMAND_LINE), data=TEXT, method="model")
    assert stated(found) == [
        (*claims[0][1::-1], "Cascade PAC", 1_500_000),
        (*claims[1][1::-1], "Harbor Light Fund", None),
    ]
    assert (found.count, found.relationships[0].date) == (4, None)
    assert "Left out 4 claims" in step.notes[-1]


def test_tagged_names_are_related_only_by_plain_wordings():
    text = f"{TEXT} Osprey Trust never gave $5 to Cascade PAC."
    names = ["Odalys Vanterpool", "the Harbor Light Fund", "Tessaly Freight", "Cascade PAC", "Osprey Trust"]
    starts = [*map(text.index, names), text.rindex("Cascade")]
    spans = [Span(at, at + len(n), "ORG" if at else "PERSON") for at, n in zip(starts, [*names, names[3]], strict=True)]
    assert [(r.source.name, r.type, r.target.name, r.amount) for r in read_spans(text, spans).relationships] == [
        ("Odalys Vanterpool", "OFFICER_OF", "Harbor Light Fund", None),
        ("Tessaly Freight", "FUNDS", "Cascade PAC", 1_500_000),
    ]


def test_without_spacy_text_is_passed_over_with_a_note_or_refused_if_it_was_asked_for(watcher, monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    step = StepContext(watcher.project, COMMAND_LINE)
    assert call(watcher.project, "extract_entities", step, data=[TEXT]).count == 0 and "install spacy" in step.notes[0]
    with pytest.raises(InvalidInputError, match="needs spaCy"):
        call(watcher.project, "extract_entities", data=[TEXT], method="spacy")


@pytest.mark.parametrize(
    ("strategy", "matched"),
    [
        ("fuzzy_name", ["BRELL, BOB", "Brell, Robert A.", "Robert Brel"]),
        ("exact_name", ["Brell, Robert A."]),
        ("external_id", []),
    ],
)
def test_cross_reference_by_each_strategy(watcher, strategy, matched):
    ones = [{"officer": "Robert A. Brell"}, {"officer": "Thaddeus Okonkwo"}, {"officer": "N/A"}]
    donors = ["Brell, Robert A.", "BRELL, BOB", "Robert Brel", "Robert Q. Brell", "Imogen Brell", "N/A"]
    datasets = [ones, [{"who": name} for name in donors]]
    found = call(
        watcher.project, "cross_reference", datasets=datasets, match_strategy=strategy, field_b="who", threshold=0.85
    )
    assert sorted(match.matched_record["who"] for match in found.matches) == matched
    assert found.unmatched == ones[bool(matched) :] and all(match.probability < 0.95 for match in found.matches)


def test_search_follows_hops_and_says_when_it_stops_short(knower):
    chain = [person("Odalys Vanterpool"), org("Harbor Light Fund"), org("Tessaly Freight"), org("Osprey Trust")]
    knower.add(*map(gift, chain, chain[1:], (1, 2, 3)))

    def reached(**asked):
        found = call(knower.project, "search_knowledge_graph", entity_name="harbor", **asked)
        return [(each.name.split()[0], each.hops) for each in found.entities], found.has_more

    assert reached(max_hops=2, entity_types=["ORG"]) == (
        [("Harbor", 0), ("Tessaly", 1), ("Odalys", 1), ("Osprey", 2)],
        False,
    )
    assert reached(include_related=False) == ([("Harbor", 0)], False)
    assert reached(max_relationships=1) == ([("Harbor", 0), ("Tessaly", 1)], True)


def test_the_detector_gives_each_new_entity_once(knower):
    def poll(watermark):
        step, asked = StepContext(knower.project, COMMAND_LINE, watermark=watermark), {"entity_types": ["ORG"]}
        has_news = knowing.has_news(step, "detect_new_entities", knowing.EntityWatch(**asked))
        found = call(knower.project, "detect_new_entities", step, **asked)
        assert has_news is bool(found.count)
        return [each.name for each in found.entities], step.next_watermark

    knower.add(org("Harbor Light Fund"), person("Odalys Vanterpool"))
    first, mark = poll(None)
    assert (first, poll(mark)) == (["Harbor Light Fund"], ([], mark))
    # At the same instant, and with another spelling of one that is known.
    knower.add(org("HARBOR LIGHT FUND INC"), org("Tessaly Freight"))
    assert poll(mark)[0] == ["Tessaly Freight"]


def test_entities_are_embedded_once_and_found_by_meaning_in_their_namespace(bench):
    def embed(request):
        texts = request.json["input"]
        vectors = ([float("Dairy" in text or "milk" in text), float("Freight" in text), 0.01] for text in texts)
        return {"data": [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)]}

    bench.api.on("/embeddings", embed)
    bench.project.environ["WEIRKEEP_EMBEDDINGS"] = "on"
    bench.configure(f"semantic: {{embeddings: {{base_url: '{bench.api.url}', model: any}}}}")
    knower = Knower(bench.project)
    knower.add(org("Osprey Dairy"), actor=Actor("editor", Access.EDITOR), follow=True)
    assert knower.add(org("Bramblewick Dairy"), org("Tessaly Freight"), follow=True).notes == []
    found = search_by_meaning(bench.project, COMMAND_LINE, "milk", Window(5))
    assert [each.name for each in found.items] == ["Bramblewick Dairy"]
    assert sum(b"Bramblewick" in request.body for request in bench.api.requests) == 1
