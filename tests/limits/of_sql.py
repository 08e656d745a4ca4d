"""Past the limits on SQL and on questions."""

import json
from datetime import UTC, datetime

from tests.limits.table import case, past
from tests.support.restaurant import ENTRIES, TABLES, layer_in
from weirkeep.app.semantic.asking import ask
from weirkeep.catalog.lineage.sql.script import parse_lineage
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.semantic.compiler.compiling import compile_question
from weirkeep.semantic.compiler.question import Question
from weirkeep.semantic.paths import find_paths
from weirkeep.semantic.validation import validate_sql
from weirkeep.warehouse.address import Address
from weirkeep.warehouse.guard import read_only_query


def guarded(sql):
    return read_only_query(f"select {sql}", "duckdb")


def lineage(sql):
    return parse_lineage(sql).problems


def layer(desk, **more):
    return layer_in(desk.project.root / "restaurant", ENTRIES | {f"{name}.yaml": text for name, text in more.items()})


def with_columns(desk, columns):
    written = "".join(f"      - {json.dumps({'name': name, 'sql': sql})}\n" for name, sql in columns.items())
    return layer(desk, tables=TABLES.replace("    columns:\n", f"    columns:\n{written}")).problems


past("SQL_CHARACTERS", "guard", lambda _, n: guarded("1" * (n - len("select "))))
past("SQL_BRACKETS", "guard", lambda _, n: guarded("(" * n + "1" + ")" * n))
past("SQL_NESTED_TYPES", "guard", lambda _, n: guarded("struct(" * n + "1" + ")" * n))
past("SQL_DEPTH", "guard", lambda _, n: guarded("1" + " + 1" * n))
past("LINEAGE_CHARACTERS", "script", lambda _, n: lineage(" " * n))
past("LINEAGE_BRACKETS", "script", lambda _, n: lineage("select " + "(" * n + "1" + ")" * n))
past("QUESTION_CHARACTERS", "ask", lambda desk, n: ask(desk.project, COMMAND_LINE, "a" * n))
past("JOINED_TABLES", "joins", lambda desk, n: find_paths(layer(desk), ["orders"] * n))
past("WAREHOUSE_URL_CHARACTERS", "address", lambda _, n: Address.parse("sqlite:///".ljust(n, "a")))


@case("LINEAGE_COLUMNS")
def stars_that_double(_, n):
    steps = "".join(f", t{at + 1} as (select *, * from t{at})" for at in range(40))
    return lineage(f"with t0 as (select a from b){steps} select * from t40")


@case("VALIDATED_QUERIES")
def queries_that_double(desk, n):
    steps = "".join(f", t{at + 1} as (select * from t{at} union all select * from t{at})" for at in range(40))
    sql = f"with t0 as (select covers from orders){steps} select sum(covers) from t40"
    return vars(validate_sql(layer(desk), "wh", sql, datetime(2026, 6, 10, tzinfo=UTC)))


@case("QUERY_MEASURES")
def formulas_that_double(desk, n):
    lines = "".join(
        f"  - {{name: {side}{at + 1}, formula: a{at} + b{at}}}\n" for at in range(n.bit_length()) for side in "ab"
    )
    start = "  - {name: a0, formula: order_count + 1}\n  - {name: b0, formula: order_count + 2}\n"
    found = layer(desk, measures=ENTRIES["measures.yaml"] + start + lines)
    return found.problems or compile_question(found, Question((f"a{n.bit_length()}",)), lambda _: None)


@case("DEFINITION_DEPTH")
def names_in_a_chain(desk, n):
    return with_columns(desk, {"c0": "covers"} | {f"c{at + 1}": f"c{at}" for at in range(n)})


@case("DEFINITION_PARTS")
def names_that_multiply(desk, n):
    return with_columns(desk, {"c0": "covers"} | {f"c{at + 1}": "+".join([f"c{at}"] * 9) for at in range(5)})
