from dataclasses import dataclass, field
from itertools import count

import pytest

from weirkeep.app.actions.context import StepContext
from weirkeep.app.actions.saving import actions
from weirkeep.app.outputs import documents, searching, workspace
from weirkeep.app.project import Project
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.paging import Window
from weirkeep.runtime.roles import ActionLevel
from weirkeep.runtime.tools import ToolRegistry


@dataclass
class Desk:
    """Takes steps as the engine would, each with a key of its own unless it is given one."""

    project: Project
    notes: list = field(default_factory=list)
    keys: count = field(default_factory=count)

    def do(self, action, arguments, actor=COMMAND_LINE, **context):
        context = {"key": f"key {next(self.keys)}", "playbook": "big-gifts", "title": "Gifts", **context}
        step = StepContext(self.project, actor, execution_id="exec_1", **context)
        self.notes = step.notes
        return ToolRegistry(actions(step)).call(action, arguments, ActionLevel.APPLY_LIMITED)

    def save(self, data, table="t", context=None, **options):
        return self.do("save_to_workspace", {"data": data, "table_name": table, **options}, **context or {})

    def route(self, data, *destinations, context=None, **options):
        arguments = {"data": data, "destinations": list(destinations), **options}
        return self.do("route_output", arguments, **context or {})

    def file(self, data, kind="file_export", **settings):
        return self.read(self.route(data, {"type": kind, **settings}).destinations[0].document_id)

    def read(self, file_id):
        return documents.locate_file(self.project, COMMAND_LINE, file_id)[1].read_bytes()

    def rows(self, sql, actor=COMMAND_LINE, **options):
        return workspace.query_workspace(self.project, actor, sql, **options).rows

    def types(self):
        return {c.name: c.type for c in workspace.describe_workspace(self.project, COMMAND_LINE).tables[0].columns}

    def paths(self, query="", actor=COMMAND_LINE, **options):
        return [each.path for each in searching.find_files(self.project, actor, Window(99), query, **options).items]


@pytest.fixture
def desk_with(watcher_with):
    return lambda settings=None, **environ: Desk(watcher_with(settings, **environ).project)


@pytest.fixture
def desk(desk_with):
    return desk_with()
