import gzip
import os

import pytest

from tests.support.api_server import Answer
from tests.support.documents import archive, pdf, workbook
from weirkeep.app.connectors.calling import call_connector
from weirkeep.app.connectors.editing import save_connector
from weirkeep.connectors.errors import CallError, Fault
from weirkeep.core.actors import Access, Actor
from weirkeep.core.errors import ForbiddenError, InvalidInputError

RECORDS = [{"id": "007", "name": "Café"}, {"id": "12345678901234567890", "name": "Nord"}]
CSV = "id,name\n007,Café\n12345678901234567890,Nord\n".encode()
LINES = ['{"id": "007", "name": "Café"}', '{"id": "12345678901234567890", "name": "Nord"}']
FILES = {
    "csv": (CSV, ""),
    "json": (f'{{"data": [{",".join(LINES)}]}}'.encode(), "results_path: data"),
    "jsonl": ("\n".join(LINES).encode(), ""),
    "xml": (
        "<a><b><id>007</id><name>Café</name></b><b><id>12345678901234567890</id><name>Nord</name></b></a>".encode(),
        "results_path: b",
    ),
    "xlsx": (workbook([["id", "name"], *(list(each.values()) for each in RECORDS)]), ""),
    "pdf": (pdf("Café"), ""),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("local", [True, False], ids=["file", "url"])
@pytest.mark.parametrize("kind", FILES)
def test_every_format_from_everywhere(desk, site, kind, local, pack):
    content, options = FILES[kind]
    desk.write("export", pack(content))
    site.on("/export", pack(content))
    desk.define("file_parser", f"path: export\nextraction: {{type: {kind}, {options}}}", local=local)
    assert desk.call().results == ([{"page": 1, "text": "Café"}] if kind == "pdf" else RECORDS)


@pytest.mark.parametrize("kind", FILES)
def test_what_a_server_sends_instead_is_named(desk, site, kind):
    content, options = FILES[kind]
    desk.define("file_parser", f"path: export\nextraction: {{type: {kind}, {options}}}")
    for answer, cause in [
        (b"", "is empty"),
        ("<!doctype html><title>Maintenance</title>", "HTML page titled 'Maintenance'"),
        (Answer(content, break_after=len(content) - 5), "broke off"),
        (gzip.compress(content)[:-6], "cut short"),
        (Answer(content, 206), "only a part"),
    ]:
        site.on("/export", answer)
        with pytest.raises(CallError, match=cause):
            desk.call()


def test_the_charset_of_a_download(desk, site):
    site.on("/a.csv", Answer(CSV, headers={"Content-Type": "text/csv; charset=iso-8859-1"}))
    desk.define("file_parser", "path: a.csv")
    with pytest.raises(CallError, match=r"wrong charset.*Set 'encoding'"):
        desk.call()
    desk.define("file_parser", "path: a.csv\nextraction: {type: csv, encoding: utf-8}")
    assert desk.call().results == RECORDS


def test_a_limit_says_that_there_is_more_and_stops_the_download(desk, site):
    def endless():
        yield b"id,name\n"
        while True:
            yield b"1,a name\n" * 5000

    site.on("/a.csv", lambda _: Answer(endless()))
    desk.define("file_parser", "path: a.csv")
    assert (desk.call(limit=3).count, desk.call(limit=500).has_more) == (3, True)
    site.on("/a.csv", CSV)
    assert desk.call(limit=2).has_more is False


def test_a_renamed_column_is_a_change_of_shape(desk):
    desk.write("a.csv", CSV)
    columns = "columns: [{header: ID, field: key}, {header: %s, field: label}]"
    desk.define("file_parser", f"path: a.csv\nextraction: {{type: csv, {columns % 'Name'}}}", local=True)
    assert desk.call().results[0] == {"key": "007", "label": "Café"}
    desk.define("file_parser", f"path: a.csv\nextraction: {{type: csv, {columns % 'Title'}}}", local=True)
    with pytest.raises(CallError, match="no column 'Title'") as caught:
        desk.call()
    assert caught.value.fault == Fault.WRONG_SHAPE


def test_rows_are_not_left_out_in_silence(desk):
    desk.write("a.csv", "Sales\n\nid,amount\n1,5\n2,6\nTotal,11\n")
    desk.define("file_parser", "path: a.csv", local=True)
    result = desk.call()
    assert result.count == 2 and "line 1 above" in result.warnings[0] and "line 6 looked" in result.warnings[1]


def test_fields_that_match_nothing(desk):
    desk.write("a.xml", FILES["xml"][0])
    endpoint = "path: a.xml\nextraction: {type: xml, results_path: b, fields: {%s}}"
    desk.define("file_parser", endpoint % "key: id, label: title", local=True)
    assert desk.call().warnings == ["No record has a value for label."]
    desk.define("file_parser", endpoint % "label: title", local=True)
    with pytest.raises(CallError, match="None of the fields matches"):
        desk.call()


def test_an_error_message_is_not_a_record(desk, site):
    site.on("/a.json", {"error": "export expired"})
    desk.define("file_parser", "path: a.json")
    with pytest.raises(CallError, match="export expired"):
        desk.call()


def test_patterns(desk):
    for name in ("in/b.CSV", "in/2024/a.csv", "in/.hidden.csv", "in/~$b.csv", "in/notes.txt"):
        desk.write(name, "id,name\n1,x\n")
    desk.write("in/c.csv", archive({"inner.csv": CSV}))
    desk.define("file_parser", "path: in/**/*.csv", local=True)
    assert [each["_file"] for each in desk.call().results] == [
        "in/2024/a.csv",
        "in/b.CSV",
        *["inner.csv in in/c.csv"] * 2,
    ]
    desk.define("file_parser", "path: in/{start}*.csv\nparameters: [{name: start}]", local=True)
    assert desk.call(start="b").count == 1
    with pytest.raises(CallError, match=r"No file matches in/\?\*\.csv"):
        desk.call(start="?")
    desk.write("in/b2.csv", "")
    with pytest.raises(CallError, match=r"in/b2\.csv is empty"):
        desk.call(start="b")


def test_a_pattern_does_not_lead_out_of_a_shared_folder(desk):
    editor = Actor("editor", Access.EDITOR)
    link = desk.write("shared/a.csv", CSV).with_name("b.csv")
    save_connector(desk.project, editor, "id: own\ntype: file_parser\nendpoints: {get: {path: shared/*.csv}}")
    assert call_connector(desk.project, editor, "own", "get").count == 2
    link.symlink_to(desk.write("private.csv", CSV))
    with pytest.raises(ForbiddenError, match=r"shared/b\.csv is not in a shared folder"):
        call_connector(desk.project, editor, "own", "get")


def test_a_pipe_is_refused_rather_than_waited_for(desk):
    os.mkfifo(desk.project.root / "pipe.csv")
    desk.define("file_parser", "path: pipe.csv", local=True)
    with pytest.raises(CallError, match="is a pipe"):
        desk.call()


@pytest.mark.parametrize(
    ("endpoint", "cause"),
    [
        ("path: a.xml", "extraction' is missing"),
        ("path: a\nextraction: {type: xml}", "line 6.*xml needs 'results_path'"),
        ("path: a\nextraction: {type: xml, results_path: 'x:a'}", "prefix 'x'"),
        ("path: a\nextraction: {type: csv, sheet: One}", "csv has no use for 'sheet'"),
        ("path: a\nextraction: {type: csv, encoding: utf-9}", "an encoding such as"),
        ("path: a.json\npagination: {type: page}", "has no use with the type file_parser"),
    ],
)
def test_wrong_definitions(desk, endpoint, cause):
    desk.define("file_parser", endpoint, local=True)
    with pytest.raises(InvalidInputError, match=cause):
        desk.call()


def typed_column(desk, field, cells):
    desk.write("typed.csv", "n;x\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells)))
    extraction = "extraction: {type: csv, header: true, separator: ;}"
    desk.define(
        "file_parser", f"path: typed.csv\n{extraction}\noutput_schema: {{fields: [{{name: x, {field}}}]}}", local=True
    )


@pytest.mark.parametrize(
    ("field", "cells", "values"),
    [
        ("type: date", ["01/02/2024", "N/A", "31/01/2024"], ["2024-02-01", None, "2024-01-31"]),
        ("type: date", ["01/02/2024", "1/31/24", "3 March 2024"], ["2024-01-02", "2024-01-31", "2024-03-03"]),
        ("type: datetime, day_first: true", ["1.2.2024 14:30 CET"], ["2024-02-01T14:30:00+01:00"]),
        ("type: date", ["46095", "2026-03-02", "20260421"], ["2026-03-14", "2026-03-02", "2026-04-21"]),
        ("type: datetime", ["46095,5", "20260314123000"], ["2026-03-14T12:00:00", "2026-03-14T12:30:00"]),
        ("type: datetime", ["1700000000", "1700000000000"], ["2023-11-14T22:13:20+00:00"] * 2),
        ("type: number", ["1.234", "1.234,5", "-", "(7,50 €)"], [1234, 1234.5, None, -7.5]),
        ("type: number", ["1.234", "2", "1e3"], [1.234, 2, 1000]),
        ("type: integer, decimal: .", ["1,200", "12345678901234567890"], [1200, 12345678901234567890]),
        ("type: boolean", ["yes", "n/a"], [True, None]),
        ("type: string", ["N/A", "1.234,5"], ["N/A", "1.234,5"]),
    ],
)
def test_a_typed_column_is_read_as_its_author_wrote_it(desk, field, cells, values):
    typed_column(desk, field, cells)
    assert [record["x"] for record in desk.call().results] == values
    assert desk.call(limit=1).results[0]["x"] == values[0]


@pytest.mark.parametrize(
    ("field", "cells", "cause"),
    [
        ("type: date", ["01/02/2024"], "record 1 can be read in two ways.*day_first"),
        ("type: date", ["31/01/2024", "01/31/2024"], "record 2 is not written like the rest"),
        ("type: number", ["1,234"], "two ways.*decimal"),
        ("type: number", ["1.234"] * 500 + ["1.234,5"], "record 501 is not written like the rest"),
        ("type: number", ["$5", "5 €"], "record 2 is in €"),
        ("type: date", ["123456"], "not of the type date"),
        ("type: number", ["many"], "not of the type number"),
    ],
)
def test_a_typed_column_is_never_guessed(desk, field, cells, cause):
    typed_column(desk, field, cells)
    with pytest.raises(CallError, match=cause):
        desk.call()
