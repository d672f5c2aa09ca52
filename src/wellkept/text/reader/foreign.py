"""Tells English from other languages, by the runs of letters in its words."""

import re
import zlib
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("foreign.npy")
BUCKETS = 1 << 15
MOST_CHARS = 300
# Log odds. One word in Latin letters never decides, since English has borrowed so many.
MOST_FOR_A_WORD, FOREIGN, OTHER_SCRIPT = 4.0, 4.5, 5.0
NAME_SHARE = 0.3

_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\W\d_\u3040-\u9fff]{1,30}")


def is_foreign(text: str) -> bool:
    """Whether a text is mostly not English. A capitalised word counts little: it may be a name."""
    odds = (
        _odds(word.lower()) * (NAME_SHARE if at and not word.islower() and word.isascii() else 1)
        for at, word in enumerate(words(text))
    )
    return sum(odds) > FOREIGN


def words(text: str) -> list[str]:
    return _WORD.findall(text[:MOST_CHARS].replace("'", "").replace("’", ""))


def is_latin(word: str) -> bool:
    return word[0] <= "\u024f"


def buckets(word: str) -> list[int]:
    """Return those of a word as a whole, and of each three letters in it."""
    marked = f"<{word}>"
    runs = [f"={word}", *(marked[at : at + 3] for at in range(len(word)))]
    return [zlib.crc32(run.encode()) % BUCKETS for run in runs]


@lru_cache(maxsize=50_000)
def _odds(word: str) -> float:
    if not is_latin(word):
        return OTHER_SCRIPT
    whole, *runs = _weights()[buckets(word)].tolist()
    return float(max(-MOST_FOR_A_WORD, min(whole + sum(runs) / 2, MOST_FOR_A_WORD)))


@cache
def _weights() -> NDArray[np.float16]:
    weights: NDArray[np.float16] = np.load(WEIGHTS)
    return weights
