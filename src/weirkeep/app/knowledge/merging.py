"""What people decide about entities. The audit log is read by all, so it gets ids and no names."""

from weirkeep.app.knowledge.browsing import namespace_to_read, reading
from weirkeep.app.knowledge.following import follow_change
from weirkeep.app.owners import readable_owners
from weirkeep.app.project import Project
from weirkeep.core.actors import Access, Actor, require
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.core.numbering import number_in
from weirkeep.core.paging import Page, Window
from weirkeep.core.refs import Ref, RefKind
from weirkeep.knowledge.graph.decisions import WITH_SIDES, keep_apart, merge, undo, weigh
from weirkeep.knowledge.graph.doubts import reopen_doubts, settle_doubts
from weirkeep.knowledge.graph.entities import entity_of, locate
from weirkeep.knowledge.graph.namespaces import Change
from weirkeep.knowledge.graph.records import Decision, Review
from weirkeep.runtime.proposals import Stage, get_proposal
from weirkeep.store.database import Transaction
from weirkeep.store.statements import rows_within
from weirkeep.store.tables import proposals
from weirkeep.store.tables.graph import decisions

_SHOWN_OF_EACH = 10


def list_reviews(project: Project, actor: Actor, window: Window, namespace: str | None = None) -> Page[Review]:
    """The doubtful matches that wait, the likeliest first."""
    query = WITH_SIDES.join(proposals, proposals.c.id == decisions.c.proposal_id).where(
        decisions.c.namespace == namespace_to_read(project, actor, namespace),
        proposals.c.status == Stage.PROPOSED.value,
        proposals.c.expires_at > project.clock(),
    )
    with reading(project) as reader:
        transaction = reader.transaction
        rows, total = rows_within(transaction, query.order_by(decisions.c.probability.desc(), decisions.c.id), window)
        reviews = [
            Review(
                proposal_id=(proposal := get_proposal(transaction, str(row.proposal_id))).id,
                hash=proposal.hash,
                namespace=row.namespace,
                probability=row.probability,
                evidence=row.evidence,
                left=reader.details(row.left_id, _SHOWN_OF_EACH),
                right=reader.details(row.right_id, _SHOWN_OF_EACH),
            )
            for row in rows
        ]
        return Page(reviews, total)


def list_decisions(project: Project, actor: Actor, window: Window, namespace: str | None = None) -> Page[Decision]:
    """Merges and separations, the resolver's too, the newest first."""
    within = decisions.c.namespace == namespace_to_read(project, actor, namespace)
    query = WITH_SIDES.where(within, decisions.c.kind != "doubt").order_by(decisions.c.id.desc())
    with reading(project) as reader:
        total = rows_within(reader.transaction, query, Window(0))[1]
        return Page(reader.decisions(query.limit(window.limit).offset(window.offset)), total)


def merge_entities(project: Project, actor: Actor, one: str, other: str) -> Decision:
    """Refused across types, differing external ids, and a "not the same" that stands."""
    return _decide(project, actor, one, other, same=True)


def separate_entities(project: Project, actor: Actor, one: str, other: str) -> Decision:
    """Remembers that two entities are not the same."""
    return _decide(project, actor, one, other, same=False)


def undo_decision(project: Project, actor: Actor, given: str, *, not_same: bool = False) -> Decision:
    """Of a merge or a separation. `not_same` also remembers that what the merge had joined is two."""
    require(actor, Access.EDITOR, "undo a decision about entities")
    number, readable = number_in(given, "dec"), readable_owners(project, actor)
    with project.store.write() as transaction:
        row = transaction.execute(decisions.select().filter_by(id=number)).first()
        if not row or (readable is not None and row.namespace not in readable):
            raise NotFoundError(f"There is no decision {given}.", "`weirkeep graph show ENTITY` lists an entity's.")
        if not_same and row.kind == "not_same":
            raise InvalidInputError(f"{given} already says that they are not the same.", field="not_same")
        change = Change(transaction, row.namespace, actor.name, project.clock())
        undo(change, number)
        pair = row.left_mention, row.right_mention
        _audit(project, transaction, actor, "graph.undone", pair, f"dec_{number} was undone")
        if not_same:
            record_decision(project, actor, change, pair, {"probability": row.probability, "evidence": row.evidence})
        reopen_doubts(change, {entity_of(transaction, mention) for mention in pair}, project.settings)
    return _followed(project, actor, row.namespace, number)


def record_decision(
    project: Project, actor: Actor, change: Change, pair: tuple[int, int], basis: dict[str, object], same: bool = False
) -> int:
    number = (merge if same else keep_apart)(change, pair, basis)
    settle_doubts(change, entity_of(change.transaction, pair[0]), number)
    action, words = ("graph.merged", "merged") if same else ("graph.separated", "kept apart")
    _audit(project, change.transaction, actor, action, pair, f"dec_{number} {words}")
    return number


def _decide(project: Project, actor: Actor, one: str, other: str, *, same: bool) -> Decision:
    require(actor, Access.EDITOR, "merge or separate entities")
    readable = readable_owners(project, actor)
    with project.store.write() as transaction:
        (left, namespace), (right, elsewhere) = (locate(transaction, given, readable) for given in (one, other))
        if namespace != elsewhere:
            raise InvalidInputError(f"{one} is in the namespace {namespace}, and {other} in {elsewhere}.")
        change = Change(transaction, namespace, actor.name, project.clock())
        basis = weigh(change, (left, right), project.settings)
        number = record_decision(project, actor, change, (left, right), basis, same)
    return _followed(project, actor, namespace, number)


def _audit(
    project: Project, transaction: Transaction, actor: Actor, action: str, pair: tuple[int, int], what: str
) -> None:
    one, other = (f"ent_{mention}" for mention in pair)
    project.audit(transaction, actor, action, Ref(RefKind.ENTITY, (one,)), f"{what}: {one} and {other}.")


def _followed(project: Project, actor: Actor, namespace: str, number: int) -> Decision:
    for note in follow_change(project, actor, namespace):
        project.reporter.notice(note)
    with reading(project) as reader:
        return reader.decisions(WITH_SIDES.where(decisions.c.id == number))[0]
