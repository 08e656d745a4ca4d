"""One SELECT, clause by clause in the order in which they take effect."""

from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from weirkeep.semantic.logic.terms import ONE, Term, all_of
from weirkeep.semantic.validation.calendars import as_calendar, is_calendar
from weirkeep.semantic.validation.dependencies import Closure, dependencies_of, dependency
from weirkeep.semantic.validation.expansion import expanded
from weirkeep.semantic.validation.grouping import check_grouped
from weirkeep.semantic.validation.relations import Output, Relation, Slot, new_flag, new_identity, padded, slots_in
from weirkeep.semantic.validation.scope import Scope
from weirkeep.semantic.validation.sources import Sources
from weirkeep.semantic.validation.values import Values, groups_rows
from weirkeep.semantic.validation.waivers import note_waivers

# These know a column's alias only in GROUP BY and ORDER BY.
_STRICT_ALIASES = ("postgres", "trino")
_GROUPING_SETS = (exp.Rollup, exp.Cube, exp.GroupingSets)


class Select:
    def __init__(self, node: exp.Select, scope: Scope) -> None:
        self.node, self.scope, self.session = node, scope, scope.session
        self.aliases: dict[str, exp.Expr] = {}
        # What each value of the ungrouped rows has become by grouping.
        self._grouped: dict[Term, Term] = {}
        self._by_keys: Closure | None = None
        self._keys_grouped: list[Term] = []
        # All that is worked out after the grouping.
        self._after: list[Term] = []

    def relation(self) -> Relation:
        values = self._after_grouping(self._joined_and_filtered())
        values = self._filtered(values, "having")
        columns = [Output(name, self._in_group(term, values)) for name, term in self._outputs(values)]
        note_waivers(self.session, columns)
        values = self._filtered(values, "qualify")
        ordering = replace(values, aliases=self.aliases, aliases_first=True)
        ordered_by = self.node.args["order"].expressions if self.node.args.get("order") else ()
        order = [ordering.read(each.this) for each in ordered_by if each.name.upper() != "ALL"]
        if values.ungrouped and not (self.node.args.get("group") or exp.Group()).args.get("all"):
            check_grouped(self.scope, [*self._after, *order], self._keys_grouped, values.ungrouped)
        rows = replace(values.rows.copy(), columns=columns, open=self._open())
        rows.used += order
        if is_calendar(self.node, rows):
            return as_calendar(rows)
        if not (distinct := self.node.args.get("distinct")):
            return rows
        if on := distinct.args.get("on"):
            rows.dependencies.append(dependency((self._key(each, ordering) for each in _flat(on)), rows.grain))
            return rows.cut()
        return without_duplicates(rows)

    def _values(self, rows: Relation) -> Values:
        windows = {each.name.casefold(): each for each in self.node.args.get("windows") or ()}
        aliases = {} if self.session.dialect in _STRICT_ALIASES else self.aliases
        return Values(self.scope, rows, aliases=aliases, windows=windows)

    def _joined_and_filtered(self) -> Relation:
        sources = Sources(self.scope)
        if first := self.node.args.get("from_"):
            sources.add(first.this)
        for join in self.node.args.get("joins") or ():
            sources.add(join.this, join)
        for lateral in self.node.args.get("laterals") or ():
            sources.add(lateral)
        self.node = expanded(self.node, self.scope)
        named = (each for each in self.node.expressions if isinstance(each, exp.Alias))
        self.aliases = {self.session.key(each.args["alias"]): each.this for each in named}
        where = self.node.args.get("where")
        if where and groups_rows(where, self.session.dialect):
            self.session.verdict.report("syntax", "WHERE cannot hold an aggregate.", "Move that condition to HAVING.")
        return sources.finish(self._values(sources.rows).read(where) if where else all_of([]))

    def _after_grouping(self, rows: Relation) -> Values:
        values, dialect = self._values(rows), self.session.dialect
        clauses = [*self.node.expressions, *(self.node.args.get(key) for key in ("having", "qualify", "order"))]
        if not self.node.args.get("group") and not any(each and groups_rows(each, dialect) for each in clauses):
            return values
        keys = dict(self._keys(replace(values, aliases=self.aliases)))
        self._keys_grouped = list(keys)
        always = tuple(key for key, is_rolled_up in keys.items() if not is_rolled_up)
        self._grouped = {key: padded(new_flag(), key) if is_rolled_up else key for key, is_rolled_up in keys.items()}
        self._by_keys, group = Closure(always, rows.dependencies), new_identity()
        grouped = Relation(used=rows.used, is_whole=False)
        if keys:
            dependencies = [*rows.dependencies, dependency(keys, [group]), dependency([group], keys)]
            grouped = replace(grouped, members=rows.members_at(1), grain=(group,), dependencies=dependencies)
            grouped.facts = list(rows.facts) if always else []
        return replace(values, rows=grouped, ungrouped=rows, keys=always, group=group)

    def _keys(self, values: Values) -> Iterator[tuple[Term, bool]]:
        """Each with whether some groups leave it out."""
        if not (group := self.node.args.get("group")):
            return
        if group.args.get("all"):
            plain = [each for each in self.node.expressions if not groups_rows(each, self.session.dialect)]
            yield from (
                (term, False) for _, term in self._outputs(values, [e for e in plain if not e.find(exp.Window)])
            )
        parts = list(group.iter_expressions())
        with_rollup = any(isinstance(part, _GROUPING_SETS) and not part.expressions for part in parts)
        for part in sorted(parts, key=lambda part: not isinstance(part, _GROUPING_SETS)):
            yield from (
                (self._key(each, values), with_rollup or isinstance(part, _GROUPING_SETS)) for each in _flat(part)
            )

    def _key(self, node: exp.Expr, values: Values) -> Term:
        if not node.is_int:
            return values.read(node)
        position = int(node.name or 0)
        for each in self.node.expressions:
            count = len(self._starred(each, values)) if each.is_star else 1
            if 0 < position <= count:
                return list(self._outputs(values, [each]))[position - 1].term
            position -= count
        self.session.verdict.report("syntax", f"There is no column {node.name} to group by.", "Count them from 1.")
        return ONE

    def _in_group(self, term: Term, values: Values) -> Term:
        """A column that is not grouped by has the value of any one row, so it says nothing of the others."""
        if not (by_keys := self._by_keys) or not values.ungrouped:
            return term
        self._after.append(term)
        own = {member.use for member in values.ungrouped.members}

        def replacement(part: Term) -> Term | None:
            if isinstance(slot := part.variable, Slot) and slot.use in own and not by_keys.decides(part):
                self._grouped.setdefault(part, Slot(slot.name, row=values.group).term)
            return self._grouped.get(part)

        return term.rewritten(replacement)

    def _filtered(self, values: Values, clause: str) -> Values:
        if not (node := self.node.args.get(clause)):
            return values
        # Here a name is an alias, unless it is that of a column which is grouped by.
        keyed = {name for name, term in self.scope.everything() if term in self._keys_grouped}
        aliases = {name: each for name, each in values.aliases.items() if name not in keyed}
        reading = replace(values, aliases=aliases, aliases_first=True) if values.ungrouped else values
        condition = self._in_group(reading.read(node), values)
        rows = replace(values.rows.copy(), is_whole=False)
        rows.facts.append(condition)
        rows.used.append(condition)
        rows.dependencies += dependencies_of(condition)
        return replace(values, rows=rows)

    def _outputs(self, values: Values, nodes: list[exp.Expr] | None = None) -> Iterator[Output]:
        for node in self.node.expressions if nodes is None else nodes:
            if node.is_star and not isinstance(node, exp.Query):
                yield from self._starred(node, values)
            else:
                name = node.args["alias"] if isinstance(node, exp.Alias) else _implicit_name(node)
                yield Output(self.session.key(name), values.read(node.this if isinstance(node, exp.Alias) else node))

    def _starred(self, node: exp.Expr, values: Values) -> list[Output]:
        star, key, columns = node.find(exp.Star) or node, self.session.key, self.scope.everything()
        if isinstance(node, exp.Column):
            item = self.scope.item(node.args["table"])
            columns = (
                item.relation.columns
                if item
                else [Output("", self.scope.own(_whole(node)) or self.scope.farther(node))]
            )
        left_out = {key(each.this if isinstance(each, exp.Column) else each) for each in star.args.get("except_") or ()}
        replaced = {key(each.args["alias"]): values.read(each.this) for each in star.args.get("replace") or ()}
        names = {key(each.this.this): key(each.args["alias"]) for each in star.args.get("rename") or ()}
        return [
            Output(names.get(name, name), replaced.get(name, term)) for name, term in columns if name not in left_out
        ]

    def _open(self) -> Term | None:
        if any(each.find(exp.Columns) for each in self.node.expressions):
            return new_identity()
        is_starred = any(each.is_star for each in self.node.expressions)
        return next((item.relation.open for item in self.scope.items if item.relation.open and is_starred), None)


def without_duplicates(rows: Relation) -> Relation:
    row, terms = new_identity(), [term for _, term in rows.columns]
    # A window's result belongs to no one row, and is trusted to follow from the other columns.
    deciding = [term for term in terms if all(slot.row for slot in slots_in(term))]
    dependencies = [*rows.dependencies, dependency(deciding or terms, [row]), dependency([row], terms)]
    return replace(rows, members=rows.members_at(1), grain=(row,) if rows.grain else (), dependencies=dependencies)


def _flat(node: exp.Expr) -> Iterator[exp.Expr]:
    if isinstance(node, (*_GROUPING_SETS, exp.Tuple, exp.Paren)):
        for part in node.iter_expressions():
            yield from _flat(part)
    else:
        yield node


def _implicit_name(node: exp.Expr) -> exp.Expr | str:
    """PostgreSQL names a column after the function that makes it."""
    if isinstance(node, exp.Cast | exp.Paren | exp.Window | exp.Filter):
        return _implicit_name(node.this)
    if isinstance(node, exp.Func):
        return (node.name if isinstance(node, exp.Anonymous) else node.sql_name()).lower()
    return node.this if isinstance(node, exp.Column) else node.name


def _whole(star: exp.Column) -> exp.Column:
    """`x.*` may spread the fields of a column."""
    return exp.Column(this=star.args["table"].copy())
