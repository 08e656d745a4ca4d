from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.watching import START, errors, failures
from weirkeep.app import connections
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.records import Finding, Severity, Signal, Status
from weirkeep.core.refs import Ref, TableName
from weirkeep.runtime.finding_cursor import changes_since, latest_position
from weirkeep.runtime.findings import current_findings, record_findings
from weirkeep.runtime.signals import load_batch, store_signals
from weirkeep.store.tables import leases, metadata

SCOPE, TABLE = Ref.connection("wh"), Ref.table("wh", TableName("raw", "注文/a:b"))
PASSING = Finding(TABLE, "volume", "table.healthy", Status.PASS, "fine", START, details={"row_count": 1})
FAILING = replace(PASSING, type="table.emptied", status=Status.FAIL, severity=Severity.HIGH, evidence=("empty",))


@settings(derandomize=True, deadline=None)
@given(st.text(), st.text(), st.text())
def test_a_reference_parses_back_exactly(schema, table, column):
    ref = Ref.column("wh", TableName(schema, table), column)
    assert Ref.parse(str(ref)) == ref


def test_signals_come_back_whole(store):
    signal = Signal("table.reading", TABLE, START, {"rows": 2**60, "days": [1.5]}, "cli", Severity.LOW, 0.5)
    with store.write() as transaction:
        store_signals(transaction, SCOPE, "one", [signal])
        assert (load_batch(transaction, "one"), load_batch(transaction, "other")) == ([signal], [])


def test_only_a_change_of_verdict_moves_the_cursor(store, clock):
    def record(*findings):
        clock.advance(hours=1)
        with store.write() as transaction:
            before = latest_position(transaction, SCOPE)
            record_findings(transaction, SCOPE, findings, covers=lambda _: True, actor="cli", now=clock())
            current = [stored.finding for stored in current_findings(transaction, SCOPE)]
            assert current == list(findings)
            return {check for _, check in changes_since(transaction, SCOPE, before)}

    other = replace(PASSING, check="schema")
    assert record(other, PASSING) == {"schema", "volume"}
    assert record(other, replace(PASSING, message="still fine", details={"row_count": 2})) == set()
    assert record(other, FAILING) == {"volume"}
    assert record(other, FAILING) == set()
    assert record(other) == {"volume"}


def test_the_whole_job_works_on_each_kind_of_store(location, watcher_with, duck, clock):
    watcher = watcher_with(**({"WEIRKEEP_DATABASE_URL": location} if isinstance(location, str) else {}))
    duck.sql(f"""CREATE TABLE fct_sales AS SELECT i AS id, TIMESTAMP {clock.ago()} - to_minutes(10 * i) AS created_at
                 FROM range(6000) t(i)""")
    watcher.watch(duck.url)
    watcher.backfill()
    assert {finding.status for finding in watcher.scan().values()} == {"pass"}

    clock.advance(days=2)
    found = watcher.scan()
    assert (failures(found).keys(), errors(found)) == ({("fct_sales", "freshness"), ("fct_sales", "volume")}, {})
    assert (watcher.project.root / ".weirkeep/state.db").exists() != isinstance(location, str)

    connections.remove_connection(watcher.project, COMMAND_LINE, "wh")
    with watcher.project.store.read() as transaction:
        left = {table.name for table in metadata.sorted_tables if transaction.execute(table.select()).first()}
    assert left == {leases.name, "audit_log"}
