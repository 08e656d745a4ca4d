"""Holds aggregates against the `require` and `has` rules of their tables."""

from collections.abc import Iterator

from sqlglot import Dialect, exp

from weirkeep.core.errors import InvalidInputError
from weirkeep.semantic.layer import Rule
from weirkeep.semantic.logic.terms import FALSE, Term, all_of, any_of, call, unless
from weirkeep.semantic.own_columns import bound
from weirkeep.semantic.rules import condition_of, related_condition
from weirkeep.semantic.validation.aggregations import Aggregation
from weirkeep.semantic.validation.entry_terms import term_of
from weirkeep.semantic.validation.relations import Member, Use, slots_in
from weirkeep.semantic.validation.scope import Session
from weirkeep.semantic.validation.waivers import is_waived
from weirkeep.warehouse.trees import Tree


def check_required(session: Session, aggregation: Aggregation) -> None:
    for share in aggregation.shares():
        counted = aggregation.counted(share)
        for member in (*counted, *(member for member in aggregation.joined() if member not in counted)):
            conditions = [*share.conditions, *member.present]
            for rule in (rule for rule in member.use.table.rules if not rule.entry.net):
                if member not in counted:
                    _note_if_unfiltered(session, rule, aggregation, member.use, [*aggregation.facts, *conditions])
                elif not is_waived(session, rule, aggregation.aggregate):
                    _check(session, rule, aggregation, member.use, conditions)
                elif rule.entry.name not in session.waived:
                    _check_named(session, rule, aggregation, member.use, conditions)


def _check_named(session: Session, rule: Rule, aggregation: Aggregation, use: Use, conditions: list[Term]) -> None:
    """A measure's waiver is for the rows that its filters choose. A filter on another table is taken on trust."""
    measure = aggregation.aggregate.named_as
    if not measure or (table := session.layer.tables[str(measure.entry.table)]).structure.name != use.table.name:
        return
    for text in measure.entry.filter:
        try:
            condition = bound(table, text, session.dialect, use.alias)
        except InvalidInputError:
            continue
        wanted = term_of(session, bound(table, text, session.dialect, "own"), own=use)
        if not session.prover.implies([*aggregation.facts, *conditions], wanted):
            name = measure.entry.name
            cause = f"{aggregation.aggregate.text} is named {name}, but takes in rows that this measure does not."
            fix = f"Add {readable(condition, session.dialect)}, or use another name and keep the rule."
            session.verdict.report("rule", cause, fix, rule.entry.name)


def _note_if_unfiltered(session: Session, rule: Rule, aggregation: Aggregation, use: Use, facts: list[Term]) -> None:
    """The rule is not on the table that is aggregated, so it is not broken. It may well have been meant, though."""
    goal = any_of(_ways_to_hold(session, rule, use, aggregation.aggregate.rows.members))
    if rule.entry.name not in session.waived and not session.prover.implies(facts, _sparing_nulls(goal)):
        session.verdict.note(
            f"{aggregation.aggregate.text} includes rows joined to those of {use.table.name} that the rule "
            f"{rule.entry.name} leaves out."
        )


def _check(session: Session, rule: Rule, aggregation: Aggregation, use: Use, conditions: list[Term]) -> None:
    ways = _ways_to_hold(session, rule, use, aggregation.aggregate.rows.members)
    # The plain case first, which in a long union is far quicker.
    goal, own = next(ways, FALSE), [*aggregation.aggregate.rows.facts, *conditions]
    if session.prover.implies(own, goal):
        return
    facts = [*aggregation.facts, *conditions]
    if session.prover.implies(facts, goal := any_of([goal, *ways])):
        return
    entry = rule.entry
    if session.prover.implies(facts, _sparing_nulls(goal)):
        names = " or ".join(dict.fromkeys(slot.name for slot in slots_in(goal) if slot.nullable and slot.use))
        session.verdict.note(
            f"Rows of {use.table.name} in which {names} is NULL count here. `weirkeep query` leaves them out, "
            f"by the rule {entry.name}."
        )
        return
    condition = condition_of(session.layer, rule, use.alias)
    assert condition
    cause = f"{aggregation.aggregate.text} takes in rows of {use} that the rule {entry.name} leaves out."
    fix = f"Add {readable(condition, session.dialect)} to the WHERE of the query that reads {use.table.name.table}."
    session.verdict.report("rule", f"{cause} {entry.description}".strip(), fix, entry.name)


def _ways_to_hold(session: Session, rule: Rule, use: Use, members: list[Member]) -> Iterator[Term]:
    layer, entry = session.layer, rule.entry
    if entry.has and entry.table:
        tree = related_condition(layer, entry.table, entry.has, "own", "other")
        for other in members:
            if other.use.table.name == layer.tables[entry.has.table].structure.name:
                yield all_of([*other.present, term_of(session, tree, own=use, other=other.use)])
    elif condition := condition_of(layer, rule, "own"):
        yield term_of(session, condition, own=use)
        # Another mention of the table that has the same key is the same row.
        for twin in (member for member in members if member.use.table is use.table and member.use is not use):
            for key in use.table.keys:
                same = (call("eq", use.columns[name].term, twin.use.columns[name].term) for name in key)
                yield all_of([*twin.present, *same, term_of(session, condition, own=twin.use)])


def _sparing_nulls(term: Term) -> Term:
    """A rule that names what to leave out is not broken by a NULL, which is not that thing."""
    if term.op in ("and", "or"):
        return Term(term.op, tuple(map(_sparing_nulls, term.args)))
    return unless(term.args[0]) if term.op == "not" else term


def readable(tree: Tree, dialect: str) -> str:
    """Without the quotes that a name does not need."""
    plain = str.isupper if dialect == "snowflake" else str.islower
    keywords = Dialect.get_or_raise(dialect).tokenizer_class.KEYWORDS
    for name in tree.find_all(exp.Identifier):
        if name.name.isidentifier() and plain(name.name) and name.name.upper() not in keywords:
            name.set("quoted", False)
    sql = tree.sql(dialect)
    return f"({sql})" if isinstance(tree, exp.Or) else sql
