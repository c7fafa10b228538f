"""Fits both sets of weights for `passdown.language.tagger`, whose `tag` is this network in NumPy."""

import random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from passdown.language import tagger
from passdown.record import CATEGORIES
from training import cases, networks
from training.cases import Message
from training.encoding import encoder
from training.variants import varied

WIDTH, TABLE_WIDTH = 96, 24
BATCH = 48
IGNORED = -100
_FLAGS = tagger.TRAITS[: -len(CATEGORIES)]


class Example(NamedTuple):
    inputs: Tensor
    purpose: int
    tags: Tensor
    facts: list[tuple[int, int, frozenset[str]]]  # by piece


class Network(nn.Module):
    def __init__(self, inputs: int | None) -> None:
        """`inputs` is the width of the encoder's states, or None to read words."""
        super().__init__()
        self.table = None if inputs else nn.Parameter(0.05 * torch.randn(tagger.BUCKETS, TABLE_WIDTH))
        self.input = nn.Linear(inputs or TABLE_WIDTH, WIDTH)
        self.around = nn.ModuleList(nn.Linear(3 * WIDTH, WIDTH) for _ in tagger.DILATIONS)
        self.whole = nn.Linear(3 * WIDTH, WIDTH)
        self.purposes = nn.Linear(2 * WIDTH, len(tagger.PURPOSES))
        self.tags = nn.Linear(WIDTH, 3)
        self.traits = nn.Linear(3 * WIDTH, len(tagger.TRAITS))
        self.drop = nn.Dropout(0.25)

    def forward(self, inputs: Tensor, present: Tensor) -> Tensor:
        """The hidden state of each piece. It is never negative, and 0 in the padding."""
        if self.table is None:
            inputs = inputs * self.drop(torch.ones(len(inputs), 1, inputs.shape[2]))
        else:
            kept = functional.dropout(torch.ones(*inputs.shape, 1), 0.35, self.training)
            inputs = (functional.embedding(inputs, self.table) * kept).sum(dim=2)
        hidden = self.drop(self.input(inputs).relu()) * present
        for layer, step in zip(self.around, tagger.DILATIONS, strict=True):
            padded = functional.pad(hidden, (0, 0, step, step))
            around = torch.cat([padded[:, : -2 * step], hidden, padded[:, 2 * step :]], dim=2)
            hidden = hidden + self.drop(layer(around).relu()) * present
        before, after = hidden.cummax(dim=1).values, hidden.flip(1).cummax(dim=1).values.flip(1)
        return hidden + self.drop(self.whole(torch.cat([hidden, before, after], dim=2)).relu()) * present

    def loss(self, batch: list[Example]) -> Tensor:
        inputs = nn.utils.rnn.pad_sequence([each.inputs for each in batch], batch_first=True)
        tags = nn.utils.rnn.pad_sequence([each.tags for each in batch], batch_first=True, padding_value=IGNORED)
        places = torch.arange(tags.shape[1])
        present = (places < torch.tensor([len(each.tags) for each in batch])[:, None]).float()[..., None]
        hidden = self(inputs if self.table is not None else inputs.float(), present)
        purposes = torch.tensor([each.purpose for each in batch])
        total = _cross_entropy(self.purposes(_pool(hidden, present)), purposes)
        total = total + 2 * _cross_entropy(self.tags(hidden).flatten(0, 1), tags.flatten())
        facts = [(row, *fact) for row, each in enumerate(batch) for fact in each.facts]
        if not facts:
            return total
        rows, firsts, ends = (torch.tensor(column) for column in list(zip(*facts, strict=True))[:3])
        inside = ((places >= firsts[:, None]) & (places < ends[:, None])).float()[..., None]
        logits = self.traits(torch.cat([_pool(hidden[rows], inside), _pool(hidden, present)[rows, :WIDTH]], dim=1))
        flags = torch.tensor([_flags(fact[3]) for fact in facts])
        errors = functional.binary_cross_entropy_with_logits(logits[:, : len(_FLAGS)], flags.clamp(0), reduction="none")
        categories = [next((at for at, name in enumerate(CATEGORIES) if name in fact[3]), IGNORED) for fact in facts]
        total = total + 0.5 * _cross_entropy(logits[:, len(_FLAGS) :], torch.tensor(categories))
        return total + 0.5 * (errors * (flags >= 0)).sum(dim=1).mean()


def _pool(hidden: Tensor, chosen: Tensor) -> Tensor:
    return torch.cat([(hidden * chosen).sum(dim=1) / chosen.sum(dim=1), (hidden * chosen).amax(dim=1)], dim=1)


def _cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    total = functional.cross_entropy(logits, labels, reduction="sum", label_smoothing=0.02)
    return total / (labels != IGNORED).sum().clamp(min=1)


def _flags(tags: frozenset[str]) -> list[float]:
    """1 or 0 for each flag, and -1 where the case does not say."""
    unknown = {"user", "rule", "private"} if tags & {"now", "heading"} else set()
    unknown |= {"asked", "now"} if "bare" in tags else {"private"} if "unmarked" in tags else set()
    unknown |= {"user", "rule"} if "whole" in tags else set()
    return [-1.0 if name in unknown else float(name in tags) for name in _FLAGS]


def example(message: Message, *, with_encoder: bool) -> Example:
    pieces = tagger.pieces(message.text)
    starts, ends = np.array(pieces).T
    tags, facts = torch.full([len(pieces)], tagger.OUTSIDE), []
    for fact in message.facts:
        (inside,) = np.nonzero((starts < fact.end) & (ends > fact.start))
        first, end = int(inside[0]), int(inside[-1]) + 1
        tags[first], tags[first + 1 : end] = tagger.BEGINS, tagger.INSIDE
        facts.append((first, end, fact.tags))
        if fact.tags & {"bare", "unmarked"}:
            tags[:] = IGNORED
    inputs = encoder().states(message.text) if with_encoder else tagger.features(message.text, pieces)
    purpose = tagger.PURPOSES.index(message.purpose) if message.purpose else IGNORED
    return Example(torch.from_numpy(inputs), purpose, tags, facts)


def fit(messages: list[Message], *, with_encoder: bool, epochs: int) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    chance = random.Random(0)
    examples = [
        example(each, with_encoder=with_encoder) for each in varied(messages, wrapped=0.12 if with_encoder else 0.5)
    ]
    if with_encoder:  # Standardised for the fit. The weights that are returned read the states as they are.
        sample = torch.cat([each.inputs for each in examples[::10]]).float()
        mean, spread = sample.mean(dim=0), sample.std(dim=0) + 0.05
        for each in examples:
            each.inputs.copy_((each.inputs - mean) / spread)
    network = Network(len(mean) if with_encoder else None)
    steps = epochs * -(-len(examples) // BATCH)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3 if with_encoder else 6e-3, steps, pct_start=0.1)
    for _ in range(epochs):
        examples.sort(key=lambda each: len(each.tags) * chance.uniform(0.8, 1.25))  # so that little is padding
        for start in chance.sample(range(0, len(examples), BATCH), steps // epochs):
            optimiser.zero_grad()
            network.loss(examples[start : start + BATCH]).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 2)
            optimiser.step()
            schedule.step()
    weights = network.state_dict()
    if with_encoder:
        weights["input.weight"] /= spread
        weights["input.bias"] -= weights["input.weight"] @ mean
        return {name: value.half().numpy() for name, value in weights.items()} | {
            "identity": np.array(encoder().identity)
        }
    step = weights["table"].abs().max() / 127  # The table is most of the file, so it takes a byte for each value.
    weights["input.weight"] *= step
    table = (weights.pop("table") / step).round().to(torch.int8).numpy()
    return {name: value.half().numpy() for name, value in weights.items()} | {"table": table}


def tasks() -> list[Message]:
    """Prompts of the stores. They speak of a person's affairs without stating anything that lasts."""
    short = [(store.name, each.text) for store in cases.stores() for each in store.prompts if each.kind != "long"]
    return [Message(f"tasks of {name}", "none", text, []) for name, text in short[::2]]


def main() -> None:
    for name, epochs in (("encoder", 8), ("words", 10)):
        weights = fit(cases.messages() + tasks(), with_encoder=name == "encoder", epochs=epochs)
        networks.save(f"tagger-{name}", weights)
