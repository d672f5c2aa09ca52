"""Fits the ranker's weights on the tuning conversations, and prints them for search/signals.py.

With --ablate, it also leaves out each signal in turn, fits the rest again, and measures that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from unittest.mock import patch

import numpy as np

from benchmarks import accuracy, datasets
from benchmarks.datasets import BEAM, FACTS, MESSAGES, Conversation
from wellkept import Memory
from wellkept.search import signals

CANDIDATES = 100
MIXED = "LoCoMo mixed"  # facts and messages in one scope, which puts their scores on one scale
SHARES = {MESSAGES: 1.0, FACTS: 0.6, BEAM: 0.35, MIXED: 0.2}
SHRINKAGE = 0.002

# The questions of both data sets reuse the words of their evidence, and BEAM's evidence is nearly
# all the user's. Left free, these two would fail on paraphrase and bury what the assistant said.
HELD = (signals.meaning, signals.role)

Weights = dict[signals.Signal, float]


@dataclass(frozen=True)
class Examples:
    values: np.ndarray  # by question, candidate and signal
    absent: np.ndarray  # by question and candidate: a small scope has too few to fill its row
    targets: np.ndarray  # by question and candidate


def mixed(conversations: Sequence[Conversation]) -> list[Conversation]:
    facts = {each.name: each.entries for each in conversations if each.dataset == FACTS}
    return [
        replace(each, dataset=MIXED, entries=each.entries + facts[each.name])
        for each in conversations
        if each.dataset == MESSAGES
    ]


def collect(memory: Memory, conversations: Sequence[Conversation]) -> Examples:
    asked = [(each, question) for each in conversations for question in each.questions]
    counts = {name: sum(each.dataset == name for each, _ in asked) for name in SHARES}
    values = np.zeros((len(asked), CANDIDATES, len(signals.FITTED)))
    targets, absent = np.zeros(values.shape[:2]), np.ones(values.shape[:2], bool)
    for row, (conversation, question) in enumerate(asked):
        user = accuracy.user_for(memory, conversation)
        for place, hit in enumerate(user.recall(question.text, k=CANDIDATES, kinds=accuracy.KINDS)):
            values[row, place] = [hit.signals[s.__name__] / w for s, w in signals.FITTED.items()]
            targets[row, place], absent[row, place] = accuracy.found(question, [hit]), False
        share = SHARES[conversation.dataset] / counts[conversation.dataset]
        targets[row] *= share / max(targets[row].sum(), 1)
    return Examples(values, absent, targets)


def fit(examples: Examples, without: signals.Signal | None = None) -> tuple[Weights, float]:
    """Minimise a listwise softmax loss by Newton's method. Gives the weights and the loss."""
    weights = np.array([0 if s is without else w for s, w in signals.FITTED.items()], float)
    free = np.array([s is not without and s not in HELD for s in signals.FITTED])
    values, targets = examples.values[:, :, free], examples.targets
    flat, mass = values.reshape(-1, free.sum()), targets.sum(axis=1, keepdims=True)
    penalty = 2 * SHRINKAGE * values.var(axis=1).mean(axis=0) + 1e-9
    for _ in range(30):
        scores = np.where(examples.absent, -1e9, examples.values @ weights)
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


def main() -> None:
    arguments = accuracy.parser(__doc__)
    arguments.add_argument("--ablate", action="store_true")
    options = arguments.parse_args()
    conversations = datasets.load(options.data)
    tuning = [each for each in conversations if each.tuning]
    tuning += mixed(tuning)
    with accuracy.loaded([*tuning, *(c for c in conversations if not c.tuning)], options) as memory:
        examples = collect(memory, tuning)
        for signal, weight in fit(examples)[0].items():
            print(f"    {signal.__name__}: {weight},")
        if not options.ablate:
            return
        columns = (f"{MESSAGES} R@10", f"{accuracy.THREADS} R@5", f"{FACTS} R@10", f"{BEAM} R@10")
        print("| Without | Tuning loss |", " | ".join(columns), "|")
        for without in (None, *signals.FITTED):
            weights, loss = fit(examples, without)
            with patch.dict(signals.FITTED, weights):
                scores = accuracy.measure(memory, conversations)
            figures = " | ".join(f"{scores[name]['all']:.3f}" for name in columns if name in scores)
            name = f"`{without.__name__}`" if without else "nothing"
            print(f"| {name} | {loss:.3f} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
