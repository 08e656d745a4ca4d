import pytest

from tests.support.agents import profile
from tests.support.playbooks import FETCH, SAVE, steps
from weirkeep.agents.profiles.grants import ALWAYS, PACK_OF, TEAM_TOOLS
from weirkeep.agents.profiles.text import with_keys
from weirkeep.app.actions.catalog import FAMILY_OF
from weirkeep.app.agents.checking import check_draft, remarks_of
from weirkeep.app.agents.starting import prepare_draft
from weirkeep.app.playbooks.reports import report_of
from weirkeep.app.playbooks.starting import run_now

FAULTY = """\
handle: Bad Handle
tool_packs: [wbe]
data_sources:
  - connector_id: shop
    permissions: {allowed_endpoints: [echo]}
skills: [elsewhere]
output_config:
  destinations: [{type: chatt}]
playbook:
  steps:
    - {name: a, action: call_connector, connector: shop, endpoint: orders}
    - {name: b, action: fetch_page, url: x}
    - {name: c, action: find_orders, retries: many}
"""


def remarks(office, text):
    return remarks_of(check_draft(office.project, office.user("ann"), text).problems)


def test_all_problems_come_at_once_with_their_lines_and_places(office):
    office.define(steps("{name: look, action: search_web, query: x}"), "elsewhere")
    found = remarks(office, FAULTY)
    assert [(each.line, each.place) for each in found] == [
        (1, ["handle"]),
        (2, ["tool_packs", 0]),
        (6, ["skills", 0]),
        (8, ["output_config", "destinations", 0]),
        (11, ["playbook", "steps", 0, "endpoint"]),
        (12, ["playbook", "steps", 1, "action"]),
        (13, ["playbook", "steps", 2, "retries"]),
    ]
    assert "playbooks/elsewhere.yaml, line 3" in found[2].message
    assert [each.fix for each in found[4:6]] == ["Add orders to its allowed_endpoints.", "Add web to its tool_packs."]


@pytest.mark.parametrize(
    "overrides",
    [{"api_key": "hush"}, {"base_url": "https://a.example/?token=hush"}, {"headers": {"Authorization": "hush"}}],
)
def test_a_secret_is_refused_and_not_quoted(office, overrides):
    (found,) = remarks(office, profile(data_sources=[{"connector_id": "shop", "config_overrides": overrides}]))
    assert "agent credential" in found.message
    assert "hush" not in found.model_dump_json()


@pytest.mark.parametrize("text", ["", "- a", "handle: [", "7", "handle: a\nplaybook: [1]", "handle: a\nplaybook: {}"])
def test_what_is_no_profile_has_problems(office, text):
    assert remarks(office, text)


def test_a_draft_runs_dry_under_its_own_grants(office):
    done = report_of(
        office.project, run_now(office.project, prepare_draft(office.project, office.user("ann"), profile(FETCH, SAVE)))
    )
    assert (done.status, done.steps[0].count, office.kept(actor=office.user("ann"))) == ("succeeded", 3, [])


def test_every_action_is_granted_in_some_way():
    assert set(FAMILY_OF) <= {*ALWAYS, *PACK_OF, *(tool for tools in TEAM_TOOLS.values() for tool in tools)}


def test_changing_a_key_keeps_the_rest_as_written():
    text = "# Mine\nhandle: a\nteam_config:\n  shared_with_teams:\n  - x\n\n# Why\nname: 'A'  # kept"
    changed = with_keys(text, {"handle": "b", "team_config": None, "is_active": False})
    assert changed == "# Mine\nhandle: b\n\n# Why\nname: 'A'  # kept\nis_active: false\n"
    assert with_keys('{"handle": "a"}', {"name": "B"}) == "handle: a\nname: B\n"
