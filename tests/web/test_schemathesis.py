"""Requests made up from the OpenAPI document get no 500, and only answers that the document describes."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.support.served import break_shop, served

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
# Made-up names find nothing, so half of the requests get real ones.
REAL = {"connections": "wh", "incidents": "inc_1", "proposals": "prop_1", "users": "wh"}
REAL |= {"playbooks": "sums", "executions": "exec_1", "playbook-actions": "transform_data"}
PLAYBOOK = "steps: [{name: add, action: query_workspace, inputs: {sql: SELECT 1 + 1}}]"
REAL_QUERY = {"table": "orders", "connection": "wh"}
EXAMPLES = int(os.environ.get("API_EXAMPLES", 4))


def aim(case, warehouse_url, with_real_names):
    """No made-up address is ever connected to."""
    if isinstance(case.body, dict) and "://" in str(case.body.get("url")):
        case.body["url"] = warehouse_url
    if with_real_names and case.method != "DELETE":
        for values in (case.query, case.body):
            if isinstance(values, dict):
                values.update({name: real for name, real in REAL_QUERY.items() if name in values})
        if "id" in (case.path_parameters or {}):
            case.path_parameters["id"] = REAL.get(case.path.split("/")[3], "1")


@pytest.mark.slow
def test_made_up_requests(watcher_with, postgres, lite, clock):
    """With the state in PostgreSQL, which refuses more than SQLite does."""
    watcher = watcher_with(WEIRKEEP_DATABASE_URL=postgres.url(postgres.new_database()))
    with served(watcher.project) as site:
        break_shop(site, watcher, lite, clock)
        (folder := watcher.project.root / "playbooks").mkdir()
        (folder / "sums.yaml").write_text(PLAYBOOK)
        api = site.api()
        assert api.post("/playbooks/sums/run").json()["status"] == "succeeded"
        schema = schemathesis.openapi.from_dict(api.get("/openapi.json").json())
        operations = sorted((each.ok() for each in schema.get_all_operations()), key=lambda o: o.method == "delete")
        assert len(operations) > 50
        for operation in operations:
            modes = [GenerationMode.POSITIVE, *[GenerationMode.NEGATIVE] * bool(operation.body or operation.query)]
            cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes])

            @settings(
                max_examples=EXAMPLES,
                derandomize=True,
                database=None,
                deadline=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(cases, st.booleans())
            def send(case, with_real_names):
                aim(case, lite.url, with_real_names)
                case.call_and_validate(site.url, headers={"Authorization": api.headers["Authorization"]}, checks=CHECKS)

            send()
