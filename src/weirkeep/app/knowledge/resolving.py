"""Finds the rows of a file that are the same person or organisation. It stores nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.entity_settings import EntitySettings
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.wording import counted, listed, one_line
from weirkeep.files.csv_export import csv_text
from weirkeep.files.rows import distinct
from weirkeep.files.table import Table, read_table
from weirkeep.files.whole import writing_whole
from weirkeep.knowledge.resolution import ORG, PERSON, Evidence, Mention
from weirkeep.knowledge.resolution.batch import STEPS
from weirkeep.knowledge.resolution.clusters import Clusters, Explained

_NAME = "name"


class Match(BaseModel):
    """Two rows, each standing for its cluster. The weights are in bits, and add up to the log odds."""

    rows: tuple[int, int]
    probability: float
    evidence: list[Evidence]


class Resolution(BaseModel):
    """Rows are counted from 0 below the header."""

    clusters: list[int]
    review: list[tuple[int, int, float]]
    # Namesakes, such as a firm and its foundation.
    related: list[tuple[int, int]]
    # As many as were asked for: the least sure merges, and the likeliest pairs for review.
    explained_merges: list[Match]
    explained_review: list[Match]
    notes: list[str]


@dataclass(frozen=True)
class Request:
    """Several `name_columns` are joined in their order. `explained` of None asks for the evidence of every pair."""

    kind: str
    name_columns: Sequence[str] = ()
    id_columns: Sequence[str] = ()
    ignored_columns: Sequence[str] = ()
    merge_threshold: float | None = None
    review_threshold: float | None = None
    explained: int | None = 0


def read_records(path: Path, request: Request) -> Table:
    expected = [*(request.name_columns or [_NAME]), *request.id_columns]
    return read_table(path, expected_names=expected)


def resolve_table(project: Project, actor: Actor, table: Table, request: Request) -> Resolution:
    require(actor, Access.VIEWER, "resolve the rows of a file")
    settings = _settings(project.settings.entities, request)
    mentions = _mentions(table, request)
    with project.reporter.progress("Matching", STEPS) as advance:
        found = Clusters(mentions, request.kind, settings, advance)
    notes = [f"The column '{column}' was left out: it {reason}." for column, reason in found.ignored.items()]
    if found.unnamed:
        notes.append(f"No name, or only a placeholder such as N/A, was found in {counted(found.unnamed, 'row')}.")
    wanted = request.explained != 0
    return Resolution(
        clusters=found.labels,
        review=[(one, other, round(probability, 4)) for one, other, probability in found.doubts],
        related=found.namesakes,
        explained_merges=list(map(_match, found.explain_merges(request.explained) if wanted else ())),
        explained_review=list(map(_match, found.explain_doubts(request.explained) if wanted else ())),
        notes=notes,
    )


def names_of(table: Table, request: Request) -> list[str]:
    positions = _name_positions(table, request)
    return [" ".join(row[at] for at in positions).strip() for row in table.rows]


def check_destination(path: Path, source: Path) -> None:
    """So that a mistake is found before the work, and the input is never lost."""
    if path.is_dir() or not path.parent.is_dir():
        raise InvalidInputError(f"{path} cannot be written.", "Give a file in a folder that exists.")
    if path.exists() and source.exists() and path.samefile(source):
        raise InvalidInputError(f"{path} is the file being read.", "Give --output another name.")


def write_clusters(path: Path, table: Table, resolution: Resolution) -> None:
    """The table again, with each row's cluster in a new last column."""
    rows = ([*row, label] for row, label in zip(table.rows, resolution.clusters, strict=True))
    with writing_whole(path) as file:
        file.write(csv_text(distinct([*table.names, "cluster"]), rows).encode())


def _settings(settings: EntitySettings, request: Request) -> EntitySettings:
    merge = settings.merge_threshold if request.merge_threshold is None else request.merge_threshold
    review = min(settings.review_threshold, merge) if request.review_threshold is None else request.review_threshold
    if not (0.5 <= merge <= 1 and 0 < review <= merge):
        raise InvalidInputError(
            f"Rows cannot be merged above {merge:g} and reviewed from {review:g}.",
            "Give a merge threshold from 0.5 to 1, and a review threshold above 0 and no higher than that.",
        )
    return EntitySettings(merge_threshold=merge, review_threshold=review)


def _name_positions(table: Table, request: Request) -> list[int]:
    try:
        return [table.position(name) for name in request.name_columns or [_NAME]]
    except NotFoundError as error:
        raise NotFoundError(
            f"{error.cause} Its columns are {listed([one_line(name, 60) for name in table.names], 40)}.",
            "Say which holds the name with --name-column; repeat it for a given name and a surname.",
        ) from None


def _mentions(table: Table, request: Request) -> list[Mention]:
    if request.kind not in (PERSON, ORG):
        raise InvalidInputError(f"'{request.kind}' is no type of entity.", f"Choose {PERSON} or {ORG}.", field="type")
    named, ids = _name_positions(table, request), [table.position(name) for name in request.id_columns]
    taken = {*named, *ids, *map(table.position, request.ignored_columns)}
    columns = distinct(table.names)
    others = [at for at in range(len(columns)) if at not in taken]
    return [
        Mention(
            request.kind,
            name,
            {columns[at]: row[at] for at in others},
            {columns[at]: row[at] for at in ids},
        )
        for name, row in zip(names_of(table, request), table.rows, strict=True)
    ]


def _match(found: Explained) -> Match:
    evidence = [Evidence(piece.label, piece.compared, round(piece.weight, 2)) for piece in found.evidence]
    return Match(rows=(found.one, found.other), probability=round(found.probability, 4), evidence=evidence)
