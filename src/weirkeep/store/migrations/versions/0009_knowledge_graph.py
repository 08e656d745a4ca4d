"""The knowledge graph."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "graph_namespaces",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("token", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("mentions", sa.Integer, nullable=False),
        sa.Column("learned_from", sa.Integer, nullable=False),
        sa.Column("weights", sa.Text),
    )
    op.create_table(
        "graph_loads",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("namespace", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("endpoint", sa.Text),
        sa.Column("query", sa.Text, nullable=False),
        sa.Column("execution_id", sa.Text),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("counts", sa.JSON, nullable=False),
        sa.Index("graph_loads_by_namespace", "namespace", "id"),
    )
    op.create_table(
        "graph_mentions",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("namespace", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("entity_id", _ID, nullable=False, index=True),
        sa.Column("has_ids", sa.Boolean, nullable=False),
        sa.Column("body", sa.JSON, nullable=False),
        sa.Column("load_id", _ID, nullable=False, index=True),
        sa.Column("first_seen", sa.DateTime, nullable=False),
        sa.Column("last_seen", sa.DateTime, nullable=False),
    )
    op.create_table(
        "graph_sightings",
        sa.Column("mention_id", _ID, primary_key=True, autoincrement=False),
        sa.Column("source", sa.Text, primary_key=True),
        sa.Column("load_id", _ID, nullable=False),
    )
    op.create_table(
        "graph_entities",
        sa.Column("id", _ID, primary_key=True, autoincrement=False),
        sa.Column("namespace", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("merged", sa.Boolean, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("words", sa.Text, nullable=False),
        sa.Column("aliases", sa.JSON, nullable=False),
        sa.Column("external_ids", sa.JSON, nullable=False),
        sa.Column("attributes", sa.JSON, nullable=False),
        sa.Column("mentions", sa.Integer, nullable=False),
        sa.Column("first_seen", sa.DateTime, nullable=False),
        sa.Column("last_seen", sa.DateTime, nullable=False),
        sa.Index("graph_entities_by_version", "namespace", "version"),
    )
    op.create_table(
        "graph_keys",
        sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("entity_id", _ID, primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "graph_key_counts",
        sa.Column("key", _ID, primary_key=True, autoincrement=False),
        sa.Column("holders", sa.Integer, nullable=False),
    )
    op.create_table(
        "graph_relationships",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("namespace", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("likeness", sa.BigInteger, nullable=False, index=True),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("source_mention", _ID, nullable=False),
        sa.Column("target_mention", _ID, nullable=False),
        sa.Column("source_id", _ID, nullable=False, index=True),
        sa.Column("target_id", _ID, nullable=False, index=True),
        sa.Column("amount", sa.Double),
        sa.Column("date", sa.Date),
        sa.Column("record_id", sa.Text),
        sa.Column("attributes", sa.JSON, nullable=False),
        sa.Column("load_id", _ID, nullable=False, index=True),
        sa.Column("last_seen", sa.DateTime, nullable=False),
        sa.Index("graph_relationships_by_version", "namespace", "version"),
    )
    op.create_table(
        "graph_decisions",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("namespace", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("left_mention", _ID, nullable=False, index=True),
        sa.Column("right_mention", _ID, nullable=False, index=True),
        sa.Column("probability", sa.Double),
        sa.Column("evidence", sa.JSON, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("undone_by", sa.Text),
        sa.Column("undone_at", sa.DateTime),
        sa.Column("proposal_id", _ID, index=True),
        sa.Column("settled_by", _ID),
    )
    op.create_table(
        "graph_vectors",
        sa.Column("entity_id", _ID, primary_key=True, autoincrement=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("vector", sa.LargeBinary, nullable=False),
    )
