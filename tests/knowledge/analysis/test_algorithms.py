import random
from datetime import date, timedelta

import networkx as nx
import pytest
from networkx.algorithms.link_analysis.pagerank_alg import _pagerank_python

from weirkeep.knowledge.analysis import centrality, structure
from weirkeep.knowledge.analysis.clusters import clusters
from weirkeep.knowledge.analysis.flows import money_flows
from weirkeep.knowledge.analysis.network import Network, Node, Tie
from weirkeep.knowledge.analysis.pass_throughs import pass_throughs
from weirkeep.knowledge.analysis.simplifying import simplify


def day(number):
    return date(2024, 1, 1) + timedelta(days=number)


def pays(source, target, amount=None, on=None):
    return Tie(source, target, "FUNDS", amount, None if on is None else day(on))


def network(ties, nodes=None):
    plain = {end: Node(f"Bakery {end}", "ORG") for tie in ties for end in tie[:2]}
    return Network(plain | (nodes or {}), ties)


def random_ties(seed, entities=120, count=200):
    chance = random.Random(seed)
    return [
        pays(*chance.sample(range(entities), 2), chance.randint(1, 1000), chance.randrange(700)) for _ in range(count)
    ]


def routes(found, source, target, steps=6):
    return [(flow.entities, flow.amount) for flow in money_flows(found, source, target, steps, 10_000).flows]


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("by_amount", [False, True])
def test_pagerank_is_that_of_networkx(backwards, by_amount):
    ties, graph = random_ties(1), nx.MultiDiGraph() if by_amount else nx.DiGraph()
    graph.add_weighted_edges_from((t.source, t.target, t.amount if by_amount else 1) for t in ties)
    expected = _pagerank_python(graph.reverse() if backwards else graph, tol=1e-12, max_iter=500)
    assert centrality.pagerank(network(ties), towards_sources=backwards, by_amount=by_amount) == pytest.approx(expected)


@pytest.mark.parametrize("count", [50, 200])
def test_betweenness_is_that_of_networkx(count):
    found = network(random_ties(2, count=count))
    assert centrality.betweenness(found) == (pytest.approx(nx.betweenness_centrality(found.graph)), False)


def test_a_sample_still_finds_the_only_bridge():
    left, right = random_ties(3, 100, 400), [pays(t.source + 100, t.target + 100) for t in random_ties(4, 100, 400)]
    found = network([*left, *right, *(pays(end, 999) for end in (1, 2, 3, 101, 102, 103))])
    scores, is_sampled = centrality.betweenness(found, budget=1)
    assert is_sampled
    assert max(scores, key=scores.get) == 999
    assert scores[999] == pytest.approx(0.5, abs=0.05)


def test_communities_and_components():
    knots = [pays(a + at, b + at) for at in (0, 10) for a in range(5) for b in range(a)]
    found = network([*knots, pays(0, 10), pays(20, 21), pays(30, 4)])
    assert list(map(set, structure.communities(found))) == [{0, 1, 2, 3, 4, 30}, {10, 11, 12, 13, 14}, {20, 21}]
    assert list(map(len, structure.components(found))) == [11, 2]
    assert structure.shortest_paths(found, 30, 11, 5) == [[30, 4, 0, 10, 11]]
    assert structure.shortest_paths(found, 30, 20, 5) == []


def test_the_order_of_ties_changes_no_answer():
    ties = random_ties(5)
    one, other = network(ties), network(ties[::-1])
    for algorithm in (structure.communities, centrality.betweenness, centrality.pagerank, pass_throughs, clusters):
        assert algorithm(one) == algorithm(other)


def test_an_empty_graph_gives_empty_answers():
    empty = Network({1: Node("Alone", "ORG")}, [pays(1, 1)])
    assert not any(f(empty) for f in (structure.communities, centrality.pagerank, pass_throughs, clusters))
    assert not centrality.betweenness(empty).scores
    assert not routes(empty, 1, None)
    assert not structure.similar(empty, 1, 5)
    assert not simplify(empty, []).links


def test_similar_entities_are_of_one_kind():
    ties = [pays(funder, to) for funder, tos in {1: (7, 8), 2: (7, 8, 9), 3: (7,), 4: (7, 8)}.items() for to in tos]
    found = structure.similar(network(ties, {4: Node("A person", "PERSON")}), 1, 5)
    assert found == [(2, pytest.approx(2 / 3), [7, 8]), (3, 0.5, [7])]


def test_money_follows_direction_and_time():
    found = network([pays(1, 2, 100, 10), pays(2, 3, 80, 20), pays(2, 4, 90, 5), pays(5, 3, 10, 1), pays(3, 1, 5, 30)])
    assert routes(found, 1, 3) == [((1, 2, 3), 80)]
    assert routes(found, 1, 4) == routes(found, 1, 5) == routes(found, 1, 3, steps=1) == []
    assert routes(found, None, 3) == [((1, 2, 3), 80), ((5, 3), 10)]
    assert routes(found, None, 4) == [((2, 4), 90)]


def test_only_what_had_arrived_can_go_on():
    found = network([pays(1, 2, 10, 1), pays(1, 2, 500, 50), pays(2, 3, 300, 20)])
    for ends in ((1, 3), (None, 3)):
        flow = money_flows(found, *ends, 4, 10).flows[-1]
        assert (flow.amount, flow.steps) == (10, ((pays(1, 2, 10, 1),), (pays(2, 3, 300, 20),)))


def test_a_payment_without_a_date_does_not_turn_time_back():
    found = network([pays(1, 2, 100, 50), pays(2, 3), pays(3, 4, 60, 10), pays(3, 5, 70, 60)])
    assert routes(found, 1, 4) == []
    assert routes(found, 1, 5) == [((1, 2, 3, 5), 70)]
    assert routes(network([pays(1, 2), pays(2, 3)]), 1, 3) == [((1, 2, 3), None)]


@pytest.mark.parametrize("seed", range(4))
def test_flows_are_exactly_the_paths_whose_dates_never_fall(seed):
    by_ends = {tie[:2]: tie for tie in random_ties(seed, 10, 50)}
    expected = {}
    for path in nx.all_simple_paths(nx.DiGraph(list(by_ends)), 0, 9, cutoff=4):
        steps = [by_ends[ends] for ends in nx.utils.pairwise(path)]
        if [step.on for step in steps] == sorted(step.on for step in steps):
            expected[tuple(path)] = min(step.amount for step in steps)
    found = routes(network(list(by_ends.values())), 0, 9, 4)
    assert dict(found) == expected
    assert [amount for _, amount in found] == sorted(expected.values(), reverse=True)


CHAIN = [pays(1, 2, 1000, 40), pays(2, 3, 980, 50), pays(3, 4, 960, 60), pays(4, 5, 950, 70)]


def test_all_five_signs_are_shown_with_what_was_seen():
    lane = (("address", "1 mill lane"),)
    nodes = {2: Node("Americans for Progress Fund", "ORG", day(10), lane), 3: Node("Wren LLC", "ORG", None, lane)}
    ties = [
        pays(1, 2, 1000, 40),
        *(pays(2, to, 245, 50) for to in (3, 4, 5, 6)),
        pays(3, 7, 240, 60),
        pays(7, 8, 9, 70),
    ]
    first, second = pass_throughs(network([*ties, pays(8, 9, 1, 80)], nodes))
    assert (first.entity, first.passed_on, second.entity) == (2, 0.98, 3)
    assert [sign.holds for sign in first.signs] == [True] * 5
    assert [sign.evidence for sign in first.signs[1:3]] == [
        "It receives from 1 source and pays 4 recipients.",
        "It was created on 2024-01-11, 30 days before it received 1,000 from Bakery 1.",
    ]
    assert [sign.name for sign in second.holding] == ["betweenness", "shared_infrastructure"]
    assert "its address with Americans for Progress Fund" in second.signs[4].evidence


@pytest.mark.parametrize("dated", [True, False])
def test_one_sum_through_a_chain_needs_no_other_sign(dated):
    ties = CHAIN if dated else [tie._replace(on=None) for tie in CHAIN]
    assert {lead.entity for lead in pass_throughs(network(ties))} == {2, 3, 4}


GRANTS = [pays(2, to, 10, 100 + to) for to in range(10, 110)]
SHELL = {2: Node("Freedom Fund", "ORG", day(0))}


@pytest.mark.parametrize(
    ("ties", "nodes"),
    [
        pytest.param(GRANTS, SHELL, id="it only funds"),
        pytest.param([pays(1, 2, 20_000, 10), *GRANTS], SHELL, id="it keeps its endowment"),
        pytest.param([pays(1, 2, 20, 10), *GRANTS], SHELL, id="it spends its own money"),
        pytest.param([pays(1, 2, 1000, 10), *GRANTS], {}, id="a foundation gives out its founder's gift"),
        pytest.param([pays(1, 2, 1000, 260), *GRANTS], SHELL, id="it paid before it was paid"),
        pytest.param([pays(1, 2, 1000, 10), *GRANTS], {2: Node("Fund", "PERSON", day(0))}, id="a person"),
        pytest.param([pays(1, 2, 100, 10), pays(2, 1, 100, 20)], SHELL, id="a refund"),
        pytest.param([pays(1, 2, 1000, 9), *GRANTS], {2: Node("Freedom Fund", "ORG", has_website=True)}, id="known"),
    ],
)
def test_ordinary_organisations_are_no_leads(ties, nodes):
    assert pass_throughs(network(ties, nodes)) == []


@pytest.mark.parametrize("same_amounts", [False, True])
def test_a_random_graph_gives_few_leads(same_amounts):
    ties = [pays(*tie[:2], 100) if same_amounts else tie for tie in random_ties(6, 1000, 2500)]
    assert len(pass_throughs(network(ties))) <= 3


def test_clusters_share_people_or_keep_their_money():
    people = {one: Node(f"Trustee {one}", "PERSON") for one in (1, 2, 3, 4)}
    boards = [Tie(one, to, "OFFICER_OF") for one in (1, 2, 3) for to in range(10, 18)]
    one_trustee = [Tie(4, to, "OFFICER_OF") for to in range(20, 28)]
    ring = [pays(a, b) for a in range(30, 36) for b in range(30, a)]
    scattered = [pays(t.source + 100, t.target + 100) for t in random_ties(7, 300, 900)]
    found = clusters(network([*boards, *one_trustee, *ring, *scattered, pays(10, 100), pays(30, 101)], people))
    assert [(c.bond, sorted(c.members), c.organisations) for c in found] == [
        ("people", [1, 2, 3, *range(10, 18)], 8),
        ("money", [*range(30, 36)], 6),
    ]


def test_a_chain_and_a_family_fold_and_open_again():
    family = [Tie(8, 1, "CONTROLS"), Tie(8, 9, "CONTROLS"), pays(9, 6, 5), pays(1, 6, 7)]
    found = network([*CHAIN, *family])
    picture = simplify(found, [2, 3, 4])
    assert [(link.source, link.target, link.amount, link.via) for link in picture.links] == [
        (8, 6, 12, ()),
        (8, 5, 950, (2, 3, 4)),
    ]
    assert [(fold.id, fold.members) for fold in picture.folds] == [("chain_2", [2, 3, 4]), ("family_1", [8, 1, 9])]
    assert simplify(found, [2, 3, 4], ["chain_2"]).entities == [2, 3, 4, 5, 6, 8]
    whole = simplify(found, [2, 3, 4], ["chain_2", "family_1"])
    assert [link[:4] for link in whole.links] == [tie[:4] for tie in found.ties]


def test_routes_that_share_a_payment_count_it_once():
    ties = [pays(1, 2, 100), pays(2, 3, 100), pays(2, 4, 100), pays(3, 5, 100), pays(4, 5, 100)]
    [link] = simplify(network(ties), [2, 3, 4]).links
    assert (link.amount, link.via) == (100, (2, 3, 4))


def test_two_owners_are_not_one_family():
    people = {1: Node("A", "PERSON"), 2: Node("B", "PERSON")}
    assert not simplify(network([Tie(1, 3, "CONTROLS"), Tie(2, 3, "CONTROLS")], people), []).folds


def test_louvain_finds_planted_groups_in_a_large_graph():
    graph = nx.planted_partition_graph(12, 40, 0.35, 0.003, seed=1)
    assert graph.number_of_edges() > 3000
    found = structure.communities(network([pays(*ends) for ends in graph.edges]))
    assert sorted(map(sorted, found)) == sorted(map(sorted, graph.graph["partition"]))


def test_a_year_alone_says_when_it_was_created():
    nodes = {2: Node("Freedom Fund", "ORG", date(2024, 1, 1))}
    [lead] = pass_throughs(network([pays(1, 2, 100, 365), pays(2, 3, 95, 365)], nodes))
    assert lead.signs[2].evidence == "It was created in 2024, at most 365 days before it received 100 from Bakery 1."


@pytest.mark.parametrize(("town", "is_shared"), [("leeds", True), ("", True), ("york", False)])
def test_an_address_is_shared_only_within_a_town(town, is_shared):
    street = (("address", "1 main st"),)
    nodes = {2: Node("Wren", "ORG", None, street, town="leeds"), 3: Node("Lark", "ORG", None, street, town=town)}
    assert {lead.entity: lead.signs[4].holds for lead in pass_throughs(network(CHAIN, nodes))}[2] == is_shared


def test_two_in_a_row_are_a_chain_and_one_is_not():
    assert {lead.entity for lead in pass_throughs(network(CHAIN[:3]))} == {2, 3}
    assert pass_throughs(network(CHAIN[:2])) == []


def test_a_chain_is_found_whole_in_a_random_graph():
    chain = [pays(*ends, 50_000, 100 + n) for n, ends in enumerate(nx.utils.pairwise([1, 5001, 5002, 5003, 2]))]
    found = {lead.entity for lead in pass_throughs(network([*random_ties(8, 1500, 4000), *chain]))}
    assert {5001, 5002, 5003} <= found
    assert len(found) <= 5
