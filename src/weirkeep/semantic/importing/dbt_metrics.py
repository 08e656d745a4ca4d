"""dbt's measures and metrics, which here share one name space."""

from typing import Any

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.names import unused_name
from weirkeep.semantic.compiler.fragments import columns_in, expression
from weirkeep.semantic.entries.measures import MeasureEntry
from weirkeep.semantic.importing.cargo import Cargo
from weirkeep.semantic.importing.dbt_project import DbtProject
from weirkeep.semantic.importing.dbt_spec import Aggregation, Metric, Use, without_jinja
from weirkeep.semantic.importing.dbt_tables import wording

_AGGREGATES = {
    "sum": "sum({})",
    "min": "min({})",
    "max": "max({})",
    "average": "avg({})",
    "avg": "avg({})",
    "count": "count({})",
    "count_distinct": "count(distinct {})",
    "sum_boolean": "sum(case when {} then 1 else 0 end)",
}
_HAVE_PERCENTILES = ("duckdb", "postgres", "snowflake")
_CALCULATIONS = {"conversion_rate": "rate", "conversions": "count"}
_MEANING = {"table", "sql", "time", "semi_additive", "filter", "fill_nulls_with", "join_to_timespine"}


class Metrics:
    def __init__(self, project: DbtProject, cargo: Cargo) -> None:
        self.project, self.cargo = project, cargo
        self._metric_names = {metric.name for metric, _ in project.metrics}
        self._legacy: dict[str, MeasureEntry] = {}

    def carry(self) -> None:
        """A legacy measure gets an entry too, unless a metric has its name."""
        cargo = self.cargo
        for model in self.project.semantic_models:
            for measure in model.measures:
                with cargo.carrying(f"measure {measure.name}"):
                    self._legacy[measure.name] = entry = self._aggregate(measure, model.name)
                    if measure.name not in self._metric_names:
                        cargo.add_measure(entry)
        for metric, home in sorted(self.project.metrics, key=lambda pair: pair[0].type != "simple"):
            with cargo.carrying(f"metric {metric.name}"):
                cargo.add_measure(self._metric(metric, home))

    def _metric(self, metric: Metric, home: str | None) -> MeasureEntry:
        kinds = {
            "ratio": self._ratio,
            "derived": self._derived,
            "cumulative": self._cumulative,
            "conversion": self._conversion,
        }
        if metric.type not in ("simple", *kinds):
            raise InvalidInputError(f"The type '{metric.type}' is not one of dbt's semantic layer.")
        fields = self._simple(metric, home) if metric.type == "simple" else kinds[metric.type](metric)
        fields |= {key: value for key, value in wording(metric, self.project).items() if value}
        return MeasureEntry.model_validate(_with(fields, metric) | {"grain": metric.time_granularity})

    def _aggregate(self, measure: Aggregation, table: str) -> MeasureEntry:
        if table not in self.cargo.tables:
            raise InvalidInputError(f"Its semantic model {table} was left out.")
        value = without_jinja(measure.expr or self.cargo.as_name(measure.name)).strip()
        value += "\n" if "--" in value else ""
        fields: dict[str, Any] = {"table": table, "sql": self._sql(measure, value)}
        if measure.agg_time_dimension != self.cargo.tables[table].entry.time:
            fields["time"] = measure.agg_time_dimension
        if fixed := measure.non_additive_dimension:
            keep = {"min": "first", "max": "last"}.get(fixed.choice, fixed.choice)
            fields["semi_additive"] = {"keep": keep, "time": fixed.name, "per": fixed.groups}
        return MeasureEntry.model_validate(wording(measure, self.project) | fields)

    def _sql(self, measure: Aggregation, value: str) -> str:
        if measure.agg in _AGGREGATES:
            return "count(*)" if (measure.agg, value) == ("count", "1") else _AGGREGATES[measure.agg].format(value)
        share = 0.5 if measure.agg == "median" else measure.percentile
        if measure.agg not in ("median", "percentile") or share is None:
            raise InvalidInputError(f"The aggregation '{measure.agg}' is not known, or lacks its percentile.")
        share, dialect = round(share / 100 if share > 1 else share, 12), self.cargo.source.dialect
        if dialect == "trino" and measure.use_approximate_percentile:
            return f"approx_percentile({value}, {share})"
        if dialect not in _HAVE_PERCENTILES:
            raise InvalidInputError(f"The engine of {self.cargo.source.name} has no exact percentiles.")
        is_discrete = measure.use_discrete_percentile or measure.percentile_type == "discrete"
        return f"percentile_{'disc' if is_discrete else 'cont'}({share}) within group (order by {value})"

    def _simple(self, metric: Metric, home: str | None) -> dict[str, Any]:
        if metric.measure:
            return _with(self._used(metric.measure, None).model_dump(), metric.measure)
        if not (home and metric.agg):
            raise InvalidInputError("It names no measure, and is not an aggregation inside a model.")
        return self._aggregate(metric, home).model_dump()

    def _ratio(self, metric: Metric) -> dict[str, Any]:
        above, below = _given(metric.numerator, "numerator"), _given(metric.denominator, "denominator")
        names = [above.alias or above.name, below.alias or below.name]
        names = ["numerator", "denominator"] if names[0].casefold() == names[1].casefold() else names
        return _formula(" / ".join(map(self.cargo.as_name, names)), dict(zip(names, (above, below), strict=True)))

    def _derived(self, metric: Metric) -> dict[str, Any]:
        if not metric.expr:
            raise InvalidInputError("It has no expr.")
        formula = without_jinja(metric.expr.strip())
        uses = {(use.alias or use.name).casefold(): use for use in metric.inputs}
        names = [column.name for column in columns_in(expression(formula, self.cargo.source.dialect))]
        return _formula(formula, {name: uses[name.casefold()] for name in names if name.casefold() in uses})

    def _cumulative(self, metric: Metric) -> dict[str, Any]:
        use = _given(metric.measure or metric.input_metric, "measure or input_metric")
        name = self._entry_for(self._used(metric.measure, use).model_dump(), f"{use.name}_measure")
        fields = metric.model_dump(include={"window", "grain_to_date", "period_agg"})
        return _with({"cumulative": {"measure": name, **fields}}, use)

    def _conversion(self, metric: Metric) -> dict[str, Any]:
        sides = {
            "base": (metric.base_measure, metric.base_metric),
            "converted": (metric.conversion_measure, metric.conversion_metric),
        }
        fields: dict[str, Any] = metric.model_dump(include={"entity", "window"})
        fields["calculation"] = _CALCULATIONS.get(metric.calculation, metric.calculation)
        fields["same"] = {each.base_property: each.conversion_property for each in metric.constant_properties}
        for side, (measure, other) in sides.items():
            use = _given(measure or other, f"{side} measure or metric")
            fields[side] = self._entry_for(_with(self._used(measure, use).model_dump(), use), f"{metric.name}_{side}")
        return {"conversion": fields}

    def _used(self, measure: Use | None, metric: Use | None) -> MeasureEntry:
        use = _given(measure or metric, "input")
        if use.offset_window or use.offset_to_grain:
            raise InvalidInputError(f"Its input {use.name} has an offset.", "Put the offset in a derived metric.")
        if found := (self._legacy if measure else self.cargo.measures).get(use.name):
            return found
        raise InvalidInputError(f"It rests on {use.name}, which is missing or was left out.")

    def _entry_for(self, fields: dict[str, Any], wish: str) -> str:
        """The name of an entry that means just this, which is added if there is none."""
        entry, cargo = MeasureEntry.model_validate(fields), self.cargo
        meaning = entry.model_dump(include=_MEANING)
        for name in (entry.name, wish):
            if name in cargo.measures and cargo.measures[name].model_dump(include=_MEANING) == meaning:
                return name
        name = unused_name(wish, cargo.measures, self._metric_names)
        cargo.add_measure(entry.model_copy(update={"name": name, "synonyms": ()}))
        return name


def _given(use: Use | None, what: str) -> Use:
    if use is None:
        raise InvalidInputError(f"It has no {what}.")
    return use


def _with(fields: dict[str, Any], use: Use | Metric) -> dict[str, Any]:
    """With what `use` adds to a measure."""
    return fields | {
        "filter": [*fields.get("filter", ()), *_filters(use)],
        "join_to_timespine": use.join_to_timespine or fields.get("join_to_timespine", False),
        "fill_nulls_with": fields.get("fill_nulls_with") if use.fill_nulls_with is None else use.fill_nulls_with,
    }


def _filters(use: Use | Metric) -> list[str]:
    return [without_jinja(text.strip()) for text in use.filter if text.strip()]


def _formula(formula: str, uses: dict[str, Use]) -> dict[str, Any]:
    inputs = {
        name: {
            "measure": None if use.name == name else use.name,
            "filter": _filters(use),
            "offset": use.offset_window,
            "offset_to_grain": use.offset_to_grain,
        }
        for name, use in uses.items()
    }
    return {"formula": formula, "inputs": {name: given for name, given in inputs.items() if any(given.values())}}
