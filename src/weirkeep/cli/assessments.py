"""`assess`, `assessments` and `audit`."""

from typing import Annotated

import typer

from weirkeep.cli.options import AsJson, command_group, open_project
from weirkeep.cli.output import print_json, print_table, say
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.paging import Window

app = command_group()

Limit = Annotated[int, typer.Option(min=1, max=1_000_000, help="How many of the latest.")]


@app.command()
def assess(as_json: AsJson = False) -> None:
    """Assess the whole estate now: its risk, what to do, and what is not known."""
    from weirkeep.app.documents.evidence import assessment_json
    from weirkeep.app.response.estate import assess_everything
    from weirkeep.cli.incident_report import print_assessment

    with open_project() as project:
        assessment = assess_everything(project, COMMAND_LINE)
    if as_json:
        print_json(assessment_json(assessment))
    else:
        print_assessment(assessment)


@app.command()
def assessments(limit: Limit = 20, as_json: AsJson = False) -> None:
    """List the latest assessments, of incidents and of the estate."""
    from weirkeep.app.documents.evidence import assessment_json
    from weirkeep.app.inbox import list_assessments

    with open_project() as project:
        found = [
            assessment_json(assessment) for assessment in list_assessments(project, COMMAND_LINE, Window(limit)).items
        ]
    if as_json:
        print_json(found)
    elif found:
        rows = [(a["created_at"][:16], a["scope"], a["risk_level"], a["summary"]) for a in found]
        print_table(("When", "Of", "Risk", "Summary"), rows)
    else:
        say("There is no assessment yet. `weirkeep assess` writes one.")


@app.command()
def audit(
    about: Annotated[str | None, typer.Argument(metavar="[ID]", help="One incident or proposal.")] = None,
    action: Annotated[str, typer.Option(metavar="PREFIX", help="Such as proposal or model.called.")] = "",
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """Show who did what, and on which evidence."""
    from weirkeep.app.documents.evidence import entry_json
    from weirkeep.app.inbox import audit_trail

    with open_project() as project:
        entries = audit_trail(project, COMMAND_LINE, Window(limit), about, action=action).items[::-1]
    if as_json:
        print_json([entry_json(entry) for entry in entries])
    elif entries:
        rows = [(f"{e.at:%Y-%m-%d %H:%M}", e.actor, e.action, e.subject.path[-1], e.message) for e in entries]
        print_table(("When", "Who", "Action", "About", "What"), rows)
    else:
        say("There is no such entry.")
