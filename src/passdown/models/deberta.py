"""Builds the judge's ONNX graph from a DeBERTa-v3 entailment model's weights.

Its attention adds two terms that depend on how far apart two tokens are. Their projections are the same for
every text, so they are worked out here, once.
"""

import math

import numpy as np
from numpy.typing import NDArray

from passdown.models.graph import Graph, Weights
from passdown.record import Json

MAX_TOKENS = 256  # of both texts together


def adapted(weights: Weights, adapter: Weights) -> Weights:
    """The weights with a low-rank adapter (LoRA) merged in. It has an `up` and a `down` for each layer that changes."""
    merged = dict(weights)
    for layer in (name.removesuffix(".up") for name in adapter if name.endswith(".up")):
        change = adapter[f"{layer}.up"].astype(np.float32) @ adapter[f"{layer}.down"].astype(np.float32)
        merged[f"{layer}.weight"] = (weights[f"{layer}.weight"] + change).astype(np.float16)
    return merged


def build(config: Json, weights: Weights) -> bytes:
    """The graph from `words` to `output`, the three logits."""
    graph = Graph(config, {name.removeprefix("deberta."): value for name, value in weights.items()})
    distances = _Distances(graph)
    states = graph.norm("words", "embeddings.LayerNorm")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        projections = (f"{layer}.attention.self.{name}_proj" for name in ("query", "key", "value"))
        query, key, value = graph.linears(states, *projections, parts=3)
        bias = distances.bias(query, key, f"{layer}.attention.self")
        query = graph.op("Mul", query, np.float32(3**-0.5))  # A score is the sum of three terms.
        attended = graph.linear(graph.attend(query, key, value, bias), f"{layer}.attention.output.dense")
        states = graph.norm(graph.op("Add", states, attended), f"{layer}.attention.output.LayerNorm")
        inner = graph.activate(graph.linear(states, f"{layer}.intermediate.dense"))
        states = graph.op("Add", states, graph.linear(inner, f"{layer}.output.dense"))
        states = graph.norm(states, f"{layer}.output.LayerNorm")
    pooled = graph.activate(graph.exact_linear(graph.first_token(states), "pooler.dense"))
    return graph.finish(graph.exact_linear(pooled, "classifier"))


class _Distances:
    """What each token adds to attention because of its distance from each other token."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._vectors = distance_vectors(graph)
        length = graph.op("Shape", "words", start=1, end=2)
        # A text of n tokens has the 2n - 1 distances in the middle of the table.
        self._span = graph.op("Sub", [MAX_TOKENS], length), graph.op("Add", [MAX_TOKENS - 1], length)
        places = graph.op("Range", 0, graph.op("Squeeze", length), 1)
        apart = graph.op("Sub", graph.op("Unsqueeze", places, [1]), places)
        columns = graph.op("Add", apart, graph.op("Sub", length, [1]))
        self._of_query = graph.op("Expand", columns, [1, graph.heads, 1, 1])
        self._of_key = self._swap(self._of_query)

    def bias(self, query: str, key: str, layer: str) -> str:
        from_query = self._scores(query, f"{layer}.key_proj", self._of_query)
        from_key = self._scores(key, f"{layer}.query_proj", self._of_key)
        return self._graph.op("Add", from_query, self._swap(from_key))

    def _scores(self, states: str, projection: str, columns: str) -> str:
        graph, size = self._graph, self._graph.width // self._graph.heads
        projected = self._vectors @ graph.weight(f"{projection}.weight").T + graph.weight(f"{projection}.bias")
        table = projected.T.reshape(graph.heads, size, -1) / np.float32(math.sqrt(3 * size))
        by_head = graph.op("Transpose", graph.op("Reshape", states, [1, -1, graph.heads, size]), perm=[0, 2, 1, 3])
        scores = graph.op("MatMul", by_head, graph.op("Slice", table, *self._span, [2]))
        return graph.op("GatherElements", scores, columns, axis=3)

    def _swap(self, scores: str) -> str:
        return self._graph.op("Transpose", scores, perm=[0, 1, 3, 2])


def distance_vectors(graph: Graph) -> NDArray[np.float32]:
    """A row for each distance from 1 - MAX_TOKENS upwards. Far distances share rows, on a logarithmic scale."""
    config = graph.config
    near = config["position_buckets"] // 2
    distances = np.arange(1 - MAX_TOKENS, MAX_TOKENS)
    far = np.log(np.maximum(np.abs(distances), near) / near) / math.log((config["max_position_embeddings"] - 1) / near)
    buckets = np.where(np.abs(distances) <= near, distances, np.sign(distances) * (np.ceil(far * (near - 1)) + near))
    rows = graph.weight("encoder.rel_embeddings.weight")[buckets.astype(int) + config["position_buckets"]]
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.sqrt(rows.var(axis=1, keepdims=True) + config["layer_norm_eps"])
    return np.asarray(rows * graph.weight("encoder.LayerNorm.weight") + graph.weight("encoder.LayerNorm.bias"))
