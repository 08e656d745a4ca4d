from types import SimpleNamespace

import duckdb
import pytest

from tests.support.questioning import shared_restaurant


@pytest.fixture(scope="module")
def restaurant(tmp_path_factory):
    """The project and its warehouse, which is held open so that each statement need not load it again."""
    root, config = tmp_path_factory.mktemp("project"), {"autoinstall_known_extensions": False}
    with shared_restaurant(root) as (project, _), duckdb.connect(root / "shop.duckdb", True, config) as held:
        yield project, SimpleNamespace(sql=lambda text: held.execute(text).fetchall())
