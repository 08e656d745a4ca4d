import copy
import random
import sqlite3
from zoneinfo import ZoneInfo

import pytest
from pydantic import TypeAdapter, ValidationError

from weirkeep.agents.transforms import Operation, apply_operations
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError

OPERATIONS = TypeAdapter(list[Operation])
GIFTS = [
    {"id": 1, "donor": "Ada", "amount": 900, "fund": {"name": "River"}},
    {"id": 2, "donor": "bo", "amount": "1200.5", "fund": {"name": "Hill"}, "note": "late"},
    {"id": 3, "donor": "Ada", "amount": None, "fund": None},
    {"id": 4, "donor": "Cy", "amount": 10_000, "fund": {"name": "River"}},
]


def applied(records, *operations, **options):
    before = copy.deepcopy(records)
    result = apply_operations(records, OPERATIONS.validate_python(operations), **options)
    assert records == before
    return result


def kept(values, operator, value, **options):
    test = {"type": "filter", "field": "v", "operator": operator, "value": value}
    return [record["v"] for record in applied([{"v": each} for each in values], test, **options)]


def ids(*operations):
    return [record["id"] for record in applied(GIFTS, *operations)]


@pytest.mark.parametrize(
    ("values", "operator", "value", "expected"),
    [
        ([900, "1000", "10000", None, "", "n/a"], "gte", 1000, ["1000", "10000"]),
        ([900, 1200], ">", "1000", [1200]),
        (["$1,200.50", "$900.00"], "gt", 1000, ["$1,200.50"]),
        (["1.200,50", "900,00"], "gt", 1000, ["1.200,50"]),
        ([7, "7", 7.0, "007", True], "eq", "7", [7, "7", 7.0]),
        ([1, True, "true", "no"], "eq", True, [True, "true"]),
        ([2**63 + 1, 2**63], "eq", str(2**63), [2**63]),
        (["open", "closed", None], "ne", "closed", ["open", None]),
        ([0, None], "eq", None, [None]),
        ([0, None, "", False], "not_null", None, [0, False]),
        (["NY", "CA", "TX"], "in", "NY, TX", ["NY", "TX"]),
        ([1, "2", 3], "not_in", [1, 2], [3]),
        (["River Fund", "Hill", None], "contains", "river", ["River Fund"]),
        ([["a", "b"], ["ab"]], "contains", "a", [["a", "b"]]),
        (["a.pdf", "pdf.a"], "ends_with", ".PDF", ["a.pdf"]),
        ([1, 5, 9], "between", [5, 9], [5, 9]),
        (["2026-01-31T22:00:00", "2026-02-01"], "lte", "2026-01-31", ["2026-01-31T22:00:00"]),
        (["2026-01-31T22:00:00", "2026-02-01"], "gt", "2026-01-31", ["2026-02-01"]),
        (["2026-01-31T22:00:00", "2026-02-01"], "eq", "2026-01-31", ["2026-01-31T22:00:00"]),
        (["2026-01-31T10:00+02:00", "2026-01-31T09:30Z"], "gt", "2026-01-31T09:00Z", ["2026-01-31T09:30Z"]),
        (["01/02/2026", "25/01/2026"], "gte", "2026-02-01", ["01/02/2026"]),
        (["Sat, 31 Jan 2026 10:00:00 GMT"], "lt", "2026-02-01", ["Sat, 31 Jan 2026 10:00:00 GMT"]),
    ],
)
def test_a_filter_compares_as_people_mean_it(values, operator, value, expected):
    assert kept(values, operator, value) == expected


def test_a_day_begins_in_the_playbooks_zone():
    late = ["2026-02-01T03:00:00Z"]
    assert kept(late, "gte", "2026-02-01") == late
    assert kept(late, "gte", "2026-02-01", zone=ZoneInfo("America/New_York")) == []


@pytest.mark.parametrize(
    ("values", "value", "said"),
    [
        ([1, "many"], 0, "'v' of record 2 is 'many', which is not a number"),
        (["01/02/2026"], "2026-01-15", "can be read in two ways"),
        (["2026-01-31"], "last week", "holds dates"),
        ([1], None, "has null for its value"),
    ],
)
def test_what_cannot_be_compared_is_an_error(values, value, said):
    with pytest.raises(InvalidInputError, match=said):
        kept(values, "gt", value)


@pytest.mark.parametrize(
    "operation",
    [
        {"type": "filter", "field": "amont", "operator": "is_null"},
        {"type": "filter", "expression": "amont > 1"},
        {"type": "sort", "field": "amont"},
        {"type": "select", "fields": ["id", "amont"]},
        {"type": "rename", "fields": {"amont": "x"}},
        {"type": "derive", "field": "x", "expression": "amont * 2"},
        {"type": "dedupe", "fields": "amont"},
        {"type": "group", "aggregates": [{"function": "sum", "field": "amont"}]},
        {"type": "join", "with": GIFTS, "on": "id", "right_on": "amont"},
    ],
)
def test_a_misspelt_field_is_an_error_unless_there_are_no_records(operation):
    with pytest.raises(InvalidInputError, match=r"Operation 1 .* 'amont'\. Did you mean 'amount'"):
        applied(GIFTS, operation)
    if operation["type"] not in ("join", "group"):
        assert applied([], operation) == []


def test_nested_fields_are_reached_and_checked():
    assert ids({"type": "filter", "field": "fund.name", "value": "River"}) == [1, 4]
    assert ids({"type": "filter", "expression": "fund.name == 'Hill'"}) == [2]
    for misspelt in ({"field": "fund.nam", "value": "River"}, {"expression": "fund.nam == 'Hill'"}):
        with pytest.raises(InvalidInputError, match=r"Did you mean 'fund\.name'"):
            ids({"type": "filter", **misspelt})


def test_a_field_is_still_known_after_its_records_were_filtered_out():
    assert ids({"type": "filter", "field": "donor", "value": "Ada"}, {"type": "sort", "field": "note"}) == [1, 3]


def test_sorting_reads_numbers_ignores_case_and_puts_nulls_last():
    assert ids({"type": "sort", "field": "amount", "direction": "desc"}) == [4, 2, 1, 3]
    assert ids({"type": "sort", "field": "amount"}) == [1, 2, 4, 3]
    assert ids({"type": "sort", "by": ["donor", "id"], "direction": "descending"}) == [4, 2, 3, 1]


def test_records_are_reshaped():
    assert applied(
        GIFTS,
        {"type": "limit", "count": 1, "offset": 1},
        {"type": "derive", "field": "double", "expression": "amount * 2"},
        {"type": "rename", "fields": {"donor": "id", "id": "donor", "fund.name": "to"}},
        {"type": "select", "fields": ["to", "id", "double"]},
    ) == [{"to": "Hill", "id": "bo", "double": 2401}]
    with pytest.raises(InvalidInputError, match="Two fields would be named 'id'"):
        ids({"type": "rename", "fields": {"donor": "id"}})


def test_duplicates_go_but_records_without_the_key_stay():
    assert ids({"type": "dedupe", "fields": "donor", "keep": "last"}) == [2, 3, 4]
    assert ids({"type": "dedupe", "fields": "note"}) == [1, 2, 3, 4]
    assert applied(GIFTS + GIFTS, {"type": "dedupe"}) == GIFTS


def test_a_join_keeps_both_sides_fields_and_has_a_limit(monkeypatch):
    people = {"results": [{"donor": "Ada", "id": "p1"}], "count": 1}
    assert applied(GIFTS, {"type": "join", "with": people, "on": "donor"})[0] == GIFTS[0] | {"right_id": "p1"}
    assert ids({"type": "join", "with": people, "on": "donor", "how": "anti"}) == [2, 4]
    monkeypatch.setattr(limits, "STEP_RECORDS", 5)
    with pytest.raises(InvalidInputError, match="would give 6 records"):
        ids({"type": "join", "with": GIFTS, "on": "donor"})


@pytest.mark.parametrize("seed", range(5))
def test_groups_and_joins_agree_with_sql(seed):
    pick, database = random.Random(seed).choice, sqlite3.connect(":memory:")
    tables = {name: [{"k": pick([1, 2, 3, None]), name: pick([1, 5, 8, None])} for _ in range(12)] for name in "ab"}
    for name, records in tables.items():
        database.execute(f"CREATE TABLE {name} (k, {name})")
        database.executemany(f"INSERT INTO {name} VALUES (:k, :{name})", records)
    functions = ("count", "count_distinct", "sum", "avg", "min", "max")
    found = applied(
        tables["a"],
        {"type": "join", "with": tables["b"], "on": "k", "how": "left"},
        {"type": "group", "by": "a", "aggregates": [{"function": each, "field": "b"} for each in functions]},
        {"type": "sort", "field": "a"},
    )
    figures = "count(b), count(DISTINCT b), total(b), avg(b), min(b), max(b)"
    expected = database.execute(f"SELECT a, {figures} FROM a LEFT JOIN b USING (k) GROUP BY a ORDER BY a NULLS LAST")
    assert [tuple(record.values()) for record in found] == expected.fetchall()


@pytest.mark.parametrize(
    ("operation", "said"),
    [
        ({"type": "filter", "field": "a", "operator": "gt"}, "needs a value"),
        ({"type": "derive", "field": "a", "expression": "1 +"}, "expression"),
        ({"type": "group", "by": "count"}, "two results would be named 'count'"),
    ],
)
def test_an_incomplete_operation_is_refused_before_it_runs(operation, said):
    with pytest.raises(ValidationError, match=said):
        OPERATIONS.validate_python([operation])


def test_the_action_takes_a_whole_output(run):
    total = {"type": "group", "aggregates": [{"function": "sum", "field": "v", "as": "total"}]}
    output = run("transform_data", data={"columns": ["v"], "rows": [[0.1], [0.2]]}, operations=[total])
    assert output == {"results": [{"total": 0.3}], "count": 1}
