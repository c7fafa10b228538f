"""Runs a prepared model on ONNX Runtime."""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from passdown.models.cache import Card
from passdown.models.embedder import Tokens
from passdown.models.vocabulary import WordVectors

_WORKERS = min(os.cpu_count() or 1, 8)
_SMALL = 100_000_000  # bytes. The runtime fixes a model's threads when it loads, so a small one is loaded twice.
_BULK = 64  # texts. No prompt waits for so many.
_LULL = 5.0  # seconds after a single text, for which a bulk leaves one core to the next
_REMEMBERED = 8  # texts whose outputs are kept
_CHARACTERS_PER_TOKEN = 16  # More than any real text needs, so the rest of a long one is never tokenised.


class _Output(NamedTuple):
    vector: NDArray[np.float32]
    tokens: Tokens | None


class Encoder:
    """A loaded model. A text that has it to itself runs on two threads, and any other on one."""

    def __init__(self, folder: Path, card: Card) -> None:
        self.identity = card.identity
        self._card = card
        self._session = self._paired = load_session(folder / "model.onnx", threads=min(_WORKERS, 2))
        if _WORKERS > 1 and card.sizes["model.onnx"] <= _SMALL:
            self._session = load_session(folder / "model.onnx", threads=1)
        self._running: set[int] = set()  # threads
        self._asked_at = -_LULL  # for a single text, on the monotonic clock
        self._other_cores = threading.Semaphore(max(_WORKERS - 1, 1))
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._words = WordVectors(folder / "words.npy") if "words" in self._inputs else None
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(card.max_tokens)
        self._has_states = "states" in outputs
        self._latest: dict[bytes, _Output] = {}
        self._width = len(self._run("ready", "ready" if card.head == "score" else None).vector)

    def encode(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        prefix = self._card.query_prefix if query else self._card.passage_prefix
        texts = [prefix + text for text in texts]
        if len(texts) <= 1:
            rows = [self._run_once(text) for text in texts]
        elif len(texts) < _BULK:
            with ThreadPoolExecutor(_WORKERS, "passdown-encoder") as pool:
                rows = list(pool.map(self._run, texts))
        else:  # This thread takes a turn too, so that no text of the bulk has the model to itself.
            with self._turn(), ThreadPoolExecutor(_WORKERS, "passdown-encoder", give_way) as pool:
                rows = list(pool.map(self._run_in_bulk, texts))
        vectors = np.array([row.vector for row in rows], np.float32).reshape(len(texts), self._width)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

    def score(self, query: str, text: str) -> float:
        """How well a text answers the query, if this is a reranker."""
        return float(self._run(query, text).vector[-1])

    def tokens(self, text: str) -> Tokens | None:
        return self._run_once(text).tokens

    def _run_once(self, text: str) -> _Output:
        """One forward pass serves to read a text, to classify it, and to search with it or store it."""
        self._asked_at = time.monotonic()
        digest = blake2b(text.encode(errors="replace")).digest()
        if (output := self._latest.get(digest)) is None:
            output = self._run(text, with_tokens=self._has_states)
            self._latest = dict([*self._latest.items(), (digest, output)][-_REMEMBERED:])
        return output

    def _run_in_bulk(self, text: str) -> _Output:
        """A low priority is not enough: the system still lets this thread finish each slice while a search waits."""
        is_needed = time.monotonic() < self._asked_at + _LULL
        with self._other_cores if is_needed else contextlib.nullcontext():
            return self._run(text)

    def _run(self, text: str, other: str | None = None, *, with_tokens: bool = False) -> _Output:
        tokens = self._tokenizer.encode(self._clean(text), other and self._clean(other))
        ids = np.array([tokens.ids], np.int64)
        segments = np.array([tokens.type_ids], np.int64)
        feed: dict[str, Any] = {"segments": segments}
        if self._words is None:
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": segments}
        else:
            feed["words"] = self._words.of(tokens.ids)
        wanted = [self._output, "states"] if with_tokens else [self._output]
        with self._turn() as session:
            outputs = session.run(wanted, {name: feed[name] for name in self._inputs})
        vector: NDArray[np.float32] = outputs[0][0]
        if vector.ndim == 2:
            vector = vector[0] if self._card.head == "cls" else vector.mean(axis=0)
        return _Output(vector, Tokens(outputs[1][0], np.array(tokens.offsets, np.intp)) if with_tokens else None)

    @contextlib.contextmanager
    def _turn(self) -> Iterator[onnxruntime.InferenceSession]:
        self._running.add(thread := threading.get_ident())
        try:
            yield self._paired if len(self._running) == 1 else self._session
        finally:
            self._running.discard(thread)

    def _clean(self, text: str) -> str:
        return text[: self._card.max_tokens * _CHARACTERS_PER_TOKEN].encode(errors="replace").decode()


def give_way() -> None:
    """Let a search take a core from this thread. Only Linux gives each thread a priority of its own."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.nice(10)


def load_session(path: Path, *, threads: int) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # The second thread stays awake between the steps of one text, and no longer: it would slow a busy machine.
    options.add_session_config_entry("session.intra_op.spin_duration_us", "200")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_mem_pattern = False  # It would keep a plan for every length of text.
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
