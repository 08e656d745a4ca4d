"""A sentence model in ONNX form, from a folder or from the Hugging Face hub."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from weirkeep.core.errors import InvalidInputError, UnavailableError
from weirkeep.core.typed import from_home
from weirkeep.llm.embeddings import Vectors, normalized

_FILES = ("tokenizer.json", "onnx/model.onnx")
_MOST_TOKENS = 128
_TOKENS_PER_BATCH = 2048
_FOLDER = "Set semantic.embeddings.model in weirkeep.yaml to a folder with tokenizer.json and model.onnx"


class OnnxEmbedder:
    def __init__(self, name: str, tokenizer: Path, weights: Path) -> None:
        # Read as the library loads, so it has to be set first.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer, Truncation

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.name = name
        self._truncation = Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
        self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]

    def embed(self, texts: Sequence[str]) -> Vectors:
        readable = [text.encode(errors="replace").decode() for text in texts]
        tokens = [self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids for text in readable]
        # Texts of about one length go together, so that little time is spent on padding.
        batches: list[list[int]] = []
        for position in sorted(range(len(texts)), key=lambda each: len(tokens[each])):
            length, last = len(tokens[position]), batches[-1] if batches else []
            if last and length * len(last) < _TOKENS_PER_BATCH and length <= 1.25 * len(tokens[last[0]]) + 2:
                last.append(position)
            else:
                batches.append([position])
        rows = np.concatenate([self._pooled([tokens[position] for position in batch]) for batch in batches])
        return normalized(rows[np.argsort([position for batch in batches for position in batch])])

    def _pooled(self, batch: list[list[int]]) -> Vectors:
        ids = np.zeros((len(batch), max(map(len, batch))), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        try:
            states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        except Exception as error:  # onnxruntime's errors share no base class.
            raise _unusable(self.name, error) from None
        return np.asarray(states if states.ndim == 2 else (states * mask[:, :, None]).sum(axis=1), np.float32)


def open_model(model: str, root: Path) -> OnnxEmbedder:
    folder = root / from_home(model)
    if os.path.isdir(folder):  # noqa: PTH112 - Path's own raises on a name that is too long.
        weights = next((path for path in (folder / "model.onnx", folder / _FILES[1]) if path.is_file()), None)
        if weights is None or not (folder / _FILES[0]).is_file():
            raise InvalidInputError(f"The folder {folder} holds no embedding model.", f"{_FOLDER}.")
        state = weights.stat()
        return _loaded(f"{model} {state.st_size} {state.st_mtime_ns}", folder / _FILES[0], weights)
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model):
        raise InvalidInputError(f"There is no folder {folder} with an embedding model.", f"{_FOLDER}.")
    tokenizer, weights = (_from_hub(model, file) for file in _FILES)
    # The hub's cache has a folder for each revision.
    return _loaded(f"{model} {weights.parents[1].name}", tokenizer, weights)


@lru_cache(maxsize=2)
def _loaded(name: str, tokenizer: Path, weights: Path) -> OnnxEmbedder:
    try:
        return OnnxEmbedder(name, tokenizer, weights)
    except Exception as error:  # Neither library has a base class for its errors.
        raise _unusable(str(weights), error) from None


def _unusable(model: str, error: Exception) -> InvalidInputError:
    return InvalidInputError(f"The embedding model {model} could not be run ({type(error).__name__}).", f"{_FOLDER}.")


def _from_hub(model: str, file: str) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    import huggingface_hub as hub

    try:
        if isinstance(cached := hub.try_to_load_from_cache(model, file), str):
            return Path(cached)
        # A download retries for minutes where there is no network. This asks once.
        hub.get_hf_file_metadata(hub.hf_hub_url(model, file))
        return Path(hub.hf_hub_download(model, file))
    except Exception as error:  # The client lets its HTTP library's errors through.
        raise UnavailableError(
            f"The embedding model {model} could not be downloaded ({type(error).__name__}).",
            f"{_FOLDER}, or semantic.embeddings.enabled to false.",
        ) from None
