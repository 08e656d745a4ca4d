"""`run`, and `execution list`, `show`, `cancel` and `retry`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from weirkeep.cli.execution_report import BAD_ENDINGS, print_execution, styled_status
from weirkeep.cli.options import AsJson, command_group, named_values, open_project, person
from weirkeep.cli.output import DATA_PROBLEM, FINE, Styled, heading, print_json, print_table, say
from weirkeep.cli.playbooks import PlaybookId
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.paging import Window

if TYPE_CHECKING:
    from weirkeep.agents.executions.records import Execution
    from weirkeep.app.playbooks.engine import OnStep
    from weirkeep.app.project import Project

app = command_group()
execution_app = command_group("Follow, cancel and retry the executions of playbooks.")
ExecutionId = Annotated[str, typer.Argument(metavar="ID", help="Such as exec_12.")]


@app.command()
def run(
    playbook: PlaybookId,
    inputs: Annotated[list[str] | None, typer.Option("--input", metavar="K=V", help="May be repeated.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Read for real, and say what would be written.")] = False,
    background: Annotated[bool, typer.Option("--background", help="Leave it to the Dagster of `weirkeep up`.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a playbook to its end or its next gate; of a monitor, one poll. Exits 1 if it fails or is turned down."""
    from weirkeep.app.playbooks.starting import prepare, queue, run_now

    given = named_values("--input", inputs)
    with open_project() as project:
        context = "background" if background else "interactive"
        start = prepare(project, person(), playbook, given, context=context, dry_run=dry_run)
        with following(project) as on_step:
            execution = queue(project, start) if background else run_now(project, start, on_step)
        conclude(project, execution, as_json=as_json)


@execution_app.command("list")
def list_all(
    playbook: Annotated[str | None, typer.Argument(metavar="[PLAYBOOK]", help="One; all if left out.")] = None,
    status: Annotated[str | None, typer.Option("--status", metavar="STATUS", help="Such as failed.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="The most to list.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List the latest executions."""
    from weirkeep.agents.executions.records import Status
    from weirkeep.app.playbooks.reports import list_executions

    if status not in (None, *Status):
        raise InvalidInputError(f"There is no status '{status}'.", f"Choose one of {', '.join(Status)}.")
    with open_project() as project:
        found = list_executions(
            project, COMMAND_LINE, Window(limit), playbook, Status(status) if status else None
        ).items
    if as_json:
        print_json(found)
    elif found:
        starts = [f"{each.started_by}, {'dry run' if each.dry_run else each.context}" for each in found]
        rows = [
            (each.execution_id, each.playbook, styled_status(each.status), f"{each.created_at:%Y-%m-%d %H:%M}", start)
            for each, start in zip(found, starts, strict=True)
        ]
        print_table(("Id", "Playbook", "Status", "Started", "By"), rows, [each.message or "" for each in found])
    else:
        say("There is no such execution. `weirkeep run PLAYBOOK` starts one.")


@execution_app.command()
def show(
    execution: ExecutionId,
    step: Annotated[str | None, typer.Option(metavar="NAME", help="That step's input and output.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show how an execution went. Exits as `run` does."""
    from weirkeep.app.playbooks.reports import show_step
    from weirkeep.app.playbooks.steering import catch_up

    with open_project() as project:
        found = catch_up(project, COMMAND_LINE, execution)
        if step is None:
            _report(project, found, as_json=as_json)
        detail = show_step(project, COMMAND_LINE, execution, step).model_dump(mode="json")
    if as_json:
        print_json(detail)
        return
    say(Styled(detail["name"], "bold"), " ", styled_status(detail["status"]), f" {detail['message'] or ''}".rstrip())
    for part in ("input", "output"):
        heading(part.capitalize())
        say(json.dumps(detail[part], indent=2, ensure_ascii=False))


@execution_app.command()
def cancel(
    execution: ExecutionId,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Give up a poll that has stopped. Its items may be written twice.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Stop an execution, and withdraw its gate and its approvals. What it has written stays."""
    from weirkeep.app.playbooks import steering
    from weirkeep.app.playbooks.reports import report_of

    with open_project() as project:
        found = steering.cancel(project, person(), execution, afresh=afresh)
        if as_json:
            print_json(report_of(project, found))
        else:
            say(f"{found.id} is {found.status}." if found.is_over else f"{found.id} will stop in a moment.")
            if found.is_undone_poll:
                say("The next poll finishes its items, and repeats no write.")


@execution_app.command()
def retry(execution: ExecutionId, as_json: AsJson = False) -> None:
    """Carry on from the step that failed or was interrupted. No completed step runs again."""
    from weirkeep.app.playbooks import steering

    with open_project() as project:
        with following(project) as on_step:
            found = steering.carry_on(project, steering.retry(project, person(), execution), on_step)
        conclude(project, found, as_json=as_json)


@contextmanager
def following(project: "Project") -> Iterator["OnStep"]:
    """Ctrl-C cancels, or Dagster would take the execution up as one whose process has died."""
    from weirkeep.app.playbooks.steering import cancel

    begun: list[str] = []

    def on_step(execution: "Execution", step: str) -> None:
        begun.append(execution.id)
        if typer.get_text_stream("stderr").isatty():
            say(Styled(f"{step} …", "dim"), err=True)

    try:
        yield on_step
    except KeyboardInterrupt:
        if begun:
            cancel(project, person(), begun[-1])
            say(f"Cancelled. `weirkeep execution retry {begun[-1]}` carries on from there.", err=True)
        raise


def conclude(project: "Project", execution: "Execution", *, as_json: bool) -> NoReturn:
    from weirkeep.app.alerts import deliver_alerts
    from weirkeep.app.retention.pruning import prune_if_due

    if not execution.dry_run:
        deliver_alerts(project, COMMAND_LINE)
        prune_if_due(project, person())
    _report(project, execution, as_json=as_json)


def _report(project: "Project", execution: "Execution", *, as_json: bool) -> NoReturn:
    from weirkeep.app.playbooks.reports import report_of

    report = report_of(project, execution, every_output=as_json)
    if as_json:
        print_json(report.model_dump(mode="json", exclude={"outputs"}) | {"outputs": report.outputs})
    else:
        print_execution(report, is_poll=execution.moves_watermarks)
    raise typer.Exit(DATA_PROBLEM if report.status in BAD_ENDINGS else FINE)
