import pytest

from tests.support.agents import profile
from tests.support.playbooks import FETCH, SAVE, steps
from weirkeep.app import inbox, users
from weirkeep.app.agents import editing
from weirkeep.app.agents.directory import usable_agents
from weirkeep.app.chat.people import preferences_of, set_timezone
from weirkeep.app.knowledge.browsing import list_namespaces
from weirkeep.app.outputs.documents import open_file, owners_on_offer
from weirkeep.app.outputs.monitoring import monitor_workspace
from weirkeep.app.outputs.searching import find_files
from weirkeep.app.playbooks.steering import open_execution
from weirkeep.app.teams import folders, members, sharing, threads
from weirkeep.core.errors import ConflictError, ForbiddenError, NotFoundError, WeirkeepError
from weirkeep.core.paging import Window

ALL, RED = Window(100), {"shared_with_teams": ["red"]}
GATE = "{name: ask, step_type: approval, prompt: 'Keep them?'}"
ENDS = {
    "the invoker leaves": lambda firm: members.remove_member(*firm.acting("bob"), "red", "bob"),
    "the owner leaves": lambda firm: members.remove_member(*firm.acting("ann"), "red", "ann"),
    "it is unshared": lambda firm: sharing.unshare_agent(*firm.acting("ann"), "clerk", "red"),
    "the team is deleted": lambda firm: members.delete_team(*firm.acting("ann"), "red"),
    "the invoker is removed": lambda firm: users.remove_user(*firm.acting("root"), "bob"),
    "the owner is removed": lambda firm: users.remove_user(*firm.acting("root"), "ann"),
}


def clerks(firm, name):
    return [each.mention for each in usable_agents(*firm.acting(name)) if each.agent.handle == "clerk"]


@pytest.mark.parametrize("end", ENDS)
def test_it_takes_effect_at_once(firm, end):
    firm.agent("ann", profile(FETCH, GATE, SAVE, team_config=RED))
    paused, (gate,) = firm.call("bob"), firm.gates
    ENDS[end](firm)
    assert (firm.gates, clerks(firm, "bob")) == ([], [])
    assert open_execution(*firm.acting("root"), paused.execution_id).status == "cancelled"
    with pytest.raises(WeirkeepError):
        inbox.approve(*firm.acting("bob"), gate.id)
    assert firm.kept(actor=firm.user("ann")) == []


def test_a_removed_users_own_gate_is_withdrawn(firm):
    paused = firm.run(steps(FETCH, GATE, SAVE), actor=firm.user("bob"))
    users.remove_user(*firm.acting("root"), "bob")
    assert (paused.status, firm.again(paused).status, firm.gates) == ("waiting", "cancelled", [])


def test_a_share_does_not_come_back_with_its_owner_or_its_teams_name(firm):
    firm.agent("ann", profile(team_config={"shared_with_teams": ["red", "blue"]}))
    file = folders.team_files(*firm.acting("cy"), "blue", ALL).items[0]
    members.remove_member(*firm.acting("ann"), "red", "ann")
    members.add_member(*firm.acting("root"), "red", "ann")
    members.delete_team(*firm.acting("ann"), "blue")
    members.create_team(*firm.acting("bob"), "blue")
    members.add_member(*firm.acting("bob"), "blue", "ann")
    editing.restore_revision(*firm.acting("ann"), "clerk", 1)
    assert clerks(firm, "bob") == []
    assert folders.team_files(*firm.acting("bob"), "blue", ALL).total == 0
    assert threads.list_threads(*firm.acting("bob"), "blue", ALL).total == 0
    assert open_file(*firm.acting("root"), file.id).text == "The blue budget"
    firm.write("agents/payer.yaml", profile(handle="payer", team_config={"shared_with_teams": ["green"]}))
    with pytest.raises(ConflictError):
        members.create_team(*firm.acting("bob"), "green")


def test_a_namesake_inherits_nothing(firm):
    write = "{name: out, action: route_output, data: '{orders}', destinations: [{type: document}]}"
    learn = "{name: learn, action: route_output, data: [{name: River Fund}], destinations: [{type: knowledge_graph}]}"
    text = profile(FETCH, SAVE, write, learn)
    firm.agent("bob", text)
    report = firm.call("bob")
    set_timezone(*firm.acting("bob"), "Asia/Tokyo")

    def has():
        bob = firm.acting("bob")
        graph = sum(each.entities for each in list_namespaces(*bob) if each.name == "user:bob")
        documents = find_files(*bob, ALL, owner="user:bob").total
        return clerks(firm, "bob"), firm.kept(actor=bob[1]), documents, graph

    assert (report.message, has()) == (None, (["clerk"], [1, 2, 3], 1, 1))
    users.remove_user(*firm.acting("root"), "bob")
    assert (has(), firm.user("bob").teams) == (([], [], 0, 0), set())
    assert preferences_of(*firm.acting("bob")).timezone is None
    with pytest.raises(NotFoundError):
        open_execution(*firm.acting("bob"), report.execution_id)
    firm.agent("bob", text)
    firm.call("bob")
    assert has() == (["clerk"], [1, 2, 3], 1, 1)
    (former,) = (each for each in owners_on_offer(*firm.acting("root")) if each.startswith("user:bob#"))
    assert (
        "Larkspur"
        in open_file(*firm.acting("root"), find_files(*firm.acting("root"), ALL, owner=former).items[0].id).text
    )


def test_a_monitored_workspace_stays_its_removed_owners(firm):
    def fill_and_monitor(table):
        firm.user("bob")
        firm.agent("bob", profile(FETCH, SAVE.replace("kept", table)))
        firm.call("bob")
        return monitor_workspace(*firm.acting("root"), "user:bob").connection

    def tables(name):
        with firm.project.warehouse(connection := firm.project.connection(name)) as warehouse:
            return [each.table for each in warehouse.catalog() if each in connection.scope]

    old = fill_and_monitor("earlier")
    users.remove_user(*firm.acting("root"), "bob")
    new = fill_and_monitor("later")
    assert (tables(old), tables(new)) == (["earlier"], ["later"])


def test_only_the_owner_shares_and_only_with_their_teams(firm):
    own = firm.agent("bob", profile(team_config=RED)).id
    blue = profile(team_config={"shared_with_teams": ["blue"]})
    for actor, attempt in (
        ("ann", lambda *caller: sharing.share_agent(*caller, own, "red", "full")),
        ("root", lambda *caller: sharing.share_agent(*caller, own, "blue")),
        ("root", lambda *caller: sharing.unshare_agent(*caller, own, "red")),
        ("root", lambda *_: firm.edit("root", profile(team_config={**RED, "team_file_access": True}), own)),
        ("bob", lambda *caller: sharing.share_agent(*caller, own, "blue")),
        ("bob", lambda *_: firm.edit("bob", blue)),
        ("bob", lambda *caller: editing.import_agent(*caller, blue, replace=True)),
    ):
        with pytest.raises(WeirkeepError, match=r"Only its owner|has no team|belongs to bob"):
            attempt(*firm.acting(actor))
    firm.agent("root", profile(handle="other"))
    with pytest.raises(ForbiddenError, match="its owner's teams"):
        sharing.share_agent(*firm.acting("root"), "other", "red")


def test_namesakes_are_told_apart_by_owner_or_team(firm):
    firm.agent("bob", profile(team_config=RED))
    firm.agent("cy", profile(team_config={"shared_with_teams": ["blue"]}))
    assert clerks(firm, "ann") == ["bob:clerk", "cy:clerk"]
    with pytest.raises(ConflictError):
        firm.call("ann")
    assert [firm.call("ann", each).owner for each in ("blue:clerk", "bob:clerk")] == ["user:cy", "user:bob"]
