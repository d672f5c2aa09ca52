"""Recall latency in an encrypted store, as a ratio to the same store in the clear.

"Warm" is a search in a process that has searched before. "Cold" opens the store and searches once,
with the model already loaded: it derives the key and decrypts the scope's whole index.
"""

import argparse
import random
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

from wellkept import Memory
from wellkept.models.choice import choose_embedder

ALLOWED = 1.5
KEY = "a key for the benchmark"
PEOPLE = "Ada Bram Chen Dara Emil Farah Gus Hana Ivo Juno".split()
DEEDS = "repaired sold painted borrowed lost ordered cleaned returned measured insured".split()
THINGS = "canoe oboe ladder laptop bicycle tent camera kettle printer sofa drone piano".split()
PLACES = "Porto Ghent Turin Lyon Graz Oslo Cork Riga Brno Bern".split()


def compare(
    plain: Callable[[str], object], encrypted: Callable[[str], object], queries: list[str]
) -> tuple[float, float]:
    """The median milliseconds of each. They take turns at going first."""
    times: dict[object, list[float]] = {plain: [], encrypted: []}
    for n, query in enumerate(queries):
        for search in (plain, encrypted) if n % 2 else (encrypted, plain):
            start = perf_counter()
            search(query)
            times[search].append(1000 * (perf_counter() - start))
    return median(times[plain]), median(times[encrypted])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--queries", type=int, default=300)
    arguments = parser.parse_args()

    pick, embedder = random.Random(0).choice, choose_embedder(None)
    facts = [
        {"text": f"{pick(PEOPLE)} {pick(DEEDS)} {pick(THINGS)} number {n} in {pick(PLACES)}"}
        for n in range(arguments.items)
    ]
    queries = [f"Who {pick(DEEDS)} a {pick(THINGS)}?" for _ in range(arguments.queries)]

    with tempfile.TemporaryDirectory() as folder:
        open_plain = partial(Memory, Path(folder, "plain.db"), embedder=embedder)
        open_copy = partial(Memory, Path(folder, "encrypted.db"), embedder=embedder)
        open_encrypted = partial(open_copy, encryption_key=KEY)
        with Memory(Path(folder, "source.db"), embedder=embedder) as source:
            source.user("a").remember_many(facts)
            source.backup(Path(folder, "plain.db"))
            source.backup(Path(folder, "encrypted.db"))
        with open_copy() as copy:
            copy.encrypt(KEY)

        def once(open_memory: Callable[[], Memory], query: str) -> None:
            with open_memory() as memory:
                memory.user("a").recall(query)

        cold = compare(partial(once, open_plain), partial(once, open_encrypted), queries[:10])
        with open_plain() as plain, open_encrypted() as encrypted:
            searches = plain.user("a").recall, encrypted.user("a").recall
            for query in queries[:10]:
                if searches[0](query)[0].id != searches[1](query)[0].id:
                    sys.exit(f"The two stores disagree on {query!r}.")
            warm = compare(*searches, queries)

    print(f"{arguments.items:,} facts, medians")
    for name, (clear, hidden) in {"warm": warm, "cold": cold}.items():
        print(f"{name}: plain {clear:.1f} ms, encrypted {hidden:.1f} ms, x{hidden / clear:.2f}")
    if warm[1] / warm[0] > ALLOWED:
        sys.exit(f"Warm recall is more than {ALLOWED} times slower when encrypted.")


if __name__ == "__main__":
    main()
