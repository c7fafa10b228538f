"""The job of proposing that neighbouring facts be replaced, merged or ended."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from passdown import times
from passdown.language import grounding
from passdown.language.comparing import NewFact
from passdown.memory import folders
from passdown.memory.facts import clashes, proposals
from passdown.memory.reader import job
from passdown.memory.reader.job import Batch, Change, Dropped, Job
from passdown.memory.recall import retrieval
from passdown.memory.records import creating, dependents, pairs
from passdown.memory.session import Session
from passdown.memory.state import Topic
from passdown.record import Json, Memory, said_at
from passdown.search import terms
from passdown.store.base import Facets, Row, Writer

_NEIGHBOURS = 3  # of each new fact
_MOST_FACTS = 6  # in one proposal
_AT_ONCE = 1.0  # seconds within which facts, such as those of one import, have no order

_MADE = Topic[dict[str, float]]("proposed", lifetime=365 * times.DAY)  # By a hash, so that none is made twice.


class _Entry(BaseModel):
    action: Literal["replace", "merge", "over"]
    ids: list[int]
    text: str | None = ""
    reason: str


class Proposing(Job[_Entry]):
    name, size, entry = "proposals", 10, _Entry
    instructions = """\
The items are facts in a person's memory, each with the time at which it was said. Propose a change only where you \
are sure. Most facts need none, and facts that can both be true need none.
- "replace": a later fact makes an earlier one untrue. "ids" is the outdated fact, then the one that holds now.
- "merge": facts say the same thing. "ids" lists them, and "text" is one sentence in their language that keeps every \
name and number of theirs and adds none.
- "over": one fact is about something that has plainly ended by "today". "ids" is that fact alone.
Give a short "reason" in the facts' language. "text" is empty unless you merge.
Answer in this form, with an empty list if there is none: \
{"proposals": [{"action": "<replace, merge or over>", "ids": [<id>, <id>], "text": "", "reason": "<why>"}]}"""

    def may_want(self, facets: Facets) -> bool:
        return (facets.kind, facets.status) == ("fact", "current")

    def wants(self, memory: Memory) -> bool:
        return len(memory.text) <= job.LONGEST_WRITTEN

    def context(self, session: Session, new: list[Memory]) -> list[Memory]:
        found: dict[str, Memory] = {}
        for fact in new:
            sought = NewFact(fact.text, retrieval.embed(session, fact.text), session.embedder())
            near = (each.memory for each in clashes.rivals(session, fact, sought))
            alike = [each for each in near if each.scope == fact.scope and self.wants(each)]
            found |= {each.id: each for each in alike[:_NEIGHBOURS]}
        return sorted(found.values(), key=_said)

    def heading(self) -> Json:
        return {"today": times.stamp(times.now())[:10]}

    def items(self, batch: Batch) -> list[Json]:
        return [
            {"said": said_at(each)[:16], "text": each.text} | ({"only in": list(each.paths)} if each.paths else {})
            for each in batch.shown
        ]

    def check(self, batch: Batch, entry: _Entry) -> Change:
        session, action = batch.session, entry.action
        facts = [batch.by_id(each) for each in dict.fromkeys(entry.ids)]
        if len(facts) not in ([1] if action == "over" else range(2, _MOST_FACTS + 1)):
            raise Dropped("malformed")
        reason = job.line(entry.reason)
        text = _merged(entry.text or "", facts) if action == "merge" else reason
        if action == "merge":
            facts.sort(key=_said)
        if action == "replace":
            _check_replacing(facts)
        # The record stays on this machine, where the note that makes it a proposal is.
        record = job.candidate(session, text, reason=reason, scope=facts[0].scope, local=True)
        ids, echoes = [each.id for each in facts], _echoes(f"{text}\n{reason}", facts, batch.shown)
        key = session.space.digest(session.caller.author, action, *sorted(ids))

        def apply(writer: Writer) -> Row | None:
            taken = {row.memory.id for each in proposals.waiting(session, writer) for row in each.facts}
            if _MADE.get(writer, key) or taken.intersection(ids) or pairs.may_both_stay(writer, writer.find("id", ids)):
                return None
            _MADE.put(writer, key, {"at": times.now()})
            dependents.add(writer, record.id, {"role": action, "facts": ids, "echoes": echoes})
            return creating.insert(session, writer, record)

        return Change("proposals", apply)


def _said(memory: Memory) -> float:
    return times.seconds(said_at(memory))


def _check_replacing(facts: list[Memory]) -> None:
    *outdated, kept = facts
    if any(_said(each) > _said(kept) + _AT_ONCE for each in outdated):
        raise Dropped("keeps the older fact")
    if not all(folders.overlap(each.paths, kept.paths) for each in outdated):
        raise Dropped("holds elsewhere")


def _merged(written: str, facts: list[Memory]) -> str:
    text, said = job.line(written), [each.text for each in facts]
    day = datetime.fromisoformat(said_at(max(facts, key=_said))).date()
    if len({(each.paths, each.local, each.expires_at) for each in facts}) > 1:
        raise Dropped("holds elsewhere")
    if grounding.additions(text, said, day):
        raise Dropped("adds a name or number")
    if any(grounding.additions(each, [text], day) for each in said):
        raise Dropped("loses a name or number")
    if grounding.strays(text, "\n".join(said), said):
        raise Dropped("strays from the facts")
    return text


def _echoes(written: str, facts: list[Memory], shown: list[Memory]) -> list[str]:
    """The other facts of the request from which some of these words may have come."""
    foreign = set(terms.keywords(written)).difference(*(terms.words(each.text) for each in facts))
    return [each.id for each in shown if not foreign.isdisjoint(terms.words(each.text))]
