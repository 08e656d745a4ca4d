"""Applies approved proposals, verifies them, and rolls them back. Each step is stored, so a crash only delays it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple, Protocol

from weirkeep.core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError, UnavailableError
from weirkeep.core.records import Json
from weirkeep.core.refs import Ref
from weirkeep.runtime.overrides import Override, add_override, end_override, load_overrides
from weirkeep.runtime.policy import FOR_GOOD
from weirkeep.runtime.proposals import Proposal, Stage, get_proposal, move
from weirkeep.runtime.roles import RECOVERY
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease

# A change that did not work is not tried again at every scan.
_QUIET_AFTER_FAILURE = timedelta(days=1)


class Change(NamedTuple):
    payload: Json
    summary: str
    # As when it would undo a person's choice.
    needs_person: bool = False


class Remedy(Protocol):
    """What a domain provides for each kind of proposal."""

    # How long its override lasts, unless the approver says otherwise. None is for ever.
    lifetime_minutes: int | None

    def prepare(self, transaction: Transaction, target: Ref, wish: Json) -> Change:
        """Checks what an agent asks for, and says exactly what would be done."""

    def apply(self, transaction: Transaction, proposal: Proposal) -> Json:
        """Returns what `undo` will need. Refuses if what it would change is no longer as it was when proposed."""

    def objection(self, transaction: Transaction, proposal: Proposal) -> str | None:
        """After the target has been checked again: why the change did not work, if it did not.

        Raises `UnavailableError` if that cannot be told now.
        """

    def in_force(self, transaction: Transaction, override: Override) -> bool:
        """False once a person has changed the same thing, since theirs is the last word."""

    def undo(self, transaction: Transaction, override: Override) -> None: ...


@dataclass(frozen=True)
class Recovery:
    lease: Lease
    scope: Ref
    remedies: Mapping[str, Remedy]
    check_again: Callable[[Sequence[Ref]], None]

    def apply(self, proposal_id: str) -> None:
        now = self.lease.clock()
        with self.lease.store.read() as transaction:
            proposal = get_proposal(transaction, proposal_id)
        if proposal.status is not Stage.APPROVED or proposal.scope != self.scope:
            raise ForbiddenError(
                f"{proposal.id} is {proposal.status}, not approved.", "Only approved ones are applied."
            )
        remedy = self.remedies[proposal.kind]
        minutes = proposal.override_minutes or remedy.lifetime_minutes
        try:
            with self.lease.write() as transaction:
                undo = remedy.apply(transaction, proposal)
                add_override(transaction, proposal, undo, now, now + timedelta(minutes=minutes) if minutes else None)
                move(transaction, proposal, Stage.APPLIED, RECOVERY.actor, now, "Applied as an override.")
        except (ConflictError, InvalidInputError, NotFoundError) as error:
            with self.lease.write() as transaction:
                self._give_up(transaction, proposal, Stage.FAILED, f"It could not be applied. {error.cause}")

    def verify(self) -> None:
        """Checks the targets of all applied proposals again, in one go, and rolls back those that did not work."""
        applied = [override for override in self._overrides() if override.proposal.status is Stage.APPLIED]
        if not applied:
            return
        self.check_again([override.proposal.target for override in applied])
        # Apart from the writing, since a remedy may have to ask the outside world.
        verdicts = []
        with self.lease.store.read() as transaction:
            for override in applied:
                # An outage says nothing against what a person has approved. It stays applied, and is verified later.
                with suppress(UnavailableError):
                    remedy = self.remedies[override.proposal.kind]
                    verdicts.append((override, remedy.objection(transaction, override.proposal)))
        undone = []
        with self.lease.write() as transaction:
            for override, objection in verdicts:
                proposal = override.proposal
                if objection:
                    why = f"Rolled back, as checking again did not bear it out. {objection}"
                    self._undo(transaction, override, RECOVERY.actor, why)
                    self._give_up(transaction, proposal, Stage.ROLLED_BACK, why)
                    undone.append(proposal.target)
                else:
                    why = "Applied, and checking again bears it out."
                    move(transaction, proposal, Stage.VERIFIED, RECOVERY.actor, self.lease.clock(), why)
        self._look_at(undone)

    def end_lapsed(self) -> None:
        """Ends the overrides that have expired, and those that a person has overruled."""
        now, undone, current = self.lease.clock(), [], self._overrides()
        with self.lease.write() as transaction:
            for override in current:
                if not self.remedies[override.proposal.kind].in_force(transaction, override):
                    end_override(transaction, override, RECOVERY.actor, now, "A later change took its place.")
                elif override.expires_at and override.expires_at <= now:
                    self._undo(transaction, override, RECOVERY.actor, "It expired.")
                    undone.append(override.proposal.target)
        self._look_at(undone)

    def revert(self, override: Override, actor: str) -> None:
        now, why = self.lease.clock(), f"Reverted by {actor}."
        if override.ended_at:
            raise ConflictError(f"{override.id} has ended already. {override.ended_because}", "There is nothing to do.")
        with self.lease.write() as transaction:
            self._undo(transaction, override, actor, why)
            move(transaction, override.proposal, Stage.ROLLED_BACK, actor, now, why, quiet_until=now + FOR_GOOD)
        self._look_at([override.proposal.target])

    def _undo(self, transaction: Transaction, override: Override, actor: str, why: str) -> None:
        remedy = self.remedies[override.proposal.kind]
        if remedy.in_force(transaction, override):
            remedy.undo(transaction, override)
        end_override(transaction, override, actor, self.lease.clock(), why)

    def _give_up(self, transaction: Transaction, proposal: Proposal, stage: Stage, why: str) -> None:
        now = self.lease.clock()
        move(transaction, proposal, stage, RECOVERY.actor, now, why, quiet_until=now + _QUIET_AFTER_FAILURE)

    def _overrides(self) -> list[Override]:
        with self.lease.store.read() as transaction:
            return load_overrides(transaction, self.scope)

    def _look_at(self, targets: Sequence[Ref]) -> None:
        if targets:
            self.check_again(targets)
