"""Which stored facts a new one might replace, clashes with, or only repeats."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from passdown.record import Memory
from passdown.search.embedder import Embedder
from passdown.search.index import Match
from passdown.search.terms import words

CANDIDATES = 12


class Neighbour(NamedTuple):
    """A stored fact that a search found, and how it scored."""

    memory: Memory
    match: Match
    vector: NDArray[np.float32] | None = None


class Verdict(NamedTuple):
    """`may_replace` holds three facts at most, the clashes among them."""

    may_replace: list[Memory]
    clashes: list[Memory]
    duplicates: list[Memory]


def probe(text: str) -> str:
    """The keywords with which to look for a new fact's neighbours."""
    return text


def judge(
    text: str,
    neighbours: Sequence[Neighbour],
    embedder: Embedder | None,
    vector: NDArray[np.float32] | None = None,
) -> Verdict:
    """Compare a new fact with the current facts nearest to it."""
    near = [each for each in neighbours if each.match.cosine > 0.85 or each.match.lexical > 0.3][:3]
    return Verdict(
        [each.memory for each in near],
        [each.memory for each in near if _differs_in_numbers(text, each.memory.text)],
        [each.memory for each in near if restates(text, each)],
    )


def restates(
    text: str,
    neighbour: Neighbour,
    embedder: Embedder | None = None,
    vector: NDArray[np.float32] | None = None,
) -> bool:
    """Whether the text says what the neighbour says."""
    return words(text) == words(neighbour.memory.text)


def _differs_in_numbers(one: str, other: str) -> bool:
    difference = set(words(one)) ^ set(words(other))
    return len(difference) > 1 and all(word.isdigit() for word in difference)
