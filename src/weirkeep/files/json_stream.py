"""The records of a JSON or JSON Lines file of any size, one at a time."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, did_you_mean
from weirkeep.core.wording import listed, one_line
from weirkeep.files.json_file import TOO_DEEP, within_depth
from weirkeep.files.source import FETCH_AGAIN, NoMatchError, NoRecordsError, Source, too_long
from weirkeep.files.text import EmptyFileError, lines_of, stream_data

_SPACE = re.compile(r"[ \t\n]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_CORRECT_IT = "Correct it there; JSON has no comments, and no comma before a closing bracket."


def _finite(text: str) -> float | int | None:
    """A long id that was written with `.0` would lose its last digits as a float."""
    if len(text) > 17 and text.endswith(".0"):
        return int(text[:-2])
    return number if math.isfinite(number := float(text)) else None


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, strict=False)


def json_records(source: Source, path: Sequence[str] = ()) -> Iterator[Any]:
    """The items of the list at `path`, or the one object there. A step applies to every item of a list on the way."""
    yield from _document(stream_data(source, "JSON"), source, path)


def _document(chunks: Iterator[str], source: Source, path: Sequence[str]) -> Iterator[Any]:
    scanner = _Scanner(chunks, source.name)
    search = _Search(scanner, path)
    yield from search.at(0)
    if scanner.peek():
        raise scanner.refusal("more follows the end of the document", "If each line is a record, use the type jsonl.")
    if not search.matched:
        keys = list(search.keys)
        others = f"The keys there are {one_line(listed(keys, 20))}." if keys else "Check it against the file."
        raise NoMatchError(
            f"The results_path '{'.'.join(path)}' matches no list or object in {source.name}.",
            did_you_mean(path[search.deepest], keys, others) if path else "It should hold a list of records.",
        )


def jsonl_records(source: Source) -> Iterator[Any]:
    try:
        chunks = stream_data(source, "JSON Lines")
    except EmptyFileError as error:
        raise NoRecordsError(error.cause, "If it may be, set 'allow_empty: true'.") from None
    chunks = chain([first := next(chunks)], chunks)
    # A bracket alone is no line of JSON Lines, so the file is one list under the wrong name.
    if first.lstrip().startswith("[\n"):
        yield from _document(chunks, source, ())
        return
    for number, line in enumerate(lines_of(chunks, source.name), 1):
        if line.strip():
            scanner = _Scanner(iter(()), source.name, line, number)
            yield scanner.value(f"{_CORRECT_IT} If the file is one document, use the type json.")
            if scanner.peek():
                raise scanner.refusal("more follows the record", "Write one record a line.")


class _Scanner:
    """Holds only the text from the current value on."""

    def __init__(self, chunks: Iterator[str], name: str, text: str = "", line: int = 1) -> None:
        self._chunks, self._name, self._text, self._line, self._at = chunks, name, text, line, 0
        self._if_cut = FETCH_AGAIN + " If the file is one document, use the type json." * bool(text)

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def value(self, fix: str = _CORRECT_IT) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
                if end - self._at > 2 * limits.JSON_DEPTH:
                    within_depth(value)
            except json.JSONDecodeError as error:
                # The decoder points at the start of a word or an escape that the end of the text has cut.
                at_end = error.pos > len(self._text) - 12 or error.msg.startswith("Unterminated")
                if at_end and self._fill():
                    continue
                self._at = error.pos
                if error.msg.startswith("Unterminated"):
                    self._at = len(self._text)
                raise self.refusal(error.msg[0].lower() + error.msg[1:].removesuffix(" at"), fix) from None
            except (RecursionError, ValueError):
                raise self.refusal(f"it {TOO_DEEP}", fix) from None
            # A number may go on in the next chunk.
            if end < len(self._text) - 2 or not self._fill():
                if _SURROGATE.search(self._text, self._at, end):
                    value = json.loads(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace"))
                self._at = end
                return value

    def entries(self) -> Iterator[str | int]:
        """The keys of the object, or the positions in the list, that starts here. The caller takes each value."""
        closing = "}" if self.peek() == "{" else "]"
        self._at += 1
        position = 0
        while self.peek() != closing:
            if position:
                self._take(",")
            if closing == "]":
                yield position
            elif self.peek() != '"':
                raise self.refusal("expecting a key in double quotes", _CORRECT_IT)
            else:
                key = self.value()
                self._take(":")
                yield key
            position += 1
        self._at += 1

    def skip(self, depth: int = 0) -> None:
        # A long list beside the records is passed over item by item.
        if depth < 3 and self.peek() in ("[", "{"):
            for _ in self.entries():
                self.skip(depth + 1)
        else:
            self.value()

    def refusal(self, cause: str, fix: str) -> InvalidInputError:
        if not self._text[self._at :].strip():
            cause, fix = "it is cut short", self._if_cut
        return InvalidInputError(f"{self._where()}: this is not valid JSON: {cause}.", fix)

    def _where(self) -> str:
        return f"{self._name}, line {self._line + self._text.count(chr(10), 0, self._at)}"

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise self.refusal(f"expecting '{character}'", _CORRECT_IT)
        self._at += 1

    def _fill(self) -> bool:
        if (chunk := next(self._chunks, None)) is None:
            return False
        if len(self._text) - self._at > limits.RECORD_CHARACTERS:
            raise too_long(self._where(), "one record", "Point 'results_path' at the list of records.")
        self._line += self._text.count("\n", 0, self._at)
        self._text, self._at = self._text[self._at :] + chunk, 0
        return True


class _Search:
    """Follows a path, and remembers the keys at the furthest point that it reached."""

    def __init__(self, scanner: _Scanner, path: Sequence[str]) -> None:
        self._scanner, self._path = scanner, path
        self.matched = False
        self.deepest = 0
        self.keys: dict[str, None] = {}

    def at(self, step: int, depth: int = 0) -> Iterator[Any]:
        scanner = self._scanner
        opening = scanner.peek()
        if opening not in ("[", "{") or depth > limits.JSON_DEPTH:
            scanner.value()
        elif step < len(self._path):
            yield from self._within(step, depth, is_list=opening == "[")
        else:
            self.matched = True
            for _ in scanner.entries() if opening == "[" else range(1):
                yield scanner.value()

    def _within(self, step: int, depth: int, *, is_list: bool) -> Iterator[Any]:
        wanted, key = self._path[step], None
        if step > self.deepest:
            self.deepest, self.keys = step, {}
        for key in self._scanner.entries():
            if not is_list and step == self.deepest and len(self.keys) < 200:
                self.keys[str(key)] = None
            if str(key) == wanted:
                yield from self.at(step + 1, depth + 1)
            elif is_list and not wanted.isdecimal():
                yield from self.at(step, depth + 1)
            else:
                self._scanner.skip()
        # An empty list on the way holds no records, which is not the same as a wrong path.
        self.matched |= is_list and key is None and step > 0
