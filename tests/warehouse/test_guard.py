import random
from contextlib import suppress

import duckdb
import pytest

from weirkeep.core import limits
from weirkeep.warehouse.guard import (
    DIALECTS,
    NotReadOnlyError,
    RefusedSqlError,
    UnreadableSqlError,
    read_only_query,
    render,
)

EVERYWHERE = [
    "select ';drop table t' as a; -- done",
    "-- why\nselect 1;;",
    "select '/*! text */', 'into', sleep, t.query, t.lo_revenue, t.http_status from t",
    "with recursive n as (select 1 as i union all select i + 1 from n where i < 3) select * from n",
    "(select 1) union (select 2) order by 1",
    "select replace(a, 'x', 'y'), sum(b) over (partition by a order by c) from t where exists (select 1 from u)",
]
ALLOWED = [
    *((dialect, sql) for dialect in ("", *DIALECTS) for sql in EVERYWHERE),
    ("postgres", "select * from generate_series(1, 3) g, lateral (select g) l, unnest(array[1]) u"),
    ("postgres", "with v(a) as (values (1)) select $$a;b$$, substring('a' from 1 for 1), pg_typeof(a) from v"),
    ("duckdb", "from \"sales/2024\" select a where b glob 'x*'"),
    ("sqlite", "select * from t where a glob 'x*'"),
    ("snowflake", "select f.value from t, lateral flatten(input => t.a) f qualify row_number() over (order by 1) = 1"),
    ("trino", "select * from t cross join unnest(a) as u(x)"),
]
WRITES = [
    *(
        ("postgres", sql)
        for sql in ("drop table t", "vacuum", "explain analyze delete from t", "call p()", "reset all")
    ),
    ("", "select 1; select 2"),
    ("postgres", "with a as (select 1) insert into t select * from a"),
    ("postgres", "with a as (delete from t returning *) select * from a"),
    ("postgres", "select * from (with a as (update t set x = 1 returning *) select * from a) b"),
    ("postgres", "select * into u from t"),
    ("postgres", "select * from (select * from t for key share) a"),
    ("postgres", "select nextval('s')"),
    ("postgres", "select 1 order by pg_catalog.\"set_config\"('a', 'b', false)"),
    ("postgres", "select PG_TERMINATE_BACKEND /* */ (1)"),
    ("postgres", "select pg_advisory_lock(1)"),
    ("postgres", "select lo_unlink(1)"),
    ("postgres", "select * from dblink('a', 'b') as t(x int)"),
    ("postgres", "select ('f'::text).pg_read_file"),
    ("postgres", "select query_to_xml('select 1', true, true, '')"),
    ("postgres", 'select U&"pg_sl\\0065ep"(1)'),
    ("postgres", "select * from net.http_get('a')"),
    ("duckdb", "select * from 'a.csv'"),
    ("duckdb", "select * from a.parquet"),
    ("duckdb", "select * from read_csv('a')"),
    ("duckdb", "select * from t, lateral read_parquet('a')"),
    ("duckdb", "select * from glob('*')"),
    ("duckdb", "select * from query('select 1')"),
    ("duckdb", "select 's'.nextval()"),
    ("sqlite", "select load_extension('a')"),
    ("sqlite", "pragma writable_schema = 1"),
    ("mysql", "select 1 /*!50000 , 2 */"),
    ("mysql", "select 1; /*M! select 2 */"),
    ("mysql", "select /*+ MAX_EXECUTION_TIME(0) */ 1"),
    ("mysql", "select 1 into outfile 'a'"),
    ("mysql", "select * from t lock in share mode"),
    ("mysql", "select @a := 1"),
    ("mysql", "select sleep(1)"),
    ("mysql", "select next value for s"),
    ("snowflake", "select system$wait(1)"),
    ("snowflake", "select identifier('system$wait')(1)"),
    ("snowflake", "select identifier('system$abort_session')()"),
    ("snowflake", "select s.nextval"),
    ("snowflake", "select $1 from @stage"),
    ("snowflake", "select $1 from '@stage/a b'"),
    ("trino", "select * from table(pg.system.query(query => 'select 1'))"),
    ("", "select pg_sleep(1)"),
]


@pytest.mark.parametrize(("dialect", "sql"), ALLOWED)
def test_analytical_sql_passes_and_so_does_its_rendering(dialect, sql):
    rendered = render(read_only_query(sql, dialect), dialect)
    assert render(read_only_query(rendered, dialect), dialect) == rendered


@pytest.mark.parametrize(("dialect", "sql"), WRITES)
def test_anything_but_reading_is_refused(dialect, sql):
    with pytest.raises(NotReadOnlyError) as caught:
        read_only_query(sql, dialect)
    assert caught.value.fix


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("-- nothing\n;", "empty"),
        ("select", "no columns"),
        ("selct 1", "Did you mean SELECT"),
        ("select 1,\n 'a", r"never closed \(line 2, column 2\)"),
        ("select a\nfrom where", r"near 'where' \(line 2, column 6\)"),
        pytest.param("select " + "1" * limits.SQL_CHARACTERS, "longer than", id="long"),
        pytest.param("select " + "(" * 31 + "1" + ")" * 31, "nested more than", id="brackets"),
        pytest.param("select " + "not " * 2000 + "1", "nested too deeply", id="prefixes"),
        pytest.param("select " + "struct(" * 28 + "1" + ")" * 28, "names of types", id="types"),
        pytest.param("select * from a" + " join b" * 30, "nested too deeply", id="backtracking"),
        pytest.param("select 1" + " + 1" * 600, "more than 500", id="chain"),
    ],
)
def test_unreadable_sql(sql, expected):
    with pytest.raises(UnreadableSqlError, match=expected):
        read_only_query(sql, "postgres")


def test_sql_at_the_limits_passes():
    for sql in ("select * from (" * 30 + "select 1" + ") t" * 30, "select " + "abs(" * 30 + "1" + ")" * 30):
        assert render(read_only_query(sql, "postgres"), "postgres")


@pytest.mark.parametrize("dialect", ["", *DIALECTS])
def test_many_joins_pass(dialect):
    sql = "select * from t" + "".join(f" left join t{n} on t{n}.id = t.id cross join u{n}" for n in range(40))
    assert len(read_only_query(sql, dialect).args["joins"]) == 80


def test_a_refusal_carries_its_place():
    with pytest.raises(NotReadOnlyError, match="pg_sleep waits") as caught:
        read_only_query("select 1,\n  pg_sleep(1)", "postgres")
    assert (caught.value.line, caught.value.column) == (2, 3)


def test_render_drops_comments_and_raises_on_what_the_engine_lacks():
    assert render(read_only_query("select /* why */ 1", "mysql"), "mysql") == "SELECT 1"
    with pytest.raises(UnreadableSqlError, match="cannot be written for sqlite"):
        render(read_only_query("select * from t tablesample system (1)", "postgres"), "sqlite")


def test_text_in_strings_survives_rendering():
    chance = random.Random(5)
    with duckdb.connect() as database:
        for _ in range(200):
            text = "".join(chance.choices(["'", "\\", ";", "--", "/*", "*/", '"', "\n", "a", "%"], k=6))
            escaped = text.replace("'", "''")
            for literal in (f"'{escaped}'", f"$${text}$$", "e'" + escaped.replace("\\", "\\\\") + "'"):
                sql = render(read_only_query(f"select {literal}", "duckdb"), "duckdb")
                assert database.execute(sql).fetchall() == [(text,)]


def test_damaged_sql_is_read_or_refused():
    chance = random.Random(6)
    for _ in range(1000):
        dialect, sql = chance.choice(ALLOWED + WRITES)
        words = sql.split()
        words[chance.randrange(len(words))] = chance.choice([*"();,.'*", "", *chance.choice(WRITES)[1].split()])
        with suppress(RefusedSqlError):
            render(read_only_query(" ".join(words), dialect), dialect)
