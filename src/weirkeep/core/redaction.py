"""Takes secrets out of what a server, a driver or a library says."""

import html
import json
import re
from base64 import b64encode
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote, quote_plus

MASK = "***"
_TOO_LONG_FOR_CHANCE = 8
_PASSWORD_IN_URL = re.compile(r"(://[^\s:/@\"']{0,200}:)[^\s/\"']{1,2000}@")


def redacted(text: str, secrets: Iterable[str], mask: str = MASK) -> str:
    """A short secret is masked only where it stands alone, since it may be part of any word."""
    for secret in filter(None, secrets):
        text = _pattern(secret).sub(mask, text)
    return text


def shows_in(text: str, secrets: Iterable[str]) -> bool:
    telling = (secret for secret in secrets if len(secret) >= _TOO_LONG_FOR_CHANCE)
    return any(spelling in text for secret in telling for spelling in _spellings(secret))


def without_url_passwords(text: str) -> str:
    """For text from code that was handed a URL whole."""
    return _PASSWORD_IN_URL.sub(rf"\1{MASK}@", text)


@lru_cache(maxsize=256)
def _pattern(secret: str) -> re.Pattern[str]:
    pattern = "|".join(map(re.escape, _spellings(secret)))
    is_long = len(secret) >= _TOO_LONG_FOR_CHANCE
    return re.compile(pattern if is_long else rf"(?<![a-z0-9])({pattern})(?![a-z0-9])", re.IGNORECASE)


@lru_cache(maxsize=256)
def _spellings(secret: str) -> tuple[str, ...]:
    """The longest first."""
    raw, in_json = secret.encode(errors="replace"), json.dumps(secret)[1:-1]
    found = {secret, quote(raw, safe=""), quote(raw), quote_plus(raw), html.escape(secret)}
    found |= {in_json, in_json.replace("/", r"\/"), json.dumps(secret, ensure_ascii=False)[1:-1]}
    if len(secret) >= _TOO_LONG_FOR_CHANCE:
        plain = [b64encode(raw).decode(), *(_within_base64(raw, before) for before in range(3))]
        found |= {*plain, *(each.replace("+", "-").replace("/", "_") for each in plain)}
    return tuple(sorted(found, key=lambda spelling: (-len(spelling), spelling)))


def _within_base64(raw: bytes, before: int) -> str:
    """The characters that it alone decides in a longer text, such as USER:PASSWORD, where it follows `before` bytes."""
    return b64encode(bytes(before) + raw).decode()[(before * 8 + 5) // 6 : (before + len(raw)) * 8 // 6]
