import pytest

from tests.support.restaurant import ENTRIES, MEASURES, RULES, TABLES, catalog, layer_in
from weirkeep.core import limits
from weirkeep.core.errors import NotFoundError
from weirkeep.core.refs import TableName
from weirkeep.semantic.compiler.planning import measure_named
from weirkeep.semantic.layer import Source
from weirkeep.semantic.loading import load_layer
from weirkeep.warehouse.structure import Column, Family, Table

FORMULAS = {"avg_order_value", "labor_cost_ratio"}
ON_ORDERS = {"net_sales", "gross_sales", "order_count", "voided_count", "cover_count", *FORMULAS}
EVERY = {*ON_ORDERS, "item_sales", "labor_cost", "seat_count"}


@pytest.fixture
def load(tmp_path):
    def with_changes(*changes, **more):
        """Each change is a text and what replaces it, in whichever file has it."""
        entries = dict(ENTRIES)
        for old, new in changes:
            name = next(name for name, text in entries.items() if old in text)
            entries[name] = entries[name].replace(old, new, 1)
        return layer_in(tmp_path, entries | {f"{name}.yaml": text for name, text in more.items()})

    return with_changes


def said(layer):
    return [str(problem) for problem in layer.problems]


def test_sound_entries_load_whole(load):
    layer = load()
    assert (said(layer), layer.blocked, layer.gaps) == ([], {}, ())
    assert (set(layer.measures), len(layer.tables), len(layer.rules)) == (EVERY, 4, 5)


def test_every_fault_is_reported_together_with_its_line_and_a_suggestion(load):
    layer = load(
        ("sum(covers)", "sum(cover)"),
        ("labor_cost / net_sales", "labour_cost / net_sales"),
        ("table: order_items, sql", "table: order_item, sql"),
        ("{to: locations,", "{to: location,"),
        ("primary_key: [shift_id]", "primary_key: [shiftid]"),
        ("table: locations, sql", "table: locations, sqll"),
    )
    found = [(*problem.origin, problem.fix) for problem in layer.problems if "Did you" in problem.fix]
    assert found == [
        ("semantic/measures.yaml", 7, "Did you mean 'covers'?"),
        ("semantic/measures.yaml", 8, "Did you mean 'order_items'?"),
        ("semantic/measures.yaml", 10, "Did you mean 'sql'?"),
        ("semantic/measures.yaml", 12, "Did you mean 'labor_cost'?"),
        ("semantic/tables.yaml", 15, "Did you mean 'locations'?"),
        ("semantic/tables.yaml", 25, "Did you mean 'shift_id'?"),
    ]
    assert set(layer.blocked) == {"cover_count", "item_sales", "seat_count", "labor_cost_ratio"}


def test_a_circle_of_formulas_is_named_once_and_blocks_what_uses_it(load):
    circle = "connection: wh\nmeasures:\n- {name: a, formula: b + 1}\n- {name: b, formula: a * 2}\n"
    layer = load(more=circle + "- {name: c, formula: a / net_sales}\n- {name: d, formula: d}\n")
    assert [problem.cause for problem in layer.problems] == [
        "a is defined through itself: a → b → a.",
        "d is defined through itself: d → d.",
    ]
    assert set(layer.blocked) == {"a", "b", "c", "d"}


def test_neither_of_two_measures_with_one_name_is_answered(load):
    layer = load(more="connection: wh\nmeasures:\n- {name: labor_cost, table: staff_schedule, sql: sum(hours)}\n")
    assert said(layer) == [
        "semantic/more.yaml, line 3: The measure labor_cost is already defined in semantic/measures.yaml, line 9. "
        "Remove or rename one of them."
    ]
    assert set(layer.blocked) == {"labor_cost", "labor_cost_ratio"}


@pytest.mark.parametrize(
    ("change", "blocked"),
    [
        (("sql: sum(seats)", "sql: sum(seats), sql: max(seats)"), {"seat_count"}),
        (("waives: [voided_excluded]", "waives: [voided]"), {"voided_count"}),
        (("filter: status =", "filter: state ="), {"voided_count"}),
        (("sum(price)", "sum(price"), {"item_sales"}),
        (("sum(price)", "price"), {"item_sales"}),
        (("table: main.order_items", "table: main.items"), {"item_sales"}),
        (("primary_key: [item_id]", "primary_key: item_id"), {"item_sales"}),
        (("{name: status,", "{name: state,"), set()),
        (("keys: {order_id: order_id}", "keys: {order_id: id}"), set()),
        (("time: schedule_date", "time: day"), set()),
        (("{name: status,", "{name: status, sql: lower(state),"), ON_ORDERS),
        (("{name: status,", "{name: a, sql: b}\n      - {name: b, sql: a}\n      - {name: status,"), set()),
        (("require: status <>", "require: state <>"), ON_ORDERS - {"voided_count"}),
        (("require: status", "requires: status"), ON_ORDERS - {"voided_count"}),
        (("require: status <> 'voided'", "require: # later"), ON_ORDERS - {"voided_count"}),
        (("require: status <> 'voided'", "require: max(status) = 'x'"), ON_ORDERS - {"voided_count"}),
        (("require: status <> 'voided'", "require: true\n    require: false"), ON_ORDERS - {"voided_count"}),
        (("require: status <> 'voided'", "require: true; DROP TABLE orders"), ON_ORDERS - {"voided_count"}),
        (("table: orders\n    require", "table: order\n    require"), ON_ORDERS - {"voided_count"}),
        (("table: orders\n    require", "table: bills\n    require"), EVERY - {"voided_count"}),
        (("table: orders\n    require", "require"), EVERY - {"voided_count"}),
        (("subtract: refund_amount", "subtract: refund"), ON_ORDERS - {"gross_sales"}),
        (("week_start: monday", "week_start: mon"), EVERY),
        (("within_days: 30}", "within_days: soon}"), set()),
        (("table: orders, within_days: 30}\n    defines: active", "table: order_items}"), {"seat_count"}),
        (("defines: active", "defines: city"), set()),
        (("rules:\n", "rule:\n"), EVERY),
        (("connection: wh\nrules", "connection: hw\nrules"), EVERY),
        (("connection: wh\nrules", "rules"), EVERY),
        (("connection: wh\nmeasures", "connection: hw\nmeasures"), EVERY),
    ],
)
def test_a_fault_blocks_what_rests_on_it_and_no_more(load, change, blocked):
    layer = load(change)
    assert layer.problems
    assert (set(layer.blocked), set(layer.measures)) == (blocked, EVERY - blocked)
    assert all("semantic/" in reason for reason in layer.blocked.values())


@pytest.mark.parametrize(
    ("text", "blocked"),
    [
        ("connection: wh\nmeasures:\n  - {name: x, table: orders, sql: sum(covers)\n", set()),
        ("connection: wh\n# rules: later\nmeasures: [\n", set()),
        ("connection: wh\nrules:\n  - name: x\n    table: locations\n   require: seats > 0\n", {"seat_count"}),
        ("connection: wh\nrules:\n  - name: x\n    table: locations\n    require: 'a' <> city\n", {"seat_count"}),
        ("connection: wh\nrules: []\nrules:\n  - {name: x, table: locations, require: seats > 0}\n", {"seat_count"}),
        ("connection: wh\nrules:\n  name: x\n  table: locations\n  require: seats > 0\n", {"seat_count"}),
        ("- {name: x, table: locations, require: seats > 0}\n", {"seat_count"}),
        ("connection: wh\nrules:\n\t- name: x\n", EVERY),
        ("PK\x03\x04", EVERY),
        ("#" * (limits.YAML_BYTES + 1), EVERY),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_read_blocks_what_its_rules_may_govern(load, text, blocked):
    layer = load(more=text)
    assert {problem.origin.source for problem in layer.problems} == {"semantic/more.yaml"}
    assert set(layer.blocked) == blocked


def test_what_rests_on_an_unreadable_file_is_blocked_without_further_complaint(load):
    layer = load(("description: A dish", "description: [A dish"))
    assert len(layer.problems) == 1
    assert set(layer.blocked) == EVERY
    assert "semantic/tables.yaml, line 18 cannot be read" in layer.blocked["item_sales"]


def test_only_measures_that_lack_a_column_or_a_table_are_stranded(load):
    layer = load(("sum(hours *", "sum(minutes *"), ("sum(seats)", "seats"), ("main.order_items", "main.items"))
    assert {name: ref.label for name, ref in layer.stranded.items()} == {
        "item_sales": "main.items",
        "labor_cost": "main.staff_schedule",
        "labor_cost_ratio": "main.staff_schedule",
    }


def test_yaml_traps_keep_their_meaning(tmp_path):
    names = ("on", "no", "2024-01-01", "010")
    odd = Table(TableName("main", "Odd"), columns=tuple(Column(name, "text", Family.TEXT) for name in names))
    text = """\
connection: wh
tables:
  - name: yes
    table: MAIN.odd
    description:
    synonyms: [off, 1.10, 12:30]
    primary_key: [010]
    filters: {2024-01-01: true}
    joins:
      - {to: yes, keys: {on: no, 2024-01-01: 010}}
rules:
  - {name: no, week_start: Sunday}
"""
    layer = layer_in(tmp_path, {"deep/er/odd.YML": text, "empty.yaml": "# nothing yet\n", ".x.yaml": "["}, tables=[odd])
    entry = layer.tables["yes"].entry
    assert said(layer) == []
    assert (entry.synonyms, entry.filters) == (("off", "1.10", "12:30"), {"2024-01-01": "true"})
    assert entry.joins[0].keys == {"on": "no", "2024-01-01": "010"}
    assert layer.rules["no"].entry.week_start == "sunday"


def test_a_long_file_reads_like_a_short_one(load):
    padding = "# " + "x" * 5000 + "\n"
    layer = load((TABLES, TABLES + padding), (RULES, RULES + padding), (MEASURES, MEASURES + padding + "  - [\n"))
    assert (len(layer.tables), len(layer.rules)) == (4, 5)
    assert [problem.cause for problem in layer.problems] == ["a bracket is never closed, or a comma is missing."]


def test_no_folder_is_an_empty_layer_and_a_file_in_its_place_is_a_problem(tmp_path):
    sources = {"wh": Source("wh", "duckdb", catalog())}
    assert load_layer(tmp_path / "semantic", sources).problems == ()
    (tmp_path / "semantic").write_text("")
    assert said(load_layer(tmp_path / "semantic", sources)) == [
        "semantic: it is not a folder. Give the path of a folder."
    ]


def test_a_comma_that_cuts_sql_short_is_explained(load):
    [problem] = load(("sum(covers)", "sum(coalesce(covers, 0))")).problems
    assert "Put the whole value in double quotes" in problem.fix


def test_where_no_measure_could_be_read_a_query_says_why(tmp_path):
    with pytest.raises(NotFoundError, match=r"No measure could be read\. semantic/all\.yaml, line 2"):
        measure_named(layer_in(tmp_path, {"all.yaml": "connection: wh\n\tmeasures: []"}), "sales")


def test_no_fault_says_where_the_project_is(tmp_path):
    (tmp_path / "semantic").mkdir()
    (tmp_path / "semantic/gone.yaml").symlink_to("nowhere")
    (tmp_path / "semantic/binary.yaml").write_bytes(b"PK\x03\x04")
    (tmp_path / "semantic/large.yaml").write_text("#" * (limits.YAML_BYTES + 1))
    (tmp_path / "plain").write_text("")
    found = [line for name in ("semantic", "plain") for line in said(load_layer(tmp_path / name, {}))]
    assert len(found) == 4 and not any(str(tmp_path) in line for line in found)
