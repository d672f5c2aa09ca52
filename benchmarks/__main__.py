"""Measures accuracy and speed beside mem0, and fails if a figure has got worse.

Each floor lies a little under what was measured. It is no goal. A ratio to the embedder is set from
a processor on which embedding is quick, since all else counts for more there.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import datasets

ROOT = Path(__file__).parent.parent
PEER = ROOT / ".venv-mem0"
RESULTS = ROOT / ".cache" / "benchmarks"
# Each of these prints its figures against its own targets, and fails if it misses one.
SELF_JUDGED = (
    "tokens",
    "promotion",
    "erasure",
    "erasure_cost",
    "imports",
    "capture",
    "bulk",
    "work",
)


def run(*command: object) -> None:
    subprocess.run([str(part) for part in command], check=True, cwd=ROOT)


def peer_python() -> Path:
    """mem0 brings many packages, so it gets an environment of its own."""
    python = PEER / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    if not (PEER / "ready").exists():
        run(sys.executable, "-m", "venv", PEER)
        # Both sides must embed and scan with the same code.
        shared = ("numpy==", "onnxruntime==", "tokenizers==")
        pins = [
            p for p in (ROOT / "requirements.txt").read_text().splitlines() if p.startswith(shared)
        ]
        wanted = ("-e", ".", "-r", "benchmarks/peer-requirements.txt", *pins)
        run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *wanted)
        (PEER / "ready").touch()
    return python


def report(accuracy: dict, speed: dict, mem0: dict) -> bool:
    def score(name: str, group: str = "all") -> float | None:
        return accuracy.get(name, {}).get(group)

    at_least = [
        ("Evidence in the prompt, LoCoMo", score("LoCoMo evidence", "untuned"), 0.87),
        ("Evidence in the prompt, BEAM", score("BEAM evidence", "untuned"), 0.82),
        ("Evidence in the prompt, PrefEval", score("PrefEval evidence", "untuned"), 0.92),
        ("Evidence in the prompt, Cues", score("Cues evidence", "untuned"), 0.5),
        ("Complete prompts in the years", score("Years complete", "untuned"), 0.73),
        ("The same in mixed languages", score("Languages complete", "mixed"), 0.68),
        ("The same in Chinese", score("Languages complete", "zh"), 0.57),
        ("The same in Spanish", score("Languages complete", "es"), 0.54),
        ("The same in Russian", score("Languages complete", "ru"), 0.42),
        ("What holds, Memora", score("Memora holds", "untuned"), 0.69),
        ("What holds, MemoryCode", score("MemoryCode holds", "untuned"), 0.88),
        ("LoCoMo messages R@10", score("LoCoMo messages R@10"), 0.84),
        ("Its multi-hop questions", score("LoCoMo messages R@10", "multi-hop"), 0.58),
        ("LoCoMo messages R@10, the untuned five", score("LoCoMo messages R@10", "untuned"), 0.83),
        ("LoCoMo by thread R@5", score("LoCoMo by thread R@5"), 0.89),
        ("LoCoMo facts R@10", score("LoCoMo facts R@10"), 0.67),
        ("BEAM R@10", score("BEAM R@10"), 0.79),
        ("Times faster than mem0, 600 items", mem0["recall 600"] / speed["recall 600"], 2),
        ("Times faster than mem0, 10,000 items", mem0["recall 10000"] / speed["recall 10000"], 20),
        ("Ingest / embedding alone", speed["stored a second"] / speed["embedded a second"], 0.5),
    ]
    filtered = max(speed["by tag"], speed["by value"], speed["by range"])
    at_most = [
        ("Noise in tokens", score("Noise", "untuned"), 75),
        ("Misleading prompts in the years", score("Years misleading", "untuned"), 0.045),
        ("What misleads, Memora", score("Memora misleads", "untuned"), 0.12),
        ("What misleads, MemoryCode", score("MemoryCode misleads", "untuned"), 0.02),
        ("Multilingual / default, recall", score("Over the default", "recall"), 2),
        ("Multilingual / default, window", score("Over the default", "window"), 2),
        ("Multilingual, MB resident", score("Over the default", "peak MB"), 600),
        ("Blocks over 1,100 tokens", score("Blocks too large"), 0.01),
        ("window / recall, 10,000 items", speed["window"] / speed["recall beside it"], 3.8),
        ("10,000 items / embedding alone", speed["recall in turn"] / speed["embed"], 3.9),
        ("100,000 items, with a filter / without", filtered / speed["unfiltered"], 2),
        ("100,000 items / embed and scan", speed["recall 100000"] / speed["embed and scan"], 4),
        ("100,000 items, MB resident", speed.get("resident MB"), 600),
        ("After its own write / warm", speed["after own write"] / speed["warm"], 2),
        ("After another process's write / warm", speed["after other's"] / speed["warm"], 2),
        ("With 200 other users / alone", speed["in a crowd"] / speed["alone"], 1.5),
        ("One-shot command / load and embed", speed["one-shot"] / speed["load and embed"], 1.75),
        ("KB on disk for a message", speed["bytes a message"] / 1000, 5),
    ]
    all_met = True
    for bound, sign, rows in ("at least", 1, at_least), ("at most", -1, at_most):
        for name, value, target in rows:
            if value is not None:
                met = sign * value >= sign * target
                all_met &= met
                print(f"{name:40}{value:9.3f}   {bound} {target:<5} {'met' if met else 'MISSED'}")
    return all_met


def main() -> None:
    data = datasets.parser(__doc__).parse_args().data
    peer = peer_python()
    RESULTS.mkdir(parents=True, exist_ok=True)

    def figures(python: object, name: str, *arguments: object) -> dict:
        file = RESULTS / f"{name}.json"
        run(python, "-m", *arguments, "--data", data, "--json", file)
        return json.loads(file.read_text())

    with TemporaryDirectory() as folder:
        store = ("--store", Path(folder, "memory.db"))  # so that each text is embedded once
        accuracy = figures(sys.executable, "accuracy", "benchmarks.accuracy", *store)
        accuracy |= figures(sys.executable, "prompt", "benchmarks.prompt", *store)
    accuracy |= figures(sys.executable, "profile", "benchmarks.profile")
    accuracy |= figures(sys.executable, "languages", "benchmarks.languages")
    speed = figures(sys.executable, "speed", "benchmarks.speed")
    figures(peer, "mem0_accuracy", "benchmarks.peer_mem0", "accuracy")
    mem0 = figures(peer, "mem0_speed", "benchmarks.peer_mem0", "speed")
    run(peer, "-m", "benchmarks.plot", RESULTS, RESULTS / "benchmarks.png")
    commands = (
        [sys.executable, "-m", f"benchmarks.{name}", "--data", data] for name in SELF_JUDGED
    )
    missed = [subprocess.run(command, cwd=ROOT).returncode for command in commands]
    sys.exit(0 if report(accuracy, speed, mem0) and not any(missed) else 1)


if __name__ == "__main__":
    main()
