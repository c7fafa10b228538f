"""From the index to records: those that pass a filter, and those nearest to a text."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from passdown.errors import Storage
from passdown.language.comparing import Neighbour
from passdown.memory.session import Session
from passdown.memory.space import FEW
from passdown.record import Memory
from passdown.search.index import Filter, Index, Match, Query
from passdown.search.vectors import Vector

Rank = Callable[[Index, Query, Filter, int], list[Match]]

_BATCH = 2_000
_REACHES = (1, 8, 64)  # multiples of the neighbours that are wanted
_NEARLY_DONE = 0.2  # seconds in which another thread embeds the last few records


def by_ids(session: Session, ids: Collection[str]) -> list[Memory]:
    with session.read() as reader:
        return session.shown(reader, reader.find("id", ids))


def select(session: Session, where: Filter, limit: int | None = None, offset: int = 0) -> list[Memory]:
    """The most recently recorded first."""
    with session.index() as index:
        numbers = index.select(where, limit, offset)
    return by_numbers(session, numbers)


def by_numbers(session: Session, numbers: Collection[int]) -> list[Memory]:
    with session.read() as reader:
        return session.shown(reader, reader.rows(numbers))


def sensitive_facts(session: Session) -> list[Memory]:
    """Every version of them."""
    every = session.where(kinds=["fact"], statuses=None, include_sensitive=True)
    with session.index() as index:
        numbers = set(index.select(every)) - set(index.select(replace(every, include_sensitive=False)))
    return by_numbers(session, numbers)


def in_batches(session: Session, numbers: Sequence[int]) -> Iterator[Memory]:
    """For reading through more records than should be in RAM at once."""
    for start in range(0, len(numbers), _BATCH):
        yield from by_numbers(session, numbers[start : start + _BATCH])


def embed(session: Session, text: str, *, query: bool = False) -> Vector | None:
    embedder = session.embedder()
    return embedder.encode([text], query=query)[0] if embedder else None


def without_when(session: Session, memory: Memory, vector: Vector | None) -> Vector | None:
    """The vector by which a record is compared with others. Two facts can matter at the same times and be unrelated."""
    return embed(session, memory.text) if memory.when else vector


def count_unembedded(session: Session, index: Index) -> int:
    """How many records lack a vector, among those that the caller may read."""
    return index.count_unembedded(replace(session.where(statuses=None, include_sensitive=True), scopes=None))


def fill_vectors(session: Session, most: float | None = None, *, may_wait: bool = True) -> int:
    """Embed what lacks a vector, as far as this caller will wait. Returns how many still lack one."""
    if not (embedder := session.embedder()):
        return 0
    waits = may_wait and (session.caller.waits_for_model or most is not None)
    most = most or (2_000 if waits else FEW)
    while True:
        with session.index(embedder) as index:
            lacking = index.lacking_vectors
            own = count_unembedded(session, index) if lacking else 0
        if not lacking or most <= 0 or (lacking > most and not waits):
            return own
        if not session.space.embedding.acquire(timeout=-1 if waits else _NEARLY_DONE):
            return own
        try:
            most -= session.space.embed_lacking(embedder, int(min(most, 256))) or math.inf
        except Storage:  # A full or read-only disk stops no search.
            return lacking
        finally:
            session.space.embedding.release()


def neighbours(session: Session, text: str, limit: int, vector: Vector | None, **restrictions: Any) -> list[Neighbour]:
    """The facts nearest to some keywords and a vector: current and not sensitive, unless restricted otherwise."""
    where = session.where(**{"kinds": ["fact"]} | restrictions)
    if vector is not None:
        fill_vectors(session)
    return matching(session, text, limit, vector, where, Index.nearest)


def neighbours_that(
    holds: Callable[[Memory], bool], session: Session, text: str, limit: int, vector: Vector | None, **restrictions: Any
) -> list[Neighbour]:
    """For a test that the index cannot make, as of `paths`. It looks further while most of the nearest fail it."""
    for reach in _REACHES:
        found = neighbours(session, text, reach * limit, vector, **restrictions)
        held = [each for each in found if holds(each.memory)]
        if 2 * len(held) >= limit or len(found) < reach * limit:
            break
    return held[:limit]


def neighbours_here(
    session: Session, text: str, limit: int, vector: Vector | None, **restrictions: Any
) -> list[Neighbour]:
    """Those to offer the caller. What it already has keeps its place, or each prompt would read a whole CLAUDE.md."""
    found = neighbours_that(session.is_in_folder, session, text, limit, vector, **restrictions)
    return [each for each in found if not session.already_has(each.memory)]


def matching(
    session: Session, text: str, limit: int, vector: Vector | None, where: Filter, rank: Rank = Index.search
) -> list[Neighbour]:
    """The best of the records that pass a filter, as they are now."""
    with session.index(None if vector is None else session.embedder()) as index:
        matches = rank(index, Query(text, vector, where.now, zone=session.caller.zone), where, limit)
        numbers = [match.number for match in matches]
        held_vectors = None if vector is None else index.vectors(numbers)
        # Until a first record has its vector, the index does not know their width.
        stored = held_vectors if held_vectors is not None and held_vectors.size else [None] * len(matches)
    with session.read_committed() as reader:
        rows = [row for row in reader.rows(numbers) if still_passes(row.memory, where) and session.sees(row.memory)]
        found = dict(zip((row.number for row in rows), session.shown(reader, rows), strict=True))
    pairs = zip(matches, stored, strict=True)
    return [Neighbour(found[match.number], match, held) for match, held in pairs if match.number in found]


def still_passes(memory: Memory, where: Filter) -> bool:
    """False for a record that another writer retired or hid between the index's answer and its loading."""
    in_status = where.as_of is not None or where.statuses is None or memory.status in where.statuses
    return in_status and (where.include_sensitive or not memory.sensitive)
