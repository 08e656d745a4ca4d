"""The `graph` section of `weirkeep.yaml`."""

from typing import Literal

from pydantic import Field

from weirkeep.core.sections import Seconds, Section


class Neo4jSettings(Section):
    """Without a `url`, the graph is kept in the state alone."""

    url: str | None = Field(None, pattern=r"^(bolt|neo4j)(\+s|\+ssc)?://[^\s@]+$")
    user: str = "neo4j"
    password_env: str = Field("NEO4J_PASSWORD", pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    database: str = Field("neo4j", min_length=1)
    timeout_seconds: Seconds = 30


class GraphSettings(Section):
    stale_after_days: int = Field(180, ge=1, le=36_600)
    # What finds names in free text, unless a step says.
    text_extractor: Literal["spacy", "model", "none"] = "spacy"
    spacy_model: str = Field("en_core_web_sm", min_length=1)
    neo4j: Neo4jSettings = Field(default_factory=Neo4jSettings)
