"""The judge's rounds: each current fact is compared once with its closest neighbours, whatever door it came by.

A fact that has had its turn gets a mark in the store, beside its terms and its vector. So the work outlasts a
restart, is shared between processes, and leaves nothing behind when the fact is erased.
"""

import time
from collections.abc import Callable
from functools import partial

from passdown import times
from passdown.language import comparing, entailment
from passdown.language.comparing import Verdict
from passdown.language.heads import Array
from passdown.memory.access import Caller
from passdown.memory.engine import Engine
from passdown.memory.facts import clashes
from passdown.memory.recall import retrieval
from passdown.memory.session import Session
from passdown.memory.space import JUDGED, Backlog, Space
from passdown.record import USER, is_current, owner, said_at
from passdown.store.base import Row

_NEAR = 16  # Many of a fact's nearest came after it, and meet it on their own turn.
_BULK = 500  # More facts than this at once are an import, in which only the surest marks are worth the user's time.


def catch_up(space: Space, backlog: Backlog) -> None:
    """Take the store's latest changes into the list of facts that wait."""
    with space.store.read(space.namespace) as reader:
        if (sequence := reader.sequence()) == backlog.sequence:
            return
        if sequence < backlog.sequence:  # The database was put back to an earlier state.
            backlog.sequence, backlog.owners = 0, {}
        for number in reader.erased(backlog.sequence) if backlog.owners else ():
            backlog.owners.pop(number, None)
        for number, facets, mark, _ in reader.changes(backlog.sequence, JUDGED, None):
            backlog.owners.pop(number, None)
            if (facets.kind, facets.status) == ("fact", "current") and not mark:
                backlog.owners[number] = facets.owner
        backlog.sequence = sequence


def work(engine: Engine, space: Space, numbers: list[int], *, seconds: float, hurry: bool) -> int:
    """Judge these facts from the last backwards, until the time is up, and say how many. Hold `space.judging`."""
    deadline = time.monotonic() + seconds
    if sum(number > space.imported_up_to for number in numbers) > _BULK:
        space.imported_up_to = max(numbers)

    def read(pairs: list[tuple[str, str]]) -> Array:
        return engine.models.judge.load().read(pairs, hurry=hurry)  # Many facts have no neighbour worth loading it for.

    for done, number in enumerate(reversed(numbers)):
        if done and time.monotonic() > deadline:
            return done
        care = entailment.SPARING if number <= space.imported_up_to else entailment.THOROUGH
        _take_turn(engine, space, number, partial(_verdict, read=read, care=care))
    return len(numbers)


def _take_turn(engine: Engine, space: Space, number: int, judge: Callable[[Session, Row], Verdict]) -> None:
    with space.store.read_committed(space.namespace) as reader:
        rows = reader.rows([number])
    for row in rows:
        # It sees what the fact's author would. A fact about the user holds in every project.
        memory = row.memory
        caller = Caller(
            source="judge", namespace=space.namespace, author=memory.author, everywhere=memory.scope == USER
        )
        session = Session(engine, caller)
        session.project_scope = None if memory.scope == USER else memory.scope
        verdict = judge(session, row) if is_current(memory) else Verdict([], [], [])
        with session.write(durable=False) as writer:
            for latest in writer.rows([number]):
                clashes.mark(writer, latest, verdict)
            writer.derive(number, {JUDGED: b"1"})


def _verdict(session: Session, row: Row, read: entailment.Read, care: entailment.Care) -> Verdict:
    memory = row.memory
    new = comparing.NewFact(memory.text, retrieval.embed(session, memory.text), session.embedder())
    near = clashes.rivals(session, memory, new, _NEAR, sensitive=True)  # A mark shows neither text to an agent.
    with session.read_committed() as reader:
        others = {each.memory.id: each for each in reader.find("id", [each.memory.id for each in near])}
    due = [each for each in near if each.memory.id in others and _is_due(row, others[each.memory.id])]
    bare = [
        each._replace(vector=retrieval.without_when(session, each.memory, each.vector))
        for each in due[: comparing.WEIGHED]
    ]
    compared = comparing.weigh(new, bare)
    shortlisted = [
        (each, times.seconds(said_at(each.memory)) <= times.seconds(said_at(memory)))
        for each in entailment.shortlist(compared, care)
    ]
    return entailment.judge(memory, shortlisted, read, care)


def _is_due(row: Row, other: Row) -> bool:
    """A pair is read on the turn of whichever became a fact later, and never across two people's private facts."""
    is_newer = times.seconds(other.memory.recorded_at) >= times.seconds(row.memory.recorded_at)
    return not (is_newer and other.number > row.number) and owner(other.memory) in ("", row.memory.author)
