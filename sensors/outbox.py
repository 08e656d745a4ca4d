"""Starts the delivery of alerts."""

from collections.abc import Iterator

import dagster as dg

from platform_defs import jobs
from platform_defs.alerts import deliver_alerts
from resources.project import ProjectResource
from sensors.requests import RUNNING, is_under_way, run_key
from weirkeep.app.alerts import due_alerts
from weirkeep.app.response.announcing import LONGEST_HOLD, due_announcements


@dg.sensor(job=deliver_alerts, minimum_interval_seconds=5, default_status=RUNNING)
def waiting_alerts(context: dg.SensorEvaluationContext, project: ProjectResource) -> Iterator[dg.RunRequest]:
    """Delivers new alerts, and those whose back-off has run out."""
    with project.open() as opened:
        # The policy may be about to mend a new incident, further on in the run that opened it.
        may_be_mended = opened.settings.policy.auto_apply and is_under_way(
            context.instance, jobs.scan.name, within=LONGEST_HOLD
        )
        due = [*due_alerts(opened).items(), *([] if may_be_mended else due_announcements(opened))]
    # A run under way is no reason to wait: it may be dead, or held up by another destination. Leases keep two apart.
    if due:
        yield dg.RunRequest(run_key("alerts", due))
