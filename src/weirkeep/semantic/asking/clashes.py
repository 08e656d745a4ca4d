"""Readings that can be run, but whose number would not be the one asked for."""

from sqlglot import exp

from weirkeep.semantic.asking.scope import Scope, UnclearError
from weirkeep.semantic.asking.sentence import Condition, Reading
from weirkeep.semantic.compiler.elements import elements_of
from weirkeep.semantic.layer import Layer, Rule
from weirkeep.semantic.logic.implication import Prover
from weirkeep.semantic.logic.reading import Reader
from weirkeep.semantic.logic.terms import Term, Variable
from weirkeep.semantic.own_columns import value_of
from weirkeep.semantic.retrieval.words import stem, words_of
from weirkeep.semantic.rules import condition_of, rules_on
from weirkeep.warehouse import trees
from weirkeep.warehouse.structure import TEMPORAL


def check_conditions(scope: Scope, reading: Reading) -> None:
    for condition in reading.conditions:
        if condition.term.table in scope.own and not (condition.negated or condition.term.role):
            _check_rules(scope.layer, reading, condition)
            if reading.period or reading.grain is not None:
                _check_time(scope.layer, condition)


def _check_rules(layer: Layer, reading: Reading, condition: Condition) -> None:
    """Counting the voided orders under a rule against them would give 0."""
    for rule in rules_on(layer, condition.term.table):
        entry = rule.entry
        waiving = [name for name, measure in layer.measures.items() if entry.name in measure.entry.waives]
        governed = [
            name
            for name in reading.measures
            if name not in waiving and name in layer.measures and layer.measures[name].entry.table == entry.table
        ]
        if governed and entry.require and not entry.defines and _excludes(layer, rule, condition):
            other = f"Do you mean {' or '.join(waiving[:5])}?" if waiving else "A measure must waive it to count them."
            raise UnclearError(
                f"The rule {entry.name} requires {entry.require}, so {governed[0]} leaves those rows out. {other}"
            )


def _excludes(layer: Layer, rule: Rule, condition: Condition) -> bool:
    table, dialect = layer.tables[condition.term.table], layer.sources[rule.connection].dialect
    required = condition_of(layer, rule, trees.ROW_ALIAS)
    if not required or any(each.entry.defines == condition.term.name for each in layer.rules.values()):
        return False
    variables: dict[str, Variable] = {}

    def resolve(node: exp.Expr) -> Term | None:
        if not isinstance(node, exp.Column):
            return None
        return Term("variable", value=variables.setdefault(node.name, Variable(node.name)))

    value, reader = value_of(table, condition.term.name, dialect, trees.ROW_ALIAS), Reader(resolve, dialect=dialect)
    asked = value.isin(*map(trees.text, condition.values)) if condition.values else value
    return not Prover().can_hold([reader.read(required), reader.read(asked)])


def _check_time(layer: Layer, condition: Condition) -> None:
    """The orders "shipped in May" are not those of May that have been shipped since."""
    table = layer.tables[condition.term.table]
    said = {stem(word) for text in condition.values or [condition.term.name] for word in words_of(text)}
    if not (time := elements_of(layer).time_of(condition.term.table)):
        return
    for column in table.structure.columns:
        is_other = column.name.casefold() != time.name.casefold()
        if column.family in TEMPORAL and is_other and said.intersection(map(stem, words_of(column.name)[:-1])):
            raise UnclearError(
                f"Periods go by {time.name}, and the question may mean {column.name}. "
                "`weirkeep query --where` can filter on either."
            )
