"""The core of one process: a store, the models, and the namespaces that are open."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Protocol

from passdown.memory.space import Space
from passdown.search.models import Models
from passdown.store.base import Store

if TYPE_CHECKING:
    from passdown.memory.session import Session


class Logs(Protocol):
    """Shared Markdown logs, which sit above the core and whose entries it indexes."""

    def refresh(self, session: "Session") -> list[str]:
        """Bring the observations of the caller's workspace up to date, and return any warnings."""

    def mentions(self, session: "Session", covers: Callable[[str], bool]) -> list[str]:
        """The places in the caller's workspace whose text passes `covers`."""


class Engine:
    def __init__(self, store: Store, models: Models, logs: Logs | None = None) -> None:
        self.store, self.models, self.logs = store, models, logs
        self._spaces: dict[str, Space] = {}
        self._lock = threading.Lock()
        self._clerk = ThreadPoolExecutor(1, "passdown-clerk")
        self._deferred: dict[str, Future[None]] = {}

    def space(self, namespace: str) -> Space:
        if space := self._spaces.get(namespace):
            return space
        return self._spaces.setdefault(namespace, Space(self.store, namespace))

    def open_spaces(self) -> list[Space]:
        return list(self._spaces.values())

    def defer(self, subject: str, bookkeeping: Callable[[], None]) -> None:
        """Run a write that nobody was promised after the reply, so that a read never queues behind writers."""
        with self._lock:
            self._deferred = {key: job for key, job in self._deferred.items() if not job.done()}
            self._deferred[subject] = self._clerk.submit(bookkeeping)

    def settle(self, subject: str | None = None) -> None:
        """Wait for the deferred writes about a subject, or for all of them."""
        with self._lock:
            jobs = [job for key, job in self._deferred.items() if subject in (None, key)]
        wait(jobs)

    def close(self) -> None:
        self._clerk.shutdown()
        self.store.close()
