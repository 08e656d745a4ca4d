"""Rotates the secret key. No step drops a key that is in use, so a crash at any point loses nothing."""

import hashlib
from collections import Counter

from pydantic import BaseModel

from weirkeep.app.cluster import Roster
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import ConflictError
from weirkeep.core.refs import WHOLE_PROJECT
from weirkeep.core.wording import counted
from weirkeep.store.leases import hold_lease
from weirkeep.store.sealed import reseal, sealed_values
from weirkeep.store.secrets import new_key

_LEASE = "the secret key"
_BY_VARIABLE = (
    "Make a key with `weirkeep key new`. On every machine set WEIRKEEP_SECRET_KEY to OLD,NEW and restart; then to "
    "NEW,OLD and restart; then run `weirkeep key rotate`."
)


class KeyUse(BaseModel):
    # Tells keys apart, on different machines too, and gives none away.
    fingerprint: str
    secrets: int


class KeyReport(BaseModel):
    source: str
    # The first encrypts.
    keys: list[KeyUse]
    unreadable: int


def key_status(project: Project, actor: Actor) -> KeyReport:
    require(actor, Access.ADMINISTRATOR, "see the secret key's use")
    vault = project.vault
    with project.store.read() as transaction:
        uses = Counter(vault.key_of(each.token) for each in sealed_values(transaction))
    keys = [
        KeyUse(fingerprint=hashlib.sha256(key.encode()).hexdigest()[:8], secrets=uses[position])
        for position, key in enumerate(vault.keys() if vault.has_key else ())
    ]
    source = "WEIRKEEP_SECRET_KEY" if vault.key_from_environment else str(vault.key_file)
    return KeyReport(source=source, keys=keys, unreadable=uses[None])


def rotate_key(project: Project, actor: Actor) -> KeyReport:
    """The old keys stay, to open earlier backups and whatever another process was sealing at that moment."""
    require(actor, Access.ADMINISTRATOR, "rotate the secret key")
    vault = project.vault
    if vault.key_from_environment and len(set(vault.keys())) == 1:
        raise ConflictError("WEIRKEEP_SECRET_KEY holds one key, and Weirkeep cannot change it.", _BY_VARIABLE)
    if not vault.key_from_environment and project.has_workers:
        fix = f"Put what {vault.key_file} holds in WEIRKEEP_SECRET_KEY. {_BY_VARIABLE}"
        raise ConflictError("Workers on other machines would not learn of a new key in this one's file.", fix)
    if project.has_workers:
        _require_first_everywhere(project)
    with hold_lease(project.store, project.clock, _LEASE, wait_seconds=60) as lease:
        if not vault.key_from_environment:
            earlier = vault.keys() if vault.has_key else []
            vault.save_keys([new_key(), *earlier], replace=bool(earlier))
        with project.store.read() as transaction:
            behind = [each for each in sealed_values(transaction) if vault.key_of(each.token)]
        with lease.write() as transaction:
            message = f"Encrypted {counted(reseal(transaction, behind, vault, vault), 'secret')} with a new key."
            project.audit(transaction, actor, "key.rotated", WHOLE_PROJECT, message)
    return key_status(project, actor)


def forget_old_keys(project: Project, actor: Actor) -> KeyReport:
    require(actor, Access.ADMINISTRATOR, "forget old keys")
    vault = project.vault
    if vault.key_from_environment:
        fix = "Take out of it each key that `weirkeep key status` shows with no secrets, but the first."
        raise ConflictError("The keys are in WEIRKEEP_SECRET_KEY, which Weirkeep cannot change.", fix)
    # Secrets are encrypted within the write that stores them, so none under an old key is on its way.
    with hold_lease(project.store, project.clock, _LEASE, wait_seconds=60) as lease, lease.write() as transaction:
        if in_use := sum(bool(vault.key_of(each.token)) for each in sealed_values(transaction)):
            raise ConflictError(f"An old key still opens {counted(in_use, 'secret')}.", "Run `weirkeep key rotate`.")
        if old := vault.keys()[1:] if vault.has_key else []:
            project.audit(transaction, actor, "key.forgotten", WHOLE_PROJECT, f"Forgot {counted(len(old), 'key')}.")
            vault.save_keys(vault.keys()[:1], replace=True)
    return key_status(project, actor)


def _require_first_everywhere(project: Project) -> None:
    """Each worker makes sure that it has the key that `weirkeep up` encrypts with."""
    if (proof := Roster(project).daemons_proof()) and project.vault.key_of(proof) != 0:
        cause = "`weirkeep up` does not encrypt with this first key yet, so it or a worker may be unable to read it."
        raise ConflictError(f"{cause} Nothing was changed.", _BY_VARIABLE)
