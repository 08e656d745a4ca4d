"""A subquery in an expression. It becomes a flag or a value, and the rows around it learn what that implies."""

from collections.abc import Callable
from dataclasses import replace

from sqlglot import exp

from weirkeep.semantic.logic.building import among
from weirkeep.semantic.logic.terms import ONE, UNITED, Term, all_of, any_of, call, unless
from weirkeep.semantic.validation.dependencies import dependency
from weirkeep.semantic.validation.joins import check_keys
from weirkeep.semantic.validation.relations import Aggregate, Dependency, Relation, Slot, Use, new_flag, slots_in
from weirkeep.semantic.validation.scope import Scope
from weirkeep.warehouse.structure import Family


def subquery_term(node: exp.Expr, scope: Scope, rows: Relation, read: Callable[[exp.Expr], Term]) -> Term | None:
    """None if the node is not a subquery, or a test of one."""
    if isinstance(node, exp.Exists) and isinstance(node.this, exp.Query):
        return exists(scope, rows, scope.session.analyse(node.this, scope.inner()), [], new_flag())
    if isinstance(node, exp.In) and node.args.get("query"):
        return _among(read(node.this), node.args["query"], scope, rows)
    is_listed = (type(node), type(node.expression)) in ((exp.EQ, exp.Any), (exp.NEQ, exp.All))
    if is_listed and isinstance(query := node.expression.this, exp.Query):
        term = _among(read(node.this), query, scope, rows)
        return term if isinstance(node, exp.EQ) else call("not", term)
    if not isinstance(node, exp.Query):
        return None
    inner = scope.inner()
    relation = scope.session.analyse(node, inner)
    if isinstance(node.parent, exp.Any | exp.All | exp.Array) or not relation.columns:
        terms = tuple(term for _, term in relation.columns)
        items = Aggregate("arrayagg", "", terms[:1] or (ONE,), (), relation, (), is_distinct=False, is_window=False)
        return Slot(inputs=(*relation.used, *terms), items=items).term
    return _scalar(relation, inner, rows)


def _among(value: Term, query: exp.Expr, scope: Scope, rows: Relation) -> Term:
    relation = scope.session.analyse(query, scope.inner())
    if options := _constants_of(relation, scope):
        return among(value, options)
    pairs = zip(value.args if value.op == "tuple" else [value], relation.columns, strict=False)
    equal = [call("eq", one, other.term) for one, other in pairs]
    check_keys(scope.session, all_of(equal))
    return exists(scope, rows, relation, equal, Slot(family=Family.BOOLEAN).term)


def _constants_of(relation: Relation, scope: Scope) -> list[Term]:
    """The values of a query that only lists them, by VALUES, a union or unnest()."""
    if relation.members or len(relation.columns) != 1:
        return []
    term, facts = relation.columns[0].term, list(all_of(relation.facts).conjuncts())
    if isinstance(slot := term.variable, Slot):
        options = slot.inputs if len(facts) == 1 and relation.grain in ((), (slot.row,)) else ()
    elif term.value == UNITED:
        is_unfiltered = scope.session.prover.implies([any_of(term.args[:-1:2])], all_of(facts))
        options = term.args[1::2] if is_unfiltered else ()
    else:
        is_spread = term.op == "explode" and term.args[0].op == "array"
        options = () if facts or relation.grain else term.args[0].args if is_spread else (term,)
    return list(options) if all(each.is_constant for each in options) else []


def exists(scope: Scope, rows: Relation, relation: Relation, conditions: list[Term], flag: Term) -> Term:
    """A flag that is true where the relation has a row that meets the conditions."""
    if relation.is_whole and len(relation.members) == 1:
        use, test = relation.members[0].use, all_of([*relation.facts, *conditions])
        meaning = Term("exists", (moved(test, use, None),), (use.table.name, bool(conditions)))
        flag = scope.session.flags.setdefault(meaning, flag)
        rows.facts += unless_found(rows, relation, conditions, flag)
    relation.facts += _at_the_extreme(relation)
    witness = replace(relation, members=relation.members_at(2), dependencies=[], used=[*relation.used, *conditions])
    rows.absorb(witness.only_when(flag, *conditions))
    return flag


def unless_found(rows: Relation, relation: Relation, conditions: list[Term], flag: Term) -> list[Term]:
    """A row of the same table out here is among those looked at, so where none is found it fails the test too."""
    if not relation.is_whole or len(relation.members) != 1:
        return []
    use, test = relation.members[0].use, all_of([*relation.facts, *conditions])
    twins = (member for member in rows.members if member.use.table is use.table)
    return [any_of([flag, unless(all_of([*each.present, moved(test, use, each.use)]))]) for each in twins]


def _at_the_extreme(relation: Relation) -> list[Term]:
    """Where groups are chosen by a max() or a min(), the row that has that value stands for its group."""
    found = [(slot, slot.aggregate) for slot in slots_in(*relation.facts) if slot.aggregate and slot.row]
    extremes = [(slot, each) for slot, each in found if each.kind in ("max", "min") and slot.row in relation.grain]
    values = {slot.term: each.arguments[0] for slot, each in extremes[:1] if not each.conditions}
    return [fact.rewritten(values.get) for fact in relation.facts] if values else []


def moved(term: Term, use: Use, to: Use | None) -> Term:
    """With the columns of another mention of the table or, given none, with their bare names."""

    def replacement(part: Term) -> Term | None:
        if not (isinstance(slot := part.variable, Slot) and slot.use is use):
            return None
        return to.columns[slot.name].term if to else Term("name", value=slot.name)

    return term.rewritten(replacement)


def _scalar(relation: Relation, inner: Scope, rows: Relation) -> Term:
    looked_up = replace(relation, members=relation.members_at(2), dependencies=list(relation.dependencies))
    looked_up.dependencies += [dependency(inner.borrowed, relation.grain), *correlation(relation, inner)]
    if relation.grain or relation.members:
        looked_up = looked_up.only_when(flag := new_flag())
        inner.session.matches[flag] = [all_of(relation.facts)]
    rows.absorb(looked_up)
    return looked_up.columns[0].term


def correlation(relation: Relation, inner: Scope) -> list[Dependency]:
    """What a correlated subquery computes belongs to the outer values that it was computed for."""
    computed = (slot.row for slot in slots_in(*(term for _, term in relation.columns)) if not slot.use)
    return [dependency([row], inner.borrowed) for row in dict.fromkeys(computed) if row]
