"""Finds the state's encrypted values by their look, in every column of text, so that no list of columns can lapse."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from weirkeep.store.database import Transaction
from weirkeep.store.secrets import Vault
from weirkeep.store.tables import audit_log, metadata

# Fernet's version byte and the first bytes of its time stamp.
_START = "gAAAAA"
_TOKEN = re.compile(rf"{_START}[\w-]{{92,}}={{0,2}}", re.ASCII)


class Sealed(NamedTuple):
    column: sa.Column[str]
    token: str


def sealed_values(transaction: Transaction) -> Iterator[Sealed]:
    for table in metadata.sorted_tables:
        if table is audit_log or not (texts := [each for each in table.c if isinstance(each.type, sa.Text)]):
            continue
        query = sa.select(*texts).where(sa.or_(*(each.startswith(_START) for each in texts)))
        for row in transaction.execute(query).all():
            yield from (Sealed(*pair) for pair in zip(texts, row, strict=True) if _TOKEN.fullmatch(pair[1] or ""))


def reseal(transaction: Transaction, values: list[Sealed], opener: Vault, sealer: Vault) -> int:
    """Puts under the sealer's first key whatever one of the opener's opens. Gives how many."""
    opened = [each for each in values if opener.key_of(each.token) is not None]
    for column, token in opened:
        renewed = sealer.encrypt(opener.decrypt(token))
        transaction.execute(column.table.update().where(column == token).values({column: renewed}))
    return len(opened)
