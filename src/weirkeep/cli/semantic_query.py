"""`query` and `semantic import`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from weirkeep.cli.batch import Batch, answer_batch
from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import COULD_NOT, DATA_PROBLEM, Styled, print_json, print_table, say, warn
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.typed import from_home, split_at_commas
from weirkeep.core.wording import counted, listed

if TYPE_CHECKING:
    from weirkeep.app.semantic.querying import GroupBy, QueryAnswer, QueryRequest

app = command_group()
semantic_app = command_group()

_STANDARD_OUTPUT = Path("-")


def _names(metavar: str, purpose: str) -> Any:
    return typer.Option(metavar=metavar, help=purpose)


@app.command()
def query(
    metrics: Annotated[list[str] | None, _names("A,B", "The measures.")] = None,
    group_by: Annotated[list[str] | None, _names("X,Y", "Such as metric_time__month or locations__city.")] = None,
    where: Annotated[list[str] | None, _names("SQL", "A condition on dimensions. May be repeated.")] = None,
    start_time: Annotated[str | None, _names("TIME", "The first day or time, such as 2026-03-01.")] = None,
    end_time: Annotated[str | None, _names("TIME", "The last day or time, which counts too.")] = None,
    order: Annotated[list[str] | None, _names("X,-Y", "Columns of the answer; a leading - descends.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=0, help="At most this many rows.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show the SQL without running it.")] = False,
    csv: Annotated[Path | None, _names("FILE", "Write the rows as CSV; - for standard output.")] = None,
    list_group_bys: Annotated[
        bool, typer.Option("--list-group-bys", help="List what the measures can be grouped by.")
    ] = False,
    batch: Batch = None,
    as_json: AsJson = False,
) -> None:
    """Work out measures, with the business rules applied."""
    from weirkeep.app.semantic import querying

    times = {"start_time": start_time, "end_time": end_time}
    request = _request(
        metrics=_split(metrics), group_by=_split(group_by), where=where, order=_split(order), limit=limit, **times
    )
    if batch and (request != querying.QueryRequest() or csv or list_group_bys):
        raise InvalidInputError("--batch takes every request from its file.", "Leave out the other options.")
    if csv and (explain or list_group_bys or (as_json and csv == _STANDARD_OUTPUT)):
        raise InvalidInputError("--csv needs rows, and a place of its own for them.", "Leave out one of the options.")
    if list_group_bys and not request.metrics:
        raise InvalidInputError("--list-group-bys needs measures.", "Name them with --metrics.")
    with open_project() as project:
        actor = person()

        def answered(each: "QueryRequest") -> "QueryAnswer":
            return querying.query(project, actor, each, explain=explain)

        if batch:
            return answer_batch(batch, querying.QueryRequest, lambda each: answered(each).model_dump(mode="json"))
        if list_group_bys:
            return _print_group_bys(querying.group_bys(project, actor, request.metrics), as_json=as_json)
        answer = answered(request)
    if csv:
        _export(answer, csv)
    if as_json:
        return print_json(answer)
    if explain:
        say(answer.sql)
    elif not csv:
        print_rows(answer.columns, answer.rows, answer.kinds)
    return print_basis(answer)


@semantic_app.command("import")
def import_(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A dbt project's folder, or an Ossie (OSI) file.")],
    connection: Annotated[str, typer.Option(metavar="NAME", help="The connection that has its tables.")],
    schema: Annotated[str, typer.Option("--schema", metavar="SCHEMA", help="Where several have a table.")] = "",
    as_json: AsJson = False,
) -> None:
    """Write entries from dbt's semantic models and metrics, or from Ossie's."""
    from weirkeep.app.semantic.importing import import_entries

    with open_project() as project:
        report = import_entries(project, person(), path, connection, schema)
    if as_json:
        print_json(report)
    else:
        written = f"{counted(len(report.tables), 'table')} and {counted(len(report.measures), 'measure')}"
        say(f"Wrote {written} to {report.file}." if report.file else "Wrote nothing.")
        if report.kept:
            say(f"Your own entries stay as they are: {listed(report.kept, 10)}.")
        if report.left_out:
            say()
            print_table(("Not carried over", "Why"), [(each.subject, each.reason) for each in report.left_out])
    if report.left_out:
        raise typer.Exit(DATA_PROBLEM if report.file or report.kept else COULD_NOT)


def print_rows(columns: list[str], rows: list[list[Any]], kinds: list[str]) -> None:
    """Measures line up on the right, with as many decimals as their column needs."""
    cells = []
    for at, (name, kind) in enumerate(zip(columns, kinds, strict=True)):
        values = [row[at] for row in rows]
        texts = _figures(values) if kind == "measure" else ["NULL" if each is None else str(each) for each in values]
        width = max(map(len, [name, *texts])) if kind == "measure" else 0
        cells.append(
            [
                Styled(text.rjust(width), "dim" if each is None else "")
                for each, text in zip([name, *values], [name, *texts], strict=True)
            ]
        )
    headings, *lines = zip(*cells, strict=True)
    print_table([each.text for each in headings], lines)
    if not rows:
        say("No rows.")


def print_basis(answer: "QueryAnswer") -> None:
    """On standard error, so that the rows or the SQL can be piped."""
    lines = [f"Rules applied: {', '.join(answer.rules_applied)}."] if answer.rules_applied else []
    lines += [f"{each.measure} waives the rule {each.rule}." for each in answer.rules_waived]
    lines += [f"{each.table}: {each.message}" for each in answer.freshness if each.status != "unwatched"]
    if unwatched := [each.table for each in answer.freshness if each.status == "unwatched"]:
        lines.append(f"Freshness is not watched for {', '.join(unwatched)}.")
    for line in ["", *lines] if lines else ():
        say(Styled(line, "dim"), err=True)
    for warning in answer.warnings:
        warn(warning.message)


def _figures(values: list[Any]) -> list[str]:
    fractions = [abs(each) for each in values if isinstance(each, float) and not each.is_integer()]
    decimals = 0 if not fractions else 2 if min(fractions) >= 1 else 4

    def figure(value: Any) -> str:
        if isinstance(value, bool) or not isinstance(value, int | float):
            return "NULL" if value is None else str(value)
        return f"{value:.3g}" if 0 < abs(value) < 0.001 else f"{value:,.{decimals}f}" if decimals else f"{int(value):,}"

    return list(map(figure, values))


def _print_group_bys(found: "list[GroupBy]", *, as_json: bool) -> None:
    if as_json:
        return print_json(found)
    notes = [f"By {', '.join(each.grains)}. {each.description}" if each.grains else each.description for each in found]
    rows = [(each.name, each.kind, note) for each, note in zip(found, notes, strict=True)]
    return print_table(("Group by", "Kind", ""), rows)


def _split(lists: list[str] | None) -> list[str]:
    return list(split_at_commas(lists or ()))


def _request(**fields: Any) -> "QueryRequest":
    from pydantic import ValidationError

    from weirkeep.app.semantic.querying import QueryRequest

    try:
        return QueryRequest(**fields)
    except ValidationError as error:
        details = error.errors()[0]
        raise InvalidInputError(f"--{str(details['loc'][0]).replace('_', '-')} is wrong: {details['msg']}.") from None


def _export(answer: "QueryAnswer", path: Path) -> None:
    from weirkeep.files.csv_export import csv_text
    from weirkeep.files.whole import writing_whole

    text = csv_text(answer.columns, answer.rows)
    if path == _STANDARD_OUTPUT:
        sys.stdout.write(text)
        return
    with writing_whole(from_home(path)) as file:
        # Without the mark, Excel takes UTF-8 for the system's code page.
        file.write(text.encode("utf-8-sig"))
    say(f"Wrote {counted(len(answer.rows), 'row')} to {path}.", err=True)
