import json

import pytest

COPY = "INSERT INTO mart.totals SELECT amount AS total FROM shop.orders WHERE paid"


def test_json(cli):
    outcome = cli("lineage", "parse", COPY, "--json")
    assert outcome.status == 0
    assert outcome.json == {
        "sources": ["shop.orders"],
        "targets": ["mart.totals"],
        "columns": [
            {
                "source": {"table": "shop.orders", "column": "amount"},
                "target": {"table": "mart.totals", "column": "total"},
                "confidence": 1.0,
            }
        ],
        "table_edges": [{"source": "shop.orders", "target": "mart.totals"}],
        "used": {"mart.totals": [{"table": "shop.orders", "column": "paid", "confidence": 1.0}]},
        "problems": [],
    }


def test_for_a_person(cli):
    outcome = cli("lineage", "parse", "SELECT a.x, y FROM a JOIN b ON a.k = 1", "--target", "v")
    lines = [" ".join(line.split()) for line in outcome.out.splitlines()]
    assert {"Reads a, b", "Writes v", "v.x a.x", "v.y y (of a or b)", "v a.k"} <= set(lines)


def test_a_file_with_a_bad_statement_shows_the_rest_and_exits_2(cli, tmp_path):
    (tmp_path / "load.sql").write_text("SELECT [x] INTO b FROM a;\r\nSELECT * FROM WHERE", encoding="utf-16")
    outcome = cli("lineage", "parse", "--file", "load.sql", "--dialect", "tsql", "--json")
    assert (outcome.status, outcome.json["targets"]) == (2, ["b"])
    assert "Line 2 is left out" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "one place"),
        ((COPY, "--file", "a.sql"), "one place"),
        ((" ",), "is empty"),
        (("load.sql",), "--file load.sql"),
        (("--file", "load.sql"), "does not exist"),
        (("--batch", "requests.jsonl"), "does not exist"),
        ((COPY, "--dialect", "snowflak"), "Did you mean 'snowflake'?"),
        (("SELECT * FROM WHERE",), "Line 1"),
    ],
)
def test_bad_input(cli, arguments, message):
    outcome = cli("lineage", "parse", *arguments, "--json")
    assert outcome.status == 2
    assert message in outcome.json["error"]


def test_a_batch_may_be_one_array(cli, tmp_path):
    (tmp_path / "requests.json").write_text(json.dumps([{"sql": COPY}, {}], indent=2))
    first, second = cli("lineage", "parse", "--batch", "requests.json").json
    assert (first["targets"], second) == (["mart.totals"], {"error": "Line 2: 'sql' is missing."})


def test_each_request_of_a_batch_fails_alone(cli, tmp_path):
    good = {
        "sql": "CREATE VIEW v AS SELECT * FROM shop.ORDERS -- \u2028",
        "dialect": None,
        "schema": {"orders": ["id"]},
    }
    bad = {
        "{oops": "Line 3 is not JSON",
        "[1]": "not a JSON object",
        "{}": "'sql' is missing",
        '{"sql": 1}': "'sql' is wrong",
        '{"sql": "", "dialekt": "x"}': "Did you mean 'dialect'?",
        '{"sql": "", "dialect": "x"}': "no SQL dialect",
        '{"sql": "SELECT ("}': "cannot be parsed",
    }
    lines = [json.dumps(good, ensure_ascii=False), "", *bad, json.dumps({"sql": COPY})]
    (tmp_path / "requests.jsonl").write_text("\n".join(lines), encoding="utf-8")
    outcome = cli("lineage", "parse", "--batch", "requests.jsonl")
    first, *errors, last = outcome.json
    assert (outcome.status, outcome.err) == (0, "")
    assert first["columns"][0]["source"] == {"table": "shop.ORDERS", "column": "id"}
    assert last["targets"] == ["mart.totals"]
    for answer, message in zip(errors, bad.values(), strict=True):
        assert message in answer["error"]
