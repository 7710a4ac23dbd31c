"""Sentence embeddings from a small ONNX model."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from stridelab.errors import RunStoppedError, needs_extra, shorten
from stridelab.text.display import encodable

Vectors: TypeAlias = NDArray[np.float32]
"""A vector a row."""

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
MAX_TOKENS = 256
"""The length that the model was trained for. The rest of a longer text is ignored."""
MAX_CHARACTERS = 20 * MAX_TOKENS

_loading = threading.Lock()


class Embedder:
    """Encodes each text alone, so that its vector never depends on what it was batched with."""

    def __init__(self) -> None:
        require_embedder()
        import onnxruntime
        import tokenizers

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        tokenizer = tokenizers.Tokenizer.from_file(_fetched("tokenizer.json"))
        tokenizer.padding = None
        tokenizer.truncation = tokenizers.Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._session = onnxruntime.InferenceSession(
            _fetched("onnx/model.onnx"), settings, providers=["CPUExecutionProvider"]
        )

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors, whose inner product is the cosine of their texts' meanings."""
        means = [self.token_vectors(text).mean(axis=0) for text in texts]
        return normalised(np.array(means, dtype=np.float32).reshape(-1, DIMENSIONS))

    def token_vectors(self, text: str) -> Vectors:
        encoding = self._tokenizer.encode(encodable(text[:MAX_CHARACTERS]))
        ids = np.array([encoding.ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        vectors: Vectors = self._session.run(None, inputs)[0][0]
        return vectors


def require_embedder() -> None:
    """Say what to install, if the packages are missing. It loads no model."""
    with needs_extra("memory"):
        import onnxruntime  # noqa: F401
        import tokenizers  # noqa: F401


def embedder() -> Embedder:
    """The process's one embedder. The first use ever downloads the model, 90 MB."""
    with _loading:
        return _shared()


_shared = cache(Embedder)


def normalised(vectors: Vectors) -> Vectors:
    units: Vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return units


def _fetched(name: str) -> str:
    import huggingface_hub as hub

    if isinstance(cached := hub.try_to_load_from_cache(REPOSITORY, name), str):
        return cached
    try:
        return hub.hf_hub_download(REPOSITORY, name)
    except Exception as error:  # noqa: BLE001
        raise RunStoppedError(
            f"the embedding model {REPOSITORY} could not be downloaded: {shorten(str(error), 200)}"
        ) from None
