"""Follows the changes to a scope's findings.

Ids only rise, and one scope has one writer at a time, so a position tells what a reader has seen.
"""

from datetime import datetime

import sqlalchemy as sa

from weirkeep.core.refs import Ref
from weirkeep.runtime.findings import current_in
from weirkeep.store.database import Transaction
from weirkeep.store.tables import findings
from weirkeep.store.tables.runs import RESTORE, chores


def latest_position(transaction: Transaction, scope: Ref) -> str:
    """A cursor that moves whenever one of the scope's findings begins or ends. Empty while it has none."""
    newest = transaction.scalar(sa.select(sa.func.max(findings.c.id)).where(current_in(scope)))
    ended = transaction.scalar(sa.select(sa.func.max(findings.c.ended_at)).where(findings.c.scope == str(scope)))
    return f"{_era(transaction)}{newest} {ended.isoformat() if ended else ''}" if newest else ""


def changes_since(transaction: Transaction, scope: Ref, position: str) -> set[tuple[Ref, str]]:
    """The subjects and checks whose finding has begun or ended since `latest_position` gave `position`."""
    era, slash, position = position.rpartition("/")
    position = position if era + slash == _era(transaction) else ""
    newest, _, ended = position.partition(" ")
    changed = current_in(scope) & (findings.c.id > int(newest or 0))
    if position:
        since = findings.c.ended_at > datetime.fromisoformat(ended) if ended else findings.c.ended_at.is_not(None)
        changed |= (findings.c.scope == str(scope)) & since
    rows = transaction.execute(sa.select(findings.c.subject, findings.c.check_name).where(changed))
    return {(Ref.parse(subject), check) for subject, check in rows}


def _era(transaction: Transaction) -> str:
    """A restore takes the ids back, so a position from before it says nothing."""
    restored = transaction.scalar(sa.select(chores.c.begun_at).filter_by(name=RESTORE))
    return f"{restored.isoformat()}/" if restored else ""
