"""The monitors' detector, run over a series from a file."""

from dataclasses import dataclass

from weirkeep.core.wall_time import wall_clock
from weirkeep.files.series import Series
from weirkeep.monitoring.detector import replay


@dataclass(frozen=True)
class Anomaly:
    row: int
    line: int
    time: str
    value: float
    expected_range: tuple[float, float] | None
    reason: str


def find_anomalies(series: Series) -> tuple[int, list[Anomaly]]:
    """How many points had enough of a past to be judged, and those that raised an alarm."""
    verdicts = replay(series.times, series.values)
    anomalies = [
        Anomaly(
            int(series.rows[verdict.row]),
            int(series.lines[verdict.row]),
            wall_clock(series.times[verdict.row]).isoformat(),
            verdict.value,
            (verdict.band.low, verdict.band.high) if verdict.band else None,
            verdict.reason,
        )
        for verdict in verdicts
        if verdict.alarm
    ]
    return sum(verdict.band is not None for verdict in verdicts), anomalies
