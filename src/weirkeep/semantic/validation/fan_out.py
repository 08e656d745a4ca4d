"""Reports an aggregate that takes in one row several times, because a join has repeated it."""

from collections.abc import Sequence

from weirkeep.core.wording import listed
from weirkeep.semantic.logic.terms import Term, all_of
from weirkeep.semantic.validation.aggregations import Aggregation, Share
from weirkeep.semantic.validation.dependencies import Closure, dependencies_of
from weirkeep.semantic.validation.relations import Aggregate, Dependency, Use, slots_in
from weirkeep.semantic.validation.scope import Session
from weirkeep.warehouse.structure import TEMPORAL

_BLIND_TO_REPEATS = {
    *("min", "max", "anyvalue", "first", "last", "argmax", "argmin", "logicaland", "logicalor", "approxdistinct"),
    *("hll", "bitwiseandagg", "bitwiseoragg", "arrayuniqueagg"),
    # A list shows its repeats, and is often meant to have one item for each joined row.
    *("arrayagg", "groupconcat", "jsonarrayagg", "jsonobjectagg", "objectagg"),
}
_ADDITIVE = ("sum", "count")


def check_fan_out(session: Session, aggregation: Aggregation) -> None:
    aggregate = aggregation.aggregate
    if aggregate.kind in _BLIND_TO_REPEATS or (aggregate.is_distinct and aggregate.kind not in ("sum", "avg")):
        return
    if aggregate.is_distinct:
        session.verdict.note(f"{aggregate.text} takes equal amounts of different rows only once.")
    shares = aggregation.shares()
    everything = Share([slot for share in shares for slot in share.slots], ())
    for share in shares:
        if share.counts_rows:
            _check_count(session, aggregation, share)
        elif _is_repeated(session, aggregation, share) and (
            not _is_baseline(share) or _is_repeated(session, aggregation, everything)
        ):
            _refuse(session, aggregation, share)
            return


def _is_baseline(share: Share) -> bool:
    """A date or an average that each row's own value is set against, and that is no amount to be added up."""
    return all(
        slot.family in TEMPORAL or (slot.aggregate and slot.aggregate.kind not in _ADDITIVE) for slot in share.slots
    )


def _dependencies(aggregation: Aggregation, share: Share) -> list[Dependency]:
    aggregate = aggregation.aggregate
    return [*aggregate.rows.dependencies, *dependencies_of(all_of([*aggregate.conditions, *share.conditions]))]


def _start(aggregation: Aggregation, share: Share) -> list[Term]:
    rows = aggregation.aggregate.rows
    # A window's result is one row's own.
    own = rows.grain if any(slot.inputs or (slot.aggregate and not slot.row) for slot in share.slots) else ()
    return [*aggregation.keys, *own, *(slot.row for slot in share.slots if slot.row)]


def _is_repeated(session: Session, aggregation: Aggregation, share: Share) -> bool:
    grain, start = aggregation.aggregate.rows.grain, _start(aggregation, share)
    dependencies = _dependencies(aggregation, share)
    if Closure(start, [each for each in dependencies if not each.assumed_of]).decides(*grain):
        return False
    if not Closure(start, dependencies).decides(*grain):
        return True
    for use in (each.assumed_of for each in dependencies if each.assumed_of):
        if not Closure(start, [each for each in dependencies if each.assumed_of is not use]).decides(*grain):
            session.verdict.note(
                f"Nothing says that the join finds only one row of {use.table.name}. If it finds more, "
                f"{aggregation.aggregate.text} counts rows twice. Declare the join or the table's primary_key."
            )
    return False


def _check_count(session: Session, aggregation: Aggregation, share: Share) -> None:
    """A count of joined rows is a count of one table's, unless each side repeats the other."""
    rows, dependencies = aggregation.aggregate.rows, _dependencies(aggregation, share)
    uses = [member.use for member in rows.members if member.use.row in rows.grain]
    identities = {*rows.grain, *(member.use.row for member in rows.members)}
    if len({use.table.name for use in uses}) < 2 or _is_self_join(rows.grain, uses, dependencies):
        return
    if not any(Closure([each, *aggregation.keys], dependencies).decides(*rows.grain) for each in identities):
        cause = f"{aggregation.aggregate.text} counts combinations of rows of {_names(uses)}, and no table's own."
        fix = "Count DISTINCT keys, or aggregate each table in a subquery before the join."
        session.verdict.report("fan_out", cause, fix)


def _is_self_join(grain: Sequence[Term], uses: Sequence[Use], dependencies: Sequence[Dependency]) -> bool:
    return any(
        Closure([other.row for other in uses if other.table is use.table], dependencies).decides(*grain)
        for use in uses
        if sum(other.table is use.table for other in uses) > 1
    )


def _refuse(session: Session, aggregation: Aggregation, share: Share) -> None:
    aggregate = aggregation.aggregate
    closure = Closure(_start(aggregation, share), _dependencies(aggregation, share))
    culprits = [m.use for m in aggregate.rows.members if m.distance < 2 and not closure.decides(m.use.row)]
    culprits = [use for use in culprits if use.row in aggregate.rows.grain] or culprits
    own = [slot.use for slot in share.slots if slot.use]
    behind = [each.use for slot in share.slots if slot.aggregate for each in slot.aggregate.rows.members]
    culprits = [use for use in culprits if use not in behind]
    repeated = f"each row of {_names(own)}" if own else _computed(share)
    cause = f"{aggregate.text} takes in {repeated} once for every row of {_names(culprits) or 'the other side'}"
    session.verdict.report("fan_out", f"{cause} that is joined to it.", _fix(aggregate, culprits))


def _computed(share: Share) -> str:
    return next((f"the result of {slot.aggregate.text}" for slot in share.slots if slot.aggregate), "each value")


def _fix(aggregate: Aggregate, culprits: Sequence[Use]) -> str:
    if aggregate.is_distinct:
        return "DISTINCT also drops equal values of different rows. Aggregate before the join, or filter with EXISTS."
    if aggregate.kind == "count":
        return "Count the DISTINCT values of a key, or filter with EXISTS in place of the join."
    is_only_filtered = culprits and not any(slot.use in culprits for slot in slots_in(*aggregate.keys))
    other = f", or use EXISTS if {_names(culprits)} only filters" if is_only_filtered else ""
    return (
        f"Aggregate each side in a subquery, down to one row for each value of the join's key, and join those{other}."
    )


def _names(uses: Sequence[Use]) -> str:
    return listed(list(dict.fromkeys(map(str, uses))))
