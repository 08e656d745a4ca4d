"""`entities resolve`."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from weirkeep.cli.options import AsJson, command_group, open_project, person
from weirkeep.cli.output import Cell, Styled, heading, print_json, print_table, say, warn
from weirkeep.core.wording import counted, listed, one_line

if TYPE_CHECKING:
    from weirkeep.app.knowledge.resolving import Match, Resolution

app = command_group("Recognise the same person or organisation under different spellings.")

_EXPLAINED = 3
_LISTED = 10


class Kind(StrEnum):
    PERSON = "person"
    ORG = "org"


def _columns(flag: str, description: str) -> object:
    return typer.Option(flag, metavar="COLUMN", help=f"{description} May be repeated.")


@app.command()
def resolve(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CSV file with a header.")],
    kind: Annotated[Kind, typer.Option("--type", case_sensitive=False, help="What each row describes.")],
    names: Annotated[
        list[str] | None, _columns("--name-column", "The name, if not in 'name', or a part of it.")
    ] = None,
    ids: Annotated[list[str] | None, _columns("--id-column", "An id that links if equal and vetoes if not.")] = None,
    ignored: Annotated[list[str] | None, _columns("--ignore-column", "A column not to compare.")] = None,
    merge_threshold: Annotated[float | None, typer.Option(metavar="P", help="Merge above this probability.")] = None,
    review_threshold: Annotated[float | None, typer.Option(metavar="P", help="List for review from this one.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the rows with a cluster column.")] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Give the evidence for every merge and doubt.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the rows of a file that are the same person or organisation. Nothing is stored."""
    from weirkeep.app.knowledge import resolving

    explained = None if explain else 0 if as_json else _EXPLAINED
    columns = names or (), ids or (), ignored or ()
    request = resolving.Request(kind.value, *columns, merge_threshold, review_threshold, explained)
    if output:
        resolving.check_destination(output, file)
    with open_project() as project:
        table = resolving.read_records(file, request)
        found = resolving.resolve_table(project, person(), table, request)
    if output:
        resolving.write_clusters(output, table, found)
    if as_json:
        print_json(found)
        return
    _show(found, resolving.names_of(table, request), table.lines, everything=explain)
    for note in found.notes:
        warn(note)
    say(f"\nWrote {output}." if output else Styled("\nAdd --output FILE for every row with its cluster.", "dim"))


def _show(found: "Resolution", names: Sequence[str], lines: Sequence[int], *, everything: bool) -> None:
    sizes = Counter(found.clusters)
    merged = [label for label, size in sizes.most_common() if size > 1]
    say(
        Styled(f"{counted(len(names), 'row')}, {counted(len(sizes), 'entity', 'entities')}. ", "bold"),
        f"{counted(len(merged), 'cluster')} of several rows, {counted(len(found.review), 'pair')} to review.",
    )

    def described(rows: tuple[int, int]) -> str:
        return " and ".join(f"{one_line(names[row], 60)} (line {lines[row]})" for row in rows)

    most = None if everything else _LISTED
    if merged:
        heading(_title("Clusters", len(merged[:most]), len(merged), "largest"))
        _show_clusters(merged[:most], found.clusters, names, lines)
    for title, matches, total, order in (
        ("Merges", found.explained_merges, len(names) - len(sizes), "least sure"),
        ("To review", found.explained_review, len(found.review), "likeliest"),
    ):
        if matches:
            heading(title if everything else _title(title, len(matches), total, order))
        for match in matches:
            _show_match(described(match.rows), match)
    if found.related:
        heading(_title("Namesakes, related but not merged", len(found.related[:most]), len(found.related), "first"))
    for rows in found.related[:most]:
        say(described(rows))


def _title(title: str, shown: int, total: int, order: str) -> str:
    return title if shown >= total else f"{title}: the {shown} {order} (--explain shows all)"


def _show_clusters(shown: Sequence[int], clusters: Sequence[int], names: Sequence[str], lines: Sequence[int]) -> None:
    members: dict[int, list[int]] = {label: [] for label in shown}
    for row, label in enumerate(clusters):
        if label in members:
            members[label].append(row)
    table = []
    for label, rows in members.items():
        spellings = [f"'{one_line(name, 60)}'" for name, _ in Counter(names[row] for row in rows).most_common()]
        table.append([str(label), listed([str(lines[row]) for row in rows], 3), listed(spellings, 4)])
    print_table(["Cluster", "Lines", "Names"], table)


def _show_match(subject: str, match: "Match") -> None:
    say(Styled(f"{min(match.probability, 0.999):.1%}  ", "bold"), subject)
    rows: list[list[Cell]] = [
        [Styled(f"{piece.weight:+7.1f}", "green" if piece.weight > 0 else "red"), piece.label, piece.compared]
        for piece in match.evidence
    ]
    print_table(["   Bits", "Evidence", "Compared"], rows)
    say()
