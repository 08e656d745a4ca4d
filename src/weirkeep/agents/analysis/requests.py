"""What each analysis takes and gives."""

from typing import Literal, Self

from pydantic import AliasChoices, BaseModel, Field, model_validator

from weirkeep.agents.transforms.operations import Names
from weirkeep.agents.values import Arguments, Record, Records, RecordSet

Period = Literal["hour", "day", "week", "month"]
Cycle = Literal["hour_of_day", "day_of_week", "month_of_year"]


class _OfRecords(Arguments):
    data: Records = Field(description="The records")


class StatisticsRequest(_OfRecords):
    fields: Names = Field([], description="The fields to describe; all that hold numbers by default")
    group_by: Names = Field([], description="Describe each group of these fields apart")
    method: Literal["pearson", "spearman"] = Field("pearson", description="Correlate the values, or their ranks")


class Correlation(BaseModel):
    field_a: str
    field_b: str
    coefficient: float | None = Field(description="Null for fewer than three pairs, or a field that never varies")
    pairs: int


class Statistics(RecordSet):
    correlations: list[Correlation] = Field(description="Over all records, the strongest first")


class AnomalyRequest(_OfRecords):
    field: str | None = Field(None, description="The amount; leave it out to count the records of each period")
    kinds: list[Literal["spike", "dip", "round_number"]] = Field(["spike", "dip"], description="What to look for")
    threshold: float = Field(3.5, gt=0, allow_inf_nan=False, description="How many deviations make a spike or dip")
    round_to: float = Field(1000, gt=0, allow_inf_nan=False, description="A round number is a multiple of this")
    group_by: Names = Field([], description="Judge each group of these fields against itself")
    time_field: str | None = Field(None, description="Judge each period's total, in place of each record")
    period: Period = Field("day", description="With time_field, the period")

    @model_validator(mode="after")
    def _has_values(self) -> Self:
        if self.field is None and self.time_field is None:
            raise ValueError("give a field, a time_field or both")
        return self


class Anomalies(RecordSet):
    checked: int = Field(description="The values that had enough others to be judged against")


class ClusterRequest(_OfRecords):
    fields: Names = Field([], description="Numbers or dates to cluster by; all that hold numbers by default")
    k: int | None = Field(None, ge=1, le=50, description="How many clusters; the clearest of 2 to 8 by default")
    seed: int = Field(0, ge=0, description="The same seed gives the same clusters")


class Cluster(BaseModel):
    cluster: int
    size: int
    center: Record


class Clusters(RecordSet):
    clusters: list[Cluster]
    silhouette: float | None = Field(description="From -1 to 1. Below 0.25 the clusters are barely distinct")


class SeasonalityRequest(_OfRecords):
    time_field: str = Field(validation_alias=AliasChoices("time_field", "date_field"), description="The date or time")
    field: str | None = Field(None, description="The amount; leave it out to count records")
    aggregate: Literal["sum", "mean"] = Field("sum", description="sum for events, mean for readings")


class Season(BaseModel):
    cycle: Cycle
    is_seasonal: bool
    strength: float = Field(description="The share of the variation around the trend that the cycle explains")
    peak: str
    trough: str
    profile: list[Record] = Field(description="Each position's label, and its effect above or below the trend")


class Seasons(BaseModel):
    results: list[Season]
    count: int
    is_seasonal: bool | None = Field(description="Null if the data is too short to tell")


class ChartRequest(_OfRecords):
    kind: Literal["bar", "line", "scatter"] = Field(
        "bar", validation_alias=AliasChoices("kind", "chart_type", "type"), description="The kind of chart"
    )
    x: str = Field(description="The field of the labels, or of the horizontal axis")
    y: Names = Field([], description="The fields of the values; a count of records by default")
    series: str | None = Field(None, description="A field each of whose values gets a colour")
    title: str = Field("", description="The title")

    @model_validator(mode="after")
    def _has_values(self) -> Self:
        if self.kind == "scatter" and not self.y:
            raise ValueError("a scatter chart needs y")
        return self


class Chart(BaseModel):
    svg: str
    title: str
    count: int = Field(description="The bars or points drawn")
    left_out: int = Field(description="Those for which there was no room")
