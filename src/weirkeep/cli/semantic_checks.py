"""`validate` and `semantic check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.batch import Batch, answer_batch
from weirkeep.cli.options import AnyName, AsJson, command_group, open_project, person
from weirkeep.cli.output import COULD_NOT, DATA_PROBLEM, Cell, Styled, print_json, print_table, say, warn
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.wording import counted, listed

if TYPE_CHECKING:
    from weirkeep.app.semantic.checking import CheckReport
    from weirkeep.app.semantic.validating import Validation, ValidationRequest

app = command_group()
semantic_app = command_group()


@app.command()
def validate(
    sql: Annotated[str | None, typer.Argument(metavar="[SQL]", help="One SELECT.")] = None,
    file: Annotated[Path | None, typer.Option("--file", metavar="FILE", help="Read the SQL from a file.")] = None,
    connection: Annotated[str | None, typer.Option(metavar="NAME", help="If several have its tables.")] = None,
    waive: Annotated[list[str] | None, typer.Option(metavar="RULE", help="Set a rule aside. May be repeated.")] = None,
    batch: Batch = None,
    as_json: AsJson = False,
) -> None:
    """Check SQL against the rules, joins and names, without running it."""
    from weirkeep.app.semantic import validating
    from weirkeep.files.text import read_text

    if sum(given is not None for given in (sql, file, batch)) != 1:
        raise InvalidInputError("validate needs one source of SQL.", "Give it in quotes, or with --file or --batch.")
    with open_project() as project:

        def validated(request: "ValidationRequest") -> "Validation":
            waived = [*request.waive, *(waive or ())]
            return validating.validate(project, person(), request.sql, request.connection or connection, waived)

        if batch:
            return answer_batch(batch, validating.ValidationRequest, lambda one: validated(one).model_dump(mode="json"))
        text = read_text(file, most_bytes=limits.BATCH_BYTES) if file else sql or ""
        validation = validated(validating.ValidationRequest.model_construct(sql=text))
    if as_json:
        print_json(validation)
    else:
        _print_validation(validation)
    if validation.violations:
        raise typer.Exit(COULD_NOT if any(each.kind == "unchecked" for each in validation.violations) else DATA_PROBLEM)
    return None


def _print_validation(validation: "Validation") -> None:
    if violations := validation.violations:
        rows = [(Styled(each.kind.replace("_", " "), "red"), each.message) for each in violations]
        print_table(("", ""), rows, [each.fix for each in violations])
    else:
        kept = f" It keeps the rules {', '.join(validation.rules_checked)}." if validation.rules_checked else ""
        say(Styled("The SQL is valid.", "green"), kept)
    if validation.rules_waived:
        say(f"Waived: {', '.join(validation.rules_waived)}.")
    for warning in validation.warnings:
        warn(warning.message)


@semantic_app.command()
def check(
    name: AnyName = None,
    offline: Annotated[bool, typer.Option("--offline", help="Check the files alone, and ask no warehouse.")] = False,
    as_json: AsJson = False,
) -> None:
    """Test every entry against the warehouse: names, SQL, keys and the kinds of joins."""
    from weirkeep.app.semantic import checking

    if name and offline:
        raise InvalidInputError("--offline checks every file.", f"Leave out '{name}'.")
    with open_project() as project:
        report = (
            checking.entry_faults(project, person()) if offline else checking.check_entries(project, person(), name)
        )
    if not (report.tables or report.faults):
        raise NotFoundError("There are no entries to check.", "Write some with `weirkeep semantic draft NAME`.")
    if as_json:
        print_json(report)
    else:
        _print_report(report)
    if not report.ok:
        raise typer.Exit(COULD_NOT if any(fault.status == "error" for fault in report.faults) else DATA_PROBLEM)


def _print_report(report: "CheckReport") -> None:
    rows: list[list[Cell]] = [
        [
            Styled(fault.status.upper(), "yellow" if fault.status == "warning" else "red"),
            ":".join(str(part) for part in (fault.file, fault.line) if part),
            fault.message,
        ]
        for fault in report.faults
    ]
    if rows:
        print_table(("Status", "Where", "What"), rows, [fault.fix for fault in report.faults])
        say()
    if report.blocked:
        say(f"Until that is mended, these cannot be answered: {listed(sorted(report.blocked), 20)}.")
    entries = f"{counted(report.tables, 'table')}, {counted(report.measures, 'measure')}"
    problems = sum(fault.status != "warning" for fault in report.faults)
    outcome = Styled(f"{counted(problems, 'problem')}.", "red") if problems else Styled("All are sound.", "green")
    say(f"Checked {entries} and {counted(report.rules, 'rule')}. ", outcome)
