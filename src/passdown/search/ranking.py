"""Fuses keywords, meaning, dates and context into one order.

Every candidate is first scored on its own. The best few hundred are then scored again in context: turns by
their conversation, and other records by how near they are to the leading hits.
"""

from datetime import tzinfo
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from passdown.search import dialogue
from passdown.search.columns import Mask, Rows, Scores, best
from passdown.search.facets import FacetTable
from passdown.search.keywords import KeywordTable
from passdown.search.likeness import Likeness, relative
from passdown.search.timing import Timing
from passdown.search.turns import TurnTable
from passdown.search.vectors import Vector, VectorTable
from passdown.times import DAY

EXACT = 8_000  # Up to this many allowed records, all are scored. Beyond it, shortlists are.
_SHORTLIST = 2_000
_FOCUS = 200  # candidates scored again in context

_DATE = 0.6
_SEEDS = 10
_SEED_FADE = 0.09  # A hit that trails the best by this much counts about a third as much.
_KINDRED = 0.12  # for resembling the leading hits
_SAME_HOUR = 0.35  # for happening within about an hour of them
_SAME_DAYS = 0.22  # for happening within about three days of them
_SAME_EPISODE = 0.6  # for both resembling them and happening within those days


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
    likeness = Likeness(tables.keywords, tables.vectors, query.text, query.vector, allowed)
    timing = Timing(tables.facets, tables.keywords, query.text, query.now, query.zone)
    rows = _candidates(tables, likeness, timing, allowed, max(_SHORTLIST, limit))
    measures = likeness.measure(rows)
    found = (measures.bm25 > 0) | timing.covered(rows)
    if likeness.vector is not None:
        found |= tables.vectors.present[rows]
    if not found.any():
        return []
    scores = likeness.scores(measures) + _DATE * timing.scores(rows)
    leaders = rows[found][_leading(scores[found], max(_FOCUS, limit))]

    rows = dialogue.surroundings(tables.turns, leaders, allowed)
    measures = likeness.measure(rows)
    scores = likeness.scores(measures)
    scores = dialogue.rescore(tables.turns, tables.keywords.lengths, query.text, likeness, measures, scores)
    scores += _DATE * timing.scores(rows)
    scores += _kinship(tables, likeness, rows, scores)

    shown = np.arange(len(rows)) if likeness.vector is not None else rows.searchsorted(np.sort(leaders))
    top = shown[_leading(scores[shown], limit)]
    columns = (
        numbers[rows[top]],
        np.exp(scores[top] - scores[top[0]]),
        measures.cosine[top],
        measures.centred[top],
        measures.bm25[top],
        measures.bm25[top] / (likeness.keywords.idf.sum() or 1),
    )
    return [Match(*values) for values in zip(*(column.tolist() for column in columns), strict=True)]


def _leading(scores: Scores, count: int) -> Rows:
    """The places of the highest scores, best first, and among equals the latest."""
    places = np.flatnonzero(scores >= scores[best(scores, count)].min())
    return places[np.argsort(scores[places], kind="stable")[::-1][:count]]


def _candidates(tables: Tables, likeness: Likeness, timing: Timing, allowed: Mask, count: int) -> Rows:
    if np.count_nonzero(allowed) <= EXACT:
        return np.flatnonzero(allowed)
    masks = [allowed, allowed & timing.covered(slice(None))] if timing else [allowed]
    leads, scores = likeness.keywords.leads()
    parts = [leads[mask[leads]][best(scores[mask[leads]], count)] for mask in masks]
    if likeness.vector is not None:
        parts += tables.vectors.shortlists(likeness.vector, masks, count)
    elif timing:
        parts.append(np.flatnonzero(masks[1])[-count:])
    return np.unique(np.concatenate(parts))


def _kinship(tables: Tables, likeness: Likeness, rows: Rows, scores: Scores) -> Scores:
    """A lift for records that belong with the leading hits: one event leaves a plan, a message and a note."""
    lift = np.zeros(len(rows), np.float32)
    alone = np.flatnonzero(tables.turns.conversations[rows] == 0)
    if len(alone) <= _SEEDS:
        return lift
    rows, scores = rows[alone], scores[alone]
    seeds = _leading(scores, _SEEDS)
    weights = np.exp((scores[seeds] - scores.max()) / _SEED_FADE)
    weights /= weights.sum()
    dated, when = tables.facets.dated[rows], tables.facets.when[rows]
    days = np.where(dated & dated[seeds, None], np.abs(when - when[seeds, None]) / DAY, np.inf)
    days[np.arange(_SEEDS), seeds] = np.inf  # A hit is no witness to itself.
    resemblance = np.zeros(days.shape) if likeness.vector is None else likeness.resemblances(rows, seeds)
    nearness = _SAME_HOUR * np.exp(-24 * days) + np.exp(-days / 3) * (
        _SAME_DAYS + _SAME_EPISODE * np.maximum(resemblance, 0)
    )
    lift[alone] = weights @ nearness + _KINDRED * relative(weights @ resemblance)
    return lift
