"""Finding and starting the profile's own service."""

from __future__ import annotations

import json
import os
import socket
import sys
import time
from collections.abc import Callable

from passdown import __version__, errors
from passdown.profile import Profile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from passdown.client.http_link import HttpLink
    from passdown.client.wire import Wire
    from passdown.record import Json

_MODEL_SETTINGS = ("embedder", "reranker", "judge", "model_hub")  # A running service cannot change them.
_STALE = 5.0  # seconds without a heartbeat
_SILENCE = 3.0  # seconds without a reply, after which the service is looked into


def read_address(profile: Profile) -> Json:
    """What the service announced: its `home`, `pid`, `version`, `settings`, `token`, and `socket` or `port`.

    An address that was copied or moved here with the profile belongs to another folder's service, and is ignored.
    """
    try:
        address = dict(json.loads(profile.address.read_bytes()))
        home = address.get("home") or _home_beside_socket(address) or profile.home
        return address if os.path.samefile(home, profile.home) else {}
    except (OSError, ValueError, TypeError):
        return {}


def _home_beside_socket(address: Json) -> str | None:
    """A service of version 0.1.0 does not announce its home."""
    folder = os.path.dirname(address.get("socket", ""))
    return folder if folder and os.path.exists(os.path.join(folder, "service.lock")) else None


def model_settings(profile: Profile) -> list[str]:
    return [profile.setting(name) for name in _MODEL_SETTINGS]


def differing_settings(profile: Profile) -> dict[str, dict[str, str]]:
    """Where the service's settings are not the caller's. It took its own from whoever started it."""
    theirs = zip(_MODEL_SETTINGS, read_address(profile).get("settings", ()), strict=False)
    return {
        name: {"service": value, "caller": profile.setting(name)}
        for name, value in theirs
        if value != profile.setting(name)
    }


class _WatchedSocket(socket.socket):
    """Reports every few seconds of silence within its time-out. A frozen peer stalls sending and receiving alike."""

    on_silence: Callable[[], None] | None = None

    def recv_into(self, *arguments: Any, **options: Any) -> int:
        return self._watched(super().recv_into, *arguments)

    def sendall(self, data: Any, flags: int = 0, /) -> None:
        unsent = memoryview(data)
        while unsent:
            unsent = unsent[self._watched(self.send, unsent) :]

    def _watched(self, transfer: Callable[..., int], *arguments: object) -> int:
        timeout = self.gettimeout() or 0.0
        deadline = time.monotonic() + timeout
        while (left := deadline - time.monotonic()) > 0:
            self.settimeout(min(_SILENCE, left))
            try:
                return transfer(*arguments)
            except TimeoutError as silence:
                if silence.errno:  # The system has given up on the connection.
                    raise
                if self.on_silence:
                    self.on_silence()
            finally:
                self.settimeout(timeout)
        raise TimeoutError


class LocalService:
    """`bare` is for the hook and the bridge, which start too often to import `http.client`."""

    url = ""
    prefix = ""

    def __init__(self, profile: Profile, *, bare: bool = False) -> None:
        self._profile, self._bare = profile, bare
        self.headers = {"Host": "localhost"}

    def connect(self, deadline: float) -> Wire | HttpLink:
        """A connection to a service no older than this client, which is started if there is none."""
        next_launch = 0.0
        while time.monotonic() < deadline:
            address = read_address(self._profile)
            if connected := self.dial(address):
                connected.on_silence = self._replace_if_frozen
                if not _is_older(address):
                    return self._link(connected)
                self._ask_to_stop(connected, deadline)
            elif time.monotonic() >= next_launch:
                self._launch(deadline)
                next_launch = time.monotonic() + 1
                continue
            time.sleep(0.02)
        raise TimeoutError

    def _link(self, connected: socket.socket) -> Wire | HttpLink:
        if self._bare:
            from passdown.client.wire import Wire

            return Wire(connected)
        from passdown.client.http_link import HttpLink

        return HttpLink(connected)

    def dial(self, address: Json) -> _WatchedSocket | None:
        """A socket to the service at this address, or None if it no longer listens."""
        if not address or ("port" in address and not self._has_heartbeat(_STALE)):
            return None
        family = socket.AF_INET
        if sys.platform != "win32" and "socket" in address:
            family = socket.AF_UNIX
        connected = _WatchedSocket(family)
        try:
            connected.settimeout(1)
            connected.connect(address.get("socket") or ("127.0.0.1", address["port"]))
            is_announced = read_address(self._profile).get("token") == address["token"]
        except OSError:
            is_announced = False
        if not is_announced:  # Or a successor now listens there, and would refuse this token for ever.
            connected.close()
            return None
        if family == socket.AF_INET:
            connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.headers["Authorization"] = f"Bearer {address['token']}"
        return connected

    def _has_heartbeat(self, seconds: float) -> bool:
        """A port outlives its service, and any program may take it. A live service touches its address."""
        try:
            return abs(time.time() - self._profile.address.stat().st_mtime) < seconds
        except OSError:
            return False

    def _replace_if_frozen(self) -> None:
        """A new process sees to that. Beside a service that is only busy, it would take a core for nothing."""
        if not self._has_heartbeat(_SILENCE):
            self._launch()

    def is_running(self) -> bool:
        if connected := self.dial(read_address(self._profile)):
            connected.close()
        return connected is not None

    def stop(self) -> bool:
        """End the service and wait until it has let go of the store. False if none was running."""
        from filelock import FileLock, Timeout

        address = read_address(self._profile)
        if not (connected := self.dial(address)):
            return False
        self._ask_to_stop(connected, time.monotonic() + 10)
        try:
            with FileLock(self._profile.lock, timeout=10, mode=0o600):
                pass
        except Timeout:
            if read_address(self._profile).get("pid", address["pid"]) == address["pid"]:
                kill(address["pid"])
        return True

    def _ask_to_stop(self, connected: socket.socket, deadline: float) -> None:
        link = self._link(connected)
        try:
            link.request("POST", "/stop", self.headers, b"", deadline)
        except OSError:
            pass  # It is going already, or it is frozen. The caller looks again.
        finally:
            link.close()

    def _launch(self, deadline: float | None = None) -> None:
        """Start a candidate for the service. With a deadline, wait until it listens or gives up."""
        import subprocess

        self._profile.create()
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "passdown.service", str(self._profile.home)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE if deadline else subprocess.DEVNULL,
            cwd=self._profile.home.anchor,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        if process.stderr:
            # It writes an empty line once it listens, or an error. On Windows the pipe may never close.
            with process.stderr:
                lines = (line.decode(errors="replace").strip() for line in process.stderr)
                complaint = next((line for line in lines if not line or line.startswith("E_")), "")
            if os.name == "posix":
                process.wait()  # Only the launcher: it has spawned the service.
            if complaint:
                code, _, message = complaint.partition(": ")
                raise errors.from_code(code, message)

    def unreachable(self, cause: str) -> errors.Error:
        return errors.Unavailable(
            f"the passdown service did not answer ({cause}); run `passdown doctor`, or see {self._profile.log}"
        )


def kill(pid: int) -> None:
    """End a frozen service. That loses nothing, because it commits before it replies."""
    import contextlib
    import signal
    from pathlib import Path

    with contextlib.suppress(OSError):
        if sys.platform != "linux" or b"passdown.service" in Path(f"/proc/{pid}/cmdline").read_bytes():
            os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))


def _is_older(address: Json) -> bool:
    """Whether the service is older than this client. Only the first release announces no home."""
    return "home" not in address or _release(address["version"]) < _release(__version__)


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdigit()]
