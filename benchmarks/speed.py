"""Speed, memory and disk, each beside a baseline taken in the same run."""

import compileall
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, cycle, groupby, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from huggingface_hub import hf_hub_download

import wellkept
from benchmarks import datasets
from benchmarks.datasets import MESSAGES, Entry
from wellkept import Memory, User
from wellkept.models.embedders import Encoding
from wellkept.models.onnx import MODELS, REPOSITORY, TOKENIZER, OnnxEmbedder

SMALL, MEDIUM, LARGE, OTHER_USERS, QUESTIONS = 600, 10_000, 100_000, 200, 100

BARE = """
import os; os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import sys, numpy, onnxruntime, tokenizers
ids = numpy.array([tokenizers.Tokenizer.from_file(sys.argv[2]).encode(sys.argv[3]).ids])
inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
onnxruntime.InferenceSession(sys.argv[1]).run(None, inputs)[0].mean(axis=1)
"""
THROUGH_LIBRARY = """
import sys
from wellkept.models.onnx import OnnxEmbedder
OnnxEmbedder().embed([sys.argv[1]])
"""
WRITER = """
import sys
import wellkept
from wellkept import Memory
thread = Memory(sys.argv[1]).user("u").thread("live")
for line in sys.stdin:
    print(thread.add("user", line).id, flush=True)
"""
READER = """
import sys
import wellkept
from wellkept import Memory
user = Memory(sys.argv[1]).user("u")
for question in sys.argv[2:]:
    user.recall(question, kinds=["message"])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


class Memoised(OnnxEmbedder):
    """Fills large stores quickly by embedding each distinct text once. It is never timed."""

    def __init__(self) -> None:
        super().__init__()
        self._known: dict[str, Encoding] = {}

    def embed_tokens(self, texts: Sequence[str]) -> Iterator[Encoding]:
        new = list(set(texts) - self._known.keys())
        self._known.update(zip(new, super().embed_tokens(new), strict=True))
        return (self._known[text] for text in texts)


def workload(data: Path) -> tuple[Callable[[int], list[Entry]], list[str]]:
    """A source of any number of LoCoMo's messages, repeated as needed; and questions on them."""
    conversations = [each for each in datasets.locomo(data) if each.dataset == MESSAGES]

    def messages(size: int) -> list[Entry]:
        endless = (
            replace(entry, thread=f"{turn}-{entry.thread}")
            for turn, conversation in enumerate(cycle(conversations))
            for entry in conversation.entries
        )
        return list(islice(endless, size))

    return messages, [question.text for question in conversations[0].questions[:QUESTIONS]]


def fill(user: User, entries: Sequence[Entry]) -> None:
    for thread, turns in groupby(entries, lambda entry: entry.thread):
        user.thread(str(thread)).extend(
            {"role": e.role, "content": e.text, "speaker": e.speaker, "at": e.at} for e in turns
        )


def milliseconds(call: Callable[..., object], *arguments: object) -> float:
    start = perf_counter()
    call(*arguments)
    return 1000 * (perf_counter() - start)


def medians(questions: Sequence[str], *calls: Callable[[str], object]) -> list[float]:
    """The calls take turns in short runs, so that a busy moment falls on all of them alike."""
    times: list[list[float]] = [[] for _ in calls]
    for start in range(0, len(questions), 10):
        for call, taken in zip(calls, times, strict=True):
            call(questions[start - 1])
            taken += [milliseconds(call, question) for question in questions[start : start + 10]]
    return [median(taken) for taken in times]


def python(*arguments: object) -> str:
    # An installed package has its bytecode, so let a checkout keep its own.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, text=True, env=environment)


class Bench:
    def __init__(self, data: Path, folder: Path, scale: float) -> None:
        self.messages, self.questions = workload(data)
        self.folder, self.scale = folder, scale
        self.embedder, self.filler = OnnxEmbedder(), Memoised()

    def store(self, size: int, others: int = 0) -> Path:
        path = self.folder / f"{size}-{others}.db"
        if not path.exists():
            entries = self.messages(size if size == SMALL else int(size * self.scale))
            names = [f"other-{number}" for number in range(int(others * self.scale))]
            names.insert(len(names) // 2, "u")
            with Memory(path, embedder=self.filler) as memory:
                for name in names:
                    fill(memory.user(name), entries)
        return path

    def open(self, size: int, others: int = 0) -> Memory:
        return Memory(self.store(size, others), embedder=self.embedder)

    def recall(self) -> dict[str, float]:
        figures = {}
        for size in (SMALL, MEDIUM):
            with self.open(size) as memory:
                [figures[f"recall {size}"]] = medians(self.questions, _recall(memory))
        with self.open(MEDIUM) as memory:
            calls = _recall(memory), lambda question: self.embedder.embed([question])
            figures["recall in turn"], figures["embed"] = medians(self.questions, *calls)
        return figures

    def window(self) -> dict[str, float]:
        """Each question is the first of a new thread. Only the window is timed."""
        windows, recalls = [], []
        with self.open(MEDIUM) as memory:
            thread, recall = memory.user("u").thread("asking"), _recall(memory)
            for question in self.questions:
                recalls.append(milliseconds(recall, question))
                thread.add("user", question)
                windows.append(milliseconds(partial(thread.window, 8000, recall=1000)))
                thread.delete()
        return {"window": median(windows), "recall beside it": median(recalls)}

    def filtered(self) -> dict[str, float]:
        """Each search asks for other values, and no two entries have the same metadata."""
        entries, path = self.messages(int(LARGE * self.scale)), self.folder / "labelled.db"
        if not path.exists():
            with Memory(path, embedder=self.filler) as memory:
                for start in range(0, len(entries), 1_000):
                    batch = enumerate(entries[start : start + 1_000], start)
                    memory.user("u").log_many(_labelled(*each) for each in batch)
        speakers = cycle(dict.fromkeys(entry.speaker for entry in entries))
        numbers = cycle(range(0, len(entries), 997))
        with Memory(path, embedder=self.embedder) as memory:
            recall = memory.user("u").recall
            calls = {
                "unfiltered": recall,
                "by tag": lambda q: recall(q, tags=[next(speakers).lower()]),
                "by value": lambda q: recall(q, where={"speaker": next(speakers)}),
                "by range": lambda q: recall(q, where={"number": {"$gte": next(numbers)}}),
            }
            recall(self.questions[0])
            first = milliseconds(calls["by value"], self.questions[1])
            times = medians(self.questions, *calls.values())
        return dict(zip(calls, times, strict=True)) | {"first by a field": first}

    def large(self) -> dict[str, float]:
        vectors = np.random.default_rng(0).random((int(LARGE * self.scale), 384), np.float32)

        def floor(question: str) -> object:
            return (vectors @ self.embedder.embed([question])[0]).argmax()

        with self.open(LARGE) as memory:
            first = milliseconds(_recall(memory), self.questions[0])
            # Not in turns: BLAS's threads spin for a while after a scan, and would slow recall.
            [recall], [scan] = (medians(self.questions, call) for call in (_recall(memory), floor))
        figures = {f"recall {LARGE}": recall, "embed and scan": scan, "first recall": first}
        if sys.platform == "linux":
            peak_kib = int(python("-c", READER, self.store(LARGE), *self.questions))
            figures["resident MB"] = peak_kib * 1024 / 1e6
        return figures

    def after_writes(self) -> dict[str, float]:
        command = [sys.executable, "-c", WRITER, str(self.store(MEDIUM))]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        times: dict[str, list[float]] = {"warm": [], "after own write": [], "after other's": []}
        with self.open(MEDIUM) as memory, subprocess.Popen(command, **pipes) as writer:
            recall, thread = _recall(memory), memory.user("u").thread("live")
            notes = (f"Note {number}: the parcel has not arrived" for number in count())
            # A question that is asked twice running would be embedded only once.
            for question, another in zip(self.questions[::2], self.questions[1::2], strict=True):
                thread.add("user", next(notes))
                times["after own write"].append(milliseconds(recall, question))
                print(next(notes), file=writer.stdin)
                writer.stdout.readline()
                times["after other's"].append(milliseconds(recall, another))
            times["warm"] = medians(self.questions, recall)
        return {name: median(taken) for name, taken in times.items()}

    def crowd(self) -> dict[str, float]:
        with self.open(SMALL) as alone, self.open(SMALL, OTHER_USERS) as crowded:
            times = medians(self.questions, _recall(alone), _recall(crowded))
        return dict(zip(("alone", "in a crowd"), times, strict=True))

    def ingest(self) -> dict[str, float]:
        entries, path = self.messages(int(5_000 * self.scale)), self.folder / "ingest.db"
        embedding = storing = 0.0
        self.embedder.embed(["Load the model first."])
        with Memory(path, embedder=self.embedder) as memory:
            for start in range(0, len(entries), 500):
                batch = [replace(e, thread=str(start)) for e in entries[start : start + 500]]
                texts = [f"{entry.speaker}: {entry.text}" for entry in batch]
                embedding += milliseconds(self.embedder.embed, texts)
                storing += milliseconds(fill, memory.user("u"), batch)
        return {
            "embedded a second": 1000 * len(entries) / embedding,
            "stored a second": 1000 * len(entries) / storing,
            "bytes a message": path.stat().st_size / len(entries),
        }

    def one_shot(self) -> dict[str, float]:
        scope = ("--db", self.store(MEDIUM), "--user", "u")

        compileall.compile_dir(Path(wellkept.__file__).parent, quiet=1)  # as an installer does

        def command(question: str) -> None:
            python("-m", "wellkept", "recall", question, "--kind=message", *scope)

        files = [hf_hub_download(REPOSITORY, name) for name in (MODELS[0], TOKENIZER)]
        bare, library = partial(python, "-c", BARE, *files), partial(python, "-c", THROUGH_LIBRARY)
        times = medians(self.questions[:20], command, bare, library)
        names = ("one-shot", "load and embed", "load and embed through wellkept")
        return dict(zip(names, times, strict=True))


def _labelled(number: int, entry: Entry) -> dict[str, object]:
    return {
        "text": f"{entry.speaker}: {entry.text}",
        "at": entry.at,
        "tags": [str(entry.speaker).lower()],
        "metadata": {"speaker": entry.speaker, "number": number},
    }


def _recall(memory: Memory) -> Callable[[str], object]:
    return lambda question: memory.user("u").recall(question, kinds=["message"])


PARTS = ("ingest", "recall", "window", "one_shot", "after_writes", "crowd", "large", "filtered")


def main() -> None:
    arguments = datasets.parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments.add_argument("--scale", type=float, default=1, help="below 1, for a quick trial")
    arguments.add_argument("--json", type=Path, help="also write the figures here")
    options = arguments.parse_args()
    figures: dict[str, float] = {}
    with TemporaryDirectory() as folder:
        bench = Bench(options.data, Path(folder), options.scale)
        for part in options.only:
            figures |= (taken := getattr(bench, part)())
            print(", ".join(f"{name}: {value:,.1f}" for name, value in taken.items()), flush=True)
    if options.json:
        options.json.write_text(json.dumps(figures))


if __name__ == "__main__":
    main()
