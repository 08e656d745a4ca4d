"""Tells whether a value has changed, without keeping it."""

import hashlib


def hash_of(value: object, length: int = 64) -> str:
    """Of its `repr`, which has to be the same in every process, so no sets. Some are stored: the recipe must stay."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:length]
