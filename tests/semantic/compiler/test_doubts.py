"""No rule is passed over, and no doubtful number given, in silence."""

import pytest

from tests.support.diner import ENTRIES, open_diner
from tests.support.sites import SqliteSite
from weirkeep.app.semantic.querying import run_statement
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import WeirkeepError

MORE = """
connection: wh
tables:
  - {name: checks, table: orders, time: ordered_at, columns: [{name: paid, sql: subtotal}]}
  - {name: every_order, table: every_order}
  - {name: kept_order, table: kept_order}
  - {name: rota, table: shifts, joins: [{to: orders, keys: {location_id: location_id}}]}
  - name: counts
    table: stock
    time: gone
    columns: [{name: city, sql: gone}]
    joins: [{to: locations, keys: {location_id: location_id}}, {to: fiscal, keys: {gone: calendar_day}}]
measures:
  - {name: check_value, table: checks, sql: sum(paid)}
  - {name: capped, table: orders, sql: sum(abs(subtotal))}
  - {name: totalled, table: orders, sql: total(subtotal)}
  - {name: largest, table: orders, sql: max(subtotal)}
  - {name: refund_rate, table: orders, sql: sum(refund) / sum(subtotal)}
  - {name: peeking, table: locations, sql: count(*) + (SELECT count(*) FROM orders)}
  - {name: all_viewed, table: every_order, sql: count(*)}
  - {name: kept_viewed, table: kept_order, sql: count(*)}
  - {name: rota_count, table: rota, sql: count(*)}
  - {name: count_count, table: counts, sql: count(*)}
  - {name: kept_items, table: order_items, sql: count(*), filter: status <> 'voided'}
  - {name: all_items, table: order_items, sql: count(*), waives: [no_voids]}
  - {name: any_week, table: orders, sql: count(*), waives: [fiscal_week]}
"""
KEPT = "FROM orders WHERE status <> 'voided'"


@pytest.fixture(scope="module")
def diner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("doubts")
    site = SqliteSite(folder)
    site.view("every_order", "SELECT * FROM orders")
    site.view("kept_order", f"SELECT * {KEPT}")
    diner = open_diner(folder, site, ENTRIES)
    (folder / "semantic/more.yaml").write_text(MORE)
    site.sql("INSERT INTO orders (order_id, order_date, status) VALUES (999, '2025-06-01', 'voided')")
    with diner.project:
        yield diner


def by_hand(diner, sql):
    return run_statement(diner.project, COMMAND_LINE, "wh", sql).rows


def warnings(answer):
    return [each.message for each in answer.warnings]


def test_rules_hold_under_any_entry_of_their_table_and_however_the_sum_is_spelt(diner):
    [(net, unsigned)] = by_hand(
        diner, f"SELECT sum(subtotal - coalesce(refund, 0)), sum(abs(subtotal - coalesce(refund, 0))) {KEPT}"
    )
    for measure, value in {"check_value": net, "totalled": net, "capped": unsigned}.items():
        answer = diner.ask(measure)
        assert (answer.rows, answer.rules_applied, warnings(answer)) == ([[value]], ["no_voids", "refunds_netted"], [])


def test_a_row_that_a_rule_leaves_out_adds_no_period(diner):
    assert diner.ask("daily_tickets all_tickets", "metric_time__year").rows[-1][0].startswith("2024")


def test_a_filter_by_a_filled_measure_finds_those_without_rows(diner):
    answer = diner.ask("seat_count", "", ["{{ Metric('daily_tickets', ['locations']) }} = 0"])
    assert (answer.rows, warnings(answer)) == ([[30]], [])


def test_a_running_total_without_a_time_takes_only_an_end(diner):
    so_far = by_hand(diner, f"SELECT count(*) {KEPT} AND order_date <= '2024-02-10'")
    assert diner.ask("all_tickets", end_time="2024-02-10").rows == so_far
    assert diner.ask("all_tickets", "", ["metric_time <= '2024-02-10'"]).rows == so_far


@pytest.mark.parametrize(
    ("question", "more", "warning"),
    [
        (("largest",), {}, "takes subtotal as it is stored"),
        (("refund_rate",), {}, "takes it off subtotal as well"),
        (("peeking",), {}, "reads main.orders in a subquery"),
        (("all_viewed",), {}, "no_voids is not applied to main.orders, which is read through a view"),
        (("item_value",), {}, "no_voids governs orders, and is not applied"),
        (("rota_count", "channel"), {}, "location_id, which is not a key of orders"),
        (("count_count", "city"), {}, "may mean counts's own city, which is broken"),
        (("tickets", "", ["status IN ('voided') AND covers > 1"]), {}, "tickets has no rows: the rule no_voids"),
        (("tickets", "", ["strftime('%W', order_date) = '05'"]), {}, "start on Monday, and by the rule fiscal_week"),
        (("seat_count", "", ["{{ Metric('tickets', ['locations']) }} < 5"]), {}, "tickets is NULL, not 0"),
        (("tickets", "metric_time__month"), {"end_time": "2024-02-10"}, "widened to whole months: through 2024-02-29"),
    ],
)
def test_a_doubt_is_warned_of(diner, question, more, warning):
    assert warning in " ".join(warnings(diner.ask(*question, **more, explain=True)))


@pytest.mark.parametrize(
    ("question", "more"),
    [
        (("sales kept_viewed kept_items all_items voided_tickets",), {}),
        (("tickets", "city", ["status = 'closed'"]), {}),
        (("seat_count", "", ["{{ Metric('tickets', ['locations']) }} > 5"]), {}),
        (("tickets", "metric_time__month"), {"start_time": "2024-02-01", "end_time": "2024-02-29"}),
    ],
)
def test_what_is_sure_is_not(diner, question, more):
    assert warnings(diner.ask(*question, **more, explain=True)) == []


@pytest.mark.parametrize(
    ("question", "more", "reason"),
    [
        (("all_tickets",), {"start_time": "2024-02-01"}, "Give only an end"),
        (("all_tickets", "", ["metric_time = '2024-02-01'"]), {}, "Give only an end"),
        (("count_count", "metric_time"), {}, "The 'time' of counts, which dates count_count, is broken"),
        (("count_count", "fiscal__period_name"), {}, "rests on fiscal, which is broken in counts"),
        (("any_week",), {}, "fiscal_week cannot be waived"),
        (("tickets", "", ["city = ?"]), {}, "which is no dimension"),
        (("tickets", "", ["current_setting('data_directory') > 'a'"]), {}, "which is no dimension"),
    ],
)
def test_what_would_mislead_is_refused(diner, question, more, reason):
    with pytest.raises(WeirkeepError, match=reason):
        diner.ask(*question, **more)
