"""Finding and starting the profile's own service."""

from __future__ import annotations

import json
import os
import socket
import sys
import time

from passdown import __version__, errors
from passdown.client.wire import Wire
from passdown.profile import Profile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from passdown.record import Json

_STALE = 5.0  # seconds without a heartbeat


def read_address(profile: Profile) -> Json:
    """What the service announced: its `pid`, `version`, `settings`, `token`, and `socket` or `port`."""
    try:
        return dict(json.loads(profile.address.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def model_settings(profile: Profile) -> list[str]:
    """The settings that a running service cannot change."""
    return [profile.setting("embedder"), profile.setting("reranker")]


class LocalService:
    url = ""
    prefix = ""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.headers = {"Host": "localhost"}

    def connect(self, deadline: float) -> Wire:
        """A connection to a service no older than this client, which is started if there is none."""
        next_launch = 0.0
        while time.monotonic() < deadline:
            address = read_address(self._profile)
            if wire := self.dial(address):
                if _release(address["version"]) >= _release(__version__):
                    return wire
                self._ask_to_stop(wire, deadline)
            elif time.monotonic() >= next_launch:
                self._launch(deadline)
                next_launch = time.monotonic() + 1
                continue
            time.sleep(0.02)
        raise TimeoutError

    def dial(self, address: Json) -> Wire | None:
        """A connection to the service at this address, or None if it no longer listens."""
        if not address or ("port" in address and not self._has_heartbeat()):
            return None
        family = socket.AF_INET
        if sys.platform != "win32" and "socket" in address:
            family = socket.AF_UNIX
        connected = socket.socket(family)
        try:
            connected.settimeout(1)
            connected.connect(address.get("socket") or ("127.0.0.1", address["port"]))
            is_announced = read_address(self._profile).get("token") == address["token"]
        except OSError:
            is_announced = False
        if not is_announced:  # Or a successor now listens there, and would refuse this token for ever.
            connected.close()
            return None
        self.headers["Authorization"] = f"Bearer {address['token']}"
        return Wire(connected, on_silence=self._launch)  # A new process replaces the old one if it is frozen.

    def _has_heartbeat(self) -> bool:
        """A port outlives its service, and any program may take it. A live service touches its address."""
        try:
            return abs(time.time() - self._profile.address.stat().st_mtime) < _STALE
        except OSError:
            return False

    def is_running(self) -> bool:
        if wire := self.dial(read_address(self._profile)):
            wire.close()
        return wire is not None

    def stop(self) -> bool:
        """End the service and wait until it has let go of the store. False if none was running."""
        from filelock import FileLock, Timeout

        address = read_address(self._profile)
        if not (wire := self.dial(address)):
            return False
        wire.on_silence = None
        self._ask_to_stop(wire, time.monotonic() + 10)
        try:
            with FileLock(self._profile.lock, timeout=10, mode=0o600):
                pass
        except Timeout:
            if read_address(self._profile).get("pid", address["pid"]) == address["pid"]:
                kill(address["pid"])
        return True

    def _ask_to_stop(self, wire: Wire, deadline: float) -> None:
        try:
            wire.request("POST", "/stop", self.headers, b"", deadline)
        except OSError:
            pass  # It is going already, or it is frozen. The caller looks again.
        finally:
            wire.close()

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
                process.wait()  # Only the launcher: the service has forked away.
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


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdigit()]
