"""A namespace's version, and the lock that lets one transaction at a time change it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache

import sqlalchemy as sa

from weirkeep.knowledge.graph.records import Namespace
from weirkeep.knowledge.resolution import Weights
from weirkeep.store.database import Transaction
from weirkeep.store.statements import count_rows, dialect_insert
from weirkeep.store.tables.graph import entities, namespaces, relationships

# Statements that every load runs are built once, since building one takes longer than running it.
_ITSELF = namespaces.c.name == sa.bindparam("namespace")
_HOLD = namespaces.select().where(_ITSELF)
_UPDATE = namespaces.update().where(_ITSELF)
_GROW = _UPDATE.values(mentions=namespaces.c.mentions + sa.bindparam("more"))


@dataclass
class Change:
    """A transaction that holds a namespace."""

    transaction: Transaction
    namespace: str
    actor: str
    now: datetime

    def __post_init__(self) -> None:
        if not (row := self.transaction.execute(_HOLD, {"namespace": self.namespace}).first()):
            new = {"name": self.namespace, "token": os.urandom(8).hex(), "version": 0, "mentions": 0, "learned_from": 0}
            self.transaction.execute(dialect_insert(self.transaction, namespaces).on_conflict_do_nothing(), new)
            row = self.transaction.execute(_HOLD, {"namespace": self.namespace}).one()
        self._row = row

    @cached_property
    def version(self) -> int:
        """Asking for it moves the namespace on, once."""
        version: int = self._row.version + 1
        self.transaction.execute(_UPDATE, {"namespace": self.namespace, "version": version})
        return version

    def count_mentions(self, more: int) -> None:
        self.transaction.execute(_GROW, {"namespace": self.namespace, "more": more})

    @property
    def weights(self) -> Weights:
        return _weights(self._row.weights)


def weights_of(transaction: Transaction, namespace: str) -> Weights:
    return _weights(transaction.scalar(sa.select(namespaces.c.weights).filter_by(name=namespace)))


@lru_cache(maxsize=16)
def _weights(stored: str | None) -> Weights:
    return Weights.model_validate_json(stored) if stored else Weights()


def version_of(transaction: Transaction, namespace: str) -> int:
    return transaction.scalar(sa.select(namespaces.c.version).filter_by(name=namespace)) or 0


def namespace_names(transaction: Transaction) -> Sequence[str]:
    return transaction.scalars(sa.select(namespaces.c.name).where(namespaces.c.version > 0).order_by("name")).all()


def describe_namespace(transaction: Transaction, name: str) -> Namespace:
    row = transaction.execute(namespaces.select().filter_by(name=name)).first()
    return Namespace(
        name=name,
        version=row.version if row else 0,
        mentions=row.mentions if row else 0,
        entities=count_rows(transaction, sa.select(entities.c.id).filter_by(namespace=name, merged=False)),
        relationships=count_rows(transaction, sa.select(relationships.c.id).filter_by(namespace=name)),
    )
