"""Verdicts on random conditions, held against what the engine does with every row that could tell them apart."""

import random

import duckdb
import pytest

from weirkeep.semantic.compiler.fragments import expression
from weirkeep.semantic.logic.implication import Prover
from weirkeep.semantic.logic.reading import Reader
from weirkeep.semantic.logic.terms import Variable
from weirkeep.warehouse.structure import Family

COLUMNS = {"s": Variable("s", Family.TEXT), "n": Variable("n", Family.INTEGER), "x": Variable("x", Family.FLOAT)}
READER = Reader(lambda node: COLUMNS[node.name].term if node.key == "column" else None)
EVERY_ROW = """
CREATE TABLE t AS FROM unnest([NULL, '', 'B', 'b', 'bb', ' b', 'd', 'z']) a(s),
  unnest([NULL, -1, 0, 1, 2, 3, 4, 5]) b(n), unnest([NULL, -1, 0.5, 1, 1.5, 2, 2.5, 3, 9]::double[]) c(x)
"""
# For these the verdict is exact. For the others it may miss an implication, but never claims a false one.
PLAIN = ["s {eq} {text}", "s {no} IN ({text}, {text})", "{number} {op} {column}", "{column} IS {no} NULL"]
PLAIN += ["{column} {no} BETWEEN {number} AND {number}", "coalesce(n, {number}) {op} {number}"]
PLAIN += ["s IS {no} DISTINCT FROM {text}", "n {no} IN ({number}, NULL)", "nullif(n, {number}) {op} {number}"]
INTRICATE = ["lower(s) {eq} {text}", "trim(s) {op} {text}", "s {no} LIKE 'b%'", "n {op} x", "n + 1 {op} {number}"]
INTRICATE += ["length(s) {op} n", "x::int {op} {number}", "n {op} 1.5", "s {op} {text}", "abs(n) {op} n"]
INTRICATE += ["{no} regexp_matches(s, '^b+$')", "s {no} SIMILAR TO 'b|d'", "concat(s, 'b') {eq} 'bb'", "n % 2 {eq} 1"]
INTRICATE += ["instr(coalesce(s, 'b'), 'b') {op} 1", "{no} regexp_matches(s, '^(b|d)')", "s {no} ILIKE {text}"]


class Blanks(dict):
    def __init__(self, chance):
        self.chance = chance

    def __missing__(self, key):
        choices = {"eq": ["=", "<>"], "op": ["=", "<>", "<", "<=", ">", ">="], "no": ["", "NOT"], "column": "nx"}
        return self.chance.choice({**choices, "text": ["'b'", "'d'"], "number": "123"}[key])


def condition(chance, atoms, depth):
    if not depth or chance.random() < 0.25:
        return chance.choice(atoms).format_map(Blanks(chance))
    shapes = ["({}) AND ({})"] * 3 + ["({}) OR ({})"] * 2 + ["NOT ({})", "({}) IS NOT TRUE", "({}) IS FALSE"]
    shape = chance.choice([*shapes, "CASE WHEN {} THEN {} ELSE {} END"])
    return shape.format(*(condition(chance, atoms, depth - 1) for _ in range(shape.count("{}"))))


@pytest.mark.parametrize("is_exact", [True, False])
def test_an_implication_is_claimed_only_where_no_row_shows_otherwise(is_exact):
    chance, atoms = random.Random(6), PLAIN if is_exact else PLAIN + INTRICATE * 2
    pairs = [(condition(chance, atoms, 3), condition(chance, atoms, 1)) for _ in range(150)]
    with duckdb.connect() as engine:
        engine.execute(EVERY_ROW + "; PRAGMA disable_optimizer")
        tests = ", ".join(f"bool_and(({facts}) IS NOT TRUE OR ({goal}) IS TRUE)" for facts, goal in pairs)
        truths = engine.execute(f"SELECT {tests} FROM t").fetchone()
    claims = []
    for (facts, goal), truth in zip(pairs, truths, strict=True):
        premise, conclusion = (READER.read(expression(each, "duckdb")) for each in (facts, goal))
        claims.append(claimed := Prover().implies([premise], conclusion))
        assert claimed == truth if is_exact else claimed <= truth, (facts, goal)
    assert 5 < sum(claims) < 145
