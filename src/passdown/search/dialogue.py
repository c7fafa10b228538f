"""Scores the turns of a conversation by what was said around them.

A turn seldom stands alone: the answer shares no word with the query, and the question before it does.
"""

import re

import numpy as np

from passdown.search.columns import Mask, Rows, Scores, best
from passdown.search.likeness import Likeness, Measures, relative
from passdown.search.turns import NO_ROW, TurnTable
from passdown.search.weights import Weights
from passdown.text.words import normalise

_FULL_LENGTH = 60  # words, past which a turn gains no more for its length
_MOST_TERMS = 48
_ASKS_WHEN = re.compile(
    r"^(?:when|how long)\b|\b(?:what|which) (?:year|month|week|day|date)\b"
    r"|什么时候|何时|哪一?[天年]|[几幾][月号號]|多久"
)


def surroundings(turns: TurnTable, rows: Rows, allowed: Mask) -> Rows:
    """The rows, with the turns near them and the openings of their conversations, in rising order."""
    if not turns.conversations[rows].any():
        return np.sort(rows)
    found: list[Rows] = [rows, turns.conversations[rows].astype(np.intp) - 1]
    for direction in (-1, 1):
        near = turns.beside(rows, direction)
        found += near, turns.beside(near, direction)
    rows = np.unique(np.concatenate(found))
    within_reach: Rows = rows[(rows != NO_ROW) & allowed[rows]]
    return within_reach


class Dialogue:
    """What surrounds each of the measured rows that is a turn. At least one of them is."""

    def __init__(self, turns: TurnTable, lengths: Scores, text: str, likeness: Likeness, measures: Measures) -> None:
        rows = measures.rows
        self._spoken = turns.conversations[rows] > 0
        beside = {direction: _places(rows, turns.beside(rows, direction)) for direction in (-1, 1)}
        self._beside = beside | {2 * direction: np.append(places, -1)[places] for direction, places in beside.items()}
        _, self._conversation = np.unique(turns.conversations[rows], return_inverse=True)
        self._window, self._topic = _coverage(likeness, measures, beside, self._conversation, self._spoken)
        self._is_named = _named(turns, rows, likeness)
        self._substance = np.log1p(np.minimum(lengths[rows], _FULL_LENGTH)) / np.log1p(_FULL_LENGTH)
        self._opens = turns.conversations[rows] == rows + 1
        self._asks = turns.asks[rows]
        self._answers = np.append(self._asks, False)[beside[-1]]
        self._tells_when = turns.names_date[rows] & bool(_ASKS_WHEN.search(normalise(text)))

    def rescore(self, scores: Scores, weights: Weights) -> Scores:
        """New scores for the turns. The best turn keeps its score, so facts compete fairly with it."""
        own = np.append(np.maximum(scores, 0), 0)  # The place -1 is a turn that is not there.
        peaks = np.zeros(self._conversation.max() + 1)
        np.maximum.at(peaks, self._conversation, own[:-1])
        shaped = (
            weights.own * scores
            + weights.second_before * own[self._beside[-2]]
            + (weights.before + weights.answer * self._answers) * own[self._beside[-1]]
            + weights.after * own[self._beside[1]]
            + weights.second_after * own[self._beside[2]]
            + weights.best_in_conversation * peaks[self._conversation]
            + weights.window * self._window
            + weights.topic * self._topic
            + weights.speaker * self._is_named
            + weights.substance * self._substance
            + weights.opening * self._opens
            + weights.asks * self._asks
            + weights.tells_when * self._tells_when
        )
        shaped += scores[self._spoken].max() - shaped[self._spoken].max()
        return np.where(self._spoken, shaped, scores).astype(np.float32)


def _places(rows: Rows, wanted: Rows) -> Rows:
    """Where each wanted row is among the rows, or -1."""
    places = np.minimum(rows.searchsorted(wanted), len(rows) - 1)
    return np.where(rows[places] == wanted, places, -1)


def _named(turns: TurnTable, rows: Rows, likeness: Likeness) -> Mask:
    speakers = turns.speakers[rows]
    named = np.isin(speakers, likeness.terms)
    return named & (len(np.unique(speakers[named])) == 1)


def _coverage(
    likeness: Likeness, measures: Measures, beside: dict[int, Rows], conversation: Rows, spoken: Mask
) -> tuple[Scores, Scores]:
    """How much of the query each turn holds together with its neighbours, and how much its conversation does."""
    postings = measures.postings.only(spoken[measures.postings.rows])
    found = np.unique(postings.terms)
    found = np.sort(found[best(likeness.rarity[found], _MOST_TERMS)])
    postings = postings.only(np.isin(postings.terms, found))
    term = found.searchsorted(postings.terms)
    held = np.zeros((len(found), len(spoken) + 1), np.bool_)
    held[term, postings.rows] = True
    window = likeness.rarity[found] @ (held[:, :-1] | held[:, beside[-1]] | held[:, beside[1]])
    counts = np.zeros((len(found), conversation.max() + 1), np.float32)
    np.add.at(counts, (term, conversation[postings.rows]), np.float32(1))
    holders = np.count_nonzero(counts, axis=1)
    topic = np.log1p((counts.shape[1] - holders + 0.5) / (holders + 0.5)) @ (counts / (counts + 1))
    return likeness.share(window), relative(topic)[conversation]
