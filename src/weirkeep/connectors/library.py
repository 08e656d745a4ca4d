"""All of a project's connectors: its files, and the stored definitions that take their place. Each fails alone."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from weirkeep.connectors.definition.connection import RateLimit
from weirkeep.connectors.definition.connector import Connector
from weirkeep.connectors.definition.reading import parse_connector, validated
from weirkeep.core.errors import InvalidInputError, NotFoundError, WeirkeepError, did_you_mean
from weirkeep.core.hashing import hash_of_text
from weirkeep.core.wording import listed
from weirkeep.files.folders import file_stamp, files_under
from weirkeep.files.yaml_file import read_document
from weirkeep.runtime.definitions import StoredDefinition

FOLDER = "connectors"
KIND = "connector"
_LONGEST_TOOL_NAME = 64


@dataclass(frozen=True)
class Binding:
    """A connector as one agent has it."""

    agent: str
    handle: str
    limit: RateLimit
    # The connector's own credential is then never used.
    has_own_credential: bool
    # Its calls differ from the project's, so they say nothing of the connector's health.
    is_apart: bool
    # A template that nobody has added to the project, so it reads no file or variable that an editor could not.
    is_unvetted: bool = False


@dataclass(frozen=True)
class Loaded:
    """A definition that can be used. It has a `file`, or is `stored`, or both where a stored one shadows a file."""

    connector: Connector
    file: Path | None = None
    stored: StoredDefinition | None = None
    # Where the credentials may go besides the `base_url` that was written: hosts that a person approved.
    approved_origins: frozenset[str] = frozenset()
    # Set by whoever changes `connector`, to keep what its author wrote.
    written: Connector | None = None
    binding: Binding | None = None

    @property
    def id(self) -> str:
        return self.connector.id

    @property
    def as_written(self) -> Connector:
        return self.written or self.connector

    @property
    def agent_with_credential(self) -> str | None:
        return self.binding.agent if self.binding and self.binding.has_own_credential else None

    @property
    def is_trusted(self) -> bool:
        """Whether its author could read any file or environment variable anyway."""
        if self.binding and self.binding.is_unvetted:
            return False
        return self.stored is None or self.stored.by_administrator

    @property
    def variable(self) -> str | None:
        """The environment variable from which it may read its secret."""
        auth = self.as_written.connection.auth
        return auth.env_var if auth and self.is_trusted and not (self.stored and self.file) else None


@dataclass(frozen=True)
class Broken:
    # The file's name, where the id cannot be read.
    id: str
    cause: str
    fix: str
    file: Path | None = None
    stored: StoredDefinition | None = None


@dataclass(frozen=True)
class Library:
    entries: Sequence[Loaded | Broken]

    @property
    def usable(self) -> list[Loaded]:
        return [entry for entry in self.entries if isinstance(entry, Loaded)]

    def find(self, name: str) -> Loaded | Broken:
        if found := [entry for entry in (*self.usable, *self.entries) if entry.id == name]:
            return found[0]
        names = [entry.id for entry in self.entries]
        advice = f"The connectors are {listed(names, 20)}." if names else "`weirkeep connector add` makes one."
        if broken := [entry.id for entry in self.entries if isinstance(entry, Broken)]:
            advice += f" `weirkeep connector list` says what is wrong with {listed(broken)}."
        raise NotFoundError(f"There is no connector '{name}'.", did_you_mean(name, names, advice))

    def get(self, name: str) -> Loaded:
        if isinstance(entry := self.find(name), Broken):
            raise InvalidInputError(entry.cause, entry.fix)
        return entry


def load_library(root: Path, stored: Sequence[StoredDefinition], reserved_tools: Collection[str] = ()) -> Library:
    """Cheap to repeat: a file is parsed again only when it has changed."""
    from_files = [_from_file(root, path, file_stamp(path)) for path in _files(root / FOLDER)]
    shadowed = {entry.id: entry.file for entry in from_files}
    from_store = [replace(_from_store(each), file=shadowed.get(each.name)) for each in stored]
    names = {each.name for each in stored}
    entries = [*(entry for entry in from_files if entry.id not in names), *from_store]
    return Library(sorted(_without_clashes(root, entries, reserved_tools), key=lambda entry: entry.id))


def tool_name(connector: Connector, endpoint: str) -> str:
    name = connector.endpoints[endpoint].tool_name or f"{connector.id}_{endpoint}".replace("-", "_")
    if len(name) <= _LONGEST_TOOL_NAME:
        return name
    return f"{name[: _LONGEST_TOOL_NAME - 9]}_{hash_of_text(name, 8)}"


def _files(folder: Path) -> list[Path]:
    return [path for ending in (".yaml", ".yml") for path in files_under(folder, ending)] if folder.is_dir() else []


@lru_cache(maxsize=1024)
def _from_file(root: Path, path: Path, stamp: str) -> Loaded | Broken:
    name = path.stem
    try:
        document = read_document(path, Connector)
        if isinstance(document.data, dict) and isinstance(document.data.get("id"), str):
            name = document.data["id"]
        return Loaded(validated(document), path)
    except WeirkeepError as error:
        return Broken(name, _from_root(error.cause, root), _from_root(error.fix, root), path)


@lru_cache(maxsize=1024)
def _from_store(stored: StoredDefinition) -> Loaded | Broken:
    try:
        return Loaded(parse_connector(stored.text or "", f"The stored {stored.name}"), stored=stored)
    except WeirkeepError as error:
        return Broken(stored.name, error.cause, error.fix, stored=stored)


def _from_root(message: str, root: Path) -> str:
    """Viewers read these errors, and where the project lies on its server is not for them."""
    return message.replace(str(root / FOLDER), FOLDER)


def _without_clashes(
    root: Path, entries: Sequence[Loaded | Broken], reserved_tools: Collection[str]
) -> Iterator[Loaded | Broken]:
    """Of two files with one id neither is used, since either may be the stale copy."""
    taken = dict.fromkeys(reserved_tools, "a built-in tool")
    for entry in entries:
        twins = [
            other for other in entries if other.id == entry.id and other is not entry and isinstance(other, Loaded)
        ]
        if isinstance(entry, Broken):
            yield entry
        elif twins:
            cause = _from_root(f"{entry.file} has the same id as {twins[0].file}.", root)
            yield Broken(entry.id, cause, "Change one.", entry.file)
        elif clash := _claim_tools(entry.connector, taken):
            yield Broken(entry.id, clash, "Give the endpoint another tool_name.", entry.file, entry.stored)
        else:
            yield entry


def _claim_tools(connector: Connector, taken: dict[str, str]) -> str | None:
    claimed: dict[str, str] = {}
    for endpoint in connector.endpoints:
        name, label = tool_name(connector, endpoint), f"{connector.id}.{endpoint}"
        if holder := taken.get(name) or claimed.get(name):
            return f"The tool of {label} would be named {name}, as is that of {holder}."
        claimed[name] = label
    taken.update(claimed)
    return None
