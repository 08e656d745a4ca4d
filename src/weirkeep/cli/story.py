"""The demo's story. Its discovery, backfill and scans run as Dagster jobs, so the UI shows them afterwards."""

import shlex
import sys
from contextlib import nullcontext, redirect_stdout

from weirkeep.app import connections, enrolment, inbox, incidents
from weirkeep.app.dagster_home import DagsterHome
from weirkeep.app.demo import warehouse
from weirkeep.app.demo.project import CONNECTION, WAREHOUSE_FILE, write_entries
from weirkeep.app.demo.supplier import SupplierApi
from weirkeep.app.documents.incidents import incident_json
from weirkeep.app.documents.monitoring import finding_json
from weirkeep.app.history import table_history
from weirkeep.app.project import Project
from weirkeep.app.semantic.asking import Answer, ask
from weirkeep.app.status import latest_findings
from weirkeep.catalog.patterns import Scope
from weirkeep.cli.chart import draw_history
from weirkeep.cli.discovery import print_proposals
from weirkeep.cli.inbox import print_inbox, print_outcome
from weirkeep.cli.incident_report import print_incidents, print_report
from weirkeep.cli.output import heading, print_json, say
from weirkeep.cli.scans import show_findings
from weirkeep.cli.semantic_context import print_answer
from weirkeep.cli.story_agents import tell_of_agents
from weirkeep.cli.story_graph import tell_of_ownership
from weirkeep.cli.story_playbooks import tell_of_playbooks
from weirkeep.cli.story_supplier import tell_of_supplier
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.wording import counted
from weirkeep.warehouse.address import Address

_QUESTION = "What was the labour cost ratio last week?"


def tell_story(project: Project, supplier: SupplierApi, *, as_json: bool) -> None:
    with redirect_stdout(sys.stderr) if as_json else nullcontext():
        home = DagsterHome.prepare(project)
        _watch(project, home)
        _break(project, home)
        caught = latest_findings(project, COMMAND_LINE)
        _respond(project, home)
        answer = _ask(project)
        tell_of_supplier(project, supplier)
        executions = tell_of_playbooks(project, home)
        turns = tell_of_agents(project)
        tell_of_ownership(project)
        heading("Look around")
        say(f"  cd {shlex.quote(str(project.root))}\n  weirkeep incidents\n  weirkeep inbox\n  weirkeep up\n")
    if as_json:
        every = incidents.list_incidents(project, COMMAND_LINE, resolved_too=True)
        story = {"checks": list(map(finding_json, caught)), "incidents": list(map(incident_json, every))}
        print_json({"project": str(project.root), **story, "answer": answer, "executions": executions, "chat": turns})


def _watch(project: Project, home: DagsterHome) -> None:
    heading("A restaurant chain has a warehouse with 90 days of history. Weirkeep works out what to watch.")
    warehouse.generate(project.root / WAREHOUSE_FILE)
    address = Address.parse(f"duckdb:///{project.root / WAREHOUSE_FILE}")
    report = connections.connect(project, COMMAND_LINE, CONNECTION, address, Scope(), timezone="UTC")
    write_entries(project)
    print_proposals(report.proposals, explained=False)
    enrolled = enrolment.enroll(project, COMMAND_LINE, CONNECTION, None, {})

    heading(f"{counted(enrolled.added, 'table')} are enrolled. Dagster learns their history, and scans them.")
    _run(project, home, "discover", "learn_history", "scan")
    show_findings(latest_findings(project, COMMAND_LINE))


def _break(project: Project, home: DagsterHome) -> None:
    heading("Then things go wrong.")
    warehouse.break_things(project.root / WAREHOUSE_FILE)
    for fault in warehouse.FAULTS:
        say(f"  {fault}")

    heading("The next scan finds them, with no threshold set anywhere.")
    _run(project, home, "scan")
    show_findings(latest_findings(project, COMMAND_LINE))
    say()
    draw_history(table_history(project, COMMAND_LINE, CONNECTION, "raw.pos_order_items", 10))


def _respond(project: Project, home: DagsterHome) -> None:
    heading("Each cause is one incident, however many tables it turns red.")
    found = incidents.list_incidents(project, COMMAND_LINE)
    print_incidents(project, found)
    say()
    late = next(incident for incident in found if incident.root.label == "raw.delivery_payouts")
    print_report(incidents.show_incident(project, COMMAND_LINE, late.id))

    heading("Agents only propose. A person approves the new menu column, which is then applied and verified.")
    waiting = inbox.list_proposals(project, COMMAND_LINE)
    print_inbox(waiting)
    say()
    harmless = max(waiting, key=lambda proposal: proposal.confidence)
    print_outcome(inbox.approve(project, COMMAND_LINE, harmless.id), as_json=False)

    heading("The delivery feed catches up, and its incident resolves by itself.")
    warehouse.restart_feed(project.root / WAREHOUSE_FILE)
    _run(project, home, "scan")
    print_incidents(project, incidents.list_incidents(project, COMMAND_LINE, resolved_too=True))


def _ask(project: Project) -> Answer:
    heading(f'Someone asks: "{_QUESTION}" The answer obeys the business rules, and knows of the incident.')
    print_answer(answer := ask(project, COMMAND_LINE, _QUESTION))
    return answer


def _run(project: Project, home: DagsterHome, *jobs: str) -> None:
    with project.reporter.progress(f"Running {', '.join(jobs)} in Dagster"):
        home.run("run_jobs", CONNECTION, *jobs)
