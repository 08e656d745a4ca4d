"""Restarts a code server that has died. `dagster dev` does not, and its sensors would stay silent for good."""

from contextlib import AbstractContextManager, suppress

from weirkeep.app.project import Reporter
from weirkeep.app.webserver import LOAD_SECONDS, Webserver
from weirkeep.core.background import repeating
from weirkeep.core.errors import UnavailableError

_LOOK_SECONDS = 10
_UNREACHABLE = "DagsterUserCodeUnreachableError"


def reviving_code_servers(url: str, reporter: Reporter) -> AbstractContextManager[None]:
    webserver, before = Webserver(url, LOAD_SECONDS, fix=""), set[str]()

    def look() -> None:
        nonlocal before
        # Twice in a row, since one that is only busy comes back by itself.
        now = {each.name for each in webserver.locations() if each.error == _UNREACHABLE}
        for name in sorted(now & before):
            reporter.notice(f"Dagster's code server for {name} does not answer, so it is started again.")
            with suppress(UnavailableError):
                webserver.reload(name)
        before = now - before

    return repeating(_LOOK_SECONDS, look)
