import pytest

from weirkeep.app.knowledge.loading import load_file
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.knowledge.extraction.records import looks_like_organisation
from weirkeep.knowledge.extraction.table import Columns

GIFT = "donor,recipient,amount,date\nBlue Heron,Tessaly Fund,100,2025-03-14\n"


@pytest.fixture
def load(knower, tmp_path):
    def load(text, **columns):
        (path := tmp_path / "gifts.csv").write_text(text)
        return load_file(knower.project, COMMAND_LINE, path, Columns(**columns))

    return load


def test_firms_are_told_from_people_by_their_names():
    firms = [
        "Harrow Industries",
        "Oakum & Sons",
        "First Tessaly Bank",
        "Harrow L.L.C.",
        "Friends of Ona",
        "北辰有限公司",
    ]
    people = ["Charlotte Church", "Ona Bank", "Maria Sa", "CHURCH, ONA B", "Ona & Ivo Vanterpool", "王伟"]
    assert list(filter(looks_like_organisation, firms + people)) == firms


@pytest.mark.parametrize(
    ("more", "columns"), [("", {"organisations": ["donor"]}), ("Ona Oakum,Blue Heron,90,2025-03-01\n", {})]
)
def test_a_donor_that_turns_out_to_be_a_firm_takes_its_gift_along(knower, load, more, columns):
    load(GIFT)
    load(GIFT + more, **columns)
    assert load(GIFT).summary == "Nothing new."
    assert knower.show("Tessaly").received == 100
    graph = knower.graph()
    [payer] = [edge.source for edge in graph.edges if edge.amount == 100]
    assert [node.type for node in graph.nodes if node.id == payer] == ["ORG"]


@pytest.mark.parametrize(("number", "amounts"), [("A-17", (100, 40)), ("N/A", (70, 70))])
def test_lines_that_share_an_invoice_number_or_a_placeholder_all_count_once(knower, load, number, amounts):
    lines = "".join(f"Harrow Mills,Tessaly Freight,{amount},2025-03-14,{number}\n" for amount in amounts)
    for _ in range(2):
        load(f"buyer,supplier,amount,date,invoice\n{lines}")
        assert knower.show("Tessaly").received == 140
