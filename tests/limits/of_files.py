"""Past the limits on files."""

import gzip
import io
import json
import zipfile
import zlib
from typing import Any

from pydantic import RootModel

from tests.limits.table import case, past, sparse
from tests.support.documents import archive, pdf, workbook
from weirkeep.agents.detectors.folders import Folder
from weirkeep.agents.thinking.attachments import Attacher
from weirkeep.app.keeping import archive as backups
from weirkeep.app.outputs.documents import add_document
from weirkeep.catalog.lineage.sources.manifest import read_manifest
from weirkeep.cli.batch import answer_batch
from weirkeep.connectors.openapi.draft import draft_from_openapi
from weirkeep.core.actors import COMMAND_LINE
from weirkeep.files.archives import unpacked
from weirkeep.files.feed import read_feed
from weirkeep.files.html_page import parse_html
from weirkeep.files.html_table import read_html_table
from weirkeep.files.json_file import parse_json
from weirkeep.files.json_stream import json_records, jsonl_records
from weirkeep.files.pdf import pdf_records
from weirkeep.files.rows import csv_records
from weirkeep.files.source import Source, reader_of
from weirkeep.files.table import parse_table, read_table
from weirkeep.files.workbook import xlsx_records
from weirkeep.files.xml_stream import XmlQuery, xml_records
from weirkeep.files.yaml_file import parse_document, read_document
from weirkeep.semantic.importing.reading import gather

ANY = RootModel[Any]


def source(content):
    return Source("it", io.BytesIO(content if isinstance(content, bytes) else content.encode()))


def endless(start, piece=b"x"):
    def chunks():
        yield start
        while True:
            yield piece * 100_000

    return Source("it", reader_of(chunks()))


def yaml(text):
    return parse_document(text, "it", ANY)


def xml(given):
    return list(xml_records(given, XmlQuery.of("a", {}, {}, ())))


def unpack(content):
    return [len(each.file.read()) for each in unpacked(source(content), "*")]


def changed_workbook(part, change):
    with zipfile.ZipFile(io.BytesIO(workbook([["a", "b"], [1, 2]]))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    return list(xlsx_records(source(archive(parts | {part: change(parts.get(part))}))))


def declaring(name, size):
    """A zip whose directory gives a member this size. It is large enough itself to be no bomb."""
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as packed:
        packed.writestr(name, bytes(size // 100))
        packed.getinfo(name).file_size = size
    return saved.getvalue()


def laughs(merging=False):
    line = "a{0}: &a{0} {{<<: [{1}]}}\n" if merging else "a{0}: &a{0} [{1}]\n"
    return "a0: &a0 {k: v}\n" + "".join(line.format(n + 1, f"*a{n}," * 9) for n in range(12))


past("YAML_BYTES", "file", lambda desk, n: read_document(sparse(desk, "big", n), ANY))
past("YAML_BYTES", "device", lambda desk, n: read_document("/dev/zero", ANY))
past("YAML_DEPTH", "brackets", lambda _, n: yaml("[" * n + "]" * n))
past("YAML_DEPTH", "alias of itself", lambda _, n: yaml("a: &a [*a]"))
past("YAML_VALUES", "list", lambda _, n: yaml("- a\n" * (n - 1)), lowered=5000)
past("YAML_ALIASED_VALUES", "lists of lists", lambda _, n: yaml(laughs()))
past("YAML_ALIASED_VALUES", "merges of merges", lambda _, n: yaml(laughs(merging=True)))
past("YAML_ALIASED_CHARACTERS", "long text", lambda _, n: yaml(f"- &a {'x' * (n // 100 + 1)}\n" + "- *a\n" * 100))
past("JSON_DEPTH", "file", lambda _, n: parse_json("[" * n + "]" * n, "it", ""))
past("JSON_DEPTH", "brackets alone", lambda _, n: parse_json("[" * 1_000_000, "it", ""))
past("JSON_DEPTH", "record", lambda _, n: list(jsonl_records(source('{"a":' * n + "1" + "}" * n))))
past("JSON_DEPTH", "OpenAPI", lambda _, n: draft_from_openapi("[" * n + "]" * n, "it"))
past("BATCH_BYTES", "file", lambda desk, n: answer_batch(sparse(desk, "big", n), ANY, str))
past("MANIFEST_BYTES", "file", lambda desk, n: read_manifest(sparse(desk, "big", n)))
past("OSSIE_JSON_BYTES", "file", lambda desk, n: gather(sparse(desk, "big.json", n), None))
past("OPENAPI_BYTES", "text", lambda _, n: draft_from_openapi(" " * n, "it"))

past("CSV_BYTES", "file", lambda desk, n: read_table(sparse(desk, "big", n)))
past("CSV_ROWS", "file", lambda _, n: parse_table("a,b\n" + "1,2\n" * n, "it"), lowered=1000)
past("CSV_CELLS", "file", lambda _, n: parse_table(("12," * 99 + "12\n") * (n // 100 + 1), "it"), lowered=2000)
past("COLUMNS", "header", lambda _, n: parse_table(",".join(map(str, range(n))), "it"))
past("COLUMNS", "row of a stream", lambda _, n: list(csv_records(source("a,b\n" + ("1" + "," * n + "\n") * 3))))
past("RECORD_CHARACTERS", "line", lambda _, n: list(csv_records(endless(b"a,b\n"))))
past("RECORD_CHARACTERS", "open quote", lambda _, n: list(csv_records(endless(b'a,b\n"', b"x" * 99 + b"\n"))))
past("RECORD_CHARACTERS", "JSON", lambda _, n: list(json_records(endless(b'["'))))
past("RECORD_CHARACTERS", "XML text", lambda _, n: xml(endless(b"<a>")))
past("RECORD_CHARACTERS", "XML comment", lambda _, n: xml(endless(b"<a><!--")))
past("XML_DEPTH", "elements", lambda _, n: xml(source("<a>" * n + "</a>" * n)))
past("FEED_BYTES", "stream", lambda _, n: read_feed(endless(b"<rss>", b"&")))
past("UNPACKED_RATIO", "gzip", lambda _, n: unpack(gzip.compress(bytes(1_000_000)) * 5000))
past("UNPACKED_ALLOWANCE_BYTES", "zip", lambda _, n: unpack(archive({"a": bytes(n)})))
past("WATCHED_FILES", "folder", lambda desk, n: Folder(folder_of(desk, n)).listing(), lowered=20)
past("DOCUMENT_BYTES", "file", lambda d, n: add_document(d.project, COMMAND_LINE, sparse(d, "a.md", n), in_place=False))


def folder_of(desk, files):
    return [sparse(desk, f"inbox/{number}", 0) for number in range(files)][-1].parent


@case("RECORD_CHARACTERS", says="declares an entity")
def entities_of_entities(_, n):
    entities = "".join(f'<!ENTITY e{at + 1} "{f"&e{at};" * 9}">' for at in range(12))
    return xml(source(f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><a>&e12;</a>'))


@case("OPENAPI_MERGED_KEYS")
def merges(_, n):
    base = json.dumps(dict.fromkeys(range(1002), 0))
    return draft_from_openapi(f"- &a {base}\n" + "- {<<: *a}\n" * (n // 1000 + 1), "it")


@case("OPENAPI_OPERATIONS")
def operations(_, n):
    return draft_from_openapi(json.dumps({"openapi": "3", "paths": {f"/{at}": {"get": {}} for at in range(n)}}), "it")


@case("HTML_TABLE_CELLS")
def spans(_, n):
    page = parse_html("<table><tr><td colspan=1000 rowspan=0>a" + "<tr>" * (n // 1000 + 1) + "</table>", "it")
    return read_html_table(page.find(".//table"), "it")


@case("UNPACKED_RATIO", says="method that is not read")
def zip_whose_sizes_cannot_be_checked(_, n):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as packed:
        packed.writestr("a", "a")
    return unpack(saved.getvalue())


@case("UNPACKED_ALLOWANCE_BYTES")
def page_of_a_pdf(_, n):
    return list(pdf_records(source(pdf("a", pack=lambda content: zlib.compress(content + b" " * n, 1)))))


@case("UNPACKED_ALLOWANCE_BYTES", lowered=400_000)
def operations_in_a_pdf(_, n):
    return list(pdf_records(source(pdf("a", pack=lambda content: zlib.compress(content + b" q Q" * (n // 40))))))


@case("UNPACKED_ALLOWANCE_BYTES")
def padding_in_a_form_of_a_pdf(_, n):
    return list(pdf_records(source(pdf("a", pack=lambda _: zlib.compress(b"/Form Do " * 4000), form=b" " * (n // 2)))))


@case("WORKBOOK_SHARED_BYTES")
def shared_text(_, n):
    return list(xlsx_records(source(declaring("xl/sharedStrings.xml", n))))


@case("SHEET_ROWS")
def number_of_a_row(_, n):
    return changed_workbook("xl/worksheets/sheet1.xml", lambda sheet: sheet.replace(b'row r="2"', b'row r="%d"' % n))


@case("ATTACHMENT_BYTES")
def attachment(desk, n):
    return Attacher(lambda name: sparse(desk, name, n), 1, lambda: None).attached({"file_id": "a.png"})


@case("BACKUP_MANIFEST_BYTES")
def a_backups_manifest(desk, n):
    (path := desk.project.root / "backup.zip").write_bytes(declaring("manifest.json", n))
    backups.unpack(path, None)
