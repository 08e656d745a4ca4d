"""What the names in one SELECT mean."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import reduce

from sqlglot import exp

from weirkeep.core.errors import did_you_mean
from weirkeep.core.refs import TableName
from weirkeep.core.wording import listed
from weirkeep.semantic.layer import Layer
from weirkeep.semantic.logic.building import field_of
from weirkeep.semantic.logic.implication import Prover
from weirkeep.semantic.logic.terms import Term
from weirkeep.semantic.own_columns import definition_of, value_of
from weirkeep.semantic.validation.knowledge import Knowledge
from weirkeep.semantic.validation.relations import Output, Relation, Slot
from weirkeep.semantic.validation.verdict import Verdict

_FOLDS: dict[str, Callable[[str], str]] = {"postgres": str.lower, "snowflake": str.upper}
_HIDDEN_COLUMNS = {"rowid", "_rowid_", "oid", "ctid", "xmin", "xmax", "tableoid", "current_role", "current_schema"}


@dataclass
class Session:
    """What the parts of one statement's analysis share."""

    layer: Layer
    knowledge: Knowledge
    now: datetime
    # The rules that whoever asks has set aside.
    waived: frozenset[str]
    # A view's SQL, or None if it cannot be had.
    definition_of: Callable[[TableName], str | None]
    # Analyses a query that stands inside a scope.
    analyse: Callable[[exp.Expr, "Scope"], Relation]
    verdict: Verdict = field(default_factory=Verdict)
    prover: Prover = field(default_factory=Prover)
    # By the flag of a join or a subquery that may find no row, what a row must meet to be found.
    matches: dict[Term, list[Term]] = field(default_factory=dict)
    # The flags of subqueries, by their meaning.
    flags: dict[Term, Term] = field(default_factory=dict)
    unread_views: dict[TableName, None] = field(default_factory=dict)
    queries: int = 0

    @property
    def dialect(self) -> str:
        return self.knowledge.source.dialect

    def key(self, name: exp.Expr | str) -> str:
        """Equal for the names that the engine takes for the same. Plain text is a name as the catalog has it."""
        text = name if isinstance(name, str) else name.name
        if not (fold := _FOLDS.get(self.dialect)):
            return text.casefold()
        return text if isinstance(name, str) or name.args.get("quoted") else fold(text)


@dataclass
class Item:
    """One thing in FROM."""

    alias: str
    relation: Relation
    # Columns that USING has merged with another's.
    merged: set[str] = field(default_factory=set)


@dataclass
class Scope:
    session: Session
    parent: "Scope | None" = None
    ctes: Mapping[str, Callable[[], Relation]] = field(default_factory=dict)
    # The schema of the view whose SQL this is.
    schema: str = ""
    items: list[Item] = field(default_factory=list)
    # What USING has made of two columns.
    shared: list[Output] = field(default_factory=list)
    # The values of outer queries that this one, or one inside it, has named.
    borrowed: list[Term] = field(default_factory=list)

    def inner(self) -> "Scope":
        return Scope(self.session, self, self.ctes, self.schema)

    def item(self, alias: exp.Expr) -> Item | None:
        return next((each for each in self.items if each.alias == self.session.key(alias)), None)

    def everything(self) -> list[Output]:
        own = (each for item in self.items for each in item.relation.columns if each.name not in item.merged)
        return [*self.shared, *own]

    def own(self, column: exp.Column) -> Term | None:
        """From this SELECT's FROM, among the columns whose names are known."""
        for at in range(len(parts := column.parts) - 2, -1, -1):
            if item := self.item(parts[at]):
                return self._with_fields(self._of_item(item, parts[at + 1]), parts[at + 2 :])
        found = [term for name, term in self.everything() if name == self.session.key(parts[0])]
        if len(found) > 1:
            self._refuse_ambiguity(parts[0])
        return self._with_fields(found[0], parts[1:]) if found else None

    def farther(self, column: exp.Column) -> Term:
        """From an outer query or a source with unknown columns. Otherwise it is reported."""
        passed: list[Scope] = []
        for scope in self._outwards():
            if (term := (scope.own(column) if passed else None) or scope._whole_row(column)) is not None:
                for each in passed:
                    each.borrowed.append(term)
                return term
            passed.append(scope)
        items = [item for scope in passed for item in scope.items]
        if not column.table and (item := next((item for item in items if item.relation.open), None)):
            return self._of_item(item, column.this)
        if column.table:
            fix = did_you_mean(column.table, [item.alias for item in items], "Add it to FROM, or use its alias.")
            self.session.verdict.report("unknown_table", f"'{column.table}' is not in the query's FROM.", fix)
        elif column.name.lower() not in _HIDDEN_COLUMNS:
            self._refuse_column(column.this, self.items or items)
        return Slot(column.name).term

    def _outwards(self) -> Iterator["Scope"]:
        yield self
        yield from self.parent._outwards() if self.parent else ()

    def _whole_row(self, column: exp.Column) -> Term | None:
        item = None if column.table else self.item(column.this)
        if item and item.relation.open and not item.relation.columns:
            return self._of_item(item, column.this)
        return Term("row", tuple(term for _, term in item.relation.columns)) if item else None

    def _of_item(self, item: Item, name: exp.Expr) -> Term:
        key, relation = self.session.key(name), item.relation
        if found := next((term for each, term in relation.columns if each == key), None):
            return found
        term = Slot(name.name, row=relation.open, is_key=True).term
        if relation.open:
            relation.columns.append(Output(key, term))
            item.merged.add(key)
        elif name.name.lower() not in _HIDDEN_COLUMNS:
            self._refuse_column(name, [item])
        return term

    def _with_fields(self, term: Term, fields: list[exp.Expr]) -> Term:
        return reduce(field_of, (each.name for each in fields), term)

    def _refuse_ambiguity(self, name: exp.Expr) -> None:
        key = self.session.key(name)
        holders = [item.alias for item in self.items if key in dict(item.relation.columns) and key not in item.merged]
        if len(holders) > 1:
            fix = f"Write {' or '.join(f'{alias}.{name.name}' for alias in holders[:3])}."
            self.session.verdict.report("ambiguous_column", f"'{name.name}' is in {' and '.join(holders)}.", fix)

    def _refuse_column(self, name: exp.Expr, items: list[Item]) -> None:
        known = list(dict.fromkeys(each for item in items for each, _ in item.relation.columns if each))
        place = f" in {listed([item.alias or 'the subquery' for item in items])}" if items else ""
        fix = self._meaning_in_layer(name.name, items) or did_you_mean(name.name, known, "")
        if spelt := next((each for each in known if each.casefold() == name.name.casefold()), None):
            fix = f'Write "{spelt}", in quotes.'
        elif not fix and name.args.get("quoted"):
            fix = "If it is meant as text, put it in single quotes."
        fix = fix or (f"The columns are {listed(known, 15)}." if known else "Add its table to FROM.")
        self.session.verdict.report("unknown_column", f"There is no column '{name.name}'{place}.", fix)

    def _meaning_in_layer(self, name: str, items: list[Item]) -> str:
        """People and models take the entries' names for the warehouse's."""
        for member in (member for item in items for member in item.relation.members if not member.distance):
            for table in member.use.table.entries:
                if definition_of(table, name):
                    sql = value_of(table, name, self.session.dialect, member.use.alias).sql(self.session.dialect)
                    return f"Only the semantic layer has that name. Write {sql}."
                for column in table.entry.columns:
                    if name.casefold() in map(str.casefold, column.synonyms):
                        return f"Did you mean '{column.name}'?"
        for measure in (each.entry for each in self.session.layer.measures.values()):
            if name.casefold() in map(str.casefold, (measure.name, *measure.synonyms)):
                return f"That is a measure. `weirkeep query --metrics {measure.name} --explain` shows its SQL."
        return ""
