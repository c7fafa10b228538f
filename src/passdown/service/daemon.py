"""A profile's own service: it starts on demand, and ends when idle or outdated."""

import contextlib
import gc
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from passdown.client import local
from passdown.client.faults import describe
from passdown.errors import BadConfig, Error, Storage
from passdown.profile import Profile
from passdown.service import election

_PING_SECONDS, _PINGS = 4.0, 3  # So many unanswered in a row mean a deadlock.
_LONGEST_START, _LONGEST_END = 120.0, 30.0  # seconds


class Watchdog:
    """Beats while the service answers, and decides when it ends.

    It runs from the election on, so that a slow start is not taken for a freeze.
    """

    def __init__(self, profile: Profile, endpoint: election.Endpoint) -> None:
        self._profile, self._endpoint = profile, endpoint
        self._config, self._settings = self._read_config(), local.model_settings(profile)
        self._idle_seconds = _idle_seconds(profile)
        self._began = time.monotonic()
        self.has_started: Callable[[], bool] = lambda: False
        self.has_lost_store: Callable[[], bool] = lambda: False
        self.idle_for: Callable[[], float] = lambda: 0.0
        self.ending = threading.Event()

    def watch(self) -> None:
        while not self.ending.wait(election.HEARTBEAT):
            self.check()
            if not self._answers() or not self._endpoint.beat() or self.idle_for() > self._idle_seconds:
                self.ending.set()
        self._endpoint.withdraw()
        time.sleep(_LONGEST_END)
        self._exit("did not end in time")

    def check(self) -> bool:
        """Whether the service may go on: its store is in place, and config.toml still names its models."""
        if self.has_lost_store():
            self.ending.set()
        if (config := self._read_config()) != self._config:
            self._config = config
            with contextlib.suppress(BadConfig, OSError):
                if local.model_settings(self._profile) != self._settings:
                    self.ending.set()
        return not self.ending.is_set()

    def _read_config(self) -> bytes:
        try:
            return self._profile.config.read_bytes()
        except OSError:
            return b""

    def _answers(self) -> bool:
        if not self.has_started() and time.monotonic() - self._began < _LONGEST_START:
            return True
        for _ in range(_PINGS):
            try:
                self._endpoint.ping(_PING_SECONDS)
                return True
            except TimeoutError:
                continue
            except OSError:
                return False
        return self._exit("stopped answering")

    def _exit(self, reason: str) -> NoReturn:
        """That loses nothing, because the service commits before it replies."""
        self._profile.log_fault(f"service: process {os.getpid()} {reason}, so it ended itself")
        os._exit(1)


def _idle_seconds(profile: Profile) -> float:
    try:
        return float(profile.setting("idle_seconds"))
    except ValueError:
        raise BadConfig("idle_seconds must be a number; mend it in config.toml or the environment") from None


def main(profile: Profile) -> None:
    """The client that launched us reads one line of our stderr, and takes any words on it as our reason."""
    os.umask(0o077)
    try:
        lock = election.elect(profile, on_waiting=_release_launcher)
        if not lock:
            return
        _idle_seconds(profile)
        endpoint = election.Endpoint(profile)
        watchdog = Watchdog(profile, endpoint)
    except (Error, OSError) as fault:
        cause = getattr(fault, "strerror", "")
        reason = f"the service cannot use {profile.home} ({cause}); check its permissions and space"
        profile.log_fault(f"service: {describe(fault)}")
        print(fault if isinstance(fault, Error) else Storage(reason), file=sys.stderr, flush=True)
        return
    _release_launcher()
    threading.Thread(target=watchdog.watch, daemon=True).start()
    try:
        _serve(profile, endpoint, watchdog)
    except Exception as fault:  # The process boundary.
        profile.log_fault(f"service: {describe(fault)}")
    finally:
        endpoint.withdraw()
        os._exit(0)  # The store is closed. A model that is still loading is not waited for.


def _release_launcher() -> None:
    """The empty line says that all is well: on Windows the launcher never sees the end of the stream."""
    with contextlib.suppress(OSError):
        os.write(sys.stderr.fileno(), b"\n")
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stderr.fileno())


def _serve(profile: Profile, endpoint: election.Endpoint, watchdog: Watchdog) -> None:
    from fastapi import APIRouter

    from passdown.memory.engine import open_engine
    from passdown.service import sync_routes
    from passdown.service.app import create_app, create_server
    from passdown.service.console.ports import Ports
    from passdown.service.core import Core
    from passdown.service.gate import TokenGuard, Traffic
    from passdown.sync.background import Rounds

    core, traffic = Core(profile, lambda: open_engine(profile), Rounds(profile)), Traffic()
    consoles, controls = Ports(core), APIRouter(include_in_schema=False)
    controls.add_api_route("/stop", lambda: watchdog.ending.set(), methods=["POST"])
    controls.add_api_route("/ping", lambda: None)  # It takes a worker thread, as any request does.
    controls.add_route("/console/{port:int}", consoles.answer, ["PUT", "DELETE"])
    sync_routes.add_to(controls)
    app = create_app(core, TokenGuard(endpoint.token, watchdog.check), traffic, controls)
    watchdog.idle_for = lambda: (
        0.0 if traffic.in_flight or core.is_busy or consoles.are_in_use() else time.monotonic() - traffic.last_reply
    )
    server = create_server(app, proxy_headers=False, timeout_keep_alive=3_600, timeout_graceful_shutdown=5)
    watchdog.has_started, watchdog.has_lost_store = lambda: server.started, core.has_lost_store

    def end() -> None:
        watchdog.ending.wait()
        consoles.close()
        server.should_exit = True

    threading.Thread(target=end, daemon=True).start()
    gc.freeze()  # A full collection would walk every loaded module, while a request waits.
    gc.set_threshold(10_000)  # Few requests make so many objects.
    sys.setswitchinterval(0.0002)  # A search takes the interpreter back from an import dozens of times.
    server.run(sockets=[endpoint.listener])
