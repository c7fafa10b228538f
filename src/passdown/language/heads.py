"""What the small fitted networks have in common: their files, and a few steps in NumPy."""

import threading
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Literal, cast

import numpy as np
from numpy.typing import NDArray

from passdown.models.embedder import Embedder, TokenReader, Tokens

Array = NDArray[np.float32]
Weights = Mapping[str, Array]
# What there is to go by: the encoder that the weights were fitted to, some other one, or keywords alone.
Evidence = Literal["default", "other", "keywords"]

FOLDER = files("passdown.language") / "weights"

_loading = threading.Lock()  # NumPy parses a header with `ast`, which can fail between threads in Python 3.11.


@cache
def load(name: str) -> Weights:
    with _loading, (FOLDER / f"{name}.npz").open("rb") as file, np.load(file) as stored:
        return {key: value if value.dtype.kind == "U" else value.astype(np.float32) for key, value in stored.items()}


def is_fitted_to(embedder: Embedder | None) -> bool:
    """Whether this is the encoder whose layers and vectors the shipped weights read."""
    return embedder is not None and embedder.identity == str(load("tagger-encoder")["identity"].item())


def tokens(embedder: Embedder | None, text: str) -> Tokens | None:
    """The inner layers that the weights read. An `isinstance` with the protocol takes longer than a small network."""
    return cast(TokenReader, embedder).tokens(text) if is_fitted_to(embedder) and hasattr(embedder, "tokens") else None


def evidence(embedder: Embedder | None, vector: Array | None) -> Evidence:
    return "keywords" if vector is None else "default" if is_fitted_to(embedder) else "other"


def linear(weights: Weights, name: str, inputs: Array) -> Array:
    return np.asarray(inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"], np.float32)


def perceptron(weights: Weights, name: str, inputs: Array) -> Array:
    """The logits of a network with one hidden layer."""
    return linear(weights, f"{name}.output", np.maximum(linear(weights, f"{name}.hidden", inputs), 0))


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True), np.float32)


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-6), np.float32)


def linked(offsets: Array, link: Array) -> Array:
    """Vectors, turned by a fitted map towards the facts that they should find."""
    return unit(offsets + offsets @ link)
