"""Vectors as the store keeps them, and the table that finds the nearest."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from passdown.errors import Damaged
from passdown.search.columns import Column, Mask, Rows, Scores

Vector = NDArray[np.float32]

_CHECKSUM = 4  # bytes
_BLOCK = 256  # Rows widened to floats at a time: they stay in the processor's cache, and BLAS on one thread.
_MOST = 0.8  # Beyond this share of the rows, multiplying all of them is quicker than gathering some.
_SIGN_BLOCK = 32_768
_FOR_CENTRE = 512  # rows whose mean stands for that of all
_SAMPLE = 16  # One row in this many estimates how far the nearest reach.


def pack(vector: Vector) -> bytes:
    """One byte for each dimension, after a checksum. Only the direction is kept."""
    peak = float(np.abs(vector).max()) or 1.0
    body: bytes = np.rint(np.asarray(vector) * (127 / peak)).astype(np.int8).tobytes()
    return zlib.crc32(body).to_bytes(_CHECKSUM, "little") + body


def is_sound(data: bytes) -> bool:
    return len(data) > _CHECKSUM and zlib.crc32(data[_CHECKSUM:]) == int.from_bytes(data[:_CHECKSUM], "little")


def unpack(data: bytes) -> Vector:
    if not is_sound(data):
        raise Damaged("a stored vector is damaged; run `passdown repair`")
    vector = np.frombuffer(data, np.int8, offset=_CHECKSUM).astype(np.float32)
    vector /= np.linalg.norm(vector) or 1.0
    return vector


class VectorTable:
    """The vectors of one model. The first one sets the width; a damaged or misfit one counts as missing."""

    def __init__(self) -> None:
        self.width = 0
        self._codes = Column(np.int8, 0)
        self._scales = Column(np.float32)  # What brings a row to unit length, or 0.
        self._present = Column(np.bool_)
        self._signs: _Signs | None = None

    @property
    def present(self) -> Mask:
        return self._present.values

    @property
    def nbytes(self) -> int:
        columns = [self._codes, self._scales, self._present, *(self._signs.words if self._signs else ())]
        return sum(column.values.nbytes for column in columns)

    def grow(self, size: int) -> None:
        for column in (self._codes, self._scales, self._present, *(self._signs.words if self._signs else ())):
            column.grow(size)

    def put(self, rows: Rows, packed: Sequence[bytes | None]) -> None:
        """Give vectors to those of the rows that have none."""
        offered = zip(rows.tolist(), self.present[rows].tolist(), packed, strict=True)
        new = {row: data[_CHECKSUM:] for row, held, data in offered if data and not held and is_sound(data)}
        if new and not self.width:
            self.width = len(next(iter(new.values())))
            self._codes = Column(np.int8, self.width)
            self._codes.grow(len(self.present))
        new = {row: data for row, data in new.items() if len(data) == self.width}
        if not new:
            return
        rows = np.fromiter(new, np.intp)
        codes = np.frombuffer(b"".join(new.values()), np.int8).reshape(len(rows), self.width)
        vectors = codes.astype(np.float32)
        scales = 1 / np.sqrt(np.maximum(np.einsum("ij,ij->i", vectors, vectors), 1))
        self._codes.put(rows, codes)
        self._scales.put(rows, scales)
        self.present[rows] = True
        if self._signs:
            self._signs.put(rows, vectors * scales[:, None])

    def remove(self, rows: Rows) -> None:
        for column in (self._codes, self._scales, self._present, *(self._signs.words if self._signs else ())):
            column.values[rows] = 0

    def get(self, rows: Rows) -> Vector:
        vectors = self._codes.values.take(rows, axis=0).astype(np.float32)
        vectors *= self._scales.values[rows, None]
        return vectors

    def dots(self, rows: Rows, *vectors: Vector) -> list[Scores]:
        """Each row's product with each of the vectors, and 0 for a row that has none."""
        codes = self._codes.values
        takes_all = len(rows) > _MOST * len(codes)
        products = np.empty((len(vectors), len(codes if takes_all else rows)), np.float32)
        for start in range(0, products.shape[1], _BLOCK):
            span = slice(start, start + _BLOCK)
            block = (codes[span] if takes_all else codes.take(rows[span], axis=0)).astype(np.float32)
            for vector, product in zip(vectors, products, strict=True):
                np.matmul(block, vector, out=product[span])
        return list((products.take(rows, axis=1) if takes_all else products) * self._scales.values[rows])

    def mean(self, rows: Rows) -> Vector:
        """The mean of the vectors that these rows have."""
        total: Vector = self._scales.values[rows] @ self._codes.values.take(rows, axis=0).astype(np.float32)
        return total / np.float32(np.count_nonzero(self.present[rows]) or 1)

    def shortlists(self, vector: Vector, masks: Sequence[Mask], count: int) -> list[Rows]:
        """For each mask, about `count` of its rows that very likely include those nearest to the vector."""
        size = np.count_nonzero(self.present)
        if not self._signs or size > 2 * self._signs.basis:
            centre = self.mean(np.flatnonzero(self.present)[:: size // _FOR_CENTRE + 1])
            self._signs = _Signs(centre, int(size), len(self.present))
            for start in range(0, len(self.present), _BLOCK):
                rows = start + np.flatnonzero(self.present[start : start + _BLOCK])
                self._signs.put(rows, self.get(rows))
        distances = self._signs.distances(vector)
        shortlists = []
        for mask in masks:
            mask = mask & self.present
            sample = np.sort(distances[::_SAMPLE][mask[::_SAMPLE]], kind="stable")
            if len(sample) > count // _SAMPLE:
                mask &= distances <= sample[count // _SAMPLE]
            rows = np.flatnonzero(mask)
            shortlists.append(rows[np.argsort(distances[rows], kind="stable")[:count]])
        return shortlists


class _Signs:
    """One bit for each dimension: on which side of the store's mean a vector lies."""

    def __init__(self, centre: Vector, basis: int, size: int) -> None:
        self._centre = centre
        self.basis = basis  # How many vectors the store had when the centre was taken.
        self.words = [Column(np.uint64) for _ in range(0, len(centre), 64)]
        for column in self.words:
            column.grow(size)

    def _bits(self, vectors: Vector) -> NDArray[np.uint64]:
        above = np.zeros((len(vectors), 64 * len(self.words)), np.bool_)
        above[:, : len(self._centre)] = vectors > self._centre
        return np.packbits(above, axis=1).view(np.uint64)

    def put(self, rows: Rows, vectors: Vector) -> None:
        for column, words in zip(self.words, self._bits(vectors).T, strict=True):
            column.put(rows, words)

    def distances(self, vector: Vector) -> NDArray[np.uint16]:
        bits = self._bits(vector[None])[0]
        distances = np.zeros(len(self.words[0].values), np.uint16)
        for start in range(0, len(distances), _SIGN_BLOCK):
            block = slice(start, start + _SIGN_BLOCK)
            for column, word in zip(self.words, bits, strict=True):
                distances[block] += np.bitwise_count(column.values[block] ^ word)
        return distances
