"""Restores a backup into an empty state, on either engine. All is checked aside first, and it arrives whole or not."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa
from pydantic import BaseModel

from weirkeep.app.keeping.archive import HISTORY, KEY, PRINTED, STATE, STORAGE, Manifest, count_files, refusal, unpack
from weirkeep.app.keeping.dagster_history import History, load_history, unlink_lost_runs
from weirkeep.app.keeping.keys import key_status
from weirkeep.app.keeping.moving import arrive, require_free
from weirkeep.app.keeping.placing import Placement, placing, plan_places
from weirkeep.app.keeping.scratch import scratch_folder
from weirkeep.app.keeping.vetting import vet_database, vet_paths
from weirkeep.app.outputs.places import WORKSPACE
from weirkeep.app.outputs.shelves import KEPT
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, UnavailableError
from weirkeep.core.refs import WHOLE_PROJECT
from weirkeep.files.folders import file_stamp
from weirkeep.store.database import Store, Transaction
from weirkeep.store.sealed import reseal, sealed_values
from weirkeep.store.secrets import Vault
from weirkeep.store.statements import update_by_id, upsert
from weirkeep.store.tables import graph, metadata
from weirkeep.store.tables.outputs import output_files
from weirkeep.store.tables.runs import RESTORE, chores

_MAKE_ROOM = (
    "Restore into a new folder or a new database. To go back in place, stop Weirkeep, move .weirkeep away, and give "
    "its secret.key with --key-file."
)


class Restored(BaseModel):
    created_at: datetime
    target: str
    rows: dict[str, int]
    files: int
    # Where the backup's version went of each file that the project has in another.
    set_aside: list[str]
    unreadable_secrets: int
    altered_texts: int
    dagster: History


def restore(
    project: Project, actor: Actor, path: Path, key_file: Path | None = None, *, with_dagster: bool = True
) -> Restored:
    require(actor, Access.ADMINISTRATOR, "restore a backup")
    with project.store.read() as transaction:
        require_free(project, transaction, project.store.location, _MAKE_ROOM)
    if project.vault.has_key:
        # Refused now if it is malformed, and not once Dagster's history is written.
        project.vault.keys()
    given = Vault(key_file).keys() if key_file else []
    with scratch_folder(project) as scratch:
        manifest, unpacked = unpack(path, scratch)
        if not with_dagster:
            unpacked = {name: file for name, file in unpacked.items() if name.split("/")[0] not in (HISTORY, PRINTED)}
        for name in unpacked:
            if name == HISTORY or (name.startswith(f"{STORAGE}/") and name.split("/")[2:] == [WORKSPACE]):
                vet_database(path, name, unpacked[name])
        keys, plan = [*given, *_keys_in(path, unpacked)], plan_places(project, unpacked)
        with _staged(path, unpacked[STATE]) as source, placing(plan, unpacked), project.store.write() as target:
            require_free(project, target, project.store.location, _MAKE_ROOM)
            copied = arrive(project, source, target)
            _restamp(target, manifest, plan)
            _renew_graph_tokens(target)
            history = _take_history(project, target, manifest, unpacked.get(HISTORY))
            message = f"Restored the backup of {manifest.created_at:%Y-%m-%d %H:%M} UTC."
            project.audit(target, actor, "state.restored", WHOLE_PROJECT, message)
            _take_keys(project.vault, target, keys)
    return Restored(
        created_at=manifest.created_at,
        target=project.store.location,
        rows=copied.rows,
        files=count_files(plan.targets),
        set_aside=[str(each) for each in plan.aside.values()],
        unreadable_secrets=key_status(project, actor).unreadable,
        altered_texts=copied.altered,
        dagster=history,
    )


@contextmanager
def _staged(archive: Path, path: Path) -> Iterator[Transaction]:
    """An older release's state is migrated here. Only its rows go on, into tables that this release has made."""
    vet_database(archive, STATE, path, is_state=True)
    try:
        store = Store(path)
    except (UnavailableError, sa.exc.SQLAlchemyError):
        raise refusal(archive, "its state cannot be brought up to date") from None
    with closing(store), store.read() as transaction:
        try:
            for table in metadata.sorted_tables:
                transaction.execute(table.select().limit(0))
        except sa.exc.OperationalError as error:
            raise refusal(archive, f"its state is incomplete ({error.orig})") from None
        vet_paths(archive, transaction)
        yield transaction


def _take_history(project: Project, state: Transaction, manifest: Manifest, dump: Path | None) -> History:
    if dump:
        history = load_history(project, dump)
    else:
        history = History(status="left_out" if manifest.dagster.is_carried else manifest.dagster.status)
    unlink_lost_runs(state, history, dump)
    if not history.is_carried:
        # Whichever Dagster carries on may have seen later findings, and is shown all again.
        upsert(state, chores, [{"name": RESTORE, "begun_at": project.clock()}])
    return history


def _keys_in(archive: Path, unpacked: Mapping[str, Path]) -> list[str]:
    if KEY not in unpacked:
        return []
    try:
        if unpacked[KEY].stat().st_size < 100_000:
            return Vault(unpacked[KEY]).keys()
    except InvalidInputError:
        pass
    raise refusal(archive, "its key is malformed")


def _take_keys(vault: Vault, transaction: Transaction, keys: list[str]) -> None:
    """A project that has a key keeps it, and the secrets are encrypted afresh."""
    if keys and vault.has_key:
        reseal(transaction, list(sealed_values(transaction)), Vault(vault.key_file, ",".join(keys)), vault)
    elif keys:
        vault.save_keys(list(dict.fromkeys(keys)))


def _restamp(transaction: Transaction, manifest: Manifest, plan: Placement) -> None:
    """A file that nobody had edited is still the playbook's own, though it is a new file on this disk."""
    now = {manifest.members[name].stamp: target for name, target in plan.targets.items()}
    renewed = {
        number: {"stamp": KEPT * stamp.startswith(KEPT) + file_stamp(now[stamp.removeprefix(KEPT)])}
        for number, stamp in transaction.execute(sa.select(output_files.c.id, output_files.c.stamp)).all()
        if stamp and stamp.removeprefix(KEPT) in now
    }
    update_by_id(transaction, output_files, renewed)


def _renew_graph_tokens(transaction: Transaction) -> None:
    """A copy in Neo4j may hold what came after the backup, and is made again once it sees another token."""
    for name in transaction.scalars(sa.select(graph.namespaces.c.name)).all():
        transaction.execute(graph.namespaces.update().filter_by(name=name).values(token=os.urandom(8).hex()))
