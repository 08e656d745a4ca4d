"""Feeds XML to the parser a chunk at a time. Entities are off: a document that declares one is refused."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NoReturn
from xml.parsers import expat

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.files.source import FETCH_AGAIN, Source, too_long
from weirkeep.files.text import stream_data

_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)["']""")
_DECLARATION = re.compile(r"\s*<\?xml\s[^>]*>")
# In a standalone document an unknown entity is an error, where it would otherwise be dropped in silence.
_STANDALONE = '<?xml version="1.0" standalone="yes"?>'
_CUT_SHORT = {"no element found", "unclosed token", "unclosed CDATA section", "partial character"}


def xml_text(source: Source, expected: str = "XML") -> Iterator[str]:
    """The document's word on its encoding counts for more than the server's."""
    start = source.file.read(1024)
    if declared := _DECLARED_ENCODING.match(start):
        source = replace(source, charset=declared[1].decode())
    chunks = stream_data(source, expected, start)
    first = next(chunks)
    if not first.lstrip().startswith("<"):
        raise InvalidInputError(
            f"{source.name} is not {expected}: it does not start with '<'.", "It may be an error message; open it."
        )
    if declaration := _DECLARATION.match(first):
        first = "\n" * declaration[0].count("\n") + first[declaration.end() :]
    return chain([_STANDALONE + first], chunks)


class XmlParser:
    """The caller sets handlers on `expat`. Names come as `namespace}name`."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._fed = 0
        self.expat = expat.ParserCreate("utf-8", "}")
        self.expat.buffer_text = True
        self.expat.EntityDeclHandler = self._refuse_entity

    @property
    def where(self) -> str:
        return f"{self._name}, line {self.expat.CurrentLineNumber}"

    def feed(self, text: str, *, holding_from: int | None = None) -> None:
        """Empty text ends the document. `holding_from` is the byte from which the caller keeps what it is given."""
        if (
            self._fed - (self.expat.CurrentByteIndex if holding_from is None else holding_from)
            > limits.RECORD_CHARACTERS
        ):
            raise too_long(self.where, "one element", "Point 'results_path' at the elements that repeat.")
        data = text.encode("utf-8", "replace")
        self._fed += len(data)
        try:
            self.expat.Parse(data, not data)
        except expat.ExpatError as error:
            cause, fix = expat.ErrorString(error.code), "Have it corrected where it is made."
            if cause in _CUT_SHORT:
                cause, fix = "it is cut short", FETCH_AGAIN
            elif "invalid token" in cause:
                cause, fix = "a character is out of place", "In text, write & as &amp; and < as &lt;."
            raise InvalidInputError(f"{self.where}: this is not valid XML: {cause}.", fix) from None

    def too_deep(self) -> InvalidInputError:
        return InvalidInputError(
            f"{self.where}: elements are nested more than {limits.XML_DEPTH} deep.", "Flatten them."
        )

    def _refuse_entity(self, *_: object) -> NoReturn:
        raise InvalidInputError(
            f"{self.where}: the document declares an entity, and entities are not read.", "Write its value out."
        )
