"""The shipped investigation, with the shipped connectors, against a loopback server and made-up returns."""

import re
from importlib.resources import files

import pytest

from tests.support.knowing import Knower
from weirkeep.app import inbox
from weirkeep.app.agents.starting import prepare_agent
from weirkeep.app.playbooks.reports import report_of
from weirkeep.app.playbooks.starting import run_now
from weirkeep.connectors.templates import template_text
from weirkeep.core.actors import COMMAND_LINE

NAME = "Harbor Light"
PLAYBOOK = (files("weirkeep.agents") / "templates/nonprofit-investigation.yaml").read_text()


def tax_return(ein, name, officers, grants=()):
    people = "".join(
        f"<Form990PartVIISectionAGrp><PersonNm>{who}</PersonNm><TitleTxt>{title}</TitleTxt></Form990PartVIISectionAGrp>"
        for who, title in officers
    )
    paid = "".join(
        f"<RecipientTable><RecipientBusinessName><BusinessNameLine1Txt>{to}</BusinessNameLine1Txt></RecipientBusinessName>"
        f"<USAddress><CityNm>Olympia</CityNm></USAddress><RecipientEIN>{theirs}</RecipientEIN>"
        f"<CashGrantAmt>{amount}</CashGrantAmt></RecipientTable>"
        for to, theirs, amount in grants
    )
    return f"""<Return xmlns="http://www.irs.gov/efile"><ReturnHeader><TaxPeriodEndDt>2024-12-31</TaxPeriodEndDt>
      <Filer><EIN>{ein}</EIN><BusinessName><BusinessNameLine1Txt>{name}</BusinessNameLine1Txt></BusinessName></Filer>
      </ReturnHeader><ReturnData><IRS990>{people}</IRS990><IRS990ScheduleI>{paid}</IRS990ScheduleI></ReturnData></Return>"""


def receipt(number, donor, amount):
    place = {"contributor_city": "TACOMA", "contributor_state": "WA", "contributor_zip": "98402"}
    return place | {
        "sub_id": str(4062420241000000000 + number),
        "contributor_name": donor,
        "contributor_employer": "SELF-EMPLOYED",
        "contributor_occupation": "ARCHITECT",
        "committee": {"name": "CASCADE RENEWAL PAC"},
        "committee_id": "C00523987",
        "contribution_receipt_amount": amount,
        "contribution_receipt_date": "2024-05-01",
        "load_date": None,
        "receipt_type_full": None,
    }


RECEIPTS = [receipt(1, "VANTERPOOL, ODALYS", 500), receipt(2, "VANTERPOOL, ODALYS", 500), receipt(3, "BRELL, BOB", 75)]
RECEIPTS += [receipt(4, "BRELL, IMOGEN", 20)]


@pytest.fixture
def knower(bench):
    def contributions(request):
        surname = request.query["contributor_name"].split()[-1].upper()
        found = [] if "last_index" in request.query else [r for r in RECEIPTS if surname in r["contributor_name"]]
        return {"results": found, "pagination": {"last_indexes": {"last_index": "1"} if found else None}}

    found = {"strein": "41-2077311", "name": "Harbor Light Fund", "city": "Tacoma", "state": "WA"}
    listing = {"organizations": [found | {"ntee_code": "T20", "subseccd": 3}], "total_results": 1, "num_pages": 1}
    bench.api.on("/nonprofits/api/v2/search.json", listing)
    bench.api.on("/v1/schedules/schedule_a/", contributions)
    bench.project.environ["FEC_API_KEY"] = "key"
    for name in ("propublica-nonprofits", "openfec", "irs-990"):
        text = re.sub(r"base_url: https://[^/]+", f"base_url: {bench.api.url}", template_text(name))
        bench.write(f"connectors/{name}.yaml", re.sub(r"  rate_limit:.*\n", "", text))
    officers = [("Odalys Vanterpool", "President"), ("Robert Brell", "Treasurer"), ("Thaddeus Okonkwo", "Director")]
    grants = [("Marrowgate Literacy Project", "521693387", 12000)] * 2
    bench.write("data/irs-990/a.xml", tax_return("412077311", "HARBOR LIGHT FUND INC", officers, grants))
    bench.write("data/irs-990/b.xml", tax_return("362167725", "OSPREY TRUST", [("Wilhelmina Strake", "Chair")]))
    bench.define(PLAYBOOK, "nonprofit-investigation")
    return Knower(bench.project)


def investigate(bench, **options):
    return bench.run(name="nonprofit-investigation", inputs={"entity_name": NAME}, **options)


def test_the_built_in_agent_runs_it(bench, knower):
    start = prepare_agent(bench.project, COMMAND_LINE, "nonprofit-investigator", {"entity_name": NAME}, dry_run=True)
    assert "BRELL, BOB" in report_of(bench.project, run_now(bench.project, start)).reply


def test_it_waits_at_its_gate_then_fills_the_graph_which_the_next_one_starts_from(bench, knower):
    waiting = investigate(bench)
    assert (waiting.status, knower.names()) == ("waiting", [])
    assert "3 contributions were made under the names of 3 officers" in bench.gates[0].summary
    bench.approve()
    done = bench.again(waiting)
    assert done.status == "succeeded" and "BRELL, BOB" in done.outputs["report"]["report"]
    fund = knower.show("41-2077311")
    assert (fund.name, fund.aliases, fund.given) == ("Harbor Light Fund", ["HARBOR LIGHT FUND INC"], 24000)
    assert {source.source for source in fund.sources} == {"propublica-nonprofits", "irs-990"}
    assert {source.execution_id for source in fund.sources} == {done.execution_id}
    roles = {link.source_name: link.attributes["role"] for link in fund.relationships if link.type == "OFFICER_OF"}
    assert roles == {"Odalys Vanterpool": "President", "Robert Brell": "Treasurer", "Thaddeus Okonkwo": "Director"}
    assert knower.show("C00523987").received == 1095
    assert knower.search("Osprey") == knower.search("self employed") == []
    # The officer and the donor share only a name.
    assert len(knower.search("Vanterpool")) == 2
    assert "Odalys Vanterpool" in [review.left.name for review in knower.reviews()]
    before = knower.graph()

    second = investigate(bench)
    assert second.outputs["existing_knowledge"]["count"] == 5
    inbox.approve(bench.project, COMMAND_LINE, bench.gates[-1].id)
    assert (bench.again(second).status, knower.graph()) == ("succeeded", before)


def test_neither_a_rejection_nor_a_dry_run_adds_anything(bench, knower):
    tried = investigate(bench, dry_run=True)
    assert "Would load 2 names and 2 relationships from irs-990" in str(tried.steps[-1].notes)
    waiting = investigate(bench)
    bench.reject()
    assert (bench.again(waiting).status, knower.names()) == ("rejected", [])
