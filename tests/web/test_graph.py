"""The knowledge graph through the API and the console."""

import csv
import html
import io
import re

import networkx as nx
import pytest
from playwright.sync_api import expect

from tests.support.funding import CAMPAIGN, CONDUIT, DONOR, NAMES, SHELL, boards, chain, load, org, pays
from tests.support.served import served, words
from tests.web.test_browser import watched_page
from weirkeep.app.project import Project

# Nothing merges by itself, so each second spelling is a doubtful match.
ASKING = "entities: {merge_threshold: 1}"


def load_doubts(project):
    homes = {"Oakhaven Bakery": "7 Kiln Row", "Fennimore Glassworks": "52 Tanyard Street"}
    load(project, [pays(org(name, address=home), org(CAMPAIGN), 100, 2) for name, home in homes.items()])
    again = [pays(org(f"{name.upper()} LTD", address=home), org(CAMPAIGN), 40, 3) for name, home in homes.items()]
    load(project, again, source="ledger")


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("graph")).joinpath("weirkeep.yaml").write_text(ASKING)
    with Project(folder, {}) as project, served(project) as running:
        load(project, [*chain(), *boards()])
        load_doubts(project)
        yield running


@pytest.fixture
def doubting(watcher_with):
    with served(watcher_with(ASKING).project) as running:
        load_doubts(running.project)
        yield running


def test_every_page_of_the_graph_works_and_keeps_names_as_text(graph):
    person, pages, waiting = graph.person(), {}, ["/graph"]
    while waiting:
        if (kind := re.sub(r"[0-9]+", "", path := waiting.pop())) not in pages:
            pages[kind] = reply = person.get(path)
            assert (path, reply.status_code, "export" not in path and "<b>" in reply.text) == (path, 200, False)
            waiting += map(html.unescape, re.findall(r'<a [^>]*?href="(/graph[^"]*)"', reply.text))
    assert len(pages) >= 17
    assert f"{CONDUIT} possible pass-through" in person.read("/graph/entities/ent_3")


def test_the_explorer_shows_paths_and_opens_what_it_has_folded(graph):
    person = graph.person()
    assert f"{DONOR} → {SHELL} → {CONDUIT} → {CAMPAIGN}" in person.read(f"/graph/paths?source={DONOR}&by=money")
    assert "There is no such path" in person.read("/graph/paths?source=ent_4&target=ent_1&by=money")
    assert "1 path" in person.read("/graph/paths?source=ent_4&target=ent_1")
    folded, opened = (person.get(f"/graph/simplified?entity=ent_1&hops=1{more}").text for more in ("", "&open=chain_2"))
    assert ("480k via 2" in folded, "open=chain_2" in folded, "via 2" in opened, "500k" in opened) == (1, 1, 0, 1)
    refused = person.get("/graph/explore?entity=Quillfeather")
    assert (refused.status_code, f"Did you mean {DONOR} (ent_1)?" in words(refused)) == (404, True)


def test_a_route_answers_as_its_command(graph, cli, monkeypatch):
    monkeypatch.setenv("WEIRKEEP_PROJECT", str(graph.project.root))
    api = graph.api()
    for route, command in {
        "pagerank?funders=true&entity_types=org": "pagerank --funders --type org",
        "betweenness?relationship_types=funds": "betweenness --relationship funds",
        "communities": "communities",
        "components?limit=1": "components --limit 1",
        "paths?source=ent_1&target=ent_4": "paths ent_1 ent_4",
        "similar?entity=ent_5": "similar ent_5",
        "flows?target=ent_4": "flows --to ent_4",
        "pass-throughs": "pass-throughs",
        "simplify?opened=chain_2": "simplify --open chain_2",
        "leads": "leads",
    }.items():
        reply = api.get(f"/graph/{route}")
        assert reply.json() == cli("graph", *command.split(), "--json").json
        assert any(name in reply.text and name in cli("graph", *command.split()).out for name in NAMES), route
    assert api.get("/graph/pagerank?funders=true&by_amount=true").json()["results"][0]["name"] == DONOR
    for route in ("flows", "pagerank?limt=1", "paths?source=ent_1&target=ent_1", "betweenness?relationship_types=9"):
        assert api.get(f"/graph/{route}").status_code == 422
    for bad in ("flows", "pagerank --limit 0", "similar nobody", "simplify --open chain_9", "leads --namespace projct"):
        assert cli("graph", *bad.split()).status == 2


def test_exports_hold_the_whole_graph(graph):
    api = graph.api()
    [size] = api.get("/graph/namespaces").json()
    assert len(nx.parse_graphml(api.get("/graph/export").content)) == size["entities"]
    text = graph.person().get("/graph/export?file=relationships.csv").content.decode("utf-8-sig")
    assert len(list(csv.DictReader(io.StringIO(text)))) == size["relationships"]


def test_others_see_that_there_are_leads_and_no_name(graph):
    person, api = graph.person("viewer"), graph.api("editor")
    assert "The graph is empty" in person.read("/graph")
    told = "".join(person.read(path) for path in ("/", "/incidents", "/incidents/inc_1", "/inbox", "/audit"))
    told += "".join(api.get(path).text for path in ("/findings", "/signals", "/assessments", "/graph/entities"))
    assert ("2 possible pass-throughs" in told, [name for name in NAMES if name in told]) == (True, [])
    assert [client.get("/graph/entities/ent_2").status_code for client in (person, api)] == [404, 404]
    for route in ("leads", "export", "discoveries", "decisions", "explore"):
        assert [client.get(f"/graph/{route}?namespace=project").status_code for client in (person, api)] == [403, 403]
    assert api.post("/graph/merge", json={"one": "ent_1", "other": "ent_4"}).status_code == 404


def test_merges_are_made_and_undone_through_the_api_and_the_pages(doubting, clock):
    api, person = doubting.api(), doubting.person()

    def amounts(entity):
        return sorted(each["amount"] for each in api.get(f"/graph/entities/{entity}").json()["relationships"])

    review = api.get("/graph/reviews").json()[0]
    one, other = review["left"]["id"], review["right"]["id"]
    made = api.post("/graph/merge", json={"one": one, "other": other}).json()
    assert (amounts(one), api.get("/graph/reviews").headers["x-total-count"]) == ([40, 100], "1")
    assert api.post(f"/graph/decisions/{made['id']}/undo").json()["undone_by"] == "administrator"
    assert (amounts(one), amounts(other)) == ([100], [40])

    assert "Address same" in person.read(f"/graph/entities/{one}/compare?other={review['left']['name']}")
    assert "Merged:" in words(person.submit(f"/graph/entities/{one}/compare", {"other": other, "answer": "same"}))
    latest = api.get("/graph/decisions").json()[0]["id"]
    assert "Undid the merge" in words(person.submit(f"/graph/decisions/{latest}/undo", {"not_same": "yes"}))
    assert api.post("/graph/merge", json={"one": one, "other": other}).status_code == 409

    assert "stale" not in person.read(f"/graph/entities/{one}")
    clock.advance(days=doubting.project.settings.graph.stale_after_days + 1)
    assert "stale" in doubting.person().read(f"/graph/entities/{one}")


@pytest.mark.slow
def test_review_and_undo_by_keyboard(doubting):
    api = doubting.api()

    def press(key):
        with page.expect_navigation(wait_until="load"):
            page.keyboard.press(key)

    def standing():
        return [each["kind"] for each in api.get("/graph/decisions").json() if not each["undone_at"]]

    with watched_page(doubting.url) as page:
        page.goto(f"{doubting.url}/sign-in/link#{doubting.link()}")
        page.wait_for_url(f"{doubting.url}/")
        page.goto(f"{doubting.url}/graph/review")
        expect(page.locator(".weights")).to_contain_text("Name")
        first = page.locator(".sides h2").first.inner_text()
        press("j")
        expect(page.locator(".sides")).not_to_contain_text(first)
        press("k")
        press("y")
        expect(page.locator(".last-decision")).to_contain_text(f"You merged {first}")
        press("n")
        expect(page.locator("main")).to_contain_text("No match is in doubt")
        assert standing() == ["not_same", "merge"]
        press("u")
        press("u")
        expect(page.locator("main")).to_contain_text("1 of 2")
        assert standing() == []
