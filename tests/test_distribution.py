"""The ways in which people get Weirkeep running."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx2
import pytest

from tests.support.daemon import running, still_alive
from tests.support.servers import eventually, free_port

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
UV = Path(sys.executable).with_name("uv")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A wheel, built from the source distribution, in an environment that borrows only our dependencies."""
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([UV, "build", "--quiet", "--python", sys.executable, "--out-dir", folder, ROOT], check=True)
    venv.create(folder / "env", symlinks=True)
    [wheel], [packages] = folder.glob("*.whl"), folder.glob("env/lib/*/site-packages")
    install = [UV, "pip", "install", "--quiet", "--no-deps", "--compile-bytecode"]
    subprocess.run([*install, "--python", folder / "env/bin/python", wheel], check=True)
    assert {path.name.partition("-")[0] for path in packages.iterdir()} == {"weirkeep"}
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "env/bin/weirkeep"


def test_the_demo_plays_from_a_wheel_beside_a_users_own_assets(installed, tmp_path):
    (tmp_path / "assets").mkdir()
    (tmp_path / "assets/__init__.py").write_text("raise ImportError('not ours')")
    done = subprocess.run([installed, "demo", "--once", "--json"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    caught = {(c["table"], c["check"]) for c in json.loads(done.stdout)["checks"] if c["status"] == "fail"}
    assert caught >= {
        ("delivery_payouts", "freshness"),
        ("pos_order_items", "volume"),
        ("pos_orders", "null_rate"),
        ("reservations", "schema"),
    }
    story = json.loads(done.stdout)
    ended = {i["root_ref"].split("/")[-1]: len(i["affected"]) for i in story["incidents"] if i["resolved_at"]}
    assert ended == {"delivery_payouts": 2, "dim_menu_item": 0, "connector:supplier": 0}
    answer = story["answer"]["result"]
    assert 0.05 < answer["rows"][0][0] < 0.15
    assert answer["rules_applied"] == ["voids_never_count", "refunds_come_off_sales"]
    assert [warning["incident_id"] for warning in answer["warnings"] if "pos_orders" in warning["message"]] != []
    report, poll = story["executions"]
    assert [(each["context"], each["status"]) for each in (report, poll)] == [
        ("scheduled", "succeeded"),
        ("monitor", "succeeded"),
    ]
    assert ("Harbourside" in report["reply"], poll["outputs"]["save"]["rows_inserted"]) == (True, 6)
    assert "checking again bears it out" in done.stderr
    assert " failed" not in done.stderr.partition("Then things go wrong")[0]


def test_killing_up_leaves_no_process_behind(installed, tmp_path):
    port, console = free_port(), free_port()
    with running([installed, "up", "--port", console, "--dagster-port", port], port, cwd=tmp_path) as dagster:
        eventually(lambda: dagster.ask("{ assetNodes { id } }").get("assetNodes"), 240, "the assets")
        for path in ("/sign-in", "/static/base.css"):
            assert httpx2.get(f"http://127.0.0.1:{console}{path}", trust_env=False, timeout=60).status_code == 200
        started = dagster.descendants()
        dagster.process.kill()
        assert eventually(lambda: not still_alive(started), 60, "the processes to end")


def test_plain_dagster_dev_works_in_a_checkout(cli, duck):
    duck.sql("CREATE TABLE fct_late AS SELECT 1 AS id, now() - INTERVAL 3 DAY AS created_at")
    cli("connect", "wh", duck.url)
    port = free_port()
    with running(
        [Path(sys.executable).with_name("dagster"), "dev", "--port", port], port, cwd=ROOT, env=os.environ
    ) as dev:
        eventually(lambda: dev.ask("{ version }"), 240, "the UI")
        cli("enroll", "wh", "--all")
        assert eventually(lambda: dev.checks().get(("wh", "fct_late", "freshness")) == "FAILED", 240, "the check")
