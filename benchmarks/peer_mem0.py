"""mem0 on the same messages and embedder: retrieval only, with BM25 on and local Qdrant.

`python -m benchmarks` runs this in an environment of its own.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import datasets, speed
from benchmarks.datasets import BEAM, MESSAGES, Entry
from wellkept.models.onnx import OnnxEmbedder
from wellkept.search.text import STOP_WORDS

EMBEDDER = OnnxEmbedder()


class SharedEmbedder:
    def embed(self, text: str, memory_action: str | None = None) -> list[float]:
        return EMBEDDER.embed([text])[0].tolist()

    def embed_batch(self, texts: list[str], memory_action: str | None = None) -> list[list[float]]:
        return EMBEDDER.embed(texts).tolist()


class Peer:
    def __init__(self, folder: Path, entries: Sequence[Entry]) -> None:
        from fastembed.sparse.bm25 import Bm25
        from mem0 import Memory

        folder.mkdir()
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        qdrant = {"path": str(folder / "qdrant"), "embedding_model_dims": 384}
        self._memory = Memory.from_config(
            {
                "llm": unused,
                "embedder": unused,
                "vector_store": {"provider": "qdrant", "config": qdrant},
                "history_db_path": str(folder / "history.db"),
            }
        )
        self._memory.embedding_model = SharedEmbedder()
        # Without an encoder that loads offline, mem0 would drop BM25 and say nothing.
        (folder / "english.txt").write_text("\n".join(STOP_WORDS))
        encoder = Bm25("Qdrant/bm25", specific_model_path=str(folder))
        self._memory.vector_store._bm25_encoder = encoder
        for entry in entries:
            text = f"{entry.speaker}: {entry.text}" if entry.speaker else entry.text
            turn = {"role": entry.role, "content": text}
            self._memory.add([turn], user_id="u", metadata={"turn": min(entry.covers)}, infer=False)
        explained = self.search(entries[2].text, explain=True)
        if not any(hit["score_details"]["bm25_score"] for hit in explained):
            raise SystemExit("mem0 is not using BM25, so the comparison would be unfair.")

    def search(self, query: str, **options: Any) -> list[dict[str, Any]]:
        return self._memory.search(query, top_k=10, filters={"user_id": "u"}, **options)["results"]

    def close(self) -> None:
        self._memory.vector_store.client.close()


def main() -> None:
    arguments = datasets.parser(__doc__)
    arguments.add_argument("--scale", type=float, default=1)
    arguments.add_argument("--json", type=Path, required=True)
    options = arguments.parse_args()
    messages, questions = speed.workload(options.data)
    figures, found = {}, {MESSAGES: [], BEAM: []}
    with TemporaryDirectory() as folder:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)
        for size, held in (speed.SMALL,) * 2, (speed.MEDIUM, int(speed.MEDIUM * options.scale)):
            peer = Peer(Path(folder, str(size)), messages(held))
            [figures[f"recall {size}"]] = speed.medians(questions, peer.search)
            peer.close()
        for each in datasets.load(options.data):
            if each.dataset in found:
                peer = Peer(Path(folder, each.dataset + each.name), each.entries)
                for question in each.questions:
                    turns = {hit["metadata"]["turn"] for hit in peer.search(question.text)}
                    share = len(turns & question.evidence) / len(question.evidence)
                    found[each.dataset].append(share)
                peer.close()
    figures |= {f"{dataset} R@10": mean(shares) for dataset, shares in found.items() if shares}
    print("mem0:", ", ".join(f"{name}: {value:.3f}" for name, value in figures.items()))
    options.json.write_text(json.dumps(figures))


if __name__ == "__main__":
    main()
