"""The runs of the reader that the service starts by itself, for people who have stopped working for a while."""

import threading
import time
from collections.abc import Callable
from functools import partial

from passdown.errors import BadConfig
from passdown.hosts import reader
from passdown.memory.access import Caller
from passdown.memory.engine import Engine
from passdown.memory.reader import runs
from passdown.memory.session import Session
from passdown.models.reader.settings import Settings

_QUIET = {"many new": 15.0, "daily": 60.0}  # seconds without a request, by why a run is due
_LOOK_AGAIN = 3_600.0  # seconds, for someone who has made no request since the last look

Person = tuple[str, str | None]  # a namespace, and on a team the author


class ReaderRounds:
    """One run at a time, in a thread of its own. `settings` is asked before each request, so it can be turned off."""

    def __init__(
        self,
        settings: Callable[[], Settings | None],
        on_fault: Callable[[Exception], object],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._settings, self._on_fault, self._clock = settings, on_fault, clock
        self._active_at: dict[Person, float] = {}
        self._next_look: dict[Person, float] = {}
        self._thread: threading.Thread | None = None

    @property
    def is_running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def heard_from(self, caller: Caller) -> None:
        if caller.role != "read":
            person, now = (caller.namespace, caller.author), self._clock()
            self._active_at[person], self._next_look[person] = now, now + min(_QUIET.values())

    def start_if_due(self, engine: Engine) -> None:
        """Returns at once. Call it about every second."""
        now = self._clock()
        person = next((each for each, at in list(self._next_look.items()) if at <= now), None)
        if not person or self.is_running:
            return
        self._next_look[person] = now + _LOOK_AGAIN
        try:
            settings = self._settings()
        except BadConfig:  # `status`, `doctor` and `tidy` say so.
            return
        if settings:
            self._thread = threading.Thread(target=self._run, args=[engine, person, settings], daemon=True)
            self._thread.start()

    def _run(self, engine: Engine, person: Person, settings: Settings) -> None:
        namespace, author = person
        try:
            caller = Caller(source="reader", namespace=namespace, author=author, everywhere=True, waits_for_model=True)
            if not (reason := runs.due(session := Session(engine, caller))):
                return
            if (quiet_at := self._active_at[person] + _QUIET[reason]) > self._clock():
                self._next_look[person] = quiet_at
                return
            name = shown_name(settings, on_team=bool(author))
            progress = runs.begin(session, name, model=settings.model, automatic=True)
            while progress["pending"] and self._settings() == settings:
                progress = runs.step(session, partial(reader.ask, settings), progress["run"])
        except Exception as fault:  # The thread's boundary.
            self._on_fault(fault)


def shown_name(settings: Settings | None, *, on_team: bool) -> str:
    """A team's members are told no address of the server's."""
    return "none" if not settings else "the team's reader" if on_team else settings.name
