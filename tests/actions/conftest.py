import json
from dataclasses import dataclass, field

import pytest

from tests.support.loopback import loopback_only  # noqa: F401
from weirkeep.app.actions.catalog import action_named
from weirkeep.app.actions.context import StepContext
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE


@dataclass
class Steps:
    """Runs actions as the steps of executions that succeed: what one leaves as its watermark, the next is given."""

    project: Project
    context: dict = field(default_factory=dict)
    watermark: object = None
    notes: str = ""

    def step(self):
        return StepContext(self.project, **{"actor": COMMAND_LINE, "watermark": self.watermark} | self.context)

    def __call__(self, action, /, **inputs):
        tool = action_named(step := self.step(), action)
        output = tool.returns.model_validate(tool.run(tool.takes.model_validate(inputs))).model_dump(mode="json")
        self.watermark, self.notes = json.loads(json.dumps(step.next_watermark)), " ".join(step.notes)
        return json.loads(json.dumps(output, allow_nan=False))

    def write(self, name, content):
        (path := self.project.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


@pytest.fixture
def steps_with(watcher_with):
    return lambda settings=None, **environ: Steps(watcher_with(settings, **environ).project)


@pytest.fixture
def run(steps_with):
    return steps_with()
