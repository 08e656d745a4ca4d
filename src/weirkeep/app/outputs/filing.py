"""Writes an owner's files once each, though the state and the disk share no transaction.

A write first reserves its name under its key, then puts the file in place whole, and is then marked as done.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from shutil import copymode
from types import SimpleNamespace
from typing import Any

import sqlalchemy as sa

from weirkeep.agents.outputs.formats import format_of, has_entry, plain_text, with_entry
from weirkeep.agents.outputs.names import free_name
from weirkeep.app.actions.context import StepContext
from weirkeep.app.outputs.places import bytes_in_all, require_room
from weirkeep.app.outputs.shelves import KEPT, OutputFile, Place, Row, digest_of, files_lease, location, read_bytes
from weirkeep.app.outputs.word_index import index_words, terms_of
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import one_line
from weirkeep.files.folders import file_stamp
from weirkeep.files.whole import writing_whole
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease
from weirkeep.store.statements import upsert
from weirkeep.store.tables.outputs import output_files, output_writes

_TITLE_WEIGHT = 3


def heading_words(title: str, path: str) -> str:
    return f"{title} {PurePosixPath(path).with_suffix('')} " * _TITLE_WEIGHT


@dataclass(frozen=True)
class Filing:
    """One write. `path` is the one wished for."""

    step: StepContext
    key: str
    place: Place
    path: str
    title: str
    # In place of the step's own.
    owner: str | None = None

    @property
    def _owner(self) -> str:
        return self.owner or self.step.owner

    def put(self, render: Callable[[], bytes], *, overwrite: bool = False, same_as: str | None = None) -> OutputFile:
        """`same_as` is a digest of the data. A file of this folder and format that shows the same is not made again."""
        if (earlier := self._earlier()) and earlier.is_done:
            return self._told("Wrote", earlier)
        content = render()
        if self.step.dry_run:
            return self._pretended("Would write", content)
        with files_lease(self.step.project, self._owner) as lease:
            if (earlier := self._earlier()) and earlier.is_done:
                return self._told("Wrote", earlier)
            if not earlier and same_as and (twin := self._twin(same_as)):
                with lease.write() as transaction:
                    self._record(transaction, twin.id, is_done=True)
                return self._told("The same is already in", twin)
            if earlier and (found := self._on_disk(earlier.path)) is not None and digest_of(found) == earlier.attempt:
                row, content = earlier, found
            else:
                row = self._reserve(lease, earlier, content, overwrite=overwrite)
                self._write(row.path, content)
            return self._told("Wrote", self._finish(lease, row, content, len(content), same_as))

    def append(self, entry: bytes, start: bytes, token: str) -> OutputFile:
        """`start` begins a document that is not there yet. One that has an entry with this token is left alone."""
        if (earlier := self._earlier()) and earlier.is_done:
            return self._told("Appended to", earlier)
        if self.step.dry_run:
            return self._pretended("Would append to", entry)
        with files_lease(self.step.project, self._owner) as lease:
            if (earlier := self._earlier()) and earlier.is_done:
                return self._told("Appended to", earlier)
            before = self._on_disk(self.path)
            is_there = before is not None and has_entry(before, token)
            form = format_of(self.path) or "markdown"
            content = before if before and is_there else with_entry(before or start, entry, token, form)
            self._require_room(len(content) - len(before or b""))
            with lease.write() as transaction:
                row = self._row_at(transaction, self.path) or self._add(transaction, self.path)
                self._record(transaction, row.id, is_done=False)
            is_changed = (row.stamp or "").removeprefix(KEPT) != file_stamp(self._location(self.path))
            if not is_there:
                self._write(self.path, content)
            words = content if is_changed else b"" if is_there else entry
            done = self._finish(lease, row, words, len(content), mark=KEPT, afresh=is_changed)
            return self._told("The same is already in" if is_there and not earlier else "Appended to", done)

    def adopt(self, content: bytes) -> OutputFile:
        """Records a file that is there already."""
        with files_lease(self.step.project, self._owner) as lease:
            with lease.write() as transaction:
                row = self._row_at(transaction, self.path) or self._add(transaction, self.path)
            return OutputFile.of(self._finish(lease, row, content, len(content), mark=KEPT))

    def _earlier(self) -> Row | None:
        writes = output_writes.c
        query = sa.select(output_files, writes.is_done, writes.digest.label("attempt")).join(output_writes)
        with self.step.project.store.read() as transaction:
            return transaction.execute(query.where(writes.key == self.key)).first()

    def _twin(self, digest: str) -> Row | None:
        with self.step.project.store.read() as transaction:
            rows = transaction.execute(self._own().filter_by(digest=digest)).all()
        return next((row for row in rows if self._location(row.path).is_file()), None)

    def _reserve(self, lease: Lease, earlier: Row | None, content: bytes, *, overwrite: bool) -> Row:
        self.step.checkpoint()
        with self.step.project.store.read() as transaction:
            row = self._row_at(transaction, self.path) if overwrite else None
        # In the project, a file that is not as a playbook left it is a person's.
        if row and self._location(row.path).exists() and row.stamp != file_stamp(self._location(row.path)):
            row = row if self.place is not Place.PROJECT else None
        self._require_room(len(content) - (row.size if row else 0))
        with lease.write() as transaction:
            if earlier and earlier.stamp is None and not (row and row.id == earlier.id):
                transaction.execute(output_files.delete().filter_by(id=earlier.id))
            row = row or self._add(transaction, self._free_path(transaction))
            self._record(transaction, row.id, is_done=False, digest=digest_of(content))
            return row

    def _free_path(self, transaction: Transaction) -> str:
        alike = output_files.c.path.istartswith(str(PurePosixPath(self.path).with_suffix("")), autoescape=True)
        taken = {row.path.casefold() for row in transaction.execute(self._own().where(alike))}
        return free_name(self.path, lambda path: path.casefold() in taken or self._is_there(path))

    def _is_there(self, path: str) -> bool:
        entry = self._location(str(PurePosixPath(path).parent)) / PurePosixPath(path).name
        return entry.is_symlink() or entry.exists()

    def _write(self, path: str, content: bytes) -> None:
        self.step.checkpoint()
        target = self._location(path)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = f"Could not make the folder {PurePosixPath(path).parent}: {error.strerror}."
            raise InvalidInputError(cause, "Name another.") from None
        with writing_whole(target, digest_of(self.key)) as file:
            file.write(content)
            if target.exists():
                copymode(target, file.name)

    def _finish(
        self,
        lease: Lease,
        row: Row,
        words: bytes,
        size: int,
        digest: str | None = None,
        *,
        mark: str = "",
        afresh: bool = True,
    ) -> Row:
        text = "" if self.place is Place.DOWNLOADS else plain_text(words, format_of(row.path))
        terms = terms_of(heading_words(row.title, row.path) + text if afresh else text)
        stamp, now = mark + file_stamp(self._location(row.path)), self.step.project.clock()
        with lease.write() as transaction:
            index_words(transaction, row.id, terms, afresh=afresh)
            self._record(transaction, row.id, is_done=True)
            change = output_files.update().filter_by(id=row.id)
            change = change.values(size=size, stamp=stamp, digest=digest, updated_at=now)
            return transaction.execute(change.returning(output_files)).one()

    def _add(self, transaction: Transaction, path: str) -> Row:
        return transaction.execute(output_files.insert().values(self._new(path)).returning(output_files)).one()

    def _new(self, path: str) -> dict[str, object]:
        own = {"owner": self._owner, "place": self.place, "path": path, "title": one_line(self.title, 200)}
        return {**own, "size": 0, "words": 0, "updated_at": self.step.project.clock()}

    def _record(self, transaction: Transaction, file_id: int, *, is_done: bool, digest: str | None = None) -> None:
        write = {"key": self.key, "output_file_id": file_id, "execution": self.step.execution_id}
        upsert(transaction, output_writes, [{**write, "is_done": is_done, "digest": digest}])

    def _pretended(self, verb: str, content: bytes) -> OutputFile:
        self._require_room(len(content))
        return self._told(verb, SimpleNamespace(**self._new(self.path) | {"id": 0, "size": len(content)}))

    def _told(self, verb: str, row: object) -> OutputFile:
        file = OutputFile.of(row)
        what = "the project's file" if file.in_project else f"the {file.kind}"
        self.step.note(f"{verb} {what} {file.path}" + ("." if self.step.dry_run else f" ({file.id})."))
        return file

    def _require_room(self, more: int) -> None:
        if more > 0:
            require_room(self.step.project, self._owner, bytes_in_all(self.step.project, self._owner) + more)

    def _own(self) -> sa.Select[Any]:
        return output_files.select().filter_by(owner=self._owner, place=self.place)

    def _row_at(self, transaction: Transaction, path: str) -> Row | None:
        return transaction.execute(self._own().filter_by(path=path)).first()

    def _location(self, path: str) -> Path:
        return location(self.step.project, self._owner, self.place, path)

    def _on_disk(self, path: str) -> bytes | None:
        return read_bytes(found) if (found := self._location(path)).exists() else None
