"""`connector call`, `test` and `introspect`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from weirkeep.cli.options import AsJson, command_group, named_values, open_project, person
from weirkeep.cli.output import COULD_NOT, FINE, Styled, print_json, say, warn
from weirkeep.cli.records import print_records
from weirkeep.core.wording import counted

app = command_group()
_MOST_ROWS_SHOWN = 50
_COLOURS = {"pass": "green", "error": "red", "skipped": "yellow"}

Id = Annotated[str, typer.Argument(metavar="ID", help="The connector.")]
Parameters = Annotated[
    list[str] | None, typer.Option("--param", metavar="K=V", help="A parameter. May be repeated, also for a list.")
]


@app.command()
def call(
    name: Id,
    endpoint: Annotated[str, typer.Argument(metavar="ENDPOINT")],
    parameters: Parameters = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Stop after this many records.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Stream to a .jsonl, .json or .csv file.")] = None,
    idempotency_key: Annotated[str | None, typer.Option(metavar="KEY", help="For an endpoint that writes.")] = None,
    as_json: AsJson = False,
) -> None:
    """Call an endpoint, and follow its pages to the end."""
    from weirkeep.app.connectors.calling import CallResult, call_connector, write_results

    arguments = named_values("--param", parameters)
    options: dict[str, Any] = {"limit": limit, "idempotency_key": idempotency_key}
    with open_project() as project:
        if output:
            result = write_results(project, person(), name, endpoint, arguments, output, **options)
        else:
            result = call_connector(project, person(), name, endpoint, arguments, **options)
    for warning in result.warnings:
        warn(warning)
    if as_json:
        sys.stdout.write(result.model_dump_json(ensure_ascii=True) + "\n")
        return
    total = counted(result.count, "record")
    if not isinstance(result, CallResult):
        total = f"Wrote {total} to {output}"
    else:
        print_records(result.results[:_MOST_ROWS_SHOWN])
        if result.count > _MOST_ROWS_SHOWN:
            total += f", of which {_MOST_ROWS_SHOWN} are shown; --json or --output gives all"
    say(f"{total}.", Styled(" The source has more." * result.has_more, "yellow"))


@app.command("test")
def try_out(
    name: Id,
    endpoint: Annotated[str | None, typer.Argument(metavar="[ENDPOINT]", help="All if left out.")] = None,
    parameters: Parameters = None,
    as_json: AsJson = False,
) -> None:
    """Take a small sample from each endpoint that only reads."""
    from weirkeep.app.connectors.sampling import try_connector

    with open_project() as project:
        trials = try_connector(project, person(), name, endpoint, named_values("--param", parameters))
    if as_json:
        print_json(trials)
    for trial in () if as_json else trials.endpoints:
        say(Styled(f"{trial.status:9}", _COLOURS[trial.status]), Styled(trial.endpoint, "bold"), f"  {trial.message}")
        print_records(trial.sample)
        for warning in trial.warnings:
            warn(warning)
    raise typer.Exit(FINE if trials.passed else COULD_NOT)


@app.command()
def introspect(name: Id, as_json: AsJson = False) -> None:
    """Print the schema of a GraphQL source."""
    from weirkeep.app.connectors.sampling import introspect_connector

    with open_project() as project:
        schema = introspect_connector(project, person(), name)
    print_json(schema) if as_json else say(schema.text)
