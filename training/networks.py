"""Fits the small networks of `passdown.language.heads`."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from passdown.language import heads
from passdown.language.heads import Array

_SHARPNESS = 16  # turns cosines into logits
_TO_UNIT_VALUES = 16  # brings the values of a unit vector near 1


class Search(NamedTuple):
    """Unit vectors that look for facts, the place of the fact that each should find, and how much each counts."""

    asked: Array
    facts: Array
    answers: Sequence[int]
    shares: Sequence[float]


def fit_link(searches: Sequence[Search], epochs: int) -> Array:
    """The map for `heads.linked` under which each vector finds its fact among the others of its search."""
    link = nn.Linear(*2 * [searches[0].facts.shape[1]], bias=False)
    nn.init.zeros_(link.weight)
    _fit_turn(link, searches, epochs)
    return link.weight.detach().numpy().T.copy()


def fit_deep_link(searches: Sequence[Search], width: int, epochs: int) -> dict[str, Array]:
    """The same with a hidden layer. What is asked may have further columns after its vector."""
    torch.manual_seed(0)
    link = Perceptron(searches[0].asked.shape[1], width, searches[0].facts.shape[1], dropout=0.2)
    for each in link.output.parameters():
        nn.init.zeros_(each)
    _fit_turn(link, searches, epochs, scale=_TO_UNIT_VALUES, together=4)
    weights = {name: value.numpy() for name, value in link.state_dict().items()}
    return {name: value / _TO_UNIT_VALUES if name.endswith("bias") else value for name, value in weights.items()}


def _fit_turn(turn: nn.Module, searches: Sequence[Search], epochs: int, scale: float = 1, together: int = 1) -> None:
    """Fit what is added to a vector, on values that are `scale` times as large and `together` searches a step."""
    torch.manual_seed(0)
    batches = [tuple(map(torch.tensor, each)) for each in searches]
    optimiser = torch.optim.AdamW(turn.parameters(), 1.5e-3, weight_decay=1, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.03, epochs * len(batches) // together)
    order = [each for epoch in range(epochs) for each in random.Random(epoch).sample(batches, len(batches))]
    for done, (asked, facts, answers, shares) in enumerate(order, 1):
        noisy = scale * functional.dropout(asked, 0.2)
        logits = _SHARPNESS * functional.normalize(noisy[:, : facts.shape[1]] + turn(noisy)) @ facts.T
        (functional.cross_entropy(logits, answers, reduction="none") * shares).mean().backward()
        if done % together == 0:
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()


class Perceptron(nn.Module):
    def __init__(self, inputs: int, width: int, classes: int, dropout: float = 0) -> None:
        super().__init__()
        self.hidden, self.output = nn.Linear(inputs, width), nn.Linear(width, classes)
        self.drop = nn.Dropout(dropout)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.output(self.drop(self.hidden(inputs).relu()))


def fit(
    build: Callable[[], nn.Module],
    x: Array,
    y: NDArray[Any],
    *,
    epochs: int,
    batch: int,
    rate: float,
) -> dict[str, Array]:
    """A classifier's weights. The inputs are standardised for the fit, and the first layer reads them as they are."""
    torch.manual_seed(0)
    flat = x.reshape(-1, x.shape[-1])
    mean, spread = torch.tensor(flat.mean(axis=0)), torch.tensor(flat.std(axis=0) + 1e-3)
    inputs, labels, network = (torch.from_numpy(x) - mean).div_(spread), torch.tensor(y).long(), build()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.3, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, epochs * len(x) // batch, pct_start=0.1)
    for _ in range(schedule.total_steps):
        chosen = torch.randint(len(x), [batch])
        optimiser.zero_grad()
        functional.cross_entropy(network(inputs[chosen]), labels[chosen]).backward()
        optimiser.step()
        schedule.step()
    weights = network.state_dict()
    matrix, bias, *_ = weights.values()
    matrix /= spread
    matrix.copy_(matrix.half())  # As it may be saved, so that the bias makes up for the rounding.
    bias -= matrix @ mean
    return {name: value.numpy() for name, value in weights.items()}


def named(name: str, weights: dict[str, Array]) -> dict[str, Array]:
    return {f"{name}.{part}": value for part, value in weights.items()}


def save(name: str, weights: dict[str, Any]) -> None:
    """Large matrices take two bytes a value."""
    large = [key for key, value in weights.items() if np.size(value) > 50_000 and value.dtype == np.float32]
    small = weights | {key: weights[key].astype(np.float16) for key in large}
    np.savez_compressed(Path(str(heads.FOLDER), f"{name}.npz"), **small)
