"""A connection to Neo4j through the official driver, whose failures are Weirkeep's errors."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import neo4j
from neo4j.exceptions import AuthError, ConfigurationError, DriverError, Neo4jError

from weirkeep.core.batching import batched
from weirkeep.core.errors import InvalidInputError, UnavailableError
from weirkeep.core.graph_settings import Neo4jSettings
from weirkeep.core.redaction import redacted
from weirkeep.core.wording import one_line

ROWS_AT_ONCE = 1000
_CONNECT_SECONDS = 5
Wait = Callable[[Awaitable[Any]], Any]

# The driver would print each failure itself, and it is raised here anyway.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Bolt:
    session: neo4j.AsyncSession
    timeout_seconds: float
    wait: Wait

    def run(self, statement: str, rows: Sequence[Any] = ()) -> list[dict[str, Any]]:
        """One transaction. It is never retried, since a commit whose answer was lost may have happened."""

        async def exchange() -> list[dict[str, Any]]:
            async with await self.session.begin_transaction(timeout=self.timeout_seconds) as transaction:
                return await (await transaction.run(statement, rows=list(rows))).data()

        found: list[dict[str, Any]] = self.wait(exchange())
        return found

    def run_in_batches(self, statement: str, rows: Sequence[Any]) -> None:
        for part in batched(rows, ROWS_AT_ONCE):
            self.run(statement, part)


@contextmanager
def open_bolt(settings: Neo4jSettings, environ: Mapping[str, str]) -> Iterator[Bolt]:
    url, password = settings.url or "", environ.get(settings.password_env)
    waits = min(_CONNECT_SECONDS, settings.timeout_seconds)
    try:
        with _waiting(settings.timeout_seconds + waits) as wait, ExitStack() as closing:
            driver = neo4j.AsyncGraphDatabase.driver(
                url,
                auth=(settings.user, password) if password else None,
                telemetry_disabled=True,
                connection_timeout=waits,
                connection_acquisition_timeout=waits,
            )
            closing.callback(lambda: wait(driver.close()))
            session = driver.session(database=settings.database)
            closing.callback(lambda: wait(session.close()))
            yield Bolt(session, settings.timeout_seconds, wait)
    except AuthError:
        fix = f"Check graph.neo4j.user in weirkeep.yaml, and the password in the variable {settings.password_env}."
        raise InvalidInputError(f"Neo4j at {url} refused the sign-in.", fix) from None
    except (ConfigurationError, DriverError, Neo4jError, OSError, ValueError) as error:
        said = redacted(str(getattr(error, "message", None) or error), [password] if password else [])
        said = one_line(said.partition("\n")[0], 200).rstrip(".:")
        fix = "Check graph.neo4j in weirkeep.yaml, and that the server is running."
        raise UnavailableError(f"Neo4j at {url} could not be used: {said}.", fix) from None


@contextmanager
def _waiting(seconds: float) -> Iterator[Wait]:
    """Only the asynchronous driver can give up on a silent server. It gets a thread, as the caller's may run a loop."""

    async def limited(work: Awaitable[Any]) -> Any:
        try:
            return await asyncio.wait_for(work, seconds)
        except TimeoutError:
            raise TimeoutError(f"it gave no answer within {seconds:g} s") from None

    runner = asyncio.Runner()
    with ThreadPoolExecutor(1) as thread:
        try:
            yield lambda work: thread.submit(runner.run, limited(work)).result()
        finally:
            thread.submit(runner.close)
