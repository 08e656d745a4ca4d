"""The `retention` section of `weirkeep.yaml`. `docs/backup.md` describes it."""

from pydantic import Field

from weirkeep.core.sections import Section

_A_CENTURY = 36_500


class RetentionSettings(Section):
    """Each least value covers what Weirkeep itself looks back on."""

    signals_days: int = Field(7, ge=1, le=_A_CENTURY)
    history_days: int = Field(400, ge=180, le=_A_CENTURY)
    findings_days: int = Field(90, ge=31, le=_A_CENTURY)
    incidents_days: int = Field(180, ge=31, le=_A_CENTURY)
    executions_days: int = Field(30, ge=1, le=_A_CENTURY)
    messages_days: int = Field(90, ge=1, le=_A_CENTURY)
    audit_days: int = Field(365, ge=31, le=_A_CENTURY)
    dagster_days: int = Field(30, ge=1, le=_A_CENTURY)
