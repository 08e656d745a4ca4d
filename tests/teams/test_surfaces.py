import base64

import pytest

from tests.support.playbooks import CONNECTOR
from tests.support.served import HOSTILE, served, words
from weirkeep.app import users
from weirkeep.app.agents.credentials import set_credential
from weirkeep.app.connectors import calling, credentials, editing
from weirkeep.app.teams import members
from weirkeep.core.errors import ForbiddenError

LISTS = ("", "/files", "/threads", "/threads/thr_1", "/posts", "/activity")


def test_only_members_see_any_of_it(firm):
    with served(firm.project) as site:
        member, stranger, page = site.api("viewer"), site.api("editor"), site.person("editor")
        members.add_member(*firm.acting("ann"), "red", "viewer")
        paths = [*(f"/teams/red{end}" for end in LISTS), "/documents/doc_1", "/documents/doc_1/download"]
        assert {(member.get(path).status_code, stranger.get(path).status_code) for path in paths} == {(200, 404)}
        assert {page.get(f"/teams/red{end}").status_code for end in ("", "/files", "/members", "/activity")} == {404}
        assert [each.get("/workspace?owner=team:red").status_code for each in (member, stranger)] == [200, 403]
        assert (stranger.get("/teams").json(), member.get("/teams/red/threads/thr_2").status_code) == ([], 404)
        assert stranger.post("/teams/red/posts", json={"thread": "a", "text": "b"}).status_code == 404
        assert "red" not in page.read("/audit").split()

        content = base64.b64encode("Café prices\r\n".encode("utf-16")).decode()
        added = member.post(
            "/teams/red/files", json={"name": "../plan.md", "folder": "notes", "base64": content}
        ).json()
        assert added["name"] == "plan (2).md"
        assert [each["excerpt"] for each in member.get("/teams/red/files?q=cafe").json()] == ["Café prices"]
        for bad in ({"name": "a.exe"}, {"name": "a.pdf"}, {"text": " "}, {"folder": ".."}, {"base64": "!"}):
            assert member.post("/teams/red/files", json={"name": "a.md", "text": "b", **bad}).status_code == 422
        members.add_member(*firm.acting("ann"), "red", "editor")
        assert stranger.delete("/teams/red/members/bob").status_code == 403
        assert member.post("/teams/red/leave").json()["is_member"] is False
        assert {member.get(path).status_code for path in paths} == {404}


def test_a_team_is_made_filled_and_shared_with_in_the_console(firm):
    auth = "retries: 0, auth: {type: bearer}"
    firm.write("connectors/shop.yaml", CONNECTOR.replace("URL", firm.api.url).replace("retries: 0", auth))
    with served(firm.project) as site:
        lead, other = site.person("editor"), site.api("viewer")
        assert "up to 48 letters" in words(lead.submit("/teams", {"name": "a b"}))
        lead.submit("/teams", {"name": "Field"})
        assert "viewer is a member" in words(lead.submit("/teams/field/members", {"user": "viewer"}))
        post = lead.submit("/teams/field/post", {"thread": HOSTILE, "text": f"**Hi** {HOSTILE} ![a](http://x.test/a)"})
        assert "<strong>Hi</strong>" in post.text
        assert not any(each in post.text for each in ("<script>alert", 'src="http://x.test'))
        assert "1 post" in lead.read("/teams/field")
        assert "Hi <script>" in lead.read("/teams/field?q=hi")
        sent = lead.submit("/teams/field/files", {"folder": "a/b"}, files={"file": ("n.md", b"Otters")})
        assert "Added a/b/n.md" in words(sent)
        assert "Otters" in lead.read("/teams/field/files?q=otter&folder=a")

        agent = firm.agent("editor").id
        set_credential(*firm.acting("editor"), agent, "shop", "s3cret-of-the-owner")
        assert "field Unshare" in words(lead.submit(f"/agents/{agent}/share", {"team": "field", "level": "posts"}))
        assert "clerk Team posts" in lead.read("/teams/field/members")
        assert "Shared @clerk: team posts." in lead.read("/teams/field/activity")
        run = firm.call("viewer").execution_id
        assert firm.asked("/orders")[0].headers["Authorization"] == "Bearer s3cret-of-the-owner"
        seen = [other.get(path) for path in ("/agents/clerk", "/agents/clerk/shares", f"/executions/{run}")]
        assert {(each.status_code, "s3cret" in each.text) for each in seen} == {(200, False)}
        assert site.api("editor").delete("/agents/clerk/shares/field").json() == []
        assert other.get("/agents/clerk").status_code == 404


def test_a_removed_users_connector_keeps_its_credential(firm):
    text = CONNECTOR.replace("URL", firm.api.url).replace("retries: 0", "auth: {type: bearer}")
    text = text.replace("id: shop", "id: theirs").replace("find_orders", "their_orders")
    editing.save_connector(*firm.acting("bob"), text)
    credentials.set_credential(*firm.acting("bob"), "theirs", "kept-secret")
    users.remove_user(*firm.acting("root"), "bob")
    calling.call_connector(*firm.acting("root"), "theirs", "orders", {})
    assert firm.asked("/orders")[0].headers["Authorization"] == "Bearer kept-secret"
    with pytest.raises(ForbiddenError):
        editing.save_connector(*firm.acting("bob"), text)


def test_the_commands(cli, tmp_path):
    (tmp_path / "plan.txt").write_text("Otters by the weir")
    (tmp_path / "clerk.yaml").write_text("handle: clerk\ntool_packs: [monitoring]")
    cli("user", "add", "ann"), cli("team", "create", "red"), cli("agent", "import", "clerk.yaml")
    assert cli("team", "add", "red", "ann", "--lead", "--json").json["members"] == [{"name": "ann", "is_lead": True}]
    cli("team", "upload", "red", "plan.txt", "--folder", "notes"), cli("team", "post", "red", "News", "Herons too")
    assert cli("team", "share", "red", "clerk", "--level", "files", "--json").json[0]["level"] == "files"
    for command, shown in {
        "list": "ann",
        "show red": "@clerk",
        "files red otter": "notes/plan.txt",
        "threads red": "News",
        "read red news": "Herons too",
        "search red heron": "Herons too",
        "activity red": "Added ann as a lead.",
        "unshare red clerk": "no team",
        "remove red ann": "no longer",
        "delete red": "Deleted red",
    }.items():
        assert shown in cli("team", *command.split()).out
    assert "has no team 'red'" in cli("team", "show", "red").err
