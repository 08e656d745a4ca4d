"""Every kind of actor tries every kind of owned thing, by every way in."""

import re
from dataclasses import dataclass

import pytest
from starlette.testclient import TestClient
from websockets.exceptions import InvalidStatus

from tests.support.agents import Office, profile
from tests.support.api_server import ApiServer
from tests.support.owned import ROLES, USERS, WATERMARK, plant, token_of
from tests.support.playbooks import furnish
from tests.support.served import served
from weirkeep.app import sessions, users
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.mcp.serving import http_app

OUTSIDE = ("anonymous", "revoked")
NOBODY, OWNER = set(), {"owner", "administrator"}
TEAM = OWNER | {"member"}
AGENT = ("/api/v1/agents/{agent}", "/api/v1/agents/{agent}/yaml", "/agents/{agent}", "/agents/{agent}/export")
RUN = ("/api/v1/executions/{RUN}", "/api/v1/executions/{RUN}/steps/say", "/executions/{RUN}/steps/say")
JOURNAL = ("/api/v1/agents/{shared}/journal", "/journal?agent={shared}")


def files(name):
    return [f"{base}/documents/{{{name}}}/download" for base in ("/api/v1", "")]


def run(name):
    return [path.replace("RUN", name) for path in RUN]


# Each thing's marker, who may have it, and addresses that must give it to them.
THINGS = {
    "agent": (OWNER, *AGENT, "/agents/{agent}/edit"),
    "version": (OWNER, "/api/v1/agents/{agent}/yaml?revision=1"),
    "credential": (NOBODY,),
    "shared": (TEAM, "/api/v1/agents/{shared}", "/agents/{shared}"),
    "profile": (OWNER, "/api/v1/agents/{shared}/yaml", "/agents/{shared}/export"),
    "skill": (OWNER,),
    "connector": (NOBODY,),
    "step": (OWNER, *run("run_of_owner")),
    "borrowed": (TEAM, *run("run_of_member")),
    "download": (OWNER, *files("download")),
    "gate": (OWNER, "/api/v1/proposals/{gate}", "/inbox/{gate}"),
    "journal": (OWNER, *JOURNAL),
    "entry": (TEAM, *JOURNAL),
    "conversation": ({"owner"}, "/api/v1/chat/conversations/conv_1", "/chat/conv_1", "/chat/conv_1/turns/1"),
    "document": (OWNER, *files("document"), "/documents/{document}"),
    "table": (OWNER, "/workspace?owner=user:owner&sql=SELECT * FROM kept"),
    "watermark": (OWNER, "/api/v1/watermarks"),
    "notification": ({"owner"}, "/api/v1/notifications", "/notifications"),
    "entity": (OWNER, "/api/v1/graph/entities/{entity}", "/graph/entities/{entity}"),
    "folder": (TEAM, *files("team_file"), "/api/v1/teams/crew/files?q=needle"),
    "thread": (TEAM, "/api/v1/teams/crew/posts", "/teams/crew/threads/{thread}"),
    "activity": (TEAM, "/api/v1/teams/crew/activity", "/teams/crew/activity"),
}
LISTS = [
    *(f"/api/v1/{each}" for each in ("agents?all=true", "skills", "skills/mine/yaml", "connectors/locked/yaml")),
    *(f"/api/v1/{each}" for each in ("executions", "inbox", "audit?limit=500", "findings", "signals", "alerts")),
    *(f"/api/v1/{each}" for each in ("chat/agents", "chat/conversations", "documents?q=needle", "teams", "playbooks")),
    *(f"/api/v1/graph/{each}" for each in ("entities?q=needle", "entities?namespace=user:owner", "discoveries")),
    *("/", "/agents", "/chat", "/executions", "/inbox", "/documents", "/audit", "/metrics", "/connectors/locked"),
]
CHANGES = [
    ("POST", "/agents/{agent}/archive", None),
    ("POST", "/agents/{agent}/duplicate", {}),
    ("POST", "/agents/{agent}/revisions/1/restore", None),
    ("PUT", "/agents/{shared}", {"yaml": "handle: common", "based_on": 2}),
    ("PUT", "/agents/{agent}/credentials/locked", {"secret": "another-secret"}),
    ("POST", "/agent-assembly?of={agent}", {"request": "call it Mine"}),
    ("POST", "/agent-assembly?of={shared}", {"request": "call it Mine"}),
    ("POST", "/agent-assembly/accept?of={shared}", {"yaml": "handle: common", "based_on": 2}),
    ("DELETE", "/agents/{shared}/shares/crew", None),
    ("DELETE", "/skills/mine", None),
    ("DELETE", "/connectors/locked", None),
    ("DELETE", "/connectors/locked/credential", None),
    ("POST", "/chat", {"message": "@owner:clerk go"}),
    ("POST", "/executions/{gate_run}/cancel", None),
    ("POST", "/proposals/{gate}/reject", {}),
    ("DELETE", "/chat/conversations/conv_1", None),
    ("DELETE", "/documents/{document}", None),
    ("DELETE", "/workspace/tables/kept?owner=user:owner", None),
    ("DELETE", "/teams/crew/members/owner", None),
    ("DELETE", "/teams/crew", None),
]
TOOLS = {
    "document": "search_documents, query: needle",
    "table": "query_workspace, sql: SELECT * FROM kept",
    "entity": "search_knowledge_graph, entity_name: needle",
}
TEAM_TOOLS = {"folder": "search_team_files, query: needle", "thread": "search_team_posts, query: needle"}


@dataclass
class World:
    office: Office
    site: object
    ids: dict
    headers: dict
    people: dict

    def get(self, name, path):
        path = path.format(**self.ids)
        is_page = name in self.people and not path.startswith(("/api", "/metrics"))
        reply = (
            self.people[name].get(path) if is_page else self.people["anonymous"].get(path, headers=self.headers[name])
        )
        assert reply.status_code < 500, path
        return reply.text

    def admit(self, name):
        project = self.office.project
        self.office.user(name, ROLES.get(name, "editor"))
        self.headers[name] = {"Authorization": f"Bearer {token_of(project, name)[0]}"}
        self.people[name] = person = self.site.client()
        person.submit("/sign-in/link", {"link": sessions.create_link(project, COMMAND_LINE, name)}, "/sign-in/link")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with ApiServer() as source:
        office = Office(**vars(furnish(tmp_path_factory.mktemp("owned"), source)))
        with office.project, served(office.project) as site:
            found = World(office, site, {}, {"anonymous": {}}, {"anonymous": site.client()})
            for name in USERS:
                found.admit(name)
            found.ids = plant(office, site.client("/api/v1", headers=found.headers["owner"]))
            secret, token = token_of(office.project, "owner")
            users.revoke_token(office.project, COMMAND_LINE, token.id)
            found.headers["revoked"] = {"Authorization": f"Bearer {secret}"}
            yield found


def markers(text):
    return set(re.findall(f"zz({'|'.join(THINGS)})", text.replace(WATERMARK, "zzwatermark").lower()))


def due_to(name):
    return {thing for thing, (readers, *_) in THINGS.items() if name in readers}


def read_everything(world, name):
    paths = {path for _, *paths in THINGS.values() for path in paths} | {*LISTS}
    return {path: markers(world.get(name, path)) for path in sorted(paths)}


@pytest.mark.parametrize("name", [*USERS, *OUTSIDE])
def test_routes_and_pages_give_each_thing_to_its_readers_alone(world, name):
    found, due = read_everything(world, name), due_to(name)
    assert {path: extra for path, seen in found.items() if (extra := seen - due)} == {}
    assert [(thing, path) for thing in due for path in THINGS[thing][1:] if thing not in found[path]] == []
    assert ("skill" in found["/api/v1/skills/mine/yaml"]) == (name == "owner")


@pytest.mark.parametrize("name", [name for name in (*USERS, *OUTSIDE) if name not in OWNER])
def test_nobody_else_changes_anything(world, name):
    for method, path, body in CHANGES:
        address = "/api/v1" + path.format(**world.ids)
        reply = world.people["anonymous"].request(method, address, json=body, headers=world.headers[name])
        assert reply.status_code in ((401,) if name in OUTSIDE else (403, 404)), (path, reply.text)
        assert not markers(reply.text)


@pytest.mark.parametrize("name", [name for name in USERS if name != "viewer"])
def test_the_assembly_agent_knows_only_its_users_own_things(world, name):
    """Here an administrator is a user like any other."""
    person, found = world.people[name], set()
    for of, request in (("", "zzskill zzagent zzshared"), (world.ids["agent"], "call it Mine")):
        asked = {"json": {"request": request}, "params": {"of": of}, "headers": world.headers[name]}
        answer = person.post("/api/v1/agent-assembly", **asked)
        page = person.submit("/agent-assembly", {"request": request, "of": of})
        assert [reply.is_success for reply in (answer, page)] == [name == "owner" or not of] * 2
        found |= markers((answer.text + page.text).replace(request, ""))
    assert found == ({"skill", "agent"} if name == "owner" else set())


@pytest.mark.parametrize("name", [*USERS, *OUTSIDE])
def test_events_tell_nothing_of_what_is_hidden(world, name):
    if name in OUTSIDE:
        with pytest.raises(InvalidStatus), world.site.socket("/api/v1/events", **world.headers[name]):
            pass
        return
    heard = ""
    with world.site.socket("/api/v1/events?after=0", **world.headers[name]) as socket:
        while world.ids["gate"] not in heard:
            heard += socket.recv(30)
    assert markers(heard) <= due_to(name)


def test_mcp_has_no_tool_for_owned_things(world):
    def ask(who, method, **params):
        headers = world.headers[who] | {"Accept": "application/json, text/event-stream"}
        return client.post(
            "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers=headers
        )

    with TestClient(http_app(world.office.project, "127.0.0.1"), "http://127.0.0.1:8421") as client:
        assert [ask(name, "tools/list").status_code for name in OUTSIDE] == [401, 401]
        for name in USERS:
            listed = ask(name, "tools/list")
            assert listed.json()["result"]["tools"] and not markers(listed.text)
            for tool in ("search_documents", "query_workspace", "search_team_posts", "query_journal"):
                answer = ask(name, "tools/call", name=tool, arguments={"query": "needle"}).json()
                assert "error" in answer or answer["result"]["isError"]


def by_tools(world, name):
    """What an agent of their own finds, with every pack and all that their teams can grant."""
    actor = world.office.user(name)
    keys = {"handle": "seeker", "tool_packs": ["documents", "workspace", "knowledge_graph"]}
    if teams := sorted(actor.teams):
        keys["team_config"] = {"shared_with_teams": teams, "team_file_access": True, "team_post_access": True}
    tools = TOOLS | (TEAM_TOOLS if teams else {})
    steps = [f"{{name: s{at}, action: {call}, on_failure: continue}}" for at, call in enumerate(tools.values())]
    agent = world.office.agent(name, profile(*steps, **keys))
    execution = world.office.call(name, agent.id).execution_id
    return markers("".join(world.get(name, f"/api/v1/executions/{execution}/steps/s{at}") for at in range(len(steps))))


@pytest.mark.parametrize("name", ["owner", "member", "former", "stranger", "editor"])
def test_tools_reach_only_what_their_agents_owner_has(world, name):
    assert by_tools(world, name) - {"activity"} == due_to(name) & {*TOOLS, *TEAM_TOOLS}


def test_a_namesake_of_a_removed_user_inherits_nothing(world):
    """Last, as it takes the world apart."""
    users.remove_user(world.office.project, COMMAND_LINE, "owner")
    world.admit("owner")
    assert {path: seen for path, seen in read_everything(world, "owner").items() if seen} == {}
    assert by_tools(world, "owner") == set()
