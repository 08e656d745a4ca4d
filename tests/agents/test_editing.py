import io
import re
from pathlib import Path

from tests.support.agents import profile
from tests.support.playbooks import CONNECTOR, FETCH, steps
from tests.support.served import served

CLERK = {"handle": "clerk", "name": "Clerk", "playbook": "count", "data_sources": [{"connector_id": "shop"}]}


def test_an_agents_life_through_the_api(office):
    office.define(steps(FETCH), "count")
    with served(office.project) as site:
        own, other = site.api("editor"), site.api("viewer")
        office.team("sales", "editor", "viewer")
        assert [own.post("/agents", json=CLERK).status_code for _ in range(2)] == [201, 409]
        assert [other.get(f"/agents/clerk{part}").status_code for part in ("", "/yaml", "/revisions")] == [404] * 3
        changes = {"system_prompt_additions": "Hush.", "team_config": {"shared_with_teams": ["sales"]}, "based_on": 1}
        changed = own.get("/agents/clerk").json() | changes
        assert [own.put("/agents/clerk", json=changed).status_code for _ in range(2)] == [200, 409]
        shared = other.get("/agents/clerk")
        assert (shared.json()["team"], "Hush" in shared.text, other.get("/agents/clerk/yaml").status_code) == (
            "sales",
            False,
            403,
        )
        copy = own.post("/agents/clerk/duplicate").json()
        assert (copy["handle"], copy["system_prompt_additions"], copy["team_config"]["shared_with_teams"]) == (
            "clerk-copy",
            "Hush.",
            [],
        )
        back = own.post("/agents/clerk/revisions/1/restore").json()
        assert (back["revision"], back["system_prompt_additions"], back["team_config"]["shared_with_teams"]) == (
            3,
            "",
            ["sales"],
        )
        assert not own.post("/agents/clerk/archive").json()["is_active"]
        assert (
            "clerk" in [each["handle"] for each in own.get("/agents").json()],
            other.get("/agents/clerk").status_code,
        ) == (False, 404)
        assert own.post("/agents/clerk/unarchive").json()["may_use"]
        [problem] = own.post("/agent-checks", json=CLERK | {"data_sources": []}).json()["problems"]
        assert (problem["place"], problem["fix"]) == (["playbook"], "Add shop to its data_sources.")


def test_an_agents_life_by_command(office, cli, monkeypatch):
    office.define(steps(FETCH), "count")
    assert cli("agent", "create", "clerk", "--playbook", "count").status == 2
    assert "Made @clerk" in cli("agent", "create", "clerk", "--playbook", "count", "--source", "shop").out
    assert cli("agent", "run", "clerk", "--json").json["outputs"]["orders"]["count"] == 3
    office.write("mine.yaml", text := f"# Mine\n{profile(name='Zoë', head='name: It')}")
    assert [cli("agent", "import", "mine.yaml", *more).status for more in ((), ("--replace",))] == [2, 0]
    assert cli("agent", "export", "clerk").out == text
    monkeypatch.setenv("VISUAL", "sed -i.bak s/Zoë/Abel/")
    assert cli("agent", "edit", "clerk", "--json").json["name"] == "Abel"
    assert cli("agent", "edit", "clerk", "--file", "mine.yaml", "--based-on", 2).status == 2
    assert cli("agent", "restore", "clerk", 2, "--json").json["name"] == "Zoë"
    assert [each["revision"] for each in cli("agent", "revisions", "clerk", "--json").json] == [4, 3, 2, 1]
    office.write("connectors/shop.yaml", CONNECTOR.replace("URL", f"{office.api.url}, auth: {{type: bearer}}"))
    monkeypatch.setattr("sys.stdin", io.StringIO("a-key\n"))
    assert cli("agent", "credential", "clerk", "shop", "--json").json["credentials"] == {"shop": "own"}
    cli("agent", "archive", "clerk")
    assert "is archived" in cli("agent", "run", "clerk").err


def test_a_broken_file_fails_alone_and_a_stored_revision_takes_a_files_place(office, cli):
    office.write("agents/Order Clerk.yaml", profile().replace("handle: clerk", "name: From the file"))
    office.write("agents/bad.yaml", "name: [")
    office.write("agents/empty.yaml", "")
    checked = cli("agent", "check")
    assert (checked.status, "@bad:1" in checked.out, "5 of 7 agents" in checked.out) == (2, True, True)
    assert cli("agent", "check", "agents/Order Clerk.yaml").status == 0
    before = cli("agent", "show", "order-clerk", "--json").json
    office.write("new.yaml", profile(handle="order-clerk", name="Stored"))
    after = cli("agent", "edit", "order-clerk", "--file", "new.yaml", "--json").json
    assert (after["id"], after["kept"], after["name"]) == (before["id"], "stored", "Stored")


def test_the_manuals_example_is_sound(office, cli):
    page = (Path(__file__).parents[2] / "docs/agents.md").read_text()
    office.write("agents/order-clerk.yaml", re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    assert cli("agent", "run", "order-clerk", "--json").json["status"] == "succeeded"
