import pytest

from tests.support.frozen import empty_database, shop
from weirkeep.app import project

__all__ = ["empty_database", "shop"]


@pytest.fixture(autouse=True)
def spare_the_migrations(monkeypatch):
    for module in ("backup", "restore"):
        monkeypatch.setattr(f"weirkeep.app.keeping.{module}.Store", project.Store)
