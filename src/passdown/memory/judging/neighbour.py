"""A stored fact as the decisions receive it."""

from typing import NamedTuple, TypeGuard

from passdown.record import Memory
from passdown.search.index import Match
from passdown.search.vectors import Vector


class Neighbour(NamedTuple):
    """A fact that a search found, with its scores and, if it has one yet, its vector."""

    memory: Memory
    match: Match
    vector: Vector | None = None


def is_embedded(vector: Vector | None) -> TypeGuard[Vector]:
    """The index gives a row of zeros for a fact that is still waiting for its vector."""
    return vector is not None and bool(vector.any())
