"""The project that the console serves, and where."""

from weirkeep.app.playbooks.runner import Runner
from weirkeep.app.project import Project
from weirkeep.app.serving import LiveProject
from weirkeep.runtime.access.rates import RequestRate

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


class Site(LiveProject):
    def __init__(self, project: Project, bound_to: str = LOOPBACK[0]) -> None:
        super().__init__(project)
        self.bound_to = bound_to
        self.runner = Runner()
        self.request_rate = RequestRate()
