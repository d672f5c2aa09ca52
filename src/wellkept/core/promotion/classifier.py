"""Says what a user's sentence does: states a health need, gives an instruction, and so on.

Two small models vote. One reads hashed words, costs next to nothing, and dismisses most sentences
alone. The other reads the default embedder's token vectors, and so knows wordings that it was not
shown. benchmarks/promotion_train.py makes the weights.
"""

import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from wellkept.models.embedders import Embedder, encode
from wellkept.models.onnx import REPOSITORY

KEPT = ("health", "name", "pronouns", "language", "instruction", "note")
LABELS = (
    *KEPT,
    "ends",  # takes back something said earlier, and states nothing new
    "undo",  # takes back the sentence before it: "just kidding"
    "pointer",  # asks for a neighbouring sentence to be kept: "remember that"
    "paste",  # introduces words that are not the user's
    "pasted",  # says that the words before it were not the user's
    "suppose",  # introduces what is not so
    "task",  # sets up a job or a persona, which the instructions after it belong to
    "play",  # starts role-play
    "own",  # ends role-play, or heads a list of the user's own statements
    "request",
    "other",
)
FLAGS = (
    "corrects",  # it outdates an earlier statement
    "work",  # it is about a project's work, and not about how to answer
    "habit",  # it is a diet or a state that can simply stop, unlike an allergy
)
BUCKETS = 1 << 14
DISMISSED = 0.995  # when the words alone are this sure of nothing to keep, no vectors are made
WORDS_SHARE = 0.35

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|[^\W\d_]+|\d+|[?:\"*=]")
_QUOTATION = re.compile(
    r"""["“„«「][^"“”«»「」]{12,}["”“»」]|(?<!\w)['‘](?:[^'‘’]|['’](?=\w)){12,}['’](?!\w)|`[^`]{12,}`"""
)
_PLAIN = str.maketrans({"'": "", "’": "", "“": '"', "”": '"', "？": "?", "：": ":"})

Vector = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Reading:
    """The probability of each label and flag for one sentence."""

    chances: Mapping[str, float]

    @property
    def label(self) -> str:
        return max(LABELS, key=self.chances.__getitem__)

    def chance(self, *labels: str) -> float:
        return sum(self.chances[label] for label in labels)

    def has(self, flag: str) -> bool:
        return self.chances[flag] >= 0.5


def classify(sentence: str, embedder: Embedder) -> Reading:
    """Read a sentence. With any embedder but the default, only its words are read."""
    sentence = unquoted(sentence)
    weights, buckets = _weights(), features(sentence)
    scores = weights["words"][buckets].sum(axis=0) / len(buckets) ** 0.5 + weights["words_bias"]
    reading = _reading(scores)
    if embedder.name != REPOSITORY or reading.chance("other", "request") > DISMISSED:
        return reading
    [encoding] = encode(embedder, [sentence])
    if encoding.tokens is None:
        return reading
    return _reading(WORDS_SHARE * scores + (1 - WORDS_SHARE) * _by_meaning(encoding.tokens))


def unquoted(sentence: str) -> str:
    """Empty the quotations in a sentence, so that their words are not taken for the user's."""
    return _QUOTATION.sub('"..."', sentence)


def features(sentence: str) -> list[int]:
    """The buckets of a sentence's words, their first letters, and their pairs."""
    words = _WORD.findall(sentence.casefold().translate(_PLAIN))
    pairs = map(" ".join, pairwise(["^", *words, "$"]))
    found = {*words, *pairs, *(f"{word[:5]}-" for word in words)}
    return sorted(zlib.crc32(each.encode()) % BUCKETS for each in found)


@cache
def framing_terms() -> frozenset[int]:
    """The terms that frame a statement and are not its subject, such as "allergic" or "always"."""
    return frozenset(map(int, _weights()["framing"]))


def _by_meaning(tokens: Vector) -> Vector:
    """A convolution over each three tokens in a row, pooled over the sentence."""
    weights = _weights()
    narrow = np.pad(tokens @ weights["narrow"], ((1, 1), (0, 0)))
    triples = np.hstack([narrow[:-2], narrow[1:-1], narrow[2:]])
    hidden = np.maximum(triples @ weights["hidden"] + weights["hidden_bias"], 0)
    pooled = np.concatenate([hidden.max(axis=0), hidden.mean(axis=0)])
    scores: Vector = pooled @ weights["output"] + weights["output_bias"]
    return scores


def _reading(scores: Vector) -> Reading:
    labels = np.exp(scores[: len(LABELS)] - scores[: len(LABELS)].max())
    flags = (1 + np.tanh(scores[len(LABELS) :] / 2)) / 2
    chances = np.concatenate([labels / labels.sum(), flags]).tolist()
    return Reading(dict(zip(LABELS + FLAGS, chances, strict=True)))


@cache
def _weights() -> dict[str, Vector]:
    with files(__package__).joinpath("classifier.npz").open("rb") as file, np.load(file) as stored:
        return {
            name: array.astype(np.float32) if array.dtype == np.float16 else array
            for name, array in stored.items()
        }
