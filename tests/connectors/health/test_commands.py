"""The commands, the demo's story and the documentation's examples."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.api_server import Answer
from tests.support.served import served
from weirkeep.app import incidents
from weirkeep.app.demo.project import fresh_project
from weirkeep.app.demo.supplier import running_supplier
from weirkeep.app.project import Reporter
from weirkeep.cli.story_supplier import tell_of_supplier
from weirkeep.core.actors import COMMAND_LINE


def test_a_move_is_seen_and_mended_from_the_command_line(shop, api, cli):
    assert [cli("connector", verb).status for verb in ("health", "probe", "health")] == [2, 0, 0]
    assert cli("connector", "patch", "shop").out == ""
    api.on("/items", Answer(status=410, headers={"Link": '</v2/items>; rel="successor-version"'}))
    api.on("/v2/items", [{"id": 1, "name": "Basil"}])
    assert [cli("connector", "probe", "shop", "--json").json[0]["status"] for _ in range(2)] == ["degraded", "failing"]
    shown = cli("connector", "health", "shop")
    assert (shown.status, "prop_1 waits" in shown.out, "410" in shown.out) == (1, True, True)
    assert [(each["connectors"], each["root"]) for each in cli("incidents", "--json").json] == [(["shop"], None)]
    assert "shop.items has moved" in cli("incident", "show", "1").out
    report = cli("incident", "show", "1", "--json").json
    assert (report["proposals"], report["checks"][0]["endpoint"]) == (["prop_1"], "items")
    assert cli("incident", "ack", "1", "--json").json["status"] == "acknowledged"
    assert cli("assess", "--json").json["key_risks"] == ["inc_1 (high): Connector shop seems to have moved."]
    assert cli("inbox", "--json").json[0]["evidence_urls"] == [f"{api.url}/items", f"{api.url}/v2/items"]
    assert cli("approve", "1").status == 0
    assert f"+  base_url: {api.url}/v2\n" in cli("connector", "patch", "shop").out
    assert [each["proposal"]["connector"] for each in cli("overrides", "--json").json] == ["shop"]
    assert cli("revert", "1").status == 0
    steps = [each["action"] for each in cli("audit", "prop_1", "--action", "proposal", "--json").json]
    assert steps == [f"proposal.{step}" for step in ("proposed", "approved", "applied", "verified", "rolled_back")]
    assert [cli("connector", verb, "shpo").status for verb in ("health", "probe", "patch")] == [2, 2, 2]


def test_the_demos_supplier_moves_and_is_followed(tmp_path, capsys):
    with fresh_project(tmp_path, Reporter()) as project, running_supplier(tmp_path) as api:
        tell_of_supplier(project, api)
        assert [each.status for each in incidents.list_incidents(project, COMMAND_LINE, resolved_too=True)] == [
            "resolved"
        ]
    assert f"at {api.url}/v2, in place of {api.url}/v1" in capsys.readouterr().out


def test_a_project_without_connectors_never_loads_their_code(tmp_path):
    script = (
        "import sys; from weirkeep.cli.main import run; run(['scan']); run(['incidents']); "
        "sys.exit(any(name.startswith('weirkeep.connectors') for name in sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=False).returncode == 0
    )


def test_the_documented_settings_load(shop):
    page = (Path(__file__).parents[3] / "docs/connector-health.md").read_text()
    shop.configure("".join(re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)))
    assert shop.project.settings.policy.trusted_domains == ("supplier.example",)


def test_the_console_and_the_api_show_and_decide_them(shop, api):
    shop.define(name="stock")
    shop.probe()
    api.on("/items", Answer(status=503))
    shop.probe(2)
    with served(shop.project) as site:
        person, client = site.person(), site.api()
        assert all("2 connectors: shop, stock" in person.read(page) for page in ("/", "/incidents", "/incidents/inc_1"))
        assert [each["root_ref"][:5] for each in client.get("/incidents").json()] == ["host:"]
        api.on("/items", Answer(status=301, headers={"Location": "/v2/items"}))
        api.on("/v2/items", [{"id": 1, "name": "Basil"}])
        shop.probe()
        first = shop.inbox()[0]
        assert first.summary in person.read("/inbox")
        person.submit(f"/inbox/{first.id}/decide", {"decision": "approve", "hash": first.hash})
        assert first.summary in person.read("/inbox?show=overrides")
    assert shop.health.status == "healthy"
