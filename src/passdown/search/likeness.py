"""How much a record is like a query, by its own words and meaning alone."""

from typing import NamedTuple

import numpy as np

from passdown.search import terms
from passdown.search.columns import Mask, Rows, Scores
from passdown.search.keywords import KeywordTable, Postings
from passdown.search.vectors import Vector, VectorTable
from passdown.search.weights import Weights

# The best keyword hit is scaled up only if it holds this much of the query. Otherwise one chance word in the
# query's language would bury the right fact in the other.
_FLOOR = 0.7
_SHORT = 12  # terms. No record holds much of a longer query, so its floor sinks.
_BELOW_AVERAGE = 0.1  # Records less alike than the average keep their order, and little else.
_SAMPLE = 512  # rows that stand for all the allowed ones
_TINY = 1e-4


class Measures(NamedTuple):
    """Absolute measures of some rows."""

    rows: Rows
    postings: Postings
    bm25: Scores
    coverage: Scores
    cosine: Scores
    centred: Scores


class Likeness:
    """One query against the allowed records. No other record affects how rare a word or how usual a meaning is."""

    def __init__(
        self, keywords: KeywordTable, vectors: VectorTable, text: str, vector: Vector | None, allowed: Mask
    ) -> None:
        self._vectors, self.lengths = vectors, keywords.lengths
        self.vector = vector if vector is not None and len(vector) == vectors.width else None
        words = terms.keywords(text)
        self.terms = np.array([terms.code(word) for word in words], np.uint32)
        sample = _spread(allowed)
        self.keywords = keywords.match(self.terms, allowed, sample)
        lone_characters = np.array([len(word) == 1 and not word.isascii() for word in words], np.bool_)
        self.rarity: Scores = self.keywords.idf**1.5 / (1 + lone_characters)
        self._floor = 0 if self.vector is None else _FLOOR * min(_SHORT / (len(words) or 1), 1) ** 0.5
        self._centre = vectors.mean(sample)
        self._usual = 0.0 if self.vector is None else float(self._centre @ self.vector)

    def measure(self, rows: Rows) -> Measures:
        postings, bm25 = self.keywords.within(rows)
        coverage = np.bincount(postings.rows, self.rarity[postings.terms], len(rows)).astype(np.float32)
        cosine = centred = np.zeros(len(rows), np.float32)
        if self.vector is not None:
            centre, offset = self._centre, self.vector - self._centre
            cosine, typical = self._vectors.dots(rows, self.vector, centre)
            lengths = np.sqrt(np.maximum(1 - 2 * typical + centre @ centre, _TINY) * max(offset @ offset, _TINY))
            centred = np.clip((cosine - typical - offset @ centre) / lengths, -1, 1) * self._vectors.present[rows]
        return Measures(rows, postings, bm25, coverage, cosine, centred)

    def scores(self, measures: Measures, weights: Weights) -> Scores:
        """About 1 for a record that is the best of these by every measure, and about 0 for an unrelated one."""
        above = (measures.cosine - self._usual) * self._vectors.present[measures.rows]
        meaning = weights.centred * relative(measures.centred) + weights.cosine * relative(above)
        return (
            weights.bm25 * relative(measures.bm25, self._floor * self.keywords.idf.sum())
            + weights.coverage * self.share(measures.coverage)
            + np.maximum(meaning, _BELOW_AVERAGE * np.maximum(meaning, -1))
        )

    def share(self, coverage: Scores) -> Scores:
        """Summed rarities on the scale of `scores`."""
        return relative(coverage, self._floor * self.rarity.sum())

    def directions(self, rows: Rows) -> Vector:
        """The rows' vectors, centred and at unit length. Without a vector in the query, they have no dimension."""
        if self.vector is None:
            return np.zeros((len(rows), 0), np.float32)
        offsets = self._vectors.get(rows)
        offsets -= self._centre
        offsets *= (self._vectors.present[rows] / np.sqrt(np.maximum(np.vecdot(offsets, offsets), _TINY)))[:, None]
        return offsets


def relative(values: Scores, floor: float = 0) -> Scores:
    """Values as shares of the highest, or of the floor if that is higher."""
    return values / np.float32(max(values.max(initial=0), floor, _TINY))


def _spread(allowed: Mask) -> Rows:
    """Some of the allowed rows, evenly spread. Where they are many, most are never visited."""
    step = int(np.count_nonzero(allowed)) // _SAMPLE + 1
    rows = step * np.flatnonzero(allowed[::step])
    return rows if _SAMPLE // 4 <= len(rows) <= 2 * _SAMPLE else np.flatnonzero(allowed)[::step]
