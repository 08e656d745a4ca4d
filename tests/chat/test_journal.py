from zoneinfo import ZoneInfo

import sqlalchemy as sa

from tests.support.agents import profile
from tests.support.chatting import GATE
from tests.support.model_server import ModelServer, fails, says
from tests.support.playbooks import FETCH, POLL, SAVE
from weirkeep.app.actions.context import StepContext
from weirkeep.app.agents.starting import open_agent
from weirkeep.app.chat.people import set_timezone
from weirkeep.app.journal.remarks import note_team
from weirkeep.app.playbooks import steering
from weirkeep.app.retention.pruning import prune
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.store.tables.chat import journal_entries

SHARED = {"shared_with_teams": ["sales"]}


def test_every_ending_writes_one_entry(desk):
    desk.agent("ann", profile(FETCH, GATE, SAVE))
    ann = desk.user("ann")
    desk.call("ann", dry_run=True)
    for end in (desk.approve, desk.reject):
        desk.call("ann")
        end()
    steering.cancel(desk.project, ann, desk.call("ann").execution_id)
    waiting = desk.call("ann")
    desk.project.clock.advance(days=30)
    desk.again(waiting)
    desk.api.on("/orders", "not JSON")
    failed = desk.call("ann")
    entries = desk.journal("ann")
    assert [each.status for each in entries] == ["failed", "expired", "cancelled", "rejected", "succeeded"]
    assert entries[0].lines == ["fetch: failed.", failed.message]
    assert entries[-1].lines[:2] == ["fetch: 3 records from shop.", "review: approved by cli."]
    desk.api.on("/orders", [])
    steering.carry_on(desk.project, steering.retry(desk.project, ann, failed.execution_id))
    desk.approve()
    assert [each.status for each in desk.journal("ann")][:2] == ["succeeded", "expired"]


def test_an_empty_poll_and_a_called_playbook_write_none_of_their_own(desk):
    desk.define(
        f"steps: [{FETCH}, {{name: note, action: write_journal_entry, text: 'Saw {{orders.count}}.'}}]", "inner"
    )
    desk.agent(
        "ann", profile(POLL, "{name: inner, action: run_playbook, playbook: inner}", head="run_context: monitor")
    )
    assert [desk.call("ann").status for _ in range(2)] == ["succeeded", "suppressed"]
    (entry,) = desk.journal("ann")
    assert entry.lines.count("Saw 3.") == 1


def test_detail_and_retention_follow_the_profile(desk):
    desk.agent("ann", profile(journal_config={"auto_journal": False}))
    desk.call("ann")
    for level in ("summary", "detailed", "verbose"):
        desk.edit("ann", profile(journal_config={"journal_detail_level": level, "journal_retention_days": 3}))
        desk.project.clock.advance(days=1)
        desk.call("ann")
    told = [" ".join(each.lines) for each in desk.journal("ann")]
    assert [("Asked shop" in each, "Larkspur" in each) for each in told] == [
        (True, True),
        (True, False),
        (False, False),
    ]
    desk.project.clock.advance(days=1, minutes=1)
    assert (len(desk.journal("ann")), prune(desk.project, COMMAND_LINE)) == (2, {"journal_entries": 1})
    with desk.project.store.read() as transaction:
        assert transaction.scalar(sa.select(sa.func.count()).select_from(journal_entries)) == 2


def test_questions_are_answered_by_the_askers_clock_and_run_nothing(desk):
    desk.agent("ann")
    desk.call("ann")
    desk.project.clock.advance(hours=3)
    desk.api.requests.clear()
    today = desk.say("ann", "@clerk What have you done today?", ZoneInfo("Europe/Oslo")).reply
    assert "today at 11:30" in today
    assert "fetch: 3 records" in today
    set_timezone(desk.project, desk.user("ann"), "Pacific/Auckland")
    assert "no run today" in desk.say("ann", "@clerk What have you done today?", ZoneInfo("Europe/Oslo")).reply
    assert "1 run yesterday" in desk.say("ann", "And yesterday?").reply
    assert "was yesterday at 21:30" in desk.say("ann", "When was your last successful run?").reply
    found = desk.say("ann", "What did you find about o'hare food?").reply
    assert ("O'Hare Foods | 300" in found, "Larkspur" in found) == (True, False)
    assert "no run about Hare Krishna" in desk.say("ann", "what about Hare Krishna?").reply
    assert "fetch gave 3 records" in desk.say("ann", "How many orders did you fetch?").reply
    assert not desk.api.requests


def test_it_counts_the_entities_that_it_added(desk):
    finding = "{name: who, action: extract_entities, input_key: orders, fields: [buyer]}"
    desk.agent("ann", profile(FETCH, finding, "{name: keep, action: route_output, destinations: [{type: graph}]}"))
    desk.orders[:] = [{"id": 1, "buyer": "Larkspur Foundation"}, {"id": 2, "buyer": "Quayside Trust Inc"}]
    desk.call("ann")
    assert "I added 2 entities" in desk.say("ann", "@clerk How many entities have you added to the graph?").reply


def test_members_see_their_own_and_the_scheduled_until_the_owner_opens_the_rest(desk):
    desk.user("ann"), desk.user("bob", "viewer"), desk.user("cy")
    desk.team("sales", "ann", "bob", "cy")
    reading = "{name: past, action: query_journal, period: today}"
    desk.agent("ann", profile(reading, team_config=SHARED))
    desk.call("ann", context="scheduled"), desk.call("ann"), desk.call("cy")
    assert desk.call("bob").outputs["past"]["count"] == 1
    assert [(each.asked_by, each.may_open) for each in desk.journal("bob")] == [("bob", True), (None, False)]
    assert "2 runs today" in desk.say("bob", "@clerk what did you do today").reply
    assert len(desk.journal("ann")) == 4
    desk.edit("ann", profile(reading, team_config=SHARED | {"full_journal_visibility": True}))
    assert len(desk.journal("bob")) == 4


def test_team_access_is_tagged_even_where_no_entry_would_be_written(desk):
    desk.agent("ann", profile(FETCH, GATE, journal_config={"auto_journal": False}))
    waiting, (acting, _) = desk.call("ann"), open_agent(desk.project, desk.user("ann"), "clerk")
    step = StepContext(desk.project, acting.actor, execution_id=waiting.execution_id, step="fetch", agent=acting)
    note_team(step, "sales", "In the team sales: read plan.md.")
    desk.reject()
    (entry,) = desk.journal("ann")
    assert (entry.teams, entry.lines[-1]) == (["sales"], "In the team sales: read plan.md.")


def test_a_models_summary_comes_beside_the_facts(desk):
    desk.agent("ann", profile(head="execution_mode: llm_augmented"))
    with ModelServer(says("I fetched *some* orders."), fails(400)) as model:
        desk.with_model(model)
        desk.call("ann"), desk.call("ann")
        assert "In the model's words" in desk.say("ann", "@clerk what have you done?").reply
    facts = ["fetch: 3 records from shop."]
    assert [(each.summary, each.lines) for each in desk.journal("ann")] == [
        (None, facts),
        ("I fetched *some* orders.", facts),
    ]
