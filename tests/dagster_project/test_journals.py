import dagster as dg

from platform_defs.schedules import daily_assessment
from resources.project import ProjectResource
from tests.support.agents import profile
from tests.support.chatting import desk
from tests.support.playbooks import shop_api

__all__ = ["desk", "shop_api"]


def test_the_daily_tick_removes_old_entries(desk):
    desk.project.clock.advance(days=-3650)
    desk.agent("ann", profile())
    desk.call("ann")
    assert len(desk.journal("ann")) == 1
    resources = {"project": ProjectResource(folder=str(desk.project.root))}
    with dg.build_schedule_context(resources=resources) as context:
        daily_assessment(6).evaluate_tick(context)
    assert desk.journal("ann") == []
