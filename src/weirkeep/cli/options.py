"""Arguments and options that several commands share."""

from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from weirkeep.cli.output import log_as
from weirkeep.core.actors import COMMAND_LINE, Actor
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.typed import AUTO

if TYPE_CHECKING:
    from weirkeep.app.project import Project

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
TemplateOrFile = Annotated[str | None, typer.Argument(metavar="[TEMPLATE|FILE]", help="Left out, lists the templates.")]
OtherId = Annotated[str | None, typer.Option("--id", metavar="ID", help="Another id for it.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The connection.")]
AnyName = Annotated[str | None, typer.Argument(metavar="[NAME]", help="One connection; all if left out.")]
Tables = Annotated[list[str], typer.Argument(metavar="TABLE...", help="SCHEMA.TABLE; * and ? are wildcards.")]
OnlyTables = Annotated[
    list[str] | None, typer.Option("--table", metavar="TABLE", help="Only these tables. May be repeated.")
]
Every = Annotated[
    str | None,
    typer.Option(metavar="MINUTES", help="How often `up` scans, such as 15, 6h or 1d; 'auto' for the default."),
]
Owner = Annotated[str | None, typer.Option(metavar="user:NAME", help="A user's, in place of the project's.")]
NoModel = Annotated[bool, typer.Option("--no-model", help="Use the rules alone, even if a model is configured.")]
Explain = Annotated[bool, typer.Option("--explain", help="Give the reasoning for each table, however many there are.")]


class _Group(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """Wraps each command's first sentence, which Typer would cut short."""
        shown = [(name, each.get_short_help_str(1000)) for name, each in self.commands.items() if not each.hidden]
        with formatter.section("Commands"):
            formatter.write_dl(shown)


def command_group(description: str | None = None) -> typer.Typer:
    # Help in plain text: drawing it with rich would take most of the time that `--help` has.
    return typer.Typer(
        cls=_Group,
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )


def open_project() -> "Project":
    from weirkeep.app.project import Project
    from weirkeep.cli.progress import TerminalReporter

    project = Project.here(TerminalReporter())
    log_as(project.settings.logs.format)
    return project


def person() -> Actor:
    """The project's administrator, under their login's name, so that the audit log says who it was."""
    import getpass

    try:
        return Actor(f"{COMMAND_LINE.name}:{getpass.getuser()}", COMMAND_LINE.access)
    except (KeyError, OSError):
        return COMMAND_LINE


def unless_auto(text: str) -> str | None:
    return None if text == AUTO else text


def named_values(option: str, given: list[str] | None) -> dict[str, Any]:
    """A name that is given several times has a list."""
    values: dict[str, list[str]] = {}
    for each in given or ():
        name, equals, value = each.partition("=")
        if not (name and equals):
            raise InvalidInputError(f"{option} {each} is not a name and a value.", f"Write it as {option} NAME=VALUE.")
        values.setdefault(name, []).append(value)
    return {name: found[0] if len(found) == 1 else found for name, found in values.items()}
