"""The `workspace` section of `weirkeep.yaml`. `docs/outputs.md` describes it."""

from pydantic import Field

from weirkeep.core.sections import Seconds, Section


class WorkspaceSettings(Section):
    # For each owner: tables, documents and downloads together.
    quota_megabytes: float = Field(5000, gt=0, le=1e9)
    most_rows: int = Field(100_000, ge=1, le=10_000_000)
    query_seconds: Seconds = 30
