"""Finds the table or column that a person names, among those that the catalog or the lineage knows."""

from weirkeep.catalog.connections import Connection
from weirkeep.catalog.lineage import stored
from weirkeep.catalog.lineage.columns import load_columns
from weirkeep.catalog.lineage.walks import Place
from weirkeep.catalog.patterns import named_by, select_tables
from weirkeep.catalog.snapshot import catalog_names, load_table
from weirkeep.core.errors import InvalidInputError, NotFoundError, about_field, did_you_mean
from weirkeep.core.names import spelling_of
from weirkeep.core.refs import TableName
from weirkeep.core.wording import listed
from weirkeep.store.database import Transaction


def find_place(
    transaction: Transaction, connection: Connection, scripts: stored.Scripts, table: str, column: str | None
) -> Place:
    """Without a `column`, `table` may also be TABLE.COLUMN."""
    every = [edge for edges in scripts.values() for edge in edges]
    known = catalog_names(transaction, connection).union(*(edge[:2] for edge in every))
    if column is None and not named_by(table, known) and named_by(table.rpartition(".")[0], known):
        table, _, column = table.rpartition(".")
    with about_field("table"):
        name = _only_table(table, known, connection)
    if column is None:
        return Place(name)
    structure = load_table(transaction, connection, name)
    own = [found.name for found in structure.columns] if structure else []
    traced = load_columns(
        transaction, connection, scripts, {name, *(e.child for e in every if e.parent == name)}
    ).columns(name)
    columns = list(dict.fromkeys([*own, *sorted(traced)]))
    spelt = spelling_of(column, columns)
    if own and spelt is None:
        fix = did_you_mean(column, columns, f"Its columns are {listed(columns, 20)}.")
        raise NotFoundError(f"{name} has no column '{column}'.", fix, field="column")
    return Place(name, spelt or column)


def _only_table(pattern: str, known: set[TableName], connection: Connection) -> TableName:
    fix = f"If it is new, run `weirkeep discover {connection.name}`."
    first, *others = select_tables([pattern], known, among=f"table of {connection.name}", fix=fix)
    if others:
        raise InvalidInputError(f"'{pattern}' could be {listed(list(map(str, [first, *others])))}.", "Name one table.")
    return first
