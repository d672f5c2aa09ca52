"""Embedders turn text into vectors."""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from wellkept.errors import ModelError

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MODEL, TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Identifies the vector space. Reading it loads no model."""

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector for each text."""


EmbedderSpec = Embedder | str | os.PathLike[str] | None


def choose_embedder(spec: EmbedderSpec) -> Embedder:
    if spec is None:
        spec = os.environ.get("WELLKEPT_EMBEDDER") or None
    if spec is None or isinstance(spec, str | os.PathLike):
        return OnnxEmbedder(Path(spec) if spec else None)
    return spec


class OnnxEmbedder:
    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder

    @cached_property
    def name(self) -> str:
        if self._folder is None:
            return REPOSITORY
        return "onnx:" + hashlib.sha256(self._file(MODEL).read_bytes()).hexdigest()[:16]

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        tokenizer, session = self._loaded
        vectors = []
        for encoding in tokenizer.encode_batch(list(texts)):
            ids = np.array([encoding.ids])
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            mean = session.run(None, inputs)[0][0].mean(axis=0)
            vectors.append(mean / np.linalg.norm(mean))
        return np.array(vectors, np.float32)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self._file(TOKENIZER)))
        tokenizer.no_padding()
        tokenizer.enable_truncation(256)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return tokenizer, onnxruntime.InferenceSession(self._file(MODEL), options)

    def _file(self, name: str) -> Path:
        if self._folder is not None:
            if not (self._folder / name).is_file():
                raise ModelError(f"The model folder {self._folder} has no {name}.")
            return self._folder / name
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if isinstance(cached := try_to_load_from_cache(REPOSITORY, name), str):
            return Path(cached)
        try:
            return Path(hf_hub_download(REPOSITORY, name))
        except Exception as error:
            raise ModelError(
                f"Could not fetch the embedding model {REPOSITORY}: {error} "
                "Go online once, or set WELLKEPT_EMBEDDER to a folder that holds it."
            ) from error
