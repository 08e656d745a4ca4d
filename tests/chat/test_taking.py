from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from weirkeep.agents.playbooks.inputs import Input
from weirkeep.app.chat.taking import take_inputs

NOW = datetime(2026, 6, 10, 15, 30, tzinfo=ZoneInfo("America/Chicago"))
ORG, CITY = Input(name="entity_name", type="any"), Input(name="city")
BUYER, QUESTION = Input(name="buyer", required=False), Input(name="question")
FLOOR, LIMIT = Input(name="min_total", type="number"), Input(name="limit", type="integer", default=10)
START, END = Input(name="start_date", type="date"), Input(name="end_date", type="date")
STATE = Input(name="state", enum=("OR", "IN", "New York"))
CASES = [
    ([ORG], "Investigate the Omidyar Foundation", {"entity_name": "Omidyar Foundation"}),
    ([ORG], "could you please look into acme inc for me?", {"entity_name": "acme inc"}),
    ([ORG], "look up Go Fund Inc.", {"entity_name": "Go Fund Inc."}),
    ([ORG], "what about O'Hare Foods?", {"entity_name": "O'Hare Foods"}),
    ([ORG], "go", {}),
    ([ORG, CITY], "entity name=Acme Trust, city: San Jose", {"entity_name": "Acme Trust", "city": "San Jose"}),
    ([ORG, CITY], "city \u201cOslo\u201d and 'Bob's city=x'", {"entity_name": "Bob's city=x", "city": "Oslo"}),
    ([ORG, CITY], "Investigate Acme", {}),
    ([ORG, LIMIT], "Investigate Studio 54", {"entity_name": "Studio 54"}),
    ([ORG, LIMIT], "limit=3 Acme", {"entity_name": "Acme", "limit": 3}),
    ([ORG, START], "Investigate Theresa May since March", {"entity_name": "Theresa May", "start_date": "2026-03-01"}),
    ([BUYER], "count the orders", {}),
    ([BUYER], "count the orders from quayside", {"buyer": "quayside"}),
    ([BUYER], "buyer=", {"buyer": None}),
    ([FLOOR, LIMIT], "top five orders over $1.5k", {"min_total": 1500, "limit": 5}),
    ([FLOOR], "1,200.50", {"min_total": 1200.5}),
    ([FLOOR], "min_total=lots", {"min_total": "lots"}),
    ([END, START], "orders last month", {"start_date": "2026-05-01", "end_date": "2026-05-31"}),
    ([START, END], "from 3 March to 2026-04-02", {"start_date": "2026-03-03", "end_date": "2026-04-02"}),
    ([START, END], "until yesterday", {"end_date": "2026-06-09"}),
    ([START, FLOOR], "start_date=last week 2000", {"start_date": "2026-06-01", "min_total": 2000}),
    ([Input(name="at", type="datetime")], "tomorrow", {"at": "2026-06-11T00:00:00-05:00"}),
    ([Input(name="year", type="integer"), ORG], "Acme in 2024", {"year": 2024, "entity_name": "Acme"}),
    ([STATE], "gifts in new york or so", {"state": "New York"}),
    ([STATE], "gifts in OR", {"state": "OR"}),
    ([Input(name="include_refunds", type="boolean")], "without refunds", {"include_refunds": False}),
    ([Input(name="names", type="string[]")], "check Acme, Bo and Co, and Zed", {"names": ["Acme", "Bo and Co", "Zed"]}),
    ([QUESTION, LIMIT], "What was revenue in 'Oslo'? limit=2", {"question": "What was revenue in 'Oslo'?", "limit": 2}),
]


@pytest.mark.parametrize(("inputs", "message", "values"), CASES, ids=[case[1] for case in CASES])
def test_inputs_are_taken_by_rules(inputs, message, values):
    assert take_inputs(message, inputs, NOW, {"order", "count"}).values == values


@pytest.mark.parametrize(
    ("wanted", "message", "value"),
    [(ORG, "The Search Company", "The Search Company"), (START, "last monday", "2026-06-08"), (STATE, "or", "OR")],
)
def test_an_answer_is_taken_whole(wanted, message, value):
    assert take_inputs(message, [wanted, CITY], NOW, asked=[wanted.name]).values == {wanted.name: value}
