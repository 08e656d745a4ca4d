"""Rewrites a measure's SQL so that it subtracts what a `net` rule demands, exactly once."""

from decimal import Decimal

from sqlglot import exp

from weirkeep.semantic.compiler.fragments import columns_in, expression, substituted
from weirkeep.semantic.entries.rules import Netting
from weirkeep.semantic.layer import LayerTable, Rule
from weirkeep.semantic.logic.implication import Prover
from weirkeep.semantic.logic.netting import ADDING_UP, ADDING_UP_AS, is_offset, reshaped
from weirkeep.semantic.logic.reading import Reader
from weirkeep.semantic.logic.sums import Addend, addends
from weirkeep.semantic.logic.terms import Term, Variable, call
from weirkeep.semantic.own_columns import catalog_column, definition_of
from weirkeep.warehouse import trees
from weirkeep.warehouse.trees import Tree


def with_netting(rule: Rule, aggregate: Tree, dialect: str, home: LayerTable | None = None) -> Tree:
    """A copy of a measure's SQL that subtracts what the rule demands and it lacks. `home` is its table's entry."""
    net, table = rule.entry.net, rule.table
    if not (net and table):
        return aggregate.copy()
    tree, variables = _written_out(aggregate, home or table, dialect), dict[str, Variable]()

    def resolve(node: exp.Expr) -> Term | None:
        if isinstance(node, exp.Column):
            column = catalog_column(table.structure, node.name)
            new = Variable(node.name, column.family, column.nullable) if column else Variable(node.name)
            return Term("variable", value=variables.setdefault(node.name.casefold(), new), source=node)
        if isinstance(node, exp.Filter):
            return call("filter", reader.read(node.this), reader.read(node.expression))
        if isinstance(node, exp.Anonymous) and (kind := ADDING_UP_AS.get(node.name.lower())):
            return call(kind, *map(reader.read, node.expressions))
        return None

    def read(text: str) -> Term:
        return reader.read(_written_out(expression(text, dialect), table, dialect))

    reader, prover = Reader(resolve), Prover()
    column, amount, when = read(net.column), addends(read(net.subtract)), [read(net.when)] if net.when else []
    lacking = {
        id(factor.source): factor.source
        for parts in _sums_in(reader.read(tree))
        for gross in parts
        for factor in gross.factors
        if factor == column and any(each.op in ADDING_UP for each in gross.factors)
        if not is_offset(gross, column, amount, parts, when, prover)
    }
    if not lacking:
        return aggregate.copy()
    due = amount_of(net, dialect)
    due = due if home in (None, table) else _written_out(due, table, dialect)
    for node in filter(None, lacking.values()):
        node.replace(exp.Paren(this=exp.Sub(this=node.copy(), expression=due.copy())))
    return tree


def amount_of(net: Netting, dialect: str) -> Tree:
    """What comes off each row. It is never NULL, which would take the whole row out of a sum."""
    amount = exp.Coalesce(this=expression(net.subtract, dialect).copy(), expressions=[trees.number(0)])
    return trees.case((expression(net.when, dialect), amount), otherwise=trees.number(0)) if net.when else amount


def _written_out(tree: Tree, table: LayerTable, dialect: str) -> Tree:
    """A copy without the names that only the entry knows, since a netted column may hide behind one."""

    def written(column: exp.Column) -> Tree:
        sql = None if catalog_column(table.structure, column.name) else definition_of(table, column.name)
        return _written_out(expression(sql, dialect), table, dialect) if sql else column.copy()

    return substituted(tree, written) if columns_in(tree) else tree.copy()


def _sums_in(term: Term) -> list[list[Addend]]:
    """The expression multiplied out, and each part of it that cannot be, such as a divisor."""
    parts = addends(term, _opened)
    inner = (argument for part in parts for factor in part.factors for argument in factor.args)
    return [parts, *(found for argument in inner for found in _sums_in(argument))]


def _opened(term: Term) -> list[Addend] | None:
    if term.op == "filter":
        return [each.times(Addend(conditions=term.args[1:])) for each in addends(term.args[0], _opened)]
    if term.op in ADDING_UP and term.args:
        return [each.times(Addend(Decimal(1), (Term(term.op),))) for each in addends(term.args[0], _opened)]
    return reshaped(term, _opened)
