import json
from datetime import UTC, datetime

import pytest

from tests.support.restaurant import ENTRIES, MEASURES, RULES, TABLES, open_restaurant, warehouse_sql, write_entries
from weirkeep.app.semantic.checking import check_entries
from weirkeep.app.semantic.validating import validate
from weirkeep.core.actors import COMMAND_LINE, Access, Actor

LIVE = "FROM orders WHERE status <> 'voided'"


@pytest.fixture(autouse=True)
def _on_the_warehouses_clock(clock):
    clock.now = datetime.now(UTC)


def found(report):
    return [(fault.status, fault.check, fault.message) for fault in report.faults]


def test_sound_entries_pass_until_the_rows_belie_a_key(watcher, lab):
    project = open_restaurant(watcher, lab)
    report = check_entries(project, COMMAND_LINE)
    assert (report.ok, found(report), report.tables, report.measures, report.rules) == (True, [], 4, 10, 5)
    lab.sql("INSERT INTO locations VALUES (1, 'Bath', 9), (NULL, 'Ely', 1), (NULL, 'Rye', 2)")
    repeats = "is many_to_one, but location_id has 1 repeated value in locations."
    assert found(check_entries(project, COMMAND_LINE)) == [
        ("fail", "cardinality", f"The join from orders to locations {repeats}"),
        ("fail", "cardinality", f"The join from staff_schedule to locations {repeats}"),
        ("fail", "key", "location_id is declared a key of locations, but it has 1 repeated value."),
        ("fail", "key", "The primary key of locations is NULL in some rows."),
    ]


def test_what_only_the_warehouse_can_tell(watcher, duck):
    tables = TABLES.replace("fulfillment_type = 'delivery'", "no_such_function(covers)")
    tables = tables.replace("keys: {order_id: order_id}", "keys: {dish: status}, kind: many_to_many")
    entries = {
        "tables.yaml": tables.replace("time: schedule_date", "time: hours"),
        "measures.yaml": MEASURES.replace("sum(covers)", "sum(status)"),
        "rules.yaml": RULES.replace("'voided'", "'void'"),
    }
    report = check_entries(open_restaurant(watcher, duck, entries), COMMAND_LINE)
    assert [(fault.status, fault.message.partition(":")[0]) for fault in report.faults] == [
        ("fail", "The measure cover_count is refused by the warehouse"),
        ("fail", "The filter delivery of orders is refused by the warehouse"),
        ("fail", "The time of staff_schedule is hours, which holds DOUBLE."),
        ("warning", "The rule voided_excluded leaves out no row of orders."),
        ("warning", "The join from order_items to orders finds no row at all."),
    ]
    assert (report.faults[0].file, report.faults[0].line) == ("semantic/measures.yaml", 7)


def test_the_catalog_is_read_afresh(watcher, lite):
    project = open_restaurant(watcher, lite)
    lite.sql("ALTER TABLE order_items DROP COLUMN price")
    assert list(check_entries(project, COMMAND_LINE).blocked) == ["item_sales"]
    lite.sql("ALTER TABLE order_items ADD COLUMN price float8")
    assert check_entries(project, COMMAND_LINE).ok


def test_without_a_grant_rows_are_not_checked_but_sql_is_validated(watcher, lite):
    project, editor = open_restaurant(watcher, lite), Actor("editor", Access.EDITOR)
    report = check_entries(project, editor)
    assert (report.ok, [fault.status for fault in report.faults]) == (False, ["error"])
    assert validate(project, editor, f"SELECT count(*) {LIVE}").valid


def test_a_view_is_read_from_the_warehouse(watcher, lab):
    lab.sql(warehouse_sql() + f"CREATE VIEW live AS SELECT * {LIVE}; CREATE VIEW every AS SELECT covers FROM orders")
    watcher.connect(lab.url)
    write_entries(watcher.project.root, schema=lab.schema)
    verdicts = [
        validate(watcher.project, COMMAND_LINE, f"SELECT sum(covers) FROM {name}") for name in ("live", "every")
    ]
    assert [[each.kind for each in verdict.violations] for verdict in verdicts] == [[], ["rule"]]


@pytest.fixture
def connected(cli, lite, tmp_path):
    lite.sql(warehouse_sql())
    cli("connect", "wh", lite.url)
    write_entries(tmp_path)
    return cli


def test_validate_from_the_command_line(connected, tmp_path):
    assert connected("validate", f"SELECT count(*) {LIVE}").out.startswith(
        "The SQL is valid. It keeps the rules voided"
    )
    wrong = connected("validate", "SELECT count(*) FROM orders")
    assert (wrong.status, "Add orders.status <> 'voided'" in wrong.out) == (1, True)
    (tmp_path / "q.sql").write_text("SELECT count(*)\r\nFROM orders;", encoding="utf-16")
    waived = connected("validate", "--file", "q.sql", "--waive", "voided_excluded", "--json")
    assert (waived.status, waived.json["rules_waived"]) == (0, ["voided_excluded"])
    assert "Did you mean 'voided_excluded'?" in connected("validate", "SELECT 1", "--waive", "voided_exclude").err
    assert connected("validate").status == 2
    requests = [{"sql": "DROP TABLE orders"}, {"sql": ""}, {"query": "SELECT 1"}]
    (tmp_path / "batch").write_text("\n".join(map(json.dumps, requests)))
    write, empty, malformed = connected("validate", "--batch", "batch").json
    assert [each["violations"][0]["kind"] for each in (write, empty)] == ["not_read_only", "syntax"]
    assert "'sql' is missing" in malformed["error"]


def test_the_connection_is_the_one_that_has_the_tables(connected, duck):
    duck.sql("CREATE TABLE orders (n int); CREATE TABLE visits (n int)")
    connected("connect", "web", duck.url)
    assert connected("validate", "SELECT n FROM visits", "--json").json["connection"] == "web"
    assert connected("validate", "SELECT 1 FROM orders", "--json").json["connection"] == "wh"
    assert connected("validate", "SELECT n FROM orders", "--connection", "web").status == 0


def test_check_from_the_command_line(connected, tmp_path):
    assert connected("semantic", "check").out == "Checked 4 tables, 10 measures and 5 rules. All are sound.\n"
    write_entries(tmp_path, {"rules.yaml": RULES.replace("require: status", "require: statos")})
    broken = connected("semantic", "check", "--offline")
    assert broken.status == 1
    assert all(part in broken.out for part in ("semantic/rules.yaml:6", "Did you mean 'status'?", "net_sales"))
    assert connected("validate", f"SELECT count(*) {LIVE}").status == 2
    (tmp_path / "shop.sqlite").unlink()
    assert connected("semantic", "check").status == 2
    write_entries(tmp_path, dict.fromkeys(ENTRIES, ""))
    assert "no entries to check" in connected("semantic", "check").err


def test_reading_beneath_a_table_with_rules_is_warned_of(watcher, lite):
    lite.sql("CREATE TABLE till (id integer, state text); CREATE VIEW tickets AS SELECT * FROM till")
    entries = "connection: wh\ntables: [{name: tickets, table: main.tickets}]\n"
    entries += "rules: [{name: no_voids, table: tickets, require: state <> 'void'}]\n"
    project = open_restaurant(watcher, lite, {"tickets.yaml": entries})
    beneath, beside = (validate(project, COMMAND_LINE, f"SELECT count(*) FROM {name}") for name in ("till", "orders"))
    assert beneath.valid and not beside.warnings
    assert [each.message for each in beneath.warnings] == [
        "main.tickets is made from main.till, and has rules that are not checked here: no_voids."
    ]
