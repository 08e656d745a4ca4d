"""Reports a column that a grouped query uses though it is neither grouped by nor aggregated."""

from collections.abc import Collection, Iterable, Iterator

from weirkeep.semantic.logic.terms import Term, unpadded
from weirkeep.semantic.validation.dependencies import Closure
from weirkeep.semantic.validation.relations import Relation, Slot, slots_in
from weirkeep.semantic.validation.scope import Scope

# These take a column that is not grouped by. It is right where the keys decide it, and else that of any one row.
_LENIENT = ("sqlite", "mysql")


def check_grouped(scope: Scope, terms: Iterable[Term], keys: Collection[Term], rows: Relation) -> None:
    """`rows` are those that are grouped."""
    session, terms = scope.session, list(terms)
    names = {slot: name for name, term in reversed(scope.everything()) for slot in slots_in(term)}
    names |= {
        slot: slot.name for item in scope.items for _, x in item.relation.columns for slot in slots_in(x) if slot.use
    }
    by_keys, plain = Closure(keys, rows.dependencies), set(map(unpadded, keys))
    extremes = [slot for slot in slots_in(*terms) if slot.aggregate and slot.aggregate.kind in ("min", "max")]
    # SQLite takes the others from the row that has the one extreme.
    if session.verdict.has("unknown_column", "unknown_table", "syntax") or (
        session.dialect == "sqlite" and len(extremes) == 1
    ):
        return
    for slot in dict.fromkeys(slot for term in terms for slot in _loose(unpadded(term), plain, names)):
        if session.dialect in _LENIENT and by_keys.decides(slot.term):
            continue
        if session.dialect == "postgres" and _follows_from_primary_key(slot, plain):
            continue
        name = f"{slot.use.alias}.{slot.name}" if slot.use else names[slot]
        fix = f"Add it to GROUP BY, or put it in an aggregate such as max({name})."
        session.verdict.report("ungrouped_column", f"{name} is neither grouped by nor aggregated.", fix)


def _loose(term: Term, keys: Collection[Term], own: Collection[Slot]) -> Iterator[Slot]:
    # A function that sqlglot does not know may be an aggregate.
    if term in keys or term.op == "anonymous":
        return
    inner = term.args
    if isinstance(slot := term.variable, Slot):
        if slot in own:
            yield slot
            return
        window = slot.aggregate if slot.aggregate and slot.aggregate.is_window else None
        inner = tuple(map(unpadded, (*slot.inputs, *((*window.arguments, *window.conditions) if window else ()))))
    for each in dict.fromkeys(inner):
        yield from _loose(each, keys, own)


def _follows_from_primary_key(slot: Slot, keys: Collection[Term]) -> bool:
    key = slot.use.table.structure.primary_key if slot.use else ()
    return bool(slot.use and key and all(slot.use.columns[name].term in keys for name in key))
