"""Trains what tells other languages from English, and the reader of their words alone."""

import numpy as np

from benchmarks.reader import data, heads, sentences
from benchmarks.reader.data import Sentence
from wellkept.text.reader import FOREIGN_WORDS, foreign

SMOOTHING = 1e-5  # a frequency, under which a run of letters says little


def train() -> None:
    most, rest = data.read(languages=True)
    given = (most + rest).sentences
    np.save(foreign.WEIGHTS, _odds(given).astype(np.float16))
    # With some English, since a short text may be taken for foreign by mistake.
    examples = data.with_less_english([*given, *data.roughened(given)], 5)
    weights = sentences.train(examples, {}, 0)
    heads.save(FOREIGN_WORDS, {n: w for n, w in weights.items() if n not in ("rarity", "framing")})


def _odds(examples: list[Sentence]) -> np.ndarray:
    """Return the log odds that a run of letters is not English, as naive Bayes has them."""
    other, english = (
        _frequencies([each.text for each in examples if (each.language == "en") == is_english])
        for is_english in (False, True)
    )
    return np.log((other + SMOOTHING) / (english + SMOOTHING))


def _frequencies(texts: list[str]) -> np.ndarray:
    words = [w.lower() for text in texts for w in foreign.words(text) if foreign.is_latin(w)]
    runs = [bucket for word in words for bucket in foreign.buckets(word)]
    return np.bincount(runs, minlength=foreign.BUCKETS) / len(runs)
