"""Holds the joins that a query makes against those that are declared."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from weirkeep.core.walking import reachable
from weirkeep.semantic.logic.terms import Term, unpadded
from weirkeep.semantic.validation.dependencies import Closure, equalities
from weirkeep.semantic.validation.knowledge import Join
from weirkeep.semantic.validation.relations import Dependency, Slot, Use, slots_in
from weirkeep.semantic.validation.scope import Session
from weirkeep.warehouse.structure import TEMPORAL

Pairs = set[tuple[str, str]]


def check_keys(session: Session, condition: Term) -> None:
    """Reports each equality between columns that identify different things."""
    for one, other, pairs in _equated(condition):
        for ours, theirs in sorted(pairs):
            first, second = (one.table.name, ours), (other.table.name, theirs)
            are_keys = session.knowledge.is_key(first) and session.knowledge.is_key(second)
            # Namesakes may well be one key, unless the two tables are said to join in another way.
            is_possible = ours.casefold() == theirs.casefold() and not _declared(one, other)
            if are_keys and not is_possible and not _agree(session, one, ours, other, theirs):
                _refuse(
                    session, f"{one.alias}.{ours} and {other.alias}.{theirs} identify different things.", one, other
                )


def check_joins(session: Session, condition: Term, tables: Sequence[Use], fixed: Closure) -> None:
    """`tables` are those whose rows are joined, and not grouped first. `fixed` is what is alike in every row."""
    check_keys(session, condition)
    compared = {slot for part in condition.conjuncts() if len(_uses(part)) > 1 for slot in slots_in(part)}
    for one, other, pairs in _equated(condition):
        joins = _declared(one, other)
        if one not in tables or other not in tables or any(pairs >= set(each.pairs) for each in joins):
            continue
        if partial := next((each for each in joins if pairs & set(each.pairs)), None):
            lacking = [one.columns[ours] for ours, theirs in partial.pairs if (ours, theirs) not in pairs]
            if not any(slot in compared or fixed.decides(slot.term) for slot in lacking):
                _refuse(session, f"The join of {one} and {other} uses only part of its key.", one, other)
        elif not (
            any(_is_plausible(session, one, other, *x) for x in pairs) or _joined_elsewhere(one, other, condition)
        ):
            ours, theirs = min(pairs)
            cause = f"{one} and {other} are joined on {one.alias}.{ours} = {other.alias}.{theirs}"
            if joins:
                _refuse(session, f"{cause}, not on their key.", one, other)
            elif one.table.entries and other.table.entries and one.table is not other.table:
                session.verdict.note(f"{cause}, and no entry knows of that join.")


def check_connected(
    session: Session, condition: Term, groups: Sequence[Sequence[Use]], loose: Sequence[Use], fixed: Closure
) -> None:
    """Each group is one thing in FROM. A loose table stands there without the word CROSS."""
    ties = [*map(set, groups), *(_uses(part) for part in condition.conjuncts())]
    tied = {use for part in condition.conjuncts() if _reaches_beyond(part) for use in _uses(part)}
    for use in () if session.verdict.has("unknown_column", "unknown_table") else loose:
        reached = reachable([use], lambda each: (other for tie in ties if each in tie for other in tie))
        others = (group[0] for group in groups if len(group) == 1 and group[0] not in reached)
        other = next((each for each in others if _declared(use, each) and not fixed.decides(each.row)), None)
        if other and reached.isdisjoint(tied) and not fixed.decides(use.row):
            cause = f"Nothing joins {use} to {other}, so each row of one meets every row of the other."
            _refuse(session, cause, use, other, "write CROSS JOIN if that is meant")


def assumed_keys(condition: Term) -> Iterator[Dependency]:
    """A join is trusted to find one row where nothing says otherwise: in a table with no key, or within a range."""
    columns: dict[Use, set[str]] = defaultdict(set)
    for pair in equalities(condition):
        for one, other in (pair, pair[::-1]):
            if (slot := _column(one)) and slot.use and other.variables() and slot.use not in _uses(other):
                columns[slot.use].add(slot.name)
    for use, names in columns.items():
        if not use.table.keys and not any(names <= each for each in use.table.repeating):
            yield Dependency(tuple(use.columns[name].term for name in names), (use.row,), use)
    ranges = [part.args for part in unpadded(condition).conjuncts() if part.op in ("lt", "le")]
    for low, value in ranges:
        for high in (high for start, high in ranges if start == value and _uses(high) == _uses(low) != _uses(value)):
            if len(uses := _uses(low)) == 1 and value.variables() and set(slots_in(low)) != set(slots_in(high)):
                use = uses.pop()
                yield Dependency((value, *(use.columns[name].term for name in columns.get(use, ()))), (use.row,), use)


def _equated(condition: Term) -> Iterator[tuple[Use, Use, Pairs]]:
    found: dict[tuple[Use, Use], Pairs] = {}
    for left, right in equalities(condition):
        one, other = _column(left), _column(right)
        if one and other and one.use and other.use and one.use is not other.use:
            if (other.use, one.use) in found:
                found[other.use, one.use].add((other.name, one.name))
            else:
                found.setdefault((one.use, other.use), set()).add((one.name, other.name))
    return ((one, other, pairs) for (one, other), pairs in found.items())


def _column(term: Term) -> Slot | None:
    if term.op in ("cast", "number", "date"):
        return _column(term.args[0])
    return term.variable if isinstance(term.variable, Slot) else None


def _uses(term: Term) -> set[Use]:
    return {slot.use for slot in slots_in(term) if slot.use}


def _reaches_beyond(part: Term) -> bool:
    """It ties a table to something that is none, such as a calendar, and that may tie it to the other."""
    return any(slot.row and not slot.use for slot in slots_in(part))


def _declared(one: Use, other: Use) -> list[Join]:
    return [join for join in one.table.joins if join.other == other.table.name and join.is_certain]


def _agree(session: Session, one: Use, ours: str, other: Use, theirs: str) -> bool:
    if one.columns[ours].family in TEMPORAL and other.columns[theirs].family in TEMPORAL:
        return True
    return (other.table.name, theirs) in reachable([(one.table.name, ours)], session.knowledge.alike)


def _is_plausible(session: Session, one: Use, other: Use, ours: str, theirs: str) -> bool:
    """Tables can be joined in more ways than are written down. Two keys have been judged already."""
    keys = [session.knowledge.is_key((use.table.name, name)) for use, name in ((one, ours), (other, theirs))]
    shorter, longer = sorted((ours.casefold(), theirs.casefold()), key=len)
    is_id = any(keys) and all(name.endswith(("id", "key", "code")) for name in (shorter, longer))
    return all(keys) or is_id or longer.endswith(shorter) or _agree(session, one, ours, other, theirs)


def _joined_elsewhere(one: Use, other: Use, condition: Term) -> bool:
    """Through a third table, so that the equality is only a filter."""
    pairs = [{first, second} for first, second, _ in _equated(condition) if {first, second} != {one, other}]
    return other in reachable([one], lambda use: (each for pair in pairs if use in pair for each in pair))


def _refuse(session: Session, cause: str, one: Use, other: Use, otherwise: str = "declare this join") -> None:
    joins = [join for join in one.table.joins if join.other == other.table.name]
    fix = f"`weirkeep joins {one.table.name.table} {other.table.name.table}` shows how they are joined"
    if joins:
        fix = "Join on " + " AND ".join(f"{one.alias}.{a} = {other.alias}.{b}" for a, b in joins[0].pairs)
    session.verdict.report("bad_join", cause, f"{fix}; or {otherwise}.")
