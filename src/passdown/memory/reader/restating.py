"""The job of making facts that stand alone from what the user typed: captured turns, and overheard candidates."""

from dataclasses import replace
from datetime import datetime

from pydantic import BaseModel

from passdown import times
from passdown.language import comparing, grounding, reading, spans
from passdown.language.passages import passages
from passdown.language.reading import Statement
from passdown.memory import timeline
from passdown.memory.facts import admission, asides, clashes, overtaken, repeats
from passdown.memory.projects import identity
from passdown.memory.reader import job, turns
from passdown.memory.reader.job import Batch, Change, Dropped, Job
from passdown.memory.recall import retrieval
from passdown.memory.records import creating, dependents
from passdown.memory.session import Session
from passdown.models.embedder import passage
from passdown.record import USER, Json, Memory, has_lapsed, is_current, said_at
from passdown.search.vectors import Vector
from passdown.store.base import Facets, Row, Writer

_SHARED = "the team would see it"


class _Entry(BaseModel):
    quote: str
    text: str
    when: list[str] = []


class Restating(Job[_Entry]):
    name, size, entry = "facts", 12, _Entry
    instructions = """\
Each item is something that a person typed to an AI assistant. Find the lasting facts that they state: preferences, \
rules, decisions, and facts about themselves or their project that will still matter in another conversation. Most \
items hold none. Leave out tasks, questions, passing states, pasted or quoted text, whatever they later take back, and \
details of health, money or identity. Items marked "context" only help you to understand the others.
For each fact give "quote", the person's exact words, copied from one item; "text", the fact as one sentence in their \
language that stands alone, with no name or number that they did not type; and "when", three short phrases that name \
tasks or questions for which it will matter.
Answer in this form, with an empty list if there is none: \
{"facts": [{"quote": "<exact words>", "text": "<the fact>", "when": ["<phrase>", "<phrase>", "<phrase>"]}]}"""

    def may_want(self, facets: Facets) -> bool:
        return turns.is_captured(facets) or (facets.kind, facets.status) == ("fact", "candidate")

    def wants(self, memory: Memory) -> bool:
        return memory.speaker == "user"

    def context(self, session: Session, new: list[Memory]) -> list[Memory]:
        return turns.before(session, new, ("user",))

    def items(self, batch: Batch) -> list[Json]:
        conversations = list(dict.fromkeys(each.conversation for each in batch.shown))
        return [
            {"conversation": conversations.index(each.conversation) + 1, "text": _words(each)[: job.LONGEST_SENT]}
            | ({"context": True} if each in batch.context else {})
            for each in batch.shown
        ]

    def check(self, batch: Batch, entry: _Entry) -> Change:
        session, text = batch.session, job.line(entry.text)
        source, evidence = _source(batch, entry.quote)
        if not grounding.share(text, [evidence]):
            raise Dropped("unrelated to its quote")
        statement = _statement(session, text, source, evidence, entry.quote)
        doubt = _doubt(batch, source, statement)
        fact = _draft(session, source, statement, job.phrases(entry.when, text), doubt)
        vector = retrieval.embed(session, passage(fact))
        compared = retrieval.without_when(session, fact, vector)
        _refuse_old_news(session, fact, compared)
        if doubt and source.status == "candidate" and not grounding.additions(text, [source.text], _day(source).date()):
            raise Dropped("already known")  # It would only wait beside the user's own words.
        covered = [] if doubt else overtaken.held(session, fact, compared)
        if not doubt and fact.status == "candidate":
            doubt = _SHARED
        verdict = clashes.judge(session, fact, compared)

        def apply(writer: Writer) -> Row | None:
            twins = (repeats.same_fact(session, writer, fact, status) for status in ("current", "candidate"))
            if any(twin and (is_current(twin.memory) or twin.memory.source == job.SOURCE) for twin in twins):
                return None
            row = creating.insert(session, writer, fact, vector)
            clashes.mark(writer, row, verdict)
            for each in writer.find("id", covered):
                if each.memory.status == "candidate" and each.memory.speaker == "user":
                    dependents.add(writer, each.memory.id, {"role": "restated", "facts": [fact.id], "echoes": []})
            return row

        return Change("candidates" if doubt else "facts", apply, doubt)


def _words(memory: Memory) -> str:
    """What the user typed. A candidate's evidence is the sentence that it stood in."""
    return memory.evidence if memory.evidence and memory.text.rstrip(".。") in memory.evidence else memory.text


def _own_words(memory: Memory) -> str:
    return "\n".join(each.text for each in passages(_words(memory)) if each.origin == "user")


def _day(memory: Memory) -> datetime:
    return datetime.fromisoformat(said_at(memory))


def _source(batch: Batch, quote: str) -> tuple[Memory, str]:
    """The record that holds a quotation, and its whole sentences there, so that no "don't" or "if" is cut away."""
    turns_last = sorted(batch.new, key=lambda each: each.kind == "excerpt")
    for memory in reversed(turns_last):
        if place := job.locate(quote, words := _words(memory)):
            touched = [(start, end) for start, end in spans.sentences(words) if start < place[1] and end > place[0]]
            start, end = (touched[0][0], touched[-1][1]) if touched else place
            return memory, words[start:end].strip()
    raise Dropped("invented quote")


def _statement(session: Session, text: str, source: Memory, evidence: str, quote: str) -> Statement:
    """It is quoted, private or passing if our own reading of the message says so of those sentences."""
    read = reading.read(_words(source), session.embedder(), thorough=True).statements
    behind = [each for each in read if each.text in evidence or evidence in each.evidence]
    traits = reading.classify(text, session.embedder())
    return Statement(
        text=text,
        evidence=evidence,
        lasting=True,
        quoted=not job.locate(quote, _own_words(source)) or any(each.quoted for each in behind),
        passing=source.kind == "excerpt" and bool(behind) and all(each.passing for each in behind),
        traits=replace(traits, private=traits.private or any(each.private for each in behind)),
    )


def _doubt(batch: Batch, source: Memory, statement: Statement) -> str:
    """Why it can only be a candidate, or nothing if admission takes it as a fact."""
    with batch.session.read() as reader:
        project = identity.describe(reader, source.scope)
    said = [_own_words(each) for each in batch.shown if each.conversation == source.conversation]
    said += [project["name"]] if project else []
    additions = grounding.additions(statement.text, said, _day(source).date())
    decision = admission.admit_restated(statement, additions)
    if decision in (admission.CREDENTIAL, admission.PRIVATE):
        raise Dropped("private or secret")
    if decision is not admission.FACT:
        named = {admission.QUOTED: "not the user's words", admission.PASSING: "may not last"}
        return named.get(decision, "adds a name or number")
    return "strays from its quote" if grounding.strays(statement.text, statement.evidence, said) else ""


def _draft(session: Session, source: Memory, statement: Statement, when: tuple[str, ...], doubt: str) -> Memory:
    """On a team, turns and candidates are private, and only their author may make them a project's fact."""
    assert statement.traits
    scope = USER if statement.traits.personal and not doubt and source.kind == "excerpt" else source.scope
    make = job.candidate if doubt or (session.caller.author and scope != USER) else creating.draft
    memory = make(
        session,
        statement.text,
        scope=scope,
        category=statement.traits.category,
        standing=statement.traits.standing,
        evidence=statement.evidence,
        observed_at=said_at(source),
        conversation=source.conversation,
        when=when,
        paths=source.paths,
        local=source.local,
    )
    if has_lapsed(memory := timeline.dated(memory, None, has_expiry=False)):
        raise Dropped("out of date")
    return asides.left_out(session, memory)


def _refuse_old_news(session: Session, fact: Memory, vector: Vector | None) -> None:
    """A turn outlives the correction of what it said, and must not bring the old version back."""
    said, evidence = times.seconds(said_at(fact)), fact.evidence or ""
    keywords = comparing.probe(f"{fact.text}\n{evidence}")
    near = retrieval.neighbours(session, keywords, comparing.CANDIDATES, vector, statuses=None, include_sensitive=True)
    near = [each for each in near if each.memory.status != "candidate" or each.memory.source == job.SOURCE]
    near = [each for each in near if not _was_over(each.memory, said)]
    verdict = comparing.compare(comparing.NewFact(fact.text, vector, session.embedder()), near)
    for held in (each.memory for each in near):
        words = [held.text, held.evidence or held.text]
        has_same_source = any(job.locate(each, evidence) or job.locate(evidence, each) for each in words)
        is_same = held.text == fact.text or (has_same_source and grounding.share(fact.text, words) >= 0.5)
        if is_same or held in verdict.duplicates:
            raise Dropped("already known" if held.status in ("current", "candidate") else "out of date")
        if held in verdict.clashes and is_current(held) and times.seconds(said_at(held)) > said:
            raise Dropped("out of date")


def _was_over(memory: Memory, at: float) -> bool:
    """If so, saying it then was news."""
    return any(end and times.seconds(end) < at for end in (memory.superseded_at, memory.expires_at))
