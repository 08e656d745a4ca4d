"""Freezes this release's project, with rows in every table, and a backup of it: `make freeze`.

Run it once for each release. An earlier release's folder is never made again, since it stands for users' data.
"""

import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

import numpy as np

from tests.support.agents import profile
from tests.support.api_server import ApiServer
from tests.support.chatting import GATE, Desk
from tests.support.dagster_history import live_in
from tests.support.frozen import API, PASSWORD, RELEASES, ROOT, SECRET_URL, TOKEN, WEBHOOK
from tests.support.knowing import Knower, gift, org
from tests.support.playbooks import CONNECTOR, FETCH, POLL, SAVE, furnish, steps
from tests.support.receiver import Receiver
from tests.support.watching import Watcher
from weirkeep.app import inbox, incidents, learning, links, runs, sessions, users
from weirkeep.app.backfilled_assets import spare
from weirkeep.app.connectors.credentials import set_credential
from weirkeep.app.dagster_home import DagsterHome
from weirkeep.app.keeping.backup import back_up
from weirkeep.app.knowledge.merging import merge_entities
from weirkeep.app.outputs.notifying import mark_seen
from weirkeep.app.playbooks.triggers import judge_poll
from weirkeep.app.rates import count_start
from weirkeep.app.response.pipeline import scan_and_respond
from weirkeep.app.teams import members, threads
from weirkeep.catalog.connections import address_columns
from weirkeep.core.actors import COMMAND_LINE as CLI
from weirkeep.core.errors import WeirkeepError
from weirkeep.knowledge.graph.vectors import EntityVectors
from weirkeep.monitoring.detector import Mark
from weirkeep.semantic.retrieval.stored import StoredVectors
from weirkeep.store.tables import connections
from weirkeep.warehouse.address import Address

VENDOR = """
id: vendor
type: rest_api
connection:
  base_url: https://vendor.example
  auth: {type: bearer}
endpoints: {prices: {path: /prices}}
"""
ENTRIES = """
connection: wh
tables: [{name: orders, table: main.orders}]
measures: [{name: revenue, table: orders, sql: sum(total)}]
"""
REPORT = (
    "{name: publish, action: route_output, title: Orders, data: '{orders}', destinations: [{type: document}, "
    "{type: folder, folder_id: reports, filename_template: orders, overwrite: true}, {type: notification}]}"
)
MOVE = (
    "{name: file, action: batch_move_files, files: [{file_id: inbox/note.txt}], routing_rules: {note: filed}, "
    "default_folder: filed, from_folders: [inbox]}"
)


class Letters:
    name = "letters"

    def embed(self, texts):
        return np.array([[text.count(letter) + 1 for letter in "aeio"] for text in texts], np.float32)


def watch_a_warehouse(desk):
    project, clock, path = desk.project, desk.project.clock, desk.project.root / "shop.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None)) as shop:
        for table in ("orders", "refunds", "visits"):
            shop.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, total REAL, created_at TIMESTAMP)")
            shop.execute(f"INSERT INTO {table} VALUES {', '.join(f'(NULL, 5, {clock.ago(days=n)})' for n in range(5))}")
        shop.execute("CREATE VIEW takings AS SELECT id, total FROM orders")
        watcher = Watcher(project)
        watcher.connect(f"sqlite:///{path}")
        watcher.enroll("main.orders", "main.refunds", "main.visits")
        watcher.backfill(5)
        scan_and_respond(project, CLI)
        shop.executescript("ALTER TABLE orders ADD COLUMN tip REAL; ALTER TABLE visits DROP COLUMN total")
    clock.advance(hours=1)
    scan_and_respond(project, CLI)
    inbox.approve(project, CLI, next(p.id for p in desk.gates if p.target.path[2] == "orders"))
    scan_and_respond(project, CLI)
    incidents.add_note(project, CLI, incidents.list_incidents(project, CLI)[0].id, "The till's team knows. ✓")
    learning.mark(project, CLI, "wh", "main.refunds", Mark.EXPECTED, day=clock().date().replace(day=8))
    runs.request_backfill(project, CLI, "wh", 5, ())


def add_people(desk):
    project = desk.project
    desk.user("ann"), desk.user("bob", "viewer")
    sessions.set_password(project, CLI, "ann", PASSWORD)
    with suppress(WeirkeepError):
        sessions.sign_in(project, "bob", "wrong", "127.0.0.1")
    users.create_token(project, CLI, "ann", "laptop")
    users.set_grant(project, CLI, "ann", "wh", granted=True)
    members.create_team(project, desk.user("ann"), "buying")
    threads.write_post(project, desk.user("ann"), "buying", "Prices", "Flour is up again.")
    desk.agent("ann", profile(FETCH, SAVE))
    post = "{name: tell, action: write_team_post, thread: Orders, text: 'There are {orders.count}.'}"
    shared = {"shared_with_teams": ["buying"], "team_post_access": True}
    desk.edit("ann", profile(FETCH, SAVE, post, team_config=shared))
    assert desk.say("ann", "@clerk go").status == "succeeded"


def run_playbooks(desk):
    desk.write("inbox/note.txt", "Call the dairy.")
    for name, text, status in (
        ("report", steps(FETCH, SAVE, REPORT, MOVE), "succeeded"),
        ("watch", steps(POLL, SAVE, head="monitor_config: {interval: 30m}"), "succeeded"),
        ("ask", steps(FETCH, GATE, SAVE.replace("kept", "approved")), "waiting"),
    ):
        assert (report := desk.run(text, name=name)).status == status, report
    judge_poll(desk.project, "watch")
    mark_seen(desk.project, CLI, 1)


def fill_the_graph(project):
    knower = Knower(project)
    knower.add(gift(org("Larkspur Deli"), org("Quayside Fund"), 900.5), org("The Quay Trust"))
    merge_entities(project, CLI, knower.search("Quayside Fund")[0].id, knower.search("The Quay Trust")[0].id)
    list(EntityVectors(project.store, "project", Letters()).catch_up())
    StoredVectors(project.store, Letters()).load(["revenue"])


def add_secrets(desk):
    desk.write("connectors/vendor.yaml", VENDOR)
    set_credential(desk.project, CLI, "vendor", TOKEN)
    # `connect` stores nothing unless the warehouse answers.
    with desk.project.store.write() as transaction:
        columns = address_columns(Address.parse(SECRET_URL), desk.project.vault)
        made = {"name": "books", "include": [], "exclude": [], "created_at": desk.project.clock(), "created_by": "cli"}
        transaction.execute(connections.insert().values(columns | made))


def make_neutral(root, replacements):
    """Nothing of this machine stays, and the file is as small as it can be."""
    with closing(sqlite3.connect(root / ".weirkeep/state.db", isolation_level=None)) as state:
        tables = [name for (name,) in state.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        if empty := [name for name in tables if not state.execute(f"SELECT 1 FROM {name}").fetchone()]:
            sys.exit(f"Nothing here writes to {', '.join(empty)}. Add what does to {__file__}.")
        [[guard]] = state.execute("SELECT sql FROM sqlite_master WHERE name = 'audit_log_no_update'").fetchall()
        state.execute("DROP TRIGGER audit_log_no_update")
        for table in tables:
            for _, column, kind, *_ in state.execute(f"PRAGMA table_info({table})").fetchall():
                for old, new in replacements.items() if kind in ("TEXT", "JSON") else ():
                    change = f'UPDATE {table} SET "{column}" = replace("{column}", ?1, ?2) WHERE instr("{column}", ?1)'
                    state.execute(change, (old, new))
        state.execute(guard)
        state.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 512; VACUUM; PRAGMA journal_mode = WAL")
    for path in (root / "weirkeep.yaml", root / "connectors/shop.yaml"):
        for old, new in replacements.items():
            path.write_text(path.read_text().replace(old, new))


def freeze(target):
    with tempfile.TemporaryDirectory() as folder, ApiServer() as api, Receiver() as receiver:
        desk = Desk(**vars(furnish(root := Path(folder).resolve() / "shop", api)))
        with desk.project as project:
            desk.configure(f"alerts: [{{webhook: '{receiver.url}'}}]\nsemantic: {{embeddings: {{enabled: false}}}}\n")
            paced = CONNECTOR.replace("URL", f"'{api.url}', rate_limit: {{daily_limit: 1000}}")
            desk.write("connectors/shop.yaml", paced)
            desk.write("agents/buyer.yaml", profile(handle="buyer"))
            watch_a_warehouse(desk)
            desk.write("semantic/shop.yaml", ENTRIES)
            add_people(desk), run_playbooks(desk), fill_the_graph(project), add_secrets(desk)
            links.record_address(project, "console", None)
            count_start(project, desk.user("ann")), spare(project, ["ingest/orders"])
        make_neutral(root, {str(root): ROOT, api.url: API, f"http://127.0.0.1:{receiver.port}": WEBHOOK})
        # Git ignores a folder by the name .weirkeep.
        shutil.copytree(root, target / "project", ignore=shutil.ignore_patterns(".weirkeep"))
        shutil.copytree(root / ".weirkeep", target / "home", ignore=shutil.ignore_patterns(".gitignore", "layer.json"))
        # In the backup alone, since as files it is many times the size of all else.
        live_in(DagsterHome.of(project).folder)
        with project:
            back_up(project, CLI, target / "backup.zip", with_key=True)


if __name__ == "__main__":
    if (folder := RELEASES / version("weirkeep")).exists():
        sys.exit(f"{folder} is frozen already. If that version is not released yet, delete the folder first.")
    freeze(folder)
