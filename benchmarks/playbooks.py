"""What a step costs beyond its action, and a pipeline of 100,000 records: `python -m benchmarks.playbooks`."""

import json
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import WEIRKEEP, Run, report, run
from tests.support.api_server import ALLOW_LOOPBACK, Answer, ApiServer
from weirkeep.app.playbooks.starting import prepare, run_now
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE

STEPS, RECORDS, PAGE, ROUNDS = 100, 100_000, 1000, 5
CONNECTOR = """
id: shop
type: rest_api
connection: {base_url: URL}
endpoints:
  orders: {path: /orders, pagination: {type: page, results_path: results}}
"""
PIPELINE = """
steps:
  - {name: orders, action: call_connector, connector: shop, endpoint: orders}
  - {name: paid, action: transform_data, input_key: orders, operations: [{type: filter, expression: total > 0}]}
  - {name: save, action: save_to_workspace, input_key: paid, table_name: orders}
"""


def project_with(folder: str, files: dict[str, str]) -> Path:
    for name, text in {"weirkeep.yaml": ALLOW_LOOPBACK, **files}.items():
        (path := Path(folder, name)).parent.mkdir(exist_ok=True)
        path.write_text(text)
    return Path(folder)


def overhead() -> None:
    """Each step keeps the first record of the one before, so nearly all of its time is the engine's."""
    step = "  - {{name: s{}, action: transform_data, data: {}, operations: [{{type: limit, count: 1}}]}}\n"
    text = "steps:\n" + "".join(step.format(n, f"'{{s{n - 1}}}'" if n else "[{a: 1}]") for n in range(STEPS))
    times = []
    with TemporaryDirectory() as folder, Project(project_with(folder, {"playbooks/chain.yaml": text})) as project:
        for _ in range(ROUNDS + 1):
            started = time.perf_counter()
            assert run_now(project, prepare(project, COMMAND_LINE, "chain")).status == "succeeded"
            times.append((time.perf_counter() - started) * 1000 / STEPS)
    print(f"A step: {statistics.median(times[1:]):.1f} ms; {times[0]:.1f} ms with migrating and checking, once")


def order(number: int) -> dict[str, object]:
    place = {"city": f"Town {number % 300}", "region": f"R{number % 9}", "note": "Leave it at the back door"}
    return {
        "id": number,
        "buyer": f"Buyer {number % 7000}",
        "total": number % 50 * 1.25,
        "placed": "2026-03-01",
        **place,
    }


def pipeline() -> None:
    bodies = [
        json.dumps({"results": [order(n) for n in range(at, at + PAGE)]}).encode() for at in range(0, RECORDS, PAGE)
    ]
    pages = dict(enumerate(bodies, 1))
    with ApiServer() as api:
        api.on("/orders", lambda request: Answer(pages.get(int(request.query["page"]), b'{"results": []}')))
        files = {"connectors/shop.yaml": CONNECTOR.replace("URL", api.url), "playbooks/load.yaml": PIPELINE}
        runs = [_timed_run(files) for _ in range(ROUNDS)]
    report(f"{RECORDS:,} records fetched, filtered and saved", runs)


def _timed_run(files: dict[str, str]) -> Run:
    with TemporaryDirectory() as name:
        timed = run(WEIRKEEP, "run", "load", folder=(folder := project_with(name, files)))
        counted = run(WEIRKEEP, "workspace", "query", "SELECT count(*) FROM orders", "--json", folder=folder)
    assert json.loads(counted.output)["rows"] == [[RECORDS * 49 // 50]]
    return timed


if __name__ == "__main__":
    overhead()
    pipeline()
