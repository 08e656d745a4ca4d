"""Each fault is found, comes with its fix, and leaves the other checks to run."""

import json
import socket

from tests.support.model_server import KEY_VARIABLE, ModelServer, Response, fails, says
from tests.support.served import served, words
from weirkeep.app.doctor.examining import examine
from weirkeep.app.supervisor import only_daemon
from weirkeep.core.actors import COMMAND_LINE

ORDERS = "CREATE TABLE orders (id integer, updated_at timestamp)"


def found(results, status):
    """By check, all that is said with that status."""
    said = {}
    for each in results:
        if each["status"] == status:
            said[each["check"]] = f"{said.get(each['check'], '')}{each['message']} {each['fix']} "
    return said


def examined(watcher, seconds=60):
    return examine(watcher.project, COMMAND_LINE, seconds).model_dump()["results"]


def test_a_sound_project_passes_and_a_stopped_scan_does_not(watcher, lite, clock):
    lite.sql(ORDERS)
    watcher.watch(lite.url)
    watcher.scan()
    results = examined(watcher)
    assert set(found(results, "ok")) == {"settings", "store", "secret key", "storage", "connection wh", "scans"}
    assert (set(found(results, "warning")), found(results, "failed")) == ({"alerts", "daemon"}, {})
    clock.advance(hours=3)
    lite.sql("DROP TABLE orders")
    with only_daemon(watcher.project):
        results = examined(watcher)
    assert {name: "main.orders" in said for name, said in found(results, "failed").items()} == {
        "scans": True,
        "connection wh": True,
    }
    assert "is starting" in found(results, "warning")["daemon"]


def test_many_faults_are_reported_at_once(watcher, watcher_with, lite, tmp_path):
    watcher.connect(lite.url)
    (tmp_path / "shop.sqlite").unlink()
    (tmp_path / "file").touch()
    with ModelServer(then=fails(401)) as server:
        settings = {
            "model": {"name": "m", "base_url": server.url, "api_key_env": KEY_VARIABLE},
            "alerts": [{"slack": "${SLACK}"}],
            "network": {"proxy": "${PROXY}"},
            "dagster": {"url": server.url},
        }
        wrong = {"WEIRKEEP_STORAGE": "file/storage", "WEIRKEEP_SECRET_KEY": "short", "WEIRKEEP_REDIS_URL": "nonsense"}
        failed = found(examined(watcher_with(json.dumps(settings), **wrong)), "failed")
    fixes = {
        "secret key": "32 bytes",
        "storage": "WEIRKEEP_STORAGE",
        "connection wh": "shop.sqlite",
        "model": KEY_VARIABLE,
    }
    fixes |= {"alerts": "SLACK", "variables": "PROXY", "daemon": "dagster.url", "workers": "redis://"}
    assert {name: fixes.get(name, "?") in said for name, said in failed.items()} == dict.fromkeys(fixes, True)


def test_a_lost_or_open_key_is_found(watcher, pg, tmp_path):
    watcher.connect(pg.url.replace("postgres@", "postgres:unasked@"))
    (key := tmp_path / ".weirkeep/secret.key").chmod(0o644)
    assert "chmod 600" in found(examined(watcher), "warning")["secret key"]
    key.unlink()
    assert "1 of 1 stored secret cannot be read" in found(examined(watcher), "failed")["secret key"]


def test_a_silent_server_costs_only_its_own_check(watcher_with):
    with ModelServer(says("OK")) as model, socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {"model": {"name": "m", "base_url": model.url, "api_key_env": KEY_VARIABLE}}
        assert "answers" in found(examined(watcher_with(json.dumps(settings))), "ok")["model"]
        model.replies.append(Response(fault="stall"))
        url = f"postgresql://nobody@127.0.0.1:{silent.getsockname()[1]}/state"
        results = examined(watcher_with(WEIRKEEP_DATABASE_URL=url), seconds=2)
    assert {name: "within 2 s" in said for name, said in found(results, "failed").items()} == {
        "store": True,
        "model": True,
    }
    assert ("storage" in found(results, "ok"), "without the store" in found(results, "skipped")["daemon"]) == (
        True,
        True,
    )


def test_the_command_goes_on_past_broken_settings(cli, tmp_path):
    assert (cli("doctor").status, cli("doctor", "--json").json["ok"]) == (0, True)
    (tmp_path / "weirkeep.yaml").write_text("scna: {}")
    done = cli("doctor", "--json")
    assert (done.status, done.json["ok"], "store" in found(done.json["results"], "ok")) == (2, False, True)
    assert "Did you mean 'scan'?" in cli("doctor").out


def test_administrators_get_the_same_from_the_server(watcher, tmp_path):
    with served(watcher.project) as site:
        (tmp_path / "weirkeep.yaml").write_text("scna: {}")
        assert site.api().post("/doctor").json()["results"] == examined(watcher)
        page = words(site.person().submit("/settings/doctor", page="/settings/doctor"))
    assert "Something needs fixing" in page and "Warning connections No warehouse is connected." in page
