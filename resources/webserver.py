"""The Dagster webserver and daemon that this code runs under."""

from pathlib import Path

import dagster as dg
import psutil

from weirkeep.app.webserver import LOAD_SECONDS, THEIRS_FIX, Webserver
from weirkeep.core.errors import WeirkeepError


class WebserverResource(dg.ConfigurableResource[None]):
    """Reloads code locations."""

    def reload(self, location: str, url: str | None) -> None:
        """Without a `url`, through the webserver of the `weirkeep up` or `dagster dev` that started this run."""
        if not (url := url or listening_url()):
            raise dg.Failure("No webserver was found beside the daemon. Set dagster.url in weirkeep.yaml.")
        try:
            Webserver(url, LOAD_SECONDS, THEIRS_FIX).reload(location)
        except WeirkeepError as error:
            raise dg.Failure(str(error)) from None


def listening_url() -> str | None:
    """Dagster tells its code nothing of the port, and a guess could reach another deployment."""
    for ancestor in psutil.Process().parents():
        try:
            by_module = {child.cmdline()[2]: child for child in ancestor.children() if child.cmdline()[1:2] == ["-m"]}
            if "dagster._daemon" not in by_module or "dagster_webserver" not in by_module:
                continue
            for socket in by_module["dagster_webserver"].net_connections("tcp4"):
                if socket.status == psutil.CONN_LISTEN and socket.laddr:
                    return f"http://{socket.laddr.ip.replace('0.0.0.0', '127.0.0.1')}:{socket.laddr.port}"
        except psutil.Error:
            continue
    return None


def serves_only_the_daemon() -> bool:
    """Whether this is a code server that the daemon started for itself. Dagster has no way to ask."""
    try:
        parent = psutil.Process().parent()
        command = parent.cmdline()[:3] if parent else []
    except psutil.Error:
        return False
    return any(Path(word).stem == "dagster-daemon" or word == "dagster._daemon" for word in command)
