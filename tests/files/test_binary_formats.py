import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from datetime import date, datetime

import pytest
from pypdf import PdfWriter, apply_configuration

from tests.support.documents import archive, pdf, workbook
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, NotFoundError
from weirkeep.files.archives import unpacked
from weirkeep.files.pdf import pdf_records
from weirkeep.files.workbook import xlsx_records

TEXT = b"id,name\n" + b"".join(b"%d,name\n" % n for n in range(2000))
PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zip": lambda data: archive({"a.csv": data}),
}


def contents(source, members="*.csv"):
    return {each.name: each.file.read() for each in unpacked(source, members)}


def rewritten(book, old, new):
    with zipfile.ZipFile(io.BytesIO(book)) as parts:
        assert old in parts.read("xl/worksheets/sheet1.xml")
        return archive({name: parts.read(name).replace(old, new) for name in parts.namelist()})


@pytest.mark.parametrize("kind", PACKERS)
def test_compressed_files(source, kind, monkeypatch):
    packed = PACKERS[kind](TEXT)
    assert list(contents(source(packed)).values()) == [TEXT]
    with pytest.raises(InvalidInputError, match="cut short"):
        contents(source(packed[:-30]))
    monkeypatch.setattr(limits, "UNPACKED_ALLOWANCE_BYTES", 1000)
    assert list(contents(source(packed)).values()) == [TEXT]
    with pytest.raises(InvalidInputError, match="decompression bomb"):
        contents(source(PACKERS[kind](b"0" * 600_000)))


def test_members_of_an_archive(source):
    packed = archive({"b.CSV": "2", "x/a.csv": "1", "__MACOSX/._a.csv": "", "readme.txt": ""})
    assert contents(source(packed)) == {"b.CSV in data": b"2", "x/a.csv in data": b"1"}
    with pytest.raises(NotFoundError, match=r"No file in data matches '\*.xml'. It holds b.CSV"):
        contents(source(packed), "*.xml")


def test_a_sheet_keeps_types_ids_and_zeros(source):
    rows = [
        ["Orders of May"],
        [],
        ["id", "zip", "ein", "amount", "paid", "day", "at"],
        ["12345678901234567890", 501, 42103580, 0, False, date(2024, 5, 1), datetime(2024, 5, 1)],
        [123456789012345, "00501", None, 1.5, True, date(2024, 5, 2), datetime(2024, 5, 2, 9, 30)],
        ["Total", None, None, 1.5],
    ]
    records = list(xlsx_records(source(workbook(rows, {"B4": "00000", "C4": "00\\-0000000"}))))
    assert list(records[0]) == rows[2]
    assert [list(record.values()) for record in records] == [
        ["12345678901234567890", "00501", "04-2103580", 0, False, "2024-05-01", "2024-05-01T00:00:00"],
        [123456789012345, "00501", None, 1.5, True, "2024-05-02", "2024-05-02T09:30:00"],
    ]


def test_a_sheet_that_understates_its_size_is_read_whole(source):
    book = rewritten(workbook([["a", "b"], [1, 2], [3, 4]]), b'ref="A1:B3"', b'ref="A1:A1"')
    assert list(xlsx_records(source(book), sheet="orders")) == [{"a": 1, "b": 2}, {"a": 3, "b": 4}]


def test_a_sheet_is_chosen_only_if_no_other_could_hold_data(source):
    rows = [[], [None, "a", "b"], [None, 1, 2]]
    assert list(xlsx_records(source(workbook(rows, others={"Blank": None})))) == [{"a": 1, "b": 2}]
    book = workbook(rows, others={"Cover": "Exported today"})
    assert list(xlsx_records(source(book), sheet="Orders")) == [{"a": 1, "b": 2}]
    told = []
    assert list(xlsx_records(source(book), tell_choice=told.append)) == [{"a": 1, "b": 2}]
    assert ["only Orders holds a table" in each for each in told] == [True]
    for book in (workbook(rows, others={"Cover": 12.5}), workbook([["a"], [1]], others={"Cover": "Exported today"})):
        with pytest.raises(InvalidInputError, match="several sheets: Cover, Orders"):
            list(xlsx_records(source(book)))


def test_formulas_give_their_saved_values(source):
    book = workbook([["a", "b", "c"], [1, None, "=A2*2"]], {"B2": "0.00"})
    with pytest.raises(InvalidInputError, match="formula in C2 has never been calculated"):
        list(xlsx_records(source(book)))
    calculated = rewritten(book, b"</f><v></v>", b"</f><v>2</v>")
    assert list(xlsx_records(source(calculated))) == [{"a": 1, "b": None, "c": 2}]


def test_bad_workbooks(source):
    book = workbook([["a", "b"], [1, 2]])
    with pytest.raises(NotFoundError, match=r"no sheet 'Order'. Did you mean 'Orders'"):
        list(xlsx_records(source(book), sheet="Order"))
    for content, cause in [
        (b"", "is empty"),
        (b"<html><title>Expired</title>", "HTML page titled 'Expired'"),
        (TEXT, "is not an XLSX workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "old .xls workbook, or has a password"),
        (book[:-100], "cut short"),
        (rewritten(book, b"</sheetData>", b""), "damaged"),
        (workbook([]), "is empty"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            list(xlsx_records(source(content)))


def test_pdf_pages(source):
    pages = list(pdf_records(source(pdf("Café 007", "", "End"))))
    assert pages == [{"page": 1, "text": "Café 007"}, {"page": 2, "text": None}, {"page": 3, "text": "End"}]


def saved_again(content, change):
    writer, saved = PdfWriter(clone_from=io.BytesIO(content)), io.BytesIO()
    change(writer)
    writer.write(saved)
    return saved.getvalue()


PDF_VARIANTS = {
    "byte-order mark": lambda content: b"\xef\xbb\xbf" + content,
    "headers before": lambda content: b"HTTP/1.1 200 OK\r\n\r\n" + content,
    "padding after": lambda content: content + bytes(8192),
    "page after": lambda content: content + b"<p>Thank you</p>\n" * 1000,
    "rotated": lambda content: saved_again(content, lambda writer: writer.pages[0].rotate(90)),
    "empty password": lambda content: saved_again(content, lambda writer: writer.encrypt("", "x", algorithm="AES-128")),
    "ligature": lambda _: pdf(r"Caf\351 of\256ce").replace(b"/WinAnsiEncoding", b"<</Differences[174/fi 233/eacute]>>"),
}


@pytest.mark.parametrize("variant", PDF_VARIANTS)
def test_a_pdf_reads_alike_however_it_was_saved(source, variant):
    content = PDF_VARIANTS[variant](pdf("Café office"))
    assert list(pdf_records(source(content))) == [{"page": 1, "text": "Café office"}]


def test_no_text_is_lost_on_a_page_with_very_many_forms(source):
    content = pdf("", pack=lambda _: zlib.compress(b"/Form Do " * 30), form=b"BT /F1 9 Tf (x) Tj ET")
    with apply_configuration(xform_maximum_invocations_per_extraction=10):
        assert next(pdf_records(source(content)))["text"].count("x") == 30


def test_bad_pdf_documents(source, capsys):
    writer, locked = PdfWriter(clone_from=io.BytesIO(pdf("Text"))), io.BytesIO()
    writer.encrypt("password")
    writer.write(locked)
    for content, cause in [
        (b"", "is empty"),
        (b"<html>", "HTML page"),
        (pdf("Text")[:-40], "cut short"),
        (pdf("Text") + b"9 0 obj\n<< /Type /Page", "cut short"),
        (pdf(""), "holds no text; it may be a scan"),
        (locked.getvalue(), "password"),
        (pdf("Text", pack=lambda data: b"\xff" * 40), "page 1, is damaged"),
        (pdf("Text", pack=lambda data: zlib.compress(data + b" " * 76_000_000, 1)), "decompression bomb"),
    ]:
        with pytest.raises(InvalidInputError, match=cause):
            list(pdf_records(source(content)))
    assert capsys.readouterr().err == ""
