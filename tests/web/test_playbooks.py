"""Playbooks and executions, through the API and on pages."""

import html
import re
import time
from threading import Event

import pytest

from tests.support.agents import Office
from tests.support.api_server import Answer, ApiServer
from tests.support.playbooks import FETCH, ORDERS, POLL, SAVE, furnish, steps
from tests.support.served import HOSTILE, served, words
from tests.web.test_browser import press, watched_page
from tests.web.test_graph import ASKING, load_doubts
from weirkeep.app.links import record_address
from weirkeep.core import limits
from weirkeep.core.paging import Window
from weirkeep.web.console.step_values import Shown

GATE = '{name: review, step_type: approval, prompt: "Keep {orders.count}?", preview_from: orders, preview_limit: 2}'
HOLD = "{name: hold, action: call_connector, connector: shop, endpoint: echo, inputs: {text: x}}"
ROUTE = "{name: tell, action: route_output, input_key: orders, destinations: [{type: chat}, {type: file_export}]}"
INPUTS = """
inputs:
  floor: {type: number}
  since: {type: date, default: "{yesterday}"}
  kinds: {type: "string[]", enum: [a, b, c], required: false}
  eager: {type: boolean, default: true}
  extra: {type: object, required: false}
"""
PLAYBOOKS = {
    "plain": steps(FETCH),
    "typed": steps(FETCH, head=INPUTS),
    "gated": steps(FETCH, GATE, HOLD, ROUTE),
    "lapsing": steps(FETCH, GATE.replace("preview_limit: 2", "timeout_minutes: 1")),
    "outer": steps("{name: inner, action: run_playbook, playbook: gated}"),
    "later": steps(FETCH, head="run_context: background"),
    "watch": steps(POLL, SAVE, head="monitor_config: {interval: 15m}"),
    "weekly-list": steps(FETCH, head="schedule: {cron: '0 9 * * 1', timezone: Europe/Oslo}"),
    "on-call": steps(FETCH, head="on_incident: {min_severity: high, tables: ['finance.*']}"),
    "broken": steps(FETCH, "{name: b, action: transform_dat}"),
}


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    with ApiServer() as source:
        bench = furnish(tmp_path_factory.mktemp("playbooks"), source)
        for name, text in PLAYBOOKS.items():
            bench.define(text, name)
        with bench.project, served(bench.project) as site:
            yield bench, site, site.api(), site.person()


@pytest.fixture
def release(stage):
    """The step `hold` lasts until this is set."""
    event = Event()
    stage[0].api.on("/echo", lambda _: [{"released": event.wait(20)}])
    yield event
    event.set()


@pytest.fixture(autouse=True)
def usual_orders(stage):
    bench = stage[0]
    bench.orders[:] = ORDERS
    bench.api.on("/orders", lambda _: bench.orders)


def run(api, name, **said):
    return api.post(f"/playbooks/{name}/run", json=said).json()


def reaches(api, path, status):
    deadline = time.monotonic() + 20
    while (found := api.get(f"{path}/progress").json())["status"] != status and time.monotonic() < deadline:
        time.sleep(0.03)
    assert found["status"] == status
    return found


def decide(person, page, decision):
    text = person.get(page).text
    action, shown = re.search(r'action="(/inbox/[^"]+)"', text)[1], re.search(r'name="hash" value="(\w+)"', text)[1]
    return person.submit(html.unescape(action), {"decision": decision, "hash": shown})


def test_playbooks_are_listed_and_checked_by_line(stage):
    _, _, api, person = stage
    [broken] = api.get("/playbooks?valid=false").json()
    assert [(p["file"], p["line"]) for p in broken["problems"]] == [("playbooks/broken.yaml", 4)]
    assert "Did you mean 'transform_data'? playbooks/broken.yaml, line 4" in person.read("/playbooks/broken")
    assert api.post("/playbooks/broken/run").status_code == 422
    assert api.get("/playbooks/plan").json()["fields"][0]["field"] == "id"
    assert api.post("/playbook-checks", json={"yaml": PLAYBOOKS["plain"]}).json()["valid"]
    assert not api.post("/playbook-checks", json={"yaml": "steps: ["}).json()["valid"]
    assert api.post("/playbook-checks", json={"yaml": "#" * (limits.YAML_BYTES + 1)}).status_code == 413
    assert "draft.yaml, line 4" in words(person.submit("/playbook-check", {"yaml": PLAYBOOKS["broken"]}))
    assert "operations" in api.get("/playbook-actions/transform_data").json()["takes"]["properties"]
    assert "detect_new_files" in person.read("/playbook-actions")
    assert person.get("/playbook-schema").json() == api.get("/playbook-schema").json()
    assert "weekly-list" in (found := person.read("/playbooks?q=WEEK")) and "gated" not in found


def test_a_playbooks_page_says_what_starts_it_and_links_to_dagster(stage):
    bench, _, _, person = stage
    assert len(re.findall(r"Mon \S+ 09:00", person.read("/playbooks/weekly-list"))) == 3
    assert "Every 15 minutes Last check never" in person.read("/playbooks/watch")
    assert "Of high severity or above, about finance.*" in person.read("/playbooks/on-call")
    record_address(bench.project, "dagster", "http://127.0.0.1:3000")
    page = person.get("/playbooks/weekly-list").text
    record_address(bench.project, "dagster", None)
    assert 'href="http://127.0.0.1:3000/locations/playbooks/jobs/weekly_list"' in page


def test_a_run_answers_when_it_is_done_unless_it_is_queued(stage):
    _, _, api, person = stage
    done = run(api, "plain")
    assert (done["status"], done["outputs"]["orders"]["count"]) == ("succeeded", 3)
    assert api.get(f"/executions/{done['execution_id']}").json() == done
    assert run(api, "later", background=False)["status"] == "succeeded"
    assert run(api, "plain", background=True)["status"] == "queued"
    queued = api.post("/playbooks/later/run")
    assert (queued.status_code, queued.json()["context"]) == (202, "background")
    assert len(api.get("/executions?playbook=later&status=queued").json()) == 1
    path = f"/executions/{queued.json()['execution_id']}"
    assert re.search("Dagster is not running.*Run it here", person.read(path))
    assert "Dagster is not running" not in words(person.submit(f"{path}/retry"))
    reaches(api, path, "succeeded")


def test_every_wrong_input_is_named_and_what_was_typed_stays(stage):
    _, _, api, person = stage
    refused = run(api, "typed", inputs={"since": "soon", "flor": 1})
    assert {each["field"] for each in refused["fields"]} == {"inputs.flor", "inputs.floor", "inputs.since"}
    typed = {"inputs.floor": HOSTILE, "inputs.extra": "{", "inputs.kinds": ["a", "c"]}
    page = person.submit("/playbooks/typed/run", typed)
    assert (page.status_code, page.text.count('aria-invalid="true"'), page.text.count(" checked")) == (422, 2, 2)
    assert HOSTILE in html.unescape(page.text) and HOSTILE not in page.text and "--input" not in page.text
    mended = {**typed, "inputs.floor": "2.5", "inputs.extra": '{"a": 1}', "do": "dry_run", "background": "yes"}
    found = reaches(api, person.submit("/playbooks/typed/run", mended).url.path, "succeeded")
    assert found["dry_run"] and re.fullmatch(r"[\d-]{10}", found["inputs"].pop("since"))
    assert found["inputs"] == {"floor": 2.5, "kinds": ["a", "c"], "eager": True, "extra": {"a": 1}}


def test_approving_does_not_wait_for_the_steps_that_follow(stage, release):
    bench, _, api, person = stage
    bench.orders[0] = {**ORDERS[0], "buyer": HOSTILE}
    path = person.submit("/playbooks/outer/run").url.path
    [called] = reaches(api, path, "waiting")["called"]
    for place in (path, "/inbox"):
        page = person.get(place)
        assert re.search(r"Keep 3\?.*The first 2 of 3 records", words(page)) and HOSTILE in words(page)
        assert not re.search("confidence|Undo it after|<script>", page.text)
    assert "gated waits with 3 records" in person.read("/")
    poll = html.unescape(re.search(r'hx-get="([^"]+/progress[^"]+)"', person.get(path).text)[1])
    assert decide(person, path, "approve").url.path == path
    reaches(api, f"/executions/{called}", "running")
    assert person.get(poll).headers["HX-Trigger"] == "changed"
    release.set()
    reaches(api, path, "succeeded")
    assert api.get(f"/executions/{called}/steps/hold").json()["output"]["results"] == [{"released": True}]
    page = person.get(f"/executions/{called}")
    [file] = api.get(f"/executions/{called}/files").json()
    assert file["download_path"] in page.text and "Quayside {today}" in words(page)
    assert "<script>" not in page.text and "/progress" not in page.text
    assert f'href="/executions/{called}"' in person.get(path).text


def test_a_gate_is_rejected_withdrawn_or_lapses(stage):
    bench, _, api, person = stage
    path = f"/executions/{run(api, 'gated')['execution_id']}"
    poll = html.unescape(re.search(r'hx-get="([^"]+/progress[^"]+)"', person.get(path).text)[1])
    assert "HX-Trigger" not in person.get(poll).headers
    assert api.post(f"{path}/retry").status_code == 409
    assert api.post(f"{path}/cancel").json()["status"] == "cancelled"
    assert (api.get("/inbox").json(), person.submit(f"{path}/cancel").status_code) == ([], 409)
    assert api.post(f"{path}/retry").json()["status"] == "waiting"
    assert decide(person, "/inbox", "reject").url.path == "/inbox"
    reaches(api, path, "rejected")
    lapsing = run(api, "lapsing")["execution_id"]
    bench.project.clock.advance(minutes=2)
    person.read(f"/executions/{lapsing}")
    reaches(api, f"/executions/{lapsing}", "expired")


def test_a_failure_is_shown_counted_and_retried(stage):
    bench, site, api, person = stage
    bench.define(steps(FETCH), "flaky")
    bench.api.on("/orders", Answer(status=500))
    path = f"/executions/{run(api, 'flaky')['execution_id']}"
    assert re.search("Retry.*The step fetch failed", person.read(path))
    assert "The step fetch failed" in person.read("/executions?playbook=flaky&status=failed")
    metrics = site.api("viewer").get(f"{site.url}/metrics").text
    assert 'weirkeep_executions{playbook="flaky",status="failed"} 1.0' in metrics
    assert 'weirkeep_last_execution_timestamp_seconds{playbook="flaky",status="failed"}' in metrics
    bench.api.on("/orders", ORDERS)
    person.submit(f"{path}/retry")
    reaches(api, path, "succeeded")


def test_a_large_output_is_paged_and_whole_as_a_download(stage):
    bench, _, api, person = stage
    bench.orders[:] = [{**ORDERS[0], "id": n, "buyer": f"=buyer {n}."} for n in range(60)]
    step = f"/executions/{run(api, 'plain')['execution_id']}/steps/fetch"
    second = person.read(f"{step}?page=2")
    assert (second.count("=buyer"), "=buyer 20." in second, "21 to 40 of 60" in second) == (20, True, True)
    assert person.get(f"{step}/output.json").json()["results"] == bench.orders
    assert person.get(f"{step}/output.csv").text.count("'=buyer") == 60
    assert person.get(f"{step}/input.json").json() == api.get(step).json()["input"]
    assert person.get(f"{step}x").status_code == 404


@pytest.mark.parametrize(
    "value",
    [{"a": "x" * 10**5}, {"a": [*range(9999)]}, {"results": [{"a": "x" * 999}]}, dict.fromkeys(map(str, range(999)))],
    ids=["text", "list", "cell", "keys"],
)
def test_whatever_is_cut_says_so(value):
    shown = Shown.of_output(value, Window(25))
    assert shown.is_cut and len(shown.rest) < 3000
    assert not Shown.of_output({"results": [1], "count": 1}, Window(25)).is_cut


def test_watermarks_are_shown_and_reset(stage):
    _, _, api, person = stage
    assert [run(api, "watch")["status"] for _ in range(2)] == ["succeeded", "suppressed"]
    assert "poll 2026-06-09" in person.read("/playbooks/watch")
    assert "It is forgotten" in words(person.submit("/playbooks/watch/reset", {"step": "poll"}))
    assert run(api, "watch")["status"] == "succeeded"
    marks = api.get("/watermarks?playbook=watch").json()
    assert api.delete("/playbooks/watch/watermarks").json() == marks != []
    assert api.delete("/playbooks/watch/watermarks").status_code == 404


def test_an_editor_decides_the_projects_gate_and_sees_no_more_of_its_execution(stage, release):
    _, site, api, _ = stage
    release.set()
    path, editor, own = f"/executions/{run(api, 'gated')['execution_id']}", site.person("editor"), site.api("editor")
    parts = ("", "/progress", "/steps/fetch")
    replies = [client.get(path + part) for client in (editor, own) for part in parts]
    replies += [editor.get(f"{path}/steps/fetch/output.csv"), own.get(f"{path}/files"), own.post(f"{path}/cancel")]
    assert ({reply.status_code for reply in replies}, own.get("/executions").json()) == ({404}, [])
    assert f'href="{path}"' not in editor.get("/inbox").text
    assert decide(editor, "/inbox", "approve").status_code == 200
    reaches(api, path, "succeeded")


def test_the_inbox_and_the_overview_lead_to_doubtful_matches(watcher_with):
    with served(watcher_with(ASKING).project) as site:
        load_doubts(site.project)
        person = site.person()
        assert "2 doubtful matches" in person.read("/")
        assert person.get("/inbox").text.count('href="/graph/review?namespace=project"') == 2
        decide(person, "/inbox", "approve")
        assert re.search("merged prop_1 · a doubtful match", person.read("/inbox?show=decided"))


@pytest.mark.slow
def test_run_watch_approve_and_download_in_a_browser(stage, release):
    site = stage[1]
    with watched_page(site.url) as page:
        page.goto(f"{site.url}/sign-in/link#{site.link()}")
        page.locator("#navigation").get_by_role("link", name="Playbooks").click()
        page.get_by_role("link", name="gated", exact=True).click()
        press(page, "Run")
        press(page, "Approve")
        page.locator(".steps li", has_text="hold").get_by_text("running").wait_for()
        page.get_by_label("Input and output of fetch").click()
        cell = page.locator(".steps").get_by_role("cell", name="Larkspur Deli")
        cell.wait_for()
        release.set()
        with page.expect_download() as download:
            page.get_by_role("link", name=re.compile(r"^Download .*\.csv")).last.click()
        assert "O'Hare Foods" in download.value.path().read_text()
        assert cell.is_visible()


def test_an_executions_page_names_its_agent(stage):
    bench, _, api, person = stage
    agent = (office := Office(**vars(bench))).agent("keeper")
    page = person.get(f"/executions/{office.call('keeper').execution_id}").text
    assert f'<dt>Agent</dt><dd><a href="/agents/{agent.id}">@clerk</a>' in page
    assert "<dt>Agent</dt>" not in person.get(f"/executions/{run(api, 'plain')['execution_id']}").text


def test_an_administrator_adds_playbooks_but_names_no_file_of_the_server(tmp_path, watcher):
    gate, template = "steps: [{name: ask, step_type: approval, prompt: Go}]", "nonprofit-investigation"
    (local := tmp_path / "local.yaml").write_text(gate)
    with served(watcher.project) as site:
        api, person = site.api(), site.person()
        assert [each["id"] for each in api.get("/playbook-templates").json()] == [template]
        for said, status in [
            ({"template": str(local)}, 404),
            ({"yaml": gate}, 422),
            ({"yaml": gate, "template": template, "id": "both"}, 422),
            ({"yaml": "steps: [", "id": "bad"}, 422),
            ({"yaml": gate, "id": "../up"}, 422),
            ({"yaml": f"id: ../up\n{gate}", "id": "mine"}, 201),
            ({"yaml": gate, "id": "mine"}, 409),
            ({"template": template}, 201),
        ]:
            assert api.post("/playbooks", json=said).status_code == status, said
        assert site.api("editor").post("/playbooks", json={"yaml": gate, "id": "theirs"}).status_code == 403
        assert "already a playbook mine" in words(person.submit(f"/playbook-templates/{template}", {"id": "mine"}))
        person.submit(f"/playbook-templates/{template}", {"id": "copy"})
        assert {path.stem for path in tmp_path.glob("playbooks/*")} == {"mine", "copy", template}
        assert run(api, "mine")["status"] == "waiting"


def test_a_document_is_uploaded_to_the_senders_own_library(stage):
    _, site, api, person = stage
    long = {"name": "long.txt", "text": "quince " * 400_000}
    editor = site.api("editor")
    assert editor.post("/documents", json=long).status_code == 201
    assert editor.post("/documents", json={"name": "a.exe", "text": "x"}).status_code == 422
    person.submit("/documents", {"folder": "notes"}, files={"file": ("fruit.md", b"A quince.")})
    found = [[each["name"] for each in client.get("/documents?q=quince").json()] for client in (editor, api)]
    assert found == [["long.txt"], ["fruit.md"]]
