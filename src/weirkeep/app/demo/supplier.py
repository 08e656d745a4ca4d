"""The restaurant's produce supplier: a small API on loopback that can move, and the connector that reads it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import format_datetime
from pathlib import Path

from weirkeep.app.demo.serving import Handler, Server

CONNECTOR = "supplier"
_PRICES = {"Tomatoes": 2.4, "Basil": 18.0, "Mozzarella": 9.6, "Flour": 0.9, "Olive oil": 8.2, "Lemons": 1.9}
_DEFINITION = """\
id: supplier
name: Produce supplier
type: rest_api
description: Today's wholesale prices
connection:
  base_url: {url}/v1  # from the supplier's documentation
endpoints:
  prices:
    path: /prices
    results_path: data
    response_mapping:
      fields: {{sku: sku, product: name, price: price_per_kg}}
"""


class SupplierApi(Server):
    # When /v1 was switched off.
    moved_at: datetime | None = None

    def move(self) -> None:
        self.moved_at = datetime.now(UTC)


class _Handler(Handler):
    server: SupplierApi

    def do_GET(self) -> None:  # noqa: N802
        path, moved_at = self.path.partition("?")[0], self.server.moved_at
        if path == ("/v2/prices" if moved_at else "/v1/prices"):
            rows = enumerate(_PRICES.items(), 1)
            self.answer(200, {"data": [{"sku": f"{n:04}", "name": name, "price_per_kg": p} for n, (name, p) in rows]})
        elif moved_at and path == "/v1/prices":
            link = f'<{self.server.url}/v2/prices>; rel="successor-version"'
            self.answer(410, {"error": "v1 has been retired"}, Sunset=format_datetime(moved_at, usegmt=True), Link=link)
        else:
            self.answer(404, {"error": "no such path"})


@contextmanager
def running_supplier(root: Path) -> Iterator[SupplierApi]:
    """Answers on a free port for as long as the block runs, and writes its connector into the project at `root`."""
    with SupplierApi(_Handler).running() as api:
        (root / "connectors").mkdir(exist_ok=True)
        (root / "connectors" / f"{CONNECTOR}.yaml").write_text(_DEFINITION.format(url=api.url))
        yield api
