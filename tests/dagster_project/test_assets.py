from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from assets.markdown import escaped
from platform_defs import table_catalog
from tests.support.model_server import ModelServer, call, calls, says
from weirkeep.core.dagster_keys import slug


@pytest.fixture
def shop(duck, cli):
    duck.sql("""CREATE TABLE fct_sales AS
                    SELECT i AS id, now() - to_minutes(10 * i) AS created_at FROM range(6000) t(i);
                CREATE TABLE fct_late AS SELECT 1 AS id, now() - INTERVAL 3 DAY AS created_at;
                COMMENT ON COLUMN fct_sales.id IS 'The sale'""")
    cli("connect", "wh", duck.url)
    cli("enroll", "wh", "--all")
    return duck


def evaluations(result):
    return [(e.asset_key.path[-1], e.check_name, e.passed) for e in result.get_asset_check_evaluations()]


def test_discovery_stores_new_and_dropped_tables_and_enrols_nothing(shop, deployment):
    shop.sql("CREATE TABLE fct_new (id integer); DROP TABLE fct_late")
    deployment.run("discover")
    assert deployment.metadata("warehouse_schemas")["tables"] == 2
    assert "| new | main.fct_new |\n| dropped | main.fct_late |" in deployment.metadata("classifications")["deltas"]
    assert "fct_new" not in deployment.metadata("monitored_tables")["monitors"]


def test_the_model_runs_in_an_op_and_its_key_reaches_no_log(shop, deployment, tmp_path, monkeypatch):
    proposal = {"schema_name": "main", "table_name": "fct_sales", "role": "raw", "reasoning": "As loaded."}
    with ModelServer(calls(call("list_warehouse_schemas")), says({"proposals": [proposal]}, usage=None)) as model:
        monkeypatch.setenv("MODEL_KEY", "sk-very-secret")
        (tmp_path / "weirkeep.yaml").write_text(f"model: {{name: m, base_url: '{model.url}', api_key_env: MODEL_KEY}}")
        deployment.run("discover")
        assert deployment.metadata("classifications").items() >= {"method": "model", "model_calls": 2}.items()
        assert "| main.fct_sales | raw |" in deployment.metadata("monitored_tables")["monitors"]
        assert model.requests[0].headers["authorization"] == "Bearer sk-very-secret"

        deployment.run("discover")
        assert "400" in deployment.metadata("classifications")["fallback_reason"]
    assert not any(b"very-secret" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_checks_are_published_on_change_only_and_failures_first(shop, deployment, cli):
    first = evaluations(deployment.run("scan"))
    assert (first[0], len(first)) == (("fct_late", "freshness", False), 6)
    assert evaluations(deployment.run("scan")) == []

    shop.sql("ALTER TABLE fct_sales DROP COLUMN id")
    cli("scan")
    assert evaluations(deployment.run("publish")) == [("fct_sales", "schema", False)]


def test_findings_do_not_touch_the_warehouse_and_an_outage_passes_nothing(shop, deployment, tmp_path):
    deployment.run("scan")
    (tmp_path / "shop.duckdb").unlink()
    deployment.run("publish")
    assert deployment.metadata("findings").items() >= {"failed": 1, "not_checked": 0}.items()
    assert [passed for _, _, passed in evaluations(deployment.run("scan"))] == [False] * 6


def test_history_is_one_run_over_days_and_connections(shop, deployment, cli):
    cli("connect", "wh2", shop.url)
    cli("enroll", "wh2", "fct_sales")
    cli("connect", "wh3", shop.url)
    deployment.instance.add_dynamic_partitions("weirkeep_connections", ["wh", "wh2", "wh3"])
    today = datetime.now(UTC).date()
    tags = {
        "dagster/asset_partition_range_start": f"wh|{today - timedelta(days=4)}",
        "dagster/asset_partition_range_end": f"wh3|{today - timedelta(days=2)}",
    }
    deployment.definitions.resolve_job_def("learn_history").execute_in_process(instance=deployment.instance, tags=tags)
    for name in ("wh", "wh2"):
        assert [point["value"] for point in cli("history", name, "fct_sales", "--json").json["points"]] == [144] * 3


def test_tables_are_external_assets_whose_checks_can_be_run(shop, deployment):
    definitions = table_catalog.build_definitions(deployment.project)
    node = definitions.resolve_asset_graph().get(dg.AssetKey(["wh", "main", "fct_sales"]))
    assert not node.is_materializable
    assert {key.name for key in node.check_keys} == {"schema", "freshness", "volume"}
    assert node.metadata["dagster/column_schema"].columns[0].description == "The sale"

    check = dg.AssetCheckKey(dg.AssetKey(["wh", "main", "fct_late"]), "freshness")
    job = definitions.resolve_implicit_global_asset_job_def().get_subset(
        asset_selection=set(), asset_check_selection={check}
    )
    assert evaluations(job.execute_in_process(instance=deployment.instance)) == [("fct_late", "freshness", False)]


def test_awkward_names_load_and_stay_apart(duck, deployment, cli):
    names = ["a-b", "a_b", "a b", "a$/b", "注文", "顧客", "x__y", "a_b_schema"]
    duck.sql("CREATE SCHEMA main__x; CREATE TABLE main__x.y (id int)")
    duck.sql("".join(f'CREATE TABLE "{name}" (id int);' for name in names))
    cli("connect", "my-wh", duck.url)
    cli("enroll", "my-wh", "*.*")
    definitions = table_catalog.build_definitions(deployment.project)
    dg.Definitions.validate_loadable(definitions)
    assert len(definitions.resolve_asset_graph().asset_check_keys) == 2 * (len(names) + 1)
    assert (slug("orders"), slug("Ünï code")[:9]) == ("orders", "Uni_code_")


def test_a_warehouses_text_is_not_markdown():
    assert escaped("![x](http://a) <b>|_c_ d_e") == r"!\[x\](http\://a) \<b\>\|\_c\_ d_e"
