"""What the embedders that run on onnxruntime share."""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept import forks
from wellkept.models.embedders import Encoding

TOKENIZER = "tokenizer.json"
MAX_TOKENS = 256
MAX_THREADS = 8

Encode = Callable[[str], Encoding]


class LocalEmbedder(ABC):
    """Loads its model on first use."""

    def __init__(self) -> None:
        self._lock = forks.Lock()
        self._model: Encode | None = None

    @abstractmethod
    def _load(self) -> Encode: ...

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.array([encoding.vector for encoding in self.embed_tokens(texts)], np.float32)

    def embed_tokens(self, texts: Sequence[str]) -> Iterator[Encoding]:
        """One text to a run. An int8 model scales each run as a whole, so in a batch a text's
        vector would depend on the others; and threads keep the cores as busy as batches do.
        """
        if len(texts) <= 1:
            yield from map(self._encode, texts)
            return
        from concurrent.futures import Future, ThreadPoolExecutor

        self._loaded()  # here, so that a download can be interrupted
        threads = min(os.cpu_count() or 1, MAX_THREADS)
        running: deque[Future[Encoding]] = deque()
        with ThreadPoolExecutor(threads, "wellkept-embed") as pool:
            for text in texts:
                running.append(pool.submit(self._encode, text))
                if len(running) > 4 * threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()

    def _encode(self, text: str) -> Encoding:
        model = self._loaded()
        with forks.postponed():
            return model(text)

    def _loaded(self) -> Encode:
        with self._lock:
            if self._model is None:
                self._model = self._load()
            return self._model


def open_tokenizer(file: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    return tokenizer


def open_session(graph: Path, weights: Mapping[str, NDArray[Any]] | None = None) -> Any:
    """`weights` are those that the graph names and does not hold."""
    # Or it makes a device id and an event store in the user's cache folder.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # The last level is for convolutions, and adds a fifth to the time that loading takes.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    if weights:
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, weights.values()))
        options.add_external_initializers(list(weights), values)
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
