"""Passwords, and the limit on guessing them."""

import unicodedata
from datetime import datetime, timedelta
from functools import cache
from threading import BoundedSemaphore

import sqlalchemy as sa
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from weirkeep.core import limits
from weirkeep.core.errors import InvalidInputError, TooManyAttemptsError
from weirkeep.core.wording import duration
from weirkeep.runtime.access.credentials import digest
from weirkeep.runtime.access.rates import seconds_to_wait
from weirkeep.store.database import Transaction
from weirkeep.store.tables import sign_in_attempts

SHORTEST = 12
WINDOW = timedelta(minutes=limits.SIGN_IN_MINUTES)
_HASHER = PasswordHasher()
# Each hash takes 64 MB.
_AT_A_TIME = BoundedSemaphore(4)


def hash_password(password: str) -> str:
    if not SHORTEST <= len(password) <= limits.PASSWORD_CHARACTERS:
        cause = f"A password has from {SHORTEST} to {limits.PASSWORD_CHARACTERS:,} characters."
        raise InvalidInputError(cause, "A few unrelated words make a good one.", field="password")
    with _AT_A_TIME:
        return _HASHER.hash(_normal(password))


def is_right(password: str, stored: str | None) -> bool:
    """Takes as long for a user who does not exist."""
    try:
        with _AT_A_TIME:
            return _HASHER.verify(stored or _decoy(), _normal(password)) and stored is not None
    except VerificationError:
        return False


def count_attempt(transaction: Transaction, name: str, address: str, now: datetime) -> None:
    """Before the password is checked, so that guesses made all at once are counted too."""
    columns = sign_in_attempts.c
    transaction.execute(sign_in_attempts.delete().where(columns.at <= now - WINDOW))
    # A digest, because people type their password where the name goes.
    same_name, same_address = columns.name_digest == digest(name), columns.address == address
    kinds = (
        (same_name & same_address, limits.SIGN_INS_BY_PAIR),
        (same_name, limits.SIGN_INS_BY_NAME),
        (same_address, limits.SIGN_INS_BY_ADDRESS),
    )
    for alike, most in kinds:
        times = transaction.scalars(sa.select(columns.at).where(alike).order_by(columns.at)).all()
        if seconds := seconds_to_wait(times, most, WINDOW, now):
            cause = f"There have been too many wrong passwords: {most} in {limits.SIGN_IN_MINUTES} minutes."
            fix = f"Try again in {duration(seconds / 60)}, or ask an administrator for a sign-in link."
            raise TooManyAttemptsError(cause, fix, seconds)
    transaction.execute(sign_in_attempts.insert().values(name_digest=digest(name), address=address, at=now))


def forget_attempts(transaction: Transaction, name: str, **only: str) -> None:
    transaction.execute(sign_in_attempts.delete().filter_by(name_digest=digest(name), **only))


def _normal(password: str) -> bytes:
    """Keyboards compose an accented letter in different ways."""
    return unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")


@cache
def _decoy() -> str:
    return _HASHER.hash("decoy")
