import csv
import io
import random

import pytest

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.files.rows import csv_records

ORDERS = 'id,zip,note\n12345678901234567890123,00501,"café, two\nlines"\n2,02134,\n'
RECORDS = [
    {"id": "12345678901234567890123", "zip": "00501", "note": "café, two\nlines"},
    {"id": "2", "zip": "02134", "note": None},
]
RUSSIAN = "имя,город\nПётр,Москва\n"  # noqa: RUF001


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be", "utf-32"])
def test_ids_and_zeros_survive_any_encoding(source, any_chunks, encoding, ending):
    assert list(csv_records(source(ORDERS.replace("\n", ending).encode(encoding)))) == RECORDS


def test_it_reads_no_further_than_it_is_asked(source):
    big = source("id,name\n" + "1,some name\n" * 200_000)
    assert next(csv_records(big)) == {"id": "1", "name": "some name"}
    assert big.file.tell() < 600_000


def test_titles_and_totals_around_a_long_table(source):
    content = "Sales report\n\nid;amount\n" + "".join(f"{n};1,5\n" for n in range(500)) + "Total;750\n"
    assert [record["id"] for record in csv_records(source(content))] == [str(n) for n in range(500)]


@pytest.mark.parametrize(
    ("content", "options", "records"),
    [
        ("a,a,b\nx,y,z\n", {}, [{"a": "x", "a_2": "y", "b": "z"}]),
        ("a,b,\n1,x,\n2,y,z\n", {}, [{"a": "1", "b": "x"}, {"a": "2", "b": "y", "3": "z"}]),
        ("a,b\n", {}, []),
        ("a\n", {"header": True}, []),
        ("1,2\n3,4\nTotal,6", {"header": True}, [{"1": "3", "2": "4"}, {"1": "Total", "2": "6"}]),
        ("x,y\n", {"header": False}, [{"1": "x", "2": "y"}]),
        ("a,b\nx\ny", {"header": True}, [{"a": "x", "b": None}, {"a": "y", "b": None}]),
        ("Order  No,b\n07,y", {"wanted": [("id", "order no")]}, [{"id": "07"}]),
        ("a~b\n1~2", {"separator": "~"}, [{"a": "1", "b": "2"}]),
    ],
)
def test_headers(source, content, options, records):
    assert list(csv_records(source(content), **options)) == records


def test_a_missing_column(source):
    with pytest.raises(NotFoundError, match=r"no column 'amout'. Did you mean 'amount'"):
        list(csv_records(source("id,amount\n1,2\n"), [("sum", "amout")]))


@pytest.mark.parametrize(
    ("content", "hints", "cause"),
    [
        (" \n", {}, "data is empty"),
        ("<!DOCTYPE html><title>Sign in</title>", {}, "HTML page titled 'Sign in', not CSV"),
        ('{"error": "no", "code": 3}', {}, "is JSON, not CSV"),
        ("<Error><Code>AccessDenied</Code></Error>", {}, "is XML, not CSV"),
        ("Service Unavailable", {}, "holds only the line 'Service Unavailable'"),
        ("id,name,city\n1,a,b\n2,c", {}, "cut short: line 3 ends after 2 of 3 cells"),
        ('id,name\n1,a\n2,"b', {}, "line 3: a quote is opened and not closed, or the file is cut short"),
        ("id,name\n1,é\n2,é".encode()[:-1], {}, "cut short within a character"),
        ("id,name\n1,a\n2,b,c\n3,d\n", {}, "line 3: the row has 3 cells"),
        (ORDERS.encode("cp1252"), {"charset": "utf-8"}, "wrong charset: it is said to be utf-8, but line 2"),
        (ORDERS, {"charset": "ISO-8859-1"}, "wrong charset: .* line 2 is UTF-8"),
        (ORDERS, {"charset": "rot13"}, "charset 'rot13', which is not known"),
        (ORDERS, {"charset": "unicode_escape"}, "which is not known"),
        (ORDERS.encode() + "3,4,é\n".encode("cp1252"), {}, "wrong charset: it mixes encodings"),
        (RUSSIAN.encode("cp1251"), {}, "wrong charset: it is neither UTF-8 nor Windows-1252"),
        ("名前,都市\n太郎,東京\n".encode("shift_jis"), {}, "wrong charset"),
    ],
)
def test_refusals(source, content, hints, cause):
    with pytest.raises(InvalidInputError, match=cause):
        list(csv_records(source(content, **hints)))


@pytest.mark.parametrize("hints", [{"encoding": "cp1251", "charset": "utf-8"}, {"charset": "windows-1251"}])
def test_a_named_encoding(source, hints):
    assert list(csv_records(source(RUSSIAN.encode("cp1251"), **hints))) == [{"имя": "Пётр", "город": "Москва"}]


def test_an_endless_line_is_refused(source, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 1000)
    with pytest.raises(InvalidInputError, match="line 2: the line is longer"):
        list(csv_records(source("a,b\n" + "1," * 1000)))


def test_what_csv_writes_is_read_back(source, any_chunks):
    chance, words = random.Random(7), ["007", "a,b", 'say "hi"', "two\nlines", "Zoë", "日本", "=1+1"]
    rows = [{"id": str(n), "a": chance.choice(words), "b": chance.choice(words)} for n in range(400)]
    written = io.StringIO()
    csv.writer(written).writerows([["id", "a", "b"], *map(dict.values, rows)])
    assert list(csv_records(source(written.getvalue()))) == rows
