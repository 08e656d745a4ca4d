"""`doctor`."""

import os
from typing import Annotated

import typer

from weirkeep.cli.options import AsJson, command_group
from weirkeep.cli.output import COULD_NOT, FINE, Styled, print_json, print_table, say
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.core.wording import counted

app = command_group()
_SHOWN = {
    "ok": Styled("OK", "green"),
    "warning": Styled("WARNING", "yellow"),
    "failed": Styled("FAILED", "red"),
    "skipped": Styled("SKIPPED", "dim"),
}


@app.command()
def doctor(
    timeout: Annotated[int, typer.Option(min=1, max=3600, metavar="SECONDS", help="For each check.")] = 30,
    as_json: AsJson = False,
) -> None:
    """Check the settings, the store, each connection, the model and the daemon. Exits 2 if any check fails."""
    from weirkeep.app.doctor.examining import examine, open_anyway
    from weirkeep.app.project import project_folder

    with open_anyway(project_folder(), os.environ) as project:
        checkup = examine(project, COMMAND_LINE, timeout)
    if as_json:
        print_json(checkup)
    else:
        rows = [(_SHOWN[each.status], each.check, " ".join(each.message.split())) for each in checkup.results]
        print_table(("", "", ""), rows, [each.fix or "" for each in checkup.results])
        failed, warnings = (sum(each.status == status for each in checkup.results) for status in ("failed", "warning"))
        say(f"\n{counted(failed, 'failure')}, {counted(warnings, 'warning')}.")
    raise typer.Exit(FINE if checkup.ok else COULD_NOT)
