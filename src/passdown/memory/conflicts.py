"""Which stored facts a new one might replace, clashes with, or only repeats."""

from collections.abc import Sequence
from typing import NamedTuple

from passdown.record import Memory
from passdown.search.embedder import Embedder
from passdown.search.index import Match
from passdown.search.terms import words

CANDIDATES = 12


class Neighbour(NamedTuple):
    """A stored fact that a search found, and how it scored."""

    memory: Memory
    match: Match


class Verdict(NamedTuple):
    """`may_replace` holds three facts at most, the clashes among them."""

    may_replace: list[Memory]
    clashes: list[Memory]
    duplicates: list[Memory]


def judge(text: str, neighbours: Sequence[Neighbour], embedder: Embedder | None) -> Verdict:
    """Compare a new fact with the current facts nearest to it."""
    near = [each for each in neighbours if each.match.cosine > 0.85 or each.match.lexical > 0.3][:3]
    return Verdict(
        [each.memory for each in near],
        [each.memory for each in near if _differs_in_numbers(text, each.memory.text)],
        [each.memory for each in near if restates(text, each)],
    )


def restates(text: str, neighbour: Neighbour) -> bool:
    """Whether the text says what the neighbour says."""
    return words(text) == words(neighbour.memory.text)


def _differs_in_numbers(one: str, other: str) -> bool:
    difference = set(words(one)) ^ set(words(other))
    return len(difference) > 1 and all(word.isdigit() for word in difference)
