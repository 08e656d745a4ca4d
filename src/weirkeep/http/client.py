"""The one HTTP client: limited in reach, time and size, and careful with credentials on every redirect."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Self

import httpx2

from weirkeep.core.errors import InvalidInputError
from weirkeep.core.logs import logs_withheld
from weirkeep.http import urls
from weirkeep.http.errors import BadReplyError, no_answer
from weirkeep.http.messages import Credentials, Limits, Redirect, Request, Response
from weirkeep.http.reach import Reach
from weirkeep.http.transport import FAILURES, GuardedTransport, Patience

_REDIRECTS = (301, 302, 303, 307, 308)
_FOR_ANY_HOST = ("accept", "accept-language", "content-type", "user-agent")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_USUAL_HEADERS = {"Accept": "*/*", "Accept-Encoding": "gzip", "User-Agent": "Weirkeep"}
_USUAL, _NO_CREDENTIALS = Limits(), Credentials()


class Client:
    """Keeps connections and cookies until it is closed. For one thread, and one open answer at a time."""

    def __init__(self, reach: Reach, on_redirect: Callable[[Redirect], None] = lambda _: None) -> None:
        """`on_redirect` is told of each before it is followed, so also of one that leads nowhere."""
        self._on_redirect, self._patience = on_redirect, Patience()
        self._transport, self._cookies = GuardedTransport(reach, self._patience), httpx2.Cookies()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transport.close()

    def send(self, request: Request, limits: Limits = _USUAL, credentials: Credentials = _NO_CREDENTIALS) -> Response:
        """With its `content` read, whatever its status."""
        with self.open(request, limits, credentials) as response:
            _ = response.content
            return response

    @contextmanager
    def open(
        self, request: Request, limits: Limits = _USUAL, credentials: Credentials = _NO_CREDENTIALS
    ) -> Iterator[Response]:
        """Raises `NoAnswerError`, `RefusedAddressError` or `BadReplyError`, as does reading the body."""
        self._patience.at_once, self._patience.in_all = limits.seconds, limits.seconds_in_all or limits.seconds
        url = urls.with_query(urls.parsed(request.url), request.query)
        for _ in range(limits.most_redirects + 1):
            if not urls.is_among(url, credentials.origins):
                # For good, or the other host could choose where they go next.
                credentials = Credentials(secrets=credentials.secrets)
                url = _without_secrets(url, credentials)
            answer = self._exchange(request, url, credentials)
            try:
                if not (limits.most_redirects and answer.status_code in _REDIRECTS and "location" in answer.headers):
                    source = str(urls.with_query(url, (), credentials.secrets))
                    yield Response(answer, source, limits.most_bytes, [url.password, *self._transport.proxy_passwords])
                    return
            finally:
                answer.close()
            target = _target(answer, url)
            shown = (credentials.redact(urls.bare(each)) for each in (url, target))
            self._on_redirect(Redirect(answer.status_code, *shown))
            if request.admit:
                request.admit(str(urls.with_query(target, (), credentials.secrets)))
            request, url = _redirected(request, answer.status_code, urls.is_among(target, {urls.origin(url)})), target
        raise BadReplyError(f"It redirected more than {limits.most_redirects} times.")

    def _exchange(self, request: Request, url: httpx2.URL, credentials: Credentials) -> httpx2.Response:
        headers = {**_USUAL_HEADERS, **request.headers, **credentials.headers}
        target = urls.with_query(url, credentials.query)
        sent = httpx2.Request(request.method, target, headers=_encoded(headers), content=request.content)
        if url.userinfo and "authorization" not in sent.headers:
            sent = next(httpx2.BasicAuth(url.username, url.password).auth_flow(sent))
        if self._cookies:
            self._cookies.set_cookie_header(sent)
        try:
            with logs_withheld():
                answer = self._transport.handle_request(sent)
        except FAILURES as error:
            raise no_answer(error) from None
        answer.request = sent
        if "set-cookie" in answer.headers:
            self._cookies.extract_cookies(answer)
        return answer


def check_request(request: Request) -> None:
    """Raises `InvalidInputError` if it cannot be sent."""
    urls.with_query(urls.parsed(request.url), request.query)
    _encoded(request.headers)


def _encoded(headers: Mapping[str, str]) -> dict[bytes, bytes]:
    for name, value in headers.items():
        if _CONTROL.search(value):
            raise InvalidInputError(f"The header {name} holds a line break or a control character.", "Remove it.")
    unique = {name.lower(): (name, value) for name, value in headers.items()}
    return {name.encode(): value.strip().encode(errors="replace") for name, value in unique.values()}


def _target(answer: httpx2.Response, url: httpx2.URL) -> httpx2.URL:
    try:
        return urls.parsed(answer.headers["location"], str(url))
    except InvalidInputError:
        raise BadReplyError("It redirected to something other than an http or https URL.") from None


def _without_secrets(url: httpx2.URL, credentials: Credentials) -> httpx2.URL:
    """Servers copy the query, with the key in it, into their redirects and their links to the next page."""
    cleaned = urls.with_query(url, (), credentials.secrets)
    if credentials.show_in(str(cleaned)):
        raise BadReplyError("It pointed to another host with a URL that holds the credentials.")
    return cleaned


def _redirected(request: Request, status: int, same_host: bool) -> Request:
    # A 301 keeps its method, unlike in a browser: as a GET, a write would seem done and a search would lose its terms.
    if status == 303 or (status == 302 and request.method == "POST"):
        headers = {name: value for name, value in request.headers.items() if name.lower() != "content-type"}
        request = replace(request, method="GET", headers=headers, content=None)
    return request if same_host else for_another_host(request)


def for_another_host(request: Request) -> Request:
    """Any header but the commonest may be private."""
    kept = (*_FOR_ANY_HOST, *map(str.lower, request.public_headers))
    return replace(request, headers={k: v for k, v in request.headers.items() if k.lower() in kept})


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]


def request(
    method: str, url: str, *, seconds: float, headers: Mapping[str, str] | None = None, content: bytes | None = None
) -> Reply:
    """To a URL that the operator set. It is never redirected, and the reply's body is not read."""
    sent, limits = Request(method, url, (), headers or {}, content), Limits(seconds, most_redirects=0)
    with Client(Reach(by_operator=True)) as client, client.open(sent, limits) as response:
        return Reply(response.status, response.headers)
