from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from platform_defs import table_catalog
from platform_defs.jobs import catalog_digest
from weirkeep.app.grain import fitting_grains
from weirkeep.app.inventory import due_for_scan, table_groups, watched_tables, without_history
from weirkeep.app.links import Links
from weirkeep.app.project import Project
from weirkeep.core.actors import DAGSTER
from weirkeep.core.refs import Ref, RefKind, TableName

TABLES = ("sales.fct_a", "sales.fct_b", "sales.fct_late", '"odd one".fct_c')
SALES = dg.AssetKey(["wh", "sales", "all_tables"])


@pytest.mark.parametrize(
    ("counts", "grains"),
    [
        ({}, {}),
        ({"a": (10, 2)}, {}),
        ({"a": (11, 2)}, {"a": "schema"}),
        ({"a": (50, 11)}, {"a": "connection"}),
        ({"a": (5, 1), "b": (900, 5)}, {"b": "schema"}),
        ({"a": (5, 1), "b": (900, 9)}, {"b": "connection"}),
        ({str(number): (1, 1) for number in range(11)}, {}),
    ],
)
def test_the_largest_connection_gives_way_first(counts, grains):
    assert fitting_grains(counts, most=10) == grains


@pytest.fixture
def limit(duck, cli, tmp_path):
    duck.sql('CREATE SCHEMA sales; CREATE SCHEMA "odd one"')
    for table in TABLES:
        age = 900 * ("late" in table)
        duck.sql(f"CREATE TABLE {table} AS SELECT 1 AS id, now() - INTERVAL {age} DAY AS created_at")
    cli("connect", "wh", duck.url)
    cli("enroll", "wh", "--all")
    return lambda most, more="": (tmp_path / "weirkeep.yaml").write_text(
        f"dagster:\n  most_table_assets: {most}\n{more}"
    )


def test_a_schemas_check_names_the_tables_that_fail_it(limit, deployment, duck, cli):
    def shown(key=SALES, check="freshness"):
        return deployment.instance.get_latest_asset_check_evaluation_record(dg.AssetCheckKey(key, check)).evaluation

    def publish():
        assert deployment.tick("changed_findings").run_requests
        job = deployment.definitions.resolve_job_def("publish")
        job.execute_in_process(
            instance=deployment.instance, partition_key="wh", asset_selection=[dg.AssetKey("findings")]
        )
        assert not deployment.tick("changed_findings").run_requests
        return deployment.metadata("findings")["checks_changed"]

    limit(3)
    deployment.instance.add_dynamic_partitions("weirkeep_connections", ["wh"])
    cli("scan", "--table", "fct_a", "--table", "fct_late", "--table", "fct_c")
    publish()
    assert shown().description == "Failed: sales.fct_late. Could not check: sales.fct_b. 1 of 3 tables passed."
    assert (shown().passed, shown().severity.value, shown(check="schema").passed) == (False, "ERROR", False)
    assert "sales.fct_late, critical" in shown().metadata["problems"].value
    assert dg.AssetKey(["wh", "sales", "fct_a"]) not in deployment.instance.all_asset_keys()

    duck.sql("UPDATE sales.fct_late SET created_at = now()")
    job = table_catalog.build_definitions(deployment.project).resolve_implicit_global_asset_job_def()
    one = job.get_subset(asset_selection=set(), asset_check_selection={dg.AssetCheckKey(SALES, "freshness")})
    one.execute_in_process(instance=deployment.instance)
    assert (shown().passed, shown().description) == (True, "3 of 3 tables passed.")
    assert publish() == 2  # The schema's other two checks, and nothing of the other schema.

    limit(1)
    publish()
    assert shown(dg.AssetKey(["wh", "all_schemas", "all_tables"])).description == "4 of 4 tables passed."


def test_assets_checks_and_links_follow_the_limit(limit, tmp_path):
    def shown():
        with Project(tmp_path) as project:
            links, late = Links.of(project), Ref.table("wh", TableName("sales", "fct_late"))
            assert links.asset_key(Ref(RefKind.CONNECTOR, ("wh",))) == ["connectors", "wh"]
            digests.add(catalog_digest(project))
            groups = {group.ref.path[1]: group.checks for group in table_groups(project, DAGSTER)}
            return len(watched_tables(project, DAGSTER)), groups, "/".join(links.asset_key(late))

    usual, digests = ["freshness", "schema", "volume"], set()
    limit(4)
    assert shown() == (4, {}, "wh/sales/fct_late")
    limit(2, "checks: [{tables: fct_b, not_null: [id]}]")
    assert shown() == (0, {"odd one": usual, "sales": sorted([*usual, "not_null"])}, "wh/sales/all_tables")
    limit(2, "  url: http://127.0.0.1:3000\n  asset_keys: [{tables: [fct_late, fct_c], key: 'own/{table}'}]")
    assert shown() == (2, {"sales": usual}, "own/fct_late")
    limit(1)
    assert shown() == (0, {"all_schemas": usual}, "wh/all_schemas/all_tables")
    assert len(digests) == 4


def test_one_table_that_is_due_among_many_is_found(limit, tmp_path, cli):
    def due(minutes):
        with Project(tmp_path, clock=lambda: datetime.now(UTC) + timedelta(minutes=minutes)) as project:
            waiting = len(without_history(project, connection := project.connection("wh")))
            return waiting, [monitor.name.table for monitor in due_for_scan(project, connection)]

    cli("scan")
    assert due(0) == (4, [])
    cli("table", "set", "wh", "fct_late", "--every", "10m")
    assert due(0) == (4, ["fct_late"])
    cli("backfill", "wh", "--table", "fct_b")
    cli("scan")
    assert (due(9), due(11), len(due(61)[1])) == ((3, []), (3, ["fct_late"]), 2)
