"""How well review tells conflicts and duplicates from other pairs, and how long it takes at scale.

Accuracy uses the real embedder on review_pairs.tsv, which is model-labelled. The reader is trained
on its `tune` rows, and its design was chosen on the `check` rows. The `new` rows had no part in
either. A pair that is listed at all reaches the model that judges, if any. With
--data, it also counts the pairs listed among the observations of LoCoMo (Maharana et al., 2024).

Scale uses a synthetic embedder, a sum of random word vectors, so that filling the store is quick.
Review embeds nothing, so its time does not depend on that. The share of planted pairs found does.
"""

import argparse
import csv
import json
import random
import tempfile
import zlib
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import accumulate
from pathlib import Path
from time import perf_counter

import numpy as np

from wellkept import Memory, User

LABELS = ("conflict", "duplicate", "neither")
LISTS = ("conflicts", "duplicates", "related")
COLUMNS = (*LISTS, "unlisted")
VERBS = ("Enjoys", "Collects", "Studies", "Repairs", "Sells", "Reads about", "Paints", "Teaches")


class WordSums:
    name = "synthetic word sums"

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return np.array([sum(map(word_vector, text.lower().split())) for text in texts])


@cache
def word_vector(word: str) -> np.ndarray:
    return np.random.default_rng(zlib.crc32(word.encode())).standard_normal(384, np.float32)


def accuracy(path: Path) -> None:
    with Path(__file__).with_name("review_pairs.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    counts: Counter[tuple[str, str, str]] = Counter()
    with Memory(path) as memory:
        for number, row in enumerate(rows):
            user = memory.user(str(number))
            user.remember_many([{"text": row["older"]}, {"text": row["newer"]}])
            review = user.review()
            listed = next((each for each in LISTS if getattr(review, each)), "unlisted")
            counts[row["part"], row["label"], listed] += 1
        print(f"{'Label':16} listed as {'  '.join(COLUMNS)}")
        for part in ("tune", "check", "new"):
            for label in LABELS:
                cells = "  ".join(f"{counts[part, label, each]:{len(each)}}" for each in COLUMNS)
                print(f"{part:6}{label:21}{cells}")
        in_one_scope(memory.user("together"), [row for row in rows if row["part"] == "new"])


def in_one_scope(user: User, rows: Sequence[dict[str, str]]) -> None:
    """Among other facts, a pair must also be close enough to be picked out."""
    facts = user.remember_many({"text": row[side]} for side in ("older", "newer") for row in rows)
    review = user.review()
    listed = {frozenset((a.text, b.text)) for each in LISTS for a, b in getattr(review, each)}
    conflicts = [{row["older"], row["newer"]} for row in rows if row["label"] == "conflict"]
    found = sum(pair in listed for pair in conflicts)
    print(
        f"\nWith the {len({fact.id for fact in facts})} facts of `new` in one scope, {len(listed)} "
        f"pairs are listed: {found} of {len(conflicts)} conflicts"
    )


def volume(path: Path, data: Path) -> None:
    samples = json.loads((data / "locomo" / "locomo10.json").read_text(encoding="utf-8"))
    counts: Counter[str] = Counter()
    with Memory(path) as memory:
        for sample in samples:
            user = memory.user(sample["sample_id"])
            notes = (
                each for session in sample["observation"].values() for each in session.values()
            )
            facts = user.remember_many({"text": text} for each in notes for text, _ in each)
            review = user.review()
            counts.update(
                facts=len(facts), conflicts=len(review.conflicts), duplicates=len(review.duplicates)
            )
    print("\nLoCoMo observations:", ", ".join(f"{kind} {n:,}" for kind, n in counts.items()))


def scale(path: Path, size: int) -> None:
    chance = random.Random(0)
    words = ["".join(chance.choices("bcfgklmnprtvz", k=7)) for _ in range(20_000)]
    zipf = list(accumulate(1 / (rank + 20) for rank in range(len(words))))
    texts = [
        " ".join([chance.choice(VERBS), *chance.choices(words, cum_weights=zipf, k=6)])
        for _ in range(size - size // 100)
    ]
    originals, half = chance.sample(texts, size // 100), size // 200
    planted = {
        "conflicts": {(text, f"No longer {text.lower()}") for text in originals[:half]},
        "duplicates": {(text, f"The user {text.lower()}") for text in originals[half:]},
    }
    texts += sorted(newer for pairs in planted.values() for _, newer in pairs)
    long_ago = datetime.now(UTC) - timedelta(days=90)
    with Memory(path, embedder=WordSums(), clock=lambda: long_ago) as memory:
        for first in range(0, size, 5_000):
            memory.user("a").remember_many({"text": text} for text in texts[first : first + 5_000])

    with Memory(path, embedder=WordSums()) as memory:
        user = memory.user("a")
        start = perf_counter()
        review = user.review()
        reviewing = perf_counter() - start
        start = perf_counter()
        user.facts()
        listing = perf_counter() - start
    print(f"\nReview of {size:,} facts from a cold start (synthetic embedder): {reviewing:.1f} s,")
    print(f"{reviewing / listing:.0f} times as long as listing them. Stale: {len(review.stale):,}")
    for kind, expected in planted.items():
        found = {(older.text, newer.text) for older, newer in getattr(review, kind)}
        hits, others = len(found & expected), len(found - expected)
        print(f"Planted {kind}: found {hits:,} of {len(expected):,}, and {others:,} other pairs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=100_000)
    parser.add_argument("--data", type=Path, help="holds locomo/locomo10.json")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        accuracy(Path(folder) / "accuracy.db")
        if arguments.data:
            volume(Path(folder) / "volume.db", arguments.data)
        scale(Path(folder) / "scale.db", arguments.facts)


if __name__ == "__main__":
    main()
