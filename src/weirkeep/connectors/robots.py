"""What a site's robots.txt permits, as RFC 9309 reads it."""

from collections.abc import Callable
from dataclasses import replace

from protego import Protego

from weirkeep.connectors.errors import CallError, Fault
from weirkeep.core import limits
from weirkeep.http import urls
from weirkeep.http.messages import Request, Response

# A site that answers with one of these has no rules. One that fails may have, so it is left alone.
NO_RULES = tuple(status for status in range(400, 500) if status != 429)
_MOST_BYTES = 512_000


class Robots:
    """Asks each host once. `fetch` raises for any status but 2xx and `NO_RULES`."""

    def __init__(self, fetch: Callable[[Request], Response], user_agent: str) -> None:
        self._fetch, self._user_agent = fetch, user_agent
        self._rules: dict[str, Protego] = {}

    def guarding(self, request: Request) -> Request:
        """The request, with each of its redirects checked before it is followed."""
        return replace(request, admit=lambda url: self.admit(Request("GET", url)))

    def admit(self, request: Request) -> float:
        """The seconds to wait before the request. Raises if the site forbids it."""
        url = urls.with_query(urls.parsed(request.url), request.query)
        origin = urls.origin(url)
        if origin not in self._rules:
            try:
                answer = self._fetch(Request("GET", f"{origin}/robots.txt"))
            except CallError as error:
                raise CallError(error.fault, f"Its robots.txt could not be read. {error.cause}", error.fix) from None
            content = b"" if answer.status in NO_RULES else answer.content[:_MOST_BYTES]
            self._rules[origin] = Protego.parse(content.decode("utf-8-sig", "replace"))
        rules = self._rules[origin]
        if not rules.can_fetch(str(url), self._user_agent):
            raise CallError(
                Fault.FORBIDDEN,
                f"The site's robots.txt does not let '{self._user_agent}' fetch {urls.bare(url)}.",
                "Ask the site's owner, or look for an API.",
            )
        delay = float(rules.crawl_delay(self._user_agent) or 0)
        if not delay <= limits.CRAWL_DELAY_SECONDS:
            cause = (
                f"The robots.txt of {origin} asks for more than {limits.CRAWL_DELAY_SECONDS} seconds between requests."
            )
            raise CallError(Fault.FORBIDDEN, cause, "Ask the site's owner, or look for an API.")
        return delay
