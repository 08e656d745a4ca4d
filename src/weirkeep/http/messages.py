"""What is sent, and what comes back."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import httpx2

from weirkeep.core import limits
from weirkeep.core.logs import logs_withheld
from weirkeep.core.redaction import redacted, shows_in
from weirkeep.http.errors import BadReplyError, NoAnswerError, TooLargeError, no_answer
from weirkeep.http.transport import FAILURES
from weirkeep.http.urls import Pairs

_LINK = re.compile(r'<([^<>]*)>((?:"[^"]*"|[^<"])*)')
_RELATION = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))', re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Request:
    method: str
    url: str
    # Added to the URL's own query, in place of any of the same name.
    query: Pairs = ()
    headers: Mapping[str, str] = field(default_factory=dict)
    content: bytes | None = None
    # Its headers that hold nothing private, and so follow it to any host.
    public_headers: tuple[str, ...] = ()
    # Given the whole URL of each redirect before it is followed. It refuses by raising.
    admit: Callable[[str], object] | None = None


@dataclass(frozen=True, repr=False)
class Credentials:
    """Sent to `origins` and nowhere else."""

    origins: frozenset[str] = frozenset()
    headers: Mapping[str, str] = field(default_factory=dict)
    query: Pairs = ()
    secrets: tuple[str, ...] = ()

    def redact(self, text: str) -> str:
        return redacted(text, self.secrets)

    def show_in(self, text: str) -> bool:
        return shows_in(text, self.secrets)


@dataclass(frozen=True)
class Limits:
    # The longest silence, and unless `seconds_in_all` is given, also the longest wait for the whole answer.
    seconds: float = 30
    # Counted after decompression.
    most_bytes: int = 50_000_000
    seconds_in_all: float | None = None
    # With 0, a redirect is handed back as the answer.
    most_redirects: int = limits.REDIRECTS


class Redirect(NamedTuple):
    """The URLs hold no query and no secret."""

    status: int
    source: str
    target: str


class Response:
    """Its body can be read once, as `content` or by `chunks`, while it is open."""

    def __init__(self, answer: httpx2.Response, url: str, most_bytes: int, passwords: Sequence[str] = ()) -> None:
        """`passwords` are those of the URL and the proxy, which the caller may not know of."""
        self._answer, self.most_bytes, self._passwords = answer, most_bytes, passwords
        self.status = answer.status_code
        self.headers: Mapping[str, str] = answer.headers
        # Where the answer came from, after redirects and without credentials: the base of its relative links.
        self.url = url

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def charset(self) -> str | None:
        return self._answer.charset_encoding

    @cached_property
    def links(self) -> dict[str, str]:
        """The Link header's URLs as written, by relation."""
        return {
            relation.lower(): url.strip()
            for url, attributes in reversed(_LINK.findall(self.headers.get("link", "")))
            for quoted, plain in _RELATION.findall(attributes)
            for relation in (quoted or plain).split()
        }

    @cached_property
    def content(self) -> bytes:
        content = b"".join(self.chunks())
        if self.status < 400 or not any(self._passwords):
            return content
        # A refusal is quoted in messages, and may itself quote what it refused.
        return redacted(content.decode(errors="surrogateescape"), self._passwords).encode(errors="surrogateescape")

    def chunks(self) -> Iterator[bytes]:
        declared = self.headers.get("content-length", "")
        self._check_size(int(declared[:18]) if declared.isdecimal() and self._answer.request.method != "HEAD" else 0)
        size, source = 0, self._answer.iter_bytes()
        while (chunk := _next_chunk(source)) is not None:
            size += len(chunk)
            self._check_size(size)
            yield chunk

    def _check_size(self, size: int) -> None:
        if size > self.most_bytes:
            raise TooLargeError(f"Its answer is larger than the limit of {self.most_bytes / 1e6:,g} MB.")


def _next_chunk(source: Iterator[bytes]) -> bytes | None:
    try:
        with logs_withheld():
            return next(source, None)
    except httpx2.DecodingError:
        raise BadReplyError("Its answer is not compressed in the way that it says, or is cut short.") from None
    except FAILURES as error:
        raise NoAnswerError(f"Its answer broke off. {no_answer(error).cause}") from None
