"""The FROM clause: what stands in it, and how that is joined."""

from dataclasses import dataclass, field, replace

from sqlglot import exp

from weirkeep.semantic.logic.building import coalesce
from weirkeep.semantic.logic.terms import Term, all_of, any_of, call, unless
from weirkeep.semantic.validation.calendars import SERIES
from weirkeep.semantic.validation.dependencies import Closure, dependencies_of, dependency
from weirkeep.semantic.validation.joins import assumed_keys, check_connected, check_joins
from weirkeep.semantic.validation.relations import (
    UNPIVOTED,
    Output,
    Relation,
    Slot,
    Use,
    new_flag,
    opaque,
    padded,
    slots_in,
)
from weirkeep.semantic.validation.scope import Item, Scope
from weirkeep.semantic.validation.subqueries import correlation, exists, unless_found
from weirkeep.semantic.validation.tables import named_relation
from weirkeep.semantic.validation.values import Values


@dataclass
class Sources:
    """Adds each source to the scope as it comes, so that a later one can name the earlier."""

    scope: Scope
    rows: Relation = field(default_factory=Relation)
    _conditions: list[Term] = field(default_factory=list)
    _tables: list[Use] = field(default_factory=list)
    _loose: list[Use] = field(default_factory=list)

    def add(self, node: exp.Expr, join: exp.Join | None = None) -> None:
        before = list(self.scope.items)
        relation = self._source(node)
        if join and join.kind in ("SEMI", "ANTI"):
            flag = exists(self.scope, self.rows, relation, [self._condition(join, before)], new_flag())
            self.rows.facts.append(flag if join.kind == "SEMI" else unless(flag))
            self.scope.items = before
        else:
            self._join(relation, join, before)
        for nested in node.args.get("joins") or ():
            self.add(nested.this, nested)

    def finish(self, where: Term) -> Relation:
        condition = all_of([*self._conditions, where])
        self.rows.facts.append(where)
        self.rows.used.append(where)
        self.rows.dependencies += [*dependencies_of(where), *assumed_keys(condition)]
        fixed = Closure([], self.rows.dependencies)
        check_joins(self.scope.session, condition, self._tables, fixed)
        groups = [[each.use for each in item.relation.members if each.use in self._tables] for item in self.scope.items]
        check_connected(self.scope.session, condition, groups, self._loose, fixed)
        return self.rows

    def _join(self, right: Relation, join: exp.Join | None, before: list[Item]) -> None:
        added = self.scope.items[len(before) :]
        on = self._condition(join, before) if join else all_of([])
        side, left, ties = join.side if join else "", self.rows, dependencies_of(on)
        if side:
            # A condition on one side alone does not filter the side that is kept.
            ties = [tie for tie in ties if len({each.row for each in slots_in(*tie.given, *tie.decided)}) > 1] + [
                tie
                for tie in ties
                if side != "FULL" and self._is_within(tie.decided, added if side == "LEFT" else before)
            ]
        if join and join.method in ("ASOF", "POSITIONAL"):
            ties.append(dependency(left.grain, right.grain))
        has_left, has_right = new_flag(), new_flag()
        unmatched = unless_found(left, right, [on], has_right) if side == "LEFT" else []
        self.scope.session.matches |= {has_left: [*left.facts, on], has_right: [*right.facts, on]}
        if side in ("RIGHT", "FULL"):
            left = self._padded(left, before, has_left)
        if side in ("LEFT", "FULL"):
            right = self._padded(right, added, has_right)
        matched = {"LEFT": [has_right], "RIGHT": [has_left], "FULL": [has_left, has_right]}.get(side, [])
        self.rows = replace(left.copy(), grain=left.grain + right.grain, is_whole=left.is_whole and right.is_whole)
        self.rows.absorb(right)
        self.rows.facts += [any_of([unless(all_of(matched)), on]) if side else on, *unmatched]
        self.rows.dependencies += ties
        self.rows.used.append(on)
        self._conditions.append(on)
        self._merge_columns(join, before, added, (has_left, has_right))
        if join and join.kind != "CROSS" and not join.method and not isinstance(join.this, exp.Lateral):
            self._loose += [use for use in self._tables if right.grain == (use.row,)]

    def _is_within(self, terms: tuple[Term, ...], items: list[Item]) -> bool:
        own = slots_in(*(term for item in items for _, term in item.relation.columns))
        return set(slots_in(*terms)) <= set(own)

    def _padded(self, relation: Relation, items: list[Item], flag: Term) -> Relation:
        for item in items:
            item.relation = item.relation.only_when(flag)
        return relation.only_when(flag)

    def _condition(self, join: exp.Join, before: list[Item]) -> Term:
        values = Values(self.scope, self.rows)
        parts = [values.read(join.args[key]) for key in ("on", "match_condition") if join.args.get(key)]
        added = self.scope.items[len(before) :]
        return all_of([*parts, *(call("eq", *pair) for pair in self._pairs(join, before, added).values())])

    def _pairs(self, join: exp.Join, before: list[Item], added: list[Item]) -> dict[str, tuple[Term, Term]]:
        """The two columns of each name that USING or NATURAL joins on."""
        sides = replace(self.scope, items=before), replace(self.scope, items=added, shared=[])
        names = [each.this if isinstance(each, exp.Column) else each for each in join.args.get("using") or ()]
        if join.method == "NATURAL":
            first, second = (dict(side.everything()) for side in sides)
            names = [exp.to_identifier(name, quoted=True) for name in first if name in second]
        pairs = {}
        for name in names:
            one, other = (side.own(column := exp.Column(this=name.copy())) or side.farther(column) for side in sides)
            pairs[self.scope.session.key(name)] = one, other
        return pairs

    def _merge_columns(
        self, join: exp.Join | None, before: list[Item], added: list[Item], flags: tuple[Term, Term]
    ) -> None:
        if not join:
            return
        if join.side in ("RIGHT", "FULL"):
            self.scope.shared = [Output(name, padded(flags[0], term)) for name, term in self.scope.shared]
        for key, (one, other) in self._pairs(join, before, added).items():
            term = {"RIGHT": other, "FULL": coalesce([one, other])}.get(join.side, one)
            self.scope.shared = [*(each for each in self.scope.shared if each.name != key), Output(key, term)]
            self.rows.dependencies += [dependency([term], [one, other]), dependency([one], [term])]
            for item in self.scope.items:
                item.merged.add(key)

    def _source(self, node: exp.Expr) -> Relation:
        """Also adds its items to the scope."""
        if isinstance(node, exp.Subquery) and not node.alias and not isinstance(node.unnest(), exp.Query | exp.Values):
            nested = Sources(self.scope, _conditions=self._conditions, _tables=self._tables, _loose=self._loose)
            nested.add(node.this)
            return nested.rows
        relation = self._relation(node)
        self._tables += [member.use for member in relation.members if member.use.row in relation.grain]
        for pivot in node.args.get("pivots") or ():
            relation, node = pivoted(relation, pivot, self.scope), pivot if pivot.alias else node
        alias = node.args.get("alias")
        name = alias.this if alias and alias.this else node.this if isinstance(node, exp.Table) else None
        relation = renamed(relation, alias, self.scope)
        self.scope.items.append(Item(self.scope.session.key(name) if name else "", relation))
        return relation

    def _relation(self, node: exp.Expr) -> Relation:
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            return named_relation(node, self.scope)
        inner, body = self.scope.inner(), node.this if isinstance(node, exp.Lateral | exp.Subquery) else node
        if isinstance(body, exp.Query | exp.Values | exp.Pivot | exp.Table) and not _is_function(body):
            relation = self.scope.session.analyse(body, inner)
            relation.dependencies += correlation(relation, inner)
            return relation
        relation, values = opaque(SERIES), Values(inner, self.rows)
        arguments = [values.read(each) for each in body.iter_expressions() if each.arg_key in ("this", "expressions")]
        relation.used += arguments
        if any(slot.aggregate and slot.aggregate.kind == "arrayagg" for slot in slots_in(*arguments)):
            self.scope.session.verdict.note("What is done with the items of a list that FROM spreads is not checked.")
        relation.dependencies.append(
            dependency(relation.grain, (each.row for each in slots_in(*arguments) if each.use and each.row))
        )
        return relation


def _is_function(node: exp.Expr) -> bool:
    return isinstance(node, exp.Table) and not isinstance(node.this, exp.Identifier)


def renamed(relation: Relation, alias: exp.Expr | None, scope: Scope) -> Relation:
    """By the list of columns after an alias."""
    names = [
        scope.session.key(each.this if isinstance(each, exp.ColumnDef) else each)
        for each in (alias and alias.args.get("columns")) or ()
    ]
    terms = [term for _, term in relation.columns]
    terms += [Slot(row=relation.open, is_key=True).term for _ in names[len(terms) :]]
    return replace(relation, columns=[*map(Output, names, terms), *relation.columns[len(names) :]])


def pivoted(relation: Relation, pivot: exp.Pivot, scope: Scope) -> Relation:
    """Its columns are named by values, so only its aggregates are followed."""
    result = opaque(UNPIVOTED if pivot.args.get("unpivot") else "row")
    if pivot.args.get("unpivot"):
        result.absorb(relation)
        result.dependencies += [dependency(result.grain, relation.grain), dependency(relation.grain, result.grain)]
        return replace(result, columns=relation.columns)
    inner = replace(scope.inner(), items=[Item("", relation)])
    values, rows = Values(inner, relation), relation.copy()
    rows.facts += [values.read(each) for each in pivot.args.get("fields") or () if isinstance(each, exp.In)]
    result.used += map(Values(inner, rows).read, pivot.args.get("using") or pivot.expressions)
    return result
