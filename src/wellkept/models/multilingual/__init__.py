"""The multilingual embedder: IBM's Granite, on onnxruntime.

`graph.onnx` holds the model's steps and none of its weights, which come from the publisher.
`python -m benchmarks.graph` writes it.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wellkept.errors import ModelError
from wellkept.models import hub, local
from wellkept.models.embedders import Encoding, unit

NAME = "ibm-granite/granite-embedding-97m-multilingual-r2"
WEIGHTS = "model.safetensors"
RELEASE = hub.Release(
    NAME,
    "d0638e6c9b1f30388df3fd3187951b547c422883",
    {
        WEIGHTS: "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
        local.TOKENIZER: "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
    },
)
GRAPH = Path(__file__).with_name("graph.onnx")
VOCABULARY = "embeddings.tok_embeddings.weight"
REACH = 64  # tokens to either side, in the layers that do not attend to the whole text
LARGEST_INT = 63  # with more, int8 products overflow on processors that lack VNNI

Tensors = dict[str, NDArray[Any]]


class MultilingualEmbedder(local.LocalEmbedder):
    name = NAME

    def _load(self) -> local.Encode:
        return Granite(GRAPH).encode


class Granite:
    def __init__(self, graph: Path) -> None:
        weights, tokenizer = RELEASE.file(WEIGHTS), RELEASE.file(local.TOKENIZER)
        try:
            self._session = local.open_session(graph, for_graph(mapped(weights)))
            self._tokenizer = local.open_tokenizer(tokenizer)
        except Exception as error:  # neither library has an error class of its own to catch
            raise ModelError(f"Could not load the embedding model {weights}: {error}") from error
        # It is most of the file, so it stays on disk, and only the rows in use are read.
        self._vocabulary = mapped(weights)[VOCABULARY]

    def encode(self, text: str) -> Encoding:
        (vector, tokens), offsets = self.run(text)
        return Encoding(unit(vector), tokens, offsets)

    def run(self, text: str) -> tuple[list[NDArray[np.float32]], NDArray[np.int64]]:
        """Return the graph's outputs, and each token's start and end."""
        encoded = self._tokenizer.encode(text)
        places = np.arange(len(encoded.ids))
        too_far = np.abs(places[:, None] - places) > REACH
        inputs = {
            "tokens": _floats(self._vocabulary[encoded.ids])[None],
            "too_far": too_far[None, None] * np.float32(-1e9),
        }
        return self._session.run(None, inputs), np.array(encoded.offsets, np.int64)


def mapped(file: Path) -> Tensors:
    """Map the bfloat16 tensors of a safetensors file, as bits, since NumPy has no such type."""
    content = np.memmap(file, np.uint8, "r").view(np.ndarray)
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header, data = json.loads(content[8:start].tobytes()), content[start:]
    return {
        name: data[slice(*each["data_offsets"])].view("<u2").reshape(each["shape"])
        for name, each in header.items()
        if name != "__metadata__"
    }


def for_graph(tensors: Tensors) -> Tensors:
    """Return the weights as the graph takes them. Most matrices become int8, with a scale.

    The last of each layer does not: its input has outliers, beside which the rest rounds to 0.
    """
    weights: Tensors = {}
    for name in tensors.keys() - {VOCABULARY}:
        weight = _floats(tensors[name]).T
        if weight.ndim == 2 and not name.endswith("mlp.Wo.weight"):
            scale = weights[f"{name}.scale"] = np.abs(weight).max(axis=0) / LARGEST_INT
            weight = np.rint(weight / scale).astype(np.int8)
        weights[name] = np.ascontiguousarray(weight)
    return weights


def _floats(bfloat16: NDArray[np.uint16]) -> NDArray[np.float32]:
    return (bfloat16.astype(np.uint32) << 16).view(np.float32)
