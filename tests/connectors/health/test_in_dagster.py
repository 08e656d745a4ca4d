"""The real definitions, in this process."""

import dagster as dg

from platform_defs import table_catalog
from tests.dagster_project.conftest import deployment, empty_home, instance  # noqa: F401
from tests.support.api_server import redirect
from weirkeep.core.clock import system_clock
from weirkeep.runtime.policy import decide

CHECK = dg.AssetCheckKey(dg.AssetKey(["connectors", "shop"]), "health")


def test_sensors_probe_alert_and_apply(shop, api, deployment):  # noqa: F811
    def follow(sensor, job=None):
        """Runs what the sensor asks for, and gives the name of that job."""
        for request in deployment.tick(sensor).run_requests:
            chosen = deployment.definitions.resolve_job_def(job or request.job_name)
            chosen.execute_in_process(request.run_config, deployment.instance)
            return chosen.name
        return None

    def check():
        evaluation = deployment.instance.get_latest_asset_check_evaluation_record(CHECK).evaluation
        return evaluation.passed, evaluation.metadata["status"].value

    shop.project.clock = system_clock
    assert len(deployment.tick("changed_enrolment").run_requests) == 1
    assert (follow("due_probes"), check(), follow("due_probes")) == ("probe_connectors", (True, "healthy"), None)

    api.on("/items", redirect("/v2/items", 301))
    api.on("/v2/items", [{"id": 1, "name": "Basil"}])
    shop.call()
    assert (follow("due_probes"), check()) == ("judge_connectors", (False, "degraded"))
    follow("waiting_alerts", "deliver_alerts")
    assert shop.alerts == ["opened"]

    [proposal] = shop.inbox()
    with shop.project.store.write() as transaction:
        decide(transaction, proposal, "operator", system_clock(), approve=True)
    follow("approvals", "apply_approved")
    follow("waiting_alerts", "deliver_alerts")
    assert ([each.status for each in shop.inbox(decided_too=True)], shop.alerts[-1]) == (["verified"], "resolved")
    assert (follow("due_probes"), check(), follow("due_probes")) == ("judge_connectors", (True, "healthy"), None)


def test_each_connector_is_an_asset_whose_check_probes_it(shop, api, deployment):  # noqa: F811
    shop.define(name="a-b", path="/gone")
    shop.define(name="a_b", tool_name="other")
    shop.write("connectors/half written.yaml", "id: [")
    definitions = table_catalog.build_definitions(deployment.project)
    result = definitions.resolve_implicit_global_asset_job_def().execute_in_process()
    statuses = [
        (each.asset_key.path[1][:4], each.metadata["status"].value) for each in result.get_asset_check_evaluations()
    ]
    assert statuses == [("a_b_", "degraded"), ("a_b", "healthy"), ("half", "unknown"), ("shop", "healthy")]
    assert len(api.requests) == 3
