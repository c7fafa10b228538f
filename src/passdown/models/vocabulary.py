"""A model's word vectors, which are most of its size. They stay in their file, since a text needs only a few."""

import mmap
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_MAPPED = 200  # words, before all is let go: the system maps far more than is read, and in time the whole file


class WordVectors:
    def __init__(self, path: Path) -> None:
        layout = np.load(path, mmap_mode="r")
        with path.open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._vectors = np.ndarray(layout.shape, layout.dtype, self._map, layout.offset)
        self._read = 0

    def of(self, ids: Sequence[int]) -> NDArray[np.float32]:
        """One text's vectors, as a batch of one."""
        vectors = self._vectors[list(ids)].astype(np.float32)
        self._read += len(ids)
        if sys.platform != "win32" and self._read > _MAPPED:
            self._map.madvise(mmap.MADV_DONTNEED)
            self._read = 0
        return vectors[None]
