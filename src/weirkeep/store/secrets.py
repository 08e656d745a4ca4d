"""Encrypts what must not be readable in the state database. Of several keys the first encrypts, and any decrypts."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING

from weirkeep.core.errors import InvalidInputError

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

_RESTORE = (
    "Restore the key, or give each secret again: `weirkeep connection edit NAME --url URL` for a connection, "
    "`weirkeep connector credential ID` for a connector."
)


def new_key() -> str:
    from cryptography.fernet import Fernet

    return Fernet.generate_key().decode()


def _text_of(key_file: Path) -> str:
    """Notepad may add a byte-order mark, and PowerShell's `>` writes UTF-16."""
    content = key_file.read_bytes()
    return content.decode(json.detect_encoding(content))


@dataclass(frozen=True)
class Vault:
    key_file: Path
    key_from_environment: str | None = field(default=None, repr=False)

    @property
    def has_key(self) -> bool:
        return bool(self.key_from_environment) or self.key_file.exists()

    @property
    def origin(self) -> str:
        return "WEIRKEEP_SECRET_KEY" if self.key_from_environment else f"the key at {self.key_file}"

    def encrypt(self, secret: str) -> str:
        """Store the result as the whole value of a column of text, where a rotation finds it."""
        if not self.has_key:
            self.save_keys([new_key()])
        return self._ciphers()[0].encrypt(secret.encode()).decode()

    def decrypt(self, sealed: str) -> str:
        from cryptography.fernet import InvalidToken, MultiFernet

        try:
            return MultiFernet(self._ciphers()).decrypt(sealed).decode()
        except InvalidToken:
            raise InvalidInputError(f"A stored password was not encrypted with {self.origin}.", _RESTORE) from None

    def key_of(self, sealed: str) -> int | None:
        """The position of the key that opens it."""
        from cryptography.fernet import InvalidToken

        for position, cipher in enumerate(self._ciphers() if self.has_key else ()):
            try:
                cipher.decrypt(sealed)
            except InvalidToken:
                continue
            return position
        return None

    def keys(self) -> list[str]:
        from cryptography.fernet import Fernet

        try:
            keys = (self.key_from_environment or _text_of(self.key_file)).replace(",", " ").split()
            for key in keys or [""]:
                Fernet(key)
        except FileNotFoundError:
            raise InvalidInputError(f"The secret key at {self.key_file} is missing.", _RESTORE) from None
        except OSError as error:
            raise InvalidInputError(f"Cannot read {self.origin}: {error.strerror}.", "Check its permissions.") from None
        except ValueError:
            fix = "A key is 32 bytes in URL-safe base64; `weirkeep key new` makes one."
            raise InvalidInputError(f"Cannot encrypt with {self.origin}: it is malformed.", fix) from None
        return keys

    def save_keys(self, keys: Sequence[str], *, replace: bool = False) -> None:
        """Linked into place, so that of two first commands one wins and neither reads half a key.

        It is on the disk on return, before anything that it encrypts can be.
        """
        try:
            with NamedTemporaryFile(dir=self.key_file.parent, delete=False) as draft:
                try:
                    draft.write("\n".join(keys).encode())
                    draft.flush()
                    os.fsync(draft.fileno())
                    (os.replace if replace else os.link)(draft.name, self.key_file)
                finally:
                    Path(draft.name).unlink(missing_ok=True)
            folder = os.open(self.key_file.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
        except FileExistsError:
            return
        except OSError as error:
            fix = "Check the disk's free space and the folder's permissions."
            raise InvalidInputError(f"Could not write {self.key_file}: {error.strerror}.", fix) from None

    def _ciphers(self) -> "list[Fernet]":
        from cryptography.fernet import Fernet

        return [Fernet(key) for key in self.keys()]
