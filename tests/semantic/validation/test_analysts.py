"""SQL as analysts and models write it. It must be valid exactly when running it gives the right answer."""

from datetime import datetime
from importlib.resources import files
from pathlib import Path

import duckdb
import pytest

from tests.support.diner import comparable
from weirkeep.core.refs import TableName
from weirkeep.semantic.layer import Source
from weirkeep.semantic.loading import load_layer
from weirkeep.semantic.validation import validate_sql
from weirkeep.warehouse.structure import Column, Family, Table, TableKind

# Location 4 has been idle for 40 days and 5 never traded. Location 3 has no voided ticket.
WAREHOUSE = """
CREATE SCHEMA raw; CREATE SCHEMA staging; CREATE SCHEMA marts; SET search_path = 'staging,marts';
CREATE TABLE marts.dim_location AS
  SELECT i location_id, ['Leeds', 'Leeds', 'York', 'Bath', 'Hull'][i] city, 20 + 7 * i seats, i < 4 is_active
  FROM range(1, 6) t(i);
CREATE TABLE staging.stg_orders AS
  SELECT i order_id, 1 + i % 4 location_id, if(i % 7 = 0 AND i % 4 <> 2, 'voided', if(i % 9, 'closed', 'open')) status,
    if(i % 3, 'dine_in', 'delivery') fulfillment_type, 20.0 + i % 23 subtotal, if(i % 5, 0, 4.5) refund_amount,
    current_date - (i % 19 + if(i % 4 = 3, 40, 0))::int order_date
  FROM range(1, 200) t(i);
CREATE TABLE raw.pos_order_items AS SELECT i item_id, 1 + i % 190 order_id FROM range(450) t(i);
CREATE TABLE staging.stg_delivery_payouts AS
  SELECT order_id // 3 payout_id, order_id, 0.2 * subtotal platform_fee, order_date _loaded_at
  FROM stg_orders WHERE fulfillment_type = 'delivery';
CREATE TABLE staging.stg_staff_shifts AS
  SELECT i shift_id, 1 + i % 4 location_id, current_date - (i % 9)::int shift_date, 50.0 + i % 13 wages
  FROM range(90) t(i);
CREATE VIEW marts.fct_orders AS
  SELECT order_id, subtotal - refund_amount AS net_sales FROM staging.stg_orders WHERE status <> 'voided';
"""
FAMILIES = {"BIGINT": Family.INTEGER, "VARCHAR": Family.TEXT, "DATE": Family.DATE, "BOOLEAN": Family.BOOLEAN}
SHORT = {
    "TICKETS": "a AS (SELECT location_id, count(*) n FROM stg_orders GROUP BY 1), "
    "v AS (SELECT location_id, count(*) n FROM stg_orders WHERE status = 'voided' GROUP BY 1)",
    "LIVE": "status <> 'voided'",
    "NET": "subtotal - refund_amount",
}


def questions():
    text = Path(__file__).with_name("analysts.sql").read_text()
    for short, full in SHORT.items():
        text = text.replace(short, full)
    return {lines[0][3:]: lines[1:] for lines in map(str.splitlines, text.split("\n\n")[1:])}


QUESTIONS = questions()


@pytest.fixture(scope="module")
def engine():
    with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as engine:
        yield engine.execute(WAREHOUSE)


@pytest.fixture(scope="module")
def violations(engine, tmp_path_factory):
    views = dict(engine.execute("SELECT view_name, sql FROM duckdb_views() WHERE NOT internal").fetchall())
    catalog = {}
    for _, schema, name, names, types, _ in engine.execute("SHOW ALL TABLES").fetchall():
        columns = tuple(Column(a, b, FAMILIES.get(b, Family.FLOAT)) for a, b in zip(names, types, strict=True))
        kind, key = TableKind.VIEW if name in views else TableKind.TABLE, ("item_id",) * (schema == "raw")
        catalog[TableName(schema, name)] = Table(TableName(schema, name), kind, columns, primary_key=key)
    folder = tmp_path_factory.mktemp("demo")
    (folder / "demo.yaml").write_text((files("weirkeep.app.demo") / "restaurant.yaml").read_text())
    layer, now = load_layer(folder, {"restaurant": Source("restaurant", "duckdb", catalog)}), datetime(2026, 6, 10)
    assert not layer.problems
    return lambda sql: list(validate_sql(layer, "restaurant", sql, now, (), lambda name: views[name.table]).violations)


@pytest.mark.parametrize("question", QUESTIONS)
def test_sql_is_valid_exactly_when_its_answer_is_right(engine, violations, question):
    def answer(sql):
        try:
            return comparable(engine.execute(sql).fetchall())
        except duckdb.BinderException:
            return None

    right = answer(QUESTIONS[question][0])
    assert right
    verdicts = [(sql, answer(sql) == right, violations(sql)) for sql in QUESTIONS[question]]
    misjudged = [
        f"{sql}\n  {[x.message for x in found]}" for sql, is_right, found in verdicts if is_right == bool(found)
    ]
    assert not misjudged, "\n".join(misjudged)
    assert all(each.fix and each.kind != "unchecked" for _, _, found in verdicts for each in found)
