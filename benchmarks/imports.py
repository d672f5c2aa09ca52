"""How soon an import can be searched, and how much memory it takes.

The messages are BEAM's, repeated up to the number wanted and saved as a ChatGPT export. The time to
embed them is taken on an even sample and scaled by length, since the whole takes many minutes.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter

from benchmarks import datasets
from wellkept import Memory
from wellkept.models.choice import choose_embedder

TURNS = 20  # of a conversation
SAMPLE = 100
NEEDLE = "Our cat is called Marzipan."
# A process starts out with its parent's peak, so a small one in between starts the import.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def timed(call: Callable[[], object]) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


def conversations(texts: Iterable[str], tool_output: str = "") -> Iterator[str]:
    """Yield conversations as ChatGPT exports them. Each text is numbered, so that none repeats."""
    numbered = enumerate(texts)
    while turns := list(islice(numbered, TURNS)):
        mapping, parent = {}, None
        said = [(n, ("user", "assistant")[n % 2], f"{text} ({n})") for n, text in turns]
        for n, role, text in [(f"tool {turns[0][0]}", "tool", tool_output), *said]:
            content = {"content_type": "text", "parts": [text]}
            at = 1_700_000_000 + 60 * turns[0][0] + len(mapping)
            message = {"author": {"role": role}, "create_time": at, "content": content}
            mapping[str(n)] = {"parent": parent, "message": message}
            parent = str(n)
        yield json.dumps({"id": parent, "current_node": parent, "mapping": mapping})


def write_export(path: Path, records: Iterable[str], size: float = float("inf")) -> Path:
    with path.open("w") as file:
        for n, record in enumerate(records):
            file.write(("," if n else "[") + record)
            if file.tell() >= size:
                break
        file.write("]")
    return path


def time_to_search(folder: Path, open_memory: Callable[..., Memory], texts: list[str]) -> dict:
    export = write_export(folder / "chats.json", conversations([*texts[:-1], NEEDLE]))
    with open_memory("sample") as memory:
        sample = texts[:: len(texts) // SAMPLE + 1]
        memory.import_(write_export(folder / "sample.json", conversations(sample)), defer=True)
        memory.user("warm").remember("The model is loaded")
        embedding = timed(memory.embed_pending) * sum(map(len, texts)) / sum(map(len, sample))
        long = " ".join(texts[:200])[:100_000]
        adding = timed(lambda: memory.user("long").thread("t").add("user", long))
        rest = timed(memory.embed_pending)
    with open_memory("chats") as memory:
        start = perf_counter()
        memory.import_(export, defer=True)
        [hit] = memory.user("default").recall("Marzipan", k=1, kinds=["message"])
        searchable = perf_counter() - start
        assert NEEDLE in hit.text
    print(f"{len(texts):,} messages: found in {searchable:.1f} s, embedded in {embedding:.0f} s")
    print(
        f"A message of 100,000 characters: added in {adding:.1f} s, embedded whole in {rest:.1f} s"
    )
    return {"Stored and found by keyword / embedding": (searchable / embedding, 1 / 10)}


def peak_memory(folder: Path, texts: list[str], speech: float) -> dict:
    """`speech` is the share of the export that is messages to keep. The rest is tool output."""
    padding = " ".join(texts[:2000])[
        : int(TURNS * sum(map(len, texts)) / len(texts) * (1 / speech - 1))
    ]
    peaks = []
    for megabytes in (50, 500):
        records = conversations(cycle(texts), padding)
        export = write_export(folder / "large.json", records, megabytes * 10**6)
        command = [sys.executable, "-m", "wellkept", "import", export, "--defer"]
        command += ["--db", folder / f"{megabytes}.db"]
        peak = int(subprocess.check_output([sys.executable, "-c", PEAK, *command]))
        peaks.append(peak / (2**20 if sys.platform == "darwin" else 2**10))
    print(f"Peak memory: {peaks[0]:.0f} MB on 50 MB, {peaks[1]:.0f} MB on 500 MB")
    return {"Peak memory on 500 MB / on 50 MB": (peaks[1] / peaks[0], 1.5)}


def main() -> None:
    parser = datasets.parser(__doc__)
    parser.add_argument("--messages", type=int, default=20_000)
    parser.add_argument("--speech", type=float, default=0.02, help="share of the 500 MB export")
    arguments = parser.parse_args()
    beam = [entry.text for chat in datasets.beam(arguments.data) for entry in chat.entries]
    texts, embedder = list(islice(cycle(beam), arguments.messages)), choose_embedder(None)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def open_memory(store: str) -> Memory:
            return Memory(folder / f"{store}.db", embedder=embedder)

        figures = time_to_search(folder, open_memory, texts)
        figures |= peak_memory(folder, beam, arguments.speech)
    for name, (value, most) in figures.items():
        print(f"{name:48}{value:7.3f}   at most {most:<5} {'met' if value <= most else 'MISSED'}")
    sys.exit(any(value > most for value, most in figures.values()))


if __name__ == "__main__":
    main()
