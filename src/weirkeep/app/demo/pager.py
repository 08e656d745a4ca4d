"""The webhook of whoever is on call for the delivery feed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from weirkeep.app.demo.serving import Handler, Server
from weirkeep.core.records import Json

FEED = "raw.delivery_payouts"


class Pager(Server):
    def __init__(self) -> None:
        super().__init__(_Handler)
        self.alerts: list[Json] = []


class _Handler(Handler):
    server: Pager

    def do_POST(self) -> None:  # noqa: N802
        self.server.alerts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.answer(200, {})


@contextmanager
def running_pager(root: Path) -> Iterator[Pager]:
    """It is among the project's destinations only while it runs, since its port may be anyone's afterwards."""
    settings = root / "weirkeep.yaml"
    before = settings.read_text()
    with Pager().running() as pager:
        settings.write_text(f"{before}alerts:\n  - {{webhook: '{pager.url}', tables: [{FEED}]}}\n")
        try:
            yield pager
        finally:
            settings.write_text(before)
