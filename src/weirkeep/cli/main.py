"""Puts the commands together, and turns every error into one message and exit status 2."""

import gc
import os
import sys
from typing import Annotated

import typer

from weirkeep.cli import (
    agents,
    alerts,
    assessments,
    chat,
    connections,
    connectors,
    discovery,
    doctor,
    documents,
    entities,
    executions,
    graph,
    graph_analysis,
    inbox,
    incidents,
    keeping,
    learning,
    lineage,
    own_dagster,
    platform,
    playbooks,
    scans,
    semantic_checks,
    semantic_context,
    semantic_query,
    tables,
    teams,
    tools,
    users,
    watermarks,
    workspace,
)
from weirkeep.cli.options import command_group
from weirkeep.cli.output import COULD_NOT, log_as, print_json, report_error
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.redaction import without_url_passwords

_INTERRUPTED = 130

app = command_group(
    "Weirkeep watches a data warehouse.\n\n"
    "Start with `weirkeep demo`, or with `weirkeep connect NAME URL`, `weirkeep enroll NAME --all` and `weirkeep up`."
)
for commands in (connections, discovery, tables, scans, incidents, inbox, assessments, learning, tools, platform):
    app.add_typer(commands.app)
app.add_typer(doctor.app)
app.add_typer(own_dagster.app, name="dagster")
app.add_typer(connections.connection_app, name="connection")
app.add_typer(tables.table_app, name="table")
app.add_typer(incidents.incident_app, name="incident")
app.add_typer(lineage.app, name="lineage")
app.add_typer(alerts.app, name="alerts")
_semantic_app = command_group("Write, import and check the semantic layer's entries.")
for commands in (semantic_context, semantic_query, semantic_checks):
    app.add_typer(commands.app)
    _semantic_app.add_typer(commands.semantic_app)
app.add_typer(_semantic_app, name="semantic")
app.add_typer(connectors.app, name="connector")
app.add_typer(executions.app)
app.add_typer(playbooks.playbook_app, name="playbook")
app.add_typer(executions.execution_app, name="execution")
app.add_typer(watermarks.watermark_app, name="watermark")
app.add_typer(agents.app, name="agent")
app.add_typer(chat.app)
app.add_typer(teams.app, name="team")
app.add_typer(workspace.app, name="workspace")
app.add_typer(documents.app)
app.add_typer(documents.documents_app, name="documents")
app.add_typer(entities.app, name="entities")
graph.app.add_typer(graph_analysis.app)
app.add_typer(graph.app, name="graph")
app.add_typer(keeping.app)
app.add_typer(keeping.key_app, name="key")
app.add_typer(users.user_app, name="user")
app.add_typer(users.token_app, name="token")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"weirkeep {version('weirkeep')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def _print_typers_error(error: BaseException | None) -> None:
    """Typer shows a usage error or an unanswered prompt itself, on standard error alone, and exits."""
    if isinstance(error, typer.TyperException):
        print_json({"error": without_url_passwords(error.format_message())})
    elif isinstance(error, typer.Abort):
        print_json({"error": "Aborted."})


def run(arguments: list[str]) -> int:
    # Until the settings are read, so that an error in them is logged in the same form.
    log_as(os.environ.get("WEIRKEEP_LOGS__FORMAT"))
    try:
        app(arguments, prog_name="weirkeep")
    except SystemExit as ending:
        if "--json" in arguments:
            _print_typers_error(ending.__context__)
        return int(ending.code or 0)
    except WeirkeepError as error:
        report_error(error, as_json="--json" in arguments)
    except Exception as error:
        if os.environ.get("WEIRKEEP_DEBUG"):
            raise
        cause = f"Unexpected {type(error).__name__}: {without_url_passwords(str(error).partition(chr(10))[0])}."
        fix = "This is a bug in Weirkeep. Run it again with WEIRKEEP_DEBUG=1, and report what that prints."
        report_error(WeirkeepError(cause, fix), as_json="--json" in arguments)
    return COULD_NOT


def main() -> None:
    # A command mostly allocates objects that live until it ends, so looking for garbage often is wasted time.
    gc.set_threshold(500_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status = run(sys.argv[1:])
    if status == _INTERRUPTED:
        # Otherwise Python would wait for the threads whose statements are still running.
        os._exit(status)
    gc.freeze()
    sys.exit(status)
