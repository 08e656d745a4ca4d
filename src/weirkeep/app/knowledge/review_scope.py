"""What a decision in the inbox does to a doubtful match."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from weirkeep.app.response.scope import ResponseScope
from weirkeep.core.actors import Access, Actor
from weirkeep.core.refs import Ref
from weirkeep.runtime.proposals import Proposal, Stage, get_proposal, move
from weirkeep.store.database import Transaction
from weirkeep.store.leases import Lease
from weirkeep.store.tables.graph import decisions

if TYPE_CHECKING:
    from weirkeep.runtime.recovery import Remedy


class ReviewScope(ResponseScope):
    """A merge makes no override, so it is done in the transaction of its approval.

    The graph's code is imported late, since every scan opens the scopes that are in use.
    """

    def remedies(self) -> Mapping[str, "Remedy"]:
        return {}

    def check_again(self, lease: Lease, targets: Sequence[Ref]) -> None:
        pass

    def after_approval(self, transaction: Transaction, proposal: Proposal) -> None:
        number = self._answer(transaction, proposal, same=True)
        why = f"Merged. `weirkeep graph undo dec_{number}` undoes it."
        move(transaction, proposal, Stage.VERIFIED, proposal.decided_by or "", self.project.clock(), why)

    def after_rejection(self, transaction: Transaction, proposal: Proposal) -> None:
        self._answer(transaction, get_proposal(transaction, proposal.id), same=False)

    def after_decision(self, actor: Actor, proposal: Proposal) -> None:
        from weirkeep.app.knowledge.following import follow_change
        from weirkeep.app.owners import may_change

        if proposal.owner and may_change(self.project, actor, proposal.owner):
            for note in follow_change(self.project, actor, proposal.owner):
                self.project.reporter.notice(note)

    def _answer(self, transaction: Transaction, proposal: Proposal, *, same: bool) -> int:
        from weirkeep.app.knowledge.merging import record_decision
        from weirkeep.knowledge.graph.namespaces import Change

        doubt = transaction.execute(decisions.select().filter_by(id=proposal.payload["doubt"])).one()
        actor = Actor(proposal.decided_by or "", Access.EDITOR)
        change = Change(transaction, doubt.namespace, actor.name, self.project.clock())
        basis = {"probability": doubt.probability, "evidence": doubt.evidence}
        return record_decision(self.project, actor, change, (doubt.left_mention, doubt.right_mention), basis, same)
