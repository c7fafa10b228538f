"""The judge's verdict on a new fact: which of its closest neighbours it replaces or repeats, in whatever words.

The judge's opinion is weighed against that of the words and vectors. `training/fit_judge.py` fits the weights.
"""

from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from passdown.language import heads, wording
from passdown.language.comparing import Comparison, Verdict
from passdown.language.heads import Array, softmax
from passdown.record import Memory

# Gives the judge's logits for each earlier and later fact.
Read = Callable[[list[tuple[str, str]]], Array]


class Care(NamedTuple):
    """How many neighbours are read, from what chance of being related, and at what chance one is marked."""

    most: int
    related: float
    sure: float


_SECOND = 0.5  # A fact seldom replaces two, so it takes more to mark any but the likeliest.
_SAME = 0.7  # A repeat does no harm, so it takes more to put one in the inbox.
THOROUGH = Care(most=5, related=0.003, sure=0.15)
SPARING = Care(most=2, related=0.04, sure=0.85)  # For thousands of facts at once, whose false marks would add up.


def shortlist(compared: Sequence[Comparison], care: Care) -> list[Comparison]:
    """Those that are close enough to be worth the judge's time."""
    comparable = [each for each in compared if wording.are_comparable(each.old, each.new)]
    return [each for each in comparable[: care.most] if each.related >= care.related]


def judge(fact: Memory, shortlisted: Sequence[tuple[Comparison, bool]], read: Read, care: Care) -> Verdict:
    """Each comparison comes with whether the fact was said after the stored one."""
    text, has_clash = fact.text, any(each.is_clash or each.memory.id in fact.conflicts_with for each, _ in shortlisted)
    shortlisted = [(each, is_later) for each, is_later in shortlisted if each.memory.id not in fact.conflicts_with]
    unclear = [(each, is_later) for each, is_later in shortlisted if not (each.is_clash or each.is_repeat)]
    clashes = [each.memory for each, _ in shortlisted if each.is_clash]
    duplicates = [each.memory for each, _ in shortlisted if each.is_repeat]
    if unclear:
        pairs = [(each.memory.text, text) if is_later else (text, each.memory.text) for each, is_later in unclear]
        opinions = together(read(pairs), [each for each, _ in unclear])
        chances = softmax(heads.linear(heads.load("entailment"), "verdict", opinions))
        others = [each.memory for each, _ in unclear]
        clashes += compress(others, are_replaced(chances, care.sure, has_clash=has_clash))
        duplicates += compress(others, chances[:, 2] > max(care.sure, _SAME))
    return Verdict([*clashes, *duplicates], clashes, duplicates)


def are_replaced(chances: Array, sure: float, *, has_clash: bool) -> list[bool]:
    """For each of one fact's neighbours. With `has_clash`, it is already known to replace another."""
    replaces = [float(chance) if chance >= same else 0 for _, chance, same in chances]
    likeliest = None if has_clash else max(replaces)
    return [chance >= sure and (chance == likeliest or chance >= _SECOND) for chance in replaces]


def together(logits: Array, compared: Sequence[Comparison]) -> Array:
    """A row for each pair: the opinions of the judge and of the words and vectors, and the share of words in common."""
    chances = np.concatenate([softmax(logits), [each.chances for each in compared]], axis=1)
    return np.column_stack((np.log(chances + 1e-4), [each.overlap for each in compared])).astype(np.float32)
