"""All that the fault suite knows of a Weirkeep: its API, its files, and the servers that it calls."""

import time
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from tests.support.api_server import ALLOW_LOOPBACK, ApiServer
from tests.support.receiver import Receiver

CONNECTOR = """
id: depot
type: rest_api
connection: {base_url: URL, retries: 0, rate_limit: {daily_limit: 1000000}}
endpoints:
  orders: {path: /orders, parameters: [{name: batch, type: integer, required: true}]}
  receipt: {path: /receipt, parameters: [{name: batch, type: integer, required: true}]}
  feed: {path: /feed}
  ship:
    path: /ship
    method: POST
    writes: true
    idempotency_header: Idempotency-Key
    parameters: [{name: order, type: integer}]
"""
PLAYBOOKS = {
    "errand": """
inputs: [{name: batch, type: integer}, {name: attended, type: boolean}]
steps:
  - {name: orders, action: call_connector, connector: depot, endpoint: orders, batch: '{batch}'}
  - {name: save, action: save_to_workspace, input_key: orders, table_name: orders}
  - {name: ask, step_type: approval, condition: attended, prompt: 'Ship batch {batch}?'}
  - {name: ship, action: depot_ship, for_each: '{orders}', order: '{item.id}', retries: 1, retry_delay_seconds: 0}
  - {name: confirm, action: run_playbook, playbook: receipt, batch: '{batch}', on_failure: continue}
  - name: route
    action: route_output
    data: '{orders}'
    destinations:
      - {type: append_to_existing, document_id: shipped.md}
      - {type: file_export, format: csv}
      - {type: notification, message: 'Shipped batch {batch}.'}
""",
    "receipt": """
inputs: [{name: batch, type: integer}]
steps:
  - {name: receipt, action: call_connector, connector: depot, endpoint: receipt, batch: '{batch}'}
  - {name: save, action: save_to_workspace, input_key: receipt, table_name: receipts}
""",
    "news": """
monitor_config: {interval: 1m}
steps:
  - {name: news, action: detect_new_data, connector: depot, endpoint: feed, watermark_field: id}
  - {name: save, action: save_to_workspace, input_key: news, table_name: news}
  - {name: ask, step_type: approval, prompt: 'Publish?'}
  - {name: publish, action: save_to_workspace, input_key: news, table_name: published}
""",
}


def orders_of(batch):
    return [{"id": 10 * batch + n, "buyer": f"buyer{10 * batch + n}x"} for n in (1, 2)]


@dataclass
class Outside:
    source: ApiServer
    receiver: Receiver
    # An HTTP client of the API, and where the files go. Both are set once there is a Weirkeep.
    api: object = None
    storage: Path = None
    feed: list = field(default_factory=list)
    # By batch: when each call came, what it asked for, and its idempotency key.
    calls: dict = field(default_factory=lambda: defaultdict(list))
    batches: count = field(default_factory=lambda: count(1))
    # Given a shipment's batch before its call is answered, so that a fault can find a step under way.
    on_shipping: object = lambda _: None

    @property
    def files(self):
        """Of the project."""
        alerts = f"alerts: [{{webhook: '{self.receiver.url}', notifications: true}}]\n"
        return {
            "weirkeep.yaml": f"{ALLOW_LOOPBACK}{alerts}incidents: {{reopen_within_minutes: 1, never_probe: ['*']}}\n",
            "connectors/depot.yaml": CONNECTOR.replace("URL", self.source.url),
            **{f"playbooks/{name}.yaml": text for name, text in PLAYBOOKS.items()},
        }

    def furnish(self, root):
        for name, text in self.files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)

    def answer(self, request):
        asked = request.query or request.json
        number = int(asked.get("batch") or asked["order"])
        batch = number // 10 if request.route == "/ship" else number
        self.calls[batch].append((time.monotonic(), (request.route, number), request.headers["Idempotency-Key"]))
        if request.route == "/ship":
            self.on_shipping(batch)
        return orders_of(batch) if request.route == "/orders" else [{"id": number}]

    def get(self, path, **query):
        return self.api.get(path, params=query).raise_for_status().json()

    def post(self, path, **body):
        return self.api.post(path, json=body).raise_for_status().json()

    def rows(self, table, batch):
        sql = f"SELECT id FROM {table} WHERE {'id' if table == 'receipts' else 'id / 10'} = {batch}"
        reply = self.api.post("/workspace/query", json={"sql": sql})
        return [] if reply.status_code == 404 else [row[0] for row in reply.raise_for_status().json()["rows"]]

    def written(self, pattern):
        return "".join(path.read_text() for path in self.storage.rglob(pattern))

    def alerts(self, since=0):
        """Each once, in the order of their first arrival. A repeat has the id of the first."""
        arrivals = {}
        for request in self.receiver.accepted[since:]:
            arrivals.setdefault(request.headers["webhook-id"], request.json)
        return list(arrivals.values())


@contextmanager
def outside_world():
    with ApiServer() as source, Receiver() as receiver:
        outside = Outside(source, receiver)
        source.on("*", outside.answer)
        source.on("/feed", lambda _: outside.feed[-6:])
        yield outside
