"""What the inbox does when a gate is decided."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from weirkeep.agents.executions.records import Status
from weirkeep.agents.executions.stored import change_execution, get_execution, lineage_of
from weirkeep.app.alerts import deliver_alerts
from weirkeep.app.playbooks.gates import let_through
from weirkeep.app.playbooks.steering import carry_on
from weirkeep.app.response.scope import ResponseScope
from weirkeep.core.actors import Actor
from weirkeep.core.refs import Ref
from weirkeep.runtime.proposals import Proposal
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease

if TYPE_CHECKING:
    from weirkeep.runtime.recovery import Remedy


class GateScope(ResponseScope):
    def remedies(self) -> Mapping[str, "Remedy"]:
        return {}

    def check_again(self, lease: Lease, targets: Sequence[Ref]) -> None:
        """A gate makes no override."""

    def after_approval(self, transaction: Transaction, proposal: Proposal) -> None:
        let_through(transaction, proposal, self.project.clock())
        self._queue(transaction, proposal)

    def after_rejection(self, transaction: Transaction, proposal: Proposal) -> None:
        self._queue(transaction, proposal)

    def after_decision(self, actor: Actor, proposal: Proposal) -> None:
        with self.project.store.read() as transaction:
            execution = get_execution(transaction, proposal.target.path[0])
        carry_on(self.project, execution)
        deliver_alerts(self.project, actor)

    def _queue(self, transaction: Transaction, proposal: Proposal) -> None:
        """With the decision itself, so that Dagster takes it up should this process end here."""
        for each in lineage_of(transaction, get_execution(transaction, proposal.target.path[0])):
            if each.status is Status.WAITING:
                change_execution(transaction, each, status=Status.QUEUED.value, message=None)
