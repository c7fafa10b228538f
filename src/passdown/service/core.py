"""The engine as a service hosts it: opened on first use, and tended in the background."""

import threading
import time
from collections.abc import Callable

from passdown.client.faults import describe
from passdown.errors import BadConfig, Error
from passdown.logs import observations
from passdown.memory.access import Caller
from passdown.memory.engine import Engine
from passdown.memory.session import Session
from passdown.memory.upkeep import background
from passdown.models.reader import settings
from passdown.models.reader.settings import Settings
from passdown.profile import Profile
from passdown.service.reader_rounds import ReaderRounds, shown_name
from passdown.sync.background import Rounds
from passdown.transfer.handoff import HostTranscripts

_REST = 1.0  # seconds between rounds of upkeep
_REST_AFTER_FAULT = 60.0
_LULL = 0.3  # seconds without a request, for which the judge waits
_BURST = 10.0  # seconds for which it waits for such a lull
_BETWEEN_ROUNDS = 2.0  # seconds, once requests have gone on for longer


class Core:
    """A store that will not open fails each request with its reason, and is tried again by the next."""

    def __init__(self, profile: Profile, open_engine: Callable[[], Engine], sync: Rounds | None = None) -> None:
        self.profile = profile
        self.embedder_setting = profile.setting("embedder")
        self._is_tending = False
        self._reader = ReaderRounds(self.reader, self.explain)
        self._open_engine, self._sync = open_engine, sync
        self._engine: Engine | None = None
        self._asked_at = self._judged_at = self._lull_at = 0.0
        self._opening = threading.Lock()
        self._closing = threading.Event()

    @property
    def is_busy(self) -> bool:
        """With background work."""
        return self._is_tending or self._reader.is_running

    def reader(self) -> Settings | None:
        """As the settings are now."""
        return settings.of(self.profile)

    def reader_name(self) -> str:
        try:
            return shown_name(self.reader(), on_team=False)
        except BadConfig as error:
            return f"none: {error.message}"

    def engine(self) -> Engine:
        with self._opening:
            self._engine = self._engine or self._open_engine()
            return self._engine

    def has_lost_store(self) -> bool:
        return self._engine is not None and self._engine.has_lost_store()

    def session(self, caller: Caller) -> Session:
        self._asked_at = time.monotonic()
        self._reader.heard_from(caller)
        if not caller.folder:
            return Session(self.engine(), caller)
        return Session(self.engine(), caller, observations, HostTranscripts(self.profile))

    def explain(self, fault: Exception) -> Error:
        """What to tell the caller. Faults that are not theirs are logged."""
        if not isinstance(fault, Error) or fault.http_status >= 500:
            self.profile.log_fault(f"service: {describe(fault)}")
        if isinstance(fault, Error):
            return fault
        return Error(f"unexpected {type(fault).__name__}; please report it with the end of the service's log")

    def tend(self, first_reply: threading.Event) -> None:
        """Runs until `close`. Loading the model slows everything else, so the first reply goes out first."""
        first_reply.wait(3)
        rest = 0.0
        while not self._closing.wait(rest):
            try:
                if self._sync:
                    self._sync.start_if_due(self.engine())
                self._reader.start_if_due(self.engine())
                self._is_tending = background.tend(self.engine()) or self._use_lull()
                rest = 0.0 if self._is_tending else _REST
            except Exception as fault:  # The thread's boundary.
                self._is_tending, rest = False, _REST_AFTER_FAULT
                if not (self._closing.is_set() or self.has_lost_store()):  # A log would make the profile anew.
                    self.explain(fault)

    def _use_lull(self) -> bool:
        """The judge comes last: it needs the vectors, and no request should have to share the machine with it."""
        now = time.monotonic()
        if now >= self._asked_at + _LULL:
            self._lull_at = now
            if self.engine().models.state == "ready" and background.warm_up(self.engine()):
                return True
        elif now < max(self._lull_at + _BURST, self._judged_at + _BETWEEN_ROUNDS):
            return False
        self._judged_at = now
        return background.judge(self.engine())

    def close(self) -> None:
        self._closing.set()
        if self._engine:
            self._engine.close()
