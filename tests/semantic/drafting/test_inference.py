"""What a draft makes of names, keys and lineage."""

import pytest

from weirkeep.core.refs import TableName
from weirkeep.semantic.drafting.entries import Existing, draft_entries
from weirkeep.semantic.layer import Source
from weirkeep.warehouse.structure import Column, Family, ForeignKey, Table


def table(name, columns, **facts):
    """A column is an integer unless its family follows a colon."""
    pairs = [[*each.split(":"), "integer"][:2] for each in columns.split()]
    made = tuple(Column(title, family, Family(family)) for title, family in pairs)
    return Table(TableName(*(name.split(".") if "." in name else ("main", name))), columns=made, **facts)


def drafted(*tables, origins=None, existing=None):
    source = Source("wh", "duckdb", {each.name: each for each in tables})
    return {each.table.name: each for each in draft_entries(source, existing or Existing(), origins or {})}


def joins(*tables, **options):
    return {
        f"{name}.{own} = {join.to}.{theirs}": join
        for name, each in drafted(*tables, **options).items()
        for join in each.table.joins
        for own, theirs in join.keys.items()
    }


@pytest.mark.parametrize(
    ("child", "parent", "expected"),
    [
        (("orders", "id customer_id"), ("customers", "id"), "orders.customer_id = customers.id"),
        (("FactSales", "ProductKey"), ("DimProduct", "ProductKey"), "factsales.ProductKey = dimproduct.ProductKey"),
        (("items", "category_id"), ("categories", "category_id"), "items.category_id = categories.category_id"),
        (("orders", "billing_address_id"), ("addresses", "id"), "orders.billing_address_id = addresses.id"),
        (("rules", "security_group_id"), ("securitygroups", "id"), "rules.security_group_id = securitygroups.id"),
        (("disks", "host_uuid:text"), ("hosts", "id uuid:text"), "disks.host_uuid = hosts.uuid"),
        (("orders", "id custkey"), ("customer", "custkey"), "orders.custkey = customer.custkey"),
        (("emp", "id dept_id"), ("dept", "id"), "emp.dept_id = dept.id"),
        (("sales.orders", "store_id"), ("retail.stores", "id"), "orders.store_id = stores.id"),
    ],
)
def test_a_join_is_inferred_from_names(child, parent, expected):
    found = joins(table(*child), table(*parent))
    assert list(found) == [expected]
    assert (found[expected].source, found[expected].kind) == ("column names", "many_to_one")
    assert 0.5 <= found[expected].confidence < 1


def test_prefixed_and_shortened_keys_are_matched():
    customer = table("customer", "c_custkey c_name:text c_phone:text", primary_key=("c_custkey",))
    orders = table("orders", "o_orderkey o_custkey o_status:text")
    assert list(joins(customer, orders)) == ["orders.o_custkey = customer.c_custkey"]


@pytest.mark.parametrize(
    "tables",
    [
        [table("orders", "id"), table("customers", "id")],
        [table("orders", "customer_id:text"), table("customers", "id")],
        [table("orders", "tenant_id"), table("settings", "tenant_id", primary_key=("tenant_id",))],
        [table("orders", "price_id"), table("prices", "price_id day:date", primary_key=("price_id", "day"))],
        [table("crm__deals", "stage_code:text"), table("jobs__stages", "stage_code:text")],
        [table("orders", "user_id"), *(table(f"s{number}.users", "id") for number in range(3))],
        [table("web_page", "web_page_sk web_page_id"), table("catalog_page", "catalog_page_sk catalog_page_id")],
    ],
    ids=[
        "own ids",
        "types differ",
        "a borrowed key",
        "part of a key",
        "another source's codes",
        "many rivals",
        "no role",
    ],
)
def test_no_join_is_invented(tables):
    assert joins(*tables) == {}


def test_the_nearest_of_two_namesakes_is_joined():
    found = joins(table("a.orders", "user_id"), table("a.users", "id"), table("b.users", "id"))
    assert list(found) == ["orders.user_id = a_users.id"]


def test_declared_keys_are_certain_and_two_to_one_table_get_names():
    airports = table("airports", "code:text", primary_key=("code",))
    keys = tuple(ForeignKey((own,), airports.name, ("CODE",)) for own in ("from_code", "to_code"))
    found = joins(airports, table("flights", "from_code:text to_code:text", foreign_keys=keys))
    assert {text: (join.name, join.source, join.confidence) for text, join in found.items()} == {
        "flights.from_code = airports.code": ("from", "foreign key", 1),
        "flights.to_code = airports.code": ("to", "foreign key", 1),
    }


def test_a_renamed_column_keeps_the_join_of_its_origin():
    orders, report = table("orders", "id customer_id"), table("report", "buyer")
    origins = {(report.name, "buyer"): (orders.name, "customer_id")}
    found = joins(orders, report, table("customers", "id"), origins=origins)
    inherited, direct = found["report.buyer = customers.id"], found["orders.customer_id = customers.id"]
    assert inherited.source == "lineage" and inherited.confidence < direct.confidence


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        ("order_items", "order_id quantity", "orders"),
        ("order_items", "order_id quantity created_at:timestamp", None),
        ("refunds", "order_id amount", None),
        ("sales", "ship_date_sk sold_date_sk amount", "sold_date"),
        ("sales", "due_date_sk amount", None),
        ("customers", "id first_order_date_sk", None),
    ],
)
def test_only_a_line_or_a_fact_with_a_date_key_borrows_its_time(name, columns, expected):
    parents = table("orders", "id order_date:date"), table("date_dim", "date_sk date:date year month day")
    assert drafted(table(name, columns), *parents)[name].table.time_from == expected


def test_a_price_times_its_quantity_is_added_up():
    measures = drafted(table("lines", "l_extendedprice l_ext_list_price l_list_price"))["lines"].measures
    assert [each.sql[:3] for each in measures[1:]] == ["sum", "sum", "avg"]


def test_only_evident_measures_are_drafted():
    columns = "id store_id quantity unit_price:decimal tax_amount:decimal tax_rate:decimal balance:decimal year_total"
    assert {each.name: each.sql for each in drafted(table("sales", columns))["sales"].measures} == {
        "sale_count": "count(*)",
        "total_quantity": 'sum("quantity")',
        "average_unit_price": 'avg("unit_price")',
        "total_tax_amount": 'sum("tax_amount")',
    }


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ("_loaded_at:timestamp created_at:timestamp order_date:date", "order_date"),
        ("shipped_at:timestamp created_at:timestamp", "created_at"),
        ("updated_at:timestamp birth_date:date", None),
        ("carrier:text distance time_hour:timestamp", "time_hour"),
        ("amount order_day:date", "order_day"),
        ("amount report_month:date _loaded_at:timestamp", "report_month"),
    ],
)
def test_the_time_is_when_it_happened(columns, expected):
    assert drafted(table("orders", columns))["orders"].table.time == expected


def test_a_name_that_suits_two_tables_goes_to_neither():
    found = drafted(table("orders", "amount"), table("payments", "amount"), table("products", "id cost"))
    names = {measure.name for each in found.values() for measure in each.measures if "count" not in measure.name}
    assert names == {"orders_total_amount", "payments_total_amount"}


def test_versions_of_a_row_are_neither_counted_nor_taken_for_one_row():
    found = drafted(
        table("dim_customer", "customer_id valid_to:date is_current:boolean"), table("orders", "customer_id")
    )
    assert (found["dim_customer"].measures, found["dim_customer"].table.primary_key) == ((), ())
    assert [join.kind for join in found["orders"].table.joins] == ["many_to_many"]


def test_names_are_unique_and_fit_for_a_group_by():
    tables = [table(name, "amount") for name in ("a.Orders", "b.orders", "a.stripe__fees", "a.2024", "a.items")]
    found = drafted(*tables, existing=Existing(frozenset({"items", "total_amount"})))
    assert sorted(found) == ["a_items", "a_orders", "b_orders", "stripe_fees", "t_2024"]
    measures = [measure.name for each in found.values() for measure in each.measures]
    assert len(set(measures)) == len(measures) == 10 and "total_amount" not in measures
