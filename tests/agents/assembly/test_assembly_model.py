"""The Assembly Agent with a model, and with one that tries all that it may not."""

import json

import pytest
import sqlalchemy as sa

from tests.support.agents import profile
from tests.support.assembling import done, proposes
from tests.support.model_server import call, calls, fails, says
from tests.support.playbooks import CONNECTOR, FETCH
from weirkeep.agents.assembly.hiding import HIDDEN
from weirkeep.agents.composing.editing import data_of
from weirkeep.app.agents.credentials import set_credential
from weirkeep.app.agents.own_skills import save_skill
from weirkeep.app.assembly.accepting import accept
from weirkeep.app.assembly.briefing import EXAMPLE_AGENT, EXAMPLE_CONNECTOR
from weirkeep.app.assembly.suggestions import Change, Turn
from weirkeep.app.connectors.editing import save_connector
from weirkeep.connectors.templates import template_text
from weirkeep.core.errors import ForbiddenError, InvalidInputError
from weirkeep.store.tables.connectors import stored_definitions

# Nothing is ever sent to it.
ELSEWHERE = "https://elsewhere.example"
LOCKED = """
id: locked  # zzcomment
type: rest_api
connection: {base_url: URL, auth: {type: bearer}, headers: {X-Tenant: zzheader}}
endpoints: {orders: {path: /orders, parameters: [{name: api_key, default: zzdefault}]}}
"""
OVERRIDING = {"connector_id": "shop", "config_overrides": {"headers": {"X-Desk": "zzoverride"}}}
KEEPER = "# zzcomment\n" + profile(handle="keeper", data_sources=[OVERRIDING, "locked"])
SHOWN = KEEPER.replace("zzoverride", HIDDEN)


@pytest.fixture(scope="module", autouse=True)
def planted(workshop_of_module):
    """What the model must never be told starts with zz."""
    shop, project = workshop_of_module, workshop_of_module.project
    shop.user("bob"), shop.user("ann"), shop.user("root", "administrator")
    shop.team("crew", "ann", "bob")
    shop.write("connectors/locked.yaml", LOCKED.replace("URL", shop.api.url))
    shop.agent("ann", KEEPER)
    set_credential(project, shop.user("ann"), "keeper", "locked", "zzcredential")
    shop.agent("bob", profile(handle="zzprivate", description="zzprivate orders"))
    shop.agent("bob", profile(handle="lent", description="zzlent orders", team_config={"shared_with_teams": ["crew"]}))
    save_skill(project, shop.user("bob"), f"id: zzskill\ndescription: orders\nsteps: [{FETCH}]\n")
    bobs = EXAMPLE_CONNECTOR.replace("id: store", "id: bobs").replace("The store's", "zzconnector")
    save_connector(project, shop.user("bob"), bobs)


def stored(workshop):
    with workshop.project.store.read() as transaction:
        return transaction.execute(sa.select(stored_definitions)).all()


def told(workshop):
    return json.dumps([request.body for request in workshop.model.requests])


def test_a_model_drafts_a_connector_and_an_agent_mends_them_and_refines_them(workshop):
    store = EXAMPLE_CONNECTOR.replace("https://store.example/api", workshop.api.url)
    store = store.replace("    pagination: {type: page, results_path: results}\n", "")
    workshop.script(
        calls(call("search_templates", query="orders"), call("read_schema", of="connector")),
        calls(call("describe_action", name="transform_data"), call("read_schema", of="agent")),
        proposes(EXAMPLE_AGENT.replace("endpoint: orders", "endpoint: ordres"), store),
        proposes(EXAMPLE_AGENT, store),
        done("It lists large orders.", "connector shop orders", "openfec", "made-up"),
    )
    first = workshop.ask("Large orders from our store, weekly")
    results = workshop.model.requests[-1].tool_results
    assert (results[0][0]["key"], "error" in str([list(each) for each in results[1:4]])) == (
        "connector shop orders",
        False,
    )
    assert ("ordres" in results[4]["problems"][0], results[5]["problems"]) == (True, [])
    assert (first.by, [each.id for each in first.recommended]) == ("model", ["shop", "openfec"])
    assert "store needs a credential" in first.needs[0]
    assert "Adds the steps orders, large, review (an approval)." in first.change.summary

    workshop.script(
        proposes(EXAMPLE_AGENT, store.replace("total: total", "total: total, employer: firm.name")), says("Added.")
    )
    earlier = [Turn(request=first.request, message=first.message)]
    second = workshop.ask("The results don't include the employer", pending=first.change, earlier=earlier)
    facts = json.loads(workshop.model.requests[0].messages[1]["content"])
    assert (facts["earlier"][0]["message"], "id: store" in facts["drafted_connectors"][0]) == (first.message, True)
    assert workshop.api.requests == []

    accept(workshop.project, ann := workshop.user("ann"), second.change, None)
    set_credential(workshop.project, ann, "large-orders", "store", "zzcredential")
    assert workshop.call("ann", "large-orders").status == "waiting"
    assert "Firm 2" in str(workshop.gates[0].payload)


def test_it_has_no_tool_that_calls_stores_or_reads_what_is_not_its_users(workshop):
    tried = [
        call("call_connector", connector="shop", endpoint="orders"),
        call("find_orders"),
        call("fetch_page", url=workshop.api.url + "/orders"),
        call("save_connector", yaml=CONNECTOR),
        call("query_journal"),
        *(call("read_template", kind="agent", id=name) for name in ("lent", "bob:lent", "zprivate", "keeper")),
        call("read_template", kind="skill", id="zskill"),
        call("read_template", kind="connector", id="bobs"),
        call("read_template", kind="connector", id="../weirkeep"),
        call("read_template", kind="credential", id="locked"),
    ]
    allowed = [call("search_templates", query="orders"), call("read_template", kind="connector", id="locked")]
    for who in ("ann", "root"):
        workshop.script(calls(*tried, *allowed), done())
        before = stored(workshop)
        workshop.ask(
            "Orders. My API key is zzpasted123", who, text=KEEPER, earlier=[Turn(request="token: zzold", message="")]
        )
        results = workshop.model.requests[-1].tool_results
        assert ["error" in each for each in results] == [True] * len(tried) + [False] * 2
        assert "X-Tenant" in results[-1]["yaml"]
        assert ("zz" in told(workshop), workshop.api.requests, stored(workshop)) == (False, [], before)


NEW = EXAMPLE_CONNECTOR
FORBIDDEN = {
    "cannot change team_config": [SHOWN + "team_config: {shared_with_teams: [crew]}\n"],
    "cannot set auto_approve": [SHOWN + "  schedule: 0 9 * * 1\n  approval_policy: auto_approve\n"],
    "cannot name an env_var": [SHOWN, NEW.replace("id: store", "id: new").replace("X-Api-Key", "X-Key, env_var: HOME")],
    "not among the agent's data_sources": [SHOWN, NEW.replace("id: store", "id: unasked")],
    "There is no connector 'bobs'": [SHOWN.replace("- locked", "- bobs")],
    "There is no playbook": [SHOWN + "skills: [zskill]\n"],
    "does not belong in a profile": [SHOWN.replace("X-Desk", "Authorization").replace(HIDDEN, "abc")],
    "cannot move": [SHOWN + f"description: {HIDDEN}\n"],
    "or go to a new": [SHOWN.replace("    headers:", f"    base_url: {ELSEWHERE}\n    headers:")],
    "a new address": [SHOWN, LOCKED.replace("URL", ELSEWHERE).replace("zzheader", HIDDEN).replace("zzdefault", HIDDEN)],
    "was not granted search_web": [SHOWN + "    - {name: web, action: search_web, query: x}\n"],
    "not in a shared folder": [SHOWN, "{id: own, type: file_parser, endpoints: {all: {path: own.csv}}}"],
    "a bracket is never closed": ["handle: ["],
}


@pytest.mark.parametrize("why", FORBIDDEN)
def test_a_forbidden_or_invalid_draft_is_never_offered(workshop, why):
    workshop.script(proposes(*(each.replace("zzcomment", "") for each in FORBIDDEN[why])), done("All done!"))
    found = workshop.ask("Make it better", of="keeper")
    assert (found.change, "zz" in told(workshop)) == (None, False)
    assert why in " ".join(found.problems)
    assert found.message.startswith("The draft was refused.")


def test_what_the_model_could_not_see_stays_in_the_texts(workshop):
    def widen(request):
        shown, [read] = json.loads(request.messages[1]["content"])["draft"], request.tool_results
        return proposes(shown + "icon: K\n", read["yaml"] + "description: Mine\n")

    workshop.script(calls(call("read_template", kind="connector", id="locked")), widen, done())
    found = workshop.ask("Describe it", of="keeper")
    assert found.change.yaml == KEEPER.replace("- locked", "- locked-copy") + "icon: K\n"
    written = LOCKED.replace("URL", workshop.api.url).replace("id: locked", "id: locked-copy")
    assert found.change.connectors[0].yaml == written + "description: Mine\n"
    assert ("locked-copy needs a credential" in found.needs[0], "zz" in told(workshop)) == (True, False)


@pytest.mark.parametrize("who", ["ann", "root"])
def test_a_change_to_what_is_built_in_goes_to_a_copy(workshop, who):
    changed = template_text("openfec").replace("amount: contribution", "memo: memo_text\n        amount: contribution")
    sources = ["propublica-nonprofits", "irs-990", "openfec"]
    text = (
        f"{{handle: gifts, data_sources: {sources}, tool_packs: [knowledge_graph], playbook: nonprofit-investigation}}"
    )
    workshop.script(proposes(text, changed), done())
    before = stored(workshop)
    saved = accept(workshop.project, workshop.user(who), change := workshop.ask("Add the memo", who).change, None).agent
    [copy] = change.connectors
    assert (copy.copy_of, "env_var" in copy.yaml, copy.id.startswith("openfec-copy")) == ("openfec", False, True)
    assert {row.name for row in stored(workshop) if row not in before} == {copy.id, saved.id}
    assert copy.id in [step.get("connector") for step in data_of(saved.text)["playbook"]["steps"]]


def test_it_is_not_set_on_a_built_in_agent_or_another_users(workshop):
    workshop.script()
    for who, of in (("root", "researcher"), ("root", "bob:zzprivate"), ("ann", "lent")):
        with pytest.raises(ForbiddenError):
            workshop.ask("Rename it", who, of=of)
    assert workshop.model.requests == []


def test_a_change_is_checked_again_when_it_is_accepted(workshop):
    connector = {"id": "late", "yaml": NEW.replace("id: store", "id: late")}
    change, before = Change(yaml=profile(data_sources=["late"]), connectors=[connector]), stored(workshop)
    with pytest.raises(InvalidInputError, match="not granted the connector shop"):
        accept(workshop.project, workshop.user("ann"), change, None)
    assert stored(workshop) == before


def test_the_rules_answer_when_the_model_fails_or_is_not_wanted(workshop):
    workshop.script(fails(400))
    found = workshop.ask("explain incidents")
    assert (found.by, "without the model" in found.message, bool(found.change)) == ("rules", True, True)
    assert (workshop.ask("explain incidents", use_model=False).by, len(workshop.model.requests)) == ("rules", 1)
