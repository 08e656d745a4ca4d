"""Stored discovery results, and what people have said to them."""

from collections.abc import Collection, Mapping
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

import sqlalchemy as sa

from weirkeep.catalog.connections import Connection
from weirkeep.core.refs import TableName
from weirkeep.discovery.report import Classification, DiscoveryReport, TableDelta, TableProposal
from weirkeep.store.database import Transaction
from weirkeep.store.statements import count_rows, insert, upsert
from weirkeep.store.tables import discovery_reports, monitors, table_proposals


class Standing(StrEnum):
    # Found by a rediscovery, which nobody has read.
    UNSEEN = "unseen"
    PROPOSED = "proposed"
    # Enrolled, passed over or dismissed. It is not news any more.
    ANSWERED = "answered"


class Outline(NamedTuple):
    name: TableName
    role: str
    skip: bool


def as_report(connection: Connection, classification: Classification, generated_at: datetime) -> DiscoveryReport:
    return DiscoveryReport(
        **dict(classification),
        connection_id=connection.id,
        connection_name=connection.name,
        schemas_found=sorted({proposal.schema_name for proposal in classification.proposals}),
        total_tables=len(classification.proposals),
        generated_at=generated_at,
    )


def save_report(transaction: Transaction, report: DiscoveryReport, *, shown: bool) -> None:
    """`shown` says that a person asked for this report, so that what they then leave out counts as declined."""
    owner = {"connection_id": report.connection_id}
    summary = report.model_dump(mode="json", include={"concerns", "method", "fallback_reason", "model"})
    upsert(transaction, discovery_reports, [{**owner, "generated_at": report.generated_at, "summary": summary}])
    standings = _standings(transaction, report.connection_id)
    transaction.execute(table_proposals.delete().where(table_proposals.c.connection_id == report.connection_id))
    rows = []
    for proposal in report.proposals:
        standing = standings.get(proposal.name, Standing.UNSEEN)
        rows.append(
            {
                **owner,
                "schema_name": proposal.schema_name,
                "table_name": proposal.table_name,
                "proposal": proposal.model_dump(mode="json"),
                "standing": (Standing.PROPOSED if shown and standing is Standing.UNSEEN else standing).value,
            }
        )
    insert(transaction, table_proposals, rows)


def load_report(
    transaction: Transaction, connection: Connection, only: Collection[TableName] | None = None
) -> DiscoveryReport | None:
    """With `only`, a few hundred names, it holds at least their proposals."""
    head = transaction.execute(discovery_reports.select().filter_by(connection_id=connection.id)).first()
    if head is None:
        return None
    query = sa.select(table_proposals.c.proposal).filter_by(connection_id=connection.id)
    if only is not None:
        query = query.where(table_proposals.c.schema_name.in_({name.schema for name in only}))
        query = query.where(table_proposals.c.table_name.in_({name.table for name in only}))
    stored = transaction.scalars(query)
    proposals = sorted(map(TableProposal.model_validate, stored), key=lambda proposal: proposal.name)
    return as_report(connection, Classification(proposals=proposals, **head.summary), head.generated_at)


def load_outlines(transaction: Transaction, connection: Connection) -> list[Outline]:
    """In the order of their names."""
    columns = table_proposals.c
    brief = columns.proposal["role"].as_string(), columns.proposal["skip"].as_boolean()
    query = sa.select(columns.schema_name, columns.table_name, *brief)
    rows = transaction.execute(query.filter_by(connection_id=connection.id)).all()
    return sorted(Outline(TableName(schema, table), role, skip) for schema, table, role, skip in rows)


def keep_model_answers(by_rules: Classification, earlier: DiscoveryReport | None) -> Classification:
    """Rediscovery asks no model, and does not undo what one said about a table whose columns are unchanged."""
    if earlier is None or earlier.method != "model":
        return by_rules
    answers = {proposal.name: proposal for proposal in earlier.proposals if proposal.decided_by == "model"}
    proposals = [
        answer if (answer := answers.get(proposal.name)) and answer.columns == proposal.columns else proposal
        for proposal in by_rules.proposals
    ]
    return by_rules.model_copy(update={"proposals": proposals, "method": "model"})


def answer_proposals(
    transaction: Transaction, connection: Connection, names: Collection[TableName], *, declining_the_rest: bool = False
) -> None:
    answer = table_proposals.update().filter_by(connection_id=connection.id).values(standing=Standing.ANSWERED.value)
    if names:
        named = answer.filter_by(schema_name=sa.bindparam("schema"), table_name=sa.bindparam("table"))
        transaction.execute(named, [name.to_json() for name in names])
    if declining_the_rest:
        transaction.execute(answer.filter_by(standing=Standing.PROPOSED.value))


def forget_proposal(transaction: Transaction, connection: Connection, name: TableName) -> None:
    named = {"connection_id": connection.id, "schema_name": name.schema, "table_name": name.table}
    transaction.execute(table_proposals.delete().filter_by(**named))


def unanswered(transaction: Transaction, connection: Connection, name: TableName | None = None) -> list[TableProposal]:
    """The tables worth watching that have been neither enrolled nor declined; with `name`, that one if it is such."""
    query = sa.select(table_proposals.c.proposal).filter_by(connection_id=connection.id)
    query = query.filter_by(schema_name=name.schema, table_name=name.table) if name else query
    stored = transaction.scalars(query.where(table_proposals.c.standing != Standing.ANSWERED.value))
    return [TableProposal.model_validate(proposal) for proposal in stored if not proposal["skip"]]


def pending_deltas(transaction: Transaction, connection: Connection) -> list[TableDelta]:
    """New tables that are worth watching and that nobody has answered for, then watched tables that are gone."""
    stored = transaction.scalars(_new(connection).with_only_columns(table_proposals.c.proposal))
    new = sorted(map(TableProposal.model_validate, stored), key=lambda proposal: proposal.name)
    dropped = sorted(map(TableName._make, transaction.execute(_dropped(connection))))
    return [*(_delta("new", each.name, each) for each in new), *(_delta("dropped", name) for name in dropped)]


def new_names(transaction: Transaction, connection: Connection) -> set[TableName]:
    return set(map(TableName._make, transaction.execute(_new(connection))))


def count_deltas(transaction: Transaction, connection: Connection) -> tuple[int, int]:
    """How many are new, and how many dropped."""
    return count_rows(transaction, _new(connection)), count_rows(transaction, _dropped(connection))


def count_unwatched(transaction: Transaction, connection: Connection) -> int:
    return count_rows(transaction, _unwatched(connection))


def _same_table() -> list[sa.ColumnElement[bool]]:
    return [table_proposals.c[name] == monitors.c[name] for name in ("connection_id", "schema_name", "table_name")]


def _unwatched(connection: Connection) -> "sa.Select[str, str]":
    columns, is_watched = table_proposals.c, sa.exists().where(*_same_table(), monitors.c.retired_at.is_(None))
    own = sa.select(columns.schema_name, columns.table_name).filter_by(connection_id=connection.id)
    # As a CASE, so that the JSON of the watched tables is never parsed.
    return own.where(sa.case((is_watched, False), else_=~columns.proposal["skip"].as_boolean()))


def _new(connection: Connection) -> "sa.Select[str, str]":
    return _unwatched(connection).where(table_proposals.c.standing != Standing.ANSWERED.value)


def _dropped(connection: Connection) -> "sa.Select[str, str]":
    own = sa.select(monitors.c.schema_name, monitors.c.table_name).filter_by(connection_id=connection.id)
    return own.where(monitors.c.retired_at.is_(None), ~sa.exists().where(*_same_table()))


def _delta(action: str, name: TableName, proposal: TableProposal | None = None) -> TableDelta:
    about = {"schema_name": name.schema, "table_name": name.table, "fully_qualified_name": str(name)}
    return TableDelta.model_validate({**about, "action": action, "proposal": proposal})


def _standings(transaction: Transaction, connection_id: int) -> Mapping[TableName, Standing]:
    columns = table_proposals.c["schema_name", "table_name", "standing"]
    rows = transaction.execute(sa.select(*columns).filter_by(connection_id=connection_id))
    return {TableName(schema, table): Standing(standing) for schema, table, standing in rows}
