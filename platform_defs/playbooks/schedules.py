"""A scheduled playbook's schedule."""

import dagster as dg

from platform_defs.playbooks import tags
from resources.project import ProjectResource
from weirkeep.agents.playbooks.plan import Plan
from weirkeep.agents.playbooks.starts import Schedule
from weirkeep.app.playbooks.triggers import judge_tick


def playbook_schedule(plan: Plan, schedule: Schedule, job: dg.JobDefinition) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=job.name,
        job=job,
        cron_schedule=_dagster_cron(schedule.cron),
        execution_timezone=schedule.timezone or plan.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description=f"Runs the playbook {plan.id}.",
    )
    def request(context: dg.ScheduleEvaluationContext, project: ProjectResource) -> dg.RunRequest | dg.SkipReason:
        tick = context.scheduled_execution_time
        with project.open() as opened:
            is_wanted, reason = judge_tick(opened, plan.id, tick)
        own = {tags.PLAYBOOK: plan.id, tags.TICK: tick.isoformat(), tags.STATUS: tags.DUE}
        return dg.RunRequest(tags=own) if is_wanted else dg.SkipReason(reason)

    return request


def _dagster_cron(cron: str) -> str:
    """Dagster lacks some ways of naming days, and reads others differently. It then ticks daily, and we choose."""
    minute, hour, day, month, weekday = cron.upper().split()
    is_both = "*" not in (day, weekday) and "*" in day + weekday
    return f"{minute} {hour} * {month} *" if is_both or "L" in weekday or ("L" in day and day != "L") else cron
