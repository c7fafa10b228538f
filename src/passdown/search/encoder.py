"""Runs a prepared model on ONNX Runtime."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from passdown.search.cache import Card

_WORKERS = min(os.cpu_count() or 1, 8)
_CHARACTERS_PER_TOKEN = 16  # More than any real text needs, so the rest of a long one is never tokenised.


class Encoder:
    """A loaded model. Each text runs on a thread of its own, and one more thread helps where it can."""

    def __init__(self, folder: Path, card: Card) -> None:
        self.identity = card.identity
        self._card = card
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(_WORKERS, 2)
        # A helper that spins while it waits is a little quicker on an idle machine, and much slower on a busy one.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # It would keep a plan for every length of text.
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._words = np.load(folder / "words.npy", mmap_mode="r") if "words" in self._inputs else None
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(card.max_tokens)
        self._latest = b"", np.zeros(0, np.float32)
        self._width = len(self._run("ready", "ready" if card.head == "score" else None))

    def encode(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        prefix = self._card.query_prefix if query else self._card.passage_prefix
        texts = [prefix + text for text in texts]
        if len(texts) <= 1:
            rows = [self._run_once(text) for text in texts]
        else:
            with ThreadPoolExecutor(_WORKERS, "passdown-encoder") as pool:
                rows = list(pool.map(self._run, texts))
        vectors = np.array(rows, np.float32).reshape(len(texts), self._width)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

    def score(self, query: str, text: str) -> float:
        """How well a text answers the query, if this is a reranker."""
        return float(self._run(query, text)[-1])

    def _run_once(self, text: str) -> NDArray[np.float32]:
        """An add asks for its text's vector up to three times in a row: to read, classify and store it."""
        latest, digest = self._latest, blake2b(text.encode(errors="replace")).digest()
        if latest[0] != digest:
            latest = self._latest = digest, self._run(text)
        return latest[1]

    def _run(self, text: str, other: str | None = None) -> NDArray[np.float32]:
        tokens = self._tokenizer.encode(self._clean(text), other and self._clean(other))
        ids = np.array([tokens.ids], np.int64)
        segments = np.array([tokens.type_ids], np.int64)
        feed: dict[str, Any] = {"segments": segments}
        if self._words is None:
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": segments}
        else:
            feed["words"] = self._words[ids].astype(np.float32)
        output: NDArray[np.float32] = self._session.run([self._output], {name: feed[name] for name in self._inputs})[0][
            0
        ]
        if output.ndim == 2:
            output = output[0] if self._card.head == "cls" else output.mean(axis=0)
        return output

    def _clean(self, text: str) -> str:
        return text[: self._card.max_tokens * _CHARACTERS_PER_TOKEN].encode(errors="replace").decode()
