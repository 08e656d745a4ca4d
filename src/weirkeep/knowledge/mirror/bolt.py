"""A connection to Neo4j through the official driver, whose failures are Weirkeep's errors."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import neo4j
from neo4j.exceptions import AuthError, ConfigurationError, DriverError, Neo4jError

from weirkeep.core.errors import InvalidInputError, UnavailableError
from weirkeep.core.graph_settings import Neo4jSettings
from weirkeep.core.wording import one_line
from weirkeep.knowledge.graph.namespaces import parts

ROWS_AT_ONCE = 1000
_CONNECT_SECONDS = 5

# The driver would print each failure itself, and it is raised here anyway.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Bolt:
    session: neo4j.Session
    timeout_seconds: float

    def run(self, statement: str, rows: Sequence[Any] = ()) -> list[dict[str, Any]]:
        """One transaction. It is never retried, since a commit whose answer was lost may have happened."""
        with self.session.begin_transaction(timeout=self.timeout_seconds) as transaction:
            return transaction.run(statement, rows=list(rows)).data()

    def run_in_batches(self, statement: str, rows: Sequence[Any]) -> None:
        for part in parts(rows, ROWS_AT_ONCE):
            self.run(statement, part)


@contextmanager
def open_bolt(settings: Neo4jSettings, environ: Mapping[str, str]) -> Iterator[Bolt]:
    url, password = settings.url or "", environ.get(settings.password_env)
    waits = min(_CONNECT_SECONDS, settings.timeout_seconds)
    try:
        with (
            neo4j.GraphDatabase.driver(
                url,
                auth=(settings.user, password) if password else None,
                telemetry_disabled=True,
                connection_timeout=waits,
                connection_acquisition_timeout=waits,
            ) as driver,
            driver.session(database=settings.database) as session,
        ):
            yield Bolt(session, settings.timeout_seconds)
    except AuthError:
        fix = f"Check graph.neo4j.user in weirkeep.yaml, and the password in the variable {settings.password_env}."
        raise InvalidInputError(f"Neo4j at {url} refused the sign-in.", fix) from None
    except (ConfigurationError, DriverError, Neo4jError, OSError, ValueError) as error:
        said = one_line(str(getattr(error, "message", None) or error).partition("\n")[0], 200).rstrip(".:")
        fix = "Check graph.neo4j in weirkeep.yaml, and that the server is running."
        raise UnavailableError(f"Neo4j at {url} could not be used: {said}.", fix) from None
