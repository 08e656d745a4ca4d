"""The part of the demo's story in which the warehouse breaks, and a feed recovers."""

from weirkeep.app import connections, enrolment, incidents
from weirkeep.app.alerts import deliver_alerts
from weirkeep.app.dagster_home import DagsterHome
from weirkeep.app.demo import warehouse
from weirkeep.app.demo.pager import Pager, running_pager
from weirkeep.app.demo.project import CONNECTION, WAREHOUSE_FILE, write_entries
from weirkeep.app.documents.monitoring import finding_json
from weirkeep.app.project import Project
from weirkeep.app.response.announcing import announce
from weirkeep.app.semantic.asking import Answer, ask
from weirkeep.app.status import latest_findings
from weirkeep.catalog.patterns import Scope
from weirkeep.cli.discovery import print_proposals
from weirkeep.cli.incident_report import print_incidents
from weirkeep.cli.output import Styled, heading, print_table, say
from weirkeep.cli.scans import show_findings
from weirkeep.cli.semantic_context import print_answer
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.wording import counted
from weirkeep.warehouse.address import Address

_QUESTION = "What were revenue and platform fees yesterday?"


def tell_of_warehouse(project: Project, home: DagsterHome) -> dict[str, object]:
    _watch(project, home)
    with running_pager(project.root) as pager:
        _break(project, home)
        caught = latest_findings(project, COMMAND_LINE)
        heading("Whoever is on call for the delivery feed gets one alert, however many of its tables are late.")
        _alert(project, pager)
        answer = _ask(project)
        heading("The feed is restarted. The next scan resolves its incident, and says so.")
        warehouse.restart_feed(project.root / WAREHOUSE_FILE)
        _run(project, home, "scan")
        _alert(project, pager)
    return {"checks": list(map(finding_json, caught)), "alerts": pager.alerts, "answer": answer}


def _watch(project: Project, home: DagsterHome) -> None:
    heading("A restaurant chain connects its warehouse. Weirkeep works out what each table is, and what to watch.")
    warehouse.generate(project.root / WAREHOUSE_FILE)
    address = Address.parse(f"duckdb:///{project.root / WAREHOUSE_FILE}")
    report = connections.connect(project, COMMAND_LINE, CONNECTION, address, Scope(), timezone="UTC")
    write_entries(project)
    print_proposals(report.proposals, explained=False)
    enrolled = enrolment.enroll(project, COMMAND_LINE, CONNECTION, None, {})

    heading(f"{counted(enrolled.added, 'table')} are enrolled. Dagster learns what is normal from 90 days of history.")
    _run(project, home, "discover", "learn_history", "scan")
    show_findings(latest_findings(project, COMMAND_LINE))


def _break(project: Project, home: DagsterHome) -> None:
    heading("Then things go wrong.")
    warehouse.break_things(project.root / WAREHOUSE_FILE)
    for fault in warehouse.FAULTS:
        say(f"  {fault}")

    heading("The next scan opens one incident for each cause, with no threshold set anywhere.")
    _run(project, home, "scan")
    print_incidents(project, incidents.list_incidents(project, COMMAND_LINE))


def _alert(project: Project, pager: Pager) -> None:
    """Does what the sensor `waiting_alerts` would, since no daemon runs yet."""
    earlier = len(pager.alerts)
    announce(alerting := project.with_fresh_settings(), COMMAND_LINE, CONNECTION)
    deliver_alerts(alerting, COMMAND_LINE)
    for alert in pager.alerts[earlier:]:
        incident = alert["incident"]
        advice = [] if incident["resolved_at"] else [incident["cause"], *incident["steps"]]
        title = Styled(f"{incident['id']}: {incident['title']}", "bold")
        print_table((), [(alert["event"], title), *(("", line) for line in advice)])


def _ask(project: Project) -> Answer:
    heading(f'The manager asks: "{_QUESTION}" The answer obeys the business rules, and warns.')
    print_answer(answer := ask(project, COMMAND_LINE, _QUESTION), with_sql=False)
    return answer


def _run(project: Project, home: DagsterHome, *jobs: str) -> None:
    with project.reporter.progress(f"Running {', '.join(jobs)} in Dagster"):
        home.run("run_jobs", CONNECTION, *jobs)
