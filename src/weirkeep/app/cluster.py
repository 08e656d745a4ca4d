"""Who is at work, as Redis knows it. Each entry lapses unless it is renewed, so a lost Redis means no workers."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from weirkeep.agents.outputs.workspace_file import SHARED_MARK
from weirkeep.app.project import Project
from weirkeep.core.errors import ConflictError, InvalidInputError, UnavailableError
from weirkeep.files.whole import writing_whole

BEAT_SECONDS = 2
_LAPSE_SECONDS = 15
_WORKERS, _DAEMON = "weirkeep:workers", "weirkeep:daemon"
_PROOF = "weirkeep"


class Worker(NamedTuple):
    name: str
    # How many runs it can have at once, just now.
    slots: int


class Roster:
    def __init__(self, project: Project) -> None:
        url = redis_url(project)
        import redis

        self._project = project
        self._redis = redis.Redis.from_url(url, socket_timeout=2, socket_connect_timeout=2, decode_responses=True)

    def workers(self) -> list[Worker]:
        with self._explained():
            entries, now = self._redis.hgetall(_WORKERS), self._now()
            read = {str(name): json.loads(entry) for name, entry in entries.items()}
            if lapsed := [name for name, entry in read.items() if entry["until"] < now]:
                self._redis.hdel(_WORKERS, *lapsed)
        return sorted(Worker(name, entry["slots"]) for name, entry in read.items() if name not in lapsed)

    def announce(self, worker: Worker) -> None:
        """Raises ConflictError if this one would not see what the daemon's machine sees."""
        self.require_agreement()
        with self._explained():
            entry = {"slots": worker.slots, "until": self._now() + _LAPSE_SECONDS}
            self._redis.hset(_WORKERS, worker.name, json.dumps(entry))

    def require_agreement(self) -> None:
        with self._explained():
            if daemon := self._redis.get(_DAEMON):
                _require_agreement(self._project, json.loads(daemon))

    def daemons_proof(self) -> str | None:
        """A text under the key that `weirkeep up` encrypts with, if it is running."""
        with self._explained():
            daemon = self._redis.get(_DAEMON)
        return str(json.loads(daemon)["proof"]) if daemon else None

    def withdraw(self, name: str) -> None:
        with suppress(UnavailableError), self._explained():
            self._redis.hdel(_WORKERS, name)

    def announce_daemon(self) -> None:
        project = self._project
        own = {"version": version("weirkeep"), "proof": project.vault.encrypt(_PROOF), "storage": _marked(project)}
        with self._explained():
            self._redis.set(_DAEMON, json.dumps(own), ex=_LAPSE_SECONDS)

    def withdraw_daemon(self) -> None:
        with suppress(UnavailableError), self._explained():
            self._redis.delete(_DAEMON)

    def _now(self) -> int:
        """By Redis's clock, since the machines' own may differ."""
        return self._redis.time()[0]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import redis

        try:
            yield
        except redis.RedisError as error:
            fix = "Check WEIRKEEP_REDIS_URL, and that the server is running."
            raise UnavailableError(f"Redis could not be used: {str(error).rstrip('.')}.", fix) from None


def live_workers(project: Project) -> list[str]:
    return [worker.name for worker in Roster(project).workers()]


def redis_url(project: Project) -> str:
    """Refuses a deployment that could not work."""
    url = project.environ.get("WEIRKEEP_REDIS_URL", "")
    if not _is_redis_url(url):
        cause = f"WEIRKEEP_REDIS_URL is not {'a Redis URL' if url else 'set'}."
        raise InvalidInputError(cause, "Use redis://:PASSWORD@HOST:6379/0, or rediss:// for TLS. Write a / as %2F.")
    if not project.environ.get("WEIRKEEP_DATABASE_URL"):
        fix = "Set WEIRKEEP_DATABASE_URL too, or unset WEIRKEEP_REDIS_URL to run on one machine."
        raise InvalidInputError("Workers need the state in PostgreSQL.", fix)
    if not (find_spec("dagster_celery") and find_spec("redis")):
        fix = "Run `pip install '.[workers]'` in a checkout, or `pip install dagster-celery 'celery[redis]>=5.6'`."
        raise InvalidInputError("WEIRKEEP_REDIS_URL is set, and what workers need is not installed.", fix)
    return url


def _is_redis_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        database = parts.path.strip("/") or "0"
        return parts.scheme in ("redis", "rediss") and bool(parts.hostname) and parts.port != 0 and database.isdigit()
    except ValueError:
        return False


def _require_agreement(project: Project, daemon: dict[str, str]) -> None:
    if daemon["version"] != (own := version("weirkeep")):
        cause = f"This worker is Weirkeep {own}, and `weirkeep up` is {daemon['version']}."
        raise ConflictError(cause, "Install one release on every machine.")
    try:
        project.vault.decrypt(daemon["proof"])
    except InvalidInputError:
        fix = "Give every machine the same WEIRKEEP_SECRET_KEY, and each project a Redis database of its own."
        raise ConflictError("This worker lacks the secret key that `weirkeep up` uses.", fix) from None
    if _read(project.storage_folder / SHARED_MARK) != daemon["storage"]:
        cause = f"This worker's storage, {project.storage_folder}, is not the folder that `weirkeep up` uses."
        raise ConflictError(cause, "Mount one folder on every machine, and name it in WEIRKEEP_STORAGE.")


def _marked(project: Project) -> str:
    """A random text in the storage folder, by which another machine knows that it has the same one."""
    path = project.storage_folder / SHARED_MARK
    if not _read(path):
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
        with writing_whole(path) as file:
            file.write(os.urandom(16).hex().encode())
    return _read(path)


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
