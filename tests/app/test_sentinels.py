"""Schema, freshness and emptiness, on each warehouse."""

import pytest

from tests.support.watching import by_check, errors, failures
from weirkeep.app import scanning
from weirkeep.app.baselines import accept_schemas
from weirkeep.app.status import latest_findings
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import ConflictError, NotFoundError


@pytest.fixture
def make(clock):
    def tables(lab, *names):
        for name in names:
            lab.sql(f"""CREATE TABLE {name} (id integer NOT NULL, note text, updated_at timestamp);
                        INSERT INTO {name} VALUES (1, 'a', {clock.ago(minutes=5)}), (2, 'b', {clock.ago(minutes=9)})""")

    return tables


@pytest.mark.parametrize(
    ("columns", "severity", "said"),
    [
        ("id integer NOT NULL, updated_at timestamp", "critical", "column note was dropped"),
        ("id text NOT NULL, note text, updated_at timestamp", "critical", "column id went from"),
        ("id integer, note text, updated_at timestamp", "medium", "column id now allows NULL"),
        ("id integer NOT NULL, note text NOT NULL, updated_at timestamp", "low", "column note is now NOT NULL"),
        ("id integer NOT NULL, note text, updated_at timestamp, extra integer", "low", "column extra"),
        ("id integer NOT NULL, note text, updated_at timestamp, extra integer NOT NULL", "medium", "NOT NULL) was"),
        ("updated_at timestamp, note text, id integer NOT NULL", None, "Matches its baseline"),
    ],
)
def test_each_schema_change_has_its_severity(lab, watcher, make, columns, severity, said):
    make(lab, "fct_sales")
    watcher.watch(lab.url, checks=["schema"])
    lab.sql(f"DROP TABLE fct_sales; CREATE TABLE fct_sales ({columns})")
    finding = watcher.scan()["fct_sales", "schema"]
    assert finding.severity == severity
    assert said in finding.message


def test_a_change_fails_until_it_is_reverted_or_accepted(lab, watcher, make):
    make(lab, "fct_a", "fct_b")
    watcher.watch(lab.url)
    lab.sql("ALTER TABLE fct_a ADD COLUMN extra integer; ALTER TABLE fct_b DROP COLUMN note")
    both = {("fct_a", "schema"): "low", ("fct_b", "schema"): "critical"}
    assert failures(watcher.scan()) == both
    watcher.enroll()
    assert failures(watcher.scan()) == both

    lab.sql("ALTER TABLE fct_a DROP COLUMN extra")
    accepted = accept_schemas(watcher.project, COMMAND_LINE, "wh", ["fct_b"])
    assert [change.kind for change in accepted[lab.name("fct_b")]] == ["dropped"]
    assert failures(by_check(latest_findings(watcher.project, COMMAND_LINE))) == {("fct_a", "schema"): "low"}
    assert failures(watcher.scan()) == {}


def test_a_dropped_table_fails_once_and_its_other_checks_do_not_pass(lab, watcher, make):
    make(lab, "fct_a", "fct_b")
    watcher.watch(lab.url)
    lab.sql("DROP TABLE fct_a")
    found = watcher.scan()
    assert failures(found) == {("fct_a", "schema"): "critical"}
    assert errors(found).keys() == {("fct_a", "freshness"), ("fct_a", "volume")}
    with pytest.raises(ConflictError, match="unenroll"):
        accept_schemas(watcher.project, COMMAND_LINE, "wh", ["fct_a"])


@pytest.mark.parametrize(
    ("age", "severity"), [(60, None), (61, "medium"), (120, "medium"), (121, "high"), (300, "high"), (301, "critical")]
)
def test_staleness_grows_with_multiples_of_the_sla(lab, watcher, make, clock, age, severity):
    make(lab, "fct_sales")
    watcher.watch(lab.url, sla_minutes=60)
    clock.advance(minutes=age - 5)
    finding = watcher.scan()["fct_sales", "freshness"]
    assert (finding.severity, finding.details["age_minutes"]) == (severity, age)


def test_without_an_sla_or_history_the_role_suggests_one(lite, watcher, make, clock):
    make(lite, "stg_orders", "fct_sales")
    watcher.watch(lite.url)
    clock.advance(minutes=90)
    found = watcher.scan()
    assert failures(found) == {("stg_orders", "freshness"): "medium"}
    assert found["fct_sales", "freshness"].details["sla_source"] == "role"


def test_a_table_that_has_become_empty_fails_until_it_has_rows(lab, watcher, make, clock):
    make(lab, "fct_sales")
    lab.sql("CREATE TABLE fct_new (id integer, updated_at timestamp)")
    watcher.watch(lab.url)
    assert watcher.scan()["fct_sales", "volume"].details["row_count"] == 2
    lab.sql("DELETE FROM fct_sales")
    for _ in range(2):
        clock.advance(minutes=1)
        found = watcher.scan()
        assert failures(found) == {("fct_sales", "volume"): "critical"}
        assert found["fct_new", "volume"].status == found["fct_new", "freshness"].status == "learning"
    lab.sql(f"INSERT INTO fct_sales VALUES (1, 'a', {clock.ago()})")
    assert failures(watcher.scan()) == {}


def test_a_lost_timestamp_column_is_replaced_once_that_is_accepted(lab, watcher, make):
    make(lab, "fct_sales")
    watcher.watch(lab.url)
    lab.sql("ALTER TABLE fct_sales RENAME COLUMN updated_at TO modified_at")
    found = watcher.scan()
    assert "updated_at is gone" in errors(found)["fct_sales", "freshness"]
    assert found["fct_sales", "volume"].details["row_count"] == 2
    accept_schemas(watcher.project, COMMAND_LINE, "wh", ["fct_sales"])
    assert watcher.scan()["fct_sales", "freshness"].details["timestamp_column"] == "modified_at"


@pytest.mark.parametrize("fate", ["deleted", "replaced by an empty database"])
def test_an_unreachable_warehouse_is_an_error_and_drops_no_table(lite, watcher, make, tmp_path, fate):
    make(lite, "fct_a", "fct_b")
    watcher.watch(lite.url)
    watcher.scan()
    (file := tmp_path / "shop.sqlite").rename(tmp_path / "away")
    if fate != "deleted":
        file.touch()
    found = watcher.scan()
    assert {(finding.status, finding.type) for finding in found.values()} == {("error", "connection.unreachable")}
    assert len(found) == 6
    assert file.exists() == (fate != "deleted")

    (tmp_path / "away").replace(file)
    assert errors(watcher.scan()) == {}


def test_stored_signals_are_judged_again_without_the_warehouse(lite, watcher, make, clock, tmp_path):
    make(lite, "fct_sales")
    watcher.watch(lite.url)
    clock.advance(minutes=55)
    scanned = watcher.scan()
    (tmp_path / "shop.sqlite").unlink()
    clock.advance(days=1)
    assert by_check(scanning.evaluate_signals(watcher.project, COMMAND_LINE, "wh")) == scanned

    watcher.set("fct_sales", sla_minutes=45)
    assert failures(by_check(latest_findings(watcher.project, COMMAND_LINE))) == {("fct_sales", "freshness"): "medium"}


def test_what_was_never_or_no_longer_checked_is_not_shown_as_healthy(lite, watcher, make, clock):
    def statuses():
        return {finding.status for finding in latest_findings(watcher.project, COMMAND_LINE)}

    make(lite, "fct_sales")
    watcher.connect(lite.url)
    with pytest.raises(NotFoundError, match="enroll wh --all"):
        watcher.scan()
    watcher.enroll()
    assert statuses() == {"error"}
    watcher.scan()
    assert statuses() == {"pass", "learning"}
    clock.advance(hours=3)
    assert statuses() == {"error"}


def test_only_tables_that_are_due_are_scanned(lite, watcher, make, clock):
    def scanned():
        batch = scanning.collect_signals(watcher.project, COMMAND_LINE, "wh", only_due=True)
        scanning.evaluate_signals(watcher.project, COMMAND_LINE, "wh")
        return [monitor.name.table for monitor in batch.monitors]

    make(lite, "fct_a", "fct_b")
    watcher.watch(lite.url)
    watcher.set("fct_b", scan_minutes=10)
    assert scanned() == ["fct_a", "fct_b"]
    clock.advance(minutes=9)
    assert scanned() == []
    clock.advance(minutes=1)
    assert scanned() == ["fct_b"]
    assert len(scanning.evaluate_signals(watcher.project, COMMAND_LINE, "wh")) == 6
    clock.advance(minutes=50)
    assert scanned() == ["fct_a", "fct_b"]
