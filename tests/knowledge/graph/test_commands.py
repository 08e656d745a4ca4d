import csv
import re
from pathlib import Path

import networkx as nx
import pytest

from weirkeep.connectors.definition.reading import parse_connector

GIFTS = """Donor Name,Donor City,Recipient,Tax No,Amount,Date
"Vanterpool, Odalys",Tacoma,Harbor Light Fund,41-2077311,"$1,500.50",14/03/2025
Harbor Light Fund,,"=SUM(A1) & <Sons>",,250,01/04/2025
N/A,,HLF,412077311,20,
"""
LOAD = "graph", "load", "gifts.csv", "--id", "Recipient:ein:tax no"


@pytest.fixture
def loaded(cli, tmp_path):
    (tmp_path / "gifts.csv").write_text(GIFTS)
    assert cli(*LOAD, "--dry-run").out == "Would load 5 names and 2 relationships.\n"
    return cli(*LOAD, "--json")


def test_a_file_is_loaded_searched_and_shown(cli, loaded):
    assert (loaded.json["new_entities"], loaded.json["merged"], loaded.json["skipped"]) == (3, 2, 2)
    assert "Donor Name FUNDS Recipient with Amount and Date" in loaded.err
    assert cli(*LOAD).out.startswith("Nothing new.")
    [found] = cli("graph", "search", "hlf", "--json").json
    shown = cli("graph", "show", found["id"]).out
    for expected in (
        "ein: 41-2077311",
        "1,500.50  2025-03-14",
        "250.00    2025-04-01",
        "gifts.csv",
        "Evidence, in bits",
    ):
        assert expected in shown
    assert "3 new entities" in cli("graph", "log").out and "Vanterpool" in cli("graph", "search").out


def test_a_postcode_written_as_a_float_is_the_same_record(cli, tmp_path):
    for postcode, news in (("98402", "1 new entity.\n"), ("98402.0", "Nothing new.\n")):
        (tmp_path / "a.csv").write_text(f"name,zip\nOsprey,{postcode}\n")
        assert cli("graph", "load", "a.csv", "--org", "name").out == news


def test_merge_undo_and_separate(cli, loaded):
    ids = [each["id"] for each in cli("graph", "search", "--type", "org", "--json").json]
    merged = cli("graph", "merge", *ids, "--json").json
    assert "one entity" in cli("graph", "separate", *ids).err
    assert cli("graph", "undo", merged["id"]).status == cli("graph", "separate", *ids).status == 0
    assert cli("graph", "merge", *ids).status == 2
    assert re.search(r"not the same.*\n(.*\n)*.*merged, undone", cli("graph", "log", "--decisions").out)


def test_exports_keep_text_as_text(cli, loaded, tmp_path):
    assert cli("graph", "export", "g.graphml").status == cli("graph", "export", "out").status == 0
    graph = nx.read_graphml(tmp_path / "g.graphml")
    edges = sorted((graph.nodes[b]["name"], each["amount"], each["date"]) for _, b, each in graph.edges(data=True))
    assert edges == [("=SUM(A1) & <Sons>", 250, "2025-04-01"), ("Harbor Light Fund", 1500.5, "2025-03-14")]
    rows = list(csv.DictReader((tmp_path / "out/relationships.csv").read_text().splitlines()))
    assert [(row["target_name"], row["origin"]) for row in rows][1] == ("'=SUM(A1) & <Sons>", "gifts.csv")
    assert "41-2077311" in (tmp_path / "out/entities.csv").read_text()


@pytest.mark.parametrize(
    ("text", "options", "said"),
    [
        ("sku,price\n1,2\n", [], "Its columns are sku, price"),
        ("name,city\nOsprey,Tacoma\n", [], "--person 'name' or --org 'name'"),
        ("payer,payee,amount\nA1,B2,1e308\n", [], "too large"),
        ("payer,payee,amount\nA1,B2,lots\nA1,B2,5\n", [], "line 2: 'lots'"),
        ("payer,payee,amount,date\nA1,B2,5,01/02/2025\n", [], "--day-first"),
        (GIFTS, ["--link", "Donor Name:Recipient"], "three parts"),
        (GIFTS, ["--org", "Recipent"], "Did you mean 'Recipient'"),
        (GIFTS, ["--namespace", "mine"], "no such namespace"),
    ],
    ids=["no names", "type", "huge", "amount", "date", "link", "column", "namespace"],
)
def test_a_bad_load_says_why_and_stores_nothing(cli, tmp_path, text, options, said):
    (tmp_path / "a.csv").write_text(text)
    refused = cli("graph", "load", "a.csv", *options)
    assert (refused.status, said in refused.err, cli("graph", "search", "--json").json) == (2, True, [])


def test_the_manuals_connector_loads():
    page = (Path(__file__).parents[3] / "docs/knowledge-graph.md").read_text()
    [text] = re.findall(r"```yaml\n(# connectors/.*?)```", page, re.DOTALL)
    assert [link.type for link in parse_connector(text, "grants").endpoints["awards"].relationships] == ["FUNDS"]
