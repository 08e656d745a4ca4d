"""The Dagster webserver that this code runs under."""

from urllib.parse import urlsplit

import dagster as dg
import psutil


class WebserverResource(dg.ConfigurableResource[None]):
    """Reloads code locations."""

    def reload(self, location: str, url: str | None) -> None:
        """Without a `url`, through the webserver of the `weirkeep up` or `dagster dev` that started this run."""
        from dagster_graphql import DagsterGraphQLClient, DagsterGraphQLClientError, ReloadRepositoryLocationStatus

        if not (url := url or listening_url()):
            raise dg.Failure("No webserver was found beside the daemon. Set dagster.url in weirkeep.yaml.")
        parts = urlsplit(url)
        client = DagsterGraphQLClient(parts.netloc, use_https=parts.scheme == "https", path_prefix=parts.path)
        try:
            answer = client.reload_repository_location(location)
        except DagsterGraphQLClientError as error:
            raise dg.Failure(f"Dagster's webserver at {url} did not reload {location}. Check dagster.url.") from error
        if answer.status is not ReloadRepositoryLocationStatus.SUCCESS:
            raise dg.Failure(f"{location} did not load: {answer.message}")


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
