"""A table dated through a join must give the numbers of a view that has the date."""

import pytest
import yaml

from weirkeep.app.semantic.asking import ask
from weirkeep.app.semantic.drafting import draft
from weirkeep.app.semantic.layer import open_layer
from weirkeep.app.semantic.querying import QueryRequest, query
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import InvalidInputError

SHOP = """
CREATE TABLE orders (o_id integer, o_orderdate date, o_orderpriority text);
CREATE TABLE order_lines (order_id integer, quantity integer);
CREATE TABLE stores (id integer);
INSERT INTO orders VALUES (1, '2026-01-30', 'low'), (2, '2026-02-02', 'high'), (3, '2026-04-01', 'low');
INSERT INTO order_lines VALUES (1, 1), (1, 2), (2, 4), (3, 8), (3, 16), (9, 32);
"""
FLAT = "CREATE VIEW flat AS SELECT quantity, o_orderdate FROM order_lines LEFT JOIN orders ON o_id = order_id"
TO_ORDERS = {"to": "orders", "keys": {"order_id": "o_id"}}


def measures_of(table):
    plain = {"table": table, "sql": "sum(quantity)"}
    kinds = {
        "sum": plain,
        "gapless": {**plain, "join_to_timespine": True},
        "last": {**plain, "semi_additive": {"keep": "last"}},
        "window": {"cumulative": {"measure": f"{table}_sum", "window": "7 days"}},
        "before": {"formula": "x", "inputs": {"x": {"measure": f"{table}_sum", "offset": "1 month"}}},
    }
    return [{"name": f"{table}_{kind}", **entry} for kind, entry in kinds.items()]


def shop(watcher, lab, **of_lines):
    lab.sql(SHOP + FLAT)
    watcher.connect(lab.url)
    tables = [
        {"name": "orders", "table": "orders", "time": "o_orderdate"},
        {"name": "stores", "table": "stores"},
        {"name": "flat", "table": "flat", "time": "o_orderdate"},
        {"name": "lines", "table": "order_lines", "time_from": "orders", "joins": [TO_ORDERS], **of_lines},
    ]
    entries = {"connection": "wh", "tables": tables, "measures": measures_of("lines") + measures_of("flat")}
    (watcher.project.root / "semantic").mkdir()
    (watcher.project.root / "semantic/shop.yaml").write_text(yaml.safe_dump(entries))
    return lambda metric, **asked: query(watcher.project, COMMAND_LINE, QueryRequest(metrics=[metric], **asked)).rows


def test_every_kind_of_measure_goes_by_the_borrowed_time(watcher, lab):
    rows = shop(watcher, lab)
    assert rows("lines_sum") == [[63]]
    assert rows("lines_sum", start_time="2026-02-01", end_time="2026-03-31") == [[4]]
    for kind in ("sum", "gapless", "last", "window", "before"):
        for asked in ({"group_by": ["metric_time__month"]}, {"group_by": ["metric_time"], "start_time": "2026-02-01"}):
            assert rows(f"lines_{kind}", **asked) == rows(f"flat_{kind}", **asked) != [], (kind, asked)


@pytest.mark.parametrize(
    ("of_lines", "cause"),
    [
        ({"time_from": "stores"}, "does not name one sound join"),
        ({"joins": [{**TO_ORDERS, "kind": "many_to_many"}]}, "may meet several rows"),
        ({"time_from": "stores", "joins": [{"to": "stores", "keys": {"order_id": "id"}}]}, "no time of its own"),
    ],
)
def test_a_join_that_cannot_date_a_row_breaks_only_its_time(watcher, lite, of_lines, cause):
    rows = shop(watcher, lite, **of_lines)
    assert cause in str(open_layer(watcher.project).problems)
    assert rows("lines_sum") == [[63]]
    with pytest.raises(InvalidInputError, match="is broken"):
        rows("lines_sum", group_by=["metric_time"])


def test_a_draft_dates_lines_by_their_order_and_columns_need_no_prefix(watcher, lite):
    lite.sql(SHOP)
    watcher.connect(lite.url)
    draft(watcher.project, COMMAND_LINE, "wh")
    result = ask(watcher.project, COMMAND_LINE, "total quantity by order priority in Q1 2026").result
    assert result.rows == [["high", 4], ["low", 3]]
