"""Fits the ranker's weights on the tuning conversations, and prints them for search/signals.py.

With --ablate, it also leaves out each signal in turn, fits the rest again, and measures that.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mean

import numpy as np

from benchmarks import accuracy
from benchmarks.bursts import BURSTS
from benchmarks.datasets import BEAM, FACTS, MESSAGES, PREFEVAL, Conversation, Question
from wellkept import Hit, Memory
from wellkept.search import signals

CANDIDATES = 100
MIXED = "LoCoMo mixed"  # facts and messages in one scope, which puts their scores on one scale
SHARES = {MESSAGES: 1.0, BURSTS: 1.0, FACTS: 0.6, BEAM: 0.35, PREFEVAL: 0.25, MIXED: 0.2}
SHRINKAGE = 0.002
ABSENT = -1e9  # the score of the empty places in a short list of hits

# These questions reuse the words of their evidence, and BEAM's evidence is nearly all the user's.
# Left free, these two would fail on paraphrase and bury what the assistant said.
HELD = (signals.meaning, signals.role)

Weights = dict[signals.Signal, float]


@dataclass(frozen=True)
class Examples:
    asked: list[tuple[Conversation, Question, list[Hit]]]
    values: np.ndarray  # by question, candidate and signal
    rest: np.ndarray  # by question and candidate: what the signals that are not fitted add
    targets: np.ndarray  # by question and candidate


def mixed(conversations: Sequence[Conversation]) -> list[Conversation]:
    facts = {each.name: each.entries for each in conversations if each.dataset == FACTS}
    return [
        replace(each, dataset=MIXED, entries=each.entries + facts[each.name])
        for each in conversations
        if each.dataset == MESSAGES
    ]


def collect(memory: Memory, conversations: Sequence[Conversation]) -> Examples:
    asked = []
    for each in conversations:
        recall = accuracy.user_for(memory, each).recall
        asked += [
            (each, q, recall(q.text, k=CANDIDATES, kinds=accuracy.KINDS)) for q in each.questions
        ]
    counts = Counter(conversation.dataset for conversation, _, _ in asked)
    values = np.zeros((len(asked), CANDIDATES, len(signals.FITTED)))
    targets, rest = np.zeros(values.shape[:2]), np.full(values.shape[:2], ABSENT)
    weights = np.array(list(signals.FITTED.values()))
    for row, (conversation, question, hits) in enumerate(asked):
        for place, hit in enumerate(hits):
            shares = [hit.signals[signal.__name__] for signal in signals.FITTED]
            values[row, place], rest[row, place] = shares / weights, hit.score - sum(shares)
            targets[row, place] = accuracy.found(question, [hit])
        share = SHARES[conversation.dataset] / counts[conversation.dataset]
        targets[row] *= share / max(targets[row].sum(), 1)
    return Examples(asked, values, rest, targets)


def fit(examples: Examples, without: signals.Signal | None = None) -> tuple[Weights, float]:
    """Minimise a listwise softmax loss by Newton's method. Gives the weights and the loss."""
    weights = np.array([0 if s is without else w for s, w in signals.FITTED.items()], float)
    free = np.array([s is not without and s not in HELD for s in signals.FITTED])
    values, targets = examples.values[:, :, free], examples.targets
    flat, mass = values.reshape(-1, free.sum()), targets.sum(axis=1, keepdims=True)
    penalty = 2 * SHRINKAGE * values.var(axis=1).mean(axis=0) + 1e-9
    for _ in range(30):
        scores = np.where(examples.rest == ABSENT, ABSENT, examples.values @ weights)
        logs = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        chances = np.exp(logs)
        expected = (chances[:, None] @ values)[:, 0]
        slope = (chances * mass - targets).ravel() @ flat + penalty * weights[free]
        curve = (flat.T * (chances * mass).ravel()) @ flat - (expected * mass).T @ expected
        step = np.linalg.solve(curve + np.diag(penalty), slope)
        weights[free] -= step / max(1, np.abs(step).max())
        if np.abs(step).max() < 0.005:
            break
    rounded = dict(zip(signals.FITTED, weights.round(1).tolist(), strict=True))
    return rounded, float(-(targets * logs).sum())


def rescored(examples: Examples, weights: Weights) -> dict[str, float]:
    """The mean score on each measure, with every question's candidates put in a new order."""
    orders = np.argsort(-(examples.values @ list(weights.values()) + examples.rest), axis=1)
    scores = defaultdict(list)
    for (conversation, question, hits), order in zip(examples.asked, orders.tolist(), strict=True):
        ordered = [hits[place] for place in order[: len(hits)]]
        scores[conversation.dataset].append(accuracy.found(question, ordered[:10]))
        if conversation.dataset == MESSAGES:
            scores[accuracy.THREADS].append(accuracy.threads_found(conversation, question, ordered))
    return {name: mean(each) for name, each in scores.items()}


def main() -> None:
    arguments = accuracy.parser(__doc__)
    arguments.add_argument("--ablate", action="store_true")
    options = arguments.parse_args()
    conversations = [
        each for each in accuracy.conversations_in(options.data) if each.dataset in SHARES
    ]
    both = mixed([each for each in conversations if each.tuning])
    with accuracy.loaded(conversations + both, options) as memory:
        tuning = collect(memory, [each for each in conversations + both if each.tuning])
        for signal, weight in fit(tuning)[0].items():
            print(f"    {signal.__name__}: {weight},")
        if not options.ablate:
            return
        everything = collect(memory, conversations)
    for without in (None, *signals.FITTED):
        weights, loss = fit(tuning, without)
        scores = rescored(everything, weights)
        if without is None:
            print("| Without | Tuning loss |", " | ".join(scores), "|")
        name = f"`{without.__name__}`" if without else "nothing"
        print(f"| {name} |", " | ".join(f"{each:.3f}" for each in (loss, *scores.values())), "|")


if __name__ == "__main__":
    main()
