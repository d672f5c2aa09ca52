"""mem0 on the same messages and embedder: retrieval only, with BM25 on and local Qdrant.

`python -m benchmarks` runs this in an environment of its own.
"""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import datasets, prompt, speed
from benchmarks.datasets import BEAM, MESSAGES, Conversation, Entry
from wellkept.models.onnx import OnnxEmbedder
from wellkept.search.text import STOP_WORDS

EMBEDDER = OnnxEmbedder()
PACKED = 100  # hits
NOISE_SAMPLE = 12  # every so many of the unrelated requests, since mem0 always fills the budget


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
            about = {"turn": min(entry.covers), "day": entry.at.date().isoformat()}
            self._memory.add([turn], user_id="u", metadata=about, infer=False)
        explained = self.search(entries[2].text, explain=True)
        if not any(hit["score_details"]["bm25_score"] for hit in explained):
            raise SystemExit("mem0 is not using BM25, so the comparison would be unfair.")

    def search(self, query: str, k: int = 10, **options: Any) -> list[dict[str, Any]]:
        return self._memory.search(query, top_k=k, filters={"user_id": "u"}, **options)["results"]

    def block(self, query: str) -> str:
        """Its best hits, whole and in order of rank, each that still fits, with one date a day."""
        days: dict[str, list[str]] = {}
        room = prompt.BUDGET
        for hit in self.search(query, PACKED):
            day, line = hit["metadata"]["day"], f"- {hit['memory']}\n"
            if (cost := prompt.tokens(line if day in days else f"{day}\n{line}")) <= room:
                days.setdefault(day, []).append(line)
                room -= cost
        return "".join(f"{day}\n{''.join(lines)}" for day, lines in sorted(days.items()))

    def close(self) -> None:
        self._memory.vector_store.client.close()


def timed(data: Path, folder: Path, scale: float) -> dict[str, float]:
    messages, questions = speed.workload(data)
    figures = {}
    for size, held in (speed.SMALL,) * 2, (speed.MEDIUM, int(speed.MEDIUM * scale)):
        peer = Peer(folder / str(size), messages(held))
        [figures[f"recall {size}"]] = speed.medians(questions, peer.search)
        peer.close()
    return figures


def scored(data: Path, folder: Path) -> dict[str, Any]:
    """R@10, and the evidence in the prompt."""
    found: dict[str, list[float]] = {MESSAGES: [], BEAM: []}
    peer: Peer

    def loaded() -> Iterator[Conversation]:
        nonlocal peer
        for each in prompt.conversations(data):
            peer = Peer(folder / (each.dataset + each.name), each.entries)
            for question in each.questions if each.dataset in found else ():
                turns = {hit["metadata"]["turn"] for hit in peer.search(question.text)}
                found[each.dataset].append(len(turns & question.evidence) / len(question.evidence))
            yield each
            peer.close()

    unrelated = datasets.unrelated(data)[::NOISE_SAMPLE]
    figures = prompt.measure(loaded(), unrelated, lambda _, request: peer.block(request))
    return figures | {f"{dataset} R@10": {"all": mean(shares)} for dataset, shares in found.items()}


def main() -> None:
    arguments = datasets.parser(__doc__)
    arguments.add_argument("what", choices=("speed", "accuracy"))
    arguments.add_argument("--scale", type=float, default=1)
    arguments.add_argument("--json", type=Path, required=True)
    options = arguments.parse_args()
    with TemporaryDirectory() as folder:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)
        if options.what == "speed":
            figures = timed(options.data, Path(folder), options.scale)
        else:
            figures = scored(options.data, Path(folder))
    print("mem0:", figures)
    options.json.write_text(json.dumps(figures))


if __name__ == "__main__":
    main()
