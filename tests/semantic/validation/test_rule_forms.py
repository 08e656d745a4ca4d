import pytest

from tests.support.restaurant import TABLES
from weirkeep.core.refs import TableName
from weirkeep.semantic.compiler.fragments import expression
from weirkeep.semantic.net_rules import with_netting
from weirkeep.warehouse.structure import Column, Family, Table, TableKind

CLOSED = "FROM orders WHERE status = 'closed'"
NET = "subtotal - refund_amount - platform_fee"
LESS_VOIDED = (
    "SELECT a.n - coalesce(v.n, 0) FROM (SELECT location_id k, count(*) n FROM orders GROUP BY 1) a LEFT JOIN "
    "(SELECT location_id k, count(*) n FROM orders WHERE status = 'voided' GROUP BY 1) v ON a.k {} v.k"
)
LONG_UNION = " UNION ALL ".join(f"SELECT {NET} x {CLOSED} AND covers % {n} = 0" for n in range(2, 10))
RECENT = "o.location_id = l.location_id AND o.order_date"


def rule(form, table="orders"):
    return f"connection: wh\nrules:\n  - name: r\n    {f'table: {table}' if table else ''}\n    {form}\n"


def broken(verdict):
    assert {each.kind for each in verdict.violations} <= {"rule"}, verdict.violations
    return {each.rule for each in verdict.violations}


@pytest.fixture(scope="module")
def restaurant(validator):
    return validator(None)


@pytest.mark.parametrize(
    ("required", "condition", "holds"),
    [
        ("covers > 2", "covers >= 3", True),
        ("covers >= 3", "covers > 2", True),
        ("subtotal >= 3", "subtotal > 2", False),
        ("covers > 2", "covers IN (3, 4) OR covers - 1 = 9", True),
        ("covers > 2", "NOT covers <= 2", True),
        ("covers > 2", "covers > '5'", True),
        ("covers > 2", "covers > 2 OR covers IS NULL", False),
        ("covers > 2", "coalesce(covers, 0) > 2", True),
        ("covers > 2", "coalesce(covers, 9) > 2", False),
        ("covers > 2", "covers = location_id AND location_id = 3", True),
        ("covers BETWEEN 1 AND 8", "covers > 0 AND covers < 9", True),
        ("subtotal > refund_amount", "refund_amount < subtotal", True),
        ("subtotal >= refund_amount", "refund_amount = subtotal", True),
        ("subtotal > refund_amount", "refund_amount <= subtotal", False),
        ("refund_amount IS NULL", "NOT (refund_amount IS NOT NULL)", True),
        ("refund_amount IS NOT NULL", "refund_amount > 0", True),
        ("status = 'closed'", "status <> 'voided'", False),
        ("status = 'closed'", "status = 'closed' OR status IS NULL", False),
        ("status NOT IN ('a', 'b')", "status <> 'a'", False),
        ("status NOT IN ('a', 'b')", "status <> 'b' AND NOT status = 'a'", True),
        ("status NOT LIKE 'test%'", "status = 'closed'", True),
        ("status NOT LIKE 'test%'", "status <> 'test'", False),
        ("status NOT LIKE 'test%'", "status !~ '^test'", True),
        ("status NOT LIKE 'test%'", "NOT starts_with(status, 'test')", True),
        ("status NOT LIKE 'test%'", "status !~ '^test$'", False),
        ("status IN ('a', 'b', 'c')", "regexp_matches(status, '^(a|b)$')", True),
        ("status IN ('a', 'b', 'c')", "regexp_matches(status, '^a|b$')", False),
        ("status !~ '^v[aeiou]'", "status IN ('closed', 'open')", True),
        ("status !~ '^v[aeiou]'", "status IN ('closed', 'void')", False),
        ("covers <> 4", "covers % 2 = 1", True),
        ("covers <> 4", "covers % 2 = 0", False),
        ("year(order_date) > 2020", "order_date = DATE '2024-05-01'", True),
        ("order_date >= '2026-01-01'", "year(order_date) = 2026", True),
        ("order_date >= '2026-01-02'", "extract(year FROM order_date) = 2026", False),
        ("order_date >= '2026-01-01'", "date_trunc('month', order_date) = DATE '2026-02-01'", True),
        ("order_date < '2026-02-15'", "date_trunc('month', order_date) = DATE '2026-02-01'", False),
        ("md5(status) <> 'x' OR covers = 1", "MD5(status) != 'x'", True),
        ("NOT delivery", "fulfillment_type = 'dine_in'", True),
        ("order_date >= '2026-01-01'", "order_date > DATE '2025-12-31'", True),
        ("updated_at >= '2026-01-01'", "updated_at > DATE '2025-12-31'", False),
        ("updated_at >= '2026-01-01'", "updated_at::date > '2025-12-31'", True),
        ("order_date >= '2026-01-01'", "order_date >= current_date - 7", True),
        ("order_date <= current_date", "order_date BETWEEN '2026-01-01' AND '2026-02-01'", True),
        (
            "order_id NOT IN (SELECT order_id FROM order_items)",
            "order_id NOT IN (SELECT i.order_id FROM order_items i)",
            True,
        ),
        ("order_id NOT IN (SELECT order_id FROM order_items)", "order_id IN (SELECT order_id FROM order_items)", False),
    ],
)
def test_a_required_condition_holds_where_it_is_implied(validator, required, condition, holds):
    verdict = validator(rule(f"require: {required}"))(f"SELECT count(*) FROM orders WHERE {condition}")
    assert (broken(verdict), list(verdict.rules_checked)) == (set() if holds else {"r"}, ["r"])


@pytest.mark.parametrize(
    ("dialect", "condition", "holds"),
    [
        ("mysql", "status = 'VOIDED'", False),
        ("mysql", "upper(status) <> 'Voided'", True),
        ("sqlite", "status LIKE 'VOID%'", False),
        ("postgres", "status LIKE 'VOID%'", True),
        ("postgres", "status !~* '^VOID'", True),
        ("postgres", "status !~ '^VOID'", False),
        ("postgres", "status !~ '\\bvoided'", False),
        ("postgres", "status NOT SIMILAR TO '(void|test)%'", True),
        ("postgres", "status NOT SIMILAR TO 'void.*'", False),
        ("postgres", "status NOT LIKE ALL (ARRAY['void%', 'x'])", True),
        ("postgres", "status NOT LIKE ANY (ARRAY['void%', 'x'])", False),
        ("postgres", "status <> ALL ('{test, voided}'::text[])", True),
        ("mysql", "status NOT REGEXP '^VOI+D'", True),
        ("trino", "NOT regexp_like(status, 'voi?d')", True),
    ],
)
def test_text_is_compared_as_the_engine_compares_it(validator, dialect, condition, holds):
    assert validator(dialect=dialect)(f"SELECT count(*) FROM orders WHERE {condition}").has("rule") != holds


@pytest.mark.parametrize(
    ("dialect", "required", "alike", "unlike"),
    [
        (
            "duckdb",
            "month(updated_at)",
            ["extract(months FROM updated_at)", "date_part('mon', updated_at)", "month(updated_at::date)"],
            ["date_part('minute', updated_at)", "date_part('m', updated_at)", "month(order_date)"],
        ),
        ("duckdb", "hour(updated_at)", ["datepart('hour', updated_at)"], ["hour(updated_at::date)"]),
        ("duckdb", "dayofweek(order_date)", ["date_part('dow', order_date)"], ["isodow(order_date)"]),
        ("duckdb", "day(order_date)", ["dayofmonth(order_date)"], ["date_part(status, order_date)"]),
        ("duckdb", "updated_at::date", ["date_trunc('day', updated_at)"], ["date_trunc('hour', updated_at)"]),
        (
            "postgres",
            "date_trunc('month', updated_at)",
            ["date_trunc('MONTHS', updated_at::date)"],
            ["date_trunc('month', updated_at, 'Asia/Tokyo')", "date_trunc('year', updated_at)"],
        ),
        (
            "postgres",
            "extract(month FROM updated_at)",
            ["date_part('month', updated_at)"],
            ["date_part('month', updated_at AT TIME ZONE 'Asia/Tokyo')"],
        ),
        ("mysql", "extract(day FROM updated_at)", ["dayofmonth(updated_at)"], ["dayofyear(updated_at)"]),
        ("mysql", "dayofweek(order_date)", [], ["weekday(order_date)"]),
        ("trino", "extract(quarter FROM order_date)", ["quarter(order_date)"], ["month(order_date)"]),
        (
            "mysql",
            "coalesce(covers, order_id)",
            ["ifnull(covers, order_id)", "nvl2(covers, covers, order_id)"],
            ["ifnull(order_id, covers)", "nvl2(covers, order_id, covers)"],
        ),
    ],
)
def test_a_function_may_be_spelt_unlike_its_rule(validator, dialect, required, alike, unlike):
    other = "order_date" if "trunc" in required or "::" in required else "location_id"
    verdict = validator(rule(f"require: {required} <> {other}"), dialect)
    found = {each: broken(verdict(f"SELECT count(*) FROM orders WHERE {each} <> {other}")) for each in alike + unlike}
    assert [each for each, rules in found.items() if not rules] == alike


@pytest.mark.parametrize(
    ("condition", "holds"),
    [("covers / 2 < 2", False), ("covers / 2.0 < 2", True), ("covers::numeric / nullif(2, 0) < 2", True)],
)
def test_a_rules_division_keeps_the_remainder_that_postgres_drops(validator, condition, holds):
    verdict = validator(rule("require: covers / 2 < 2"), "postgres")
    assert verdict(f"SELECT count(*) FROM orders WHERE {condition}").has("rule") != holds


@pytest.mark.parametrize(
    ("dialect", "sql", "is_right"),
    [
        ("postgres", "SELECT rent, count(*) FROM leases GROUP BY id", True),
        ("postgres", "SELECT city, count(*) FROM locations GROUP BY location_id", False),
        ("duckdb", "SELECT rent, count(*) FROM leases GROUP BY id", False),
        ("mysql", "SELECT city, count(*) FROM locations GROUP BY location_id", True),
        ("sqlite", "SELECT city, count(*) FROM locations", False),
        ("sqlite", "SELECT city, max(seats) FROM locations", True),
    ],
)
def test_a_column_may_go_ungrouped_only_where_the_engine_gives_it_a_meaning(validator, dialect, sql, is_right):
    verdict = validator(dialect=dialect, tables=(table("leases", "id", "rent", primary_key=("id",)),))(sql)
    assert [each.kind for each in verdict.violations] == ([] if is_right else ["ungrouped_column"])


@pytest.mark.parametrize(
    ("sql", "note"),
    [
        (f"SELECT sum({NET}) {CLOSED}", "loses the whole of a row whose refund_amount is NULL"),
        (f"SELECT sum(subtotal) - sum(refund_amount) - sum(platform_fee) {CLOSED}", "platform_fee comes off every row"),
        (f"SELECT sum(DISTINCT covers) {CLOSED}", "only once"),
        (LESS_VOIDED.format("="), "If location_id is ever NULL"),
        (LESS_VOIDED.format("=").replace("LEFT ", ""), "is lost or NULL"),
        (LESS_VOIDED.format("=").replace("coalesce(v.n, 0)", "v.n"), "is lost or NULL"),
        (LESS_VOIDED.format("IS NOT DISTINCT FROM"), None),
    ],
)
def test_what_only_the_data_can_settle_is_noted(restaurant, sql, note):
    verdict = restaurant(sql)
    assert not verdict.violations
    assert note in " ".join(verdict.notes) if note else all("status is NULL" in x for x in verdict.notes)


def test_rows_of_unknown_status_are_let_through_with_a_note(validator):
    verdict = validator()
    assert not verdict("SELECT count(*) FROM orders WHERE status <> 'voided'").notes
    [note] = verdict("SELECT count(*) FROM orders WHERE status IS DISTINCT FROM 'voided'").notes
    assert note.startswith("Rows of main.orders in which status is NULL count here.")


@pytest.mark.parametrize(
    ("sql", "rules"),
    [
        (f"SELECT sum({NET}), avg({NET}), max(subtotal), sum(covers), sum(refund_amount) {CLOSED}", ""),
        (f"SELECT round(sum(subtotal - (refund_amount + coalesce(platform_fee, 0))) / count(*), 2) {CLOSED}", ""),
        (f"SELECT sum(subtotal) - coalesce(sum(refund_amount), 0) - sum(platform_fee) {CLOSED}", ""),
        (f"SELECT 2 * sum(subtotal::decimal(9, 2)) - sum(2 * (refund_amount + platform_fee)) {CLOSED}", ""),
        (f"SELECT sum(subtotal - refund_amount - if(fulfillment_type = 'delivery', platform_fee, 0)) {CLOSED}", ""),
        (f"SELECT sum(subtotal - refund_amount) {CLOSED} AND fulfillment_type = 'dine_in'", ""),
        (f"SELECT sum(subtotal - refund_amount) FILTER (fulfillment_type <> 'delivery') {CLOSED}", ""),
        (f"SELECT sum(net) FROM (SELECT {NET} AS net {CLOSED})", ""),
        (f"SELECT sum(a) - sum(b) FROM (SELECT sum(subtotal) a, sum(refund_amount + platform_fee) b {CLOSED})", ""),
        (f"SELECT (SELECT sum(subtotal - platform_fee) {CLOSED}) - (SELECT sum(refund_amount) {CLOSED})", ""),
        (
            f"SELECT sum(x) FROM (SELECT subtotal - platform_fee x {CLOSED} UNION ALL SELECT -refund_amount {CLOSED})",
            "",
        ),
        (f"SELECT sum({NET} - platform_fee) {CLOSED}", "platform_fees_excluded"),
        pytest.param(f"SELECT sum(x) FROM ({LONG_UNION})", "", id="a long union"),
        (f"SELECT subtotal {CLOSED} AND subtotal > 5", ""),
        (f"SELECT sum(subtotal) AS gross_sales {CLOSED}", ""),
        (f"SELECT sum(subtotal) AS net_sales {CLOSED}", "refunds_netted platform_fees_excluded"),
        (f"SELECT avg(subtotal) AS gross_sales {CLOSED}", "refunds_netted platform_fees_excluded"),
        (f"SELECT sum(subtotal - refund_amount) {CLOSED}", "platform_fees_excluded"),
        (f"SELECT sum(subtotal + refund_amount - platform_fee) {CLOSED}", "refunds_netted"),
        (f"SELECT sum(subtotal - platform_fee) - avg(refund_amount) {CLOSED}", "refunds_netted"),
        (f"SELECT sum(covers) / sum(subtotal - platform_fee) {CLOSED}", "refunds_netted"),
        (f"SELECT sum(subtotal - refund_amount - if(covers > 2, platform_fee, 0)) {CLOSED}", "platform_fees_excluded"),
        (f"SELECT covers {CLOSED} GROUP BY 1 HAVING sum(subtotal - platform_fee) > 5", "refunds_netted"),
        ("SELECT count(*) AS voided_count FROM orders WHERE status = 'voided'", ""),
        ("SELECT sum(covers) AS voided_count FROM orders", "voided_excluded"),
        ("SELECT count(*) AS voided_count FROM orders", "voided_excluded"),
        ("SELECT sum(abs(subtotal - platform_fee)) FROM orders WHERE status = 'closed'", "refunds_netted"),
        ("SELECT sum(greatest(subtotal - refund_amount, 0) - platform_fee) FROM orders WHERE status = 'closed'", ""),
        ("SELECT sum(seats) FROM locations", ""),
    ],
)
def test_netted_amounts_and_waivers(restaurant, sql, rules):
    assert broken(restaurant(sql)) == set(rules.split())


def test_what_is_doubtful_but_breaks_nothing_is_noted(restaurant):
    items = restaurant("SELECT sum(price) FROM order_items JOIN orders USING (order_id)")
    odd = restaurant("SELECT dish FROM order_items JOIN locations ON price = seats")
    assert not items.violations and not odd.violations
    assert "that the rule voided_excluded leaves out" in next(iter(items.notes))
    assert "no entry knows of that join" in next(iter(odd.notes))


@pytest.mark.parametrize(
    ("sql", "netted"),
    [
        ("sum(subtotal)", "SUM((subtotal - COALESCE(refund_amount, 0)))"),
        ("sum(covers) / avg(2 * subtotal)", "SUM(covers) / AVG(2 * (subtotal - COALESCE(refund_amount, 0)))"),
        (
            "sum(if(covers > 1, subtotal - refund_amount, subtotal))",
            "SUM(CASE WHEN covers > 1 THEN subtotal - refund_amount ELSE (subtotal - COALESCE(refund_amount, 0)) END)",
        ),
        ("sum(subtotal) - sum(refund_amount)", None),
        ("sum(-(coalesce(refund_amount, 0) - Subtotal))", None),
        ("max(subtotal) + count(*) FILTER (subtotal > 5)", None),
    ],
)
def test_a_measure_loses_only_what_it_does_not_already_subtract(restaurant, sql, netted):
    tree = expression(sql, "duckdb")
    assert with_netting(restaurant.layer.rules["refunds_netted"], tree, "duckdb").sql() == (netted or tree.sql())


def test_a_rule_can_be_set_aside_and_the_verdict_says_so(restaurant):
    verdict = restaurant("SELECT count(*) FROM orders", waive=["voided_excluded"])
    assert (broken(verdict), list(verdict.rules_waived)) == (set(), ["voided_excluded"])


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        (f"EXISTS (SELECT 1 FROM orders o WHERE {RECENT} >= current_date - INTERVAL 30 DAY)", True),
        (f"EXISTS (SELECT 1 FROM orders o WHERE {RECENT} > now() - INTERVAL '1 week' AND covers > 1)", True),
        ("location_id IN (SELECT DISTINCT location_id FROM orders WHERE order_date >= current_date - 30)", True),
        ("location_id IN (SELECT location_id FROM orders GROUP BY 1 HAVING max(order_date) > current_date - 9)", True),
        (f"EXISTS (SELECT 1 FROM orders o WHERE {RECENT} >= current_date - 31)", False),
        (f"NOT EXISTS (SELECT 1 FROM orders o WHERE {RECENT} >= current_date - 30)", False),
        (f"seats > 5 OR EXISTS (SELECT 1 FROM orders o WHERE {RECENT} >= current_date - 30)", False),
        ("EXISTS (SELECT 1 FROM orders WHERE order_date >= current_date - 30)", False),
        ("true", False),
    ],
)
def test_a_has_rule_needs_a_related_row(validator, condition, holds):
    verdict = validator(rule("has: {table: orders, within_days: 30}", "locations"))
    assert broken(verdict(f"SELECT sum(seats) FROM locations l WHERE {condition}")) == (set() if holds else {"r"})


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "sqlite", "mysql", "trino"])
def test_the_fix_that_is_offered_makes_the_statement_valid(validator, dialect):
    verdict = validator(rule("has: {table: orders, within_days: 30, where: NOT delivery}", "locations"), dialect)
    [violation] = verdict("SELECT count(*) FROM locations l").violations
    condition = violation.fix.removeprefix("Add ").partition(" to the WHERE")[0]
    assert not verdict(f"SELECT count(*) FROM locations l WHERE {condition}").violations


@pytest.mark.parametrize(
    ("dialect", "week", "first"),
    [
        ("duckdb", "date_trunc('week', order_date)", "monday"),
        ("duckdb", "date_trunc('week', order_date + 1) - 1", "sunday"),
        ("duckdb", "time_bucket(INTERVAL 1 WEEK, order_date)", "monday"),
        ("duckdb", "strftime(order_date, '%Y-%U')", "sunday"),
        ("duckdb", "order_date - dayofweek(order_date)::int", "sunday"),
        ("duckdb", "date_part('week', order_date)", "monday"),
        ("postgres", "date_trunc('week', order_date + INTERVAL '2 days') - INTERVAL '2 days'", "saturday"),
        ("postgres", "extract(week FROM order_date)", "monday"),
        ("postgres", "order_date - (extract(isodow FROM order_date)::int - 1)", "monday"),
        ("postgres", "order_date - extract(isodow FROM order_date)::int % 7", "sunday"),
        ("postgres", "order_date - (extract(dow FROM order_date) + 1) % 7 * INTERVAL '1 day'", "saturday"),
        ("mysql", "yearweek(order_date)", "sunday"),
        ("mysql", "week(order_date, 3)", "monday"),
        ("sqlite", "date(order_date, 'weekday 0', '-6 days')", "monday"),
        ("sqlite", "date(order_date, '-6 days', 'weekday 0')", "sunday"),
        ("sqlite", "strftime('%W', order_date)", "monday"),
    ],
)
def test_weeks_start_on_the_rules_day_and_so_do_those_of_the_fix(validator, dialect, week, first):
    assert not validator(rule(f"week_start: {first}", None), dialect)(f"SELECT {week} FROM orders").violations
    other = validator(rule("week_start: thursday", None), dialect)
    [violation] = other(f"SELECT {week} FROM orders").violations
    assert f"start on {first.title()}" in violation.message
    fixed = violation.fix.removeprefix("Use ").partition(", with")[0]
    assert not other(f"SELECT {fixed} FROM (SELECT order_date AS d FROM orders) t").violations


def table(name, *columns, kind=TableKind.TABLE, **more):
    return Table(TableName("main", name), kind, tuple(Column(each, "int", Family.INTEGER) for each in columns), **more)


def test_views_are_looked_into(validator):
    views = {
        "live": "CREATE VIEW live (id, amount) AS SELECT order_id, subtotal FROM orders WHERE status = 'closed'",
        "every": "SELECT order_id AS id, subtotal AS amount FROM orders;",
        "totals": "SELECT location_id AS id, sum(subtotal) AS amount FROM orders GROUP BY 1",
        "lines": "SELECT id, amount FROM live JOIN order_items ON order_id = id",
        "secret": None,
    }
    verdict = validator(tables=[table(name, "id", "amount", kind=TableKind.VIEW) for name in views], views=views)
    found = {name: [each.kind for each in verdict(f"SELECT sum(amount) FROM {name}").violations] for name in views}
    assert found == {"live": [], "every": ["rule"], "totals": ["rule"], "lines": ["fan_out"], "secret": ["unchecked"]}
    assert [name.table for name in verdict("SELECT id FROM lines").tables] == ["lines", "live", "orders", "order_items"]


def test_a_join_to_a_table_with_no_known_key_passes_with_a_note(validator):
    verdict = validator(
        tables=[table("notes", "location_id"), table("leases", "id", "location_id", primary_key=("id",))]
    )
    trusted = verdict("SELECT sum(seats) FROM locations JOIN notes USING (location_id)")
    assert not trusted.violations
    assert "only one row of main.notes" in next(iter(trusted.notes))
    assert verdict("SELECT sum(seats) FROM locations JOIN leases USING (location_id)").has("fan_out")


def test_a_declared_many_side_fans_out_even_without_a_primary_key(validator):
    verdict = validator(entries=TABLES.replace("    primary_key: [item_id]\n", ""))
    assert verdict(f"SELECT sum(covers) FROM order_items JOIN (SELECT * {CLOSED}) o USING (order_id)").has("fan_out")


def test_what_a_broken_rule_may_govern_is_not_called_valid(validator):
    verdict = validator(rule("require: state <> 'voided'"))
    [violation] = verdict("SELECT count(*) FROM orders").violations
    assert (violation.kind, violation.rule) == ("unchecked", "r")
    assert not verdict("SELECT count(*) FROM locations").violations
    assert not verdict("SELECT order_id FROM orders").violations


@pytest.mark.parametrize(
    ("sql", "fix"),
    [
        ("SELECT subtotl FROM orders", "Did you mean 'subtotal'?"),
        ("SELECT channel FROM orders", "Did you mean 'fulfillment_type'?"),
        ("SELECT 1 FROM tickets_v2", "Did you mean 'main.orders'?"),
        ("SELECT revenue FROM orders", "`weirkeep query --metrics net_sales --explain`"),
        ("SELECT 1 FROM orders o WHERE delivery", """Write "o"."fulfillment_type" = 'delivery'."""),
        ("SELECT 1 FROM orders o JOIN locations l ON covers = seats", "Join on o.location_id = l.location_id"),
        (f"SELECT sum(subtotal - platform_fee) {CLOSED}", "Subtract COALESCE(refund_amount, 0) from subtotal."),
    ],
)
def test_a_fix_says_what_to_write(restaurant, sql, fix):
    [violation] = restaurant(sql).violations
    assert fix in violation.fix


def test_postgres_minds_case_in_quotes_and_knows_no_alias_in_where(validator):
    verdict = validator(dialect="postgres", tables=[table("Leases", "Rent")])
    assert not verdict('SELECT "Rent" AS r, CITY FROM "Leases", LOCATIONS ORDER BY r').violations
    for sql in ('SELECT rent FROM "Leases"', "SELECT 1 FROM Leases", "SELECT seats AS s FROM locations WHERE s > 1"):
        assert verdict(sql).has("unknown_column", "unknown_table"), sql


@pytest.mark.parametrize("step", ["SELECT a.x FROM t{0} a, t{0} b", "SELECT x + x AS x FROM t{0}"])
def test_a_short_text_that_stands_for_a_vast_query_is_refused(restaurant, step):
    steps = ", ".join(f"t{number + 1} AS ({step.format(number)})" for number in range(40))
    verdict = restaurant(f"WITH t0 AS (SELECT seats AS x FROM locations), {steps} SELECT sum(x) FROM t40")
    assert verdict.has("unchecked")
