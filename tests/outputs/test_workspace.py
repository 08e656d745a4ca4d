"""Saving records in tables, and reading them back."""

from datetime import UTC, datetime

import pytest

from weirkeep.agents.values import Origin
from weirkeep.app.outputs.places import workspace_path
from weirkeep.core.actors import Access, Actor
from weirkeep.core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError, WeirkeepError

ANA, BEN = Actor("ana", Access.EDITOR), Actor("ben", Access.EDITOR)


def test_the_schema_comes_from_the_data_and_rows_say_where_they_are_from(desk):
    record = {"n": 1, "amount": 2.5, "zip": "01234", "day": "2026-01-31", "ok": True, "tags": ["é", {"a": None}]}
    origin = Origin(source="gifts", query="donor=Bo", at=datetime(2026, 2, 1, 9, tzinfo=UTC))
    saved = desk.save({"results": [record], "count": 1}, context={"origins": [origin]})
    assert (saved.rows_inserted, saved.table_name) == (1, "t")
    assert list(desk.types().values())[:6] == ["INTEGER", "REAL", "TEXT", "TIMESTAMP", "BOOLEAN", "JSON"]
    (back,) = desk.do("query_workspace", {"sql": "SELECT * FROM t WHERE n = :n", "parameters": {"n": 1}}).results
    assert back == {**record, "_source": "gifts", "_query": "donor=Bo", "_timestamp": "2026-02-01T09:00:00Z"}
    assert back["ok"] is True
    assert desk.rows("SELECT count(*), max(tags ->> 0) FROM t, json_each(t.tags)") == [[2, "é"]]


@pytest.mark.parametrize(
    ("first", "second", "kind", "kept"),
    [
        (1, 2.5, "REAL", [1.0, 2.5]),
        (None, 7, "INTEGER", [None, 7]),
        (7, "007", "TEXT", ["7", "007"]),
        (0.1 + 0.2, "n/a", "TEXT", ["0.30000000000000004", "n/a"]),
        (True, "maybe", "TEXT", ["true", "maybe"]),
        ("2026-01-01", "0042", "TEXT", ["2026-01-01", "0042"]),
        (2**53 + 1, 0.5, "TEXT", ["9007199254740993", "0.5"]),
        (0.5, 2**53 + 1, "TEXT", ["0.5", "9007199254740993"]),
        (1, 2**70, "TEXT", ["1", "1180591620717411303424"]),
        ({"a": 1}, "x\ud800", "TEXT", ['{"a":1}', "x?"]),
    ],
    ids=range(10),
)
def test_a_column_widens_and_loses_nothing(desk, first, second, kind, kept):
    desk.save([{"v": first}])
    desk.save([{"v": second, "new": 1}])
    assert (desk.types()["v"], desk.rows("SELECT v, new FROM t")) == (kind, [[kept[0], None], [kept[1], 1]])


def test_awkward_names_keep_their_columns_from_one_write_to_the_next(desk):
    names = ["Name", "name", "", 'a"b; --', "select", "名前", "_source", "_rowid_", "a\0b", "a b"]
    table = 'x"; DROP TABLE y'
    desk.save([{name: n for n, name in enumerate(names)}], table)
    desk.save([{name: n for n, name in reversed(list(enumerate(names)))}], table)
    assert [row[:11] for row in desk.rows('SELECT * FROM "x""; DROP TABLE y"')] == [[*range(10), "big-gifts"]] * 2
    with pytest.raises(InvalidInputError, match="cannot be named"):
        desk.save([{"a": 1}], "_weirkeep_writes")
    with pytest.raises(InvalidInputError, match="1,001 columns"):
        desk.save([{str(n): n for n in range(1001)}])


def test_a_mapping_declares_and_renames(desk):
    mapping = {"amount": "REAL", "given_on": "date", "id": {"column": "gift", "type": "text"}, "filing": "TEXT"}
    desk.save([{"amount": "12.50", "given_on": "2026-01-02", "id": 7}, {"amount": ""}], schema_mapping=mapping)
    assert desk.rows("SELECT amount, date, gift, filing FROM t") == [[12.5, "2026-01-02", "7", None], [None] * 4]
    with pytest.raises(InvalidInputError, match="In record 2, amount is 'lots', which is not REAL"):
        desk.save([{"amount": 1, "more": 1}, {"amount": "lots"}], schema_mapping=mapping)
    assert (desk.rows("SELECT count(*) FROM t"), "more" in desk.types()) == ([[2]], False)


def test_keys_and_modes(desk):
    def save(rows, **options):
        done = desk.save([dict(zip("abv", row, strict=True)) for row in rows], **options)
        return done.rows_inserted, done.rows_updated, done.rows_skipped

    key = {"deduplication_key": ["a", "b"]}
    assert save([(1, None, "x"), (1, None, "y"), (None, None, "p"), (None, None, "q")], **key) == (3, 0, 1)
    assert save([("1", None, "z"), (2, 2, "x")], **key) == (1, 0, 1)
    assert save([(2, 2, "old"), (2, 2, "new"), (3, 3, "x")], **key, mode="update") == (1, 1, 1)
    assert desk.rows("SELECT group_concat(v) FROM t") == [["x,p,q,new,x"]]
    assert (save([(9, 9, "only")], mode="replace"), desk.rows("SELECT v FROM t")) == ((1, 0, 0), [["only"]])
    with pytest.raises(InvalidInputError, match="No record has the field 'id'"):
        save([(1, 1, "x")], deduplication_key="id")


def test_no_records_make_an_empty_table_and_a_dry_run_makes_nothing(desk):
    assert desk.save([{"a": 1}], context={"dry_run": True}).rows_inserted == 1
    assert desk.notes == ["Would save 1 row in the new table t."]
    assert not workspace_path(desk.project, "project").exists()
    desk.save([], deduplication_key="a")
    desk.save([{"a": 1}], context={"dry_run": True})
    assert desk.rows("SELECT count(*) FROM t") == [[0]]
    with pytest.raises(NotFoundError, match="no table named 'other'"):
        desk.save([], "other", create_if_missing=False)


def test_grouped_tables_go_by_their_short_names_while_those_are_clear(desk):
    assert desk.save([{"n": 1}], workspace_id="non-profit", database_id="cases").full_name == "non_profit__cases__t"
    assert desk.rows("SELECT n FROM t") == [[1]]
    desk.save([{"n": 2}], workspace_id="other")
    with pytest.raises(NotFoundError, match="Name one of non_profit__cases__t, other__t"):
        desk.rows("SELECT n FROM t")
    desk.save([{"n": 3}])
    assert (desk.rows("SELECT n FROM t"), desk.rows("SELECT n FROM t", workspace_id="other")) == ([[3]], [[2]])


def test_a_query_only_reads_and_only_so_much(desk_with, tmp_path):
    desk = desk_with("workspace: {most_rows: 2, query_seconds: 0.05}")
    desk.save([{"amount": n} for n in range(3)])
    endless = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r"
    refusals = {
        "DELETE FROM t": "only read",
        "WITH x AS (SELECT 1) UPDATE t SET amount = 0": "only read",
        f"ATTACH '{tmp_path}/.weirkeep/state.db' AS state": "only read",
        f"VACUUM INTO '{tmp_path}/copy.db'": "only read",
        "PRAGMA query_only = OFF": "only read",
        "SELECT * FROM pragma_database_list": "only read|not valid",
        "SELECT load_extension('x')": "only read",
        "SELECT 1; DROP TABLE t": "one statement",
        "-- nothing": "no query",
        "SELECT '\0'": "not valid",
        "SELECT zeroblob(1e9)": "too big",
        "SELECT * FROM users": "no table named 'users'",
        "SELECT amont FROM t": "Did you mean 'amount'",
        endless: "limit of 0.05 s",
    }
    for sql, said in refusals.items():
        with pytest.raises(WeirkeepError, match=said):
            desk.rows(sql)
    assert desk.rows("SELECT sum(amount), 1e999, x'ff' FROM t") == [[3, None, "ff"]]
    assert not (tmp_path / "copy.db").exists()
    with pytest.raises(InvalidInputError, match="more than 2 rows"):
        desk.do("query_workspace", {"sql": "SELECT * FROM t"})


def test_each_owner_has_a_workspace_and_a_quota(desk_with):
    desk = desk_with("workspace: {quota_megabytes: 0.1}")
    desk.save([{"text": "x" * 50_000}], context={"actor": ANA})
    with pytest.raises(ConflictError, match=r"quota is 0\.1 MB"):
        desk.save([{"text": "y" * 50_000}], context={"actor": ANA})
    with pytest.raises(InvalidInputError, match="quota"):
        desk.route("z" * 50_000, "document", context={"actor": ANA})
    desk.save([{"text": "b"}], context={"actor": BEN})
    assert desk.rows("SELECT length(text) FROM t", ANA) == desk.rows("SELECT length(text) FROM t", owner="user:ana")
    assert (desk.rows("SELECT text FROM t", BEN), desk.paths(actor=ANA)) == ([["b"]], [])
    for owner in ("user:ana", "project"):
        with pytest.raises(ForbiddenError):
            desk.rows("SELECT 1", BEN, owner=owner)
    with pytest.raises(ForbiddenError):
        desk.save([], context={"actor": Actor("vi", Access.VIEWER)})


def test_the_commands_query_monitor_and_drop(desk, cli):
    assert cli("workspace", "query", "SELECT * FROM t").status == 2
    desk.save([{"name": "=1+1"}, {"name": "b"}])
    answer = cli("workspace", "query", "SELECT count(*) AS n FROM t WHERE name > :x", "--param", "x=a", "--json").json
    assert (answer["columns"], answer["rows"]) == (["n"], [[1]])
    assert cli("workspace", "query", "SELECT name FROM t", "--csv").out.split() == ['"name"', '"\'=1+1"', '"b"']
    assert "=1+1" in cli("workspace", "query", "SELECT name FROM t").out
    assert "name, _source" in cli("workspace", "tables").out

    assert cli("workspace", "monitor", "--json").json["enrolled"] == [{"schema": "main", "table": "t"}]
    desk.save([{"name": "c", "city": "Oslo"}])
    desk.save([{"a": 1}], "u")
    assert len(cli("workspace", "monitor", "--json").json["enrolled"]) == 2
    checks = {(c["table"], c["check"]): c for c in cli("scan", "workspace", "--json").json["checks"]}
    assert checks["t", "volume"]["details"]["row_count"] == 3
    assert (checks["t", "schema"]["status"], "city" in checks["t", "schema"]["message"]) == ("fail", True)
    assert checks["t", "freshness"]["details"]["age_minutes"] is not None

    cli("workspace", "drop", "T")
    assert [each["name"] for each in cli("workspace", "tables", "--json").json["tables"]] == ["u"]
