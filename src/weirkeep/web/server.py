"""Serves the console and the API from a thread, so that `up` can look after Dagster meanwhile."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import uvicorn

from weirkeep.app.links import record_address
from weirkeep.app.project import Project
from weirkeep.app.serving import listening
from weirkeep.core import limits
from weirkeep.core.errors import UnavailableError
from weirkeep.web.application import create_app
from weirkeep.web.site import LOOPBACK, Site

_SECONDS_TO_STOP = 3
# A page gives up the interpreter at every query, and would wait this long for a scan in another thread each time.
_SWITCH_SECONDS = 0.0005


@contextmanager
def serving(project: Project, host: str, port: int) -> Iterator[str]:
    """Gives its own URL once it answers. Port 0 is any free one."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    name = LOOPBACK[0] if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    with listening(host, port) as listener:
        url = f"http://{name}:{listener.getsockname()[1]}"
        config = uvicorn.Config(
            create_app(Site(project, name)),
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="off",
            ws_max_size=limits.SOCKET_MESSAGE_BYTES,
            timeout_graceful_shutdown=_SECONDS_TO_STOP,
        )
        server = uvicorn.Server(config)
        thread = Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise UnavailableError("The console did not start.", "The lines above give the cause.")
                time.sleep(0.01)
            record_address(project, "console", url)
            yield url
        finally:
            server.should_exit = True
            thread.join(_SECONDS_TO_STOP + 1)
