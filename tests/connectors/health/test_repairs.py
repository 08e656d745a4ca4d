"""From findings to proposals, overrides and patches."""

import json
import subprocess

import pytest

from tests.support.api_server import Answer, redirect
from tests.support.model_server import ModelServer, call, calls, says
from weirkeep.app import inbox
from weirkeep.app.connectors.calling import call_connector
from weirkeep.app.connectors.library import open_connector
from weirkeep.app.connectors.patching import changed_lines, connector_patch
from weirkeep.connectors.definition.reading import parse_connector
from weirkeep.connectors.health.repairs import address_edits, is_trusted
from weirkeep.connectors.health.shapes import unlike
from weirkeep.connectors.observation import Observation, shape_of
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import ConflictError, ForbiddenError, InvalidInputError, WeirkeepError
from weirkeep.runtime.definitions import save_definition

ITEMS = [{"id": 1, "name": "Basil"}]
BEARER = {"auth": {"type": "bearer", "env_var": "SHOP_KEY"}}
AUTOMATIC = "policy: {auto_apply: [{kind: endpoint_override, min_confidence: 0}]}"
MAPPED = {"response_mapping": {"fields": {"id": "id", "price": "unit_price"}}}


def successor(url, body=ITEMS, status=200):
    return Answer(
        body, status, {"Sunset": "Wed, 30 Jun 2027 00:00:00 GMT", "Link": f'<{url}>; rel="successor-version"'}
    )


@pytest.fixture
def moved(shop, api):
    shop.probe()
    api.on("/items", redirect("/v2/items", 301))
    api.on("/v2/items", ITEMS)
    shop.probe()
    return shop


def test_a_permanent_redirect_is_proposed_applied_verified_and_reverted(moved, api):
    written, [proposal] = (moved.project.root / "connectors/shop.yaml").read_text(), moved.inbox()
    assert changed_lines(proposal) == ([f"connection.base_url: {api.url}"], [f"connection.base_url: {api.url}/v2"])
    assert (proposal.confidence, proposal.evidence_urls) == (0.95, [f"{api.url}/items", f"{api.url}/v2/items"])
    api.requests.clear()
    assert moved.approve().status == "verified"
    assert (moved.ids(), [each.route for each in api.requests]) == ([1], ["/v2/items"] * 2)
    assert (moved.health.status, moved.incidents(refresh=False)) == ("healthy", [])
    assert (moved.project.root / "connectors/shop.yaml").read_text() == written
    inbox.revert(moved.project, COMMAND_LINE, moved.health.overrides[0].id)
    moved.probe()
    assert (moved.findings, moved.inbox()) == (["moved_endpoint_suspected"], [])


def test_a_temporary_redirect_or_one_of_a_single_record_is_no_move(shop, api):
    shop.define(name="single", path="/items/{id}", parameters=[{"name": "id", "example": "old"}])
    api.on("/items", redirect("/v2/items", 302))
    api.on("/items/old", redirect("/items/new", 301))
    api.on("*", ITEMS)
    shop.probe(2)
    assert (shop.incidents(), shop.inbox()) == ([], [])


def test_only_the_endpoint_that_moved_is_changed_and_keeps_its_placeholders(shop, api):
    text = shop.text(path="/sites/{site}/items", parameters=[{"name": "site", "example": "7"}])
    shop.write("connectors/shop.yaml", f"{text}  staff:\n    path: /staff\n")
    api.on("/sites/7/items", redirect("/v2/sites/7/items", 308))
    api.on("*", ITEMS)
    shop.probe()
    assert changed_lines(shop.approve())[1] == ["endpoints.items.path: /v2/sites/{site}/items"]
    assert (shop.ids({"site": "9"}), api.requests[-1].route) == ([1], "/v2/sites/9/items")


@pytest.mark.parametrize(
    ("answer", "why"),
    [(Answer(status=500), "It answered 500"), ([], "gave no records"), ([{"id": 1}], "No record has unit_price")],
    ids=["fails", "empty", "lacks a field"],
)
def test_a_successor_that_does_not_work_is_rolled_back(shop, api, answer, why):
    shop.define(**MAPPED)
    api.on("/items", successor("/v2", [{"id": 1, "unit_price": 2}]))
    api.on("/v2/items", answer)
    shop.probe()
    decided = shop.approve()
    assert (decided.status, why in decided.outcome, shop.overrides()) == ("rolled_back", True, [])
    shop.probe()
    assert (shop.call().results, shop.inbox(), shop.alerts) == ([{"id": 1, "price": 2}], [], ["opened"])


@pytest.mark.parametrize(
    ("record", "path", "confidence"),
    [
        ({"unitPrice": 2, "stock": 5}, "unitPrice", 0.9),
        ({"unit": {"price": 2}}, "unit.price", 0.9),
        ({"unit_price_eur": 2, "stock": 5}, "unit_price_eur", 0.7),
        ({"cost": 2, "colour": "green"}, "cost", 0.4),
        ({"unit_price_net": 2, "unit_price_gross": 3}, None, None),
        ({"unitPrice": "two"}, None, None),
        ({"unit_price_cents": 2, "stock": 5}, "unit_price_cents", 0.4),
        ({"list_price": 2, "stock": 5}, "list_price", 0.4),
    ],
    ids=["restyled", "nested", "suffixed", "the only new one", "ambiguous", "another type", "a unit", "another word"],
)
def test_a_renamed_field_is_mapped_again_only_where_that_is_evident(shop, api, record, path, confidence):
    shop.define(**MAPPED)
    api.on("/items", [{"id": 1, "unit_price": 2}], [{"id": 1, **record}])
    shop.probe(3)
    assert shop.findings == ["schema_changed"]
    assert [(p.payload["after"][0]["value"], p.confidence) for p in shop.inbox()] == [(path, confidence)] * bool(path)
    if path:
        assert (shop.approve().status, shop.incidents()) == ("verified", [])
        assert shop.call().results == [{"id": 1, "price": 2}]


def test_records_that_have_moved_in_the_answer_are_found(shop, api):
    shop.define(results_path="items")
    api.on("/items", {"items": ITEMS}, {"links": [{"href": "/"}], "page": {"rows": ITEMS}})
    shop.probe(3)
    assert changed_lines(shop.approve())[1] == ["endpoints.items.results_path: page.rows"]
    assert (shop.ids(), shop.incidents()) == ([1], [])


def test_what_the_policy_mends_at_once_alerts_nobody(shop, api):
    shop.configure(AUTOMATIC)
    api.on("/items", redirect("/v2/items", 301))
    api.on("/v2/items", ITEMS)
    health = shop.probe()
    assert (health.status, [each.approved_by for each in health.overrides], shop.alerts) == ("healthy", ["policy"], [])


def test_credentials_go_to_a_new_host_only_after_an_administrator_approves(shop, api, elsewhere):
    shop.configure(AUTOMATIC)
    shop.define(BEARER)
    api.on("/items", ITEMS, redirect(f"{elsewhere.url}/items", 301))
    elsewhere.on("/items", lambda request: ITEMS if request.headers["Authorization"] else Answer(status=401))
    shop.probe(3)
    assert shop.findings == ["failed", "moved_endpoint_suspected"]
    assert shop.inbox()[0].summary.endswith(f"Its credentials and headers will be sent to {elsewhere.url}.")
    with pytest.raises(ForbiddenError):
        shop.approve(Actor("editor", Access.EDITOR))
    assert {request.headers["Authorization"] for request in elsewhere.requests} == {None}
    assert shop.approve().status == "verified"
    assert elsewhere.requests[-1].headers["Authorization"] == "Bearer key-of-the-shop"


def test_a_new_path_on_an_endpoints_own_host_gains_no_credentials(shop, elsewhere):
    shop.define(BEARER, path="", url_template=f"{elsewhere.url}/old")
    elsewhere.on("/old", redirect("/new", 301))
    elsewhere.on("/new", ITEMS)
    shop.probe()
    assert shop.approve().status == "verified"
    assert {request.headers["Authorization"] for request in elsewhere.requests} == {None}


def test_an_endpoint_that_leaves_its_base_gets_a_whole_url(shop, api):
    shop.define({"base_url": f"{api.url}/v1"})
    api.on("/v1/items", redirect("/catalogue", 301))
    api.on("/catalogue", ITEMS)
    shop.probe()
    assert shop.approve().status == "verified"
    patch = connector_patch(shop.project, COMMAND_LINE, "shop").patch
    assert patch.endswith(f"-    path: /items\n+    url_template: {api.url}/catalogue\n")


def test_an_override_of_the_policys_ends_when_the_file_gains_a_credential(shop, api, elsewhere):
    shop.configure(AUTOMATIC)
    api.on("/items", successor(f"{elsewhere.url}/items"))
    elsewhere.on("/items", ITEMS)
    assert len(shop.probe().overrides) == 1
    shop.define({"headers": {"X-Tenant": "private"}})
    shop.probe()
    assert (shop.overrides(), {request.headers["X-Tenant"] for request in elsewhere.requests}) == ([], {None})


def test_nobody_can_approve_a_domain_that_is_not_trusted(shop, api):
    """The test's guard on look-ups shows that the name is never asked for."""
    shop.configure(AUTOMATIC)
    api.on("/items", successor("https://api.other.invalid/items"))
    shop.probe()
    with pytest.raises(ConflictError, match=r"api\.other\.invalid is not a trusted domain"):
        shop.approve()
    assert ([each.status for each in shop.inbox()], shop.overrides()) == (["proposed"], [])


SECURE = "id: a\ntype: rest_api\nconnection: {base_url: 'https://api.own.invalid'}\nendpoints: {items: {path: /items}}"


def test_a_trusted_domain_includes_its_subdomains_and_nothing_else():
    hosts = [
        "api.own.invalid",
        "new.invalid",
        "v2.new.invalid",
        "own.invalid",
        "renew.invalid",
        "new.invalid.x.invalid",
    ]
    connector = parse_connector(SECURE, "a")
    assert [host for host in hosts if is_trusted(f"https://{host}", connector, ["new.invalid"])] == hosts[:3]


@pytest.mark.parametrize(
    "wish",
    [
        {"url": "http://api.own.invalid/v2"},
        {"url": "https://user@api.own.invalid"},
        {"url": "https://api.own.invalid/v2?key=1"},
        {"url": "https://api.own.invalid"},
        {"url": "https://{host}/items", "endpoint": "items"},
        {"url": "https://api.own.invalid/{id}", "endpoint": "items"},
        {"url": "https://api.own.invalid/v2", "endpoint": "nothing"},
        {"url": 3},
    ],
    ids=str,
)
def test_an_address_that_is_unsafe_or_senseless_is_refused(wish):
    with pytest.raises(WeirkeepError):
        address_edits(parse_connector(SECURE, "a"), wish)


def test_a_write_that_would_move_too_needs_a_person_and_is_never_sent(shop, api):
    shop.configure(AUTOMATIC)
    shop.write("connectors/shop.yaml", f"{shop.text()}  order:\n    path: /orders\n    method: POST\n")
    api.on("/items", redirect("/v2/items", 301))
    api.on("/v2/items", ITEMS)
    shop.probe()
    assert shop.approve().summary.endswith("It also moves order, which no probe can verify.")
    assert {request.method for request in api.requests} == {"GET"}


@pytest.mark.parametrize("how", ["saved in the console", "file changed", "expired"])
def test_an_override_gives_way(moved, api, clock, how):
    moved.approve(minutes=60)
    moved.define(description="An unrelated change")
    assert len(moved.overrides()) == 1
    if how == "expired":
        clock.advance(minutes=61)
    elif how == "file changed":
        moved.define({"base_url": f"{api.url}/v3"})
    else:
        with moved.project.store.write() as transaction:
            save_definition(transaction, COMMAND_LINE, clock(), "connector", "shop", moved.text())
    api.on("/items", [{"id": "as written"}])
    api.on("/v3/items", [{"id": "as written"}])
    assert (moved.ids(), moved.health.overrides, moved.overrides()) == (["as written"], [], [])


def test_a_saved_definition_is_repaired_only_with_its_owners_approval(shop, api, clock):
    owner = Actor("owner", Access.EDITOR)
    shop.configure(AUTOMATIC)
    with shop.project.store.write() as transaction:
        text = shop.text({"base_url": f"{api.url}/old/"}, path="")
        save_definition(transaction, owner, clock(), "connector", "shop", text)
    api.on("/old/", redirect("/new", 301))
    api.on("/new", ITEMS)
    shop.probe()
    with pytest.raises(ForbiddenError):
        shop.approve(Actor("other", Access.EDITOR))
    assert (changed_lines(shop.approve(owner))[1], shop.ids()) == ([f"connection.base_url: {api.url}/new"], [1])


def test_what_a_person_rejected_is_not_proposed_again(moved):
    inbox.reject(moved.project, COMMAND_LINE, moved.inbox()[0].id)
    assert (moved.probe().status, moved.inbox()) == ("degraded", [])


def test_a_proposal_is_withdrawn_when_the_source_moves_back(moved, api):
    api.on("/items", ITEMS)
    moved.probe()
    assert [each.outcome for each in moved.inbox(decided_too=True)] == ["Withdrawn: it no longer applies."]


BLOCK = (
    "# Ours\nid: shop\ntype: rest_api\nconnection:\n  base_url: URL?v=1  # keep\nendpoints:\n  items:\n    path: /items"
)


@pytest.mark.parametrize(
    ("text", "changed_lines"),
    [
        (BLOCK + "\n", 1),
        (BLOCK, 1),
        ("\ufeff" + BLOCK.replace("\n", "\r\n"), 1),
        (
            "{id: shop, type: rest_api, name: Café, connection: {base_url: 'URL'}, endpoints: {items: {path: /items}}}",
            1,
        ),
        (
            BLOCK.replace("URL?v=1", "*u").replace("# Ours", "docs_url: &u URL"),
            0,
        ),
    ],
    ids=["plain", "no last line feed", "Windows", "flow", "anchor"],
)
def test_the_patch_applies_and_takes_the_overrides_place(shop, api, text, changed_lines):
    file = shop.project.root / "connectors/shop.yaml"
    file.write_bytes(text.replace("URL", api.url).encode())
    for old, new in (("", "/v2"), ("/v2", "/v3")):
        api.on(f"{old}/items", redirect(f"{new}/items", 301))
        api.on(f"{new}/items", ITEMS)
        shop.probe()
        assert shop.approve().status == "verified"
    made = connector_patch(shop.project, COMMAND_LINE, "shop")
    subprocess.run(["git", "apply"], input=made.patch.encode(), cwd=shop.project.root, check=True)
    assert parse_connector(file.read_text(), file.name).connection.base_url == f"{api.url}/v3" + "?v=1" * (
        "?v=1" in text
    )
    assert not changed_lines or made.patch.count("\n+") == 1 + changed_lines
    assert (shop.overrides(), shop.probe().status) == ([], "healthy")


def test_a_file_that_no_patch_would_fit_is_refused(moved):
    moved.approve()
    file = moved.project.root / "connectors/shop.yaml"
    file.write_bytes(file.read_text().encode("utf-16"))
    with pytest.raises(InvalidInputError):
        connector_patch(moved.project, COMMAND_LINE, "shop")


def test_a_model_reads_the_docs_and_its_proposal_waits_for_a_person(shop, api, elsewhere):
    docs, stray = f"{api.url}/docs", "https://stray.invalid/"
    api.on("/docs", "<html><body><p>We have moved to /v2.</p></body></html>")
    api.on("/items", ITEMS, Answer(status=404))
    api.on("/v2/items", ITEMS)
    elsewhere.on("/search", {"results": [{"url": docs, "title": "Docs", "content": "Moved"}]})

    def reply(request):
        cited = [json.loads(request.messages[1]["content"])["failing"][0]["id"]]
        if "has moved or has renamed" not in request.messages[0]["content"] or len(request.tool_results) > 3:
            return says({"remark": "Done.", "evidence": cited})
        wish = {"kind": "endpoint_override", "target": "connector:shop", "parameters": {"url": f"{api.url}/v2"}}
        propose = call("propose_change", **wish, reason="The docs say so.", confidence=1, evidence=[*cited, docs])
        if not request.tool_results:
            return calls(propose, call("search_web", query="shop API"), call("fetch_page", url=stray))
        return calls(call("fetch_page", url=docs), propose)

    with ModelServer(then=reply) as model:
        section = json.dumps({"name": "m", "base_url": model.url, "retries": 0})
        network = f"network: {{allow: [127.0.0.1], searxng_url: '{elsewhere.url}'}}"
        shop.write("weirkeep.yaml", f"model: {section}\n{network}\n{AUTOMATIC}")
        shop.project = shop.project.with_fresh_settings()
        shop.probe(4)
        unread, found, refused, page, _ = map(str, max((each.tool_results for each in model.requests), key=len))
    assert ("must cite evidence" in unread, docs in found, "not given to you" in refused) == (True, True, True)
    assert "We have moved" in page
    [proposal] = shop.inbox()
    assert (proposal.actor, proposal.confidence, proposal.evidence_urls) == ("model:health", 0.5, [docs])
    assert (shop.approve().status, shop.incidents()) == ("verified", [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (successor("/v2/items", ITEMS * 20), ITEMS),
        (redirect("/v2/items", 301), {"notice": "This API has closed"}),
    ],
    ids=["far fewer", "a notice"],
)
def test_an_address_that_answers_with_something_else_is_rolled_back(shop, api, old, new):
    api.on("/items", ITEMS * 20, old)
    api.on("/v2/items", new)
    shop.probe(2)
    assert (shop.approve().status, shop.overrides()) == ("rolled_back", [])


def test_a_call_with_the_old_definition_is_not_taken_for_one_with_the_repair(moved):
    before = open_connector(moved.project, "shop")
    moved.approve()
    call_connector(moved.project, COMMAND_LINE, before, "items", probe=True)
    *_, unrepaired, repaired, late = (each["definition"] for each in moved.observations)
    assert late == unrepaired != repaired


@pytest.mark.parametrize(
    ("record", "mapped", "objection"),
    [
        ({"id": 1, "title": "Basil"}, [], "No record has name."),
        ({"id": "a1", "name": "Basil"}, [], "id is now string."),
        ({"id": 1, "name": 7}, ["id"], None),
        ({"id": 1, "name": None, "more": 2}, [], None),
    ],
)
def test_verification_compares_the_fields_that_count(record, mapped, objection):
    before, after = (
        Observation(connector="shop", endpoint="items", shape=shape_of(each)) for each in (ITEMS, [record])
    )
    assert unlike([before], after, mapped) == objection
