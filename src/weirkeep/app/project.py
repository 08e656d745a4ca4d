"""A user's project: its settings, its state and its way to each warehouse."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from weirkeep.catalog.connections import Connection, all_connections, get_connection
from weirkeep.core.actors import Actor
from weirkeep.core.clock import Clock, system_clock
from weirkeep.core.errors import ConflictError, InvalidInputError
from weirkeep.core.refs import Ref
from weirkeep.core.settings import Settings
from weirkeep.core.typed import from_home
from weirkeep.files.settings_file import load_settings
from weirkeep.runtime.audit import Entry, record
from weirkeep.store.database import Store, Transaction
from weirkeep.store.leases import Lease, hold_lease
from weirkeep.store.seats import Seats
from weirkeep.store.secrets import Vault
from weirkeep.warehouse.address import Address

if TYPE_CHECKING:
    from weirkeep.warehouse.base import Warehouse

# In the state's folder. It names the database that has taken the place of the file.
MOVED = "moved"


class Reporter:
    """Tells whoever is waiting what is going on. This one tells nobody."""

    def notice(self, message: str) -> None:
        pass

    def progress(self, label: str, total: int | None = None) -> AbstractContextManager[Callable[[int], None]]:
        """Gives a function that takes the steps just done."""
        return nullcontext(lambda _: None)


def project_folder() -> Path:
    return from_home(os.environ.get("WEIRKEEP_PROJECT") or ".")


class Project:
    def __init__(
        self,
        root: Path,
        environ: Mapping[str, str] = os.environ,
        clock: Clock = system_clock,
        reporter: Reporter | None = None,
        settings: Settings | None = None,
    ) -> None:
        """Reads the settings, unless they are given. The state is opened, and made if need be, on first use."""
        self.root = root.absolute()
        self.environ = environ
        self.clock = clock
        self.reporter = reporter or Reporter()
        if self.root.exists() and not self.root.is_dir():
            raise InvalidInputError(f"The project {self.root} is not a folder.", "Set WEIRKEEP_PROJECT to a folder.")
        self.settings = settings or load_settings(self.root, environ)

    @classmethod
    def here(cls, reporter: Reporter | None = None) -> Self:
        return cls(project_folder(), reporter=reporter)

    def with_fresh_settings(self) -> Self:
        """For a process that outlives a change to them. The two share their state, so only one is to be closed."""
        fresh = copy(self)
        fresh.store, fresh.settings = self.store, load_settings(self.root, self.environ)
        return fresh

    def portable(self) -> Self:
        """For another process: these very settings, whatever the file says by now, and nothing that is open."""
        bare = object.__new__(type(self))
        bare.root, bare.environ, bare.clock, bare.reporter = self.root, dict(self.environ), self.clock, Reporter()
        bare.settings = self.settings
        return bare

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "store" in vars(self):
            self.store.close()

    @cached_property
    def state_folder(self) -> Path:
        folder = self._folder_in("WEIRKEEP_HOME") or self.root / ".weirkeep"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not (ignore := folder / ".gitignore").exists():
                ignore.write_text("*\n")
        except OSError as error:
            fix = "Set WEIRKEEP_PROJECT or WEIRKEEP_HOME to a writable folder."
            raise InvalidInputError(f"Could not make the folder {folder}: {error.strerror}.", fix) from None
        return folder

    @property
    def storage_folder(self) -> Path:
        """Holds every owner's workspace and files."""
        return self._folder_in("WEIRKEEP_STORAGE") or self.state_folder / "outputs"

    def _folder_in(self, variable: str) -> Path | None:
        """Counted from the project, since Dagster's processes start elsewhere."""
        return self.root / from_home(given) if (given := self.environ.get(variable)) else None

    @cached_property
    def store(self) -> Store:
        if url := self.environ.get("WEIRKEEP_DATABASE_URL"):
            return Store(url)
        if (note := self.state_folder / MOVED).exists():
            raise ConflictError(
                f"The state was moved to {note.read_text(errors='replace')}.",
                f"Set WEIRKEEP_DATABASE_URL. To go back to the state as it was then, delete {note}.",
            )
        return Store(self.state_folder / "state.db")

    @cached_property
    def vault(self) -> Vault:
        return Vault(self.state_folder / "secret.key", self.environ.get("WEIRKEEP_SECRET_KEY"))

    def connection(self, name: str) -> Connection:
        with self.store.read() as transaction:
            return get_connection(transaction, name)

    def connections(self, name: str | None = None) -> list[Connection]:
        """The one named, or all."""
        with self.store.read() as transaction:
            return all_connections(transaction) if name is None else [get_connection(transaction, name)]

    @property
    def has_workers(self) -> bool:
        return bool(self.environ.get("WEIRKEEP_REDIS_URL"))

    def warehouse(
        self, where: Connection | Address, timeout_seconds: float | None = None, connections: int | None = None
    ) -> "Warehouse":
        """`timeout_seconds`, for each statement, and `connections` take the place of the limits that scans have."""
        # Imported here, since work on no warehouse need not wait for sqlglot.
        from weirkeep.warehouse.engines import open_warehouse

        address = where if isinstance(where, Address) else where.address(self.vault)
        changes = {"statement_timeout_seconds": timeout_seconds, "connections": connections}
        limits = self.settings.scan.model_copy(update={name: value for name, value in changes.items() if value})
        warehouse = open_warehouse(address.resolved(self.environ), limits)
        if address.engine == "sqlite" and address.path.is_relative_to(self.storage_folder):
            from weirkeep.app.outputs.places import all_workspaces

            warehouse.is_workspace = address.path in all_workspaces(self)
        if self.has_workers and isinstance(where, Connection):
            most, wait = self.settings.workers.warehouse_connections, limits.statement_timeout_seconds
            warehouse.share_connections(Seats(self.store, self.clock, f"connections to {where.name}", most, wait))
        return warehouse

    def lease(self, connection: Connection) -> AbstractContextManager[Lease]:
        """Whatever changes a connection's monitors, signals or findings holds this."""
        return hold_lease(
            self.store,
            self.clock,
            f"connection {connection.name}",
            self.settings.scan.wait_seconds,
            lambda: self.reporter.notice(f"Waiting for other work on {connection.name} to finish."),
        )

    def audit(self, transaction: Transaction, actor: Actor, action: str, subject: Ref, message: str) -> None:
        record(transaction, Entry(self.clock(), actor.name, action, subject, message))

    def scan_minutes(self, connection: Connection) -> int:
        return connection.scan_minutes or self.settings.scan.every_minutes
