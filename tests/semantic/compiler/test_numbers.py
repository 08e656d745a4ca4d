"""Every kind of measure on every engine, against SQL written by hand that both DuckDB and PostgreSQL can run."""

from datetime import datetime
from functools import cache

import pytest

from tests.support.diner import comparable, open_diner
from tests.support.mysql import MariaDbSite
from tests.support.sites import PostgresSite
from weirkeep.core.errors import InvalidInputError

PRELUDE = """
WITH live AS (SELECT *, subtotal - coalesce(refund, 0) AS net FROM orders WHERE status <> 'voided'),
placed AS (SELECT live.*, city, seats, region_id FROM live LEFT JOIN locations USING (location_id)),
daily AS (SELECT order_date AS d, count(*) AS n FROM live GROUP BY 1),
days AS (SELECT CAST(t AS DATE) AS d
         FROM generate_series(TIMESTAMP '2023-11-01', TIMESTAMP '2024-08-01', INTERVAL '1 day') AS s(t))
"""
MONTH = "CAST(date_trunc('month', {}) AS DATE)".format
SUNDAY = "{0} - CAST(extract(dow FROM {0}) AS INT)".format
FEBRUARY = {"start_time": "2024-02-01", "end_time": "2024-02-29"}
IN_FEBRUARY = "BETWEEN DATE '2024-02-01' AND DATE '2024-02-29'"
CREDITED = """(SELECT o.*, (SELECT max(visited_at) FROM visits v WHERE v.guest_id = o.guest_id AND {}) AS visited_at
               FROM live o) AS c USING (guest_id, visited_at)""".format

CASES = {
    "rules": (("sales gross_sales tickets",), "SELECT sum(net), sum(subtotal), count(*) FROM live"),
    "waiver": (("voided_tickets",), "SELECT count(*) FROM orders WHERE status = 'voided'"),
    "null group": (("guests", "channel"), "SELECT channel, count(DISTINCT guest_id) FROM live GROUP BY 1"),
    "division in an aggregate and in a measure's filter": (
        ("per_head thirds",),
        "SELECT avg(net * 1.0 / nullif(covers, 0)),"
        " sum(CASE covers WHEN 1 THEN 0.33 WHEN 2 THEN 0.67 WHEN 3 THEN 1 WHEN 4 THEN 1.33 END) FROM live",
    ),
    "division in dimensions, a rule and a filter": (
        ("tickets", "half_party couples", ["locations__roomy", "covers / 4 > 0"]),
        "SELECT covers * 0.5, (covers - covers % 2) * 0.5, count(*) FROM placed"
        " WHERE seats > 28 AND covers > 0 GROUP BY covers",
    ),
    "whole numbers divide exactly": (("party_size", "city"), "SELECT city, avg(covers) FROM placed GROUP BY 1"),
    "three hops": (
        ("item_value", "orders__locations__regions__region"),
        """SELECT region, sum(price) FROM order_items LEFT JOIN orders USING (order_id)
           LEFT JOIN locations USING (location_id) LEFT JOIN regions USING (region_id) GROUP BY 1""",
    ),
    "computed column of a missing row": (
        ("tickets", "locations__size"),
        "SELECT CASE WHEN seats > 30 THEN 'large' WHEN seats <= 30 THEN 'small' END, count(*) FROM placed GROUP BY 1",
    ),
    "named filter as a group": (("tickets", "delivered"), "SELECT channel = 'delivery', count(*) FROM live GROUP BY 1"),
    "rule as a filter": (("staffed_tickets",), "SELECT count(*) FROM live WHERE location_id IN (1, 2, 3, 4)"),
    "quote in a filter": (
        ("tickets", "", ["city = 'O''Hare' or {{ Dimension('orders__covers') }} > 4", "not delivered"]),
        "SELECT count(*) FROM live WHERE (location_id = 3 OR covers = 5) AND channel = 'dine_in'",
    ),
    "four tables and a zero divisor": (
        ("tickets_per_seat labour_or_none closing_stock seat_count", "locations__city"),
        """SELECT city, 1.0 * n / nullif(seats, 0), coalesce(worked, 0), units, seats FROM (
           SELECT city, sum(seats) AS seats, (SELECT nullif(count(*), 0) FROM placed p WHERE p.city IS NOT DISTINCT FROM
           l.city) AS n, (SELECT sum(hours_worked) FROM shifts LEFT JOIN locations m USING (location_id) WHERE m.city
           IS NOT DISTINCT FROM l.city) AS worked, (SELECT sum(units) FROM stock s WHERE l.city = 'Oslo' AND counted_on
           = (SELECT max(counted_on) FROM stock t WHERE t.location_id = s.location_id)) AS units
           FROM locations l GROUP BY 1) AS x""",
    ),
    "filters stay with their measures": (
        ("delivery_share oslo_share tickets", "metric_time__month"),
        f"""SELECT {MONTH("order_date")}, 1.0 * sum(CASE WHEN channel = 'delivery' THEN 1 END) / count(*),
            1.0 * sum(CASE WHEN city = 'Oslo' THEN 1 END) / count(*), count(*) FROM placed GROUP BY 1""",
    ),
    "nested formula": (
        ("busyness",),
        "SELECT 100 * (count(*) / 95.0 - avg(CASE WHEN channel = 'delivery' THEN 1.0 ELSE 0 END)) FROM live",
    ),
    "share of the total": (
        ("share_of_tickets", "channel"),
        "SELECT channel, 1.0 * count(*) / (SELECT count(*) FROM live) FROM live GROUP BY 1",
    ),
    "weeks start on sunday and widen the period": (
        ("tickets", "metric_time__week", [], {"start_time": "2024-01-10", "end_time": "2024-02-06"}),
        f"SELECT {SUNDAY('d')}, sum(n) FROM daily WHERE d BETWEEN '2024-01-07' AND '2024-02-10' GROUP BY 1",
    ),
    "grains of a timestamp": (
        ("timed_tickets", "metric_time__year metric_time__quarter metric_time__hour metric_time__minute"),
        """SELECT date_trunc('year', ordered_at), date_trunc('quarter', ordered_at), date_trunc('hour', ordered_at),
           ordered_at, count(*) FROM live GROUP BY 1, 2, 3, 4""",
    ),
    "the last day counts whole": (
        ("timed_tickets", "", [], FEBRUARY),
        f"SELECT sum(n) FROM daily WHERE d {IN_FEBRUARY}",
    ),
    "times as text": (
        ("tickets", "", ["{{ TimeDimension('metric_time', 'month') }} = '2024-02-01 00:00:00'"]),
        f"SELECT sum(n) FROM daily WHERE d {IN_FEBRUARY}",
    ),
    "parts of a date": (
        ("tickets", " ".join(f"metric_time__extract_{part}" for part in ("dow", "doy", "quarter", "day"))),
        "SELECT extract(isodow FROM d), extract(doy FROM d), extract(quarter FROM d), extract(day FROM d), n"
        " FROM daily",
    ),
    "custom grain": (
        ("tickets", "metric_time__fiscal_period"),
        "SELECT period_name, sum(n) FROM daily LEFT JOIN fiscal ON calendar_day = d GROUP BY 1",
    ),
    "gaps": (
        ("daily_tickets", "metric_time"),
        """SELECT d, coalesce(n, 0) FROM days LEFT JOIN daily USING (d)
           WHERE d BETWEEN (SELECT min(d) FROM daily) AND (SELECT max(order_date) FROM orders)""",
    ),
    "gaps beyond the data and past a thousand days": (
        ("daily_tickets", "metric_time__year", ["metric_time between '2019-06-01' and '2025-01-01'"]),
        """SELECT make_date(y, 1, 1), (SELECT count(*) FROM live WHERE extract(year FROM order_date) = y)
           FROM (VALUES (2019), (2020), (2021), (2022), (2023), (2024), (2025)) AS t(y)""",
    ),
    "a filter on a group removes gaps": (
        ("daily_tickets", "metric_time channel", ["channel = 'delivery'"]),
        "SELECT order_date, channel, count(*) FROM live WHERE channel = 'delivery' GROUP BY 1, 2",
    ),
    "last of each": (
        ("closing_stock", "metric_time__month"),
        f"""SELECT m, sum(units) FROM stock JOIN (SELECT location_id, {MONTH("counted_on")} AS m, max(counted_on)
            AS counted_on FROM stock GROUP BY 1, 2) AS t USING (location_id, counted_on) GROUP BY 1""",
    ),
    "first after filtering": (
        ("opening_stock", "", [], FEBRUARY),
        f"""SELECT sum(units) FROM stock
            WHERE counted_on = (SELECT min(counted_on) FROM stock WHERE counted_on {IN_FEBRUARY})""",
    ),
    "offset reaches before the period": (
        ("weekly_change", "metric_time", [], FEBRUARY),
        f"""SELECT days.d, a.n - b.n FROM days LEFT JOIN daily a ON a.d = days.d LEFT JOIN daily b ON b.d = days.d - 7
            WHERE days.d {IN_FEBRUARY} AND coalesce(a.n, b.n) > 0""",
    ),
    "offset of an offset, over a period": (
        ("fortnight_ago", "", [], FEBRUARY),
        f"""SELECT sum(CASE WHEN d + 7 {IN_FEBRUARY} THEN n END) - sum(CASE WHEN d + 14 {IN_FEBRUARY} THEN n END)
            FROM daily""",
    ),
    "a month before each day": (
        ("last_month", "metric_time"),
        "SELECT days.d, n FROM days JOIN daily ON daily.d = days.d - INTERVAL '1 month'",
    ),
    "months move whole": (
        ("last_month", "metric_time__month"),
        f"SELECT {MONTH('d')} + INTERVAL '1 month', sum(n) FROM daily GROUP BY 1",
    ),
    "an hour before": (
        ("hour_before", "metric_time__hour"),
        "SELECT date_trunc('hour', ordered_at) + INTERVAL '1 hour', count(*) FROM live GROUP BY 1",
    ),
    "start of the month": (
        ("at_month_start", "metric_time"),
        f"SELECT days.d, n FROM days JOIN daily ON daily.d = {MONTH('days.d')}",
    ),
    "start of the month by week": (
        ("at_month_start", "metric_time__week"),
        f"SELECT days.d, n FROM days JOIN daily ON daily.d = {MONTH('days.d')} WHERE days.d = {SUNDAY('days.d')}",
    ),
    "all time, as of each month's end": (
        ("all_tickets", "metric_time__month channel", [], {"start_time": "2024-02-10", "end_time": "2024-06-10"}),
        """SELECT d, channel, count(*) FROM days JOIN live ON order_date < d + INTERVAL '1 month'
           WHERE extract(day FROM d) = 1 AND d BETWEEN '2024-02-01' AND '2024-06-01' GROUP BY 1, 2""",
    ),
    "month to date": (
        ("month_to_date", "metric_time"),
        f"SELECT days.d, sum(n) FROM days JOIN daily ON daily.d BETWEEN {MONTH('days.d')} AND days.d GROUP BY 1",
    ),
    "ratio over a trailing month": (
        ("trailing_month", "metric_time"),
        """SELECT d, avg(covers) FROM days JOIN live ON order_date <= d AND order_date > d - INTERVAL '1 month'
           GROUP BY 1""",
    ),
    "distinct count over a window, averaged": (
        ("weekly_guests", "metric_time__month"),
        f"""SELECT {MONTH("d")}, avg(n) FROM (SELECT d, count(DISTINCT guest_id) AS n FROM days
            JOIN live ON order_date BETWEEN d - 6 AND d GROUP BY 1) AS t GROUP BY 1""",
    ),
    "an empty window is filled before a week takes its first day": (
        ("two_day_tickets", "metric_time__week", [], {"start_time": "2024-01-07", "end_time": "2024-03-30"}),
        f"""SELECT d, (SELECT count(*) FROM live WHERE order_date IN (d, d - 1)) FROM days
            WHERE d = {SUNDAY("d")} AND d BETWEEN '2024-01-07' AND '2024-03-30'""",
    ),
    "conversion rate": (
        ("visit_rate", "origin"),
        f"""SELECT origin, 1.0 * nullif(count(order_id), 0) / count(DISTINCT visited_at) FROM visits LEFT JOIN
            {CREDITED("visited_at <= ordered_at AND visited_at > ordered_at - INTERVAL '7 days'")} GROUP BY 1""",
    ),
    "conversions known only to the day": (
        ("sales_from_visits", "metric_time__month"),
        f"""SELECT {MONTH("visited_at")}, sum(net) FROM visits
            LEFT JOIN {CREDITED("CAST(visited_at AS DATE) <= order_date")} GROUP BY 1""",
    ),
    "filter by another measure": (
        ("seat_count", "city", ["{{ Metric('tickets', group_by=['locations']) }} > 16"]),
        """SELECT city, sum(seats) FROM locations
           WHERE location_id IN (SELECT location_id FROM live GROUP BY 1 HAVING count(*) > 16) GROUP BY 1""",
    ),
    "no measure": (("", "orders__status channel"), "SELECT DISTINCT status, channel FROM orders"),
    "only time": (("", "metric_time", [], FEBRUARY), f"SELECT d FROM days WHERE d {IN_FEBRUARY}"),
}


@pytest.fixture(scope="module")
def expected(diner):
    return cache(lambda sql: diner.site.sql(PRELUDE + sql))


@pytest.mark.parametrize("case", CASES)
def test_answer_equals_handwritten_sql(any_diner, expected, case):
    question, sql = CASES[case]
    wanted = any_diner.site.sql(PRELUDE + sql) if isinstance(any_diner.site, PostgresSite) else expected(sql)
    assert wanted and any(value is not None for value in wanted[0])
    answer = any_diner.ask(*question[:3], **(question[3] if question[3:] else {}))
    assert comparable(answer.rows) == comparable(wanted)


def test_listing_keeps_the_rows_of_either_table(any_diner, expected):
    if isinstance(any_diner.site, MariaDbSite):
        with pytest.raises(InvalidInputError, match="no full join"):
            any_diner.ask("", "city region")
    else:
        wanted = expected("SELECT DISTINCT city, region FROM locations FULL JOIN regions USING (region_id)")
        assert comparable(any_diner.ask("", "city region").rows) == comparable(wanted)


def test_nulls_come_last_either_way_and_a_limit_follows_the_order(any_diner):
    assert [row[0] for row in any_diner.ask("tickets", "channel", order=["-channel"]).rows] == [
        "dine_in",
        "delivery",
        None,
    ]
    ranked = any_diner.ask("tickets_per_seat", "city", order=["-tickets_per_seat"], limit=3)
    assert [city for city, _ in ranked.rows] == [None, "Oslo", "O'Hare"]
    filled = any_diner.ask("labour_or_none seat_count", "city", order=["labour_or_none"], limit=1)
    assert filled.rows == [["Pune", 0, 30]]
    assert ranked.columns == ["city", "tickets_per_seat"]


def test_postgres_still_divides_lengths_of_time(tmp_path, postgres):
    entries = """connection: wh
tables: [{name: meals, table: main.meals}]
measures:
  - {name: each_course, table: meals, sql: extract(epoch FROM max((ended - began) / courses))}
  - {name: each_meal, table: meals, sql: extract(epoch FROM sum(ended - began) / count(*))}
"""
    columns = {"began": "naive", "ended": "naive", "courses": "INT"}
    rows = [(datetime(2024, 1, 1, 12), datetime(2024, 1, 1, 13), courses) for courses in (0, 2)]
    diner = open_diner(tmp_path, site := PostgresSite(postgres), entries, {"meals": (columns, rows)})
    with diner.project:
        assert diner.ask("each_course each_meal").rows == [[1800, 3600]]
    site.close()
