from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from weirkeep.app.journal.questions import read_follow_up, read_question

# A Wednesday.
NOW = datetime(2026, 6, 10, 15, 30, tzinfo=ZoneInfo("America/Chicago"))
QUESTIONS = {
    ("work", "", None): [
        "What have you done today?",
        "what did you do yesterday",
        "Hi! What've you been up to this week?",
        "What have you been working on?",
        "Can you tell me what you did this morning, please?",
        "WHAT HAVE YOU DONE SO FAR TODAY",
        "Show me your journal",
        "Summarize your activity for the last 7 days",
        "Give me a summary of what you\u2019ve done since Monday",
        "Did you run today?",
        "Have you done anything today?",
        "Show your recent runs",
        "Give me a recap of today's work",
        "Which tasks did you complete today?",
        "What did you work on last week?",
        "What were you doing last night?",
        "What has the agent done today?",
        "What happened today?",
    ],
    ("work", "", "failed"): ["Did anything fail this week?", "Any failures today?", "Have you had any errors lately?"],
    ("findings", "", None): ["What did you find last week?", "Did you find anything new?", "What are your findings?"],
    ("findings", "Koch Industries", None): [
        "What did you find about Koch Industries?",
        "Show me everything you've found about Koch Industries",
        "What have you learned about Koch Industries in the past month?",
        'Did you find out anything on "Koch Industries" yesterday?',
        "What do you have in your journal about Koch Industries?",
        "Any findings on Koch Industries?",
        "Have you already investigated Koch Industries?",
        "Have you looked into Koch Industries before?",
        "Last week, what did you discover regarding Koch Industries?",
    ],
    ("findings", "USA Today", None): ["What did you find about USA Today?"],
    ("findings", "Project 2025", None): ["What did you find about Project 2025?"],
    ("findings", "First Failed Bank", None): ["What did you find about the First Failed Bank?"],
    ("last", "", "succeeded"): [
        "When was your last successful run?",
        "When did you last run successfully?",
        "When's the last time you succeeded?",
        "last successful run?",
    ],
    ("last", "", None): ["When did you last run?", "How did your last run go?", "Did the last run succeed?"],
    ("last", "", "failed"): ["When did you last fail?", "Why did you fail?"],
    ("entities", "", None): ["How many entities have you added to the graph?"],
    ("runs", "", None): ["How many times have you run this month?", "How often did you run?"],
    ("runs", "", "failed"): ["How many of your runs failed?", "How many times did you fail?"],
    ("records", "", None): ["How many gifts did you count today?"],
}
TASKS = [
    "go",
    "Find out about Koch Industries",
    "What can you find about Koch Industries?",
    "What do we know about the Acme foundation?",
    "What did we sell today?",
    "What have customers done today?",
    "When was the last successful payment?",
    "When was the last order?",
    "How many entities are in the graph?",
    "How many jobs failed last week?",
    "Show me the journal entries posted to the ledger last month",
    "Have you got the revenue by city?",
    "What have you got on Acme?",
    "Did you know that Acme has moved? Investigate it",
    "What did you find about Acme? Search again.",
    "What did you find about Acme, and then email it to me",
    'Search for "What have you done today"',
    "Which tables do you need?",
    "What would you suggest?",
    "Why did revenue fall yesterday?",
    "What failed in the warehouse today?",
    "status of order 12",
]


def test_questions_about_past_work_are_read():
    read = {text: read_question(text, NOW) for texts in QUESTIONS.values() for text in texts}
    found = {text: each and (each.kind, each.topic, each.status) for text, each in read.items()}
    assert found == {text: meaning for meaning, texts in QUESTIONS.items() for text in texts}


def test_tasks_that_look_like_them_are_not():
    assert [text for text in TASKS if read_question(text, NOW)] == []


@pytest.mark.parametrize(
    ("words", "start", "end"),
    [
        ("today", "06-10 00:00", "06-11 00:00"),
        ("last week", "06-01 00:00", "06-08 00:00"),
        ("in the last 7 days", "06-03 15:30", None),
        ("over the past 2 hours", "06-10 13:30", None),
        ("since Monday", "06-08 00:00", None),
        ("last night", "06-09 18:00", "06-10 06:00"),
        ("on 3 March", "03-03 00:00", "03-04 00:00"),
    ],
)
def test_spans_are_by_the_askers_clock(words, start, end):
    span = read_question(f"What did you do {words}?", NOW).span
    shown = [each and f"{each.astimezone(NOW.tzinfo):%m-%d %H:%M}" for each in (span.start, span.end)]
    assert (span.words, shown) == (words, [start, end])


def test_a_follow_up_changes_the_span_or_the_topic():
    earlier = read_question("What did you find about Acme today?", NOW)
    later, other = (read_follow_up(text, earlier, NOW) for text in ("And yesterday?", "What about Zenith?"))
    assert [(each.topic, each.span.words) for each in (later, other)] == [("Acme", "yesterday"), ("Zenith", "today")]
    assert read_follow_up("Investigate Zenith", earlier, NOW) is None
