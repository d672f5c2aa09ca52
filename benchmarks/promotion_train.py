"""Trains the classifier of promotion with no model: python -m benchmarks.promotion_train

It needs PyTorch (`make multilingual`) and a few minutes. The examples in promotion_examples/ are
model-labelled patterns, each of which is filled in many ways:

    == health corrects *3     a label, any flags, and a weight, for the lines below
    == {food}                 a slot, whose lines have no label
    (a|b|)                    one of these
    {food}, {health}          a line of that slot or label, whose flags the example takes on
    {word}                    any word that the embedder knows
    [peanuts]                 what a statement is about
"""

import random
import re
import shelve
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional

from wellkept.core.promotion import classifier
from wellkept.core.promotion.classifier import BUCKETS, FLAGS, KEPT, LABELS
from wellkept.models.onnx import REPOSITORY, TOKENIZER, OnnxEmbedder
from wellkept.search import text

EXAMPLES = Path(__file__).with_name("promotion_examples")
CACHE = Path(__file__).parent.parent / ".cache" / "promotion-tokens"
WEIGHTS = Path(classifier.__file__).with_suffix(".npz")
FILLINGS = 24  # of each pattern, times its weight
NARROW, HIDDEN, EPOCHS, BATCH = 96, 192, 8, 128
SHIFT = 0.5
CHOICE = re.compile(r"(?<!\\)\(((?:\\.|[^()\\])*)\)")
SLOT = re.compile(r"\{(\w+)\}")
SUBJECT = re.compile(r"\[[^\[\]]*\]")


@dataclass(frozen=True)
class Pattern:
    text: str
    label: str
    flags: frozenset[str]
    weight: int


@dataclass(frozen=True)
class Example:
    text: str
    marked: str  # before typing mistakes, and with its square brackets
    label: str
    flags: frozenset[str]  # with the labels and slots that it was filled from


def read_patterns() -> list[Pattern]:
    patterns = []
    for file in sorted(EXAMPLES.glob("*.txt")):
        for line in file.read_text(encoding="utf-8").splitlines():
            if line.startswith("== "):
                heading, _, weight = line[3:].partition(" *")
                label, *flags = heading.split()
            elif line and not line.startswith("# "):
                patterns.append(Pattern(line, label, frozenset(flags), int(weight or 1)))
    return patterns


def make_examples(patterns: list[Pattern]) -> list[Example]:
    words = vocabulary()
    slots = defaultdict(list, word=[Pattern(word, "{word}", frozenset(), 1) for word in words])
    for pattern in patterns:
        if f"{{{pattern.label}}}" not in pattern.text and pattern.flags <= {"work", "habit"}:
            slots[pattern.label.strip("{}")] += [pattern] * pattern.weight

    def fill(pattern: Pattern, chance: random.Random, flags: set[str]) -> str:
        flags |= {pattern.label, *pattern.flags}
        line, found = pattern.text, 1
        while found:
            line, found = CHOICE.subn(lambda choice: chance.choice(choice[1].split("|")), line)
        return SLOT.sub(lambda slot: fill(chance.choice(slots[slot[1]]), chance, flags), line)

    examples = {}
    for pattern in (pattern for pattern in patterns if pattern.label in LABELS):
        chance = random.Random(pattern.text)  # so that a new pattern leaves the others' alone
        for _ in range(FILLINGS * pattern.weight):
            flags: set[str] = set()
            marked = fill(pattern, chance, flags).replace("\\", "")
            marked = re.sub(r" (?=[,:?])", "", " ".join(marked.split()))
            typed = as_typed(re.sub(r"[\[\]]", "", marked), chance)
            examples[typed] = Example(typed, marked, pattern.label, frozenset(flags))
            if pattern.label == "other" and "abroad" not in flags and chance.random() < 0.3:
                odd = " ".join(
                    chance.choice(words) if len(word) > 3 and chance.random() < 0.5 else word
                    for word in typed.split()
                )
                if "{clause}" in flags:  # a near miss could become a hit
                    examples[odd] = Example(odd, odd, "other", frozenset())
    return list(examples.values())


def vocabulary() -> list[str]:
    """The embedder's commoner whole words."""
    known = Tokenizer.from_file(hf_hub_download(REPOSITORY, TOKENIZER)).get_vocab()
    return sorted(w for w, n in known.items() if 2200 < n < 16000 and re.fullmatch("[a-z]{4,}", w))


def as_typed(sentence: str, chance: random.Random) -> str:
    """The sentence with the stops, apostrophes and slips that people do or do not type."""
    if sentence[-1:].isalnum():
        sentence += chance.choice(["", "", "", ".", ".", ".", "!"])
    if chance.random() < 0.15:
        sentence = sentence.replace("'", "")
    if chance.random() < 0.15:
        sentence = sentence.replace(",", "")
    if chance.random() < 0.1 and len(sentence) > 20:
        slip = chance.randrange(4, len(sentence))
        sentence = sentence[:slip] + sentence[slip + 1 :]
    return sentence


def framing_terms(examples: list[Example]) -> list[int]:
    """The terms that statements have far more often outside their brackets than inside."""
    balance: Counter[int] = Counter()
    for example in examples:
        plain = example.flags.isdisjoint({"request", "{fact}", "{clause}"})  # never marked
        if example.label in (*KEPT, "ends") and "[" in example.marked and plain:
            inside = " ".join(SUBJECT.findall(example.marked))
            balance.subtract(word.term for word in text.words(inside) * 4)
            balance.update(word.term for word in text.words(SUBJECT.sub(" ", example.marked)))
    return sorted(term for term, count in balance.items() if count > 0)


def token_vectors(sentences: list[str]) -> list[torch.Tensor]:
    CACHE.parent.mkdir(exist_ok=True)
    embedder = OnnxEmbedder()
    with shelve.open(CACHE) as cache:
        new = [sentence for sentence in sentences if sentence not in cache]
        for sentence, encoding in zip(new, embedder.embed_tokens(new), strict=True):
            cache[sentence] = encoding.tokens.astype(np.float16)
        return [torch.from_numpy(cache[sentence]) for sentence in sentences]


class ByWords(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Parameter(torch.zeros(BUCKETS, len(LABELS + FLAGS)))
        self.bias = nn.Parameter(torch.zeros(len(LABELS + FLAGS)))

    def forward(self, buckets: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        kept = functional.dropout(present, 0.25, self.training)
        total = (functional.embedding(buckets, self.words) * kept).sum(1)
        return total / present.sum(1).sqrt() + self.bias

    def weights(self) -> dict[str, torch.Tensor]:
        # Rounded, they compress to a third.
        return {"words": (self.words * 8).round() / 8, "words_bias": self.bias}


class ByMeaning(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.narrow = nn.Linear(384, NARROW, bias=False)
        self.hidden = nn.Linear(3 * NARROW, HIDDEN)
        self.output = nn.Linear(2 * HIDDEN, len(LABELS + FLAGS))

    def forward(self, tokens: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        narrow = self.narrow(tokens.float())
        if self.training:  # a shift towards another sentence's topic should change nothing
            topics = (narrow.sum(1) / present.sum(1)).roll(1, 0)[:, None]
            narrow = narrow + topics * present * SHIFT * torch.randn(len(narrow), 1, 1)
        narrow = functional.pad(functional.dropout(narrow, 0.25, self.training), (0, 0, 1, 1))
        triples = torch.cat([narrow[:, :-2], narrow[:, 1:-1], narrow[:, 2:]], dim=2)
        hidden = self.hidden(triples).relu() * present
        pooled = torch.cat([hidden.amax(1), hidden.sum(1) / present.sum(1)], dim=1)
        return self.output(functional.dropout(pooled, 0.3, self.training))

    def weights(self) -> dict[str, torch.Tensor]:
        return {
            "narrow": self.narrow.weight.T,
            "hidden": self.hidden.weight.T,
            "hidden_bias": self.hidden.bias,
            "output": self.output.weight.T,
            "output_bias": self.output.bias,
        }


def train(
    model: ByWords | ByMeaning,
    inputs: list[torch.Tensor],
    examples: list[Example],
    *,
    rate: float,
    decay: float,
) -> dict[str, np.ndarray]:
    labels = torch.tensor([LABELS.index(example.label) for example in examples])
    flags = torch.tensor([[flag in example.flags for flag in FLAGS] for example in examples])
    stated = (labels < len(KEPT))[:, None]  # the flags mean nothing elsewhere
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=decay)
    steps = EPOCHS * -(-len(inputs) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps)
    chance = random.Random(0)
    for _ in range(EPOCHS):
        # Sentences of about one length go together, so that little of a batch is padding.
        order = sorted(range(len(inputs)), key=lambda n: len(inputs[n]) * chance.uniform(1, 1.6))
        batches = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
        for batch in chance.sample(batches, len(batches)):
            padded = nn.utils.rnn.pad_sequence([inputs[n] for n in batch], batch_first=True)
            lengths = torch.tensor([len(inputs[n]) for n in batch])
            present = (torch.arange(padded.shape[1]) < lengths[:, None]).float()[:, :, None]
            by_label, by_flag = model(padded, present).split([len(LABELS), len(FLAGS)], dim=1)
            loss = functional.cross_entropy(by_label, labels[batch])
            loss += functional.binary_cross_entropy_with_logits(
                by_flag, flags[batch].float(), weight=stated[batch].float()
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return {name: array.detach().half().numpy() for name, array in model.weights().items()}


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    patterns = read_patterns()
    examples = make_examples(patterns)
    print(f"{len(examples):,} examples from {len(patterns):,} patterns")
    sentences = [classifier.unquoted(example.text) for example in examples]
    buckets = [torch.tensor(classifier.features(sentence)) for sentence in sentences]
    np.savez_compressed(
        WEIGHTS,
        **train(ByWords(), buckets, examples, rate=0.13, decay=0.002),
        **train(ByMeaning(), token_vectors(sentences), examples, rate=0.004, decay=0.1),
        framing=np.array(framing_terms(examples), np.uint32),
    )
    print(f"{WEIGHTS}: {WEIGHTS.stat().st_size // 1000} KB")


if __name__ == "__main__":
    main()
