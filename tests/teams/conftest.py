import pytest

from tests.support.agents import office
from tests.support.playbooks import shop_api
from weirkeep.app.teams import folders, members, threads

__all__ = ["office", "shop_api"]


@pytest.fixture
def firm(office):
    """ann leads red, with bob and the viewer vi, and blue, with cy. Each has a file and a post."""
    office.user("root", "administrator"), office.user("vi", "viewer"), office.user("bob"), office.user("cy")
    office.acting = lambda name: (office.project, office.user(name))
    for team, others in {"red": ("bob", "vi"), "blue": ("cy",)}.items():
        members.create_team(*office.acting("ann"), team)
        for name in others:
            members.add_member(*office.acting("ann"), team, name)
        folders.upload(*office.acting("ann"), team, "plan.md", f"The {team} budget".encode(), "notes")
        threads.write_post(*office.acting("ann"), team, "News", f"The {team} launch is on.")
    return office
