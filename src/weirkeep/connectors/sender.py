"""Sends one call's requests: signed in, paced, tried again where that is safe, and observed."""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from time import monotonic, sleep
from uuid import uuid4

from weirkeep.connectors.auth import Signer
from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.definition.endpoint import Endpoint
from weirkeep.connectors.errors import CallError
from weirkeep.connectors.observation import Observation, SeenRedirect
from weirkeep.connectors.pacing import Pacer
from weirkeep.connectors.statuses import is_throttled, may_pass, refusal
from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.network_settings import NetworkSettings
from weirkeep.core.retry_after import asked_wait
from weirkeep.core.wording import duration
from weirkeep.http import urls
from weirkeep.http.client import Client, for_another_host
from weirkeep.http.errors import NoAnswerError
from weirkeep.http.messages import Limits, Redirect, Request, Response
from weirkeep.http.reach import Reach
from weirkeep.store.interruptions import stop_if_unwanted

_PAGING_RELATIONS = ("next", "prev", "previous", "first", "last", "self")
_MOST_NOTED = 20
_NOT_REPEATED = "It writes, so it was not sent again. See whether it took effect before you repeat it."


class HttpSender:
    def __init__(
        self,
        connector: Connector,
        endpoint: Endpoint,
        network: NetworkSettings,
        reach: Reach,
        signer: Signer,
        pacer: Pacer,
        seen: Observation,
        idempotency_key: str | None = None,
    ) -> None:
        self._connection, self._endpoint, self._writes = connector.connection, endpoint, connector.writes(endpoint)
        self._signer, self._pacer, self._seen = signer, pacer, seen
        self._client = Client(reach, self._on_redirect)
        seconds = connector.connection.timeout_seconds
        self._page_limits = Limits(seconds, int(network.max_response_mb * 1e6))
        self._download_limits = Limits(seconds, int(network.max_download_mb * 1e6), network.max_download_minutes * 60)
        self._idempotency_key, self._sent = idempotency_key or str(uuid4()), 0
        self._home = urls.origin(self._connection.base_url) if self._connection.base_url else None
        self._aside = False

    def close(self) -> None:
        self._client.__exit__()

    def send(self, request: Request, *, accept: tuple[int, ...] = (), aside: bool = False) -> Response:
        # One request aside may be sent in the middle of another's redirects.
        outer, self._aside = self._aside, aside
        try:
            with ExitStack() as opened:
                return self._answered(opened, request, self._page_limits, accept)
        finally:
            self._aside = outer

    @contextmanager
    def stream(self, request: Request) -> Iterator[Response]:
        with ExitStack() as opened:
            yield self._answered(opened, request, self._download_limits, ())

    def pause(self, seconds: float | None = None) -> None:
        _wait(max(self._connection.rate_limit.delay_between_pages, seconds or 0))

    def _answered(self, opened: ExitStack, request: Request, within: Limits, accept: tuple[int, ...]) -> Response:
        request, accept = self._prepared(request), accept + self._endpoint.empty_statuses
        may_repeat = self._aside or not self._writes or bool(self._endpoint.idempotency_header)
        tries, may_renew = 0, True
        while True:
            try:
                response = self._tried(opened, request, within)
                if 200 <= response.status < 300 or response.status in accept:
                    _ = within is self._page_limits and response.content
                    return response
                failure: CallError | NoAnswerError = refusal(response)
            except NoAnswerError as error:
                response, failure = None, error
            opened.close()
            if response and response.status == 401 and may_renew and self._signer.expire() and may_repeat:
                may_renew = False
                continue
            if response and not may_pass(response):
                raise failure
            asked = asked_wait(response.headers, self._pacer.clock()) if response else None
            if asked:
                self._pacer.hold_back(asked)
            if not may_repeat:
                failure.fix = _NOT_REPEATED
            elif asked and asked > limits.RATE_WAIT_SECONDS:
                failure.fix = f"It asks to be left alone for {duration(asked / 60)}. Try again then."
            elif tries < self._connection.retries:
                backed_off = min(self._connection.retry_wait_seconds * 2**tries, 60) * random.uniform(1, 1.25)
                _wait(max(asked or 0, backed_off))
                tries, self._seen.retries = tries + 1, self._seen.retries + 1
                continue
            raise failure

    def _prepared(self, request: Request) -> Request:
        headers = {"User-Agent": self._connection.user_agent, **self._connection.headers, **request.headers}
        if self._endpoint.idempotency_header and not self._aside:
            headers[self._endpoint.idempotency_header] = self._idempotency_key + (
                f"-{self._sent}" if self._sent else ""
            )
            # Without it, a write that is redirected to another host would be repeated there.
            request = replace(request, public_headers=(self._endpoint.idempotency_header,))
        url, request = urls.parsed(request.url), replace(request, headers=headers)
        if not self._aside and not self._sent:
            self._home, self._seen.url = urls.origin(url), self._signer.redact(urls.bare(url))
        self._sent += not self._aside
        is_home = not self._home or urls.is_among(url, {self._home})
        return request if is_home else for_another_host(request)

    def _tried(self, opened: ExitStack, request: Request, within: Limits) -> Response:
        credentials = self._signer.credentials(self._client)
        self._take_turn()
        if not self._aside:
            self._seen.status = None
        started = monotonic()
        response = opened.enter_context(self._client.open(request, within, credentials))
        if not self._aside:
            self._note(response, monotonic() - started)
        return response

    def _take_turn(self) -> None:
        _wait(self._pacer.take_turn())
        stop_if_unwanted.get()()
        self._seen.requests += 1

    def _on_redirect(self, redirect: Redirect) -> None:
        noted = SeenRedirect(**redirect._asdict())
        if not self._aside and noted not in self._seen.redirects and len(self._seen.redirects) < _MOST_NOTED:
            self._seen.redirects.append(noted)
        self._take_turn()

    def _note(self, response: Response, seconds: float) -> None:
        seen, redact = self._seen, self._signer.redact
        seen.status, seen.content_type = response.status, redact(response.content_type)[:100] or None
        seen.throttled += response.status >= 400 and is_throttled(response)
        if seen.latency_ms is None:
            seen.latency_ms = round(seconds * 1000, 1)
        for name in ("sunset", "deprecation"):
            if value := response.headers.get(name):
                setattr(seen, name, redact(value)[:100])
        for relation, link in response.links.items():
            if relation not in _PAGING_RELATIONS and len(seen.links) < _MOST_NOTED:
                with suppress(InvalidInputError):
                    seen.links[redact(relation)[:100]] = redact(urls.bare(urls.parsed(link, response.url)))[:500]


def _wait(seconds: float) -> None:
    if seconds > 0:
        sleep(seconds)
