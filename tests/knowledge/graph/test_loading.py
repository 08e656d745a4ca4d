from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.knowing import ALL, Knower, gift, org, person
from weirkeep.app.knowledge.browsing import list_discoveries, list_namespaces, show_entity
from weirkeep.app.knowledge.loading import add_records
from weirkeep.app.knowledge.merging import merge_entities, undo_decision
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from weirkeep.knowledge.graph.facts import Facts, Link, Named
from weirkeep.knowledge.graph.namespaces import weights_of
from weirkeep.knowledge.graph.records import Provenance

DONOR = person("Odalys Vanterpool", city="Tacoma", zip="98402")
FUND = org("Harbor Light Fund", ein="41-2077311")
EDITOR, OTHER = Actor("editor", Access.EDITOR), Actor("other", Access.EDITOR)


@pytest.fixture(params=["sqlite", "postgres"])
def anywhere(request, watcher_with):
    if request.param == "sqlite":
        return Knower(watcher_with().project)
    server = request.getfixturevalue("postgres")
    return Knower(watcher_with(WEIRKEEP_DATABASE_URL=server.url(server.new_database())).project)


def test_loading_again_changes_nothing_and_equal_gifts_both_count(anywhere):
    gifts = [gift(DONOR, FUND, 250), gift(DONOR, FUND, 250), gift(DONOR, FUND, 90)]
    first = anywhere.add(*gifts, query="q=harbor", execution_id="exe_1")
    before = anywhere.graph()
    assert (first.new_entities, first.new_relationships) == (2, 3)
    for again in (gifts, gifts[::-1], gifts[:1]):
        assert anywhere.add(*again, query="q=light", execution_id="exe_2").id is None
    assert anywhere.graph() == before
    assert anywhere.show("Harbor Light").received == 590
    [logged] = list_discoveries(anywhere.project, COMMAND_LINE, ALL).items
    origin = logged.relationships[0].provenance
    assert (origin.source, origin.query, origin.execution_id, origin.at) == ("test", "q=harbor", "exe_1", first.at)
    assert anywhere.add(*gifts, gift(DONOR, FUND, 250)).new_relationships == 1


def test_loads_at_the_same_time_store_each_fact_once_and_a_merge_is_undone(anywhere):
    gifts = [gift(DONOR, FUND, 5), gift(org("Tessaly Freight"), org("Bramblewick Dairy\x00"), 7)]
    assert list_namespaces(anywhere.project, COMMAND_LINE) == []
    with ThreadPoolExecutor(3) as pool:
        assert sum(load.new_relationships for load in pool.map(lambda _: anywhere.add(*gifts), range(3))) == 2
    before = anywhere.graph()
    made = merge_entities(anywhere.project, COMMAND_LINE, anywhere.show("Tessaly").id, anywhere.show("412077311").id)
    assert anywhere.show("Tessaly").received == 5
    undo_decision(anywhere.project, COMMAND_LINE, made.id)
    assert (anywhere.graph().nodes, anywhere.graph().edges) == (before.nodes, before.edges)


def test_a_records_id_tells_equal_gifts_apart_and_carries_an_amendment(knower):
    knower.add(gift(DONOR, FUND, 250, record_id="a"), gift(DONOR, FUND, 250, record_id="a"))
    knower.add(gift(DONOR, FUND, 250, record_id="b"))
    assert knower.add(gift(DONOR, FUND, 200, record_id="a")).changed_relationships == 1
    assert knower.show("Harbor").received == 450


def test_a_record_with_fewer_fields_is_the_same_gift_but_a_namesakes_is_not(knower):
    knower.add(gift(DONOR, FUND, 250, record_id="a"))
    assert knower.add(gift(person(DONOR.name), org(FUND.name), 250)).new_relationships == 0
    assert knower.add(gift(person(DONOR.name, city="Miami", zip="33101"), FUND, 250)).new_relationships == 1


def test_a_copy_from_another_source_only_adds_that_source(knower):
    knower.add(gift(DONOR, FUND, 250), source="first.csv")
    before = knower.graph()
    knower.add(gift(DONOR, FUND, 250), source="second.csv")
    assert knower.graph() == before
    assert [each.source for each in knower.show("Harbor").sources] == ["second.csv", "first.csv"]


def test_a_load_that_was_cut_short_is_finished_by_the_next(knower):
    calls = iter([None])

    def checkpoint():
        if next(calls, "stop"):
            raise ConflictError("Cancelled.")

    facts, origin = Facts([], [gift(DONOR, FUND, 5)]), Provenance(source="test", at=knower.project.clock())
    with pytest.raises(ConflictError):
        add_records(knower.project, COMMAND_LINE, facts, origin, checkpoint=checkpoint)
    assert (len(knower.names()), knower.links()) == (2, [])
    knower.add(*facts.relationships)
    assert knower.links() == [(DONOR.name, "FUNDS", FUND.name, 5)]


def test_ids_link_and_veto_and_types_never_mix(knower):
    knower.add(FUND, org("HLF", irs_ein="412077311"), org("Harbor Light Fund", ein="52-1693387"))
    knower.add(Named(name="Harbor Light Fund", type="PERSON"))
    assert sorted(node.mentions for node in knower.graph().nodes) == [1, 1, 2]
    assert knower.show("41-2077311").aliases == ["HLF"]


def test_a_mention_with_the_ids_of_two_entities_joins_them(knower):
    knower.add(org("Tessaly Freight", ein="41-2077311"), org("TF Holdings", cik="0000812345"))
    knower.add(org("Tessaly", ein="412077311", cik="812345"))
    assert [node.mentions for node in knower.graph().nodes] == [3]


def test_a_foundation_is_related_to_its_namesake(knower):
    knower.add(org("Quillon Foundation"), org("Quillon Inc"), org("QUILLON, INC."))
    assert knower.links() == [("Quillon Inc", "RELATED_TO", "Quillon Foundation", None)]


def test_a_name_alone_does_not_join_the_officers_of_two_bodies(knower):
    knower.add(person("John Smith", "Harbor Light Fund"), person("John Smith", "Tessaly Freight"))
    assert knower.names() == ["John Smith", "John Smith"]


def test_placeholders_are_skipped_and_other_scripts_are_found(knower):
    employed = Link(type="employed by", source=DONOR, target=org("SELF-EMPLOYED"))
    load = knower.add(employed, org(""), org("N/A"), org("北京蓝天基金会"), org("Фонд Северный Свет"))
    assert (load.skipped, load.new_relationships, len(knower.names())) == (4, 0, 3)
    assert [found.name for text in ("蓝天", "северный") for found in knower.search(text)] == knower.names()[:0:-1]


@pytest.mark.parametrize("text", ["harbor", "light har", "Harbour Light Fund", "41-2077311", "412077311"])
def test_search_takes_parts_misspellings_and_ids(knower, text):
    knower.add(FUND, DONOR)
    assert [found.name for found in knower.search(text)] == [FUND.name]
    assert knower.search(text, types=["person"]) == knower.search("%") == []


def test_what_no_source_repeats_goes_stale(knower, clock):
    old, renewed = gift(DONOR, FUND, 5), gift(org("Tessaly Freight"), FUND, 7)
    knower.add(old, renewed)
    clock.advance(days=181)
    knower.add(renewed)
    assert [found.name for found in knower.search("", stale_only=True)] == [DONOR.name]
    assert {link.amount: link.stale for link in knower.show("Harbor").relationships} == {5: True, 7: False}


def test_namespaces_share_nothing(knower):
    project = knower.project
    knower.add(FUND, actor=EDITOR)
    assert knower.add(FUND, org("Tessaly Freight"), actor=OTHER).new_entities == 2
    [mine], [theirs] = knower.search("Harbor", EDITOR), knower.search("Tessaly", OTHER)
    assert knower.search("Tessaly Fraight", EDITOR) == knower.names() == []
    assert [each.name for each in list_namespaces(project, EDITOR)] == ["user:editor"]
    for refused in (
        lambda: show_entity(project, EDITOR, theirs.id),
        lambda: merge_entities(project, EDITOR, mine.id, theirs.id),
    ):
        with pytest.raises(NotFoundError):
            refused()
    with pytest.raises(ForbiddenError):
        knower.search("Tessaly", EDITOR, namespace="user:other")
    with pytest.raises(InvalidInputError, match="is in the namespace"):
        merge_entities(project, COMMAND_LINE, mine.id, theirs.id)
    with pytest.raises(ForbiddenError):
        knower.add(FUND, actor=Actor("viewer", Access.VIEWER))


def test_a_shared_value_merges_nobody_and_weights_are_learned_as_the_graph_grows(knower):
    def learned():
        with knower.project.store.read() as transaction:
            return set(weights_of(transaction, "project").kinds)

    names = [
        f"{a}{b} {b}{a}son".title()
        for a in ("ka", "lo", "mi", "nu", "pe", "ri", "su", "ta", "vo", "we", "zu")
        for b in ("bar", "cel", "dim", "fon", "gus", "hal", "jor", "kip", "lun", "mex")
    ]
    knower.add(*(person(name, employer="Tessaly Freight") for name in names[:50]))
    assert learned() == set()
    knower.add(*(person(name, employer="Tessaly Freight") for name in names[50:]))
    assert (learned(), len(knower.names())) == ({"person"}, 110)
