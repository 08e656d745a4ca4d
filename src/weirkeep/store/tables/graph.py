"""The knowledge graph. Mentions and decisions are its record; entities and keys follow from them."""

import sqlalchemy as sa

from weirkeep.store.tables.columns import Id, Json, UtcTime, metadata, required

namespaces = sa.Table(
    "graph_namespaces",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    # Random, so that a copy in Neo4j can tell which state it was made from.
    required("token", sa.Text),
    required("version", sa.Integer),
    required("mentions", sa.Integer),
    required("learned_from", sa.Integer),
    sa.Column("weights", sa.Text),
)

loads = sa.Table(
    "graph_loads",
    metadata,
    sa.Column("id", Id, primary_key=True),
    required("namespace", sa.Text),
    required("source", sa.Text),
    sa.Column("endpoint", sa.Text),
    required("query", sa.Text),
    sa.Column("execution_id", sa.Text),
    required("actor", sa.Text),
    required("at", UtcTime),
    required("counts", Json),
    sa.Index("graph_loads_by_namespace", "namespace", "id"),
)

mentions = sa.Table(
    "graph_mentions",
    metadata,
    sa.Column("id", Id, primary_key=True),
    required("namespace", sa.Text),
    # Of the namespace and of what the mention says.
    sa.Column("digest", sa.Text, nullable=False, unique=True),
    sa.Column("entity_id", Id, nullable=False, index=True),
    required("has_ids", sa.Boolean),
    required("body", Json),
    sa.Column("load_id", Id, nullable=False, index=True),
    required("first_seen", UtcTime),
    required("last_seen", UtcTime),
)

# Each source that has given a mention, with the load in which it first did.
sightings = sa.Table(
    "graph_sightings",
    metadata,
    sa.Column("mention_id", Id, primary_key=True, autoincrement=False),
    sa.Column("source", sa.Text, primary_key=True),
    required("load_id", Id),
)

entities = sa.Table(
    "graph_entities",
    metadata,
    # That of its oldest mention.
    sa.Column("id", Id, primary_key=True, autoincrement=False),
    required("namespace", sa.Text),
    # The namespace's version at its last change.
    required("version", sa.Integer),
    # One that became part of another keeps its row, so that a copy learns of its end.
    required("merged", sa.Boolean),
    required("type", sa.Text),
    required("name", sa.Text),
    required("words", sa.Text),
    required("aliases", Json),
    required("external_ids", Json),
    required("attributes", Json),
    required("mentions", sa.Integer),
    required("first_seen", UtcTime),
    required("last_seen", UtcTime),
    sa.Index("graph_entities_by_version", "namespace", "version"),
)

# The blocking keys and the counted terms that each entity holds, as hashes that include the namespace.
keys = sa.Table(
    "graph_keys",
    metadata,
    sa.Column("key", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("entity_id", Id, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)

key_counts = sa.Table(
    "graph_key_counts",
    metadata,
    sa.Column("key", Id, primary_key=True, autoincrement=False),
    required("holders", sa.Integer),
)

relationships = sa.Table(
    "graph_relationships",
    metadata,
    sa.Column("id", Id, primary_key=True),
    required("namespace", sa.Text),
    required("version", sa.Integer),
    # Shared by all that could be the same fact: a hash of the type, the two names and the date.
    sa.Column("likeness", sa.BigInteger, nullable=False, index=True),
    required("type", sa.Text),
    required("source_mention", Id),
    required("target_mention", Id),
    sa.Column("source_id", Id, nullable=False, index=True),
    sa.Column("target_id", Id, nullable=False, index=True),
    sa.Column("amount", sa.Double),
    sa.Column("date", sa.Date),
    sa.Column("record_id", sa.Text),
    required("attributes", Json),
    sa.Column("load_id", Id, nullable=False, index=True),
    required("last_seen", UtcTime),
    sa.Index("graph_relationships_by_version", "namespace", "version"),
)

decisions = sa.Table(
    "graph_decisions",
    metadata,
    sa.Column("id", Id, primary_key=True),
    required("namespace", sa.Text),
    required("kind", sa.Text),
    sa.Column("left_mention", Id, nullable=False, index=True),
    sa.Column("right_mention", Id, nullable=False, index=True),
    sa.Column("probability", sa.Double),
    required("evidence", Json),
    required("actor", sa.Text),
    required("at", UtcTime),
    sa.Column("undone_by", sa.Text),
    sa.Column("undone_at", UtcTime),
    # Of a doubt: its proposal, and the decision that answered it.
    sa.Column("proposal_id", Id, index=True),
    sa.Column("settled_by", Id),
)

vectors = sa.Table(
    "graph_vectors",
    metadata,
    sa.Column("entity_id", Id, primary_key=True, autoincrement=False),
    required("model", sa.Text),
    # The entity's version when it was embedded.
    required("version", sa.Integer),
    required("vector", sa.LargeBinary),
)
