"""Writes the multilingual embedder's graph: ModernBERT's steps, with no weights.

Any change to it changes the vectors, which may then not be stored under the same name.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from benchmarks.reader import data
from wellkept.models import multilingual
from wellkept.models.local import MAX_TOKENS

LAYERS, WIDTH, HEADS = 12, 384, 12
GLOBAL_EVERY, GLOBAL_THETA, LOCAL_THETA = 3, 150_000, 160_000
RUNTIME = "com.microsoft"  # the operators that onnxruntime adds to the standard's

# By the last layer, a text's tokens all stand for the whole text. So a token's vector mixes its
# state after 8 layers, which is still the word's own, with its last.
SHARES = {8: 1.0, LAYERS: 0.8}
SAMPLES = {"sentences-languages": 3, "sentences-talk": 12, "requests-kinds": 8, "reports": 8}


class Graph:
    def __init__(self) -> None:
        self.weights = multilingual.for_graph(
            multilingual.mapped(multilingual.RELEASE.file(multilingual.WEIGHTS))
        )
        self.nodes: list[onnx.NodeProto] = []
        self.tensors = [_absent(name, each) for name, each in sorted(self.weights.items())]

    def step(self, kind: str, *inputs: str, **attributes: object) -> str:
        self.nodes.append(helper.make_node(kind, inputs, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def split(self, whole: str, count: int) -> list[str]:
        parts = [f"{whole}.{part}" for part in range(count)]
        self.nodes.append(helper.make_node("Split", [whole], parts, axis=2, num_outputs=count))
        return parts

    def constant(self, value: object, name: str = "") -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.tensors.append(numpy_helper.from_array(array, name or f"c{len(self.tensors)}"))
        return self.tensors[-1].name

    def norm(self, state: str, name: str) -> str:
        return self.step("LayerNormalization", state, f"{name}.weight", epsilon=1e-5)

    def linear(self, state: str, name: str) -> str:
        weight, scale = f"{name}.weight", f"{name}.weight.scale"
        if scale in self.weights:
            return self.step("DynamicQuantizeMatMul", state, weight, scale, domain=RUNTIME)
        return self.step("MatMul", state, weight)

    def first(self, array: str) -> str:
        return self.step("Gather", array, self.constant(0))

    def save(self, outputs: list[str], file: Path) -> None:
        shapes = {"tokens": [1, "n", WIDTH], "too_far": [1, 1, "n", "n"]}
        given, made = (
            [helper.make_tensor_value_info(n, TensorProto.FLOAT, shapes.get(n)) for n in names]
            for names in (shapes, outputs)
        )
        graph = helper.make_graph(self.nodes, "granite", given, made, self.tensors)
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=9)
        file.write_bytes(model.SerializeToString())


def encoder(graph: Graph) -> list[str]:
    """Add the model's steps, and return the tokens' state after each number of layers."""
    whole, near = (_rotation(graph, theta) for theta in (GLOBAL_THETA, LOCAL_THETA))
    states = [graph.norm("tokens", "embeddings.norm")]
    for number in range(LAYERS):
        name, state, is_global = f"layers.{number}", states[-1], number % GLOBAL_EVERY == 0
        normed = graph.norm(state, f"{name}.attn_norm") if number else state
        *asked, values = graph.split(graph.linear(normed, f"{name}.attn.Wqkv"), 3)
        rotation, mask = (whole, []) if is_global else (near, ["", "", "too_far"])
        asked = [graph.step("RotaryEmbedding", each, *rotation, domain=RUNTIME) for each in asked]
        attended = graph.step(
            "MultiHeadAttention", *asked, values, *mask, num_heads=HEADS, domain=RUNTIME
        )
        state = graph.step("Add", state, graph.linear(attended, f"{name}.attn.Wo"))

        normed = graph.norm(state, f"{name}.mlp_norm")
        wide, gate = graph.split(graph.linear(normed, f"{name}.mlp.Wi"), 2)
        gated = graph.step("Mul", graph.step("Mul", wide, graph.step("Sigmoid", wide)), gate)
        states.append(graph.step("Add", state, graph.linear(gated, f"{name}.mlp.Wo")))
    return [*states[:-1], graph.norm(states[-1], "final_norm")]


def sampled(graph: Graph, states: list[str]) -> list[list[np.ndarray]]:
    """Return these states for each of some hundreds of ordinary sentences, in many languages."""
    texts = [
        text for kind, every in SAMPLES.items() for _, text, _ in list(data.lines(kind))[::every]
    ]
    with TemporaryDirectory() as folder:
        graph.save(states, Path(folder, "graph.onnx"))
        model = multilingual.Granite(Path(folder, "graph.onnx"))
    return [model.run(text)[0] for text in texts]


def main() -> None:
    graph = Graph()
    every = encoder(graph)
    states = [graph.first(every[layers]) for layers in SHARES]
    samples = sampled(graph, states)

    # As they are, unrelated texts have a cosine of 0.75. Less their mean, it is near 0.
    centre = np.mean([last[0] for *_, last in samples], axis=0)
    vector = graph.step("Sub", graph.first(states[-1]), graph.constant(centre, "centre"))
    parts = []
    for state, share, seen in zip(states, SHARES.values(), zip(*samples, strict=True), strict=True):
        words = np.vstack([each[1:-1] for each in seen])
        centred = graph.step("Sub", state, graph.constant(words.mean(axis=0)))
        scaled = graph.step("Div", centred, graph.constant(words.std(axis=0)))
        parts.append(
            graph.step("Mul", graph.step("LpNormalization", scaled), graph.constant(share))
        )
    graph.save([vector, graph.step("Sum", *parts)], multilingual.GRAPH)


def _rotation(graph: Graph, theta: float) -> list[str]:
    """Return the first position, and the cosines and sines by which each position is turned."""
    half = WIDTH // HEADS // 2
    angles = np.outer(np.arange(MAX_TOKENS), theta ** (-np.arange(half) / half))
    return [graph.constant(each) for each in ([0], np.cos(angles), np.sin(angles))]


def _absent(name: str, weight: np.ndarray) -> TensorProto:
    kind = helper.np_dtype_to_tensor_dtype(weight.dtype)
    tensor = TensorProto(name=name, dims=weight.shape, data_type=kind)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=multilingual.WEIGHTS)
    return tensor


if __name__ == "__main__":
    main()
