"""Connections that go only to checked addresses, and wait no longer in all than they are allowed."""

import ssl
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar
from urllib.request import getproxies, proxy_bypass

import httpcore2
import httpx2

from weirkeep.http.errors import NoAnswerError
from weirkeep.http.reach import Reach, is_loopback

T = TypeVar("T")
FAILURES = (
    httpcore2.TimeoutException,
    httpcore2.NetworkError,
    httpcore2.ProtocolError,
    httpcore2.ProxyError,
    httpcore2.UnsupportedProtocol,
    httpx2.HTTPError,
    OSError,
)


class Patience:
    """Counts only the time spent waiting, so an answer that drips runs out and a slow reader does not."""

    def __init__(self) -> None:
        self.at_once = self.in_all = 0.0

    def wait(self, operation: Callable[[float], T], share: float = 1) -> T:
        if self.in_all <= 0:
            raise TimeoutError
        started = time.monotonic()
        try:
            return operation(min(self.at_once, self.in_all) * share)
        finally:
            self.in_all -= time.monotonic() - started


class GuardedTransport:
    def __init__(self, reach: Reach, patience: Patience) -> None:
        self._reach, self._patience = reach, patience
        self._pools: dict[str | None, httpcore2.ConnectionPool] = {}

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        proxy = self._proxy_for(request.url)
        if proxy and not self._reach.by_operator:
            # Behind a proxy, outside names are often unknown here.
            with suppress(NoAnswerError):
                self._patience.wait(lambda seconds: self._reach.addresses(request.url.raw_host.decode(), seconds))
        if proxy not in self._pools:
            self._pools[proxy] = self._pool(proxy)
        sent = httpcore2.Request(
            request.method, _core(request.url), headers=request.headers.raw, content=request.content
        )
        answer = self._pools[proxy].handle_request(sent)
        return httpx2.Response(answer.status, headers=answer.headers, stream=_Body(answer))

    @property
    def proxy_passwords(self) -> list[str]:
        return [auth[1] for proxy in filter(None, self._pools) if (auth := _proxy(proxy).auth)]

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()

    def _proxy_for(self, url: httpx2.URL) -> str | None:
        # A proxy cannot reach this machine's loopback.
        if is_loopback(url.host):
            return None
        if not self._reach.by_operator:
            return self._reach.proxy
        proxies = getproxies()
        return None if proxy_bypass(url.netloc.decode()) else proxies.get(url.scheme) or proxies.get("all")

    def _pool(self, proxy: str | None) -> httpcore2.ConnectionPool:
        if proxy is None:
            return httpcore2.ConnectionPool(network_backend=_Backend(self._reach, self._patience), keepalive_expiry=5)
        through = _proxy(proxy)
        backend = _Backend(Reach(by_operator=True, resolver=self._reach.resolver), self._patience)
        return httpcore2.HTTPProxy(_core(through.url), through.raw_auth, network_backend=backend, keepalive_expiry=5)


def _proxy(url: str) -> httpx2.Proxy:
    try:
        return httpx2.Proxy(url if "://" in url else f"http://{url}")
    except (httpx2.InvalidURL, ValueError):
        raise NoAnswerError("The proxy's URL is malformed.") from None


def _core(url: httpx2.URL) -> httpcore2.URL:
    return httpcore2.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)


class _Body(httpx2.SyncByteStream):
    def __init__(self, answer: httpcore2.Response) -> None:
        self._answer = answer

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._answer.iter_stream())

    def close(self) -> None:
        self._answer.close()


class _Backend(httpcore2.NetworkBackend):
    def __init__(self, reach: Reach, patience: Patience) -> None:
        self._reach, self._patience = reach, patience

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore2.NetworkStream:
        *earlier, last = self._patience.wait(lambda seconds: self._reach.addresses(host, seconds))
        for address in earlier:
            # One address that stays silent must leave time for the next.
            with suppress(httpcore2.ConnectError, httpcore2.ConnectTimeout):
                return self._connect(address, port, 1 / 3)
        return self._connect(last, port, 1)

    def _connect(self, address: str, port: int, share: float) -> httpcore2.NetworkStream:
        stream = self._patience.wait(lambda seconds: httpcore2.SyncBackend().connect_tcp(address, port, seconds), share)
        return _Stream(stream, self._patience)


class _Stream(httpcore2.NetworkStream):
    def __init__(self, inner: httpcore2.NetworkStream, patience: Patience) -> None:
        self._inner, self._patience = inner, patience

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._patience.wait(lambda seconds: self._inner.read(max_bytes, seconds))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._patience.wait(lambda seconds: self._inner.write(buffer, seconds))

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        secured = self._patience.wait(lambda seconds: self._inner.start_tls(ssl_context, server_hostname, seconds))
        return _Stream(secured, self._patience)

    def close(self) -> None:
        self._inner.close()

    def get_extra_info(self, info: str) -> Any:
        return self._inner.get_extra_info(info)
