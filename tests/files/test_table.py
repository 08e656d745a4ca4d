import csv
import io
import random

import pytest

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.table import parse_table


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("name\nAda\nTotal", ["name"], [["Ada"], ["Total"]]),
        ('name\n"Lovelace, Ada"\nBob', ["name"], [["Lovelace, Ada"], ["Bob"]]),
        ("People\n\nname;city\nLovelace, Ada;Rome\nBob", ["name", "city"], [["Lovelace, Ada", "Rome"], ["Bob", ""]]),
        ("firm,staff\nShell,1\nTotal,2", ["firm", "staff"], [["Shell", "1"], ["Total", "2"]]),
        ("who,zip\nAda,N1\nBo,123\nCy,456", ["who", "zip"], [["Ada", "N1"], ["Bo", "123"], ["Cy", "456"]]),
        ("name,2023\nAda,1\nBo,2", ["name", "2023"], [["Ada", "1"], ["Bo", "2"]]),
        ("id,who\n1,Ada\n2,Bo\nTotal,", ["id", "who"], [["1", "Ada"], ["2", "Bo"]]),
        ("who,n\nAda,1\nBo,2\nMax Ltd,", ["who", "n"], [["Ada", "1"], ["Bo", "2"], ["Max Ltd", ""]]),
        ('a,b\n"x" ,5" disk', ["a", "b"], [["x", '5" disk']]),
        ("a,b\n", ["a", "b"], []),
        ("who,to,n\nAda,X,1\nBo,Y,2\nTotal,,3", ["who", "to", "n"], [["Ada", "X", "1"], ["Bo", "Y", "2"]]),
        ("who,to,n\nAda,X,1\nMax,,3", ["who", "to", "n"], [["Ada", "X", "1"], ["Max", "", "3"]]),
        ("who;at;n\nAda;X;1,5\nBo;Y;2,5", ["who", "at", "n"], [["Ada", "X", "1,5"], ["Bo", "Y", "2,5"]]),
        ("1,2\n3,4", ["1", "2"], [["1", "2"], ["3", "4"]]),
    ],
)
def test_header_and_rows(text, names, rows):
    table = parse_table(text, "t", expected_names=["name"])
    assert (table.names, table.rows) == (names, rows)


def test_a_long_cell_and_a_spreadsheet_s_full_width_are_read():
    assert parse_table(f'a,b\n1,"{"x" * 200_000}"', "t").rows == [["1", "x" * 200_000]]
    assert parse_table("".join(line + "," * 16_382 + "\n" for line in ("a,b", "1,2")), "t").rows[0][:2] == ["1", "2"]


def test_lines_count_blank_rows_and_breaks_inside_quotes():
    assert parse_table('sep=;\na;b\n1;"x\ny"\n\n2;z', "t").lines == [3, 6]


def test_the_row_limit(monkeypatch):
    monkeypatch.setattr(limits, "CSV_ROWS", 3)
    assert len(parse_table("a,b\n" + "1,2\n" * 3, "t").rows) == 3
    with pytest.raises(InvalidInputError, match="limit of 3 rows"):
        parse_table("a,b\n" + "1,2\n" * 4, "t")


@pytest.mark.parametrize("separator", ",;\t|")
def test_what_csv_writes_is_read_back(separator):
    chance = random.Random(2)
    words = ["Ada", "Smith, Jo", 'say "hi"', "two\nlines", "a;b", "Zoë", "", "x|y"]
    for _ in range(100):
        rows = [[str(n), chance.choice(words), chance.choice(words)] for n in range(chance.randint(3, 20))]
        text = io.StringIO()
        csv.writer(text, delimiter=separator, lineterminator="\n").writerows([["id", "who", "note"], *rows])
        table = parse_table(text.getvalue(), "t")
        assert (table.names, table.rows) == (["id", "who", "note"], rows)
