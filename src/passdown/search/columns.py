"""An array that grows at its end."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Rows = NDArray[np.intp]  # Places in the index. A record keeps its row for the life of the index.
Mask = NDArray[np.bool_]  # One flag for each row.
Scores = NDArray[np.float32]


class Column:
    """One value for each row, zero until it is set. Appending takes constant time on average."""

    __slots__ = ("_room", "values")

    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._room: NDArray[Any] = np.zeros((0, *width), dtype)
        self.values = self._room

    def grow(self, size: int) -> None:
        if size > len(self._room):
            room = np.zeros((max(size, len(self._room) * 3 // 2), *self._room.shape[1:]), self._room.dtype)
            room[: len(self.values)] = self.values
            self._room = room
        self.values = self._room[:size]

    def put(self, rows: Rows, values: Sequence[Any] | NDArray[Any]) -> None:
        self.values[rows] = values


def best(scores: NDArray[Any], count: int) -> Rows:
    """The places of the highest scores, in no order."""
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.argpartition(scores, -count)[-count:] if count else np.arange(0)
