"""Trains the head that labels a sentence. `Reader.read` computes the same with NumPy."""

import math
import random
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.reader import heads
from benchmarks.reader.data import Sentence
from benchmarks.reader.heads import Encodings, Weights, words_of
from wellkept.text import reader
from wellkept.text.reader.features import BUCKETS
from wellkept.text.reader.labels import FLAGS, GROUPS, LABELS

EPOCHS, WORDLESS = 5, 0.4
WORD, GIST, NARROW, PHRASE, BEFORE, HIDDEN = 32, 192, 96, 192, 48, 192
COMMON, FRAMING = 0.33, 0.02  # a rarity, and a share of the requests to forget or to remember
FEWEST = 4  # of those requests: two examples, and their roughened copies
STARTS = list(accumulate(map(len, GROUPS.values()), initial=0))


class Network(nn.Module):
    """With a `width` of 0 it reads only the words, and so serves any embedder.

    A share `wordless` of the sentences are shown without their words. What it learns from those
    carries over to the languages whose words it has seen less.
    """

    def __init__(self, width: int, encodings: Encodings, wordless: float) -> None:
        super().__init__()
        self.wordless = wordless
        self.width, self.encodings, self.drop = width, encodings, nn.Dropout(0.25)
        self.words = heads.Words(WORD, 0.5, 3) if width else heads.Words(WORD, 0.4, 10)
        self.gist = nn.Linear(WORD + width, GIST)
        self.gist_labels = nn.Linear(GIST, len(LABELS))
        self.before = nn.Linear(WORD + width, BEFORE)
        self.hidden = nn.Linear(GIST + BEFORE + 3 * PHRASE * bool(width), HIDDEN)
        self.labels = nn.Linear(HIDDEN, len(LABELS))
        if width:
            self.narrow = nn.Linear(width, NARROW)
            self.phrase = nn.Linear(3 * NARROW, PHRASE)

    def forward(self, batch: list[Sentence]) -> tuple[Tensor, Tensor]:
        """Return the scores from all inputs, and those from the gist alone."""
        texts = [each.text for each in batch]
        gist = self.drop(self.gist(self.surface(texts)).relu())
        before = self.drop(self.before(self.surface([each.before for each in batch])).relu())
        parts = [gist, before, *(self.phrases(texts) if self.width else ())]
        hidden = functional.dropout(self.hidden(torch.cat(parts, 1)).relu(), 0.1, self.training)
        return self.labels(hidden), self.gist_labels(gist)

    def surface(self, texts: list[str]) -> Tensor:
        words = self.words([words_of(text).buckets if text else [] for text in texts])
        if not self.width:
            return words
        if self.wordless:
            words = functional.dropout1d(words, self.wordless)
        vectors = [self.encodings[t][0] if t else np.zeros(self.width, "f4") for t in texts]
        scaled = torch.from_numpy(np.array(vectors)) * self.width**0.5 / 2
        return torch.cat([words, self.drop(scaled)], 1)

    def phrases(self, texts: list[str]) -> list[Tensor]:
        own = [torch.from_numpy(self.encodings[text][1]).float() for text in texts]
        tokens = functional.normalize(nn.utils.rnn.pad_sequence(own, True), dim=2)
        mask = tokens.any(2, keepdim=True)
        narrow = functional.pad(self.narrow(tokens * reader.TOKEN_LENGTH) * mask, (0, 0, 1, 1))
        triples = torch.cat([narrow[:, :-2], narrow[:, 1:-1], narrow[:, 2:]], 2)
        phrases = self.phrase(triples).relu() * mask
        return [*map(self.drop, (phrases.amax(1), phrases.sum(1) / mask.sum(1), phrases[:, 1]))]


def train(examples: list[Sentence], encodings: Encodings, width: int) -> Weights:
    is_multilingual = any(each.language != "en" for each in examples)
    network = Network(width, encodings, WORDLESS * is_multilingual)

    def loss(batch: list[Sentence]) -> Tensor:
        groups, flags = _targets(batch)
        scores, by_gist = network(batch)
        each = _loss(scores, groups, flags) + 0.4 * _loss(by_gist, groups, flags)
        return (each * torch.tensor([sentence.weight for sentence in batch])).mean()

    # Sentences of like length go together, so that little time is spent on padding.
    epochs = [
        sorted(examples, key=lambda each: len(each.text) * random.uniform(0.6, 1.4))
        for _ in range(EPOCHS)
    ]
    return heads.fit(network, loss, epochs) | _vocabulary(examples)


def _vocabulary(examples: list[Sentence]) -> Weights:
    """Return each stem's rarity, from near 0 for "the" to 1, and whether it only frames.

    A stem is as rare as in the language where it is most common.
    """
    rarity, framing = np.ones(BUCKETS), np.zeros(BUCKETS, bool)
    for language in {each.language for each in examples}:
        own = [each for each in examples if each.language == language]
        counts = _counts(own)
        rarity = np.minimum(rarity, 1 - np.log(counts + 1) / math.log(len(own)))
        for act in ("forget", "note"):
            asked = [each for each in own if each.labels.get("act") == act]
            framing |= _counts(asked) > max(FRAMING * len(asked), FEWEST)
    return {"rarity": rarity, "framing": framing | (rarity < COMMON)}


def _counts(examples: list[Sentence]) -> np.ndarray:
    stems = [stem for each in examples for stem in words_of(each.text).stems]
    return np.bincount(stems, minlength=BUCKETS)


def _targets(batch: list[Sentence]) -> tuple[Tensor, Tensor]:
    """Return each group's label and each flag, as -1 where it is not known."""
    groups = [
        [group.index(s.labels[name]) if name in s.labels else -1 for name, group in GROUPS.items()]
        for s in batch
    ]
    flags = [[float(s.labels.get(flag, -1)) for flag in FLAGS] for s in batch]
    return torch.tensor(groups), torch.tensor(flags)


def _loss(scores: Tensor, groups: Tensor, flags: Tensor) -> Tensor:
    by_flag = functional.binary_cross_entropy_with_logits(
        scores[:, STARTS[-1] :], flags.clamp(min=0), reduction="none"
    )
    return (by_flag * (flags >= 0)).sum(1) + sum(
        functional.cross_entropy(
            scores[:, STARTS[n] : STARTS[n + 1]], groups[:, n], ignore_index=-1, reduction="none"
        )
        for n in range(len(GROUPS))
    )
