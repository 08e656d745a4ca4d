"""The demo's story: a morning at a restaurant chain. Its jobs run in Dagster, so the UI shows them afterwards."""

import shlex
import sys
from contextlib import nullcontext, redirect_stdout

from weirkeep.app import incidents
from weirkeep.app.dagster_home import DagsterHome
from weirkeep.app.demo.supplier import SupplierApi
from weirkeep.app.documents.incidents import incident_json
from weirkeep.app.project import Project
from weirkeep.cli.output import heading, print_json, say
from weirkeep.cli.story_agents import tell_of_agents
from weirkeep.cli.story_graph import tell_of_ownership
from weirkeep.cli.story_playbooks import tell_of_playbooks
from weirkeep.cli.story_supplier import tell_of_supplier
from weirkeep.cli.story_warehouse import tell_of_warehouse
from weirkeep.core.actors import COMMAND_LINE

_LOOK_AROUND = """\
  weirkeep incidents              # what is still open
  weirkeep inbox                  # two changed schemas wait for your decision
  weirkeep chat "@on-call what is wrong?"
  weirkeep graph leads            # the signs that each of those firms shows
  weirkeep documents show doc_1   # the weekly report, which a schedule wrote meanwhile
  weirkeep up                     # the console, and these runs in Dagster
"""


def tell_story(project: Project, supplier: SupplierApi, *, as_json: bool) -> None:
    with redirect_stdout(sys.stderr) if as_json else nullcontext():
        home = DagsterHome.prepare(project)
        told = tell_of_warehouse(project, home)
        tell_of_supplier(project, supplier)
        executions = tell_of_playbooks(project, home)
        turns = tell_of_agents(project)
        tell_of_ownership(project)
        heading("The rest of the morning is yours.")
        say(f"  cd {shlex.quote(str(project.root))}\n{_LOOK_AROUND}")
    if as_json:
        every = incidents.list_incidents(project, COMMAND_LINE, resolved_too=True)
        story = {**told, "incidents": list(map(incident_json, every)), "executions": executions, "chat": turns}
        print_json({"project": str(project.root), **story})
