"""Reads and writes the incidents in the state."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from weirkeep.core.errors import NotFoundError
from weirkeep.core.numbering import number_in
from weirkeep.core.records import Severity
from weirkeep.core.refs import Ref, RefKind
from weirkeep.runtime.incidents.incident import Incident, Member
from weirkeep.store.database import Transaction
from weirkeep.store.statements import count_rows, update_by_id
from weirkeep.store.tables import incidents


def correlated_values(incident: Incident) -> dict[str, Any]:
    """The columns that correlation decides. The others belong to people and to other agents."""
    plain = ("title", "healthy_since", "rootless_since", "resolved_at", "reopened")
    return {
        **{name: getattr(incident, name) for name in plain},
        "root": str(incident.root),
        "severity": incident.severity.value,
        "owners": list(incident.owners),
        "members": [member.to_json() for member in incident.members.values()],
        "affected": [str(ref) for ref in (*incident.affected, *incident.measures)],
    }


def save_correlated(transaction: Transaction, changed: Sequence[Incident]) -> None:
    """Gives the new ones their numbers."""
    update_by_id(transaction, incidents, {each.number: correlated_values(each) for each in changed if each.number})
    if new := [incident for incident in changed if not incident.number]:
        rows = [{**correlated_values(each), "scope": str(each.scope), "opened_at": each.opened_at} for each in new]
        numbers = transaction.scalars(incidents.insert().returning(incidents.c.id, sort_by_parameter_order=True), rows)
        for incident, number in zip(new, numbers, strict=True):
            incident.number = number


def change_incident(transaction: Transaction, incident: Incident, **values: object) -> None:
    transaction.execute(incidents.update().where(incidents.c.id == incident.number).values(values))


def note_reasoned(transaction: Transaction, incident: Incident, agent: str, basis: str, **values: object) -> None:
    stored = transaction.scalar(sa.select(incidents.c.reasoned).filter_by(id=incident.number))
    change_incident(transaction, incident, reasoned={**(stored or {}), agent: basis}, **values)


def load_incidents(
    transaction: Transaction, scope: Ref | None = None, *, resolved_since: datetime | None = None
) -> list[Incident]:
    """The open ones and, if asked, the lately resolved; oldest first."""
    wanted: sa.ColumnElement[bool] = incidents.c.resolved_at.is_(None)
    if resolved_since:
        wanted |= incidents.c.resolved_at >= resolved_since
    return _load(transaction, wanted & (incidents.c.scope == str(scope)) if scope else wanted)


def has_open(transaction: Transaction, scope: Ref) -> bool:
    still_open = sa.exists().where(incidents.c.scope == str(scope), incidents.c.resolved_at.is_(None))
    return bool(transaction.scalar(sa.select(still_open)))


def count_open(transaction: Transaction) -> int:
    return count_rows(transaction, sa.select(incidents.c.id).filter_by(resolved_at=None))


def awaiting_recovery_notice(transaction: Transaction, scope: Ref) -> list[Incident]:
    announced = incidents.c.resolved_at.is_not(None) & incidents.c.announced.is_not(None)
    return _load(transaction, announced & (incidents.c.scope == str(scope)))


def ended_incidents(transaction: Transaction, scope: Ref, since: datetime) -> list[tuple[Ref, int, int | None]]:
    """The root and number of each, and the number of the one that it was merged into."""
    columns = incidents.c["root", "id", "merged_into"]
    query = sa.select(*columns).filter_by(scope=str(scope)).where(incidents.c.resolved_at >= since)
    return [(Ref.parse(root), number, survivor) for root, number, survivor in transaction.execute(query)]


def get_incident(transaction: Transaction, given: str) -> Incident:
    if not (found := _load(transaction, incidents.c.id == number_in(given, "inc"))):
        raise NotFoundError(f"There is no incident {given}.", "`weirkeep incidents --all` lists them.")
    return found[0]


def _load(transaction: Transaction, wanted: sa.ColumnElement[bool]) -> list[Incident]:
    loaded = []
    for row in transaction.execute(incidents.select().where(wanted).order_by(incidents.c.id)).mappings():
        stored: dict[str, Any] = {str(name): value for name, value in row.items()}
        affected = [Ref.parse(ref) for ref in row["affected"]]
        stored |= {
            "number": stored.pop("id"),
            "scope": Ref.parse(row["scope"]),
            "root": Ref.parse(row["root"]),
            "severity": Severity(row["severity"]),
            "members": {member["key"]: Member.from_json(member) for member in row["members"]},
            "affected": [ref for ref in affected if ref.kind is not RefKind.MEASURE],
            "measures": [ref for ref in affected if ref.kind is RefKind.MEASURE],
        }
        loaded.append(Incident(**stored))
    return loaded
