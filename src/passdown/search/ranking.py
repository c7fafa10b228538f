"""Fuses keywords, meaning, dates and the shape of a conversation into one order."""

from datetime import tzinfo
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from passdown.search import terms
from passdown.search.columns import Mask, Rows, Scores, best
from passdown.search.facets import FacetTable
from passdown.search.keywords import KeywordTable
from passdown.search.turns import TurnTable
from passdown.search.vectors import Vector, VectorTable

_EXACT = 8_000
_SHORTLIST = 2_000


class Query(NamedTuple):
    text: str
    vector: Vector | None
    now: float
    zone: tzinfo | None = None  # For the dates in the text. None is this process's.


class Match(NamedTuple):
    """A hit. `score` is relative to the other hits; the rest are absolute, and 0 where they do not apply."""

    number: int
    score: float
    cosine: float
    centred: float  # The cosine once the store's mean vector is taken from both.
    bm25: float
    lexical: float  # `bm25` over the summed IDF of the query's terms.


class Tables(NamedTuple):
    facets: FacetTable
    keywords: KeywordTable
    vectors: VectorTable
    turns: TurnTable


def rank(tables: Tables, numbers: NDArray[np.int64], query: Query, allowed: Mask, limit: int) -> list[Match]:
    vector = query.vector if query.vector is not None and len(query.vector) == tables.vectors.width else None
    codes = np.array([terms.code(word) for word in terms.keywords(query.text)], np.uint32)
    rows: Rows = np.flatnonzero(allowed)
    sample = rows[:: len(rows) // 1024 + 1] if len(rows) > _EXACT else rows
    words = tables.keywords.match(codes, allowed, sample)
    if len(rows) > _EXACT:
        leads, partial = words.leads()
        parts = [leads[best(partial, _SHORTLIST)]]
        if vector is not None:
            parts += tables.vectors.shortlists(vector, [allowed], _SHORTLIST)
        rows = np.unique(np.concatenate(parts))
        if not len(rows):
            return []
    bm25 = words.scores(rows)
    idf = max(float(words.idf.sum()), 1e-9)
    scores: Scores = 0.6 * bm25 / max(float(bm25.max()), 0.5 * idf)
    cosine = np.zeros(len(rows), np.float32)
    if vector is not None:
        cosine = tables.vectors.dots(rows, vector)
        usual = float(tables.vectors.mean @ vector)
        lift = np.maximum(cosine - usual + 1e-4, 0)
        scores += 0.4 * lift / max(float(lift.max()), 1e-9)
    top = best(scores, limit)
    top = top[np.lexsort((-top, -scores[top]))]
    top = top[scores[top] > 0]
    centred = np.zeros(len(top), np.float32)
    if vector is not None:
        mean = tables.vectors.mean
        others, own = tables.vectors.get(rows[top]) - mean, vector - mean
        centred = others @ own / np.maximum(np.linalg.norm(others, axis=1) * np.linalg.norm(own), 1e-4)
        centred *= tables.vectors.present[rows[top]]
    columns = numbers[rows[top]], scores[top], cosine[top], centred, bm25[top], bm25[top] / idf
    return [Match(*values) for values in zip(*(column.tolist() for column in columns), strict=True)]
