from zoneinfo import ZoneInfo

import pytest

from tests.support.agents import profile
from tests.support.chatting import BY_BUYER, GATE, TAKES
from tests.support.model_server import ModelServer, fails, says
from tests.support.playbooks import FETCH, SAVE
from weirkeep.app import users
from weirkeep.app.chat import conversations
from weirkeep.app.chat.addressing import agents_on_offer
from weirkeep.core import limits
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.paging import Window

ECHO = "{name: say, action: call_connector, connector: shop, endpoint: echo, text: '{text}'}"


def test_it_asks_for_what_is_missing_and_follow_ups_keep_the_rest(desk):
    desk.agent("ann", profile(BY_BUYER, head=TAKES))
    asking = desk.say("ann", "@clerk floor=lots")
    assert (asking.missing, asking.execution_id, desk.api.requests) == (["buyer", "floor"], None, [])
    assert "Who ordered" in asking.reply
    assert desk.say("ann", "floor=50").missing == ["buyer"]
    answer = desk.say("ann", "The Search Company")
    assert desk.last_query == {"buyer": "The Search Company", "min_total": "50"}
    assert "| 3 | O'Hare Foods | 300 |" in answer.reply
    assert "fetch: 3 records from shop." in answer.reply
    assert [each.name for each in answer.downloads] == ["fetch.csv"]
    desk.say("ann", "now only over $1.2k")
    assert desk.last_query == {"buyer": "The Search Company", "min_total": "1200"}
    desk.say("ann", "What about Acme?")
    assert desk.last_query == {"buyer": "Acme", "min_total": "1200"}
    desk.say("ann", "@clerk look up Zenith")
    assert desk.last_query == {"buyer": "Zenith", "min_total": "0"}


def test_small_talk_runs_nothing_again(desk):
    desk.agent("ann")
    desk.say("ann", "Hi @Clerk, go")
    assert [desk.say("ann", text).execution_id for text in ("thanks!", "yes", "hmm, odd", "help")] == [None] * 4
    assert desk.say("ann", "again").status == "succeeded"


def test_a_question_that_names_nobodys_work_is_a_task_for_an_agent_that_takes_any(desk):
    desk.agent("ann")
    asked = [desk.say("ann", f"@{each} Any problems today?") for each in ("clerk", "on-call")]
    assert [each.status for each in asked] == [None, "succeeded"]


def test_triggers_are_opt_in_and_their_slots_fill_inputs(desk):
    desk.agent("ann", profile(BY_BUYER, head=TAKES))
    assert "@clerk" in desk.say("ann", "What did Acme Ltd order?").reply
    assert not desk.api.requests
    desk.edit("ann", profile(BY_BUYER, head=TAKES, triggers=["what did [who] order", "orders of [buyer]"]))
    desk.say("ann", "What did Acme Ltd order over 20?")
    assert desk.last_query == {"buyer": "Acme Ltd", "min_total": "20"}
    desk.say("ann", "orders of Zenith Foods over 7")
    assert desk.last_query == {"buyer": "Zenith Foods", "min_total": "7"}


def test_a_shared_trigger_does_not_catch_what_was_meant_for_another_agent(desk):
    desk.agent("ann", profile(ECHO))
    desk.user("bob")
    desk.team("sales", "ann", "bob")
    desk.agent("bob", profile(ECHO, handle="ear", triggers=["about"], team_config={"shared_with_teams": ["sales"]}))
    desk.say("ann", "@clerk Acme")
    assert desk.say("ann", "what about Zenith").agent == "clerk"
    assert {each.mention: each.groups for each in agents_on_offer(desk.project, desk.user("ann"), "e")}["ear"] == [
        "team:sales"
    ]


def test_skills_are_picked_by_likeness_and_then_by_priority(desk):
    for name, about in (("count", "Counts orders"), ("refunds", "Lists refunded orders"), ("late", "Late parcels")):
        desk.define(f"name: {name}\ndescription: {about}\nsteps: [{FETCH}]", name)
    skills = "[{skill_id: count, priority: 1}, refunds, {skill_id: late, priority: 5}]"
    desk.agent("ann", f"handle: clerk\ndata_sources: [shop]\nskills: {skills}")
    picked = {"go": "late", "which orders got a refund?": "refunds", "the orders": "count", "skill=refunds": "refunds"}
    for text, skill in picked.items():
        assert f"Ran {skill}:" in desk.say("ann", f"@clerk {text}").reply, text


def test_the_answer_follows_the_decision(desk):
    desk.agent("ann", profile(FETCH, GATE, SAVE))
    waiting = desk.say("ann", "@clerk")
    assert (waiting.status, [(each.prompt, each.total) for each in waiting.gates]) == ("waiting", [("Keep 3?", 3)])
    assert (desk.say("ann", "approve").execution_id, len(desk.gates)) == (None, 1)
    desk.approve(desk.user("ann"))
    conversation = conversations.current_conversation(desk.project, desk.user("ann"))
    desk.turns["ann"] = conversations.turns_of(desk.project, conversation, Window(2)).items[1]
    assert "review: approved by ann." in desk.latest("ann").reply
    assert "Saved 3 rows" in desk.latest("ann").reply


def test_a_model_fills_inputs_but_overrules_no_name_and_may_be_away(desk):
    desk.agent("ann", profile(BY_BUYER, head=TAKES))
    with ModelServer(says({"inputs": {"buyer": "Acme", "floor": 1, "other": 2}}), fails(400)) as model:
        desk.with_model(model)
        desk.say("ann", "@clerk that firm with the anvils, floor=30")
        assert desk.last_query == {"buyer": "Acme", "min_total": "30"}
        desk.say("ann", "@clerk look into Zenith")
        assert (desk.last_query["buyer"], len(model.requests)) == ("Zenith", 2)


def test_a_playbook_is_given_the_earlier_questions(desk):
    step = ECHO.replace("{text}", "{question} after {conversation}")
    desk.agent("ann", profile(step, head="inputs: {question: {}, conversation: {type: 'string[]', required: false}}"))
    for text in ("@clerk question='revenue by city'", "question='and last month?'", "question=third"):
        desk.say("ann", text)
    assert desk.last_query["text"].startswith("third after ")
    assert desk.last_query["text"].index("revenue by city") < desk.last_query["text"].index("and last month?")


def test_conversations_are_their_users_alone(desk):
    desk.agent("ann")
    given = desk.say("ann", "@clerk go").conversation_id
    for other in (desk.user("bob"), desk.user("root", "administrator"), COMMAND_LINE):
        with pytest.raises(NotFoundError):
            conversations.open_conversation(desk.project, other, given)
    with pytest.raises(NotFoundError) as refused:
        desk.say("bob", "@clerc go")
    assert "clerk" not in str(refused.value)
    users.remove_user(desk.project, COMMAND_LINE, "ann")
    assert conversations.list_conversations(desk.project, desk.user("ann"), Window(5)).total == 0


def test_a_bad_message_is_refused(desk):
    for message in (" ", "x" * (limits.MESSAGE_CHARACTERS + 1), "a\0", "\ud800"):
        with pytest.raises(InvalidInputError):
            desk.say("ann", message)


def test_a_question_about_its_schedule_runs_nothing(desk):
    desk.agent("ann", profile(head="schedule: {cron: '0 9 * * *', timezone: UTC}"))
    desk.agent("ann", profile(handle="idle"))
    for question in (
        "When do you run next?",
        "what's your schedule",
        "When is your next run?",
        "How often do you run?",
    ):
        assert "runs next tomorrow at 18:00" in desk.say("ann", f"@clerk {question}", ZoneInfo("Asia/Tokyo")).reply
    assert "no schedule" in desk.say("ann", "@idle are you scheduled?").reply
    assert desk.api.requests == []


def test_a_run_at_its_gate_is_named_to_those_who_will_see_its_entry(desk):
    desk.user("ann"), desk.user("bob"), desk.team("red", "ann", "bob")
    desk.agent("ann", profile(FETCH, GATE, team_config={"shared_with_teams": ["red"]}))
    desk.say("ann", "@clerk")
    asked = [("ann", "today"), ("ann", "yesterday"), ("bob", "today")]
    replies = [desk.say(who, f"@clerk What did you do {day}?").reply for who, day in asked]
    assert ["(waiting, begun today at 09:30)" in each for each in replies] == [True, False, False]
