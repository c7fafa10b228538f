"""From the tagger's view of each piece to the runs of pieces that state facts, and to sentences."""

import math
import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from passdown.language.heads import Array, softmax
from passdown.language.tagger import BEGINS, INSIDE, OUTSIDE, Span

Run = tuple[int, int]  # a first piece, and the one after the last

# Costs and gains, in log-odds. A fact that is cut short may lose its meaning, and a long one only reads worse.
_TO_OPEN = 1.5
_TO_START_MID_CLAUSE = 2.0
_TO_STOP_MID_CLAUSE = 3.5
_FOR_STAYING = 0.8

_EITHER = 0.15
_SURELY_OUTSIDE, _ANOTHER, _ANOTHER_SENTENCE, _JOINING = 0.8, 0.75, 0.25, 0.2  # probabilities

_CLAUSE_END = re.compile(r"[,.;:!?\n，。；：！？、—–…)）-]|\s(?=[^\x00-\x7f])")
_PAUSE = re.compile(r"[,.;:!?](?=\s|$)|[\n，。；：！？]")
_SENTENCE_END = re.compile(r"(?<!\b[A-Z][a-z])(?<!\b[^\W\d])[.!?](?=\s)|[。！？\n]")


def sentences(text: str) -> Iterator[Span]:
    """Near enough to bound a request's reach or a fact's evidence. Where a fact ends is the tagger's to say."""
    start = 0
    for end in [*(mark.end() for mark in _SENTENCE_END.finditer(text)), len(text)]:
        if bare := text[start:end].strip():
            first = text.index(bare[0], start)
            yield first, first + len(bare)
        start = end


def clauses(text: str) -> Iterator[Span]:
    """From one pause to the next. Together they are the whole text."""
    return pairwise(sorted({0, *(mark.end() for mark in _PAUSE.finditer(text)), len(text)}))


def clause_end(text: str, start: int) -> int:
    """Just past the first punctuation mark or line break from here on."""
    return mark.end() if (mark := _PAUSE.search(text, start)) else len(text)


def facts(text: str, pieces: list[Span], tags: Array) -> list[Run]:
    """The runs of pieces that state facts. Part of a clause is left out only where the tagger is sure of that."""
    odds = softmax(tags)
    gaps = (_CLAUSE_END.search(text, before[1] - 1, after[0] + 1) for before, after in pairwise(pieces))
    breaks = [True, *(gap is not None for gap in gaps), True]
    is_outside = (odds[:, OUTSIDE] > _SURELY_OUTSIDE).tolist()
    runs: list[Run] = []
    for first, end in _likeliest(odds, breaks):
        opening = max(at for at in range(first + 1) if breaks[at])
        closing = breaks.index(True, end)
        first = first if _are_mostly(is_outside[opening:first][::-1]) else opening
        end = end if _are_mostly(is_outside[end:closing]) else closing
        # A comma alone often ends a condition, without which the rest would say something else.
        if runs and text[pieces[runs[-1][1] - 1][1] : pieces[first][0]].strip() in ("", ","):
            first = runs.pop()[0]
        runs.append((first, end))
    return runs


def parts(text: str, pieces: list[Span], run: Run, tags: Array) -> Iterator[Run]:
    """A run, cut where the tagger sees another fact begin after a full stop or mere joining words."""
    (first, end), odds = run, softmax(tags)
    is_inside = odds[:, OUTSIDE] <= 0.5
    for at in range(first + 2, end - 1):
        is_stop = text[pieces[at - 1][0]] in ".。" and not is_inside[at - 1]
        if is_stop and odds[at, BEGINS] > _ANOTHER_SENTENCE and at - 1 > first:
            yield first, at - 1
            first = at
        elif odds[at, BEGINS] > _ANOTHER and odds[at - 1, OUTSIDE] > _JOINING and is_inside[first + 1 : at - 1].any():
            # Words before a pause join nothing, so in doubt they are the end of their fact.
            is_kept = odds[:, OUTSIDE] <= _SURELY_OUTSIDE if _PAUSE.match(text, pieces[at - 1][0]) else is_inside
            yield first, max(each for each in range(first, at - 1) if is_kept[each]) + 1
            first = at
    yield first, end


def _are_mostly(flags: list[bool]) -> bool:
    """Whether the first holds, and nearly all of the rest."""
    return not flags or (flags[0] and sum(flags) >= 0.75 * len(flags))


def _likeliest(odds: Array, breaks: list[bool]) -> list[Run]:
    """Viterbi's path through the three tags."""
    odds = odds.copy()
    # Where a fact is made to begin early or to run on, a piece that was to begin it still counts as part of it.
    odds[:, BEGINS : INSIDE + 1] += _EITHER * odds[:, [INSIDE, BEGINS]]
    best, steps = [0.0, -math.inf, -math.inf], []
    for scores, is_break in zip(np.log(odds + 1e-9).tolist(), breaks, strict=False):
        within = BEGINS if best[BEGINS] > best[INSIDE] else INSIDE
        if is_break:
            leaving = opening = max((best[OUTSIDE], OUTSIDE), (best[within], within))
        else:
            leaving = max((best[OUTSIDE], OUTSIDE), (best[within] - _TO_STOP_MID_CLAUSE, within))
            opening = best[OUTSIDE] - _TO_START_MID_CLAUSE, OUTSIDE
        ways = [leaving, (opening[0] - _TO_OPEN, opening[1]), (best[within] + _FOR_STAYING, within)]
        best = [so_far + score for (so_far, _), score in zip(ways, scores, strict=True)]
        steps.append([came_from for _, came_from in ways])
    runs, tag, end = [], best.index(max(best)), len(odds)
    for at in reversed(range(len(odds))):
        if tag == BEGINS:
            runs.append((at, end))
        if tag != INSIDE:
            end = at
        tag = steps[at][tag]
    return runs[::-1]
