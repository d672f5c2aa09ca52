"""The multilingual embedder: the years in other languages, and its cost beside the default's."""

import json
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks import accuracy, datasets, profile, prompt
from wellkept import Memory

EMBEDDERS = ("english", "multilingual")
QUESTIONS = 60

PEAK = """
import sys
from wellkept import Memory
user = Memory(sys.argv[1]).user("u")
user.thread("long").add("user", "Una frase más, y otra. " * 1000)
user.context("¿Qué dije?")
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def years() -> list[profile.Person]:
    translated = [
        replace(person, name=f"{person.name} {folder.name}")
        for folder in sorted((profile.YEARS / "languages").iterdir())
        for person in profile.years(folder)
    ]
    return [*(replace(each, name=f"{each.name} en") for each in profile.years()), *translated]


def complete_prompts(tuning: bool, verbose: bool) -> accuracy.Scores:
    people = [each for each in years() if each.tuning == tuning]
    scores: accuracy.Scores = {}
    for language in dict.fromkeys(each.name.split()[1] for each in people):
        chosen = [each for each in people if each.name.endswith(f" {language}")]
        for name, by_group in profile.measure(chosen, "multilingual", verbose).items():
            scores.setdefault(name.replace("Years", "Languages"), {})[language] = by_group["all"]
    return scores


def cost(data: Path) -> dict[str, float]:
    """Time both embedders in turns on one conversation, where embedding the query weighs most."""
    conversation = next(datasets.locomo(data))
    times: dict[tuple[str, str], list[float]] = {}
    with TemporaryDirectory() as folder, ExitStack() as stack:
        users = {
            name: stack.enter_context(Memory(Path(folder, name), embedder=name)).user("u")
            for name in EMBEDDERS
        }
        for user in users.values():
            accuracy.store(user, conversation.entries)
        for question in conversation.questions[:QUESTIONS]:
            for name, user in users.items():
                start = perf_counter()
                user.recall(question.text, kinds=accuracy.KINDS)
                times.setdefault((name, "recall"), []).append(perf_counter() - start)
                (thread := user.thread("asking")).add("user", question.text)
                start = perf_counter()
                thread.window(budget=8000, recall=prompt.BUDGET)
                times.setdefault((name, "window"), []).append(perf_counter() - start)
                thread.delete()
        peak = subprocess.check_output([sys.executable, "-c", PEAK, Path(folder, "multilingual")])
    return {
        call: median(times["multilingual", call]) / median(times["english", call])
        for call in ("recall", "window")
    } | {"peak MB": int(peak) / 1000}


def main() -> None:
    parser = datasets.parser(__doc__)
    parser.add_argument("--only", choices=["years", "cost"])
    parser.add_argument("--tuning", action="store_true", help="the tuning years, not the untuned")
    parser.add_argument("--verbose", action="store_true", help="print the tuning years' misses")
    parser.add_argument("--json", type=Path, help="also write the figures here")
    options = parser.parse_args()
    scores = {} if options.only == "cost" else complete_prompts(options.tuning, options.verbose)
    if options.only != "years":
        scores["Over the default"] = cost(options.data)
    accuracy.show(scores)
    if options.json:
        options.json.write_text(json.dumps(scores))


if __name__ == "__main__":
    main()
