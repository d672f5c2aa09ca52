"""Trains the head that compares two statements, and the bridge from a request to what it needs."""

import random
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.reader import heads
from benchmarks.reader.data import Examples, Pair, Sentence
from benchmarks.reader.heads import Encodings, Weights, words_of
from wellkept.text.reader import RARE, Reader, Text, features
from wellkept.text.reader.features import BUCKETS
from wellkept.text.reader.labels import AKIN, RELATIONS, TOPICS

EPOCHS, WORD, HIDDEN, AXES = 8, 16, 256, 128
UNRELATED = 0.35  # the cosine under which two statements of one topic are about different things
ONE_AT_A_TIME = {"name", "pronouns", "language", "home", "work", "diet"}
REACHES = (20, 100, 600)  # how far down its neighbours a statement is paired
COMMON = 40  # sentences
NEIGHBOURS = 12
ASKED_RIDGE, TOLD_RIDGE, BRIDGE_LENGTH = 60, 40, 1.5


def train(examples: Examples, encodings: Encodings, weights: Weights, width: int) -> Weights:
    """`weights` are those of the head for sentences, whose labels this one reads."""
    given = examples.pairs
    pairs = [*given, *_near_misses(given, encodings, weights["rarity"])]
    pairs += _strangers(examples.sentences, encodings)
    pairs += [Pair(p.newer, p.older, p.relation) for p in given if p.relation == "same"]
    texts = {t: Text(t, encodings[t][0]) for pair in pairs for t in (pair.older, pair.newer)}
    axes = _axes(np.array([text.vector for text in texts.values()])) if width else {}
    read = [(texts[pair.older], texts[pair.newer]) for pair in pairs]
    measures = torch.from_numpy(Reader(weights | axes).measures(read))
    words = [features.differences(older.words, newer.words) for older, newer in read]
    wanted = torch.tensor([RELATIONS.index(pair.relation) for pair in pairs])
    # Given rare words, it would learn the examples by heart and not how they are built.
    counts = np.bincount([b for text in texts.values() for b in text.words.buckets], None, BUCKETS)
    network = nn.ModuleDict(
        {
            "pair_words": heads.Words(WORD, 0.4, 2, torch.from_numpy(counts >= COMMON)),
            "pair": nn.Linear(measures.shape[1] + len(words[0]) * WORD, HIDDEN),
            "relations": nn.Linear(HIDDEN, len(RELATIONS)),
        }
    )

    def loss(rows: list[int]) -> Tensor:
        bags = map(network["pair_words"], zip(*(words[row] for row in rows), strict=True))
        inputs = functional.dropout(torch.cat([measures[rows], *bags], 1), 0.15)
        hidden = functional.dropout(network["pair"](inputs).relu(), 0.3)
        return functional.cross_entropy(
            network["relations"](hidden), wanted[rows], label_smoothing=0.04
        )

    epochs = [random.sample(range(len(pairs)), len(pairs)) for _ in range(EPOCHS)]
    return heads.fit(network, loss, epochs) | axes


def bridge(needs: list[tuple[str, str]], encodings: Encodings) -> Weights:
    """Fit a linear map from requests to statements, by ridge regression from both sides."""
    asked, told = (
        np.array([encodings[text][0] for text in side]) for side in zip(*needs, strict=True)
    )
    mean, unit = asked.mean(axis=0), np.eye(asked.shape[1])
    asked, told = asked - mean, told - told.mean(axis=0)
    forward = np.linalg.solve(asked.T @ asked + ASKED_RIDGE * unit, asked.T @ told)
    matrix = forward @ np.linalg.inv(told.T @ told + TOLD_RIDGE * unit)
    matrix *= BRIDGE_LENGTH / np.linalg.norm(asked @ matrix, axis=1).mean()
    return {"bridge.weight": matrix.T, "bridge.bias": -mean @ matrix}


def _axes(vectors: np.ndarray) -> Weights:
    """Return the principal axes of the vectors, as a layer."""
    mean = vectors.mean(axis=0)
    axes = np.linalg.svd(vectors - mean, full_matrices=False).Vh[:AXES]
    return {"axes.weight": axes, "axes.bias": -axes @ mean}


def _near_misses(pairs: list[Pair], encodings: Encodings, rarity: np.ndarray) -> Iterator[Pair]:
    """Where a pair is tied by a rare word, yield its newer sentence with an older that lacks it.

    "No longer allergic to kiwi" then stands beside "allergic to cats".
    """
    olders = list(dict.fromkeys(pair.older for pair in pairs))
    vectors = np.array([encodings[text][0] for text in olders])
    for pair in pairs:
        own = words_of(pair.newer).stems
        rare = {stem for stem in own if rarity[stem] > RARE}
        if pair.relation in ("ends", "same") and rare & words_of(pair.older).stems:
            nearest = np.argsort(-(vectors @ encodings[pair.older][0]))[:NEIGHBOURS]
            others = [olders[at] for at in nearest if not rare & words_of(olders[at]).stems]
            yield from (
                Pair(each, pair.newer, "both") for each in random.sample(others, len(others))[:1]
            )


def _strangers(sentences: list[Sentence], encodings: Encodings) -> Iterator[Pair]:
    """Yield what most pairs in a profile are: two statements that are only somewhat alike.

    They were written apart, so they both hold unless their topic has room for just one.
    """
    kept = [each for each in sentences if each.labels.get("kept") and "todo" in each.labels]
    olders = [each for each in kept if each.labels["news"] != "end"]
    vectors = np.array([encodings[each.text][0] for each in olders])
    news = [each for each in kept if each.labels["news"] != "begin"]
    for newer in news + random.sample(kept, len(news)):
        cosines = vectors @ encodings[newer.text][0]
        at = random.choice(np.argsort(-cosines)[1 : random.choice(REACHES)])
        older = olders[at]
        shared = _fields(older) & _fields(newer)
        is_same_person = (older.labels["about"] == "other") == (newer.labels["about"] == "other")
        is_clear = cosines[at] < UNRELATED and not shared & ONE_AT_A_TIME
        if not shared or not is_same_person or is_clear:
            yield Pair(older.text, newer.text, "both")


def _fields(sentence: Sentence) -> set[str]:
    """Return a sentence's topics, and those that a labeller might as well have chosen."""
    own = {topic for topic in TOPICS if sentence.labels[topic]}
    return own.union(*(group for group in AKIN if group & own))
