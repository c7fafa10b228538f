"""HTTP/1.1 on a bare socket. Importing `http.client` would cost a hook more than the whole request."""

from __future__ import annotations

import socket
import time
from collections.abc import Callable, Iterator, Mapping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Given = TypeVar("Given")
    Result = TypeVar("Result")

_SILENCE = 3.0  # seconds


class Wire:
    """One connection, one request at a time. A broken one raises OSError; past the deadline, TimeoutError."""

    def __init__(self, connected: socket.socket, on_silence: Callable[[], None] | None = None) -> None:
        self._socket = connected
        self.on_silence = on_silence
        self._buffer = bytearray()
        self._deadline = 0.0
        self.retry_after: int | None = None  # seconds, if the last reply named them

    def request(
        self, method: str, target: str, headers: Mapping[str, str], body: bytes, deadline: float
    ) -> tuple[int, Iterator[bytes]]:
        """The status, and the reply's body in pieces. `deadline` is on the monotonic clock."""
        self._deadline = deadline
        lines = [f"{method} {target} HTTP/1.1", f"Content-Length: {len(body)}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        unsent = memoryview("\r\n".join([*lines, "", ""]).encode("latin-1") + body)
        while unsent:
            unsent = unsent[self._patiently(self._socket.send, unsent) :]
        try:
            status = int(self._line().split()[1])
            fields = dict(line.lower().split(b":", 1) for line in iter(self._line, b""))
            wait = fields.get(b"retry-after", b"").strip()
            self.retry_after = int(wait) if wait.isdigit() else None
            if b"chunked" in fields.get(b"transfer-encoding", b""):
                return status, self._chunks()
            return status, iter([self._take(int(fields.get(b"content-length", 0)))])
        except (ValueError, IndexError):
            raise ConnectionError("the reply was not HTTP") from None

    def _chunks(self) -> Iterator[bytes]:
        try:
            while size := int(self._line().partition(b";")[0], 16):
                yield self._take(size + 2)[:-2]
        except ValueError:
            raise ConnectionError("the reply was not HTTP") from None
        while self._line():
            pass

    def _line(self) -> bytes:
        while (end := self._buffer.find(b"\r\n")) < 0:
            self._fill()
        return self._take(end + 2)[:-2]

    def _take(self, size: int) -> bytes:
        while len(self._buffer) < size:
            self._fill()
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken

    def _fill(self) -> None:
        if not (received := self._patiently(self._socket.recv, 1 << 16)):
            raise ConnectionResetError("the connection closed")
        self._buffer += received

    def _patiently(self, transfer: Callable[[Given], Result], given: Given) -> Result:
        """Send or receive. A frozen peer stalls either, so both report its silence."""
        while True:
            self._socket.settimeout(min(_SILENCE, self._time_left()))
            try:
                return transfer(given)
            except TimeoutError as silence:
                if silence.errno:  # The system has given up on the connection.
                    raise
                if self.on_silence:
                    self.on_silence()

    def _time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    def close(self) -> None:
        self._socket.close()
