"""From a load to findings, incidents and alerts, and who may see what."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.funding import CONDUIT, FOUNDATIONS, NAMES, SHELL, boards, chain, load, org, pays
from weirkeep.app.incidents import list_incidents
from weirkeep.app.knowledge import algorithms, analysing, exploring, leads, merging, questions
from weirkeep.app.knowledge.analysing import analyse, unanalysed
from weirkeep.app.response.pipeline import overdue_response, respond
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import ForbiddenError, NotFoundError
from weirkeep.core.refs import KNOWLEDGE_GRAPH

ADA, BEN = Actor("ada", Access.EDITOR), Actor("ben", Access.EDITOR)


@pytest.fixture
def project(watcher_with, receiver):
    return watcher_with(f"alerts: [{{webhook: '{receiver.url}'}}]").project


def titles(project):
    return [incident.title for incident in list_incidents(project, COMMAND_LINE)]


def states(project):
    return {lead.name: lead.state for lead in leads.list_leads(project, COMMAND_LINE)}


def test_a_chain_and_a_cluster_alert_once_and_end_when_reviewed(project, receiver):
    load(project, chain())
    load(project, boards())
    assert titles(project) == [
        "2 possible pass-throughs in the knowledge graph, at ent_2, ent_3",
        "1 new cluster in the knowledge graph, around ent_5",
    ]
    load(project, [*chain(), *boards([*FOUNDATIONS, "Wrenfield Trust"]), pays(org("Oboe"), org("Tuba"), 5, 1)])
    assert receiver.events == ["incident.opened"] * 2
    assert "lead, not a verdict" in receiver.incidents[0]["cause"]

    first, second, cluster = leads.list_leads(project, COMMAND_LINE)
    assert (first.name, second.name, len(cluster.entities)) == (SHELL, CONDUIT, 6)
    leads.mark_reviewed(project, COMMAND_LINE, [first.id, cluster.id])
    assert titles(project) == ["1 possible pass-through in the knowledge graph, at ent_3"]
    leads.mark_reviewed(project, COMMAND_LINE, [second.id])
    load(project, boards([*FOUNDATIONS, "Yarrow Institute"]))
    assert (titles(project), set(states(project).values())) == ([], {"reviewed"})
    assert receiver.events == ["incident.opened"] * 2 + ["incident.resolved"] * 2


def test_a_lead_lapses(project, receiver, clock):
    load(project, chain())
    clock.advance(days=29)
    assert not overdue_response(project, KNOWLEDGE_GRAPH)
    clock.advance(days=1)
    assert overdue_response(project, KNOWLEDGE_GRAPH)
    respond(project, COMMAND_LINE, KNOWLEDGE_GRAPH)
    load(project, entities=[org("Oboe")])
    assert (titles(project), set(states(project).values())) == ([], {"lapsed"})
    assert not overdue_response(project, KNOWLEDGE_GRAPH)


def test_a_lead_that_rested_on_a_merge_ends_with_its_undo(watcher_with, postgres):
    project = watcher_with(WEIRKEEP_DATABASE_URL=postgres.url(postgres.new_database())).project
    shell = org("Freedom Fund", founded="Jan 2024")
    load(project, [pays(org("Oboe"), shell, 100, 1), pays(org("Piccolo"), org("Tuba"), 99, 2)])
    assert titles(project) == []
    decision = merging.merge_entities(project, COMMAND_LINE, "ent_2", "ent_3")
    assert states(project) == {"Freedom Fund": "new"}
    assert len(titles(project)) == 1
    merging.undo_decision(project, COMMAND_LINE, decision.id)
    assert (titles(project), states(project)) == ([], {})


def test_a_lead_that_is_merged_into_another_entity_is_not_new(project, receiver):
    load(project, chain(), [org("Oboe")])
    merging.merge_entities(project, COMMAND_LINE, "ent_1", "ent_4")
    assert (analyse(project, COMMAND_LINE).pass_throughs, receiver.events) == (2, ["incident.opened"])
    assert [lead.id for lead in leads.leads_about(project, COMMAND_LINE, "ent_1")] == ["ent_4"]


def test_many_leads_at_once_are_one_incident(project, receiver):
    words = ("Freedom", "Liberty", "Progress", "Unity", "Patriot", "Reform", "Justice")
    shells = [org(f"{word} Fund", founded=f"2024-01-0{n}") for n, word in enumerate(words, 1)]
    load(project, [link for one in shells for link in (pays(org("Oboe"), one, 100, 1), pays(one, org("Tuba"), 99, 2))])
    assert [title.partition(" in ")[0] for title in titles(project)] == ["7 possible pass-throughs", "1 new cluster"]
    assert receiver.events == ["incident.opened"] * 2


def test_a_small_change_of_a_large_graph_waits_for_the_asset(project, monkeypatch):
    monkeypatch.setattr(analysing, "QUICK_UP_TO", 10)
    load(project, [pays(org("Oboe"), org("Tuba"), amount, 1) for amount in range(1, 40)])
    assert unanalysed(project) == {}
    load(project, chain())
    assert (list(unanalysed(project)), titles(project)) == (["project"], [])
    assert analyse(project, COMMAND_LINE).new == 2
    assert (unanalysed(project), len(titles(project))) == ({}, 1)


def test_no_name_leaves_its_namespace(project, receiver):
    load(project, [*chain(), *boards()], actor=ADA)
    leads.mark_reviewed(project, ADA, [lead.id for lead in leads.list_leads(project, ADA)])
    with closing(sqlite3.connect(project.state_folder / "state.db")) as state:
        shared = [line for line in state.iterdump() if not line.startswith('INSERT INTO "graph_')]
    said = "".join(shared) + "".join(request.body.decode() for request in receiver.requests)
    assert (len(receiver.requests), "may be a pass-through" in said) == (4, True)
    assert [name for name in NAMES if name in said] == []


@pytest.mark.parametrize(
    ("use_case", "question", "ends"),
    [
        (algorithms.pagerank, questions.Influence, {}),
        (algorithms.betweenness, questions.Ranking, {}),
        (algorithms.detect_communities, questions.Communities, {}),
        (algorithms.connected_components, questions.Grouping, {}),
        (algorithms.detect_pass_throughs, questions.Listing, {}),
        (algorithms.shortest_paths, questions.Between, {"source": "ent_1", "target": "ent_4"}),
        (algorithms.similar_entities, questions.Alike, {"entity": "ent_1"}),
        (algorithms.trace_money_flows, questions.Tracing, {"source": "Quillfeather Mining"}),
        (exploring.explore, questions.Around, {"entity": "ent_1"}),
        (exploring.simplify_network, questions.Simplifying, {}),
    ],
)
def test_namespaces_hold_in_every_algorithm(watcher, use_case, question, ends):
    project = watcher.project
    load(project, chain(), actor=ADA)
    load(project, [pays(org("Oboe"), org(CONDUIT, address="9 MILL LANE"), 5, 1)], actor=BEN)
    own = use_case(project, ADA, question(**ends)).model_dump_json()
    assert ("Zorvath" in own or "Quillfeather" in own, "Oboe" in own) == (True, False)
    with pytest.raises(ForbiddenError):
        use_case(project, BEN, question(**ends, namespace="user:ada"))
    if ends:
        with pytest.raises(NotFoundError) as refusal:
            use_case(project, BEN, question(**ends))
        assert "Did you mean" not in str(refusal.value)
    else:
        assert "Progress" not in use_case(project, BEN, question()).model_dump_json()


def test_only_those_who_may_change_a_namespace_review_its_leads(watcher):
    load(watcher.project, chain(), actor=ADA)
    with pytest.raises(NotFoundError):
        leads.mark_reviewed(watcher.project, BEN, ["ent_2"])
    with pytest.raises(ForbiddenError):
        analyse(watcher.project, BEN, "user:ada")
    with pytest.raises(NotFoundError, match="ent_1 is not a lead"):
        leads.mark_reviewed(watcher.project, ADA, ["ent_1"])
