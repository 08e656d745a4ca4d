"""One pass of retention: what its rules have in common."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from weirkeep.app.project import Project
from weirkeep.core.actors import Actor
from weirkeep.core.batching import batched
from weirkeep.core.retention_settings import RetentionSettings
from weirkeep.store.database import Transaction

Condition = sa.ColumnElement[bool]
Opener = Callable[[], AbstractContextManager[Transaction]]
# Small enough that no scan or page waits long for the transaction.
_KEYS_AT_A_TIME = 2000


@dataclass(frozen=True)
class Sweep:
    project: Project
    actor: Actor
    now: datetime
    read: Opener
    write: Opener
    is_dry: bool = False
    # Rows by table, without those that went with another's.
    removed: Counter[str] = field(default_factory=Counter)

    @property
    def keep(self) -> RetentionSettings:
        return self.project.settings.retention

    def ago(self, days: int) -> datetime:
        return self.now - timedelta(days=days)

    def rows(self, query: "sa.Select[*tuple[Any, ...]]") -> Sequence[sa.Row[*tuple[Any, ...]]]:
        with self.read() as transaction:
            return transaction.execute(query).all()

    def values(self, column: sa.ColumnElement[Any], *conditions: Condition) -> set[Any]:
        return {row[0] for row in self.rows(sa.select(column).where(*conditions).distinct())}

    def remove(self, table: sa.Table, *conditions: Condition, but: Container[Any] = ()) -> int:
        """`but` holds values of the primary key's first column."""
        keys = self.values(table.primary_key.columns[0], *conditions)
        return self.remove_keys(table, [key for key in keys if key not in but], *conditions)

    def remove_keys(self, table: sa.Table, keys: Iterable[Any], *conditions: Condition) -> int:
        """The conditions are tested as the rows go, so one that has come back into use meanwhile stays."""
        gone = 0
        for part in batched(sorted(keys), _KEYS_AT_A_TIME):
            among = table.primary_key.columns[0].in_(part)
            with self.write() as transaction:
                gone += transaction.execute(table.delete().where(among, *conditions)).rowcount
        self.removed.update({table.name: gone} if gone else {})
        return gone


def named(prefix: str, number: sa.ColumnElement[int]) -> sa.ColumnElement[str]:
    """Such as exec_12, which is how other tables refer to a row."""
    return sa.literal(prefix).concat(sa.cast(number, sa.Text))


def is_none_of(value: sa.ColumnElement[Any], other: sa.ColumnElement[Any], *conditions: Condition) -> Condition:
    """NOT IN, which one NULL among the others would otherwise make unknown."""
    return value.not_in(sa.select(other).where(other.is_not(None), *conditions).correlate(None))
