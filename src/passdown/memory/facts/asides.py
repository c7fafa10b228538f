"""What else the user said in the sentence behind a fact. It must not be stored, or shared, along with the fact."""

from dataclasses import replace
from itertools import groupby

from passdown.language import reading, spans
from passdown.memory.session import Session
from passdown.record import Memory
from passdown.search import terms

_READ = 4  # asides that the encoder reads. The words alone decide on any others.
_JOINTS = " ,，;；:：…"


def left_out(session: Session, fact: Memory) -> Memory:
    """The fact, without the private asides in its evidence. On a team it has no asides at all.

    An aside is a clause with none of the fact's words. If every clause is one, the fact is a translation.
    """
    if fact.kind != "fact" or fact.sensitive or not fact.evidence:
        return fact
    clauses = [fact.evidence[start:end] for start, end in spans.clauses(fact.evidence)]
    words = {word for word in terms.keywords(fact.text) if len(word) > 1 or word.isascii()}
    asides = [each for each in clauses if each.strip(_JOINTS) not in fact.text and words.isdisjoint(terms.words(each))]
    if not session.caller.author or asides == clauses:
        readers = (session.embedder() if count < _READ else None for count in range(len(asides)))
        asides = [each for each, reader in zip(asides, readers, strict=True) if reading.classify(each, reader).private]
    if not asides:
        return fact
    runs = ("".join(run) for is_aside, run in groupby(clauses, set(asides).__contains__) if not is_aside)
    return replace(fact, evidence=" … ".join(run.strip(_JOINTS) for run in runs) or None)
