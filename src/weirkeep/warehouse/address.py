"""A warehouse's URL: parsed leniently, and shown without its secrets."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError
from weirkeep.core.redaction import redacted
from weirkeep.core.typed import from_home

FILE_ENGINES = ("duckdb", "sqlite")
_ALIASES = {"postgres": "postgresql", "mariadb": "mysql", "sqlite3": "sqlite"}
_EXAMPLES = "Use postgresql://USER:PASSWORD@HOST:5432/DATABASE, duckdb:///PATH or sqlite:///PATH."
_SCHEME = re.compile(r"([A-Za-z][\w+.-]*)://(.*)", re.DOTALL)
# An @ among the options, as in ?role=me@shop, does not end the password.
_BEFORE_OPTIONS = re.compile(r"@[\w.:\[\]-]*/[^@?]*(?=\?\w+=)")
# Greedy, because people paste passwords with a bare @ or /. Digits and a slash are a port, not a password.
_CREDENTIALS = re.compile(r"([^:/]*):(?!\d+/[^@]*\?)(.*)@([^@]*)", re.DOTALL)
_SECRET_OPTION = re.compile(r"pass|pwd|secret|token|key(?!_?file|$)|credential|odbc_connect|^key$|api_?key", re.I)
_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True)
class Address:
    url: URL = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Errors never quote the text, which may hold a password."""
        if len(text) > limits.WAREHOUSE_URL_CHARACTERS:
            raise InvalidInputError(
                f"The URL is longer than {limits.WAREHOUSE_URL_CHARACTERS:,} characters.", _EXAMPLES
            )
        parts = _SCHEME.fullmatch(text.strip().removeprefix("jdbc:"))
        if not parts:
            raise InvalidInputError("The URL does not start with the kind of warehouse and '://'.", _EXAMPLES)
        if "\0" in unquote(text):
            raise InvalidInputError("The URL holds a NUL character.", "Remove it.")
        scheme, rest = parts[1].lower(), parts[2]
        if (engine := _engine(scheme)) in FILE_ENGINES:
            return cls(URL.create(engine, database=str(_database_file(engine, rest))))
        try:
            url = make_url(f"{scheme}://{_with_escapes(rest)}")
        except (ArgumentError, ValueError):
            url = None
        if url is None or not 0 <= (url.port or 0) <= 65_535:
            raise InvalidInputError("The URL's host or port is malformed.", _EXAMPLES)
        return cls(url)

    @property
    def engine(self) -> str:
        return _engine(self.url.drivername)

    @property
    def path(self) -> Path:
        return Path(self.url.database or "")

    @property
    def password_variable(self) -> str | None:
        found = _VARIABLE.fullmatch(self.url.password or "")
        return found[1] if found else None

    @property
    def secrets(self) -> list[str]:
        options = self.url.normalized_query
        values = [value for name in options if _SECRET_OPTION.search(name) for value in options[name]]
        return values + ([self.url.password] if self.url.password and not self.password_variable else [])

    def with_password_variable(self, name: str) -> Self:
        if not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise InvalidInputError(
                "--password-env takes the name of an environment variable, not its value.",
                "Use, for example, --password-env WAREHOUSE_PASSWORD.",
            )
        return self.with_password(f"${{{name}}}")

    def with_password(self, password: str) -> Self:
        if self.engine in FILE_ENGINES or not self.url.username:
            raise InvalidInputError("The URL names no user, so it can have no password.", _EXAMPLES)
        return replace(self, url=self.url.set(password=password))

    def resolved(self, environ: Mapping[str, str]) -> Self:
        if not (name := self.password_variable):
            return self
        if name not in environ:
            raise InvalidInputError(
                f"The password is named as the environment variable {name}, which is not set.",
                "Set it wherever Weirkeep runs.",
            )
        return replace(self, url=self.url.set(password=environ[name]))

    def in_full(self) -> str:
        if self.engine in FILE_ENGINES:
            return f"{self.engine}:///{self.url.database}"
        return self.url.render_as_string(hide_password=False)

    def redact(self, message: str) -> str:
        # Blanking a password that is also the user's name would give it away.
        shown_anyway = (self.url.username, self.url.database)
        return redacted(message, [secret for secret in self.secrets if len(secret) > 3 and secret not in shown_anyway])

    def __str__(self) -> str:
        if self.engine in FILE_ENGINES:
            return self.in_full()
        hidden = {name: "***" for name in self.url.query if _SECRET_OPTION.search(name)}
        shown = self.url.update_query_dict(hidden).render_as_string().replace("%2A%2A%2A", "***")
        return shown.replace(":***@", f":{self.url.password}@", 1) if self.password_variable else shown


def without_secrets(typed: str) -> str:
    """A URL as it was typed, well formed or not, less whatever could be a password."""
    start, slashes, rest = typed.partition("://") if "://" in typed else ("", "", typed)
    if _engine(start.lower()) in FILE_ENGINES:
        return typed
    rest = re.sub(r"(?s)^([^:/]*):(?!\d+/[^@]*\?).*@", r"\1@", rest[: limits.WAREHOUSE_URL_CHARACTERS])
    return start + slashes + re.sub(r"[^&;]+", _up_to_a_secret, rest)


def _up_to_a_secret(options: re.Match[str]) -> str:
    keys = re.finditer(r"(?<![\w.-])([\w.-]+)=", options[0])
    return options[0][: next((key.end() for key in keys if _SECRET_OPTION.search(key[1])), None)]


def _engine(scheme: str) -> str:
    name = scheme.partition("+")[0]
    return _ALIASES.get(name, name)


def _with_escapes(rest: str) -> str:
    end = before.end() if (before := _BEFORE_OPTIONS.search(rest)) else len(rest)
    options = rest[end:].replace("@", "%40")
    if not (found := _CREDENTIALS.fullmatch(rest[:end] + options)):
        head, mark, query = rest.partition("?")
        return head + mark + query.replace("@", "%40")
    user, password = (quote(_unescaped(part), safe="") for part in found.group(1, 2))
    return f"{user}:{password}@{found[3]}"


def _unescaped(text: str) -> str:
    """A % that cannot be an escape shows that the text was pasted as it is."""
    try:
        return text if re.search(r"%(?![0-9A-Fa-f]{2})", text) else unquote(text, errors="strict")
    except UnicodeDecodeError:
        return text


def _database_file(engine: str, rest: str) -> Path:
    """Absolute, since Dagster runs in another folder. One slash too few is forgiven when it is unambiguous."""
    given = rest.removeprefix("/")
    if given in ("", ":memory:"):
        raise InvalidInputError("The URL names no database file.", f"Use {engine}:///PATH.")
    spellings = dict.fromkeys((given, unquote(given), given.partition("?")[0]))
    candidates = [root / from_home(spelling) for spelling in spellings for root in (Path.cwd(), Path("/"))]
    # Unlike `Path.exists`, it does not raise for a name that is too long.
    return next(filter(os.path.exists, candidates), candidates[0])
