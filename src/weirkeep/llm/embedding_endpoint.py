"""Embeddings from an OpenAI-compatible endpoint."""

from collections.abc import Sequence

import numpy as np
import openai

from weirkeep.core.batching import batched
from weirkeep.core.errors import UnavailableError
from weirkeep.core.logs import logs_withheld
from weirkeep.core.semantic_settings import EmbeddingSettings
from weirkeep.core.settings import ModelSettings
from weirkeep.llm.attempt import NO_PLATFORM_HEADERS
from weirkeep.llm.client import open_client
from weirkeep.llm.embeddings import Vectors, normalized

_TEXTS_PER_REQUEST = 128


class EndpointEmbedder:
    def __init__(self, settings: EmbeddingSettings, base_url: str) -> None:
        self.name = f"{settings.model} {base_url}"
        self._settings = settings
        endpoint = ModelSettings(name=settings.model, base_url=base_url, api_key_env=settings.api_key_env)
        self._client = open_client(endpoint).with_options(max_retries=1, timeout=settings.timeout_seconds)

    def embed(self, texts: Sequence[str]) -> Vectors:
        try:
            with logs_withheld():
                rows = [row for some in batched(texts, _TEXTS_PER_REQUEST) for row in self._request(some)]
            vectors = np.array(rows, np.float32)
        except openai.APIStatusError as error:
            raise self._failure(f"answered with HTTP {error.status_code}") from None
        except openai.APIConnectionError:
            raise self._failure("could not be reached, or did not answer in time") from None
        except (openai.OpenAIError, AttributeError, TypeError, ValueError):
            raise self._failure("answered with something other than embeddings") from None
        if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise self._failure("did not answer with one vector for each text")
        return normalized(vectors)

    def _request(self, texts: Sequence[str]) -> list[list[float]]:
        reply = self._client.embeddings.create(
            model=self._settings.model,
            input=[text.encode(errors="replace").decode() or " " for text in texts],
            encoding_format="float",
            extra_headers=NO_PLATFORM_HEADERS,
        )
        return [each.embedding for each in sorted(reply.data, key=lambda each: each.index or 0)]

    def _failure(self, what: str) -> UnavailableError:
        # The server's own words are left out, since they may quote the key.
        return UnavailableError(
            f"The embedding model {self._settings.model} at {self._client.base_url.netloc.decode()} {what}.",
            "Check semantic.embeddings in weirkeep.yaml.",
        )
