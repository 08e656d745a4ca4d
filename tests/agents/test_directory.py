import pytest

from tests.support.agents import profile
from tests.support.playbooks import FETCH, SAVE
from weirkeep.app import inbox
from weirkeep.app.agents.directory import find_agent, find_to_edit, usable_agents
from weirkeep.app.agents.saving import end_lapsed, save_agent
from weirkeep.app.playbooks.steering import open_execution
from weirkeep.core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError

SHARED = {"team_config": {"shared_with_teams": ["sales"]}}
GATED = (FETCH, "{name: ask, step_type: approval}", SAVE)


@pytest.fixture
def sales(office):
    for name, role in (
        ("ann", "editor"),
        ("bo", "editor"),
        ("vi", "viewer"),
        ("out", "editor"),
        ("root", "administrator"),
    ):
        office.user(name, role)
    office.team("sales", "ann", "bo", "vi")
    return office


def mentions(office, name):
    return [each.mention for each in usable_agents(office.project, office.user(name)) if each.agent.kept != "built_in"]


def test_a_shared_agent_runs_as_its_owner_for_a_viewer_and_only_those_two_read_it(sales):
    sales.agent("ann", profile(FETCH, SAVE, **SHARED))
    done = sales.call("vi")
    assert (done.status, done.owner, done.started_by, done.team) == ("succeeded", "user:ann", "vi", "sales")
    assert sales.kept(actor=sales.user("ann")) == [1, 2, 3]
    for name in ("ann", "vi"):
        assert open_execution(sales.project, sales.user(name), done.execution_id)
    with pytest.raises(NotFoundError):
        open_execution(sales.project, sales.user("bo"), done.execution_id)


def test_a_hidden_agent_is_neither_found_nor_suggested(sales):
    sales.agent("ann")
    for name in ("bo", "root"):
        for mention in ("clerk", "clerc", "ann:clerk"):
            with pytest.raises(NotFoundError) as refused:
                sales.call(name, mention)
            assert "clerk" not in refused.value.fix
    with pytest.raises(NotFoundError, match="Did you mean '@clerk'"):
        sales.call("ann", "clerc")
    assert find_to_edit(sales.project, sales.user("root"), "clerk").may_edit


def test_two_with_one_handle_are_told_apart(sales):
    sales.team("ops", "bo", "vi")
    sales.agent("ann", profile(**SHARED))
    sales.agent("bo", profile(team_config={"shared_with_teams": ["ops"]}))
    assert (mentions(sales, "vi"), mentions(sales, "bo")) == (["ann:clerk", "bo:clerk"], ["clerk", "ann:clerk"])
    with pytest.raises(ConflictError, match="@ann:clerk"):
        sales.call("vi")
    assert find_agent(sales.project, sales.user("vi"), "@ops:clerk").agent.owner == "user:bo"
    with pytest.raises(ConflictError, match="already"):
        sales.agent("ann")


def test_only_the_owner_shares_and_only_with_their_own_teams(sales):
    with pytest.raises(InvalidInputError, match="has no team 'sales'"):
        sales.agent("out", profile(**SHARED))
    sales.agent("ann")
    with pytest.raises(InvalidInputError, match="Only its owner"):
        sales.edit("root", profile(**SHARED))
    sales.edit("ann", profile(**SHARED))
    with pytest.raises(ForbiddenError, match="belongs to ann"):
        sales.edit("bo", profile())


def test_nobody_is_overwritten_in_silence(sales):
    sales.agent("ann")
    save_agent(sales.project, sales.user("root"), "clerk", profile(name="One"), based_on=1)
    with pytest.raises(ConflictError, match="revision 2"):
        save_agent(sales.project, sales.user("ann"), "clerk", profile(name="Two"), based_on=1)


@pytest.mark.parametrize(("invoker", "decider"), [("bo", "bo"), ("vi", "ann")])
def test_a_gate_goes_to_the_invoker_or_else_the_owner(sales, invoker, decider):
    sales.agent("ann", profile(*GATED, **SHARED))
    sales.call(invoker)
    assert [n for n in ("ann", "bo", "vi", "out") if inbox.list_proposals(sales.project, sales.user(n))] == [decider]
    sales.approve(sales.user(decider))
    assert sales.kept(actor=sales.user("ann")) == [1, 2, 3]


@pytest.mark.parametrize("change", ["unshared", "archived", "invoker leaves", "owner leaves"])
def test_a_paused_execution_ends_when_its_invoker_loses_the_agent(sales, change):
    sales.agent("ann", profile(*GATED, **SHARED))
    paused = sales.call("bo")
    if change.endswith("leaves"):
        sales.team("sales", "ann" if change == "invoker leaves" else "bo")
        end_lapsed(sales.project)
    else:
        sales.edit("ann", profile(*GATED) if change == "unshared" else profile(*GATED, **SHARED, is_active=False))
    assert (sales.again(paused).status, sales.gates, mentions(sales, "bo")) == ("cancelled", [], [])
    assert "@clerk" in sales.again(paused).message


def test_a_file_is_the_projects_and_its_gates_are_not_for_editors(sales):
    sales.write("agents/clerk.yaml", profile(*GATED, **SHARED))
    assert [mentions(sales, name) for name in ("root", "vi", "out")] == [["clerk"], ["clerk"], []]
    sales.call("vi")
    assert [n for n in ("root", "bo", "out") if inbox.list_proposals(sales.project, sales.user(n))] == ["root"]
