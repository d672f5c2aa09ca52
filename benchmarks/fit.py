"""Fits the ranker's weights on the tuning conversations, and prints them for search/signals.py.

With --ablate, it also leaves out each signal in turn, and measures the rest on both halves.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import mean
from unittest.mock import patch

import numpy as np

from benchmarks import accuracy
from benchmarks.bursts import BURSTS
from benchmarks.datasets import BEAM, CUES, FACTS, MESSAGES, PREFEVAL, Conversation, Question
from wellkept import Memory, User
from wellkept.search import index, signals
from wellkept.search.candidates import Candidates

MIXED = "LoCoMo mixed"  # facts and messages in one scope, which puts their scores on one scale
SHARES = {MESSAGES: 1, BURSTS: 1, FACTS: 0.6, BEAM: 0.35, PREFEVAL: 0.25, CUES: 0.25, MIXED: 0.2}
SHRINKAGE = 0.002

# The sets have habits that people do not. Questions reuse the words of their evidence, BEAM's
# evidence is nearly all the user's, and that of Cues is always short. Left free, these would fail
# on paraphrase, bury what the assistant said, and bury every long turn.
HELD = (signals.meaning, signals.role, signals.brevity)


@dataclass(frozen=True)
class Example:
    """One query. `values` has a row for each candidate, and a column for each weight."""

    conversation: Conversation
    values: np.ndarray
    found: np.ndarray  # each candidate's share of the evidence


def mixed(conversations: Sequence[Conversation]) -> list[Conversation]:
    facts = {each.name: each.entries for each in conversations if each.dataset == FACTS}
    return [
        replace(each, dataset=MIXED, entries=each.entries + facts[each.name])
        for each in conversations
        if each.dataset == MESSAGES and each.name in facts
    ]


def example(user: User, conversation: Conversation, question: Question) -> Example:
    with patch.object(index, "rank", wraps=index.rank) as rank:
        user.recall(question.text, k=1, kinds=accuracy.KINDS, mark_used=False)
    found: Candidates = rank.call_args.args[0]
    values = np.zeros((len(found.rows), len(signals.FITTED)))
    for column, signal in enumerate(signals.FITTED):
        if (each := signal(found)) is not None:
            values[:, column] = each
    shares = [accuracy.found(question, [user.get(id)]) for id in found["id"].tolist()]
    return Example(conversation, np.kron(values, found.scan.blend), np.array(shares))


def collect(memory: Memory, conversations: Sequence[Conversation]) -> list[Example]:
    return [
        example(accuracy.user_for(memory, each), each, question)
        for each in conversations
        for question in each.questions
    ]


def fit(examples: Sequence[Example]) -> np.ndarray:
    """Minimise a listwise softmax loss by Newton's method. Gives a row for each signal.

    A weight of zero stays zero, and one that the examples say little about stays where it is.
    """
    start = np.array(list(signals.FITTED.values()), float).ravel()
    free = (start != 0) & np.repeat([signal not in HELD for signal in signals.FITTED], 3)
    counts = Counter(each.conversation.dataset for each in examples)
    weights = start.copy()
    spread = np.mean([each.values.var(axis=0) for each in examples], axis=0)
    penalty = 2 * SHRINKAGE * spread.reshape(-1, 3).sum(axis=1).repeat(3)[free] + 1e-6
    for _ in range(30):
        slope, curve = penalty * (weights - start)[free], np.diag(penalty)
        for each in (each for each in examples if each.found.any()):
            share = SHARES[each.conversation.dataset] / counts[each.conversation.dataset]
            scores, values = each.values @ weights, each.values[:, free]
            chances = np.exp(scores - np.logaddexp.reduce(scores))
            expected = chances @ values
            slope += share * (expected - each.found @ values / each.found.sum())
            curve += share * ((values.T * chances) @ values - np.outer(expected, expected))
        step = np.linalg.solve(curve, slope)
        weights[free] -= step / max(1, np.abs(step).max())
        if np.abs(step).max() < 0.005:
            break
    return weights.reshape(-1, 3).clip(0).round(1)


def rescored(examples: Sequence[Example], weights: np.ndarray) -> dict[str, float]:
    """R@10 on each half of each data set, with the candidates in the order of these weights."""
    scores = defaultdict(list)
    for each in examples:
        best = np.argsort(-(each.values @ weights.ravel()))[:10]
        half = "tuning" if each.conversation.tuning else "untuned"
        scores[f"{each.conversation.dataset}, {half}"].append(min(each.found[best].sum(), 1))
    return {name: mean(each) for name, each in scores.items()}


def main() -> None:
    arguments = accuracy.parser(__doc__)
    arguments.add_argument("--ablate", action="store_true")
    arguments.add_argument("--skip", nargs="+", default=[], help="such as 'BEAM 2' or 'BEAM'")
    options = arguments.parse_args()
    conversations = [
        each
        for each in accuracy.conversations_in(options.data)
        if each.dataset in SHARES and (each.tuning or options.ablate)
        if not {each.dataset, f"{each.dataset} {each.name}"} & {*options.skip}
    ]
    conversations += mixed([each for each in conversations if each.tuning])
    with accuracy.loaded(conversations, options) as memory:
        examples = collect(memory, conversations)
    weights = fit([each for each in examples if each.conversation.tuning])
    for signal, row in zip(signals.FITTED, weights.tolist(), strict=True):
        print(f"    {signal.__name__}: Weights{tuple(row)},")
    for without in (None, *signals.FITTED) if options.ablate else ():
        kept = np.array([[signal is not without] for signal in signals.FITTED])
        scores = rescored(examples, weights * kept)
        if without is None:
            print("| Without |", " | ".join(scores), "|")
        name = f"`{without.__name__}`" if without else "nothing"
        print(f"| {name} |", " | ".join(f"{each:.3f}" for each in scores.values()), "|")


if __name__ == "__main__":
    main()
