"""Short names for values. Many are stored, so the recipes must stay."""

import hashlib


def hash_of_text(text: str, length: int = 64) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:length]


def hash_of(value: object, length: int = 64) -> str:
    """Of its `repr`, which has to be the same in every process, so no sets."""
    return hash_of_text(ascii(value), length)
