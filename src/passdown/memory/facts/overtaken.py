"""Candidates that a later fact confirms or contradicts. They leave the inbox, where accepting could only mislead."""

from passdown import times
from passdown.language import comparing, grounding
from passdown.memory import folders
from passdown.memory.erasure import forgetting
from passdown.memory.recall import retrieval
from passdown.memory.session import Session
from passdown.record import Memory, said_at
from passdown.search import terms
from passdown.search.vectors import Vector
from passdown.store.base import Writer


def find(session: Session, fact: Memory, vector: Vector | None) -> list[str]:
    """The ids of the candidates that a fact would overtake. Call it before the write, since it may run a model."""
    if (fact.kind, fact.status) != ("fact", "current"):
        return []
    with session.index() as index:
        if not index.count(session.where(statuses=["candidate"])):
            return []
    keywords = comparing.probe(f"{fact.text}\n{fact.evidence or ''}")
    near = retrieval.neighbours(session, keywords, comparing.CANDIDATES, vector, statuses=["candidate"])
    earlier = [each for each in near if times.seconds(said_at(each.memory)) <= times.seconds(said_at(fact))]
    alike = [each for each in earlier if each.match.bm25]  # Neither a repeat nor a plain clash has all new words.
    compared = comparing.weigh(comparing.NewFact(fact.text, vector, session.embedder()), alike)
    changed = [each.memory for each in compared if each.is_repeat or (each.is_clash and each.differs_in_value)]
    held = [each.memory for each in earlier if _holds(fact, each.memory)]
    return [each.id for each in (*held, *changed)]


def held(session: Session, fact: Memory, vector: Vector | None) -> list[str]:
    """The ids of the candidates that a fact restates, where it holds."""
    keywords = comparing.probe(f"{fact.text}\n{fact.evidence or ''}")
    near = retrieval.neighbours(session, keywords, comparing.CANDIDATES, vector, statuses=["candidate"])
    said = [each.memory for each in near if grounding.share(each.memory.text, [fact.text]) >= 0.5]
    return [each.id for each in said if _holds(fact, each) and _shares_place(each, fact)]


def _holds(fact: Memory, candidate: Memory) -> bool:
    """Whether the fact rests on the candidate's words, or has every one of them."""
    keywords = set(terms.keywords(candidate.text))
    has_every_word = len(keywords) > 1 and keywords <= set(terms.words(fact.text))
    return has_every_word or candidate.text.casefold().rstrip(".。") in (fact.evidence or "").casefold()


def drop(writer: Writer, ids: list[str], fact: Memory) -> None:
    """Erase those that still wait, and that are about where the stored fact holds."""
    waiting = [row for row in writer.find("id", ids) if row.memory.status == "candidate"]
    forgetting.erase(writer, [row for row in waiting if _shares_place(row.memory, fact)])


def _shares_place(candidate: Memory, fact: Memory) -> bool:
    """A candidate of another scope may be an exception, unless the fact was made from its words."""
    is_source = candidate.text.casefold().rstrip(".。") in (fact.evidence or "").casefold()
    return is_source or (candidate.scope == fact.scope and folders.overlap(candidate.paths, fact.paths))
