import pytest

from tests.support.agents import profile
from tests.support.api_server import ApiServer
from tests.support.playbooks import CONNECTOR, FETCH, POLL, steps
from weirkeep.app.agents.credentials import remove_credential, set_credential
from weirkeep.app.agents.editing import duplicate_agent, export_agent
from weirkeep.app.agents.listing import show_agent
from weirkeep.app.agents.own_skills import remove_skill, save_skill
from weirkeep.app.connectors.editing import save_connector
from weirkeep.app.connectors.health import connector_health
from weirkeep.app.playbooks.watermarks import reset_watermarks
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.document import RefusedDocumentError

CHOSEN = "{name: any, action: call_connector, connector: '{source}', endpoint: '{endpoint}'}"
WRAPPER = "id: wrap\ntype: existing_tool\nendpoints: {open: {tool: list_incidents}}"


def shop(**keys):
    return {"data_sources": [{"connector_id": "shop", **keys}]}


def echo(text):
    return f"{{name: say, action: call_connector, connector: shop, endpoint: echo, text: '{text}'}}"


def said(report):
    return report.outputs["say"]["results"][0]["text"]


@pytest.fixture
def locked(office):
    signed = "retries: 0, auth: {type: api_key, key_param: key, env_var: SHOP_KEY}"
    office.write("connectors/shop.yaml", CONNECTOR.replace("URL", office.api.url).replace("retries: 0", signed))
    office.project.environ["SHOP_KEY"] = "the-projects-key"
    return office


def test_its_own_credential_is_used_by_it_alone_and_never_shown(locked):
    project, ann = locked.project, locked.user("ann")
    locked.agent("ann")
    set_credential(project, ann, "clerk", "shop", "the-clerks-key")
    duplicate_agent(project, ann, "clerk")
    reports = [locked.call("ann", name) for name in ("clerk", "clerk-copy")]
    assert [each.query["key"] for each in locked.api.requests] == ["the-clerks-key", "the-projects-key"]
    view = show_agent(project, ann, "clerk")
    assert (view.credentials, show_agent(project, ann, "clerk-copy").credentials) == (
        {"shop": "own"},
        {"shop": "connector"},
    )
    assert "clerks-key" not in f"{view}{export_agent(project, ann, 'clerk')}{reports}"
    assert not any(b"clerks-key" in path.read_bytes() for path in project.state_folder.glob("state.db*"))
    remove_credential(project, ann, "clerk", "shop")
    assert show_agent(project, ann, "clerk").credentials == {"shop": "connector"}


@pytest.mark.parametrize("had_its_own", [False, True])
def test_no_credential_follows_an_override_to_another_host(locked, had_its_own):
    locked.agent("ann")
    if had_its_own:
        set_credential(locked.project, locked.user("ann"), "clerk", "shop", "the-clerks-key")
    with ApiServer() as other:
        other.on("/orders", [{"id": 9}])
        locked.edit("ann", profile(**shop(config_overrides={"base_url": other.url, "headers": {"X-Region": "north"}})))
        refused = locked.call("ann")
        assert (refused.status, "agent credential clerk shop" in refused.message, other.requests) == (
            "failed",
            True,
            [],
        )
        set_credential(locked.project, locked.user("ann"), "clerk", "shop", "a-new-key")
        assert locked.call("ann").steps[0].count == 1
        assert (other.requests[0].query["key"], other.requests[0].headers["x-region"]) == ("a-new-key", "north")
    assert [each.status for each in connector_health(locked.project, locked.user("ann"), refresh=True)] == ["unknown"]


def test_its_rate_limit_binds_it_alone(office):
    office.agent("ann", profile(**shop(permissions={"rate_limit": {"daily_limit": 1}})))
    office.agent("bo")
    assert [office.call(name).status for name in ("ann", "ann", "bo", "bo")] == [
        "succeeded",
        "failed",
        *["succeeded"] * 2,
    ]
    assert len(office.api.requests) == 3


@pytest.mark.parametrize(
    ("source", "endpoint", "fix"),
    [("shop", "ship", "allowed_endpoints"), ("other", "orders", "data_sources"), ("wrap", "open", "tool_packs")],
)
def test_what_an_input_names_is_checked_when_it_runs(office, source, endpoint, fix):
    office.write(
        "connectors/other.yaml",
        CONNECTOR.replace("URL", office.api.url).replace("shop", "other").replace("find_", "other_"),
    )
    office.write("connectors/wrap.yaml", WRAPPER)
    office.agent(
        "ann",
        profile(
            CHOSEN, data_sources=[{"connector_id": "shop", "permissions": {"allowed_endpoints": ["orders"]}}, "wrap"]
        ),
    )
    refused = office.call("ann", inputs={"source": source, "endpoint": endpoint})
    assert (refused.status, fix in refused.message, office.api.requests) == ("failed", True, [])


@pytest.mark.parametrize(
    "step",
    [
        POLL,
        "{name: a, action: run_playbook, playbook: inner}",
        "{name: a, action: research_with_tools, tools: [find_orders]}",
    ],
)
def test_an_ungranted_connector_is_a_problem_however_it_is_reached(office, step):
    office.define(steps(FETCH), "inner")
    with pytest.raises(RefusedDocumentError, match="Add shop to its data_sources"):
        office.agent("ann", profile(step, data_sources=[]))


def test_a_grant_that_is_revoked_holds_for_a_paused_execution_and_what_it_calls(office):
    office.define(steps("{name: ask, step_type: approval}", "{name: look, action: list_incidents}"), "inner")
    office.agent("ann", profile("{name: a, action: run_playbook, playbook: inner}", tool_packs=["monitoring"]))
    paused = office.call("ann")
    office.edit("ann", profile())
    office.approve(office.user("ann"))
    assert "was not granted list_incidents" in office.again(paused).message


def test_two_agents_with_one_monitor_keep_their_own_watermarks(office):
    office.define(steps(POLL, head="monitor_config: {}"), "watch")
    for handle in ("one", "two"):
        office.agent("ann", f"handle: {handle}\ndata_sources: [shop]\nplaybook: watch")
    assert [office.call("ann", name).steps[0].count for name in ("one", "two", "one")] == [3, 3, 0]


def test_an_administrator_resets_their_agents_watermark(office):
    root = office.user("root", "administrator")
    office.agent("root", profile(POLL))
    office.call("root")
    reset_watermarks(office.project, root, "clerk")
    assert office.call("root").steps[0].count == 3


def test_a_skill_is_the_agents_then_the_users_then_the_projects(office):
    name, ann = "nonprofit-investigation", office.user("ann")
    plain = f"handle: clerk\ndata_sources: [shop]\nplaybook: {name}\n"
    with pytest.raises(InvalidInputError, match="Add openfec to its data_sources"):
        office.agent("ann", plain)
    office.define(steps(echo("project")), name)
    office.agent("ann", plain)
    office.agent("bo", plain)
    save_skill(office.project, ann, steps(echo("user"), head=f"id: {name}"))
    assert (said(office.call("ann")), said(office.call("bo"))) == ("user", "project")
    office.edit("ann", f"{plain}playbooks: [{{id: {name}, steps: [{echo('agent')}]}}]")
    assert said(office.call("ann")) == "agent"
    office.edit("ann", plain)
    remove_skill(office.project, ann, name)
    assert said(office.call("ann")) == "project"


def test_a_connector_is_the_users_then_the_projects_and_never_another_editors(office):
    office.api.on("/own", [{"id": 7}])
    save_connector(
        office.project, office.user("ann"), CONNECTOR.replace("URL", office.api.url).replace("/orders", "/own")
    )
    for name in ("ann", "bo"):
        office.agent(name)
    assert [office.call(name).steps[0].count for name in ("ann", "bo")] == [1, 3]


def test_its_own_tool_comes_before_a_built_in_one(office):
    office.write(
        "connectors/shop.yaml", CONNECTOR.replace("URL", office.api.url).replace("find_orders", "search_documents")
    )
    office.agent("ann", profile("{name: a, action: search_documents}"))
    assert office.call("ann").steps[0].count == 3


def test_priority_chooses_and_parameters_are_defaults(office):
    office.define(steps(echo("{word}")), "other")
    office.agent(
        "ann", profile(echo("own"), skills=[{"skill_id": "other", "priority": 1, "parameters": {"word": "bound"}}])
    )
    ways = ({}, {"inputs": {"word": "given"}}, {"skill": "clerk"})
    assert [said(office.call("ann", **way)) for way in ways] == ["bound", "given", "own"]
    with pytest.raises(InvalidInputError, match=r"no input 'wrd'\. Did you mean 'word'"):
        office.edit("ann", profile(skills=[{"skill_id": "other", "parameters": {"wrd": 1}}]))
