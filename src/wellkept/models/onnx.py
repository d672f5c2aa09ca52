"""The default embedder, and any other transformer exported to ONNX."""

import hashlib
import json
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept import forks
from wellkept.errors import ModelError
from wellkept.models.embedders import NEUTRAL_TEXTS, Encoding, unit

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
MODELS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
# Other files would give other vectors, which must not be stored under the same name.
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIGESTS = {
    MODELS[0]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
}
MAX_TOKENS = 256
MAX_THREADS = 8

# From a text's token vectors to its own, by the names that sentence-transformers uses.
POOLINGS: dict[str, Callable[[Any], Any]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
    "max": lambda tokens: tokens.max(axis=0),
    "weightedmean": lambda tokens: np.average(tokens, 0, np.arange(len(tokens), dtype="f4") + 1),
}


class OnnxEmbedder:
    """all-MiniLM-L6-v2, fetched on first use; or the model and `tokenizer.json` in a folder."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._lock = forks.Lock()
        self._model: _Model | None = None

    @cached_property
    def name(self) -> str:
        if self._folder is None:
            return REPOSITORY
        digest = _digest(_in_folder(self._folder, *MODELS))
        pooling, by_flag = _pooling(self._folder)
        if digest == DIGESTS[MODELS[0]] and pooling == "mean":
            return REPOSITORY
        # Stores already hold vectors of these two kinds under the bare name.
        bare = pooling == "mean" or (pooling == "cls" and by_flag)
        return f"onnx:{digest[:16]}" + ("" if bare else f":{pooling}")

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.array([encoding.vector for encoding in self.embed_tokens(texts)], np.float32)

    def embed_tokens(self, texts: Sequence[str]) -> Iterator[Encoding]:
        """One text to a run. An int8 model scales each run as a whole, so in a batch a text's
        vector would depend on the others; and threads keep the cores as busy as batches do.
        """
        if len(texts) <= 1:
            yield from (self._loaded().encode(text) for text in texts)
            return
        from concurrent.futures import Future, ThreadPoolExecutor

        model, threads = self._loaded(), min(os.cpu_count() or 1, MAX_THREADS)
        running: deque[Future[Encoding]] = deque()
        with ThreadPoolExecutor(threads, "wellkept-embed") as pool:
            for text in texts:
                running.append(pool.submit(model.encode, text))
                if len(running) > 4 * threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()

    def _loaded(self) -> "_Model":
        with self._lock:
            if self._model is None:
                if self._folder is None:
                    files = _fetched(MODELS[0]), _fetched(TOKENIZER)
                else:
                    files = _in_folder(self._folder, *MODELS), _in_folder(self._folder, TOKENIZER)
                pooling = _pooling(self._folder)[0] if self._folder else "mean"
                self._model = _Model(*files, pooling, centre=self.name != REPOSITORY)
            return self._model


class _Model:
    def __init__(self, model: Path, tokenizer: Path, pooling: str, *, centre: bool) -> None:
        # Or it makes a device id and an event store in the user's cache folder.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        self._pool = POOLINGS[pooling]
        self._centre: Any = None
        try:
            self._tokenizer = Tokenizer.from_file(str(tokenizer))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(MAX_TOKENS)
            self._unknown = self._tokenizer.token_to_id("[UNK]")
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._session.get_inputs()]
            if centre:
                self._centre = np.mean([self._run(text)[0] for text in NEUTRAL_TEXTS], axis=0)
        except Exception as error:  # neither library has an error class of its own to catch
            raise ModelError(f"Could not load the embedding model {model}: {error}") from error

    def encode(self, text: str) -> Encoding:
        with forks.postponed():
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


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ModelError(f"Could not read {path}: {error.strerror}.") from error


def _in_folder(folder: Path, *names: str) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise ModelError(
        f"There is no {names[-1]} in {folder}. An embedder is a folder with an ONNX model and its "
        "tokenizer.json, or sentence-transformers:ID, or openai:ID."
    )


def _fetched(name: str) -> Path:
    """A checked file of the default model, from the Hugging Face cache or else the network."""
    path = _cached(name) or _download(name)
    if _digest(path) != DIGESTS[name]:
        raise ModelError(
            f"{name} of the embedding model {REPOSITORY} is damaged or has been changed: its "
            f"SHA-256 is not {DIGESTS[name]}. Delete {path.resolve()} to have it fetched again."
        )
    return path


def _download(name: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    if isinstance(found := hub.try_to_load_from_cache(REPOSITORY, name, revision=REVISION), str):
        return Path(found)
    try:
        # This fails at once with no network, where the download would retry for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(REPOSITORY, name, revision=REVISION))
        return Path(hub.hf_hub_download(REPOSITORY, name, revision=REVISION))
    except Exception as error:
        raise ModelError(
            f"Could not fetch the embedding model {REPOSITORY} ({error}). "
            "Go online once, or set WELLKEPT_EMBEDDER to a folder that holds it."
        ) from error


def _cached(name: str) -> Path | None:
    """Look in the cache's documented layout, because importing its client is slow."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or f"{caches}/huggingface"
    hub = Path(os.environ.get("HF_HUB_CACHE") or f"{home}/hub")
    try:
        model = hub.expanduser() / f"models--{REPOSITORY.replace('/', '--')}"
        file = model / "snapshots" / REVISION / name
        return file if file.is_file() else None
    except (OSError, RuntimeError):
        return None
