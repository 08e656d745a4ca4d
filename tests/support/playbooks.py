"""A project with a loopback API of orders, and short ways to write and run playbooks in it."""

import os
from dataclasses import dataclass
from itertools import count
from textwrap import dedent

import pytest

from tests.support.api_server import ALLOW_LOOPBACK, ApiServer
from tests.support.watching import MovingClock
from weirkeep.app import inbox
from weirkeep.app.outputs.workspace import query_workspace
from weirkeep.app.playbooks.library import open_playbooks
from weirkeep.app.playbooks.reports import report_of
from weirkeep.app.playbooks.starting import prepare, run_now
from weirkeep.app.playbooks.steering import catch_up
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import WeirkeepError

CONNECTOR = """
id: shop
type: rest_api
connection: {base_url: URL, retries: 0}
endpoints:
  orders:
    path: /orders
    tool_name: find_orders
    parameters: [{name: buyer}, {name: min_total, type: number}, {name: since, type: date}]
    response_mapping: {fields: {id: id, buyer: buyer, total: total, placed: placed}}
    output_schema: {fields: [{name: total, type: number}, {name: buyer}]}
  echo:
    path: /echo
    parameters: [{name: text, required: true}]
  ship:
    path: /ship
    method: POST
    writes: true
    idempotency_header: Idempotency-Key
    parameters: [{name: order, type: integer}]
"""
ORDERS = [
    {"id": 1, "buyer": "Larkspur Deli", "total": 40, "placed": "2026-04-01"},
    {"id": 2, "buyer": "Quayside {today}", "total": 900, "placed": "2026-06-01"},
    {"id": 3, "buyer": "O'Hare Foods", "total": 300, "placed": "2026-06-09"},
]
FETCH = "{name: fetch, action: call_connector, connector: shop, endpoint: orders, output_key: orders}"
SAVE = "{name: save, action: save_to_workspace, input_key: orders, table_name: kept}"
POLL = FETCH.replace("fetch, action: call_connector", "poll, action: detect_new_data, watermark_field: placed")
_edits = count(1)


def steps(*lines, head=""):
    return f"{head}\nsteps:\n" + "".join(f"  - {line}\n" for line in lines)


@dataclass
class Bench:
    project: Project
    api: ApiServer
    orders: list

    def write(self, name, text):
        (path := self.project.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text))
        os.utime(path, (next(_edits),) * 2)

    def define(self, text, name="it"):
        self.write(f"playbooks/{name}.yaml", text)

    def configure(self, text):
        self.write("weirkeep.yaml", ALLOW_LOOPBACK + text)
        self.project.settings = self.project.with_fresh_settings().settings

    def problems(self, text):
        self.define(text)
        return [str(problem) for problem in open_playbooks(self.project).find("it").problems]

    def run(self, text=None, inputs=None, actor=COMMAND_LINE, name="it", **options):
        if text is not None:
            self.define(text, name)
        return report_of(self.project, run_now(self.project, prepare(self.project, actor, name, inputs, **options)))

    def again(self, report):
        return report_of(self.project, catch_up(self.project, COMMAND_LINE, report.execution_id))

    @property
    def gates(self):
        return inbox.list_proposals(self.project, COMMAND_LINE)

    def approve(self, actor=COMMAND_LINE):
        return inbox.approve(self.project, actor, self.gates[0].id)

    def reject(self):
        return inbox.reject(self.project, COMMAND_LINE, self.gates[0].id)

    def kept(self, columns="id", table="kept", actor=COMMAND_LINE):
        try:
            rows = query_workspace(self.project, actor, f"SELECT {columns} FROM {table} ORDER BY 1").rows
        except WeirkeepError:
            return []
        return [row[0] if len(row) == 1 else tuple(row) for row in rows]

    def asked(self, route):
        return [request for request in self.api.requests if request.route == route]


def statuses(report):
    return {step.name: step.status for step in report.steps}


def furnish(root, api):
    orders = [*ORDERS]
    api.reset()
    api.on("/orders", lambda _: orders)
    api.on("/echo", lambda request: [{"text": request.query["text"]}])
    api.on("/ship", {"shipped": True})
    root.mkdir(exist_ok=True)
    (root / "weirkeep.yaml").write_text(ALLOW_LOOPBACK)
    bench = Bench(Project(root, {"WEIRKEEP_DEBUG": "1"}, MovingClock()), api, orders)
    bench.write("connectors/shop.yaml", CONNECTOR.replace("URL", api.url))
    return bench


@pytest.fixture(scope="module")
def shop_api():
    with ApiServer() as server:
        yield server


@pytest.fixture
def bench(tmp_path, shop_api):
    found = furnish(tmp_path, shop_api)
    with found.project:
        yield found
