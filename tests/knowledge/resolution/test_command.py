import csv

import pytest

PEOPLE = """name,address,born
Robert Zielinski,12 Oak Street,1970-03-04
"ZIELINSKI, BOB",12 Oak St.,3/4/1970
Mary Zielinski,12 Oak Street,1972-08-19
John Smith,,
John Smith,,
N/A,4 High St,1950-01-02
N/A,4 High St,1950-01-02
=1+1,,
"""


@pytest.fixture
def resolve(cli, tmp_path):
    def run(text, *options, kind="person"):
        (tmp_path / "rows.csv").write_text(text)
        return cli("entities", "resolve", "rows.csv", "--type", kind, *options)

    return run


def test_each_row_gets_a_label_doubts_are_listed_and_nothing_is_stored(resolve, tmp_path):
    found = resolve(PEOPLE, "--json").json
    assert found["clusters"] == [0, 0, 1, 2, 3, 4, 5, 6]
    [(one, other, score)] = found["review"]
    assert (one, other) == (3, 4)
    assert 0.7 <= score <= 0.95
    assert not (tmp_path / ".weirkeep").exists()


def test_a_person_sees_the_weight_of_each_piece_of_evidence(resolve):
    outcome = resolve(PEOPLE)
    assert "Robert Zielinski (line 2) and ZIELINSKI, BOB (line 3)" in outcome.out
    [weight] = (line.split()[0] for line in outcome.out.splitlines() if "nickname" in line)
    assert float(weight) > 0
    assert "in 2 rows" in outcome.err


def test_thresholds_come_from_the_settings_or_the_options(resolve, tmp_path):
    (tmp_path / "weirkeep.yaml").write_text("entities: {merge_threshold: 0.7}")
    assert resolve(PEOPLE, "--json").json["clusters"][3:5] == [2, 2]
    assert resolve(PEOPLE, "--merge-threshold", 1, "--json").json["clusters"] == list(range(8))


def test_declared_ids_link_and_veto_and_a_foundation_is_related(resolve):
    text = "firm,ein\nGlobex,04-11\nGlobex,0412\nInitech,411\nQuill Inc,\nThe Quill Foundation,\n"
    found = resolve(text, "--name-column", "firm", "--id-column", "EIN", "--explain", "--json", kind="org").json
    assert (found["clusters"], found["related"]) == ([0, 1, 0, 2, 3], [[3, 4]])
    [merge] = found["explained_merges"]
    assert (merge["rows"], merge["evidence"][-1]["label"]) == ([0, 2], "External id ein")


def test_a_name_may_span_columns_and_a_column_may_be_left_out(resolve):
    text = "first;last;shop\nAda;Quist;Leeds North\nAda;Quist;Hull\nJohn;Smith;York\n"
    options = "--name-column", "first", "--name-column", "last", "--json"
    assert resolve(text, *options).json["clusters"] == [0, 1, 2]
    assert resolve(text, *options, "--ignore-column", "shop").json["clusters"] == [0, 0, 1]


def test_the_output_keeps_every_row_and_text_stays_text(resolve, tmp_path):
    resolve(PEOPLE, "--output", "out.csv")
    rows = list(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row[-1] for row in rows] == ["cluster", *"00123456"]
    assert rows[-1][0] == "'=1+1"


@pytest.mark.parametrize("kind", ["person", "org"])
@pytest.mark.parametrize(
    ("text", "clusters"),
    [("name,city\n", []), ("name\nAda Quist\n", [0]), ("name,city\n,Leeds\nN/A,Leeds\n", [0, 1])],
    ids=["no rows", "one row", "no names"],
)
def test_a_file_with_nothing_to_match_is_no_error(resolve, text, clusters, kind):
    assert resolve(text, "--explain", "--json", kind=kind).json["clusters"] == clusters


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("donor,city\nAda Quist,Leeds\n", [], "Its columns are donor, city."),
        ("donor,city\nAda Quist,Leeds\n", ["--name-column", "donors"], "Its columns are donor, city."),
        (PEOPLE, ["--id-column", "ein"], "has no column 'ein'"),
        (PEOPLE, ["--merge-threshold", "95"], "from 0.5 to 1"),
        (PEOPLE, ["--review-threshold", "nan"], "from 0.5 to 1"),
        (PEOPLE, ["--output", "rows.csv"], "is the file being read"),
        (PEOPLE, ["--output", "nowhere/out.csv"], "cannot be written"),
    ],
    ids=["no name", "wrong name", "no id", "percent", "nan", "overwrite", "no folder"],
)
def test_a_mistake_is_named(resolve, text, options, message):
    outcome = resolve(text, *options)
    assert outcome.status == 2
    assert message in outcome.err
