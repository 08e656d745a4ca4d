"""The text of a PDF document, a page at a time."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from unicodedata import normalize

from pypdf import PageObject, PdfReader, apply_configuration
from pypdf.errors import FileNotDecryptedError, LimitReachedError

from weirkeep.core.errors import InvalidInputError
from weirkeep.files.archives import peek, refuse_bomb, seekable
from weirkeep.files.source import FETCH_AGAIN, Source
from weirkeep.files.text import refuse_other_content

# The modules of pypdf whose warnings mean that text was lost. The others' concern what it has mended.
_LOSSES = ("pypdf.filters",)
_BYTES_AN_OPERATION, _BYTES_A_FORM = 20, 500
_TAIL_BYTES = 1 << 20
# Typesetters join letters, and "office" would then not be found.
_LIGATURES = {code: normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_warned: ContextVar[list[str] | None] = ContextVar("warned", default=None)


class NoTextError(InvalidInputError):
    """The document is sound, as a scan is."""


class _Listener(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if (names := _warned.get()) is not None:
            names.append(record.name)


logging.getLogger("pypdf").addHandler(_Listener(logging.WARNING))
logging.getLogger("pypdf").propagate = False


def pdf_records(source: Source) -> Iterator[dict[str, Any]]:
    """`page` counts from 1, and `text` is None on a page that has none."""
    with seekable(source) as source:
        _check(source)
        with _reading(source.name):
            pages = PdfReader(source.file).pages
            count = len(pages)
        has_text, work = False, _Work(source)
        for number in range(1, count + 1):
            with _reading(f"{source.name}, page {number},"):
                text = work.text_of(pages[number - 1]).strip().encode("utf-8", "replace").decode()
            text = normalize("NFC", text.translate(_LIGATURES))
            has_text |= bool(text)
            yield {"page": number, "text": text or None}
    if not has_text:
        raise NoTextError(f"{source.name} holds no text; it may be a scan.", "Run it through OCR first.")


class _Work:
    """Pages can share their content, and forms can draw each other, so a small file can stand for any amount."""

    def __init__(self, source: Source) -> None:
        self._name, self._packed, self._size = source.name, source.file.seek(0, 2), 0

    def text_of(self, page: PageObject) -> str:
        if (content := page.get_contents()) is not None:
            self._add(len(content.get_data()))
        text_of_form = page.extract_xform_text

        def counted_first(form: Any, *given: Any, **named: Any) -> str:
            self._add(_BYTES_A_FORM + len(form.get_data()))
            return text_of_form(form, *given, **named)

        page.extract_xform_text = counted_first  # type: ignore[method-assign,assignment]
        # Past its own limit, which a chart's markers can reach, pypdf would drop the text of further forms.
        with apply_configuration(xform_maximum_invocations_per_extraction=sys.maxsize):
            text = page.extract_text(visitor_operand_before=lambda *_: self._add(_BYTES_AN_OPERATION))
        # pypdf swallows what is raised within a form.
        self._add(0)
        return text

    def _add(self, size: int) -> None:
        self._size += size
        refuse_bomb(self._name, self._size, self._packed, "print it to a new PDF")


def _check(source: Source) -> None:
    if b"%PDF-" not in (start := peek(source, 4096)):
        refuse_other_content(start, source.name, "a PDF document")
    source.file.seek(max(0, source.file.seek(0, 2) - _TAIL_BYTES))
    _, end, rest = source.file.read().rpartition(b"%%EOF")
    # Servers and mail add padding or a page after the end. An object there begins a later part, whose end is lost.
    if not end or re.search(rb"\d \d{1,5} obj\b", rest):
        raise InvalidInputError(f"{source.name} is cut short.", FETCH_AGAIN)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    warned: list[str] = []
    token = _warned.set(warned)
    try:
        yield
        is_sound = not any(each in _LOSSES for each in warned)
    except FileNotDecryptedError:
        raise InvalidInputError(f"{name} is protected by a password.", "Save a copy without one.") from None
    except LimitReachedError:
        raise InvalidInputError(f"{name} unpacks to too much, as a decompression bomb does.", FETCH_AGAIN) from None
    except InvalidInputError:
        raise
    except Exception:
        # pypdf lets through whatever a damaged object makes it meet.
        is_sound = False
    finally:
        _warned.reset(token)
    if not is_sound:
        raise InvalidInputError(f"{name} is damaged.", FETCH_AGAIN)
