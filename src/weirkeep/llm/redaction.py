"""Makes what a server or a model says fit to be shown and stored."""

import openai

from weirkeep.core.redaction import redacted

MASK = "[key]"
# Stand-ins such as "ollama" or "EMPTY" are ordinary words, and masking them would damage a good answer.
SHORTEST_REAL_KEY = 12


def without_key(text: str, client: openai.OpenAI) -> str:
    return redacted(text, _keys(client), MASK)


def reply_without_key(body: str, client: openai.OpenAI) -> str:
    return redacted(body, [key for key in _keys(client) if len(key) >= SHORTEST_REAL_KEY], MASK)


def _keys(client: openai.OpenAI) -> tuple[str, ...]:
    """A proxy in front of the model may take a password in the URL."""
    return client.api_key.strip(), client.base_url.password
