"""The reader: what a sentence does, what a request needs, and what one statement does to another.

It is a few small heads over an embedder's vectors and hashed words. Each embedder needs weights
of its own. Any other gets those that read the words alone. `make reader` trains both.
"""

# NumPy types the result of most arithmetic as Any.
# mypy: disable-error-code="no-any-return"

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wellkept.text.reader import features
from wellkept.text.reader.features import Words
from wellkept.text.reader.foreign import is_foreign
from wellkept.text.reader.labels import GROUPS, LABELS, TOPICS, Reading, Relation

__all__ = ["Reader", "Reading", "Relation", "Text", "reader_for"]

Floats = NDArray[np.float32]

FOREIGN_WORDS = Path(__file__).with_name("words-foreign.npz")
RARE = 0.52
MAIN_AXES = 48
TOKEN_LENGTH = 10

_STARTS = list(accumulate(map(len, GROUPS.values()), initial=0))
_SIZES = np.diff(_STARTS)
_COMPARED = [
    LABELS.index(label)
    for label in ("tell", "rule", *GROUPS["about"], *GROUPS["time"], *GROUPS["news"], *TOPICS)
]


@dataclass(frozen=True)
class Text:
    """A sentence with its unit vector and its tokens' vectors, as far as they are at hand."""

    text: str
    vector: Floats | None = None
    tokens: Floats | None = None

    @cached_property
    def words(self) -> Words:
        return features.words_of(self.text)


class Reader:
    """One set of weights. If `width` is 0, it needs no vectors but for the cosine of a pair."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = {name: each.astype(np.float32) for name, each in weights.items()}
        self._words = self._weights["words.weight"]
        self.width: int = self._weights["gist.weight"].shape[1] - self._words.shape[1]

    def read(self, sentence: Text, before: Text | None = None) -> Reading:
        """Label a sentence. `before` is what was said just before it."""
        return Reading(
            dict(zip(LABELS, _chances(self._scores(sentence, before)).tolist(), strict=True))
        )

    def _scores(self, sentence: Text, before: Text | None) -> Floats:
        """Three views vote, since each is now and then sure of something absurd."""
        gist = self._gist(self._surface(sentence))
        parts = [gist, self._layer("before", self._surface(before)).clip(0)]
        if not self.width:
            return self._labels(parts)
        by_gist, by_words = (
            self._layer("gist_labels", gist),
            reader_for(None)._scores(sentence, before),
        )
        if sentence.tokens is None:
            return (by_gist + by_words) / 2
        by_all = self._labels(parts + self._phrases(sentence.tokens))
        return 0.55 * by_all + 0.15 * by_gist + 0.3 * by_words

    def _labels(self, parts: list[Floats]) -> Floats:
        return self._layer("labels", self._layer("hidden", np.concatenate(parts)).clip(0))

    def compare(self, pairs: Sequence[tuple[Text, Text]]) -> list[Relation]:
        """For each (older, newer), say what the newer does to the older. Both need a vector."""
        if not pairs:
            return []
        table = self._weights["pair_words.weight"]
        groups = (features.differences(older.words, newer.words) for older, newer in pairs)
        words = np.array([np.concatenate([_bag(table, each) for each in bags]) for bags in groups])
        hidden = self._layer("pair", np.hstack([self.measures(pairs), words])).clip(0)
        odds = np.exp(self._layer("relations", hidden).clip(-40, 40))
        return [Relation(*row) for row in (odds / odds.sum(axis=1, keepdims=True)).tolist()]

    def measures(self, pairs: Sequence[tuple[Text, Text]]) -> Floats:
        """Return for each pair its two sentences' labels and meanings, and how much they share."""
        texts = list({id(text): text for pair in pairs for text in pair}.values())
        rows = {id(text): row for row, text in enumerate(texts)}
        older, newer = np.array([[rows[id(text)] for text in pair] for pair in pairs]).T
        gists = self._gist(np.array([self._surface(text) for text in texts]))
        labels = 2 * _chances(self._layer("gist_labels", gists))[:, _COMPARED]
        vectors = np.array([text.vector for text in texts])
        cosines = np.vecdot(vectors[older], vectors[newer]).tolist()
        overlaps = [
            features.overlaps(a.words, b.words, self._rarity, cosine)
            for (a, b), cosine in zip(pairs, cosines, strict=True)
        ]
        parts = [
            4 * np.array(overlaps) - 2,
            labels[older],
            labels[newer],
            labels[older] * labels[newer],
        ]
        if self.width:
            meanings = self._layer("axes", vectors)
            a, b = meanings[older], meanings[newer]
            parts += [3 * a[:, :MAIN_AXES], 3 * b[:, :MAIN_AXES], 15 * a * b, 3 * np.abs(a - b)]
        return np.hstack(parts, dtype=np.float32)

    def needed(self, request: Floats) -> Floats:
        """Return a unit vector that lies near the statements which a request calls for.

        "Get me to the coast" does not resemble "I don't drive", but this vector does.
        """
        moved = request + self._layer("bridge", request) if self.width else request
        return moved / (np.linalg.norm(moved) + 1e-9)

    def subject(self, request: Text) -> frozenset[int]:
        """Return the stems that say what a request to forget is about: not "forget" or "my"."""
        return request.words.stems - self._framing

    def share(self, subject: frozenset[int], text: Text) -> float:
        """Return how much of a subject a text has, with rare words counting for more."""
        weights = {stem: self._rarity[stem] ** 2 for stem in subject}
        return sum(weights[stem] for stem in subject & text.words.stems) / (
            sum(weights.values()) or 1
        )

    def rare(self, stems: frozenset[int]) -> frozenset[int]:
        """Return the stems that are as rare as "peanut", and not as common as "job"."""
        return frozenset(stem for stem in stems if self._rarity[stem] > RARE)

    @cached_property
    def _framing(self) -> frozenset[int]:
        return frozenset(np.flatnonzero(self._weights["framing"]).tolist())

    @cached_property
    def _rarity(self) -> list[float]:
        return self._weights["rarity"].tolist()

    def _layer(self, name: str, inputs: Floats) -> Floats:
        # Row by row. For a whole matrix BLAS starts threads, which then spin on every core.
        products = self._weights[f"{name}.weight"] @ inputs[..., None]
        return products[..., 0] + self._weights[f"{name}.bias"]

    def _surface(self, text: Text | None) -> Floats:
        words = _bag(self._words, text.words.buckets if text else [])
        if not self.width:
            return words
        vector = (
            np.zeros(self.width, np.float32) if not text or text.vector is None else text.vector
        )
        return np.concatenate([words, vector * self.width**0.5 / 2])

    def _gist(self, surface: Floats) -> Floats:
        return self._layer("gist", surface).clip(0)

    def _phrases(self, tokens: Floats) -> list[Floats]:
        """A convolution over each three tokens in a row, as its most, its mean and its start."""
        narrow = self._layer("narrow", _scaled(tokens))
        edge = np.zeros_like(narrow[:1])
        narrow = np.concatenate([edge, narrow, edge])
        phrases = self._layer("phrase", np.hstack([narrow[:-2], narrow[1:-1], narrow[2:]])).clip(0)
        return [phrases.max(axis=0), phrases.mean(axis=0), phrases[1]]


class WordReader(Reader):
    """Reads the words alone. Other languages have weights apart, or they would crowd English."""

    def _scores(self, sentence: Text, before: Text | None) -> Floats:
        if is_foreign(sentence.text):
            return _foreign_reader()._scores(sentence, before)
        return super()._scores(sentence, before)


@cache
def _foreign_reader() -> Reader:
    with np.load(FOREIGN_WORDS) as stored:
        return Reader(stored)


@cache
def reader_for(embedder: str | None) -> Reader:
    """Return the reader for the embedder of this name or, failing that, the one of words alone."""
    if embedder is not None and not weights_file(embedder).is_file():
        return reader_for(None)
    with np.load(weights_file(embedder)) as stored:
        return Reader(stored) if embedder else WordReader(stored)


def weights_file(embedder: str | None) -> Path:
    name = "words" if embedder is None else f"for-{embedder.replace('/', '--')}"
    return Path(__file__).parent / f"{name[:200]}.npz"


def _scaled(tokens: Floats) -> Floats:
    """Return token vectors at one length, whatever the embedder's own scale."""
    tokens = tokens.astype(np.float32, copy=False)
    return tokens * (TOKEN_LENGTH / (np.linalg.norm(tokens, axis=1, keepdims=True) + 1e-6))


def _bag(table: Floats, buckets: list[int]) -> Floats:
    return table[buckets].sum(axis=0) / max(len(buckets), 1) ** 0.5


def _chances(scores: Floats) -> Floats:
    """Turn scores into probabilities: within each group, and for each flag by itself."""
    odds = np.exp(scores.clip(-40, 40))
    grouped, flags = odds[..., : _STARTS[-1]], odds[..., _STARTS[-1] :]
    totals = np.add.reduceat(grouped, _STARTS[:-1], axis=-1).repeat(_SIZES, axis=-1)
    return np.concatenate([grouped / totals, flags / (1 + flags)], axis=-1)
