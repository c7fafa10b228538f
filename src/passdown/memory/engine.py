"""The core of one process: a store, the models, and the namespaces that are open."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from passdown.memory.space import Space
from passdown.models.loading import Models
from passdown.profile import Profile
from passdown.store.base import Store
from passdown.store.sqlite import open_store

_WORKERS = 4  # A namespace that is locked for a while holds up only some of the deferred writes.

_HEAD_START = 0.005  # Seconds for a reply to leave, before deferred work competes with it for the interpreter.


class Engine:
    """`budget` is the bytes of RAM for indexes. Past it, the namespaces used longest ago are closed.

    Closing loses nothing, and a request that is using the namespace finishes undisturbed. The namespace
    that has just grown always stays, even if it alone is over the budget.
    """

    def __init__(self, store: Store, models: Models, *, budget: float = math.inf) -> None:
        self.store, self.models, self.budget = store, models, budget
        self.index_bytes = 0
        self.evictions = 0
        self.next_sweep = 0.0
        self.unswept: dict[str, list[int]] = {}  # what the sweep under way has still to do
        self._spaces: OrderedDict[str, Space] = OrderedDict()  # the one used longest ago first
        self._charges: dict[str, int] = {}
        self._lock = threading.Lock()
        self._workers = [ThreadPoolExecutor(1, "passdown-deferred") for _ in range(_WORKERS)]
        self._deferred: dict[str, Future[None]] = {}

    # Open namespaces

    def space(self, namespace: str) -> Space:
        with self._lock:
            if space := self._spaces.get(namespace):
                self._spaces.move_to_end(namespace)
                space.used_at = time.monotonic()
                return space
        embedder = self.models.embedder(wait=False) if self.models.state == "ready" else None
        opened = Space(self.store, namespace, embedder.identity if embedder else None, self._charge)
        with self._lock:
            space = self._spaces.setdefault(namespace, opened)
        self._charge(space)
        return space

    def open_spaces(self) -> list[Space]:
        with self._lock:
            return list(self._spaces.values())

    def _charge(self, space: Space) -> None:
        with self._lock:
            if self._spaces.get(space.namespace) is not space:
                return
            size = space.nbytes
            self.index_bytes += size - self._charges.get(space.namespace, 0)
            self._charges[space.namespace] = size
            while self.index_bytes > self.budget and len(self._spaces) > 1:
                self._evict(next(name for name in self._spaces if name != space.namespace))

    def close_unused(self, since: float) -> None:
        """Close the namespaces that nobody has used since a time on the monotonic clock."""
        with self._lock:
            while self._spaces and (oldest := next(iter(self._spaces.values()))).used_at < since:
                self._evict(oldest.namespace)

    def _evict(self, namespace: str) -> None:
        del self._spaces[namespace]
        self.index_bytes -= self._charges.pop(namespace, 0)
        self.evictions += 1

    # Deferred writes

    def defer(self, subject: str, bookkeeping: Callable[[], object]) -> None:
        """Run a write that nobody was promised after the reply, so that a read never queues behind writers.

        Those about one subject run in order.
        """
        due = time.monotonic() + _HEAD_START

        def run() -> None:
            time.sleep(max(0, due - time.monotonic()))
            bookkeeping()

        with self._lock:
            job = self._deferred[subject] = self._workers[hash(subject) % _WORKERS].submit(run)
        job.add_done_callback(lambda _: self._remove_finished(subject, job))

    def _remove_finished(self, subject: str, job: Future[None]) -> None:
        with self._lock:
            if self._deferred.get(subject) is job:
                del self._deferred[subject]

    def flush(self, subject: str | None = None) -> None:
        """Wait for the deferred writes about a subject, or for all of them."""
        with self._lock:
            jobs = [job for key, job in self._deferred.items() if subject in (None, key)]
        wait(jobs)

    # The store

    def has_lost_store(self) -> bool:
        return self.store.is_lost()

    def verify_store(self) -> None:
        self.store.verify()

    def close(self) -> None:
        for worker in self._workers:
            worker.shutdown()
        self.store.close()


def open_engine(profile: Profile, models: Models | None = None) -> Engine:
    """The core on a profile's own store, by default with the models that its settings name."""
    embedder, reranker, judge = map(profile.setting, ("embedder", "reranker", "judge"))
    return Engine(open_store(profile), models or Models(embedder, reranker, judge, hub=profile.setting("model_hub")))
