"""Workbooks, PDF documents and archives, made in memory."""

import io
import zipfile
import zlib

from openpyxl import Workbook


def workbook(rows, formats=None, title="Orders", others=None):
    book, saved = Workbook(), io.BytesIO()
    book.active.title = title
    for row in rows:
        book.active.append(row)
    for cell, number_format in (formats or {}).items():
        book.active[cell].number_format = number_format
    for name, text in (others or {}).items():
        book.create_sheet(name, 0)["A1"] = text
    book.save(saved)
    return saved.getvalue()


def archive(files):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as packed:
        for name, content in files.items():
            packed.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return saved.getvalue()


def pdf(*texts, pack=zlib.compress, form=None):
    """`form` is the content of what a page may draw with `/Form Do`."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(texts)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(texts)} >>".encode(),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    fonts = "/Font << /F1 3 0 R >>"
    resources = fonts + (f" /XObject << /Form {4 + 2 * len(texts)} 0 R >>" if form else "")
    for at, text in enumerate(texts):
        stream = pack(f"BT /F1 12 Tf 72 720 Td ({text}) Tj ET".encode("cp1252"))
        page = f"/Parent 2 0 R /MediaBox [0 0 612 792] /Resources << {resources} >> /Contents {5 + 2 * at} 0 R"
        objects.append(f"<< /Type /Page {page} >>".encode())
        objects.append(b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(stream), stream))
    if form:
        stream, head = zlib.compress(form), f"/Subtype /Form /BBox [0 0 612 792] /Resources << {fonts} >>".encode()
        objects.append(b"<< %s /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (head, len(stream), stream))
    content, index = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(content)
        content += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    ending = b"xref\n0 %d\n%strailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n"
    return content + ending % (len(objects) + 1, index, len(objects) + 1, len(content))
