"""The reader's inputs that come from a sentence's letters. Changing them needs `make reader`."""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

BUCKETS = 1 << 14
MOST_CHARS = 600
STEM = 5  # letters, which stand for a word in all its forms

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|[^\W\d_]+|\d+|[?:\"*=_]")
_PLAIN = str.maketrans({"'": "", "’": "", "“": '"', "”": '"', "？": "?", "：": ":"})


@dataclass(frozen=True, slots=True)
class Words:
    """A sentence as the buckets of its words and pairs of words, and as a set of stems."""

    buckets: list[int]
    stems: frozenset[int]
    figures: frozenset[int]
    names: frozenset[int]


@lru_cache(maxsize=100_000)
def _bucket(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace")) % BUCKETS


def words_of(sentence: str) -> Words:
    written = _WORD.findall(sentence[:MOST_CHARS].translate(_PLAIN))
    words = [word.casefold() for word in written]
    stems = _stems(words)
    pairs = (zlib.crc32(f"{a} {b}".encode()) % BUCKETS for a, b in pairwise(["^", *words, "$"]))
    return Words(
        buckets=list({*map(_bucket, words), *pairs, *stems}),
        stems=stems,
        figures=_stems(word for word in words if word.isdigit()),
        names=_stems(word.casefold() for word in written[1:] if word.istitle() and word != "I"),
    )


def differences(older: Words, newer: Words) -> list[list[int]]:
    """Return the stems that only the older has, that only the newer has, that both have, and
    all the buckets of the newer.
    """
    a, b = older.stems, newer.stems
    return [list(a - b), list(b - a), list(a & b), newer.buckets]


def overlaps(older: Words, newer: Words, rarity: list[float], cosine: float) -> list[float]:
    """Return measures of how much two sentences share. `rarity` has a weight for each bucket."""
    lost, gained, shared = (
        [rarity[s] ** 2 for s in stems] for stems in differences(older, newer)[:3]
    )
    common = sum(shared)
    return [
        cosine,
        common / (common + sum(lost) + 0.01),
        common / (common + sum(gained) + 0.01),
        len(set(older.buckets) & set(newer.buckets)) / max(len(older.buckets), len(newer.buckets)),
        older.stems == newer.stems,
        max(shared, default=0),
        max(lost, default=0),
        max(gained, default=0),
        bool(older.figures - newer.figures and newer.figures - older.figures),
        bool(older.figures & newer.figures),
        bool(older.names - newer.stems and newer.names - older.stems),
        bool(older.names & newer.stems or newer.names & older.stems),
    ]


def _stems(words: Iterable[str]) -> frozenset[int]:
    return frozenset(_bucket(f"{word.removesuffix('s')[:STEM]}-") for word in words)
