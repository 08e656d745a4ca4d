"""The analyses. pandas is loaded only when one of them runs."""

from typing import Any

from weirkeep.agents.analysis.requests import (
    Anomalies,
    AnomalyRequest,
    Chart,
    ChartRequest,
    ClusterRequest,
    Clusters,
    SeasonalityRequest,
    Seasons,
    Statistics,
    StatisticsRequest,
)
from weirkeep.app.actions.context import StepContext
from weirkeep.runtime.tools import Effect, Tool


def actions(step: StepContext) -> list[Tool[Any, Any]]:
    def statistics(asked: StatisticsRequest) -> Statistics:
        from weirkeep.agents.analysis.statistics import describe

        return describe(asked)

    def anomalies(asked: AnomalyRequest) -> Anomalies:
        from weirkeep.agents.analysis.anomalies import find_anomalies

        return find_anomalies(asked, step.timezone, step.note, step.checkpoint)

    def clusters(asked: ClusterRequest) -> Clusters:
        from weirkeep.agents.analysis.clusters import cluster

        return cluster(asked, step.timezone, step.note, step.checkpoint)

    def seasons(asked: SeasonalityRequest) -> Seasons:
        from weirkeep.agents.analysis.seasons import find_seasons

        return find_seasons(asked, step.timezone, step.note)

    def chart(asked: ChartRequest) -> Chart:
        from weirkeep.agents.analysis.charts import draw

        return draw(asked, step.timezone)

    describing = "Give the totals, averages, spread and correlations of numeric fields."
    finding = "Find spikes, dips and round numbers, among records or over time."
    grouping = "Group similar records by k-means."
    repeating = "Tell whether values repeat by the hour, the weekday or the month."
    return [
        Tool("analyze_statistics", describing, Effect.READ, StatisticsRequest, Statistics, statistics),
        Tool("detect_anomalies", finding, Effect.READ, AnomalyRequest, Anomalies, anomalies),
        Tool("cluster_records", grouping, Effect.READ, ClusterRequest, Clusters, clusters),
        Tool("analyze_seasonality", repeating, Effect.READ, SeasonalityRequest, Seasons, seasons),
        Tool("create_chart", "Draw a bar, line or scatter chart as SVG.", Effect.READ, ChartRequest, Chart, chart),
    ]
