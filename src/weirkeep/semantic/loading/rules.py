"""Checks rules. One that cannot be enforced leaves a gap, which blocks whatever it may govern."""

import re
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches

from weirkeep.core.errors import InvalidInputError
from weirkeep.files.shape import Place
from weirkeep.semantic.entries.rules import FORMS, RuleEntry
from weirkeep.semantic.layer import Gap, Layer, LayerTable, Rule
from weirkeep.semantic.loading.files import Unread, Written
from weirkeep.semantic.loading.ledger import Ledger, Loss
from weirkeep.semantic.loading.tables import row_expression
from weirkeep.semantic.own_columns import MissingColumnError, catalog_column, definition_of, named
from weirkeep.semantic.rules import related_condition

_SIGN_OF_A_RULE = re.compile(
    r"\b(rules?|requires?|has|net|week_start)[\"']?\s*:|^[^\w\n]*rules?\b", re.I | re.MULTILINE
)
# Where, the cause and the fix.
_Fault = tuple[Place, str, str]


def sound_rules(ledger: Ledger, tables: Mapping[str, LayerTable]) -> tuple[dict[str, Rule], list[Gap]]:
    layer, rules = Layer(ledger.sources, tables, {}, {}), dict[str, Rule]()
    for written, entry, source in ledger.entries("rules", RuleEntry):
        for place, cause, fix in _form_faults(written, entry):
            ledger.lose(written, ledger.note(written.origin(*place), cause, fix))
        if entry.name not in ledger.lost["rules"] and _has_tables(ledger, written, entry, tables):
            _check_sql(ledger, written, entry, layer, source.dialect)
        rule = Rule(entry, source.name, written.origin(), tables.get(entry.table or ""))
        if entry.name not in ledger.lost["rules"] and not _clashes(ledger, written, rule, rules):
            rules[entry.name] = rule
    broken = [each for each in ledger.written if each.section == "rules" and each.name not in rules]
    gaps = [_gap_of_rule(ledger, each) for each in broken if _may_be_enforced(each)]
    return rules, [*gaps, *filter(None, (_gap_of_text(ledger, part) for part in ledger.unread))]


def _form_faults(written: Written, entry: RuleEntry) -> Iterator[_Fault]:
    for key in (*FORMS, "defines"):
        if key in written.data and not written.data[key]:
            yield (key,), f"'{key}' has no value, so {entry.name} would not be enforced.", "Give it one or remove it."
    forms = [form for form in FORMS if getattr(entry, form)]
    if len(forms) > 1:
        yield (forms[1],), f"The rule {entry.name} has both '{forms[0]}' and '{forms[1]}'.", "Make a rule of each."
    elif entry.week_start and entry.table:
        yield ("table",), "A week starts on the same day in every table.", "Remove 'table'."
    elif forms and not (entry.week_start or entry.table):
        yield (forms[0],), f"The rule {entry.name} does not say which table it governs.", "Add 'table'."
    if entry.defines and not (entry.require or entry.has):
        yield ("defines",), f"The rule {entry.name} has no condition to name.", "Add 'require' or 'has'."


def _has_tables(ledger: Ledger, written: Written, entry: RuleEntry, tables: Mapping[str, LayerTable]) -> bool:
    wanted: dict[Place, str | None] = {
        ("table",): entry.table,
        ("has", "table"): entry.has.table if entry.has else None,
    }
    for place, name in wanted.items():
        origin = written.origin(*place)
        if name is None or (name in tables and tables[name].connection == written.connection):
            continue
        if name in tables:
            cause = f"{name} is in the connection {tables[name].connection}."
            ledger.lose(written, ledger.note(origin, cause, "Move the rule to a file of that connection."))
        elif loss := ledger.loss_of("tables", name):
            ledger.lose(written, *loss)
        else:
            fix = ledger.suggestion(name, tables, "Give the name of a table's entry.")
            ledger.lose(written, ledger.note(origin, f"There is no table entry '{name}'.", fix))
    return entry.name not in ledger.lost["rules"]


def _check_sql(ledger: Ledger, written: Written, entry: RuleEntry, layer: Layer, dialect: str) -> None:
    def check(place: Place, attempt: Callable[[], object]) -> None:
        try:
            attempt()
        except InvalidInputError as error:
            changed = error.table if isinstance(error, MissingColumnError) else None
            ledger.lose(written, ledger.note(written.origin(*place), error.cause, error.fix), changed)

    if not (table := layer.tables.get(entry.table or "")):
        return
    if require := entry.require:
        check(("require",), lambda: row_expression(table, require, dialect))
    if has := entry.has:
        check(("has",), lambda: related_condition(layer, table.entry.name, has, "t", "other"))
    if net := entry.net:
        check(("net", "column"), lambda: _require_stored(table, net.column))
        check(("net", "subtract"), lambda: row_expression(table, net.subtract, dialect))
        check(("net", "when"), lambda: row_expression(table, net.when or "TRUE", dialect))


def _require_stored(table: LayerTable, name: str) -> None:
    """A computed column cannot be recognised in SQL that spells it out."""
    if definition_of(table, name):
        raise InvalidInputError(f"'{name}' is computed by the entry.", "Name the column that it is computed from.")
    if not catalog_column(table.structure, name):
        raise MissingColumnError(table, name)


def _clashes(ledger: Ledger, written: Written, rule: Rule, earlier: Mapping[str, Rule]) -> bool:
    entry, table = rule.entry, rule.table
    others = [each.entry for each in earlier.values() if each.connection == rule.connection]
    if entry.week_start and (rival := next((o for o in others if o.week_start not in (None, entry.week_start)), None)):
        cause = f"The week starts on {rival.week_start} by the rule {rival.name}."
        ledger.lose(written, ledger.note(written.origin("week_start"), cause, "Keep one of the two."))
    if entry.defines and table:
        defined = [(other.defines, other.name) for other in others if other.defines and other.table == entry.table]
        name = entry.defines
        if named(name, defined) or definition_of(table, name) or catalog_column(table.structure, name):
            cause = f"{entry.table} already has something named '{name}'."
            ledger.lose(written, ledger.note(written.origin("defines"), cause, "Choose another name."))
    return entry.name in ledger.lost["rules"]


def _may_be_enforced(written: Written) -> bool:
    """A key that is not known may be a misspelt form."""
    return not written.data or not written.data.keys() <= {"name", "description", "synonyms", "table"}


def _gap_of_rule(ledger: Ledger, written: Written) -> Gap:
    loss = ledger.lost["rules"].get(written.name or "") or Loss(f"See {written.origin()}.")
    named_table, spellings = written.text("table"), _spellings(ledger)
    guess = get_close_matches(named_table.casefold(), spellings, cutoff=0.7) if named_table else []
    governed = [named_table.casefold()] if named_table and named_table.casefold() in spellings else guess
    tables = frozenset(each for name in governed for each in spellings[name])
    reason = f"The rule {written.name or 'without a name'} is broken. {loss.reason}"
    tables = frozenset() if "week_start" in written.data else tables
    # A rule that was put in the wrong connection's file is still meant for its table.
    connection = None if tables else _known(ledger, written.connection)
    return Gap(reason, connection, tables, written.name, written.text("defines"), loss.changed)


def _gap_of_text(ledger: Ledger, part: Unread) -> Gap | None:
    reason = f"{part.origin} cannot be read, and may hold a rule."
    if part.text is None:
        return Gap(reason)
    text = re.sub(r"(?m)^[ \t]*#.*|description\s*:[^,}\n]*", "", part.text)
    if not (sign := _SIGN_OF_A_RULE.search(text)):
        return None
    rest = text[sign.start() :] if sign[0].strip().lower().startswith("rule") else text
    named_tables = {name.casefold() for name in re.findall(r"""\btable["']?\s*:\s*["']?([\w.]+)""", rest)}
    spellings = _spellings(ledger, re.findall(r"name\s*:\s*(\w+)\W+table\s*:\s*(\S+\.\w+)", text))
    is_narrow = "week_start" not in rest and named_tables <= spellings.keys()
    tables = frozenset(each for name in named_tables for each in spellings[name]) if is_narrow else frozenset()
    return Gap(reason, _known(ledger, part.connection), tables)


def _spellings(ledger: Ledger, also: list[tuple[str, str]] | None = None) -> dict[str, set[str]]:
    """For the name of each table's entry, sound or not, that name and the table's own."""
    pairs = [(each.name, each.text("table")) for each in ledger.written if each.section == "tables"]
    return {
        name.casefold(): {name.casefold(), (table or name).rpartition(".")[2].strip('"`').casefold()}
        for name, table in (*(also or ()), *pairs)
        if name
    }


def _known(ledger: Ledger, connection: str | None) -> str | None:
    return connection if connection in ledger.sources else None
