"""The default encoder's outputs for the cases. They are kept in the checkout's build folder between fits."""

import shelve
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from passdown.language import comparing, tagger
from passdown.models.embedder import TokenReader, Tokens
from passdown.models.loading import Models
from training.cases import FOLDER


class CachedEncoder:
    def __init__(self) -> None:
        encoder = Models("default", "none").embedder(wait=True)
        if not isinstance(encoder, TokenReader):
            raise SystemExit("The default model could not be loaded; run `passdown doctor` for the reason.")
        self._encoder, self.identity = encoder, encoder.identity
        (folder := FOLDER.parent / "build").mkdir(exist_ok=True)
        self._kept = shelve.open(str(folder / self.identity.replace("/", "-")))  # noqa: SIM115
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def tokens(self, text: str) -> Tokens:
        if (key := f"tokens {text}") not in self._kept:
            states, offsets = self._encoder.tokens(text)
            self._kept[key] = states.astype(np.float16), offsets
        states, offsets = self._kept[key]
        return Tokens(states.astype(np.float32), offsets)

    def states(self, text: str) -> NDArray[np.float16]:
        return tagger.states(self.tokens(text), tagger.pieces(text)).astype(np.float16)

    def mean_state(self, text: str) -> NDArray[np.float32]:
        """Ask for it before the vector, and one pass gives both."""
        if (key := f"mean state {text}") not in self._kept:
            self._kept[key] = comparing.mean_state(self._encoder.tokens(text), self.encode([text]).shape[1])
        return self._kept[key]

    def encode(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        for text in (each for each in texts if each not in self._vectors):
            if f"vector {text}" not in self._kept:
                self._kept[f"vector {text}"] = self._encoder.encode([text])[0]
            self._vectors[text] = self._kept[f"vector {text}"]
        return np.array([self._vectors[text] for text in texts])


@cache
def encoder() -> CachedEncoder:
    return CachedEncoder()
