"""List and search documents and downloads."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import sqlalchemy as sa

from weirkeep.agents.outputs.formats import format_of, plain_text
from weirkeep.agents.outputs.names import library_folder
from weirkeep.app.outputs.documents import Found
from weirkeep.app.outputs.filing import heading_words
from weirkeep.app.outputs.shelves import (
    KEPT,
    Place,
    Row,
    location,
    read_bytes,
)
from weirkeep.app.outputs.word_index import MOST_INDEXED, excerpt, index_words, query_terms, ranked, terms_of
from weirkeep.app.owners import may_read, owner_to_read
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import WeirkeepError
from weirkeep.core.owners import PROJECT, owner_of
from weirkeep.core.paging import Page, Window
from weirkeep.files.folders import file_stamp
from weirkeep.store.statements import rows_within
from weirkeep.store.tables.outputs import output_files

Kind = Literal["document", "download"]
_files = output_files.c


def find_files(
    project: Project,
    actor: Actor,
    window: Window,
    query: str = "",
    kind: Kind | None = None,
    owner: str | None = None,
    *,
    within: Sequence[tuple[str, str]] | None = None,
) -> Page[Found]:
    """The newest first, or the best for a query. Without `owner`, the actor's own and the project's if readable."""
    require(actor, Access.VIEWER, "list documents")
    owners = [owner_to_read(project, actor, owner)] if owner else [owner_of(actor), PROJECT]
    among = _files.owner.in_([each for each in owners if may_read(project, actor, each)]) & _files.stamp.is_not(None)
    among &= sa.true() if kind is None else (_files.place == Place.DOWNLOADS) == (kind == "download")
    if within is not None:
        among &= sa.or_(sa.false(), *((_files.owner == whose) & _in_folder(folder) for whose, folder in within))
    if not query.strip():
        newest = output_files.select().where(among).order_by(_files.updated_at.desc(), _files.id.desc())
        with project.store.read() as transaction:
            rows, total = rows_within(transaction, newest, window)
        return Page([Found.of(row) for row in rows], total)
    _reread_edited(project, among)
    terms = query_terms(query)
    with project.store.read() as transaction:
        best = window.of(ranked(transaction, among, terms))
        chosen = output_files.select().where(_files.id.in_([number for number, _ in best.items]))
        by_id = {row.id: row for row in transaction.execute(chosen)}
    return Page([_found(project, by_id[number], score, terms) for number, score in best.items], best.total)


def _in_folder(folder: str) -> sa.ColumnElement[bool]:
    start = "".join(f"{part}/" for part in library_folder(folder).parts)
    return sa.func.substr(_files.path, 1, len(start)) == start


def _text(project: Project, row: Row) -> str:
    with suppress(WeirkeepError):
        form, path = format_of(row.path), location(project, row.owner, row.place, row.path)
        return plain_text(read_bytes(path, -1 if form == "pdf" else MOST_INDEXED), form)
    return ""


def _found(project: Project, row: Row, score: float, terms: list[str]) -> Found:
    text = "" if row.place == Place.DOWNLOADS else _text(project, row)
    return Found.of(row).model_copy(update={"score": round(score, 3), "excerpt": excerpt(text, terms)})


def _reread_edited(project: Project, among: sa.ColumnElement[bool]) -> None:
    """People may edit the files in the project's folders."""
    with project.store.read() as transaction:
        rows = transaction.execute(output_files.select().where(among).filter_by(place=Place.PROJECT)).all()
    for row in rows:
        if (stamp := file_stamp(project.root / row.path)) == row.stamp.removeprefix(KEPT):
            continue
        terms = terms_of(heading_words(row.title, row.path) + text if (text := _text(project, row)) else "")
        with project.store.write() as transaction:
            change = output_files.update().filter_by(id=row.id, stamp=row.stamp)
            if transaction.execute(change.values(stamp=KEPT + stamp, digest=None)).rowcount:
                index_words(transaction, row.id, terms, afresh=True)
