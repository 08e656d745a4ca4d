"""The `console` section of `weirkeep.yaml`. `docs/console.md` describes it."""

from typing import Annotated

from pydantic import AfterValidator, Field

from weirkeep.core.actors import RoleName
from weirkeep.core.declarations import Names
from weirkeep.core.sections import Section

_HOST = r"https?://([A-Za-z0-9._-]+|\[[0-9A-Fa-f:]+\])(:\d{1,5})?"
_NO_LAST_SLASH = AfterValidator(lambda url: url.rstrip("/"))
DagsterUrl = Annotated[str, Field(pattern=rf"^{_HOST}(/[\w./-]*)?$"), _NO_LAST_SLASH]


class ConsoleSettings(Section):
    url: Annotated[str, Field(pattern=rf"^{_HOST}/?$"), _NO_LAST_SLASH] | None = None
    hosts: Names = ()
    dagster_url: DagsterUrl | None = None
    # The least role that may read what the project owns: step outputs, its workspace, documents and graph.
    project_data_role: RoleName = "administrator"
    session_hours: float = Field(24 * 14, gt=0, le=24 * 366)
    most_body_bytes: int = Field(2_000_000, ge=10_000, le=1_000_000_000)
    # Each for one person, with all their tokens and sessions.
    most_requests_a_minute: int = Field(12_000, ge=1, le=1_000_000)
    most_starts_a_minute: int = Field(300, ge=1, le=100_000)
