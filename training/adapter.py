"""The judge in PyTorch, with a low-rank adapter (LoRA) to fit. `passdown.models.deberta` is the same model as ONNX.

It computes in bfloat16 where the processor has instructions for that, and otherwise takes four times as long.
"""

import json
import math
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from passdown.language.heads import Array
from passdown.models import deberta, hub
from passdown.models.graph import Graph

Pair = tuple[str, str]
Example = tuple[Pair, int]  # with the place of its right logit

RATE = 1e-3

_FLOAT = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
_RANK = 8
_FROZEN = ("deberta.embeddings.", "deberta.encoder.rel_", "deberta.encoder.layer.0.", "deberta.encoder.layer.1.")
_BATCH, _WARM_UP = 32, 40


class Model:
    """`adapter` has a `down` and an `up` for each layer that is fitted. At first they change nothing."""

    def __init__(self, files: Path) -> None:
        self._config, published = json.loads((files / "config.json").read_bytes()), load_file(files / hub.SAFETENSORS)
        self._weights = {name: torch.tensor(value).to(_FLOAT) for name, value in published.items()}
        graph = Graph(self._config, {name.removeprefix("deberta."): value for name, value in published.items()})
        self._distances = torch.tensor(deberta.distance_vectors(graph)).to(_FLOAT)
        self._tokenizer = Tokenizer.from_file(str(files / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(deberta.MAX_TOKENS)
        torch.manual_seed(0)
        self.adapter: dict[str, Tensor] = {}
        for name, matrix in self._weights.items():
            if matrix.ndim == 2 and not name.startswith(_FROZEN):
                layer, (outputs, inputs) = name.removesuffix(".weight"), matrix.shape
                self.adapter[f"{layer}.down"] = nn.Parameter(torch.randn(_RANK, inputs) / math.sqrt(inputs))
                self.adapter[f"{layer}.up"] = nn.Parameter(torch.zeros(outputs, _RANK))

    def load(self, saved: Mapping[str, Array]) -> None:
        self.adapter = {name: nn.Parameter(torch.tensor(saved[name]).float()) for name in self.adapter}

    def fit(self, epochs: Sequence[Sequence[Example]], rate: float) -> None:
        chance, batches = random.Random(0), []
        for examples in epochs:
            of_epoch = self._batches(examples, chance)
            batches += chance.sample(of_epoch, len(of_epoch))
        optimiser = torch.optim.AdamW(self.adapter.values(), rate, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda at: min(at / _WARM_UP, 1 - at / len(batches)))
        losses = []
        for step, batch in enumerate(batches, 1):
            pairs, labels = zip(*batch, strict=True)
            loss = functional.cross_entropy(self._logits(pairs, 0.1), torch.tensor(labels), label_smoothing=0.03)
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.adapter.values(), 1)
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
            if step % 200 == 0:
                print(f"Step {step} of {len(batches)}: loss {np.mean(losses[-200:]):.3f}", flush=True)

    @torch.no_grad()
    def read(self, pairs: Sequence[Pair]) -> Array:
        return torch.cat([self._logits(pairs[at : at + _BATCH]) for at in range(0, len(pairs), _BATCH)]).numpy()

    def _batches(self, examples: Sequence[Example], chance: random.Random) -> list[list[Example]]:
        """Each is of about one length, so that little is padded."""
        ordered = sorted(examples, key=lambda each: len(self._tokenizer.encode(*each[0])) + 2 * chance.random())
        return [ordered[at : at + _BATCH] for at in range(0, len(ordered), _BATCH)]

    def _logits(self, pairs: Sequence[Pair], dropout: float = 0) -> Tensor:
        ids = nn.utils.rnn.pad_sequence([torch.tensor(self._tokenizer.encode(*each).ids) for each in pairs], True)
        states = self._weights["deberta.embeddings.word_embeddings.weight"][ids]
        states = functional.dropout(self._norm(states, "deberta.embeddings.LayerNorm"), dropout)
        padding = torch.where(ids == 0, -1e4, 0.0)[:, None, None, :]
        depth = self._config["num_hidden_layers"]
        for number in range(depth):
            layer = f"deberta.encoder.layer.{number}"
            attended = self._attend(states, padding, f"{layer}.attention.self")
            if number == depth - 1:  # Only the first token's state is read after this.
                states, attended = states[:, 0], attended[:, 0]
            states = self._add(states, attended, f"{layer}.attention.output")
            inner = functional.gelu(self._linear(states, f"{layer}.intermediate.dense"))
            states = self._add(states, inner, f"{layer}.output")
        return self._linear(functional.gelu(self._linear(states, "pooler.dense")), "classifier").float()

    def _attend(self, states: Tensor, padding: Tensor, layer: str) -> Tensor:
        (batch, length, _), heads = states.shape, self._config["num_attention_heads"]
        distances = self._distances[deberta.MAX_TOKENS - length : deberta.MAX_TOKENS - 1 + length]
        columns = (torch.arange(length)[:, None] - torch.arange(length) + length - 1).expand(batch, heads, -1, -1)

        def project(rows: Tensor, name: str) -> Tensor:
            return self._linear(rows, f"{layer}.{name}_proj").unflatten(-1, (heads, -1)).transpose(-2, -3)

        query, key, value = (project(states, name) for name in ("query", "key", "value"))
        from_query = torch.einsum("bhnd,hrd->bhnr", query, project(distances, "key")).gather(3, columns)
        from_key = torch.einsum("bhnd,hrd->bhnr", key, project(distances, "query")).gather(3, columns.mT).mT
        scores = ((query @ key.mT).float() + from_query + from_key) / math.sqrt(3 * query.shape[-1])
        return ((scores + padding).softmax(-1).to(_FLOAT) @ value).transpose(1, 2).flatten(2)

    def _add(self, states: Tensor, change: Tensor, block: str) -> Tensor:
        return self._norm(states + self._linear(change, f"{block}.dense"), f"{block}.LayerNorm")

    def _norm(self, states: Tensor, layer: str) -> Tensor:
        scale, bias = self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"]
        return functional.layer_norm(states, scale.shape, scale, bias, self._config["layer_norm_eps"])

    def _linear(self, states: Tensor, layer: str) -> Tensor:
        rows = states.flatten(0, -2)
        output = functional.linear(rows, self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"])
        if f"{layer}.up" in self.adapter:
            down, up = (self.adapter[f"{layer}.{name}"].to(_FLOAT) for name in ("down", "up"))
            output = torch.addmm(output, rows @ down.T, up.T)
        return output.unflatten(0, states.shape[:-1])
