"""`watermark list` and `reset`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import print_json, print_table, say
from weirkeep.cli.playbooks import PlaybookId
from weirkeep.core.actors import COMMAND_LINE

if TYPE_CHECKING:
    from weirkeep.app.playbooks.watermarks import WatermarkReport

watermark_app = command_group("Show and reset how far monitors have got.")


@watermark_app.command("list")
def list_marks(
    playbook: Annotated[str | None, typer.Argument(metavar="[PLAYBOOK]", help="One; all if left out.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show how far each detector has got."""
    from weirkeep.app.playbooks.watermarks import show_watermarks

    with open_project() as project:
        _print_marks(show_watermarks(project, COMMAND_LINE, playbook), as_json=as_json)


@watermark_app.command()
def reset(
    playbook: PlaybookId,
    step: Annotated[str | None, typer.Option(metavar="NAME", help="Only this detector's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Forget a playbook's watermarks, so that its next poll takes everything."""
    from weirkeep.app.playbooks.watermarks import reset_watermarks

    with open_project() as project:
        _print_marks(reset_watermarks(project, person(), playbook, step), as_json=as_json)
    say("These are forgotten. The next poll takes everything.", err=as_json)


def _print_marks(marks: Sequence["WatermarkReport"], *, as_json: bool) -> None:
    if as_json:
        print_json(marks)
    elif marks:
        watched = [", ".join(f"{name}={value}" for name, value in mark.inputs.items()) for mark in marks]
        rows = [(m.playbook, m.step, m.owner, f"{m.moved_at:%Y-%m-%d %H:%M}", str(m.watermark or "")) for m in marks]
        print_table(("Playbook", "Step", "Owner", "Polled", "Watermark"), rows, watched)
    else:
        say("There is no watermark yet. A monitor's first poll that succeeds sets one.")
