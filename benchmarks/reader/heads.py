"""What the trainers of the reader's heads share."""

import random
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wellkept.text.reader import features

BATCH, RATE, DECAY = 128, 4e-3, 4e-4

Encodings = dict[str, tuple[np.ndarray, np.ndarray]]
Weights = dict[str, np.ndarray]

words_of = cache(features.words_of)


class Words(nn.EmbeddingBag):
    """A vector for each bucket, summed as the reader does. In training, some words are left out.

    `gain` is how much faster it learns than the other layers. A word is seen only now and then.
    Buckets that are not `used` keep a vector of zeros.
    """

    def __init__(self, size: int, dropped: float, gain: float, used: Tensor | None = None) -> None:
        super().__init__(features.BUCKETS, size, mode="sum")
        nn.init.normal_(self.weight, std=0.01)
        self.dropped, self.gain = dropped, gain
        self.used = torch.ones(features.BUCKETS) if used is None else used
        self.weight.data *= self.used[:, None]

    def forward(self, lists: Sequence[list[int]]) -> Tensor:
        sizes = torch.tensor([len(each) for each in lists])
        flat = torch.tensor([bucket for each in lists for bucket in each], dtype=torch.long)
        shares = sizes.clamp(min=1).pow(-0.5).repeat_interleave(sizes)
        shares = functional.dropout(shares * self.used[flat], self.dropped, self.training)
        return super().forward(flat, sizes.cumsum(0) - sizes, shares)


def fit(network: nn.Module, loss: Callable[[list], Tensor], epochs: Sequence[list]) -> Weights:
    """Train on each epoch's examples, in batches of those that stand together."""
    batches = []
    for examples in epochs:
        cut = [examples[start : start + BATCH] for start in range(0, len(examples), BATCH)]
        batches += random.sample(cut, len(cut))
    layers = [each for each in network.children() if list(each.parameters())]
    rates = [RATE * getattr(layer, "gain", 1) for layer in layers]
    groups = [
        {"params": layer.parameters(), "weight_decay": DECAY / rate}
        for layer, rate in zip(layers, rates, strict=True)
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rates, len(batches), pct_start=0.1)
    for batch in batches:
        optimiser.zero_grad()
        loss(batch).backward()
        optimiser.step()
        schedule.step()
    return {name: each.numpy() for name, each in network.state_dict().items()}


def save(file: Path, weights: Weights) -> None:
    np.savez(file, **{name: each.astype(np.float16) for name, each in weights.items()})
