"""How quickly one API key may send requests to one server."""

import math
import time


class RateLimit:
    """A bucket for each key, which holds a minute's requests and refills evenly. For the event loop only."""

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._buckets: dict[str, tuple[float, float]] = {}  # what was left, and when
        self._next_tidy = 0.0

    def take(self, key_id: str) -> int:
        """Count a request and return 0, or return the whole seconds until one would be let in."""
        now, per_second = time.monotonic(), self.per_minute / 60
        if now >= self._next_tidy:
            self._buckets = {key: bucket for key, bucket in self._buckets.items() if bucket[1] > now - 60}
            self._next_tidy = now + 60
        left, at = self._buckets.get(key_id, (self.per_minute, now))
        left = min(self.per_minute, left + (now - at) * per_second)
        if left < 1:
            return math.ceil((1 - left) / per_second)
        self._buckets[key_id] = (left - 1, now)
        return 0
