"""One namespace in one process: its index in RAM, kept in step with the store."""

import contextlib
import hmac
import secrets
import threading
import time
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TypedDict

from passdown import times
from passdown.errors import Storage
from passdown.memory.records import mending
from passdown.memory.state import Topic
from passdown.models.embedder import Embedder, passage
from passdown.record import Memory
from passdown.search import terms, vectors
from passdown.search.index import Index
from passdown.store.base import Entry, Reader, Store

JUDGED = "judged/1"  # The derived part that says that a fact has had its turn with the judge.
READ = "read/"  # Before the name of one of the reader's jobs, it says the same of a record and that job.

FEW = 4  # records that lack a vector. Any request waits for so many, and more are an import.

_LOAD_BATCH = 20_000
_OVERHEAD = 32_000  # bytes of objects around an index's arrays
_HEADROOM = 1.5  # An array that has grown holds up to half as much again in reserve.


class _Secret(TypedDict):
    hex: str


_SECRETS = Topic[_Secret]("space")


@dataclass
class Backlog:
    """The facts that wait for the judge as of a `sequence`: each one's owner by its number, the latest last."""

    sequence: int = 0
    owners: dict[int, str] = field(default_factory=dict)
    checked_at: float = 0.0  # on the monotonic clock


class Space:
    """`model` is the recipe of the vectors to load, if it is known. `on_resize` hears when `nbytes` moves."""

    def __init__(self, store: Store, namespace: str, model: str | None, on_resize: Callable[["Space"], None]) -> None:
        self.store, self.namespace = store, namespace
        self.nbytes = _OVERHEAD
        self.next_sweep = 0.0
        self.used_at = time.monotonic()
        self.tended_at = 0.0  # when background work last found nothing to do, on the same clock
        self.embedded_at = 0.0  # when it last filled in more than a few vectors, on the same clock
        self.embedding = threading.Lock()  # Held by whoever is filling in vectors.
        self.judging = threading.Lock()  # Held by whoever is giving facts to the judge.
        self.backlog = Backlog()  # Only the background thread uses it.
        self.cold: list[int] | None = None  # facts that it has yet to warm up, once it has listed them
        self.imported_up_to = 0  # the number of the last fact that reached the judge in a large import
        self._lock = threading.Lock()
        self._index = Index()
        self._sequence = 0
        self._model = model
        self._on_resize = on_resize
        self._keyed = hmac.new(self._load_secret(), digestmod="sha256")
        if namespace:
            mending.withdraw_earlier_versions(store, namespace)

    def _load_secret(self) -> bytes:
        with self.store.read_committed(self.namespace) as reader:
            secret = _SECRETS.get(reader, "secret")
        if not secret:
            with self.store.write(self.namespace) as writer:
                secret = _SECRETS.get(writer, "secret") or {"hex": secrets.token_hex(32)}
                _SECRETS.put(writer, "secret", secret)
        return bytes.fromhex(secret["hex"])

    def digest(self, *parts: str | None) -> str:
        """A keyed hash. Its key never leaves the store, so an export gives no way to test a guess."""
        keyed = self._keyed.copy()
        keyed.update("\x1f".join(part or "" for part in parts).encode())
        return keyed.digest()[:12].hex()

    def fingerprint(self, text: str) -> str:
        """The same for texts that differ only in white space or Unicode form."""
        return self.digest(" ".join(unicodedata.normalize("NFC", text).split()))

    def origin(self, memory: Memory) -> str:
        """The same for records that say the same and came from the same place."""
        place = (memory.source, memory.evidence, memory.speaker, memory.conversation)
        when = memory.observed_at and str(times.seconds(memory.observed_at))
        return self.digest(memory.kind, *place, when, memory.text)

    @contextlib.contextmanager
    def index(self, embedder: Embedder | None = None) -> Iterator[Index]:
        """The index, held exclusively, with every change that any process has committed.

        It holds the vectors of one model, and is rebuilt for another. Never ask for it inside a write.
        """
        analysed: dict[int, bytes] = {}
        with self._lock:
            if embedder and embedder.identity != self._model:
                self._index.clear()
                self._sequence, self._model = 0, embedder.identity
            with self.store.read_committed(self.namespace) as reader:
                is_behind = reader.sequence() != self._sequence
            if is_behind:
                with self.store.read(self.namespace) as reader:
                    self._catch_up(reader, analysed)
            yield self._index
        if analysed:
            # They can be worked out again.
            with contextlib.suppress(Storage), self.store.write(self.namespace, durable=False) as writer:
                for number, data in analysed.items():
                    writer.derive(number, {terms.RECIPE: data})

    def refresh(self) -> None:
        """Take the latest changes into the index now, so that the next request need not."""
        with self.index():
            pass

    def _catch_up(self, reader: Reader, analysed: dict[int, bytes]) -> None:
        sequence = reader.sequence()
        if sequence < self._sequence:  # The database was put back to an earlier state.
            self._index, self._sequence = Index(), 0
        try:
            if self._sequence:
                self._index.remove(reader.erased(self._sequence))
            changes = reader.changes(self._sequence, terms.RECIPE, self._model)
            while batch := list(islice(changes, _LOAD_BATCH)):
                self._index.put(_with_terms(reader, batch, analysed))
            self._sequence = sequence
        finally:
            if not self._sequence:  # Half a first load could hold records that are erased before the next.
                self._index = Index()
            self.nbytes = _OVERHEAD + int(_HEADROOM * self._index.nbytes)
            self._on_resize(self)

    def embed_lacking(self, embedder: Embedder, most: int) -> int:
        """Give vectors to at most so many records that lack them, and say to how many. Hold `embedding`."""
        with self.index(embedder) as index:
            numbers = index.unembedded(most)
        with self.store.read_committed(self.namespace) as reader:
            passages = {row.number: passage(row.memory) for row in reader.rows(numbers)}
        if not passages:
            return 0
        packed = dict(zip(passages, map(vectors.pack, embedder.encode([*passages.values()])), strict=True))
        with self.store.write(self.namespace, durable=False) as writer:
            for row in writer.rows([*passages]):
                if passage(row.memory) == passages[row.number]:  # Its `when` may have changed meanwhile.
                    writer.derive(row.number, {embedder.identity: packed[row.number]})
        if len(passages) > FEW:
            self.embedded_at = time.monotonic()
        return len(passages)


def _with_terms(reader: Reader, batch: list[Entry], analysed: dict[int, bytes]) -> list[Entry]:
    """Terms stored by an earlier recipe are worked out again from the text."""
    if not (lacking := [entry.number for entry in batch if entry.terms is None]):
        return batch
    analysed.update((row.number, terms.analyse(row.memory)) for row in reader.rows(lacking))
    return [entry._replace(terms=analysed.get(entry.number, entry.terms)) for entry in batch]
