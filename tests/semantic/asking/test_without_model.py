"""`ask` on rules alone, against SQL written by hand."""

import random
from contextlib import suppress
from zoneinfo import ZoneInfo

import pytest

from tests.support.questioning import WITHOUT_GRANT
from tests.support.restaurant import ENTRIES, open_restaurant
from weirkeep.app.connections import edit_connection
from weirkeep.app.response.correlation import correlate
from weirkeep.app.semantic.asking import ask
from weirkeep.app.semantic.drafting import draft
from weirkeep.app.semantic.layer import open_layer
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import ForbiddenError
from weirkeep.semantic.asking.follow_ups import standalone
from weirkeep.semantic.asking.mentions import mentions_in
from weirkeep.semantic.asking.reading import read
from weirkeep.semantic.asking.scope import UnclearError

SALES = "sum(subtotal - coalesce(refund_amount, 0) - platform_fee)"
ORDERS = "FROM orders JOIN locations USING (location_id) WHERE status <> 'voided'"
MAY = "BETWEEN '2026-05-01' AND '2026-05-31'"
LAST_WEEK = "order_date BETWEEN '2026-06-01' AND '2026-06-07'"


@pytest.fixture
def project(restaurant):
    return restaurant[0]


ANSWERED = {
    "labour cost ratio by city last month": f"""
        SELECT city, (SELECT sum(hours * hourly_rate) FROM staff_schedule JOIN locations l USING (location_id)
                      WHERE l.city = locations.city AND schedule_date {MAY}) / {SALES}
        {ORDERS} AND order_date {MAY} GROUP BY city ORDER BY city""",
    "What was our revenue in leeds or York last week?": f"SELECT {SALES} {ORDERS} AND city NOTNULL AND {LAST_WEEK}",
    "dine-in revenue outside York": f"SELECT {SALES} {ORDERS} AND fulfillment_type = 'dine_in' AND location_id <> 3",
    "revenue where city is not Leeds": f"SELECT {SALES} {ORDERS} AND location_id > 2",
    "revenue Leeds vs York": f"SELECT city, {SALES} {ORDERS} AND city NOTNULL GROUP BY 1 ORDER BY 1",
    "how many delivery tickets did we have in May?": (
        f"SELECT count(*) {ORDERS} AND fulfillment_type = 'delivery' AND order_date {MAY}"
    ),
    "revenue by channel and order count": f"SELECT fulfillment_type, {SALES}, count(*) {ORDERS} GROUP BY 1 ORDER BY 1",
    "revenue and orders per channel": f"SELECT fulfillment_type, {SALES}, count(*) {ORDERS} GROUP BY 1 ORDER BY 1",
    "top 2 locations by number of covers in Leeds or York": (
        f"SELECT location_id, sum(covers) {ORDERS} AND location_id < 4 GROUP BY 1 ORDER BY 2 DESC LIMIT 2"
    ),
    "Which channel has the lowest average order value?": (
        f"SELECT fulfillment_type, {SALES} / count(*) {ORDERS} GROUP BY 1 ORDER BY 2 LIMIT 1"
    ),
    "weekly revenue in May excluding delivery": f"""
        SELECT strftime(date_trunc('week', order_date), '%Y-%m-%d'), {SALES} {ORDERS}
        AND order_date {MAY} AND fulfillment_type = 'dine_in' GROUP BY 1 ORDER BY 1""",
    "delivery vs dine in revenue": f"SELECT fulfillment_type, {SALES} {ORDERS} GROUP BY 1 ORDER BY 1",
    "rank channels by revenue so far": f"SELECT fulfillment_type, {SALES} {ORDERS} GROUP BY 1 ORDER BY 2 DESC",
    "how much revenue did we take, apart from York?": f"SELECT {SALES} {ORDERS} AND location_id <> 3",
    "monthly orders since 20 May": (
        f"SELECT strftime(order_date, '%Y-%m-01'), count(*) {ORDERS} AND order_date >= '2026-05-20' "
        "GROUP BY 1 ORDER BY 1"
    ),
}


@pytest.mark.parametrize("question", ANSWERED)
def test_the_number_is_right(restaurant, question):
    project, lab = restaurant
    answer = ask(project, COMMAND_LINE, question)
    assert (answer.clarification, answer.planned_by) == (None, "rules")
    assert answer.result.rows == [pytest.approx(list(row)) for row in lab.sql(ANSWERED[question])]
    assert "voided_excluded" in answer.result.rules_applied


@pytest.mark.parametrize(
    ("question", "asked"),
    [
        ("sales by city", "net_sales, gross_sales or item_sales"),
        ("reveneu by city", "Did you mean 'revenue by city'?"),
        ("average revenue by city", "'average'"),
        ("total average order value", "'total'"),
        ("number of net sales", "'number'"),
        ("revenue in Paris", "'Paris'"),
        ("revenue over 2000", "'over'"),
        ("revenue > 5", "'> 5'"),
        ("revenue on 03/04/2026", "'03 / 04 / 2026'"),
        ("revenue growth last month", "'growth'"),
        ("revenue before refunds", "'before refunds'"),
        ("revenue not last month", "'not'"),
        ("revenue last fiscal year", "fiscal"),
        ("revenue from May", "'since May'"),
        ("revenue this month vs last month", "two periods"),
        ("revenue last week and order count", "every measure"),
        ("delivery revenue and order count", "every measure"),
        ("revenue for delivery or York", "be combined"),
        ("revenue in Leeds last month and York", "given twice"),
        ("delivery and non-delivery revenue", "given twice"),
        ("revenue with and without delivery", "'and'"),
        ("revenue by city and overall", "'and'"),
        ("revenue per cover", "No measure is defined per cover"),
        ("revenue minus labor cost", "be combined"),
        ("how many locations had orders", "'locations'"),
        ("highest revenue", "What should be ranked?"),
        ("top 2 cities by revenue per month", "What should be ranked?"),
        ("best city by labor cost ratio", "'best city by'"),
        ("labor cost ratio for delivery", "meets many rows"),
        ("seats last week", "has no time"),
        ("revenue in the us", "'us'"),
        ("list the orders", "'list'"),
        ("how much did we make in orders", "'much'"),
        ("revenue all time and last month", "'all time'"),
        ("total revenue and revenue by city", "named twice"),
        ("revenue by city and order count by channel", "its own 'by'"),
        ("Will it rain?", "Nothing in the semantic layer fits"),
    ],
)
def test_it_asks_rather_than_leave_out_a_part(project, question, asked):
    answer = ask(project, COMMAND_LINE, question)
    assert answer.result is None and asked in answer.clarification


def test_no_unknown_word_is_ignored_wherever_it_stands(project):
    chance = random.Random(6)
    for question in ANSWERED:
        words = question.split()
        words.insert(chance.randrange(len(words) + 1), chance.choice(["weekend", "1.7", "median", "%", "never"]))
        assert ask(project, COMMAND_LINE, " ".join(words)).result is None, words


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["revenue by city in May?", "What about last week?"], "revenue by city last week"),
        (["revenue by city", "and labour cost?"], "labour cost by city"),
        (["delivery revenue in Leeds", "what about dine in?", "York"], "dine in revenue in York"),
        (["revenue by city", "by channel instead"], "revenue by channel"),
        (["revenue by city", "break that down by month"], "revenue by city and by month"),
        (["top 2 cities by revenue", "how about channels?", "bottom 1"], "bottom 1 channels by revenue"),
        (["revenue last week", "and the previous week?", "the week before"], "revenue from 2026-05-18 to 2026-05-24"),
        (["revenue last 7 days", "and the previous 7 days?"], "revenue from 2026-05-27 to 2026-06-02"),
        (["revenue in February 2025", "same period last year"], "revenue from 2024-02-01 to 2024-02-29"),
        (["revenue in May 2024", "what about in March?"], "revenue in March 2024"),
        (["revenue by city in May", "and overall?", "for all time"], "revenue"),
        (["delivery revenue in York", "what about all channels?"], "revenue in York"),
        (["revenue by month and city", "by week instead"], "revenue by week and city"),
        (["monthly revenue", "by city"], "monthly revenue by city"),
        (["top 2 cities by revenue", "and the bottom?", "3"], "bottom 3 cities by revenue"),
        (["revenue by city in May", "what was their labour cost?"], "labour cost by city in May"),
        (["which city had the most orders", "what was its revenue?"], "which city had the most orders and revenue"),
        (["which city had the most orders", "and covers?"], "which city had the most covers"),
        (["sales by city", "net sales"], "net sales by city"),
        (["revenue by city", "how many orders were there yesterday?"], "how many orders were there yesterday?"),
    ],
)
def test_a_follow_up_stands_alone(project, turns, expected):
    answer = ask(project, COMMAND_LINE, turns[-1], turns[:-1])
    assert (answer.question, answer.clarification) == (expected, None)


def test_a_rule_that_contradicts_the_question_is_pointed_out(project):
    answer = ask(project, COMMAND_LINE, "how many orders were voided")
    assert (
        answer.result is None
        and "status <> 'voided'" in answer.clarification
        and "voided_count" in answer.clarification
    )
    [note] = ask(project, COMMAND_LINE, "revenue of voided or closed orders").notes
    assert "status <> 'voided'" in note
    assert ask(project, COMMAND_LINE, "how many voided orders").result.rows == [[120 // 7]]


@pytest.mark.parametrize("question", ["revenue", "revenue in Paris"])
def test_neither_rows_nor_values_are_read_without_a_grant(project, question):
    with pytest.raises(ForbiddenError, match="may not read the rows of wh"):
        ask(project, WITHOUT_GRANT, question)
    assert ask(project, Actor("granted", Access.VIEWER, frozenset({"wh"})), question).context.tables


@pytest.mark.parametrize("lab", ["lite", "pg"], indirect=True)
def test_values_and_the_fiscal_week_on_other_engines(watcher_with, lab):
    entries = ENTRIES | {"rules.yaml": ENTRIES["rules.yaml"].replace("monday", "sunday")}
    project = open_restaurant(watcher_with(WEIRKEEP_EMBEDDINGS="off"), lab, entries)
    cities = {1: "King''s Lynn", 2: "São Paulo", 3: "US", 4: "Closed"}
    lab.sql("".join(f"UPDATE locations SET city = '{city}' WHERE location_id = {at};" for at, city in cities.items()))

    def rows(question):
        return ask(project, COMMAND_LINE, question).result.rows

    assert [rows(f"seats in {city}") for city in ("king's lynn", "São Paulo", "the US")] == [[[30]], [[45]], [[60]]]
    assert rows("seats in the us") == rows("SEATS IN US") == [[60]]
    assert rows("seats except for US and King's Lynn") == [[90]]
    assert [row[0] for row in rows("orders by week last week")] == ["2026-05-31"]
    assert "locations.city" in ask(project, COMMAND_LINE, "revenue for closed").clarification
    assert rows("revenue for status closed") == rows("revenue")


def test_a_drafted_shop_in_its_own_zone(watcher_with, lite):
    watcher = watcher_with(WEIRKEEP_EMBEDDINGS="off")
    project, now = watcher.project, watcher.project.clock()
    # One of the two is on another day than UTC at any hour.
    zone = next(each for each in ("Etc/GMT-14", "Etc/GMT+12") if now.astimezone(ZoneInfo(each)).date() != now.date())
    today = now.astimezone(ZoneInfo(zone)).date()
    lite.sql(f"""
        CREATE TABLE customers (id integer, state text, country text, total_orders integer, created_at date);
        CREATE TABLE orders (id int, customer_id int, status text, created_at date, shipped_at date, amount int);
        CREATE TABLE payments (id integer, amount integer);
        INSERT INTO customers VALUES (1, 'IN', 'US', 50, '{today}'), (2, NULL, 'GB', 70, '{now.date()}');
        INSERT INTO orders VALUES (1, 1, 'shipped', '{today}', NULL, 5), (2, 1, 'new', '{today}', NULL, 7);""")
    watcher.connect(lite.url)
    edit_connection(project, COMMAND_LINE, "wh", None, {"timezone": zone})
    draft(project, COMMAND_LINE, "wh")
    expected = {"orders created today": 2, "total orders": 2, "CUSTOMERS IN GB": 1, "customers in IN": 1}
    expected |= {"total amount of orders": 12, "total amount of new orders, in the us": 7}
    assert {text: ask(project, COMMAND_LINE, text).result.rows[0][0] for text in expected} == expected
    assert ask(project, COMMAND_LINE, "what about us?", ["customers in GB"]).question == "customers in us"
    assert "orders_total_amount or payments_total_amount" in ask(project, COMMAND_LINE, "total amount").clarification
    assert "shipped_at" in ask(project, COMMAND_LINE, "how many orders shipped today").clarification


def test_an_entity_is_grouped_by(watcher_with, lite):
    keyed = "    synonyms: [tickets]\n    entities: [{name: branch, type: foreign, sql: location_id}]"
    entries = ENTRIES | {"tables.yaml": ENTRIES["tables.yaml"].replace("    synonyms: [tickets]", keyed)}
    project = open_restaurant(watcher_with(WEIRKEEP_EMBEDDINGS="off"), lite, entries)
    result = ask(project, COMMAND_LINE, "orders by branch").result
    assert (result.columns, [row[0] for row in result.rows]) == (["branch", "order_count"], [1, 2, 3, 4])


def test_the_command_shows_its_working_and_fails_where_it_asks(cli, project, monkeypatch):
    monkeypatch.setenv("WEIRKEEP_PROJECT", str(project.root))
    monkeypatch.setenv("WEIRKEEP_EMBEDDINGS", "off")
    answered, asked = cli("ask", "in York", "--after", "revenue"), cli("ask", "sales by city")
    assert answered.status == 0 and "net_sales, where locations.city is 'York'" in answered.out
    assert "SELECT" in answered.out and "voided_excluded" in answered.err
    assert asked.status == 2 and "sum(subtotal)" in asked.out and "do you mean" in asked.out


def test_any_jumble_is_read_or_questioned(project):
    layer, chance, today = open_layer(project), random.Random(7), project.clock().date()
    words = [word for question in ANSWERED for word in question.split()] + [",", "by", "and", "top", "0", "²", "İ", "_"]
    understood = 0
    for _ in range(400):
        earlier, later = (" ".join(chance.choices(words, k=chance.randint(1, 5))) for _ in range(2))
        with suppress(UnclearError):
            understood += bool(read(layer, mentions_in(layer, standalone(layer, later, [earlier], today), today)))
    assert 0 < understood < 200


def test_an_answer_warns_of_an_open_incident(watcher_with, lite, clock):
    watcher = watcher_with(WEIRKEEP_EMBEDDINGS="off")
    project = open_restaurant(watcher, lite)
    watcher.enroll("main.orders", sla_minutes=60)
    clock.advance(days=2)
    watcher.scan()
    correlate(project, COMMAND_LINE, "wh")
    [warning] = ask(project, COMMAND_LINE, "labour cost ratio").result.warnings
    assert warning.incident_id and "main.orders" in warning.message
