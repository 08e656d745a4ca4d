import pytest

from weirkeep.catalog.lineage.sql import parse_lineage
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError

STAGED = "CREATE {} TABLE mid AS SELECT amount AS x FROM orders WHERE status = 1; INSERT INTO b SELECT * FROM mid; {}"


def test_a_lasting_table_in_the_middle_keeps_its_own_edges(follow):
    found = follow(STAGED.format("", ""))
    assert (found.tables, found.columns) == ("orders > b", {"x": "orders.amount"})
    assert found.lineage.table_edges == ((("mid",), ("b",)), (("orders",), ("mid",)))
    assert [edge.source_table for edge in found.lineage.column_edges] == [("orders",), ("mid",)]
    assert list(found.lineage.used) == [("mid",)]


@pytest.mark.parametrize("sql", [STAGED.format("TEMP", ""), STAGED.format("", "DROP TABLE mid")])
def test_a_passing_table_is_seen_through(follow, sql):
    lineage = follow(sql).lineage
    assert lineage.table_edges == ((("orders",), ("b",)),)
    assert lineage.column_edges == lineage.columns
    assert [used.column for used in lineage.used["b",]] == ["status"]


@pytest.mark.parametrize(
    ("sql", "tables", "columns"),
    [
        ("INSERT INTO m SELECT * FROM a; INSERT INTO b SELECT x FROM m", "a > b", {"x": "a.x"}),
        ("UPDATE a SET y = 1; INSERT INTO b SELECT x FROM a", "a > a b", {"x": "a.x"}),
        ("CREATE TABLE b (p int); INSERT INTO b SELECT x FROM a", "a > b", {"p": "a.x"}),
        ("CREATE TABLE s.n AS SELECT x FROM a; ALTER TABLE s.n RENAME TO b", "a > s.b", {"x": "a.x"}),
        ("CREATE TABLE n AS SELECT x FROM a; RENAME TABLE a TO old, n TO a", "old > a", {"x": "old.x"}),
        ("CREATE TABLE b AS SELECT x FROM a; ALTER TABLE b RENAME COLUMN x TO p", "a > b", {"p": "a.x"}),
        ("CREATE TABLE b AS SELECT x FROM a; UPDATE b SET x = x + 1", "a > b", {"x": "a.x"}),
        ("INSERT INTO b SELECT x FROM a; INSERT INTO a SELECT x FROM b", "a > a", {"x": "a.x"}),
        ("INSERT INTO b SELECT x FROM a WHERE y = ';'; -- ; DROP TABLE b", "a > b", {"x": "a.x"}),
    ],
)
def test_scripts(follow, sql, tables, columns):
    found = follow(sql)
    assert (found.tables, found.columns) == (tables, columns)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("SELECT * FROM WHERE", "cannot be parsed at `WHERE`"),
        ("CREATE VIEW v AS SELCT x FROM a", "CREATE VIEW v"),
        ("SELECT", "followed by nothing"),
        ("SELECT * FROM a MATCH_RECOGNIZE (PATTERN (p) DEFINE p AS x > 1)", "MATCH_RECOGNIZE"),
        ("hello", "not a statement"),
        ("CALL load('hunter2')", "runs SQL that is not in this text"),
        ("SELECT {{ x }} FROM a", "Jinja"),
        ("SELECT x FROM ${db}.a", "in a variable"),
        (
            "SELECT " + "(" * (limits.LINEAGE_BRACKETS + 1) + "1" + ")" * (limits.LINEAGE_BRACKETS + 1),
            f"limit of {limits.LINEAGE_BRACKETS}",
        ),
        ("SELECT " + "date(" * 40 + "x" + ")" * 40, "takes too long"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_statement_fails_alone(bad, cause, caplog):
    lineage = parse_lineage(f"INSERT INTO b SELECT x FROM a;\n\n{bad};\nINSERT INTO d SELECT x FROM c")
    (problem,) = lineage.problems
    assert (problem.line, lineage.targets, lineage.understood) == (3, (("b",), ("d",)), 2)
    assert cause in problem.cause
    assert "hunter2" not in problem.cause
    assert not caplog.records


def test_what_comes_before_an_open_quote_counts():
    lineage = parse_lineage("INSERT INTO b SELECT x FROM a;\nSELECT 'oops FROM c")
    assert (lineage.targets, [problem.line for problem in lineage.problems]) == ((("b",),), [2])


def test_a_problem_in_a_quoted_body_has_the_scripts_line():
    lineage = parse_lineage("SELECT 1;\nDO $$\nBEGIN\nEXECUTE 'SELECT 1';\nEND $$", "postgres")
    assert [problem.line for problem in lineage.problems] == [4]


def test_nesting_up_to_the_limit_is_read(follow):
    assert follow(
        "SELECT " + "(" * limits.LINEAGE_BRACKETS + "x" + ")" * limits.LINEAGE_BRACKETS + " FROM a"
    ).columns == {"x": "a.x"}


def test_sizes_beyond_the_limits_are_refused():
    assert "limit" in parse_lineage(" " * (limits.LINEAGE_CHARACTERS + 1)).problems[0].cause
    ctes = ", ".join(f"c{n + 1} AS (SELECT * FROM c{n} l, c{n} r)" for n in range(40))
    assert "more columns" in parse_lineage(f"WITH c0 AS (SELECT 1 AS x), {ctes} SELECT * FROM c40").problems[0].cause


def test_an_unknown_dialect_is_an_error():
    with pytest.raises(InvalidInputError, match="Did you mean 'postgres'"):
        parse_lineage("SELECT 1", "postgress")
