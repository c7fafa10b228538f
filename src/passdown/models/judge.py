"""Runs the judge: an entailment model, adapted to facts, that reads two of them together."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from passdown.models import unigram
from passdown.models.cache import Card
from passdown.models.encoder import give_way, load_session
from passdown.models.vocabulary import WordVectors

_WORKERS = min(os.cpu_count() or 1, 4)


class Judge:
    """A loaded judge. It works on threads of its own, at a low priority."""

    def __init__(self, folder: Path, card: Card) -> None:
        self._longest = (card.max_tokens - 3) // 2  # tokens of one text
        self._session = load_session(folder / "model.onnx", threads=1)
        self._words = WordVectors(folder / "words.npy")
        self._tokenizer = unigram.Tokenizer(folder)
        self._start, self._end = self._tokenizer.id_of("[CLS]"), self._tokenizer.id_of("[SEP]")

    def read(self, pairs: Sequence[tuple[str, str]], *, hurry: bool = False) -> NDArray[np.float32]:
        """For each earlier and later fact, the logits that the later repeats, leaves or replaces the earlier.

        Those are the published model's entailment, neutral and contradiction. With `hurry`, several cores work.
        """
        with ThreadPoolExecutor(_WORKERS if hurry else 1, "passdown-judge", None if hurry else give_way) as pool:
            return np.array(list(pool.map(self._read, pairs)), np.float32)

    def _read(self, pair: tuple[str, str]) -> NDArray[np.float32]:
        premise, hypothesis = (self._tokenizer.encode(text)[: self._longest] or [self._end] for text in pair)
        words = self._words.of([self._start, *premise, self._end, *hypothesis, self._end])
        logits: NDArray[np.float32] = self._session.run(["output"], {"words": words})[0][0]
        return logits
