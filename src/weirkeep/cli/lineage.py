"""The `lineage` commands, and `lineage parse` itself."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli import lineage_questions, lineage_sources
from weirkeep.cli.batch import Batch, answer_batch
from weirkeep.cli.options import AsJson, command_group
from weirkeep.cli.output import COULD_NOT, Cell, Styled, print_json, print_table, say, warn
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError

if TYPE_CHECKING:
    from weirkeep.catalog.lineage.sql import Name, SqlLineage

app = command_group("Which tables and columns feed which.")
app.add_typer(lineage_sources.app)
app.add_typer(lineage_questions.app)


@app.command()
def parse(
    sql: Annotated[str | None, typer.Argument(metavar="[SQL]", help="One statement or a whole script.")] = None,
    file: Annotated[Path | None, typer.Option("--file", metavar="FILE", help="Read the SQL from a file.")] = None,
    dialect: Annotated[
        str | None, typer.Option(metavar="NAME", help="sqlglot's name for it, such as postgres, snowflake or tsql.")
    ] = None,
    target: Annotated[str | None, typer.Option(metavar="TABLE", help="What a bare SELECT defines.")] = None,
    batch: Batch = None,
    as_json: AsJson = False,
) -> None:
    """Show the tables and columns that SQL reads and writes. Runs nothing."""
    from weirkeep.catalog.lineage.sql.dialects import grammar_of
    from weirkeep.catalog.lineage.sql.requests import ParseRequest, to_json
    from weirkeep.files.text import read_text

    if sum(given is not None for given in (sql, file, batch)) != 1:
        raise InvalidInputError("The SQL must come from one place.", "Give it as an argument, by --file or by --batch.")
    grammar_of(dialect)
    if batch:

        def answer(request: ParseRequest) -> object:
            defaults = {"dialect": request.dialect or dialect, "target": request.target or target}
            return to_json(request.model_copy(update=defaults).lineage())

        answer_batch(batch, ParseRequest, answer)
        return
    text = read_text(file, most_bytes=limits.LINEAGE_CHARACTERS) if file else sql or ""
    if not text.strip():
        raise InvalidInputError(f"{file or 'The SQL'} is empty.", "Give at least one statement.")
    if sql and sql.lower().endswith(".sql") and len(sql.split()) == 1:
        raise InvalidInputError(f"'{sql}' is a file's name, not SQL.", f"Use `--file {sql}`.")
    lineage = ParseRequest(sql=text, dialect=dialect, target=target).lineage()
    if as_json:
        print_json(to_json(lineage))
    else:
        _show(lineage)
    for problem in lineage.problems:
        warn(f"Line {problem.line} is left out: {problem.cause}")
    if lineage.problems:
        raise typer.Exit(COULD_NOT)


def _show(lineage: "SqlLineage") -> None:
    ends = (("Reads", lineage.sources), ("Writes", lineage.targets))
    print_table((), [[Styled(verb, "bold"), ", ".join(map(".".join, names)) or "no table"] for verb, names in ends])
    feeds: dict[str, list[str]] = {}
    for edge in lineage.columns:
        source = _column(edge.source_table, edge.source_column, edge.confidence, edge.candidates)
        feeds.setdefault(".".join((*edge.target_table, edge.target_column)), []).append(source)
    if feeds:
        say()
        print_table(("Column", "Comes from"), [[column, ", ".join(sources)] for column, sources in feeds.items()])
    needs: list[list[Cell]] = [
        [".".join(name), ", ".join(_column(one.table, one.column, one.confidence, one.candidates) for one in used)]
        for name, used in lineage.used.items()
    ]
    if needs:
        say()
        print_table(("Table", "Also needs"), needs)
    if lineage.sources and not lineage.targets:
        say("\nTo see the columns of a bare SELECT, name its result with `--target TABLE`.")


def _column(table: "Name | None", column: str, confidence: float, candidates: "tuple[Name, ...]") -> str:
    if table is None:
        return f"{column} (of {' or '.join(map('.'.join, candidates))})"
    return ".".join((*table, column)) + (" (guessed)" if confidence < 1 else "")
