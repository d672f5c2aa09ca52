"""The default embedder, and any other transformer exported to ONNX."""

import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from wellkept.errors import ModelError
from wellkept.models import hub, local
from wellkept.models.embedders import NEUTRAL_TEXTS, Encoding, unit
from wellkept.models.local import TOKENIZER

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MODELS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
RELEASE = hub.Release(
    REPOSITORY,
    "751bff37182d3f1213fa05d7196b954e230abad9",
    {
        MODELS[0]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
)

# From a text's token vectors to its own, by the names that sentence-transformers uses.
POOLINGS: dict[str, Callable[[Any], Any]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
    "max": lambda tokens: tokens.max(axis=0),
    "weightedmean": lambda tokens: np.average(tokens, 0, np.arange(len(tokens), dtype="f4") + 1),
}


class OnnxEmbedder(local.LocalEmbedder):
    """all-MiniLM-L6-v2, fetched on first use; or the model and `tokenizer.json` in a folder."""

    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self._folder = folder

    @cached_property
    def name(self) -> str:
        if self._folder is None:
            return REPOSITORY
        digest = hub.digest(_in_folder(self._folder, *MODELS))
        pooling, by_flag = _pooling(self._folder)
        if digest == RELEASE.digests[MODELS[0]] and pooling == "mean":
            return REPOSITORY
        # Stores already hold vectors of these two kinds under the bare name.
        bare = pooling == "mean" or (pooling == "cls" and by_flag)
        return f"onnx:{digest[:16]}" + ("" if bare else f":{pooling}")

    def _load(self) -> local.Encode:
        if self._folder is None:
            files = RELEASE.file(MODELS[0]), RELEASE.file(TOKENIZER)
        else:
            files = _in_folder(self._folder, *MODELS), _in_folder(self._folder, TOKENIZER)
        pooling = _pooling(self._folder)[0] if self._folder else "mean"
        return _Model(*files, pooling, centre=self.name != REPOSITORY).encode


class _Model:
    def __init__(self, model: Path, tokenizer: Path, pooling: str, *, centre: bool) -> None:
        self._pool = POOLINGS[pooling]
        self._centre: Any = None
        try:
            self._session = local.open_session(model)
            self._tokenizer = local.open_tokenizer(tokenizer)
            self._unknown = self._tokenizer.token_to_id("[UNK]")
            self._inputs = [each.name for each in self._session.get_inputs()]
            if centre:
                self._centre = np.mean([self._run(text)[0] for text in NEUTRAL_TEXTS], axis=0)
        except Exception as error:  # neither library has an error class of its own to catch
            raise ModelError(f"Could not load the embedding model {model}: {error}") from error

    def encode(self, text: str) -> Encoding:
        vector, tokens, offsets = self._run(text)
        if self._centre is not None:
            vector = vector - self._centre
            tokens = None if tokens is None else tokens - self._centre
        return Encoding(unit(vector), tokens, offsets)

    def _run(self, text: str) -> tuple[Any, Any, Any]:
        encoded = self._tokenizer.encode(text)
        ids = np.array([encoded.ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        inputs = {name: known.get(name, np.zeros_like(ids)) for name in self._inputs}
        output = self._session.run(None, inputs)[0][0]
        if output.ndim == 1:  # the model does its own pooling
            return output, None, None
        offsets = np.array(encoded.offsets, np.int64)
        offsets[ids[0] == self._unknown] = 0  # or all words that it cannot read would be alike
        return self._pool(output), output, offsets


def _pooling(folder: Path) -> tuple[str, bool]:
    """The folder's pooling mode, and whether a flag gives it, as before sentence-transformers 6."""
    path = folder / "1_Pooling" / "config.json"
    try:
        config = json.loads(path.read_bytes()) if path.is_file() else {}
        named = config.get("pooling_mode") or [
            flag.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token")
            for flag, on in config.items()
            if on and flag.startswith("pooling_mode_")
        ]
        mode = named if isinstance(named, str) else " and ".join(named) or "mean"
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise ModelError(f"Could not read the pooling mode in {path}: {error}") from error
    if mode in ("mean_sqrt_len", "mean_sqrt_len_tokens"):  # the mean, but for its length
        mode = "mean"
    if mode not in POOLINGS:
        raise ModelError(
            f"{path} asks for pooling by {mode}. An ONNX folder may use one of: "
            f"{', '.join(POOLINGS)}. For any other, use sentence-transformers:{folder}."
        )
    return mode, not config.get("pooling_mode")


def _in_folder(folder: Path, *names: str) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise ModelError(
        f"There is no {names[-1]} in {folder}. An embedder is english, multilingual, a folder with "
        "an ONNX model and its tokenizer.json, sentence-transformers:ID, or openai:ID."
    )
