"""Text as editors and spreadsheets save it, in any common encoding and with any line ending."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NoReturn

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.wording import one_line
from weirkeep.files.decoding import SAVE_AS_TEXT, Decoder
from weirkeep.files.source import CHUNK_BYTES, FETCH_AGAIN, Source, open_file, too_long

_UNPACK = "Unpack it and give the file inside."
_BINARY_FORMATS = (
    (rb"PK\x03\x04.*(xl/|opendocument\.spreadsheet)", "a spreadsheet workbook", SAVE_AS_TEXT),
    (rb"\xd0\xcf\x11\xe0", "a spreadsheet or another Office document", SAVE_AS_TEXT),
    (rb"PK(\x03\x04|\x05\x06)", "a zip archive", _UNPACK),
    (rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]", "an archive", _UNPACK),
    (rb"PAR1[\0\x15]", "a Parquet file", SAVE_AS_TEXT),
    (rb"SQLite format 3\0|.{8}DUCK.\0", "a database", SAVE_AS_TEXT),
    (rb"%PDF-", "a PDF document", SAVE_AS_TEXT),
)
_SAMPLE_BYTES = 4096
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
_WEB_PAGE = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?(<!--.{0,500}?-->\s*){0,5}<(!doctype\s+html|html|head|body|h1|center|script|meta)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_TITLE = re.compile(r"<(?:title|h1)[^>]{0,200}>([^<]{1,100})<", re.IGNORECASE)


class EmptyFileError(InvalidInputError):
    """There is nothing in it but white space."""


def read_text(path: Path | str, *, most_bytes: int) -> str:
    """The file's text, without a byte-order mark and with every line ending as a line feed."""
    with open_file(Path(path)) as file:
        size = os.fstat(file.fileno()).st_size
        data = file.read(_SAMPLE_BYTES)
        _refuse_binary_format(data, str(path))
        # Pipes report no size, so the read is bounded as well.
        if size <= most_bytes:
            data += file.read(max(0, most_bytes + 1 - len(data)))
    if max(size, len(data)) > most_bytes:
        limit = f"{most_bytes / 1e6:g} MB" if most_bytes >= 1e6 else f"{most_bytes:,} bytes"
        raise InvalidInputError(f"{path} is larger than the limit of {limit}.", "Shorten it or split it.")
    return text_in(data, str(path))


def text_in(data: bytes, name: str) -> str:
    """As `read_text` would give it, were it a file."""
    _refuse_binary_format(data[:_SAMPLE_BYTES], name)
    text = Decoder(Source(name, io.BytesIO(data)), data, guess=True).decode(data, final=True)
    return "".join(_tidied([text], name))


def stream_text(source: Source, start: bytes = b"") -> Iterator[str]:
    """The same text as `read_text` gives, in chunks. `start` is what has been read from the file already."""
    start += source.file.read(CHUNK_BYTES)
    _refuse_binary_format(start[:_SAMPLE_BYTES], source.name, "Name its format as the 'type' of the extraction.")
    decoder = Decoder(source, start)
    chunks = chain([start], iter(lambda: source.file.read(CHUNK_BYTES), b""), [b""])
    return _tidied((decoder.decode(chunk, final=not chunk) for chunk in chunks), source.name)


def stream_data(source: Source, expected: str, start: bytes = b"") -> Iterator[str]:
    """The text of a data file, which is neither empty nor a web page. `expected` names its format."""
    chunks = stream_text(source, start)
    first = ""
    while not first.strip():
        if (chunk := next(chunks, None)) is None or len(first) > limits.RECORD_CHARACTERS:
            raise EmptyFileError(f"{source.name} is empty.", FETCH_AGAIN)
        first += chunk
    refuse_web_page(first, source.name, expected)
    return chain([first], chunks)


def refuse_web_page(start: str, name: str, expected: str) -> None:
    if _WEB_PAGE.match(start):
        titled = f" titled '{one_line(title[1])}'" if (title := _TITLE.search(start)) else ""
        raise InvalidInputError(
            f"{name} is an HTML page{titled}, not {expected}.",
            "It may be an error or sign-in page; open the address in a browser.",
        )


def refuse_other_content(start: bytes, name: str, expected: str) -> NoReturn:
    """For a file that lacks the signature of the binary format that is `expected`."""
    if not start.strip():
        raise EmptyFileError(f"{name} is empty.", FETCH_AGAIN)
    refuse_web_page(start.decode("utf-8-sig", "replace"), name, expected)
    raise InvalidInputError(f"{name} is not {expected}.", "Check the file, and the extraction's 'type'.")


def lines_of(chunks: Iterable[str], name: str) -> Iterator[str]:
    """As `str.split` gives them, so the last is empty if the text ends with a line feed."""
    rest, count = "", 0
    for chunk in chunks:
        *lines, rest = (rest + chunk).split("\n")
        yield from lines
        count += len(lines)
        if len(rest) > limits.RECORD_CHARACTERS:
            raise too_long(f"{name}, line {count + 1}", "the line", "Check the file's format.")
    yield rest


def _tidied(chunks: Iterable[str], name: str) -> Iterator[str]:
    held, line = "", 1
    for chunk in chain(chunks, [None]):
        # DOS tools end a file with Ctrl-Z, and files that were joined have a mark at each seam.
        text = held.rstrip("\x1a") if chunk is None else held + chunk.replace("\ufeff", "")
        # What a chunk ends with may be the start of a line ending, or the end of the file.
        end = len(text) if chunk is None else max(len(text.rstrip("\r\x1a")), len(text) - _SAMPLE_BYTES)
        text, held = text[:end], text[end:]
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        if found := _CONTROL_CHARACTER.search(text):
            line += text.count("\n", 0, found.start())
            raise InvalidInputError(f"{name} is not a text file: line {line} holds binary data.", SAVE_AS_TEXT)
        line += text.count("\n")
        if text:
            yield text


def _refuse_binary_format(start: bytes, name: str, instead_of_saving: str = SAVE_AS_TEXT) -> None:
    for signature, kind, fix in _BINARY_FORMATS:
        if re.match(signature, start, re.DOTALL):
            is_readable = kind in ("a spreadsheet workbook", "a PDF document")
            raise InvalidInputError(f"{name} is {kind}, not a text file.", instead_of_saving if is_readable else fix)
