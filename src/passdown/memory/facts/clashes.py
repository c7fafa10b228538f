"""Comparing a fact with its neighbours, and sending clashes and repeats to the inbox."""

from passdown.language import comparing
from passdown.language.comparing import Neighbour, NewFact, Verdict
from passdown.memory import folders
from passdown.memory.recall import retrieval
from passdown.memory.records import pairs
from passdown.memory.session import Session
from passdown.record import USER, Memory
from passdown.search.vectors import Vector
from passdown.store.base import Row, Writer


def judge(session: Session, memory: Memory, vector: Vector | None, apart_from: str | None = None) -> Verdict:
    """How a fact stands to those already held, as far as can be told at once."""
    new = NewFact(memory.text, vector, session.embedder())
    return comparing.compare(new, [each for each in rivals(session, memory, new) if each.memory.id != apart_from])


def rivals(
    session: Session,
    memory: Memory,
    new: NewFact,
    most: int = comparing.CANDIDATES,
    *,
    sensitive: bool = False,
) -> list[Neighbour]:
    """The nearest facts that hold where this one does. They are sensitive only if it is, or with `sensitive`."""
    if memory.kind != "fact":
        return []

    def is_rival(other: Memory) -> bool:
        return other.text != memory.text and folders.overlap(other.paths, memory.paths)

    keywords, sensitive = comparing.probe(memory.text), sensitive or memory.sensitive
    return retrieval.neighbours_that(is_rival, session, keywords, most, new.sought, include_sensitive=sensitive)


def mark(writer: Writer, row: Row, verdict: Verdict) -> None:
    """Send a new fact's clashes and near-duplicates to the inbox. Other projects' facts are no rivals."""
    groups: dict[pairs.Relation, list[Memory]] = {"conflict": verdict.clashes, "duplicate": verdict.duplicates}
    for relation, others in groups.items():
        for other in others:
            if other.scope == row.memory.scope or USER in (other.scope, row.memory.scope):
                pairs.raise_pair(writer, row.memory.id, other.id, relation)
