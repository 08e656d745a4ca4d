"""The part of the demo's story in which a playbook finds out who is behind a supplier."""

from weirkeep.agents.executions.records import Status
from weirkeep.app.demo.ownership import PLAYBOOK, SUPPLIER, write_filings
from weirkeep.app.knowledge import algorithms, browsing, questions
from weirkeep.app.playbooks.starting import prepare, run_now
from weirkeep.app.project import Project
from weirkeep.cli import graph_reports
from weirkeep.cli.output import heading, say
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.paging import Window
from weirkeep.core.wording import counted


def tell_of_ownership(project: Project) -> None:
    heading("Why so dear? A playbook reads the ledger and company filings into the knowledge graph.")
    write_filings(project.root, project.clock().date())
    execution = run_now(project, prepare(project, COMMAND_LINE, PLAYBOOK))
    if execution.status is not Status.SUCCEEDED:
        raise WeirkeepError(f"The playbook {PLAYBOOK} did not succeed.", execution.message or "")

    found = browsing.search_entities(project, COMMAND_LINE, SUPPLIER, Window(1)).items[0]
    supplier = browsing.show_entity(project, COMMAND_LINE, found.id)
    say(f"One supplier has several spellings: {'; '.join([supplier.name, *supplier.aliases])}\n")
    flows = algorithms.trace_money_flows(project, COMMAND_LINE, questions.Tracing(source=supplier.id))
    graph_reports.print_paths([max(flows.results, key=lambda flow: flow.hops)])
    leads = algorithms.detect_pass_throughs(project, COMMAND_LINE, questions.Listing())
    say(f"{counted(leads.count, 'firm')} on that path may exist only to pass money on.\n{leads.note}")
