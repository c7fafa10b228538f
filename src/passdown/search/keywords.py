"""BM25 over postings in RAM.

Postings lie in sorted segments. New records make a small segment, and segments of like size merge up to a
ceiling, so one add is cheap however large the store is.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from passdown.search.columns import Column, Mask, Rows, Scores
from passdown.search.terms import Analysis

Terms = NDArray[np.uint32]

_SATURATION, _LENGTH_PENALTY = 1.2, 0.75  # BM25's k1 and b
_SMALL_SEGMENT, _SEGMENT_CEILING = 100_000, 2_000_000  # postings
_BUDGET = 150_000  # Postings that one search reads in full. Commoner terms are looked up for the best rows only.


class Postings(NamedTuple):
    """Side by side: which term, the row that holds it, and how many times."""

    terms: NDArray[np.integer]
    rows: NDArray[np.integer]
    counts: NDArray[np.uint8]

    @classmethod
    def join(cls, parts: Sequence["Postings"]) -> "Postings":
        if not parts:
            return cls(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0, np.uint8))
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    def only(self, chosen: Mask | Rows) -> "Postings":
        return Postings(self.terms[chosen], self.rows[chosen], self.counts[chosen])


class _Segment:
    """Postings in order of term and then row, with each term written once."""

    __slots__ = ("counts", "rows", "span", "starts", "terms")

    def __init__(self, postings: Postings) -> None:
        terms, rows, self.counts = postings
        self.rows = rows.astype(np.uint32)
        firsts = np.flatnonzero(np.concatenate(([True], terms[1:] != terms[:-1])))
        self.terms = terms[firsts]
        self.starts = np.append(firsts, len(terms)).astype(np.uint32)
        self.span = int(rows.min()), int(rows.max())

    @classmethod
    def sorting(cls, postings: Postings, *, merging: bool = False) -> "_Segment":
        keys = postings.terms.astype(np.uint64) << np.uint64(32) | postings.rows.astype(np.uint64)
        return cls(postings.only(np.argsort(keys, kind="stable" if merging else None)))

    def postings(self) -> Postings:
        return Postings(np.repeat(self.terms, np.diff(self.starts)), self.rows, self.counts)

    def locate(self, terms: Terms) -> tuple[Rows, Rows]:
        """Where each term's postings start, and how many there are."""
        starts = self.starts[self.terms.searchsorted(terms)].astype(np.intp)
        return starts, self.starts[self.terms.searchsorted(terms, "right")] - starts

    def read(self, starts: Rows, sizes: Rows) -> Postings:
        """The postings of these ranges. In the result a term is the number of its range."""
        places = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
        return Postings(np.repeat(np.arange(len(sizes)), sizes), self.rows[places], self.counts[places])


class KeywordTable:
    def __init__(self) -> None:
        self._segments: list[_Segment] = []
        self._lengths = Column(np.float32)

    @property
    def lengths(self) -> Scores:
        return self._lengths.values

    @property
    def nbytes(self) -> int:
        return self.lengths.nbytes + sum(5 * len(each.rows) + 8 * len(each.terms) for each in self._segments)

    def grow(self, size: int) -> None:
        self._lengths.grow(size)

    def put(self, rows: Rows, analyses: Sequence[Analysis]) -> None:
        """Add the terms of rows that have none."""
        self._lengths.put(rows, [each.length for each in analyses])
        postings = Postings(
            np.frombuffer(b"".join(each.terms for each in analyses), "<u4"),
            np.repeat(rows, [len(each.counts) for each in analyses]),
            np.frombuffer(b"".join(each.counts for each in analyses), np.uint8),
        )
        if not len(postings.rows):
            return
        merged, size = [_Segment.sorting(postings)], len(postings.rows)
        # Searches wait for a merge, so a few records never set off that of a whole table.
        share = max(sum(len(each.rows) for each in self._segments) // 8, _SMALL_SEGMENT)
        ceiling = min(share, _SEGMENT_CEILING) if size < _SMALL_SEGMENT else _SEGMENT_CEILING
        while self._segments and len(self._segments[-1].rows) <= min(2 * size + 1000, ceiling - size):
            merged.insert(0, self._segments.pop())
            size += len(merged[0].rows)
        if len(merged) > 1:
            merged = [_Segment.sorting(Postings.join([each.postings() for each in merged]), merging=True)]
        self._segments += merged

    def remove(self, rows: Rows) -> None:
        self.lengths[rows] = 0
        gone = np.zeros(len(self.lengths), np.bool_)
        gone[rows] = True
        segments = []
        for segment in self._segments:
            if not gone[segment.span[0] : segment.span[1] + 1].any():
                segments.append(segment)
            elif (kept := ~gone[segment.rows]).any():
                segments.append(_Segment(segment.postings().only(kept)))
        self._segments = segments

    def holding(self, terms: Terms) -> Postings:
        """Every posting of these terms. In the result a term is its place among them."""
        return Postings.join([segment.read(*segment.locate(terms)) for segment in self._segments])

    def match(self, terms: Terms, allowed: Mask, sample: Rows) -> "KeywordMatch":
        return KeywordMatch(self._segments, self.lengths, terms, allowed, sample)


class KeywordMatch:
    """One query's terms against the allowed rows, which alone decide how rare a term is."""

    def __init__(
        self, segments: Sequence[_Segment], lengths: Scores, terms: Terms, allowed: Mask, sample: Rows
    ) -> None:
        self._lengths = lengths
        self._usual_length = max(float(lengths[sample].mean()), 1.0)
        self._located = [(segment, *segment.locate(terms)) for segment in segments]
        sizes = sum((sizes for _, _, sizes in self._located), np.zeros(len(terms), np.intp))
        by_rarity = np.argsort(sizes, kind="stable")
        self._common = np.sort(by_rarity[np.cumsum(sizes[by_rarity]) > _BUDGET])
        rare = np.ones(len(terms), np.bool_)
        rare[self._common] = False
        postings = Postings.join([each.read(starts, sizes * rare) for each, starts, sizes in self._located])
        self._rare = postings.only(allowed[postings.rows])
        total = np.count_nonzero(allowed)
        holders = np.bincount(self._rare.terms, minlength=len(terms)).astype(np.float64)
        holders += np.bincount(self._common_in(sample).terms, minlength=len(terms)) * (total / len(sample))
        self.idf: Scores = np.log1p((total - holders + 0.5) / (holders + 0.5)).astype(np.float32)
        self._found: Mask = holders > 0
        self._allowed = allowed

    def leads(self) -> tuple[Rows, Scores]:
        """The rows that hold a rarer term, with their score on those. Failing any, the newest with a common one."""
        if len(self._rare.rows) or not len(self._common):
            partial = np.zeros(len(self._lengths), np.float32)
            np.add.at(partial, self._rare.rows, self._bm25(self._rare))
            rows = np.flatnonzero(partial > 0)
            return rows, partial[rows]
        term = self._common[(self.idf * self._found)[self._common].argmax()]
        held = [each.rows[starts[term] :][: sizes[term]] for each, starts, sizes in self._located]
        rows = np.concatenate(held).astype(np.intp)
        rows = rows[self._allowed[rows]][-_BUDGET:]
        return rows, np.reciprocal(self._lengths[rows])

    def within(self, rows: Rows) -> tuple[Postings, Scores]:
        """The postings in these rows, which rise, and each row's BM25. In the result a row is its place."""
        places = np.zeros(len(self._lengths), np.int32)
        places[rows] = np.arange(1, len(rows) + 1)
        postings = Postings.join([self._rare.only(places[self._rare.rows] > 0), self._common_in(rows)])
        placed = postings._replace(rows=places[postings.rows] - 1)
        return placed, np.bincount(placed.rows, self._bm25(postings), len(rows)).astype(np.float32)

    def _bm25(self, postings: Postings) -> Scores:
        stretch = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY / self._usual_length * self._lengths[postings.rows]
        counts = postings.counts.astype(np.float32)
        frequency: Scores = counts * (_SATURATION + 1) / (counts + _SATURATION * stretch)
        return frequency * self.idf.take(postings.terms)

    def _common_in(self, rows: Rows) -> Postings:
        parts = []
        for segment, starts, sizes in self._located if len(self._common) else ():
            first, last = rows.searchsorted([segment.span[0], segment.span[1] + 1])
            wanted = rows[first:last].astype(np.uint32)
            for term in self._common[sizes[self._common] > 0]:
                holders = segment.rows[starts[term] :][: sizes[term]]
                places = np.minimum(holders.searchsorted(wanted), len(holders) - 1)
                places = starts[term] + places[holders[places] == wanted]
                parts.append(Postings(np.full(len(places), term), segment.rows[places], segment.counts[places]))
        return Postings.join(parts)
