"""warehouse_schemas → classifications → monitored_tables."""

from collections import Counter

import dagster as dg
from pydantic import Field

from assets.markdown import markdown_table
from assets.partitions import BY_CONNECTION
from resources.model import ModelResource
from resources.project import ProjectResource
from weirkeep.app import discovery, reclassifying
from weirkeep.core.actors import DAGSTER
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.wording import duration
from weirkeep.discovery.report import Classification

GROUP = "discovery"


@dg.asset(partitions_def=BY_CONNECTION, group_name=GROUP, kinds={"sql"})
def warehouse_schemas(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult[None]:
    """The warehouse's catalog: tables, views, columns, keys and comments. No rows are read."""
    with project.open() as opened:
        tables = discovery.refresh_catalog(opened, DAGSTER, context.partition_key).values()
    counts = Counter((table.name.schema, table.kind.replace("_", " ")) for table in tables)
    return dg.MaterializeResult(
        metadata={
            "tables": len(tables),
            "columns": sum(len(table.columns) for table in tables),
            "schemas": markdown_table(("Schema", "Kind", "Count"), ((*key, counts[key]) for key in sorted(counts))),
        }
    )


class InvestigationConfig(dg.Config):
    use_model: bool = Field(default=True, description="Ask the project's model, if it has one.")


@dg.op(ins={"warehouse_schemas": dg.In(dg.Nothing)})
def classify_by_rules(context: dg.OpExecutionContext, project: ProjectResource) -> Classification:
    """Names first, then structure."""
    with project.open() as opened:
        return discovery.classify_stored_catalog(opened, DAGSTER, context.partition_key)


@dg.op
def investigate_with_model(
    context: dg.OpExecutionContext,
    config: InvestigationConfig,
    project: ProjectResource,
    model: ModelResource,
    by_rules: Classification,
) -> Classification:
    """The tool-calling loop. Without a model, or after any failure, the rules' answer stands."""
    with project.open() as opened:
        if not (config.use_model and opened.settings.model.name):
            return by_rules
        try:
            with model.client(opened.settings.model, context.instance) as client:
                return discovery.review_with_model(opened, DAGSTER, context.partition_key, by_rules, client)
        except WeirkeepError as error:
            return by_rules.model_copy(update={"fallback_reason": str(error)})


@dg.op
def store_report(context: dg.OpExecutionContext, project: ProjectResource, found: Classification) -> None:
    with project.open() as opened:
        report = discovery.store_classification(opened, DAGSTER, context.partition_key, found)
        deltas = discovery.stored_deltas(opened, DAGSTER, context.partition_key)
    proposals = [
        (p.fully_qualified_name, p.role, "skip" if p.skip else ", ".join(p.recommended_checks), p.reasoning)
        for p in report.proposals
    ]
    model_use = {f"model_{name}": value for name, value in report.model} if report.model else {}
    context.add_output_metadata(
        {
            "tables": report.total_tables,
            "roles": markdown_table(("Role", "Tables"), Counter(p.role for p in report.proposals).most_common()),
            "proposals": markdown_table(("Table", "Role", "Checks", "Why"), proposals),
            "concerns": markdown_table(("Concern",), ([concern] for concern in report.concerns)),
            "new_or_dropped": len(deltas),
            "deltas": markdown_table(("Change", "Table"), ((d.action, d.fully_qualified_name) for d in deltas)),
            "method": report.method,
            **({"fallback_reason": report.fallback_reason} if report.fallback_reason else {}),
            **model_use,
        }
    )


@dg.graph_asset(
    partitions_def=BY_CONNECTION,
    group_name=GROUP,
    kinds={"python"},
    ins={"warehouse_schemas": dg.AssetIn(dagster_type=dg.Nothing)},
    description="What each table is and what should be watched, with the reasons. These are proposals: nothing is "
    "watched until a person runs `weirkeep enroll`.",
)
def classifications(warehouse_schemas: None) -> object:
    return store_report(investigate_with_model(classify_by_rules(warehouse_schemas)))


@dg.asset(partitions_def=BY_CONNECTION, group_name=GROUP, kinds={"python"}, deps=[classifications])
def monitored_tables(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult[None]:
    """The tables that people have enrolled, brought in line with the latest roles, suggested SLAs and timestamp
    columns. What a person has set is left alone.
    """
    with project.open() as opened:
        monitors, changed = reclassifying.adopt_classification(opened, DAGSTER, context.partition_key)
    rows = [
        (m.name, m.role, ", ".join(m.checks), duration(m.sla_minutes) if m.sla_minutes else "auto", m.timestamp_column)
        for m in monitors
    ]
    table = markdown_table(("Table", "Role", "Checks", "SLA", "Timestamp"), rows)
    return dg.MaterializeResult(metadata={"tables": len(monitors), "changed": changed, "monitors": table})
