"""The part of the demo's story in which playbooks run by themselves."""

from weirkeep.app import inbox
from weirkeep.app.dagster_home import DagsterHome
from weirkeep.app.demo.project import write_playbooks
from weirkeep.app.playbooks.reports import ExecutionReport, list_executions, report_of
from weirkeep.app.playbooks.steering import open_execution
from weirkeep.app.project import Project
from weirkeep.cli.execution_report import print_execution
from weirkeep.cli.output import heading, say
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.paging import Window

_REPORT, _MONITOR = "weekly_report", "new_products"


def tell_of_playbooks(project: Project, home: DagsterHome) -> list[ExecutionReport]:
    heading("A playbook that watches the supplier now finds new products. It waits at a gate, and holds no process.")
    write_playbooks(project)
    with project.reporter.progress(f"Running {_REPORT}, {_MONITOR} in Dagster"):
        home.run("playbooks.run_once", _REPORT, _MONITOR)
    [gate] = [step.proposal_id for step in _latest(project, home, _MONITOR).steps if step.proposal_id]
    say(f"{gate}: {inbox.show_proposal(project, COMMAND_LINE, gate).summary}")

    heading("The manager approves, and it goes on from there.")
    inbox.approve(project, COMMAND_LINE, gate)
    print_execution(_latest(project, home, _MONITOR))
    return [_latest(project, home, playbook) for playbook in (_REPORT, _MONITOR)]


def _latest(project: Project, home: DagsterHome, playbook: str) -> ExecutionReport:
    if not (found := list_executions(project, COMMAND_LINE, Window(1), playbook).items):
        raise home.failure(f"Dagster did not start {playbook}")
    return report_of(project, open_execution(project, COMMAND_LINE, found[0].execution_id))
