"""Lineage from view definitions, on real warehouses."""

import subprocess
import sys
from contextlib import closing
from unittest.mock import patch

import pytest

from tests.support.lineage import edges, impact, notices, parsed_by, read, refresh
from tests.support.servers import eventually
from weirkeep.app import catalog_reading
from weirkeep.app.enrolment import unenroll
from weirkeep.catalog.lineage.annotations import source_errors, unparsed_count
from weirkeep.catalog.lineage.graph import load_graph
from weirkeep.catalog.patterns import Scope
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.refs import TableName
from weirkeep.warehouse.adapters.postgres import Postgres
from weirkeep.warehouse.errors import QueryTimeoutError

SHOP = """
    CREATE TABLE orders (id integer, guest_id integer, net integer, tax integer, status text, note text);
    CREATE TABLE guests (id integer, name text);
    CREATE VIEW paid AS SELECT id, guest_id, net + tax AS gross FROM orders WHERE status = 'paid';
    CREATE VIEW spend AS SELECT g.name, sum(p.gross) AS total FROM paid p JOIN guests g ON g.id = p.guest_id GROUP BY 1;
    CREATE VIEW ids AS SELECT id FROM orders;
"""
EDGES = {("orders", "paid"), ("paid", "spend"), ("guests", "spend"), ("orders", "ids")}


def test_connecting_finds_what_feeds_what(lab, watcher):
    lab.sql(SHOP)
    watcher.connect(lab.url)
    assert edges(watcher) == dict.fromkeys(EDGES, 1.0)
    graph = read(watcher, load_graph)
    assert graph.upstream(lab.name("spend")) == set(map(lab.name, ["paid", "orders", "guests"]))
    assert graph.downstream(lab.name("guests")) == {lab.name("spend")}
    assert read(watcher, unparsed_count) == 0
    assert impact(watcher, lab.name("orders"), "tax") == (["paid.gross", "spend.total"], ["paid", "spend"])
    assert impact(watcher, lab.name("orders"), "status") == ([], ["paid", "spend"])
    assert impact(watcher, lab.name("guests"), "id") == ([], ["spend"])
    assert impact(watcher, lab.name("orders"), "note") == ([], [])


def test_a_scan_parses_only_what_has_changed(lab, watcher):
    lab.sql(SHOP)
    watcher.watch(lab.url)
    assert parsed_by(watcher.scan) == []
    lab.sql("DROP VIEW ids; CREATE VIEW ids AS SELECT id FROM guests; CREATE TABLE unrelated (id integer)")
    assert parsed_by(watcher.scan) == ["ids"]
    assert set(edges(watcher)) == EDGES - {("orders", "ids")} | {("guests", "ids")}
    lab.sql("DROP VIEW ids; DROP VIEW spend; DROP VIEW paid")
    watcher.scan()
    assert len(edges(watcher)) == len(EDGES)
    unenroll(watcher.project, COMMAND_LINE, "wh", ["ids", "spend", "paid"])
    watcher.scan()
    assert edges(watcher) == {}


def test_a_refresh_reads_the_catalog_only_after_a_change(lab, watcher):
    lab.sql(SHOP)
    watcher.connect(lab.url)
    eventually(lambda: refresh(watcher) and not reads_catalog(watcher))
    lab.sql("DROP VIEW ids; CREATE VIEW ids AS SELECT id FROM guests")
    assert reads_catalog(watcher)
    assert set(edges(watcher)) == EDGES - {("orders", "ids")} | {("guests", "ids")}


def reads_catalog(watcher):
    with patch.object(catalog_reading, "whole_catalog", wraps=catalog_reading.whole_catalog) as whole_catalog:
        refresh(watcher)
    return whole_catalog.called


def test_a_star_follows_new_columns_and_remembers_dropped_ones(duck, watcher):
    duck.sql("CREATE TABLE a (x integer, y integer); CREATE VIEW b AS SELECT * FROM a")
    watcher.watch(duck.url)
    duck.sql("ALTER TABLE a ADD COLUMN z integer; ALTER TABLE a DROP COLUMN y")
    watcher.scan()
    assert [impact(watcher, duck.name("a"), column)[0] for column in "xyz"] == [["b.x"], ["b.y"], ["b.z"]]


def test_a_dropped_table_stays_upstream_of_the_view_that_it_broke(duck, watcher):
    duck.sql("CREATE TABLE a (x integer); CREATE SCHEMA marts; CREATE VIEW marts.b AS SELECT x FROM a")
    watcher.watch(duck.url)
    duck.sql("DROP TABLE a")
    watcher.scan()
    assert read(watcher, load_graph).parents == {TableName("marts", "b"): {duck.name("a"): 1.0}}


def test_awkward_names_keep_the_catalogs_spelling(lab, watcher):
    lab.sql('''CREATE TABLE "Raw.{Or'ders}\\é" ("Net Sum" integer);
               CREATE VIEW "A ""view""'s\\é" AS SELECT "Net Sum" AS "Größe" FROM "Raw.{Or'ders}\\é"''')
    watcher.connect(lab.url)
    assert impact(watcher, lab.name("Raw.{Or'ders}\\é"), "Net Sum")[0] == ['A "view"\'s\\é.Größe']


def test_views_outside_the_scope_still_link_those_within(duck, watcher):
    duck.sql(SHOP)
    watcher.connect(duck.url, Scope(exclude=("paid",)))
    assert set(edges(watcher)) == EDGES


def test_renames_and_swaps_are_followed(pg, watcher):
    pg.sql("CREATE TABLE a (x integer); CREATE MATERIALIZED VIEW b AS SELECT x FROM a")
    watcher.watch(pg.url)
    pg.sql("ALTER TABLE a RENAME TO old; CREATE TABLE a (x integer)")
    watcher.scan()
    assert set(edges(watcher)) == {("old", "b")}
    pg.sql("ALTER TABLE old RENAME x TO y")
    watcher.scan()
    assert impact(watcher, pg.name("old"), "y") == (["b.x"], ["b"])


def test_a_loaders_lock_is_not_waited_for(pg, postgres, watcher_with):
    watcher = watcher_with("scan: {lock_timeout_seconds: 600}")
    pg.sql(SHOP)
    watcher.connect(pg.url)
    watcher.enroll("guests")
    pg.sql("""CREATE OR REPLACE VIEW ids AS SELECT id FROM orders WHERE id IN (SELECT id FROM guests);
              CREATE VIEW names AS SELECT name FROM guests""")
    with closing(postgres.connect(pg.url.rpartition("/")[2])) as loader:
        loader.cursor().execute("BEGIN; TRUNCATE orders")
        watcher.scan()
        assert set(edges(watcher)) == EDGES | {("guests", "names")}
        assert "public.ids" in read(watcher, source_errors)[0]
    watcher.scan()
    assert set(edges(watcher)) == EDGES | {("guests", "names"), ("guests", "ids")}
    assert read(watcher, source_errors) == []


def test_a_failure_keeps_the_last_lineage_and_the_scan(pg, watcher, monkeypatch):
    def refuse(_):
        raise QueryTimeoutError("canceling statement")

    pg.sql(SHOP)
    watcher.watch(pg.url)
    said = notices(watcher)
    with monkeypatch.context() as patch:
        patch.setattr(Postgres, "view_versions", refuse)
        assert watcher.scan()["orders", "schema"].status == "pass"
    assert (set(edges(watcher)), "Could not read the views: canceling statement." in said[0]) == (EDGES, True)
    assert parsed_by(watcher.scan) == read(watcher, source_errors) == []


@pytest.mark.parametrize(("views", "statements"), [("", 0), ("CREATE VIEW b AS TABLE a", 1)])
def test_an_unchanged_scan_sends_at_most_one_statement_for_lineage(pg, watcher, monkeypatch, views, statements):
    pg.sql(f"CREATE TABLE a (x integer); {views}")
    watcher.watch(pg.url)
    sent, fetch = [], Postgres._fetch
    monkeypatch.setattr(Postgres, "_fetch", lambda self, link, sql: sent.append(sql) or fetch(self, link, sql))
    watcher.scan()
    assert sum("pg_rewrite" in sql or "pg_extension" in sql for sql in sent) == statements


def test_an_unchanged_scan_loads_no_parser(lite, watcher):
    lite.sql(SHOP)
    watcher.watch(lite.url)
    script = "import sys; from weirkeep.cli.main import run; run(['scan']); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=watcher.project.root, capture_output=True, check=True)
    loaded = set(done.stdout.decode().split())
    assert loaded & {"weirkeep.catalog.lineage.updating", "weirkeep.catalog.lineage.sql", "networkx"} == {
        "weirkeep.catalog.lineage.updating"
    }
