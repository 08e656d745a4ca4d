"""Holds sums and averages against the `net` rules of their tables."""

from collections.abc import Iterator
from typing import NamedTuple

from weirkeep.semantic.layer import Rule
from weirkeep.semantic.logic.netting import ADDING_UP, is_offset, reshaped
from weirkeep.semantic.logic.sums import Addend, addends
from weirkeep.semantic.logic.terms import PADDED, UNITED, Term, all_of, unless, unpadded
from weirkeep.semantic.net_rules import amount_of
from weirkeep.semantic.own_columns import bound, value_of
from weirkeep.semantic.validation.aggregations import Aggregation
from weirkeep.semantic.validation.balance import Balance, Entry, balance_of
from weirkeep.semantic.validation.dependencies import Closure
from weirkeep.semantic.validation.entry_terms import term_of
from weirkeep.semantic.validation.relations import Aggregate, Relation, Slot, Use, slots_in
from weirkeep.semantic.validation.required import readable
from weirkeep.semantic.validation.scope import Session
from weirkeep.semantic.validation.waivers import is_waived

_PICKING = ("min", "max", "anyvalue", "first", "last")


class _Demand(NamedTuple):
    rule: Rule
    column: Term
    amount: Term
    when: Term


class NettingCheck:
    """An amount may be taken off in another subquery, so here all mentions of a table count as one."""

    def __init__(self, session: Session, aggregations: list[Aggregation]) -> None:
        self.session = session
        self._facts = {each.aggregate: each.facts for each in aggregations}
        tables = (session.knowledge.tables[name] for name in session.verdict.tables)
        self._uses = {table.name: Use(table, "own") for table in tables if any(rule.entry.net for rule in table.rules)}
        self._seen: set[Term] = set()

    def check(self, result: Relation) -> None:
        demands = [self._demand(rule, use) for use in self._uses.values() for rule in use.table.rules if rule.entry.net]
        for term in (*(term for _, term in result.columns), *result.used) if demands else ():
            for parts in self._sums_in(term):
                if any(_sums_around(part) for part in parts):
                    plain = list(map(self._plain, parts))
                    for demand in demands:
                        self._check_sum(parts, plain, demand)

    def _demand(self, rule: Rule, use: Use) -> _Demand:
        net, table, dialect = rule.entry.net, rule.table, self.session.dialect
        assert net and table
        column = value_of(table, net.column, dialect, "own")
        trees = column, bound(table, net.subtract, dialect, "own"), bound(table, net.when or "TRUE", dialect, "own")
        return _Demand(rule, *(term_of(self.session, tree, own=use) for tree in trees))

    def _check_sum(self, parts: list[Addend], plain: list[Addend], demand: _Demand) -> None:
        session, amount = self.session, addends(demand.amount)
        grosses = [at for at, each in enumerate(plain) if demand.column in each.factors and _sums_around(parts[at])]
        bound_by = [
            at for at in grosses if not any(is_waived(session, demand.rule, x) for x in _sums_around(parts[at]))
        ]
        added = {slot.use for at in grosses for slot in slots_in(*parts[at].factors) if slot.use}
        entries = [self._entry(*pair, added) for pair in zip(parts, plain, strict=True)] if bound_by else []
        for at in bound_by:
            aggregate, gross = _sums_around(parts[at])[0], entries[at]
            found = {balance_of(gross, demand.column, each, entries, demand.when, session.prover) for each in amount}
            if "unknown" in found or grosses != bound_by:
                is_net = is_offset(
                    gross.addend, demand.column, amount, plain, [demand.when, *gross.facts], session.prover
                )
                found = {"even" if is_net else "short"}
            if faults := sorted(found - {"even"}):
                self._refuse(demand.rule, aggregate, faults[0])
            else:
                self._note_nulls(demand, aggregate)
        self._note_other_rows(demand, entries)

    def _entry(self, part: Addend, plain: Addend, added: set[Use]) -> Entry:
        if not (sums := _sums_around(part)):
            return Entry(plain, (), (), is_joined=True)
        own = {slot.use for slot in slots_in(*part.factors) if slot.use}
        chosen = tuple(self._as_one(each) for use in own for each in _filters_on(use, sums[0]))
        facts = self._as_one(all_of(self._facts.get(sums[0], ())), only_of=part)
        is_joined = any(member.use in added - own for each in sums for member in each.rows.members)
        return Entry(plain, chosen, (facts,), is_joined)

    def _refuse(self, rule: Rule, aggregate: Aggregate, fault: Balance) -> None:
        entry, dialect = rule.entry, self.session.dialect
        assert entry.net
        column, amount = entry.net.column, entry.net.subtract
        cause = {
            "twice": f"{amount} is taken off {aggregate.text} more than once",
            "elsewhere": f"What is taken off {aggregate.text} includes the {amount} of rows that it does not add up",
        }.get(fault, f"{aggregate.text} does not take {amount} off {column}")
        fix = f"Subtract {readable(amount_of(entry.net, dialect), dialect)} from {column}"
        fix += "." if fault == "short" else " once, inside the same aggregate."
        self.session.verdict.report(
            "rule", f"{cause} (rule {entry.name}). {entry.description}".strip(), fix, entry.name
        )

    def _note_nulls(self, demand: _Demand, aggregate: Aggregate) -> None:
        net, column, verdict = demand.rule.entry.net, demand.amount.variable, self.session.verdict
        if net and column and column.nullable and any(self._as_one(x) == demand.amount for x in _spoilers(aggregate)):
            verdict.note(
                f"{aggregate.text} loses the whole of a row whose {net.subtract} is NULL. "
                f"If it can be, write coalesce({net.subtract}, 0)."
            )

    def _note_other_rows(self, demand: _Demand, entries: list[Entry]) -> None:
        net, implies, verdict = demand.rule.entry.net, self.session.prover.implies, self.session.verdict
        taken = (each for each in entries if demand.amount in each.addend.factors)
        if net and net.when and not all(implies([each.counts], demand.when) for each in taken):
            verdict.note(
                f"{net.subtract} comes off every row here, and by the rule {demand.rule.entry.name} only where "
                f"{net.when}. The two agree if the other rows have none."
            )

    def _sums_in(self, term: Term) -> Iterator[list[Addend]]:
        """The term multiplied out, and each part of it that cannot be, such as a divisor."""
        if term in self._seen:
            return
        self._seen.add(term)
        yield (parts := addends(term, self._opened))
        for part in parts:
            for each in (*part.factors, *part.conditions):
                for inner in _inputs(each):
                    yield from self._sums_in(inner)

    def _opened(self, term: Term) -> list[Addend] | None:
        if term.op == "case" and term.value in (UNITED, PADDED):
            return [each for result in term.args[1::2] for each in addends(result, self._opened)]
        aggregate = term.variable.aggregate if isinstance(term.variable, Slot) else None
        if one := _one_rows_value(term):
            return addends(one, self._opened)
        if not aggregate or aggregate.kind not in ADDING_UP:
            return reshaped(term, self._opened)
        kind, within = Term(aggregate.kind), Addend(conditions=(*aggregate.conditions, Term("within", value=aggregate)))
        parts = addends(aggregate.arguments[0], self._opened)
        return [part.times(within._replace(factors=() if kind in part.factors else (kind,))) for part in parts]

    def _plain(self, part: Addend) -> Addend:
        conditions = (self._as_one(each) for each in part.conditions if each.op != "within")
        return Addend(part.coefficient, tuple(map(self._as_one, part.factors)), tuple(conditions))

    def _as_one(self, term: Term, only_of: Addend | None = None) -> Term:
        """Facts are taken over only for the mentions that a sum reads, since two mentions' may contradict."""
        wanted = {slot.use for slot in slots_in(*only_of.factors)} if only_of else None

        def replacement(part: Term) -> Term | None:
            if isinstance(slot := part.variable, Slot) and slot.use and (wanted is None or slot.use in wanted):
                use = self._uses.get(slot.use.table.name)
                return use.columns[slot.name].term if use else None
            return None

        return (term if only_of else unpadded(term)).rewritten(replacement)


def _one_rows_value(term: Term) -> Term | None:
    """What an aggregate passes on unchanged: the max() of a value that its group shares, or a list's items in turn."""
    is_spread = term.op == "explode" and term.args
    slot = (term.args[0] if is_spread else term).variable
    if not (isinstance(slot, Slot) and (aggregate := slot.aggregate)):
        return None
    if is_spread:
        return aggregate.arguments[0] if aggregate.kind == "arrayagg" else None
    value, rows = aggregate.arguments[0], aggregate.rows
    return value if aggregate.kind in _PICKING and Closure(aggregate.keys, rows.dependencies).decides(value) else None


def _filters_on(use: Use, aggregate: Aggregate) -> Iterator[Term]:
    """The conditions on that table alone. One on a key is left out, since a join by the key may pass it on."""
    flags = [flag for member in aggregate.rows.members if member.use is use for flag in member.present]
    is_one_row = Closure(aggregate.keys, aggregate.rows.dependencies).decides(use.row)
    by_keys, waiting = Closure([use.row] if is_one_row else aggregate.keys, []), list(aggregate.rows.facts)
    while waiting:
        for part in waiting.pop().conjuncts():
            if part.op == "or" and len(part.args) == 2 and part.args[0] in map(unless, flags):
                waiting.append(part.args[1])
            elif all(getattr(x, "use", None) is use for x in unpadded(part).variables()) and not by_keys.decides(part):
                yield part


def _spoilers(aggregate: Aggregate) -> Iterator[Term]:
    """What is subtracted inside it so that a NULL makes the whole difference NULL."""
    waiting = [unpadded(aggregate.arguments[0])]
    while waiting:
        if (term := waiting.pop()).op in ("add", "sub"):
            yield from term.args
        if term.op != "case" or term.value != "coalesce":
            waiting += term.args


def _inputs(term: Term) -> tuple[Term, ...]:
    if not isinstance(slot := term.variable, Slot):
        return term.args
    return (*slot.inputs, *((*slot.aggregate.arguments, *slot.aggregate.conditions) if slot.aggregate else ()))


def _sums_around(part: Addend) -> list[Aggregate]:
    """The innermost first."""
    return [each.value for each in part.conditions if isinstance(each.value, Aggregate)]
