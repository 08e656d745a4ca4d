"""The part of the demo's story in which a playbook finds out who is behind a supplier."""

from weirkeep.agents.executions.records import Status
from weirkeep.app import incidents
from weirkeep.app.demo.ownership import PLAYBOOK, SUPPLIER, write_filings
from weirkeep.app.knowledge import algorithms, browsing, exploring, questions
from weirkeep.app.playbooks.starting import prepare, run_now
from weirkeep.app.project import Project
from weirkeep.cli import graph_reports
from weirkeep.cli.graph_entities import print_decisions, print_discoveries
from weirkeep.cli.incident_report import print_incidents
from weirkeep.cli.output import heading, say
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.paging import Window
from weirkeep.core.refs import KNOWLEDGE_GRAPH
from weirkeep.core.wording import counted


def tell_of_ownership(project: Project) -> None:
    heading("A playbook reads the restaurant's ledger and some company filings into the knowledge graph.")
    write_filings(project.root, project.clock().date())
    execution = run_now(project, prepare(project, COMMAND_LINE, PLAYBOOK))
    if execution.status is not Status.SUCCEEDED:
        raise WeirkeepError(f"The playbook {PLAYBOOK} did not succeed.", execution.message or "")
    print_discoveries(browsing.list_discoveries(project, COMMAND_LINE, Window(10)).items[::-1])

    found = browsing.search_entities(project, COMMAND_LINE, SUPPLIER, Window(1)).items[0]
    supplier = browsing.show_entity(project, COMMAND_LINE, found.id)
    spellings = [supplier.name, *supplier.aliases]
    heading(f"One supplier is there under {counted(len(spellings), 'spelling')}: {'; '.join(spellings)}")
    print_decisions(supplier.decisions)

    leads = algorithms.detect_pass_throughs(project, COMMAND_LINE, questions.Listing())
    heading(f"Money from it goes on through {counted(leads.count, 'firm')}, which look like intermediaries.")
    flows = algorithms.trace_money_flows(project, COMMAND_LINE, questions.Tracing(source=supplier.id))
    graph_reports.print_paths([max(flows.results, key=lambda flow: flow.hops)])
    graph_reports.print_pass_throughs(leads.results[:1])
    say(leads.note)

    heading("Simplified, the graph shows where it ends: with the owner of another supplier.")
    graph_reports.print_view(exploring.simplify_network(project, COMMAND_LINE, questions.Simplifying()))
    say()
    print_incidents(project, [i for i in incidents.list_incidents(project, COMMAND_LINE) if i.scope == KNOWLEDGE_GRAPH])
