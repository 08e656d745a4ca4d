"""monitored_tables → signals → findings."""

from collections import Counter

import dagster as dg
from pydantic import Field

from assets.discovery import monitored_tables
from assets.history import metric_history
from assets.markdown import console_link, markdown_list, markdown_table
from assets.partitions import BY_CONNECTION
from assets.publication import findings_list, publish_changes
from resources.project import ProjectResource
from weirkeep.app import scanning
from weirkeep.app.alerts import send_heartbeat
from weirkeep.app.apart import give_way
from weirkeep.app.declarations import declaration_errors
from weirkeep.app.links import Links
from weirkeep.app.project import Project
from weirkeep.core.actors import DAGSTER
from weirkeep.core.records import Status
from weirkeep.monitoring.collection import Batch
from weirkeep.monitoring.reading import READING_SIGNAL

GROUP = "monitoring"


class ScanConfig(dg.Config):
    only_due: bool = Field(default=False, description="Leave out the tables whose next scan is not due yet.")
    full: bool = Field(default=False, description="Read every table, even if it is unchanged or large.")


@dg.asset(partitions_def=BY_CONNECTION, group_name=GROUP, kinds={"sql"}, deps=[monitored_tables])
def signals(
    context: dg.AssetExecutionContext, config: ScanConfig, project: ProjectResource
) -> dg.MaterializeResult[None]:
    """What the probes saw: each watched table's columns, row count, newest timestamp and recent loads. Facts only."""
    with project.open() as opened:
        give_way(opened)
        batch = _collect(opened, context.partition_key, config)
        send_heartbeat(opened, DAGSTER)
    failed = {
        signal.source.table_name: signal.payload["error"] for signal in batch.signals if "error" in signal.payload
    }
    readings = {
        signal.source.table_name: signal.payload
        for signal in batch.signals
        if signal.type == READING_SIGNAL and "error" not in signal.payload
    }
    rows = [(name, f"{seen['row_count']:,}", seen["column"]) for name, seen in readings.items()]
    return dg.MaterializeResult(
        metadata={
            "tables": len(batch.monitors),
            "signals": len(batch.signals),
            "not_read_in_full": sum(seen["read_at"] < batch.taken_at.timestamp() for seen in readings.values()),
            "unreadable": len(failed),
            "errors": markdown_list(failed.items()),
            "readings": markdown_table(("Table", "Rows", "Timestamp"), rows),
        }
    )


def _collect(project: Project, name: str, config: ScanConfig) -> Batch:
    if not project.has_workers:
        return scanning.collect_signals(project, DAGSTER, name, only_due=config.only_due, full=config.full)
    from platform_defs.cluster.queueing import offer_part, total_slots
    from weirkeep.app.cluster import Roster
    from weirkeep.app.scan_parts import collect_in_parts

    slots = total_slots(Roster(project))
    return collect_in_parts(project, DAGSTER, name, offer_part, slots, only_due=config.only_due, full=config.full)


@dg.asset(partitions_def=BY_CONNECTION, group_name=GROUP, kinds={"python"}, deps=[signals, metric_history])
def findings(context: dg.AssetExecutionContext, project: ProjectResource) -> dg.MaterializeResult[None]:
    """The sentinels' verdicts on the latest signals, also shown as asset checks on the tables. Materializing this
    judges the stored signals again, and does not touch the warehouse.
    """
    with project.open() as opened:
        give_way(opened)
        found = scanning.evaluate_signals(opened, DAGSTER, context.partition_key)
        strays = declaration_errors(opened, context.partition_key)
        published = publish_changes(context, opened, opened.connection(context.partition_key))
        links = Links.of(opened)
    for stray in strays:
        context.log.warning(stray.message)
    found += strays
    counts = Counter(finding.status for finding in found)
    problems = [finding for finding in found if finding.status in (Status.FAIL, Status.ERROR)]
    return dg.MaterializeResult(
        metadata={
            **console_link(links, f"/tables?connection={context.partition_key}"),
            "failed": counts[Status.FAIL],
            "not_checked": counts[Status.ERROR],
            "learning": counts[Status.LEARNING],
            "passed": counts[Status.PASS],
            "checks_changed": published,
            "problems": findings_list(problems),
        }
    )
