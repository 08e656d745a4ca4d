from datetime import datetime
from functools import cache

import pytest

from tests.support.restaurant import ENTRIES, TABLES, layer_in
from weirkeep.semantic.validation import validate_sql

VOIDED_ONLY = "connection: wh\nrules:\n  - {name: voided_excluded, table: orders, require: status <> 'voided'}\n"
NOW = datetime(2026, 6, 10, 9, 30)


@pytest.fixture(scope="session")
def validator(tmp_path_factory):
    """Makes a function from SQL to its verdict, on the restaurant's tables with the given rules."""

    @cache
    def layer_with(rules, dialect, tables, entries):
        files = ENTRIES if rules is None else {"tables.yaml": entries, "rules.yaml": rules}
        return layer_in(tmp_path_factory.mktemp("layer"), files, dialect, tables)

    def make(rules=VOIDED_ONLY, dialect="duckdb", tables=(), views=None, entries=TABLES):
        layer = layer_with(rules, dialect, tuple(tables), entries)

        def verdict(sql, waive=()):
            return validate_sql(layer, "wh", sql, NOW, waive, lambda name: (views or {}).get(name.table))

        verdict.layer = layer
        return verdict

    return make
