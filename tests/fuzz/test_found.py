"""Input on which a parser once crashed."""

from pathlib import Path

import pytest

from tests.support.restaurant import ENTRIES, MEASURES, layer_in
from weirkeep.warehouse.address import Address


@pytest.mark.parametrize("name", ["~nobody-here/a.db", "a" * 300], ids=["tilde", "long"])
def test_an_odd_name_of_a_database_file_is_only_a_name(name):
    assert Address.parse(f"sqlite:///{name}").path == Path.cwd() / name


def test_entries_for_an_empty_connection_are_reported(tmp_path):
    layer = layer_in(tmp_path, ENTRIES | {"measures.yaml": MEASURES.replace("connection: wh", "connection: ''")})
    assert [problem.cause for problem in layer.problems] == ["There is no connection named ''."]
