"""What an erasure on SQLite costs as the store grows, each as a ratio taken in one run.

A user's items are a fifth facts, a fifth log entries, and the rest messages in threads of 60. The
stores are filled from a few hundred texts that are embedded once. Timed calls use the real model.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from itertools import count, cycle, islice, product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time, sleep

from wellkept import Memory, User
from wellkept.models.embedders import Encoding
from wellkept.models.onnx import OnnxEmbedder

ROUNDS, THREAD, OWN_ITEMS, OTHERS_ITEMS = 11, 60, 1_000, 30
BULK = 500  # ids in one call
PEOPLE = "Ada Bram Chen Dara Emil Farah".split()
DEEDS = "repaired sold painted borrowed lost ordered cleaned insured".split()
THINGS = "canoe oboe ladder laptop bicycle tent camera kettle".split()
TEXTS = [f"{who} {did} the {what} last week." for who, did, what in product(PEOPLE, DEEDS, THINGS)]
NUMBERS = count()

# Another user, in another process. It writes until told to stop, and gives each write's time.
WRITER = """
import json, select, sys, time
from wellkept import Memory
user, times = Memory(sys.argv[1]).user("neighbour"), []
user.log("The model is loaded")
print(flush=True)
while sys.stdin.readline():
    while not select.select([sys.stdin], [], [], 0.005)[0]:
        start = time.perf_counter()
        user.log(f"Finished step {len(times)}")
        times.append(time.perf_counter() - start)
    sys.stdin.readline()
    print(json.dumps(times), flush=True)
    times.clear()
"""
ERASER = """
import sys
from wellkept import Memory
def kilobytes(field):
    return int(open("/proc/self/status").read().split(field)[1].split()[0])
user = Memory(sys.argv[1]).user("u")
fact = user.remember("Keeps a spare key under the mat")
user.thread("short").add("user", "Hello")
user.recall("spare key")
open("/proc/self/clear_refs", "w").write("5")  # resets the peak
before = kilobytes("VmRSS:")
user.forget(fact.id)
user.thread("short").delete()
print(before, kilobytes("VmHWM:"))
"""


class Filler(OnnxEmbedder):
    """Gives each text the vector of its first sentence, which it embeds once. It is never timed."""

    def __init__(self) -> None:
        super().__init__()
        self._vectors = dict(zip(TEXTS, super().embed_tokens(TEXTS), strict=True))

    def embed_tokens(self, texts: Sequence[str]) -> Iterator[Encoding]:
        for text in texts:
            known = self._vectors.get(text.split(" Note")[0], self._vectors[TEXTS[0]])
            yield Encoding(known.vector)


def fill(user: User, size: int) -> None:
    texts = (f"{text} Note {n}." for n, text in enumerate(cycle(TEXTS)))
    for start in range(0, size, 1_000):
        fifth = min(size - start, 1_000) // 5
        user.remember_many({"text": text} for text in islice(texts, fifth))
        user.log_many({"text": text} for text in islice(texts, fifth))
        for n in range(0, 3 * fifth, THREAD):
            turns = zip(cycle(["user", "assistant"]), islice(texts, min(THREAD, 3 * fifth - n)))
            user.thread(f"{start} {n}").extend({"role": r, "content": text} for r, text in turns)


def build(path: Path, own: int, others: int) -> None:
    with Memory(path, embedder=Filler()) as memory:
        fill(memory.user("u"), own)
        for n in range(others):
            fill(memory.user(f"other {n}"), OTHERS_ITEMS)


def seconds(call: Callable[[], object]) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


def forget(user: User) -> float:
    """A fact that was told in a thread, so that a message is edited too."""
    text = f"Keeps a spare key under flowerpot {next(NUMBERS)}"
    user.thread("0 0").add("user", f"{text}. The plumber comes on Tuesday.")
    fact = user.remember(text)
    return seconds(lambda: user.forget(fact.id))


def delete_thread(user: User) -> float:
    thread = user.thread("short")
    thread.extend({"role": "user", "content": text} for text in TEXTS[:10])
    return seconds(thread.delete)


def window(user: User) -> float:
    return median(seconds(user.thread("0 60").window) for _ in range(10))


def compare(name: str, measure: Callable[[User], float], large: User, small: User) -> float:
    """The ratio of the median times. The two take turns, so that a busy moment falls on both."""
    pairs = [(measure(large), measure(small)) for _ in range(ROUNDS + 1)][1:]
    slow, fast = (1000 * median(times) for times in zip(*pairs, strict=True))
    print(f"{name}: {slow:.1f} ms against {fast:.1f} ms")
    return slow / fast


def forget_many(path: Path, embedder: OnnxEmbedder, facts: int) -> float:
    """The processor time of one call that forgets facts which were each told and then recalled."""
    with Memory(path, embedder=embedder) as memory:
        user = memory.user(f"bulk {next(NUMBERS)}")
        texts = [f"{TEXTS[n % len(TEXTS)][:-1]}, says note {n}." for n in range(facts)]
        stored = user.remember_many({"text": text} for text in texts)
        user.log_many({"text": f"{text} Note 0."} for text in islice(cycle(TEXTS), facts))
        user.thread("long").extend(
            {"role": role, "content": content}
            for fact in stored
            for role, content in [
                ("user", f"{user.quote([fact])}\n{fact.text} What next?"),
                ("assistant", f"{fact.text} Nothing is due."),
            ]
        )
        start = process_time()
        user.forget(*(fact.id for fact in stored))
        return process_time() - start


def bulk(folder: Path) -> tuple[str, float, float]:
    embedder = Filler()
    few, many = (
        median(forget_many(folder / "bulk.db", embedder, facts) for _ in range(3))
        for facts in (BULK // 10, BULK)
    )
    name = f"forget, {BULK:,} ids over {BULK // 10}"
    print(f"{name}: {1000 * many:.0f} ms against {1000 * few:.0f} ms")
    return name, many / few, 15


def longest_write(name: str, path: Path, erase: Callable[[], object]) -> float:
    """Another user's longest write during `erase`, over their median just before it."""
    command = [sys.executable, "-c", WRITER, str(path)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1) as writer:

        def writes_during(call: Callable[[], object]) -> list[float]:
            print(file=writer.stdin)
            sleep(0.1)
            call()
            print(file=writer.stdin)
            return json.loads(writer.stdout.readline())

        writer.stdout.readline()
        usual = median(writes_during(lambda: sleep(1)))
        longest = max(writes_during(erase))
    print(f"Another user's write {name}: {1000 * longest:.1f} ms against {1000 * usual:.1f} ms")
    return longest / usual


def peak_memory(path: Path) -> int:
    output = subprocess.check_output([sys.executable, "-c", ERASER, path])
    before, peak = map(int, output.split())
    print(
        f"Erasing in {path.stat().st_size / 1e6:.0f} MB took {(peak - before) / 1000:.1f} MB more"
    )
    return peak


def measure(folder: Path, items: int, others: int) -> list[tuple[str, float, float]]:
    """Each figure, with the most that it may be."""
    sizes = {
        "quiet": (OWN_ITEMS, others // 100),
        "crowded": (OWN_ITEMS, others),
        "medium": (items // 10, 0),
        "large": (items, 0),
    }
    paths, embedder = {name: folder / f"{name}.db" for name in sizes}, OnnxEmbedder()
    with ProcessPoolExecutor() as pool:
        for built in [pool.submit(build, paths[name], *sizes[name]) for name in reversed(sizes)]:
            built.result()

    with ExitStack() as stack:
        quiet, crowded, medium, large = (
            stack.enter_context(Memory(path, embedder=embedder)).user("u")
            for path in paths.values()
        )
        crowd, scope = f"{others:,} other users over {others // 100}", f"{items:,} items over"
        figures = [
            (name, compare(name, call, big, small), most)
            for name, call, big, small, most in [
                (f"forget, {crowd}", forget, crowded, quiet, 1.5),
                (f"Deleting a thread, {crowd}", delete_thread, crowded, quiet, 1.5),
                (f"forget, {scope} {items // 10:,}", forget, large, medium, 3),
                (f"window, {scope} {OWN_ITEMS:,}", window, large, quiet, 1.5),
            ]
        ]

        def forgets() -> None:
            for _ in range(ROUNDS):
                forget(large)
                delete_thread(large)

        for name, path, erase in [
            ("during forgets", paths["large"], forgets),
            (f"while {items // 10:,} items are erased", paths["medium"], medium.erase),
        ]:
            ratio = longest_write(name, path, erase)
            figures.append((f"Longest write {name}, over usual", ratio, 20))
    if sys.platform == "linux":
        ratio = peak_memory(paths["crowded"]) / peak_memory(paths["quiet"])
        figures.append((f"Peak memory of an erasure, {crowd}", ratio, 1.05))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000, help="in the largest scope")
    parser.add_argument("--others", type=int, default=1_000, help="users in the crowded store")
    parser.add_argument("--data", help="not used: the stores are made up")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        figures = [*measure(Path(folder), options.items, options.others), bulk(Path(folder))]
    for name, value, most in figures:
        print(f"{name:64}{value:8.2f}   at most {most:<5} {'met' if value <= most else 'MISSED'}")
    sys.exit(any(value > most for _, value, most in figures))


if __name__ == "__main__":
    main()
