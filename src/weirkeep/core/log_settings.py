"""The `logs` section of `weirkeep.yaml`. `docs/operating.md` describes it."""

from typing import Literal

from weirkeep.core.sections import Section


class LogSettings(Section):
    format: Literal["text", "json"] = "text"
    # Whether what Dagster logs goes to standard error as well as to its file.
    dagster_to_stderr: bool = False
