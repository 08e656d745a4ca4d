"""The agents' list and the composer, used as a person would."""

import re
import time

import pytest

from tests.support.agents import Office, profile
from tests.support.api_server import ApiServer
from tests.support.composer import Composer
from tests.support.playbooks import FETCH, SAVE, furnish
from tests.support.served import HOSTILE, served, words
from tests.web.test_browser import press, watched_page
from weirkeep.app.agents.directory import find_agent

STEPS = ("playbook", "steps")
LOCKED = """
id: locked
type: rest_api
connection: {base_url: URL, auth: {type: bearer, env_var: LOCKED_TOKEN}}
endpoints: {orders: {path: /orders}}
"""


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    with ApiServer() as source:
        found = Office(**vars(furnish(tmp_path_factory.mktemp("composer"), source)))
        found.orders += [{"id": n, "buyer": "Bulk", "total": 1, "placed": "2026-06-10"} for n in range(4, 90)]
        found.write("connectors/locked.yaml", LOCKED.replace("URL", source.url))
        with found.project, served(found.project) as site:
            found.site, found.editor = site, site.person("editor")
            yield found


def opened(office, text, panel):
    return Composer(office.editor, f"/agents/{office.agent('editor', text).id}/edit?panel={panel}")


def stored(office, handle):
    return find_agent(office.project, office.user("editor"), handle, to_use=False).agent


def outcome(office, page):
    for _ in range(600):
        if "every 1s" not in (reply := office.editor.get(f"/agent-tests/{page.values['execution']}")).text:
            break
        time.sleep(0.05)
    return words(reply)


def test_an_agent_is_built_tested_and_saved_with_no_yaml_typed(office):
    page = Composer(office.editor).fill("name", value="Big orders").press("open", "workflow")
    page.press(add_step="call_connector shop orders")
    assert "now granted shop: orders" in page.words
    page.fill("min_total", value="{+}number", pick=True).press(add_step="transform_data")
    assert page.values[page.named("data", pick=True)] == "{orders}"
    page.fill("operations", value='{"type": "filter"}').press()
    page.fill(0, "field", value="total").fill("operator", value="gte").fill("value", value="{min_total}", pick=True)
    page.press(add_step="approval").press(add_step="save_to_workspace").press("save")
    assert (page.reply.status_code, page.marked) == (
        422,
        [page.named("table_name", pick=True), page.named("table_name")],
    )
    page.fill("table_name", value="big").press("open", "outputs")
    page.fill("destinations", value='{"type": "chat"}').press("open", "test").press("test")
    assert page.marked == ["inputs.min_total"]
    seen = outcome(office, page.press("test", **{"inputs.min_total": "100"}))
    assert re.search("orders call_connector · 50 records.*transform_data · 2 records.*Would", seen)
    assert office.kept(table="big", actor=office.user("editor")) == []
    assert "saved, as version 1" in page.press("save").words
    assert office.call("editor", "big-orders", {"min_total": 100}).status == "waiting"


def test_an_input_offers_only_what_fits_with_the_likeliest_first(office):
    again = "{name: again, action: call_connector, connector: shop, endpoint: orders}"
    page = opened(office, profile(FETCH, again, SAVE, handle="wired"), "workflow&step=1")
    buyers, totals = (page.options[page.named(name, pick=True)][1:-1] for name in ("buyer", "min_total"))
    assert (buyers[0], totals[0]) == ("{orders.results[0].buyer}", "{orders.results[0].total}")
    assert not {"{orders}", "{orders.results[0].buyer}", "{orders.has_more}", "{today}", "{again.count}"} & {*totals}
    page.press("open", "workflow", "", "2")
    assert page.options[page.named("input_key", pick=True)][1:3] == ["{again}", "{orders}"]


def test_steps_are_renamed_moved_and_removed(office):
    page = opened(office, profile(FETCH, SAVE, handle="shuffled"), "workflow&step=0")
    page.fill("output_key", value="bought").press("down", *STEPS, 0)
    assert page.data["playbook"]["steps"][0]["input_key"] == "bought"
    assert "has not run by then" in page.words
    assert "To mend" not in page.press("up", *STEPS, 1).words
    assert "bought is removed. Choose something in its place in save." in page.press("remove", *STEPS, 0).words


def test_a_new_step_gets_its_grant_and_its_schema_is_offered_further_down(office):
    page = opened(office, profile(handle="anything"), "workflow")
    start = page.values["yaml"]
    for choice in ("llm_analyze", "research_with_tools", "route_output", "run_playbook", "search_web", "hand_over"):
        assert page.press(add_step=choice, yaml=start).reply.status_code == 200
        assert "was not granted" not in page.words
    page.press(add_step="llm_analyze", yaml=start).press("add section", *STEPS, 1, "inputs", "output_schema")
    page.fill("fields", 0, "name", value="verdict").press(add_step="search_web")
    assert "{llm_analyze.verdict}" in page.options[page.named("query", pick=True)]


def test_a_visit_to_every_panel_changes_no_character(office):
    text = "# Mine\n" + profile(FETCH, SAVE, handle="untouched", head="inputs: {zip: {default: 010}}  # text")
    page = opened(office, text, "profile")
    for panel in ("sources", "workflow", "outputs", "starts", "test", "sharing", "yaml", "profile"):
        assert page.press("open", panel, "", "1").values["yaml"] == text
    page.fill("name", value=HOSTILE).press("save")
    assert stored(office, "untouched").text.startswith(text)
    assert HOSTILE not in page.reply.text + office.editor.get("/agents").text


@pytest.mark.parametrize(
    "text", ["a: [", "- a", "playbook: {steps: [3, {name: []}], inputs: 4}\ndata_sources: [7, {}]"]
)
def test_a_broken_draft_is_kept(office, text):
    page = Composer(office.editor, "/agents/new?panel=yaml").press("save", yaml=text)
    assert page.reply.status_code == 422
    for panel in ("sources", "workflow", "outputs", "starts", "test"):
        assert page.press("open", panel, "", "0").values["yaml"] == text


def test_the_second_of_two_editors_is_told_and_loses_nothing(office):
    first = opened(office, profile(handle="shared"), "profile")
    second = Composer(office.site.person("administrator"), first.action)
    first.fill("name", value="First").fill("icon", value="A").press("save")
    second.fill("name", value="Second").fill("description", value="Mine").press("save")
    assert (second.reply.status_code, stored(office, "shared").profile.name) == (409, "First")
    assert "Both changed name" in second.words
    second.press("save")
    now = stored(office, "shared").profile
    assert (now.name, now.icon, now.description) == ("Second", "A", "Mine")


def test_a_source_has_its_endpoints_and_a_credential_that_is_never_shown(office):
    page = opened(office, profile(handle="keyed"), "sources")
    page.fill("allowed_endpoints", value=["orders"]).press(add_source="locked")
    page.press("save", **{"secret locked": "open-sesame-123"})
    assert "Its own credential is stored" in page.words
    assert "open-sesame" not in page.reply.text + stored(office, "keyed").text
    assert stored(office, "keyed").profile.source("shop").permissions.allowed_endpoints == ("orders",)
    assert "Its own credential is stored" not in page.press("forget", "locked").words


def test_schedules_and_monitors_show_their_next_runs(office):
    page = opened(office, profile(handle="timed"), "starts").press("add section", "playbook", "schedule")
    page.fill("cron", value="0 9 * * 1", pick=True).fill("schedule", "timezone", value="Asia/Tokyo").press()
    assert len(re.findall(r"Mon [\d-]+ 09:00 JST", page.words)) == 5
    page.press("remove", "playbook", "schedule").press("add section", "playbook", "monitor_config")
    page.fill("interval", value="1d").press("add section", "playbook", "monitor_config", "active_hours")
    page.fill("start", value="03:00").fill("end", value="03:01").press()
    assert page.words.count("03:00 UTC") == 5


def test_new_hours_are_in_the_persons_time_zone_unless_the_playbook_has_one(office):
    person = office.site.person("editor")
    person.cookies.set("weirkeep_timezone", "Asia%2FTokyo")
    page = Composer(person, f"/agents/{office.agent('editor', profile(handle='local')).id}/edit?panel=starts")
    assert page.press("add section", "playbook", "schedule").words.count("09:00 JST") == 5
    page.press("remove", "playbook", "schedule").press("add section", "playbook", "monitor_config")
    page.press("add section", "playbook", "monitor_config", "active_hours")
    assert page.data["playbook"]["monitor_config"]["active_hours"]["timezone"] == "Asia/Tokyo"
    page.press("remove", "playbook", "monitor_config").fill("playbook", "timezone", value="Asia/Kolkata")
    assert page.press("add section", "playbook", "schedule").words.count("09:00 IST") == 5


def test_the_list_duplicates_archives_restores_exports_and_imports(office):
    editor, viewer = office.editor, office.site.person("viewer")
    page = Composer(editor, editor.submit(f"/agents/{stored(office, 'researcher').id}/duplicate").url.path)
    base, first = page.action.removesuffix("/edit"), page.values["yaml"]
    page.fill("name", value="Renamed").press("save")
    assert "Renamed" in editor.read(f"{base}?version=1").partition("would change")[2]
    assert "restored, as version 3" in words(editor.submit(f"{base}/restore", {"version": "1"}))
    assert editor.get(f"{base}/export").text == first
    editor.submit(f"{base}/archive")
    assert "@researcher-copy" in editor.read("/agents").partition("Archived")[2]
    assert editor.submit("/agents/import", {"yaml": first}).status_code == 409
    assert "is imported" in words(editor.submit("/agents/import", {"yaml": first, "replace": "yes"}))
    assert (viewer.get(base).status_code, "researcher-copy" in viewer.read("/agents")) == (404, False)


def test_an_adopted_text_keeps_what_was_typed_meanwhile(office):
    page = opened(office, start := profile(handle="helped"), "profile")
    page.fill("icon", value="H").press(adopt=profile(FETCH, SAVE, handle="helped"), adopt_over=start)
    assert (page.data["icon"], len(page.data["playbook"]["steps"])) == ("H", 2)
    assert stored(office, "helped").text == start


def test_a_skill_is_copied_into_the_draft_and_each_step_has_a_form(office):
    page = Composer(office.editor, "/agents/new?panel=workflow")
    text = page.press("copy", yaml="handle: own\nplaybook: nonprofit-investigation\n").values["yaml"]
    for at, step in enumerate(page.data["playbook"]["steps"]):
        assert page.press("open", "workflow", "", at).values[page.named(*STEPS, at, "name")] == step["name"]
    assert page.press().values["yaml"] == text


def test_inputs_are_declared_with_defaults_of_their_type(office):
    page = opened(office, profile(handle="asking", head="inputs: {floor: number}"), "workflow")
    page.press(add_input="post code").fill("floor", "default", value="12.5")
    page.fill("post_code", "default", value="1020").press("save")
    assert stored(office, "asking").profile.playbook["inputs"] == {
        "floor": {"type": "number", "default": 12.5},
        "post_code": {"type": "string", "default": "1020"},
    }


def test_a_browser_builds_and_tests_an_agent(office):
    with watched_page(office.site.url) as page:
        page.goto(f"{office.site.url}/sign-in/link#{office.site.link('editor')}")
        page.wait_for_url(f"{office.site.url}/")
        page.goto(f"{office.site.url}/agents/new")
        page.get_by_label("Name", exact=True).fill("By hand")
        press(page, "Workflow Composer")
        page.get_by_label("Step to add").select_option(label="shop: orders")
        press(page, "Add step")
        page.get_by_label("Buyer: its value").fill("Bulk")
        press(page, "Test")
        press(page, "Run the test")
        page.get_by_text("Larkspur Deli").wait_for()
        press(page, "Save")
        page.get_by_text("@by-hand is saved").wait_for()
    assert stored(office, "by-hand").profile.playbook["steps"][0]["inputs"] == {"buyer": "Bulk"}
