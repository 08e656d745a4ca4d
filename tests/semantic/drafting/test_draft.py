"""`semantic draft` on real warehouses."""

import pytest

from tests.support.model_server import ModelServer, fails, says
from tests.support.questioning import WITHOUT_GRANT, with_settings
from weirkeep.app.semantic.asking import ask
from weirkeep.app.semantic.drafting import draft
from weirkeep.app.semantic.layer import open_layer
from weirkeep.app.semantic.querying import QueryRequest, query
from weirkeep.core import limits
from weirkeep.core.actors import COMMAND_LINE, Access, Actor
from weirkeep.core.errors import ForbiddenError, InvalidInputError
from weirkeep.semantic.drafting import natural_keys

SHOP = """
CREATE TABLE customers (id integer PRIMARY KEY, city text);
CREATE TABLE orders (id integer PRIMARY KEY, customer_id integer, order_date date, amount integer);
CREATE VIEW report AS SELECT customer_id AS buyer, amount FROM orders;
INSERT INTO customers VALUES (1, 'Leeds'), (2, 'York');
INSERT INTO orders VALUES (1, 1, '2026-01-01', 10), (2, 1, '2026-01-02', 20), (3, 2, '2026-01-02', 5);
"""


@pytest.fixture
def shop(watcher, duck):
    duck.sql(SHOP + "COMMENT ON TABLE orders IS 'Sales: #1'; COMMENT ON COLUMN orders.amount IS 'no';")
    watcher.connect(duck.url)
    return watcher.project


def write(project, text):
    (project.root / "semantic").mkdir()
    (path := project.root / "semantic/wh_main.yaml").write_text(text)
    return path


def test_a_draft_answers_queries_as_it_is(watcher, lab):
    lab.sql(SHOP)
    watcher.connect(lab.url)
    done = draft(watcher.project, COMMAND_LINE, "wh")
    assert (done.tables, done.joins) == (3, {"column names": 1, "lineage": 1})
    assert open_layer(watcher.project).problems == ()
    request = QueryRequest(metrics=["orders_total_amount"], group_by=["customers__city"], start_time="2026-01-02")
    assert query(watcher.project, COMMAND_LINE, request).rows == [["Leeds", 20], ["York", 5]]


CODES = """
CREATE TABLE airports (iata text, city text);
CREATE TABLE goods (sku text);
CREATE TABLE price_lists (sku text);
CREATE TABLE halls (door_no text);
CREATE TABLE tickets (pass_ref text);
CREATE TABLE flights (origin_iata text, diverted_iata text, base_iata text, sku text, door_no text, pass_ref text,
                      amount integer);
INSERT INTO airports VALUES ('A', 'Ayr'), ('B', 'Bath'), ('C', 'Cork'), ('D', 'Deal');
INSERT INTO goods VALUES ('A'), ('B'), ('C');
INSERT INTO price_lists VALUES ('A'), ('B'), ('C');
INSERT INTO halls VALUES ('A'), ('B'), ('C'), ('C');
INSERT INTO tickets VALUES ('A'), ('B'), ('C'), ('D'), ('E');
INSERT INTO flights VALUES ('A', 'A', 'A', 'A', 'A', 'A', 1), ('B', 'B', 'A', 'B', 'B', 'B', 2),
  ('C', 'X', 'A', 'C', 'C', 'C', 4), ('C', 'B', 'A', 'C', 'C', 'D', 8), (NULL, NULL, 'A', 'C', 'C', 'E', 16);
"""


def test_a_code_is_joined_only_where_its_values_leave_no_doubt(watcher, lab):
    """The other columns have an orphan, one value, two parents, a parent with repeats, and no repeats of their own."""
    lab.sql(CODES)
    watcher.connect(lab.url)
    done = draft(watcher.project, COMMAND_LINE, "wh")
    [join] = open_layer(watcher.project).tables["flights"].entry.joins
    assert (done.joins, done.notes, join.keys) == ({"values": 1}, [], {"origin_iata": "iata"})
    rows = query(
        watcher.project, COMMAND_LINE, QueryRequest(metrics=["total_amount"], group_by=["airports__city"])
    ).rows
    assert dict(rows) == {"Ayr": 1, "Bath": 2, "Cork": 12, None: 16}


@pytest.mark.parametrize("obstacle", ["no grant", "a dropped table", "the budget"])
def test_codes_that_cannot_be_compared_are_noted(watcher, lite, monkeypatch, obstacle):
    lite.sql(CODES)
    watcher.connect(lite.url)
    if obstacle == "a dropped table":
        lite.sql("DROP TABLE airports")
    if obstacle == "the budget":
        monkeypatch.setattr(natural_keys, "MOST_COLUMNS", 1)
    done = draft(watcher.project, Actor("ed", Access.EDITOR) if obstacle == "no grant" else COMMAND_LINE, "wh")
    [note] = done.notes
    assert (done.joins, ("No joins were" if obstacle == "no grant" else "were not compared") in note) == ({}, True)


def test_a_draft_of_a_sample_database_answers_in_its_words(watcher_with, lite):
    lite.sql("""
        CREATE TABLE Employee (EmployeeId integer PRIMARY KEY, LastName text, FirstName text, Title text);
        CREATE TABLE Invoice (InvoiceId integer PRIMARY KEY, EmployeeId integer, Total numeric);
        INSERT INTO Employee VALUES (1, 'B', 'A', 'Agent');
        INSERT INTO Invoice VALUES (1, 1, 10), (2, 1, 5)""")
    (watcher := watcher_with(WEIRKEEP_EMBEDDINGS="off")).connect(lite.url)
    draft(watcher.project, COMMAND_LINE, "wh")
    expected = {"invoice total by employee": [[1, "A", "B", 15]], "total number of employees": [[1]]}
    assert {text: ask(watcher.project, COMMAND_LINE, text).result.rows for text in expected} == expected


def test_copies_get_no_measures_and_deleted_rows_are_pointed_out(watcher, lite):
    lite.sql("""
        CREATE TABLE orders (id integer, amount integer, is_deleted boolean);
        CREATE TABLE orders_backup (id integer, amount integer, is_deleted boolean);
        CREATE TABLE stock_snapshots (snapshot_date date, quantity integer);""")
    watcher.connect(lite.url)
    copies, deleted = draft(watcher.project, COMMAND_LINE, "wh").notes
    assert set(open_layer(watcher.project).measures) == {"order_count", "total_amount"}
    assert "orders_backup, stock_snapshots" in copies and "by orders.is_deleted." in deleted


def test_comments_become_descriptions_and_follow_lineage(shop):
    draft(shop, COMMAND_LINE, "wh")
    tables = open_layer(shop).tables
    assert tables["orders"].entry.description == "Sales: #1"
    assert [(column.name, column.description) for column in tables["report"].entry.columns] == [("amount", "no")]


def test_existing_entries_are_kept_even_when_they_are_faulty(shop):
    text = "connection: wh\ntables:\n- {name: guests, table: CUSTOMERS}\n- {name: r, table: main.report, tme: x}\n"
    path = write(shop, text)
    done = draft(shop, COMMAND_LINE, "wh")
    assert (done.files, done.tables, done.kept, path.read_text()) == (["semantic/wh_main_2.yaml"], 1, 2, text)
    assert [join.to for join in open_layer(shop).tables["orders"].entry.joins] == ["guests"]
    assert draft(shop, COMMAND_LINE, "wh").files == []


def test_nothing_is_drafted_beside_an_unreadable_file_or_by_a_viewer(shop):
    path = write(shop, "connection: wh\ntables: [\n")
    with pytest.raises(InvalidInputError, match=r"wh_main\.yaml.* cannot be read"):
        draft(shop, COMMAND_LINE, "wh")
    with pytest.raises(ForbiddenError):
        draft(shop, WITHOUT_GRANT, "wh")
    assert list(path.parent.iterdir()) == [path]


def test_awkward_names_and_many_tables_load(watcher, lite):
    names = ["on", "no", "2024-01-01", "a.b", 'say "hi"', "注文", "x: y", "%", "metric_time", "null", "a`b"]
    names += [f"plain_{number}" for number in range(100)]
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    columns = '"on" integer PRIMARY KEY, "Total $" real, "ship\'s amount" real, "1" date'
    lite.sql("BEGIN;" + "".join(f"CREATE TABLE {name} ({columns});" for name in quoted) + "COMMIT;")
    watcher.connect(lite.url)
    done = draft(watcher.project, COMMAND_LINE, "wh")
    layer = open_layer(watcher.project)
    assert (layer.problems, len(layer.tables), len(layer.measures)) == ((), len(names), 3 * len(names))
    assert len(done.files) == 2
    assert all((watcher.project.root / name).stat().st_size < limits.YAML_BYTES / 2 for name in done.files)


def test_a_model_describes_only_tables_without_a_comment(shop):
    said = [{"name": name, "description": "By the\nmodel."} for name in ("customers", "orders", "invented")]
    with ModelServer(says({"tables": said})) as server, with_settings(shop, model=server.settings()) as project:
        assert draft(project, COMMAND_LINE, "wh").described_by_model == 1
    described = {name: table.entry.description for name, table in open_layer(shop).tables.items()}
    assert described == {"customers": "By the model.", "orders": "Sales: #1", "report": ""}


def test_a_failing_model_costs_only_the_descriptions(shop):
    with ModelServer(fails(401)) as server, with_settings(shop, model=server.settings()) as project:
        done = draft(project, COMMAND_LINE, "wh")
    assert done.tables == 3 and "HTTP 401" in done.notes[0]
