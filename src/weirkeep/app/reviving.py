"""Restarts a code server that has died. `dagster dev` does not, and its sensors would stay silent for good."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from weirkeep.app.project import Reporter
from weirkeep.app.webserver import LOAD_SECONDS, Webserver
from weirkeep.core.errors import UnavailableError

_LOOK_SECONDS = 10
_UNREACHABLE = "DagsterUserCodeUnreachableError"


@contextmanager
def reviving_code_servers(url: str, reporter: Reporter) -> Iterator[None]:
    webserver, done = Webserver(url, LOAD_SECONDS, fix=""), Event()

    def watch() -> None:
        before = set[str]()
        while not done.wait(_LOOK_SECONDS):
            with suppress(UnavailableError):
                # Twice in a row, since one that is only busy comes back by itself.
                now = {each.name for each in webserver.locations() if each.error == _UNREACHABLE}
                for name in sorted(now & before):
                    reporter.notice(f"Dagster's code server for {name} does not answer, so it is started again.")
                    with suppress(UnavailableError):
                        webserver.reload(name)
                before = now - before

    Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
